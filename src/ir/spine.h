/* spine.h: a kernel's spine is its barriers, its votes and the constructs around them: the part
 * that a block's threads must walk together. A stretch is a run of other instructions in one of
 * the spine's lists. */
#ifndef LUAGPU_IR_SPINE_H
#define LUAGPU_IR_SPINE_H

#include "ir/ir.h"

/* Describes the instructions that existed when it was found. */
typedef struct {
    bool *holds;       /* by id: it is on the spine */
    bool *needs_block; /* by id: and not just for warps' operations; see kernel->converges_warps */
    bool *precedes;    /* by id: a barrier may be reached after it */
    uint32_t count;
    bool is_empty;
} IrSpine;

IrSpine ir_find_spine(IrKernel *kernel);

static inline bool ir_is_on_spine(const IrSpine *spine, const IrInstr *instr) {
    return instr->id < spine->count && spine->holds[instr->id];
}

/* The number that stands for a jump out of a stretch: a BREAK to `target`, or RETURN for NULL.
 * Never 0. */
static inline uint32_t ir_exit_code(const IrInstr *target) {
    return target ? target->id + 2 : 1;
}

typedef struct {
    IrInstr *block;        /* NULL when there was nothing but pure operations to wrap */
    IrInstr *end;          /* the spine's next instruction in the list, or NULL */
    LIST(IrInstr *) exits; /* the targets of the jumps that were deferred, each once */
} IrStretch;

/* Wraps the stretch that starts at `first` in a BLOCK. A jump out of it now sets `exit` to its code
 * and leaves just that BLOCK; with `keep_returns`, RETURNs stay. Pure operations that do not depend
 * on the BLOCK stay ahead of it. Call ir_carry_values once all stretches are wrapped. */
IrStretch ir_wrap_stretch(IrKernel *kernel, const IrSpine *spine, IrInstr *first, IrVariable *exit,
                          bool keep_returns);

/* Sends each value that is used outside its scope through a variable. */
void ir_carry_values(IrKernel *kernel);

#endif
