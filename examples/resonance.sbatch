#!/bin/sh
# Shares a sweep among eight GPUs: sbatch examples/resonance.sbatch
# If the job runs out of time, submit it again, with any number of tasks. The file must be on a file
# system that all the nodes see, with working locks.
#SBATCH --job-name=resonance
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=00:10:00

srun lua5.4 examples/resonance.lua 1000000 resonance.csv resonance.png
