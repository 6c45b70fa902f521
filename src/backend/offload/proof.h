/* proof.h: what a launch's sizes and arguments prove about a kernel, so that a device can run a
 * text with fewer checks. That text serves every later launch that proves as much. */
#ifndef LUAGPU_BACKEND_OFFLOAD_PROOF_H
#define LUAGPU_BACKEND_OFFLOAD_PROOF_H

#include "backend/backend.h"

typedef struct Proof Proof;

static inline double launch_threads(const Launch *launch) {
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch->grid[axis] * launch->block[axis];
    return threads;
}

/* In `arena`, or NULL when the launch proves nothing new. Call it inside arena_try. */
Proof *proof_make(Arena *arena, const IrKernel *kernel, const Launch *launch);

/* For emit_kernel. */
const bool *proof_facts(const Proof *proof);

/* Whether another launch is known to prove the same. A repeated launch costs one comparison. */
bool proof_covers(Proof *proof, const Launch *launch);

#endif
