/* lower.h: the typed tree to the IR. Every call is inlined. */
#ifndef LUAGPU_FRONT_C_LOWER_LOWER_H
#define LUAGPU_FRONT_C_LOWER_LOWER_H

#include "front/c/tree.h"

/* What all the kernels of a source are lowered into. */
typedef struct {
    Arena *scratch, *lasting;
    IrModule *module;

    Error error; /* for failures that are caught, so that nested attempts need little stack */
    bool *is_past_limit; /* see COptions */
    size_t evaluation_steps;
    FunctionList pointed_to; /* by their numbers, from 1 */
} Output;

/* Not yet optimized. */
IrKernel *lower_kernel(Output *output, Function *function);

/* Adds a STORAGE_MODULE variable to the module, if it is not there yet. */
IrGlobal *lower_global(Output *output, Variable *variable);

/* Whether a scalar, pointer or vector is known at compile time; if so, fills its lanes. */
bool lower_constant(Output *output, const Expr *expr, IrScalar lanes[MAX_LANES]);

/* The bytes of an aggregate, or NULL if they are not known at compile time. */
const void *lower_constant_object(Output *output, const Expr *expr);

#endif
