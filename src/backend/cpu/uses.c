#include "backend/cpu/uses.h"

IndexParts index_parts(const Stages *stages, const IrInstr *access) {
    const IrInstr *index = access->args[0];
    if (!stages->varies[index->id])
        return (IndexParts){index, NULL};
    if (index->op == IR_ADD)
        for (int side = 0; side < 2; side++)
            if (!stages->varies[index->args[side]->id])
                return (IndexParts){index->args[side], index->args[!side]};
    return (IndexParts){NULL, index};
}

const IrInstr *tested_value(const IrInstr *branch) {
    return branch->args[0]->op == IR_NOT ? branch->args[0]->args[0] : branch->args[0];
}

static void note_use(Uses *uses, const IrInstr *value, uint32_t position) {
    if (!value)
        return;
    uses[value->id].count++;
    uses[value->id].last_use = position;
}

static void count_uses(Uses *uses, const IrKernel *kernel, const Stages *stages) {
    uint32_t position = 0;
    IR_WALK (instr, &kernel->body) {
        uses[instr->id].position = ++position;
        uint32_t first_plain = 0;
        if (ir_op_has(instr->op, IR_ACCESS)) {
            IndexParts index = index_parts(stages, instr);
            note_use(uses, index.uniform, position);
            note_use(uses, index.varying, position);
            first_plain = 1;
        } else if (instr->op == IR_IF) {
            note_use(uses, tested_value(instr), position);
            first_plain = 1;
        }
        for (uint32_t i = first_plain; i < instr->arg_count; i++)
            note_use(uses, instr->args[i], position);
    }
}

/* A jump from under a mask needs one at its target. The loops that it leaves get one too, so that
 * they can pack the lanes that stay. Returns whether that added any. */
static bool mask_way_out(Uses *uses, const IrInstr *jump) {
    const IrInstr *target = jump->op == IR_BREAK ? jump->target : NULL;
    bool is_under_mask = false, changed = false;
    for (const IrInstr *construct = jump; construct && construct != target;) {
        is_under_mask |= uses[construct->id].is_masked;
        construct = construct->list->owner;
        if (!is_under_mask || !construct || (construct != target && construct->op != IR_LOOP))
            continue;
        changed |= !uses[construct->id].is_masked;
        uses[construct->id].is_masked = true;
    }
    return changed;
}

static void find_masked(Uses *uses, const IrKernel *kernel, const Stages *stages) {
    IR_WALK (instr, &kernel->body)
        uses[instr->id].is_masked = stages->splits[instr->id];
    for (bool changed = true; changed;) {
        changed = false;
        IR_WALK (instr, &kernel->body)
            if (ir_op_has(instr->op, IR_JUMPS))
                changed |= mask_way_out(uses, instr);
    }
}

Uses *uses_find(Arena *arena, const IrKernel *kernel, const Stages *stages) {
    Uses *uses = ARENA_ARRAY(arena, Uses, kernel->instr_count);
    count_uses(uses, kernel, stages);
    find_masked(uses, kernel, stages);
    return uses;
}
