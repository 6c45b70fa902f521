/* Marks from the instructions that have effects, and removes the rest. */
#include "ir/pass/pass.h"

typedef LIST(IrInstr *) Instrs;

typedef struct {
    Arena *scratch;
    bool *needed; /* by id */
    Instrs *sets; /* by variable */
    Instrs pending;
} Sweeper;

static void need(Sweeper *sweeper, IrInstr *instr) {
    if (!instr || sweeper->needed[instr->id])
        return;
    sweeper->needed[instr->id] = true;
    if (instr->list)
        LIST_PUSH(sweeper->scratch, &sweeper->pending, instr);
}

/* Lua's `if a[i] then` uses nothing of a load but its being in bounds. */
static bool must_run(const IrKernel *kernel, const IrInstr *instr) {
    if (instr->op != IR_LOAD)
        return ir_op_has(instr->op, IR_EFFECT | IR_JUMPS) || instr->op == IR_LOOP;
    return instr->access.is_volatile ||
           (kernel->is_lua && kernel->checked && !instr->access.in_bounds);
}

static bool remove_unneeded(const Sweeper *sweeper, IrList *list) {
    bool changed = false;
    IR_EACH (instr, list) {
        if (!sweeper->needed[instr->id]) {
            ir_remove(instr);
            changed = true;
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            changed |= remove_unneeded(sweeper, &instr->body);
            changed |= remove_unneeded(sweeper, &instr->otherwise);
        }
    }
    return changed;
}

bool pass_sweep(IrKernel *kernel, Arena *scratch) {
    Sweeper sweeper = {.scratch = scratch,
                       .needed = ARENA_ARRAY(scratch, bool, kernel->instr_count),
                       .sets = ARENA_ARRAY(scratch, Instrs, kernel->variable_count)};
    IR_WALK (instr, &kernel->body) {
        if (instr->op == IR_SET)
            LIST_PUSH(scratch, &sweeper.sets[instr->variable->id], instr);
        else if (must_run(kernel, instr))
            need(&sweeper, instr);
    }
    while (sweeper.pending.count) {
        IrInstr *instr = sweeper.pending.items[--sweeper.pending.count];
        need(&sweeper, instr->list->owner);
        for (uint32_t i = 0; i < instr->arg_count; i++)
            need(&sweeper, instr->args[i]);
        if (instr->op == IR_GET)
            LIST_EACH (set, &sweeper.sets[instr->variable->id])
                need(&sweeper, *set);
    }
    return remove_unneeded(&sweeper, &kernel->body);
}
