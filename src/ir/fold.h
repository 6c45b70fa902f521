/* fold.h: the algebra of pure operations. */
#ifndef LUAGPU_IR_FOLD_H
#define LUAGPU_IR_FOLD_H

#include "ir/build.h"

/* A simpler value that equals `op` of `args`, made with `b` if need be; or NULL. It may reorder
 * `args`, so that a constant comes last. */
IrInstr *ir_fold(IrBuilder *b, IrOp op, uint32_t count, IrInstr **args);

/* The part of that for POW. */
IrInstr *ir_fold_power(IrBuilder *b, IrInstr *x, IrInstr *y);

bool ir_op_divides(IrOp op);

#endif
