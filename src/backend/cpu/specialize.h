/* specialize.h: rewrites a kernel for one shape of batch. */
#ifndef LUAGPU_BACKEND_CPU_SPECIALIZE_H
#define LUAGPU_BACKEND_CPU_SPECIALIZE_H

#include "backend/cpu/batch.h"
#include "backend/cpu/sizes.h"
#include "ir/passes.h"

/* Gives a tidy copy in `arena`, in which:
 * - THREAD_ID and BLOCK_ID are those of the batch's first lane, and LANE tells lanes apart;
 * - a private object holds all lanes' copies, interleaved. Its bounds are a CHECK that takes the
 *   index as a second arg, and whose `check.access` is the access as the user wrote it;
 * - an integer that is a uniform value plus a pattern (see stages.h) is an ADD of just those two.
 */
IrKernel *specialize(Arena *arena, const IrKernel *kernel, const BatchShape *shape,
                     const Sizes *sizes, const SizeSet *fixed);

/* Some of its steps. */
void speed_up_float_remainders(IrKernel *kernel);
void avoid_division(IrKernel *kernel);
IrPass reshape_loops, split_guards, separate_patterns;

#endif
