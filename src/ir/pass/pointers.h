/* pointers.h: what each pointer in a kernel may point to. */
#ifndef LUAGPU_IR_PASS_POINTERS_H
#define LUAGPU_IR_PASS_POINTERS_H

#include "ir/pass/pass.h"

/* The pointer is in one of `objects`, at a byte offset of n * unit + constant for some n. */
typedef struct {
    LIST(IrObject *) objects;
    bool may_be_invalid; /* null, or made from an integer */
    uint64_t unit;
    int64_t constant;
} PointerFacts;

typedef struct {
    Arena *scratch;
    Table of_value, of_variable;
    PointerFacts escaped; /* of all pointers that became integers */
    bool changed;
} PointerAnalysis;

/* For a kernel that keeps no pointer in memory except as an integer. */
void pointers_analyse(PointerAnalysis *analysis, const IrKernel *kernel, Arena *scratch);

const PointerFacts *pointers_of_value(PointerAnalysis *analysis, const IrInstr *pointer);
const PointerFacts *pointers_of_variable(PointerAnalysis *analysis, const IrVariable *variable);

/* Whether an ADVANCE moves by a constant of modest size. */
bool pointers_fixed_step(const IrInstr *advance, int64_t *bytes);

#endif
