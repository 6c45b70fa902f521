/* Splits a loop's exit test. `while (step < limit && is_inside)` tests a uniform and a varying
 * condition as one. Apart, the first is a plain jump, and keeps out of the masks. */
#include "backend/cpu/specialize.h"
#include "backend/cpu/uses.h"
#include "ir/pass/bounds.h"

static bool only_leaves_loop(const IrInstr *guard) {
    if (!bounds_is_guard(guard) || guard->otherwise.first || !guard->list->owner ||
        guard->list->owner->op != IR_LOOP)
        return false;
    IR_EACH (instr, &guard->body)
        if (instr->op != IR_SET && instr != guard->body.last)
            return false;
    return true;
}

static void split_guard(IrKernel *kernel, const Stages *stages, IrInstr *guard, IrInstr **copies) {
    const IrInstr *both = tested_value(guard);
    bool is_negated = both != guard->args[0];
    if (both->op != (is_negated ? IR_AND : IR_OR) ||
        stages->varies[both->args[0]->id] == stages->varies[both->args[1]->id])
        return;
    IrBuilder b = ir_builder_before(kernel, guard);
    bool second_is_uniform = stages->varies[both->args[0]->id];
    IrInstr *uniform = both->args[second_is_uniform], *varying = both->args[!second_is_uniform];
    ir_copy(kernel, guard, guard->next, guard, copies);
    IrBuilder ahead = ir_builder_before(kernel, copies[guard->id]);
    copies[guard->id]->args[0] =
        is_negated ? ir_emit(&ahead, IR_NOT, IR_BOOL, 1, &uniform) : uniform;
    guard->args[0] = is_negated ? ir_emit(&b, IR_NOT, IR_BOOL, 1, &varying) : varying;
}

bool split_guards(IrKernel *kernel, Arena *scratch) {
    Stages stages = stages_find(scratch, kernel);
    IrInstr **copies = ARENA_ARRAY(scratch, IrInstr *, kernel->instr_count);
    IR_WALK (instr, &kernel->body)
        if (only_leaves_loop(instr))
            split_guard(kernel, &stages, instr, copies);
    return pass_sweep(kernel, scratch);
}
