#include "emit/contain.h"

#include "ir/build.h"
#include "ir/spine.h"

typedef struct {
    IrKernel *kernel;
    IrSpine spine;
    Containment result;
} Container;

bool may_fault(const IrInstr *instr) {
    return instr->op == IR_CHECK || (ir_op_has(instr->op, IR_ACCESS) && !instr->access.in_bounds);
}

bool may_poll(const IrInstr *instr) {
    if (instr->op != IR_ATOMIC && !(instr->op == IR_LOAD && instr->access.is_volatile))
        return false;
    for (const IrInstr *outer = instr->list->owner; outer; outer = outer->list->owner)
        if (outer->op == IR_LOOP)
            return instr->access.object->space != IR_SPACE_PRIVATE;
    return false;
}

static bool may_stop_within(const IrInstr *instr) {
    if (!ir_op_has(instr->op, IR_NESTS))
        return may_fault(instr) || may_poll(instr);
    const IrList *lists[] = {&instr->body, &instr->otherwise};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        IR_EACH (inner, lists[i]) {
            if (may_stop_within(inner))
                return true;
        }
    }
    return false;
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

/* The stretch's own jumps wait until after the vote, since a faulted thread would miss them.
 * Returns the next instruction to look at. */
static IrInstr *contain_stretch(Container *c, IrInstr *first) {
    IrVariable *exit = ir_variable_create(c->kernel, IR_I32, "exit");
    IrStretch stretch = ir_wrap_stretch(c->kernel, &c->spine, first, exit, false);
    LIST_PUSH(c->kernel->arena, &c->result.catches, stretch.block);

    IrBuilder b = ir_builder_before(c->kernel, stretch.block);
    IrInstr *zero = ir_int(&b, IR_I32, 0);
    if (stretch.exits.count)
        ir_set(&b, exit, zero);
    ir_end(&b, stretch.block);
    IrInstr *faults = ir_vote(&b, ir_op2(&b, IR_NE, ir_get(&b, c->result.fault), zero));
    jump_if(&b, ir_op2(&b, IR_NE, faults, zero), NULL);
    LIST_EACH (target, &stretch.exits) {
        IrInstr *code = ir_int(&b, IR_I32, ir_exit_code(*target));
        jump_if(&b, ir_op2(&b, IR_EQ, ir_get(&b, exit), code), *target);
    }

    if (!stretch.end || stretch.end->op != IR_BARRIER)
        return stretch.end;
    IrInstr *next = stretch.end->next;
    ir_remove(stretch.end); /* the vote does its job */
    return next;
}

static void contain_list(Container *c, IrList *list) {
    for (IrInstr *instr = list->first, *next; instr; instr = next) {
        next = instr->next;
        if (!ir_is_on_spine(&c->spine, instr)) {
            if (c->spine.precedes[instr->id] && may_stop_within(instr))
                next = contain_stretch(c, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            contain_list(c, &instr->body);
            contain_list(c, &instr->otherwise);
        }
    }
}

Containment contain_faults(IrKernel *kernel) {
    Container c = {.kernel = kernel, .spine = ir_find_spine(kernel)};
    c.result.fault = ir_variable_create(kernel, IR_I32, "fault");
    contain_list(&c, &kernel->body);
    ir_carry_values(kernel);
    return c.result;
}
