/* converge.c: makes all of a block's threads reach each barrier together.
 *
 * Where threads might part ways around a barrier, they all walk the whole spine instead. A thread
 * that would have jumped notes where to in a variable, and does nothing until it gets there. */
#include "ir/build.h"
#include "ir/passes.h"
#include "ir/spine.h"
#include "ir/warps.h"

typedef struct {
    IrKernel *kernel;
    bool returned_threads_arrive;
    IrSpine spine;
    IrDivergence divergence;
    bool *may_divide;    /* by a barrier's id: some live threads may reach it without the rest */
    IrVariable *pending; /* the exit code of the jump that the thread is making, or 0 */
} Converger;

static bool varies_on_spine(const Converger *c, const IrInstr *instr) {
    return ir_op_has(instr->op, IR_NESTS) && ir_is_on_spine(&c->spine, instr) &&
           c->divergence.varies[instr->id];
}

/* Fills may_divide. Returns whether the device cannot run `list` as it is. */
static bool find_hazards(Converger *c, const IrList *list, bool diverged) {
    bool found = false;
    IR_EACH (instr, list) {
        if (ir_is_on_spine(&c->spine, instr) && !ir_op_has(instr->op, IR_NESTS)) {
            c->may_divide[instr->id] =
                diverged && (instr->op == IR_VOTE || (instr->op == IR_BARRIER && !instr->is_loose));
            found |= diverged;
        } else if (instr->op == IR_RETURN) {
            found |= diverged && !c->returned_threads_arrive && c->spine.precedes[instr->id];
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            bool diverged_inside = diverged || c->divergence.varies[instr->id];
            found |= find_hazards(c, &instr->body, diverged_inside);
            found |= find_hazards(c, &instr->otherwise, diverged_inside);
        }
    }
    return found;
}

static bool has_hazards(Converger *c) {
    IrKernel *kernel = c->kernel;
    c->spine = ir_find_spine(kernel);
    if (c->spine.is_empty)
        return false;
    c->divergence = ir_find_divergence(kernel->arena, kernel, NULL, NULL);
    c->may_divide = ARENA_ARRAY(kernel->arena, bool, kernel->instr_count);
    return find_hazards(c, &kernel->body, false);
}

/* Starts each BLOCK only where something can leave it, so that the barriers ahead of a helper's
 * early return, or of a `continue`, are plainly reached by all. */
static void narrow_blocks(Converger *c) {
    IrList *body = &c->kernel->body;
    bool *narrowed = ARENA_ARRAY(c->kernel->arena, bool, c->kernel->instr_count);
    IR_WALK (instr, body) {
        IrInstr *block = instr->op == IR_BREAK ? instr->target : NULL;
        if (!block || block->op != IR_BLOCK || narrowed[block->id] || !varies_on_spine(c, block))
            continue;
        narrowed[block->id] = true;
        IrInstr *leaver = instr;
        while (leaver->list != &block->body)
            leaver = leaver->list->owner;
        if (leaver != block->body.first)
            ir_move(block->body.first, leaver, block->list, block);
    }
}

static bool holds_barrier(const Converger *c, const IrList *list) {
    IR_EACH (instr, list) {
        if (ir_is_on_spine(&c->spine, instr))
            return true;
    }
    return false;
}

static void move_all(IrList *from, const IrBuilder *to) {
    if (from->first)
        ir_move(from->first, NULL, to->list, to->before);
}

static void break_unless_jumped(IrBuilder *b, IrInstr *block) {
    if (!b->list->last || !ir_op_has(b->list->last->op, IR_JUMPS))
        ir_break(b, block);
}

/* Turns an IF into a BLOCK in which the arms come one after the other. An arm without barriers
 * goes first, so that its threads may be done before the others wait. */
static void flatten_branch(Converger *c, IrInstr *branch) {
    IrBuilder b = ir_builder_before(c->kernel, branch);
    IrInstr *condition = branch->args[0];
    IrList *first = &branch->body, *second = &branch->otherwise;
    if (!holds_barrier(c, second)) {
        condition = ir_op1(&b, IR_NOT, condition);
        first = &branch->otherwise;
        second = &branch->body;
    }
    IrInstr *whole = ir_begin_block(&b), *head;
    if (holds_barrier(c, first)) {
        head = ir_begin_block(&b);
        IrInstr *skip = ir_begin_if(&b, ir_op1(&b, IR_NOT, condition));
        ir_break(&b, head);
        ir_end(&b, skip);
    } else {
        head = ir_begin_if(&b, condition);
    }
    move_all(first, &b);
    break_unless_jumped(&b, whole);
    ir_end(&b, head);
    move_all(second, &b);
    ir_remove(branch);
}

static bool only_return_follows(const IrInstr *construct) {
    for (;;) {
        const IrInstr *next = construct->next;
        if (next && next->op != IR_BREAK)
            return next->op == IR_RETURN;
        construct = next ? next->target : construct->list->owner;
        if (!construct)
            return true;
        if (!next && construct->op == IR_LOOP)
            return false;
    }
}

/* Leaves BREAK and RETURN as the only ways to miss a barrier, and RETURN wherever it will do. */
static void lower_branches(Converger *c, bool uniform_ones_too) {
    IrList *body = &c->kernel->body;
    LIST(IrInstr *) branches = {0};
    IR_WALK (instr, body)
        if (instr->op == IR_IF && ir_is_on_spine(&c->spine, instr) &&
            (uniform_ones_too || varies_on_spine(c, instr)))
            LIST_PUSH(c->kernel->arena, &branches, instr);
    LIST_EACH (branch, &branches)
        flatten_branch(c, *branch);

    c->spine = ir_find_spine(c->kernel);
    for (IrInstr *instr = body->first, *next; instr; instr = next) {
        next = ir_walk_next(instr, body);
        if (instr->op == IR_BREAK && ir_is_on_spine(&c->spine, instr->target) &&
            only_return_follows(instr->target)) {
            IrBuilder b = ir_builder_before(c->kernel, instr);
            ir_return(&b);
            ir_remove(instr);
        }
    }
}

static IrInstr *compare_pending(Converger *c, IrBuilder *b, IrOp test, uint32_t code) {
    return ir_op2(b, test, ir_get(b, c->pending), ir_int(b, IR_I32, code));
}

static IrInstr *is_running(Converger *c, IrBuilder *b) {
    return compare_pending(c, b, IR_EQ, 0);
}

static IrInstr *is_true_for_none(IrBuilder *b, IrInstr *condition) {
    return ir_op2(b, IR_EQ, ir_vote(b, condition), ir_int(b, IR_I32, 0));
}

/* Returns the next instruction to look at. */
static IrInstr *predicate_stretch(Converger *c, IrInstr *first) {
    IrStretch stretch =
        ir_wrap_stretch(c->kernel, &c->spine, first, c->pending, c->returned_threads_arrive);
    if (stretch.block) {
        IrBuilder b = ir_builder_before(c->kernel, stretch.block);
        ir_begin_if(&b, is_running(c, &b));
        ir_move(stretch.block, stretch.block->next, b.list, NULL);
    }
    return stretch.end;
}

static void predicate_barrier(Converger *c, IrInstr *barrier) {
    IrBuilder b = ir_builder_before(c->kernel, barrier);
    if (barrier->op == IR_VOTE || barrier->op == IR_BALLOT)
        barrier->args[0] = ir_op2(&b, IR_AND, barrier->args[0], is_running(c, &b));
    else if (barrier->op == IR_SHUFFLE)
        barrier->args[0] = ir_op3(&b, IR_SELECT, is_running(c, &b), barrier->args[0],
                                  ir_int(&b, barrier->args[0]->type, 0));
    if (!c->kernel->checked || !c->may_divide[barrier->id])
        return;
    IrInstr *running_or_returned = compare_pending(c, &b, IR_ULE, ir_exit_code(NULL));
    IrInstr *none_missing = is_true_for_none(&b, ir_op1(&b, IR_NOT, running_or_returned));
    IrInstr *idle = compare_pending(c, &b, IR_NE, 0);
    ir_check(&b, ir_op2(&b, IR_OR, none_missing, idle), (IrCheck){.kind = IR_FAULT_BARRIER});
    if (barrier->op == IR_BARRIER)
        ir_remove(barrier);
}

static void predicate_list(Converger *c, IrList *list);

static void predicate_construct(Converger *c, IrInstr *construct) {
    predicate_list(c, &construct->body);
    IrBuilder b = ir_builder_at_end(c->kernel, &construct->body);
    b.place = construct->place;
    if (construct->op == IR_LOOP) {
        IrInstr *running =
            (c->spine.needs_block[construct->id] ? ir_vote : ir_ballot)(&b, is_running(c, &b));
        ir_begin_if(&b, ir_op2(&b, IR_EQ, running, ir_int(&b, IR_I32, 0)));
        ir_break(&b, construct);
    }
    ir_end(&b, construct);
    IrInstr *arrived = compare_pending(c, &b, IR_EQ, ir_exit_code(construct));
    ir_set(&b, c->pending,
           ir_op3(&b, IR_SELECT, arrived, ir_int(&b, IR_I32, 0), ir_get(&b, c->pending)));
}

static void predicate_list(Converger *c, IrList *list) {
    for (IrInstr *instr = list->first, *next; instr; instr = next) {
        next = instr->next;
        if (!ir_is_on_spine(&c->spine, instr))
            next = predicate_stretch(c, instr);
        else if (ir_op_has(instr->op, IR_NESTS))
            predicate_construct(c, instr);
        else
            predicate_barrier(c, instr);
    }
}

/* Often enough by itself, where returned threads arrive. Returns whether hazards remain. */
static bool return_early(Converger *c) {
    lower_branches(c, false);
    ir_tidy(c->kernel);
    return has_hazards(c);
}

static void predicate(Converger *c) {
    lower_branches(c, true);
    c->pending = ir_variable_create(c->kernel, IR_I32, "pending");
    predicate_list(c, &c->kernel->body);
    ir_carry_values(c->kernel);
    ir_tidy(c->kernel);
}

static bool needs_rewriting(Converger *c) {
    if (!has_hazards(c))
        return false;
    narrow_blocks(c);
    return has_hazards(c);
}

bool ir_converge_barriers(IrKernel *kernel, bool returned_threads_arrive) {
    Converger c = {.kernel = kernel, .returned_threads_arrive = returned_threads_arrive};
    if (!needs_rewriting(&c))
        return false;
    if (return_early(&c))
        predicate(&c);
    return true;
}

void ir_straighten_barriers(IrKernel *kernel) {
    Converger c = {.kernel = kernel};
    if (needs_rewriting(&c))
        return_early(&c);
    if (!c.spine.is_empty)
        predicate(&c);
}
