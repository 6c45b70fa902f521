/* warps.h: operations among the threads of a warp, which is each IR_WARP_SIZE threads of a block,
 * with x running fastest. A block's last warp may be short.
 *
 * The threads that take part are those that reach the operation in step: the same ones on every
 * device, since that follows from the kernel's structure alone. */
#ifndef LUAGPU_IR_WARPS_H
#define LUAGPU_IR_WARPS_H

#include "ir/build.h"

/* An I32: the thread's place in its warp, from 0. */
IrInstr *ir_warp_lane(IrBuilder *b);

/* How a shuffle's operand picks a lane, as in CUDA: by number, or relative to the thread's own. */
typedef enum { IR_SHUFFLE_INDEX, IR_SHUFFLE_UP, IR_SHUFFLE_DOWN, IR_SHUFFLE_XOR } IrShuffle;

/* The `value` (of any type but POINTER) of another thread among each `width` of a warp, which is a
 * power of two. Past their end it is the thread's own, and from a thread that takes no part it is
 * zero. `operand` and `width` are I32. */
IrInstr *ir_shuffle(IrBuilder *b, IrShuffle mode, IrInstr *value, IrInstr *operand, IrInstr *width);

/* An I32 with a bit for each lane that takes part and whose `condition` is true. */
IrInstr *ir_ballot(IrBuilder *b, IrInstr *condition);

/* Orders the accesses of the threads that take part. */
void ir_warp_sync(IrBuilder *b);

/* Notes the I32 mask of lanes that the next of those operations expects to take part. Only
 * ir_optimize sees it, and may leave a check in its place. */
void ir_warp_mask(IrBuilder *b, IrInstr *mask);

/* Whether ir_keep_warps_in_step would change a tidy kernel. */
bool ir_relies_on_step(Arena *scratch, const IrKernel *kernel);

/* For a back end's tidy clone, which stays tidy. */

/* Adds a WARP_SYNC between accesses that may rely on a warp running in step. False if none do. */
bool ir_keep_warps_in_step(IrKernel *kernel);

/* Replaces warps' operations by shared memory and loose barriers, which have yet to converge. */
void ir_emulate_warps(IrKernel *kernel);

#endif
