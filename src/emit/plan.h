/* plan.h: what the printer must know about an instruction before it gets there. */
#ifndef LUAGPU_EMIT_PLAN_H
#define LUAGPU_EMIT_PLAN_H

#include "ir/ir.h"

typedef enum { JUMP_GOTO, JUMP_BREAK, JUMP_CONTINUE, JUMP_FALLS } JumpForm;

typedef struct {
    uint32_t uses;
    bool is_inline;   /* its text stands where it is used; for a GET, that is the variable's name */
    JumpForm jump;    /* of a BREAK */
    bool is_labelled; /* a goto leads to the end of this construct */
    bool is_flat;     /* a construct too deep for C compilers, to be printed as gotos */
} InstrPlan;

/* The table is by id, in the kernel's arena. */
InstrPlan *plan_kernel(const IrKernel *kernel);

#endif
