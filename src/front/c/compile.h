/* compile.h: CUDA C or OpenCL C to the IR. */
#ifndef LUAGPU_FRONT_C_COMPILE_H
#define LUAGPU_FRONT_C_COMPILE_H

#include "ir/ir.h"

typedef struct {
    bool language_given; /* otherwise the source must make it plain */
    Language language;
    bool checked, sanitized, fast_math;
    /* A kernel, or an instance such as "reduce<float, 256>"; or NULL. If the source has it, the
     * module has it under just this name. */
    const char *name;
    bool wants_one; /* so the other kernels may be left out */
    /* Unless it is NULL, a failure sets it: whether another compiler might never finish the source.
     */
    bool *is_past_limit;
} COptions;

/* Gives every kernel of the source, each through ir_optimize. Call it inside arena_try. The module
 * is in `arena`, and points into `unit`, which must outlive it. */
IrModule *c_compile(Arena *arena, const SourceUnit *unit, const COptions *options);

/* The same for source that only a device's own compiler can build: each kernel has its signature
 * and no body. For CUDA, `*excerpt` gets the source without its host code. */
IrModule *c_outline(Arena *arena, const SourceUnit *unit, const COptions *options,
                    const char **excerpt);

/* Whether `name` stands for the kernel with this title. Blanks do not count. Unless it `is_whole`,
 * it may leave out namespaces, template arguments and parameters. */
bool c_name_fits(const char *title, const char *name, bool is_whole);

#endif
