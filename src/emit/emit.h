/* emit.h: prints a kernel as CUDA C or OpenCL C. It needs no device. */
#ifndef LUAGPU_EMIT_EMIT_H
#define LUAGPU_EMIT_EMIT_H

#include "ir/ir.h"

/* The text for a plain launch of an optimized kernel, in `arena`. Call it inside arena_try. */
const char *emit_source(Arena *arena, const IrKernel *kernel, Language language);

#endif
