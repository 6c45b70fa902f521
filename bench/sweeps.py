"""The oscillators of sweeps.lua as Numba's parallel loop. Prints its best time and the sum."""
import sys
import time

import numba
import numpy as np


@numba.njit(parallel=True)
def solve(damping, stiffness, steps, h):
    final = np.empty_like(damping)
    for i in numba.prange(len(damping)):
        c, k, x, v = damping[i], stiffness[i], 1.0, 0.0
        for _ in range(steps):
            a1 = -k * x - c * v
            v2 = v + h / 2 * a1
            a2 = -k * (x + h / 2 * v) - c * v2
            v3 = v + h / 2 * a2
            a3 = -k * (x + h / 2 * v2) - c * v3
            v4 = v + h * a3
            a4 = -k * (x + h * v3) - c * v4
            x, v = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        final[i] = x
    return final


grid = np.meshgrid(np.linspace(0, 1, int(sys.argv[1])), np.linspace(1, 4, int(sys.argv[2])))
times = []
for _ in range(6):
    start = time.perf_counter()
    final = solve(grid[0].ravel(), grid[1].ravel(), int(sys.argv[3]), float(sys.argv[4]))
    times.append(time.perf_counter() - start)
print(min(times), final.sum(), sep="\n")
