/* float_range.h: the ranges of floats that are made from integers and constants. They bound such
 * integers as math.ceil(n / 16). */
#ifndef LUAGPU_IR_PASS_FLOAT_RANGE_H
#define LUAGPU_IR_PASS_FLOAT_RANGE_H

#include "ir/pass/bounds.h"

/* Whether `instr` turns a float into a signed integer, or orders two. */
bool float_range_applies(const IrInstr *instr);

/* What such an instruction may give. */
Range float_range_of_result(Bounds *bounds, const IrInstr *instr);

#endif
