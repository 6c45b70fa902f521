/* footprint.h: where an access reaches in each thread of a warp, and whether two accesses may meet
 * in different threads of one. */
#ifndef LUAGPU_IR_STEP_FOOTPRINT_H
#define LUAGPU_IR_STEP_FOOTPRINT_H

#include "ir/step/guards.h"

typedef struct {
    const IrInstr *access;
    Sum index;
    Guards guards;
} Footprint;

/* For accesses to one object. `turned` is a loop that has gone round between them, or NULL. It errs
 * toward true, but takes an array's rows not to overlap. */
bool footprints_may_meet(const Footprint *earlier, const Footprint *later, const IrInstr *turned);

#endif
