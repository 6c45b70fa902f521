/* bounds.h: follows the ranges of integers during a walk in order of a tidy kernel. A range is
 * tightened by the branches that lead to the walk's place. */
#ifndef LUAGPU_IR_PASS_BOUNDS_H
#define LUAGPU_IR_PASS_BOUNDS_H

#include "ir/pass/pass.h"
#include "ir/pass/range.h"

typedef struct {
    Range range;
    bool is_known;
} Bound;

typedef struct {
    const IrKernel *kernel;
    Arena *scratch;
    Table of_value, of_variable;
    LIST(struct Assumption) assumptions;
} Bounds;

Bounds bounds_start(const IrKernel *kernel, Arena *scratch);

Range bounds_of(Bounds *bounds, const IrInstr *value);

/* Takes the next instruction, and works out the range of what it gives or sets. */
void bounds_visit(Bounds *bounds, const IrInstr *instr);

/* Holds until bounds_retract is given the count that bounds->assumptions had before. */
void bounds_assume(Bounds *bounds, const IrInstr *condition, bool truth);
void bounds_retract(Bounds *bounds, size_t count);

/* Whether `instr` is an IF that jumps away when its condition holds. */
bool bounds_is_guard(const IrInstr *instr);

#endif
