/* numbering.h: recognises, during a walk in order, a value that was computed before. */
#ifndef LUAGPU_IR_PASS_NUMBERING_H
#define LUAGPU_IR_PASS_NUMBERING_H

#include "ir/pass/pass.h"

typedef struct {
    IrKernel *kernel;
    Arena *scratch;
    Map known;
    const IrList **open_lists; /* by a construct's id: the list of it that the walk is in */
    uint32_t epochs[IR_SPACE_PRIVATE + 1]; /* each changes when its memory may have */
} Numbering;

Numbering numbering_start(IrKernel *kernel, Arena *scratch);

void numbering_enter(Numbering *numbering, const IrList *list);
void numbering_leave(Numbering *numbering, const IrList *list);

/* Whether the walk may use `value` where it now is. */
bool numbering_in_scope(const Numbering *numbering, const IrInstr *value);

/* Takes the next instruction, other than a construct, and replaces it if it folds or is known. */
void numbering_visit(Numbering *numbering, IrInstr *instr);

#endif
