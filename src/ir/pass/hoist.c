/* Moves invariants out of loops. Every pure operation is total, so it may run earlier than the
 * branch that guarded it. */
#include "ir/pass/pass.h"

typedef struct {
    LIST(IrInstr *) loops; /* those around the walk, outermost first */
    uint32_t *loop_depths; /* by id: how many loops are around it */
    Arena *scratch;
    bool changed;
} Hoister;

static void place(Hoister *hoister, IrInstr *instr) {
    uint32_t depth = (uint32_t)hoister->loops.count;
    if (ir_op_has(instr->op, IR_PURE)) {
        depth = 0;
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (depth < hoister->loop_depths[instr->args[i]->id])
                depth = hoister->loop_depths[instr->args[i]->id];
    }
    hoister->loop_depths[instr->id] = depth;
    if (depth < hoister->loops.count) {
        IrInstr *loop = hoister->loops.items[depth];
        ir_move(instr, instr->next, loop->list, loop);
        hoister->changed = true;
    }
}

static void hoist_list(Hoister *hoister, IrList *list) {
    IR_EACH (instr, list) {
        if (instr->op == IR_LOOP) {
            LIST_PUSH(hoister->scratch, &hoister->loops, instr);
            hoist_list(hoister, &instr->body);
            hoister->loops.count--;
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            hoist_list(hoister, &instr->body);
            hoist_list(hoister, &instr->otherwise);
        } else {
            place(hoister, instr);
        }
    }
}

bool pass_hoist(IrKernel *kernel, Arena *scratch) {
    Hoister hoister = {.loop_depths = ARENA_ARRAY(scratch, uint32_t, kernel->instr_count),
                       .scratch = scratch};
    hoist_list(&hoister, &kernel->body);
    return hoister.changed;
}
