/* range.h: arithmetic on the intervals that integers lie in, read as signed. */
#ifndef LUAGPU_IR_PASS_RANGE_H
#define LUAGPU_IR_PASS_RANGE_H

#include "ir/ir.h"

typedef struct {
    int64_t low, high;
} Range;

/* All values of a type. A BOOL is 0 or 1. */
Range range_of_type(IrType type);
Range range_of_leaf(const IrKernel *kernel, const IrInstr *leaf);

/* What an instruction may give, when its first args lie in `args`. */
Range range_of_result(const IrKernel *kernel, const IrInstr *instr, const Range args[3]);

Range range_around(Range first, Range second);
/* Its low end is above its high one if they do not meet. */
Range range_in_both(Range first, Range second);
bool range_within(Range inner, Range outer);

#endif
