/* Finds the loops that keep reading one place, and whose end depends on what they read. */
#include "ir/build.h"
#include "ir/passes.h"

enum { MOST_POLLS = 1 << 28 };

/* What may follow from a poll. A construct does when the way through it does. */
typedef struct {
    bool *instrs, *variables, *objects; /* by id */
    bool changed;
} Followers;

/* A loop that retries a CAS with the value it last saw, or that draws tickets from a counter, ends
 * without another thread's help. Any other loop that keeps reading one place may be waiting. */
static bool polls(const IrInstr *instr, const IrInstr *loop) {
    if (!loop || !ir_op_has(instr->op, IR_ACCESS) ||
        instr->access.object->space == IR_SPACE_PRIVATE || ir_is_inside(instr->args[0], loop))
        return false;
    if (instr->op != IR_ATOMIC)
        return instr->op == IR_LOAD && instr->access.is_volatile;
    const IrInstr *operand = instr->args[1];
    if (instr->access.atomic == IR_ATOMIC_ADD)
        return ir_is_const(operand) && operand->constant.bits == 0;
    return instr->access.atomic != IR_ATOMIC_INCREMENT && !ir_is_inside(operand, loop);
}

static void mark(Followers *followers, bool *flag, bool follows) {
    followers->changed |= follows && !*flag;
    *flag |= follows;
}

static void visit_jump(Followers *followers, const IrInstr *jump) {
    bool follows = false;
    for (const IrInstr *left = jump->list->owner; left; left = left->list->owner) {
        mark(followers, &followers->instrs[left->id], follows);
        follows = followers->instrs[left->id];
        if (jump->op == IR_BREAK && left == jump->target)
            return;
    }
}

static void visit_list(Followers *followers, const IrList *list, bool is_steered) {
    IR_EACH (instr, list) {
        bool follows = instr->op == IR_GET && followers->variables[instr->variable->id];
        if (instr->op == IR_LOAD || instr->op == IR_ATOMIC)
            follows = followers->objects[instr->access.object->id];
        for (uint32_t i = 0; i < instr->arg_count; i++)
            follows |= followers->instrs[instr->args[i]->id];
        mark(followers, &followers->instrs[instr->id], follows);
        follows = is_steered || followers->instrs[instr->id];
        if (instr->op == IR_SET) {
            mark(followers, &followers->variables[instr->variable->id], follows);
        } else if (instr->op == IR_STORE || instr->op == IR_ATOMIC) {
            mark(followers, &followers->objects[instr->access.object->id], follows);
        } else if (ir_op_has(instr->op, IR_JUMPS)) {
            visit_jump(followers, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            visit_list(followers, &instr->body, follows);
            visit_list(followers, &instr->otherwise, follows);
        }
    }
}

const IrInstr *const *ir_find_waiting_loops(Arena *arena, const IrKernel *kernel) {
    Followers followers = {.instrs = ARENA_ARRAY(arena, bool, kernel->instr_count),
                           .variables = ARENA_ARRAY(arena, bool, kernel->variable_count),
                           .objects = ARENA_ARRAY(arena, bool, kernel->objects.count)};
    IR_WALK (instr, &kernel->body)
        mark(&followers, &followers.instrs[instr->id],
             ir_op_has(instr->op, IR_ACCESS) && polls(instr, ir_enclosing_loop(instr)));
    if (!followers.changed)
        return NULL;
    while (followers.changed) {
        followers.changed = false;
        visit_list(&followers, &kernel->body, false);
    }
    const IrInstr **found = ARENA_ARRAY(arena, const IrInstr *, kernel->instr_count);
    bool has_any = false;
    IR_WALK (instr, &kernel->body) {
        for (const IrInstr *loop = ir_enclosing_loop(instr); polls(instr, loop);
             loop = ir_enclosing_loop(loop)) {
            if (followers.instrs[loop->id] && !found[loop->id])
                found[loop->id] = instr;
            has_any |= followers.instrs[loop->id];
        }
    }
    return has_any ? found : NULL;
}

bool ir_limit_waits(IrKernel *kernel, Arena *scratch) {
    uint32_t count = kernel->instr_count;
    const IrInstr *const *found = ir_find_waiting_loops(scratch, kernel);
    IR_WALK (loop, &kernel->body) {
        const IrInstr *poll = found && loop->id < count ? found[loop->id] : NULL;
        if (!poll || poll->access.object->space != IR_SPACE_SHARED)
            continue;
        IrVariable *turns = ir_variable_create(kernel, IR_I32, "polls");
        IrBuilder b = ir_builder_before(kernel, loop);
        ir_set(&b, turns, ir_i32(&b, 0));
        b = (IrBuilder){kernel, &loop->body, loop->body.first, poll->place};
        IrInstr *turn = ir_op2(&b, IR_ADD, ir_get(&b, turns), ir_i32(&b, 1));
        ir_set(&b, turns, turn);
        ir_check(&b, ir_op2(&b, IR_NE, turn, ir_i32(&b, MOST_POLLS)),
                 (IrCheck){.kind = IR_FAULT_STALL});
    }
    if (kernel->instr_count == count)
        return false;
    ir_tidy(kernel);
    return true;
}
