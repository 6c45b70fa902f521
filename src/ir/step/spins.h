/* spins.h: keeps syncs out of the way of threads that spin on a lock or a flag. */
#ifndef LUAGPU_IR_STEP_SPINS_H
#define LUAGPU_IR_STEP_SPINS_H

#include "ir/step/guards.h"

/* Clears `needs_sync`, a table by id, wherever a thread could wait for another that is spinning
 * until it goes on. `polls` is from ir_find_waiting_loops. */
void spare_spins(Arena *arena, const IrKernel *kernel, const IrInstr *const *polls,
                 const Origins *origins, const Guards *guards, bool *needs_sync);

/* A warp's operation that runs while one thread holds a lock or a turn for its warp, or NULL. */
const IrInstr *find_warp_call_under_lock(Arena *arena, const IrKernel *kernel);

#endif
