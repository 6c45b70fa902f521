#include "emit/contain.h"

#include "emit/emit.h"
#include "ir/build.h"
#include "ir/spine.h"

typedef struct {
    IrKernel *kernel;
    IrSpine spine;
    bool is_straight;
    Containment result;
} Container;

bool emit_may_fault(const IrInstr *instr) {
    return instr->op == IR_CHECK || (ir_op_has(instr->op, IR_ACCESS) && !instr->access.in_bounds);
}

bool may_poll(const IrInstr *instr) {
    if (instr->op != IR_ATOMIC && !(instr->op == IR_LOAD && instr->access.is_volatile))
        return false;
    return instr->access.object->space != IR_SPACE_PRIVATE && ir_enclosing_loop(instr);
}

static bool may_stop(const IrInstr *instr) {
    return emit_may_fault(instr) || may_poll(instr);
}

static bool does_work(const IrInstr *instr) {
    return instr->op == IR_LOOP || ir_op_has(instr->op, IR_ACCESS | IR_EFFECT);
}

/* Whether `test` holds for `instr`, or for anything inside it. */
static bool contains(const IrInstr *instr, bool (*test)(const IrInstr *)) {
    if (ir_op_has(instr->op, IR_NESTS)) {
        IR_WALK (inner, &instr->body)
            if (test(inner))
                return true;
        IR_WALK (inner, &instr->otherwise)
            if (test(inner))
                return true;
    }
    return test(instr);
}

/* A BREAK to `target`, or a RETURN for NULL. */
static void jump_if(IrBuilder *b, IrInstr *condition, IrInstr *target) {
    IrInstr *branch = ir_begin_if(b, condition);
    if (target)
        ir_break(b, target);
    else
        ir_return(b);
    ir_end(b, branch);
}

static IrInstr *compare(IrBuilder *b, IrOp test, IrInstr *value, uint32_t constant) {
    return ir_op2(b, test, value, ir_int(b, IR_I32, constant));
}

/* Stops the whole block if any of its threads has faulted. */
static void spread_fault(const Container *c, IrBuilder *b) {
    IrInstr *faults = ir_vote(b, compare(b, IR_NE, ir_get(b, c->result.fault), 0));
    if (c->is_straight)
        ir_set(b, c->result.fault, faults);
    else
        jump_if(b, compare(b, IR_NE, faults, 0), NULL);
}

/* The stretch's own jumps wait until after the vote, since a faulted thread would miss them.
 * Returns the next instruction to look at. */
static IrInstr *contain_stretch(Container *c, IrInstr *first) {
    IrVariable *exit = ir_variable_create(c->kernel, IR_I32, "exit");
    IrStretch stretch = ir_wrap_stretch(c->kernel, &c->spine, first, exit, false);
    IrInstr *block = stretch.block;
    LIST_PUSH(c->kernel->arena, &c->result.catches, block);

    IrBuilder b = ir_builder_before(c->kernel, block);
    if (stretch.exits.count)
        ir_set(&b, exit, ir_int(&b, IR_I32, 0));
    if (c->is_straight) {
        b = ir_builder_before(c->kernel, block->body.first);
        jump_if(&b, compare(&b, IR_NE, ir_get(&b, c->result.fault), 0), block);
    }
    ir_end(&b, block);
    bool votes = c->spine.precedes[first->id] && contains(block, may_stop);
    if (votes)
        spread_fault(c, &b);
    LIST_EACH (target, &stretch.exits)
        jump_if(&b, compare(&b, IR_EQ, ir_get(&b, exit), ir_exit_code(*target)), *target);

    if (!votes || !stretch.end || stretch.end->op != IR_BARRIER)
        return stretch.end;
    IrInstr *next = stretch.end->next;
    ir_remove(stretch.end); /* the vote does its job */
    return next;
}

/* So that a block that has stopped leaves its loops. */
static void abstain_once_stopped(const Container *c, IrInstr *vote) {
    IrBuilder b = ir_builder_before(c->kernel, vote);
    IrInstr *is_going = compare(&b, IR_EQ, ir_get(&b, c->result.fault), 0);
    vote->args[0] = ir_op2(&b, IR_AND, vote->args[0], is_going);
}

/* Elsewhere a vote of the block is out of place, and a thread that faults simply returns. Devices
 * with warps of their own allow that. */
static bool leads_to_barrier(const Container *c, const IrInstr *instr) {
    if (!c->kernel->converges_warps)
        return true;
    for (const IrInstr *next = instr; next; next = next->next)
        if (ir_is_on_spine(&c->spine, next) && c->spine.needs_block[next->id])
            return true;
    return instr->list->owner && c->spine.needs_block[instr->list->owner->id];
}

static bool starts_stretch(const Container *c, const IrInstr *instr) {
    if (c->is_straight)
        return contains(instr, does_work);
    return c->spine.precedes[instr->id] && contains(instr, may_stop) && leads_to_barrier(c, instr);
}

static void contain_list(Container *c, IrList *list) {
    for (IrInstr *instr = list->first, *next; instr; instr = next) {
        next = instr->next;
        if (!ir_is_on_spine(&c->spine, instr)) {
            if (starts_stretch(c, instr))
                next = contain_stretch(c, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            contain_list(c, &instr->body);
            contain_list(c, &instr->otherwise);
        } else if (instr->op == IR_VOTE && c->is_straight) {
            abstain_once_stopped(c, instr);
        }
    }
}

Containment contain_faults(IrKernel *kernel, bool is_straight) {
    Container c = {.kernel = kernel, .spine = ir_find_spine(kernel), .is_straight = is_straight};
    c.result.fault = ir_variable_create(kernel, IR_I32, "fault");
    if (!c.spine.is_empty) {
        contain_list(&c, &kernel->body);
        ir_carry_values(kernel);
    }
    return c.result;
}
