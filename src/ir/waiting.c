#include "ir/passes.h"

/* Whether a value is the same in every iteration of a loop, as far as is plain to see. */
static bool is_fixed_in(const IrInstr *value, const IrInstr *loop) {
    return !ir_is_inside(value, loop);
}

/* A loop that retries a CAS with the value it last saw, or that draws tickets from a counter, ends
 * without another thread's help. Any other loop that keeps reading one place may be waiting. */
static bool polls(const IrInstr *instr) {
    if (!ir_op_has(instr->op, IR_ACCESS) || instr->access.object->space == IR_SPACE_PRIVATE)
        return false;
    const IrInstr *loop = instr->list->owner;
    while (loop && loop->op != IR_LOOP)
        loop = loop->list->owner;
    if (!loop || !is_fixed_in(instr->args[0], loop))
        return false;
    if (instr->op != IR_ATOMIC)
        return instr->op == IR_LOAD && instr->access.is_volatile;
    const IrInstr *operand = instr->args[1];
    if (instr->access.atomic == IR_ATOMIC_ADD)
        return ir_is_const(operand) && operand->constant.bits == 0;
    return instr->access.atomic != IR_ATOMIC_INCREMENT && is_fixed_in(operand, loop);
}

/* Marks what follows from a poll, and returns whether a branch does. */
bool ir_may_wait(Arena *scratch, const IrKernel *kernel) {
    bool *follows = ARENA_ARRAY(scratch, bool, kernel->instr_count);
    bool *variable_follows = ARENA_ARRAY(scratch, bool, kernel->variable_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_WALK (instr, &kernel->body) {
            bool does = instr->op == IR_GET ? variable_follows[instr->variable->id] : polls(instr);
            for (uint32_t i = 0; i < instr->arg_count; i++)
                does |= follows[instr->args[i]->id];
            if (does && instr->op == IR_IF)
                return true;
            if (does && instr->op == IR_SET && !variable_follows[instr->variable->id])
                changed = variable_follows[instr->variable->id] = true;
            follows[instr->id] = does;
        }
    }
    return false;
}
