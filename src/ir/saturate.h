/* saturate.h: integers that come from floats, in 32 bits. Few processors can turn a vector of
 * floats into 64-bit integers. */
#ifndef LUAGPU_IR_SATURATE_H
#define LUAGPU_IR_SATURATE_H

#include "ir/build.h"

enum { IR_SATURATED = 1 << 30 };

/* Gives an I64 that equals `value` when that is nearer to zero than IR_SATURATED, and otherwise
 * lies between there and `value`. It is `value` itself where that would be no cheaper.
 *
 * For both, any float that `value` comes from must be known to have an I64's value. */
IrInstr *ir_saturate(IrBuilder *b, IrInstr *value);

/* As WRAP, or NULL where that would be no cheaper. */
IrInstr *ir_low_half(IrBuilder *b, IrInstr *value);

#endif
