/* uses.h: what lowering must know of an instruction's users before it reaches them. */
#ifndef LUAGPU_BACKEND_CPU_USES_H
#define LUAGPU_BACKEND_CPU_USES_H

#include "backend/cpu/stages.h"

typedef struct {
    uint32_t position, last_use; /* in a walk of the kernel */
    uint32_t count;              /* of the users that need it in a register */
    bool is_masked;              /* a construct that pushes a mask */
} Uses;

/* By id. */
Uses *uses_find(Arena *arena, const IrKernel *kernel, const Stages *stages);

/* An access adds the two parts of its index itself. Either may be NULL. */
typedef struct {
    const IrInstr *uniform, *varying;
} IndexParts;

IndexParts index_parts(const Stages *stages, const IrInstr *access);

/* An IF looks through NOT. Gives what it tests. */
const IrInstr *tested_value(const IrInstr *branch);

#endif
