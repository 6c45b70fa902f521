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

    /* For bounds_walk, which alone finds the ranges of loops' variables. */
    Table carried;
    int round; /* from 1 */
    bool is_unsettled;
} Bounds;

Bounds bounds_start(const IrKernel *kernel, Arena *scratch);

Range bounds_of(Bounds *bounds, const IrInstr *value);

/* Takes the next instruction, and works out the range of what it gives or sets. */
void bounds_visit(Bounds *bounds, const IrInstr *instr);

/* Notes the range of a value that was made during the walk. */
void bounds_set(Bounds *bounds, const IrInstr *value, Range range);

/* Calls `visit` on each instruction once its range is known. It may replace the instruction. */
void bounds_walk(Bounds *bounds, void (*visit)(void *context, IrInstr *instr), void *context);

/* A value as base + offset, exactly. Both have the same type. */
typedef struct {
    IrInstr *base;
    int64_t offset;
} Shifted;

Shifted bounds_split(Bounds *bounds, IrInstr *value);

/* Whether the branches so far show that x + gap <= y, read as signed. */
bool bounds_are_ordered(Bounds *bounds, IrInstr *x, IrInstr *y, int gap);

/* Whether `instr` is an IF that jumps away when its condition holds. */
bool bounds_is_guard(const IrInstr *instr);

#endif
