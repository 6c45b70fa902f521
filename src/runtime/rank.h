/* rank.h: this process's place among those that mpirun or srun started, from the environment. */
#ifndef LUAGPU_RUNTIME_RANK_H
#define LUAGPU_RUNTIME_RANK_H

#include <stdint.h>

/* A process on its own is rank 0 of 1. */
typedef struct {
    uint32_t index, count;
    uint32_t local_index, local_count; /* on this machine */
    uint32_t cores;                    /* that the launcher means for each rank, or 0 */
    const char *launch;                /* the same for all the ranks, and rarely for another run */
} Rank;

Rank rank_of_process(void);

#endif
