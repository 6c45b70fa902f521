/* lower.h: the typed tree to the IR. Every call is inlined. */
#ifndef LUAGPU_FRONT_C_LOWER_LOWER_H
#define LUAGPU_FRONT_C_LOWER_LOWER_H

#include "front/c/tree.h"

/* What all the kernels of a source are lowered into. */
typedef struct {
    Arena *scratch, *lasting;
    IrModule *module;
    IrKernel *folder; /* a kernel in `scratch` that serves only to fold constants */
} Output;

/* Not yet optimized. */
IrKernel *lower_kernel(Output *output, Function *function);

/* Adds a STORAGE_MODULE variable to the module, if it is not there yet. */
IrGlobal *lower_global(Output *output, Variable *variable);

/* Whether a scalar, pointer or vector is known at compile time; if so, fills its lanes. Constants
 * are folded by the IR's builder, so they mean just what they would mean at run time. */
bool lower_constant(Output *output, const Expr *expr, IrScalar lanes[MAX_LANES]);

#endif
