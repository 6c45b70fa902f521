/* compile.h: CUDA C or OpenCL C to the IR. */
#ifndef LUAGPU_FRONT_C_COMPILE_H
#define LUAGPU_FRONT_C_COMPILE_H

#include "ir/ir.h"

typedef struct {
    bool language_given; /* otherwise the source must make it plain */
    Language language;
    bool checked, sanitized, fast_math;
} COptions;

/* Gives every kernel of the source, each through ir_optimize. Call it inside arena_try. The module
 * is in `arena`, and points into `unit`, which must outlive it. */
IrModule *c_compile(Arena *arena, const SourceUnit *unit, const COptions *options);

#endif
