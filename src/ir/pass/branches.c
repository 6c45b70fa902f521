/* Inlined returns, `continue` and labels leave BLOCKs and BREAKs where an IF would do. The shapes
 * that this pass aims for are `if (c) { ... jump }` with no second arm, and an IF with no jump. */
#include "ir/fold.h"
#include "ir/pass/pass.h"

enum {
    MAX_SELECT_COST = 8, /* of operations that run in vain once an IF has become SELECTs */
    COSTLY = 6,
    MAX_DEEPENED = 64, /* a list this deep is not nested further to save a BREAK */
};

typedef struct {
    IrKernel *kernel;
    uint32_t *break_counts; /* by the target's id */
    bool changed;
} Shaper;

/* Whether the end of `list` leads straight to the end of `block`, or of the kernel for NULL. */
static bool ends_with(const IrList *list, const IrInstr *block) {
    for (; list->owner; list = list->owner->list) {
        if (list->owner->op == IR_LOOP)
            return false;
        if (list->owner == block || list->owner->next)
            return list->owner == block;
    }
    return !block;
}

static bool ends_in_jump(const IrList *list) {
    return list->last && ir_op_has(list->last->op, IR_JUMPS);
}

static void remove_jump(Shaper *shaper, IrInstr *jump) {
    if (jump->op == IR_BREAK)
        shaper->break_counts[jump->target->id]--;
    ir_remove(jump);
    shaper->changed = true;
}

static void shape_jump(Shaper *shaper, IrInstr *jump) {
    const IrInstr *target = jump->op == IR_BREAK ? jump->target : NULL;
    if (!jump->next && ends_with(jump->list, target)) {
        remove_jump(shaper, jump);
        return;
    }
    /* Leaving a block that ends with the loop around the jump is leaving that loop. */
    IrInstr *loop = jump->list->owner;
    while (loop != target && loop->op != IR_LOOP)
        loop = loop->list->owner;
    if (target && loop != target && !loop->next && ends_with(loop->list, target)) {
        shaper->break_counts[target->id]--;
        shaper->break_counts[loop->id]++;
        jump->target = loop;
        shaper->changed = true;
    }
}

static void swap_arms(Shaper *shaper, IrInstr *branch) {
    IrBuilder b = ir_builder_before(shaper->kernel, branch);
    branch->args[0] = ir_op1(&b, IR_NOT, branch->args[0]);
    IrInstr *first_moved = branch->body.first;
    ir_move(first_moved, NULL, &branch->otherwise, NULL);
    ir_move(branch->otherwise.first, first_moved, &branch->body, NULL);
    shaper->changed = true;
}

/* `if (c) { A; jump } else { B }; C` becomes `if (c) { A; jump }; B; C` or, when the jump goes to
 * where C ends, `if (c) { A } else { B; C }`. */
static void shape_jumping_arm(Shaper *shaper, IrInstr *branch) {
    if (ends_in_jump(&branch->otherwise) && !ends_in_jump(&branch->body))
        swap_arms(shaper, branch);
    if (!ends_in_jump(&branch->body))
        return;
    IrInstr *jump = branch->body.last;
    if (jump->op == IR_BREAK && ends_with(branch->list, jump->target) &&
        ir_depth(branch->list) < MAX_DEEPENED) {
        ir_move(branch->next, NULL, &branch->otherwise, NULL);
        remove_jump(shaper, jump);
    } else if (branch->otherwise.first) {
        ir_move(branch->otherwise.first, NULL, branch->list, branch->next);
        shaper->changed = true;
    }
}

static unsigned cost_of(const IrInstr *instr) {
    if (!ir_op_has(instr->op, IR_PURE) || ir_op_has(instr->op, IR_LIBRARY))
        return MAX_SELECT_COST + 1;
    IrOp op = instr->op;
    return ir_op_divides(op) || op == IR_FDIV || op == IR_SQRT || op == IR_RSQRT ? COSTLY : 1;
}

/* The GET that takes the value of a merge variable just after `branch`, or NULL. */
static IrInstr *get_after(const IrInstr *branch, const IrVariable *variable) {
    for (IrInstr *get = branch->next; get && get->op == IR_GET; get = get->next)
        if (get->variable == variable && variable->is_merge)
            return get;
    return NULL;
}

static bool suits_select(const IrInstr *branch) {
    const IrList *arms[2] = {&branch->body, &branch->otherwise};
    unsigned cost = 0;
    for (int arm = 0; arm < 2; arm++) {
        IR_EACH (instr, arms[arm]) {
            cost += instr->op == IR_SET ? arm == 0 : cost_of(instr);
            if (cost > MAX_SELECT_COST)
                return false;
            if (instr->op == IR_SET && !(get_after(branch, instr->variable) &&
                                         ir_find_set(arms[!arm]->last, instr->variable)))
                return false;
        }
    }
    return true;
}

static void turn_into_selects(Shaper *shaper, IrInstr *branch) {
    IrList *arms[2] = {&branch->body, &branch->otherwise};
    for (int arm = 0; arm < 2; arm++)
        IR_EACH (instr, arms[arm])
            if (instr->op != IR_SET)
                ir_move(instr, instr->next, branch->list, branch);
    IrBuilder b = ir_builder_before(shaper->kernel, branch);
    IR_EACH (set, &branch->body) {
        IrInstr *other = ir_find_set(branch->otherwise.last, set->variable);
        ir_replace(get_after(branch, set->variable),
                   ir_op3(&b, IR_SELECT, branch->args[0], set->args[0], other->args[0]));
    }
    shaper->changed = true;
}

/* The value that the SET in an arm gives, when `inner`, which comes before it there, is skipped. */
static const IrInstr *value_when_skipped(const IrInstr *inner, const IrInstr *set) {
    const IrInstr *value = set->args[0];
    if (value->op != IR_GET || get_after(inner, value->variable) != value)
        return value;
    const IrInstr *earlier = ir_find_set(inner->otherwise.last, value->variable);
    return earlier ? earlier->args[0] : NULL;
}

/* The first instruction from `instr` on that is not a SET. */
static const IrInstr *after_sets(const IrInstr *instr) {
    while (instr && instr->op == IR_SET)
        instr = instr->next;
    return instr;
}

/* The IF that cheap and pure instructions lead to from `instr`, or NULL. */
static IrInstr *branch_soon(IrInstr *instr) {
    for (unsigned cost = 0; instr && instr->op != IR_IF; instr = instr->next) {
        cost += cost_of(instr);
        if (cost > MAX_SELECT_COST)
            return NULL;
    }
    return instr;
}

/* Whether skipping `inner` comes to the same as skipping the arm of `outer` that it is in. */
static bool skips_alike(const IrInstr *outer, const IrInstr *inner) {
    int sets = 0;
    IR_EACH (instr, &inner->otherwise)
        if (instr->op != IR_SET || !instr->variable->is_merge || !get_after(inner, instr->variable))
            return false;
    IR_EACH (instr, &outer->otherwise) {
        if (instr->op != IR_SET)
            return false;
        sets++;
    }
    for (const IrInstr *instr = inner->next; instr; instr = instr->next) {
        if (instr->op == IR_GET)
            continue;
        const IrInstr *other = instr->op == IR_SET && instr->variable->is_merge
                                   ? ir_find_set(outer->otherwise.last, instr->variable)
                                   : NULL;
        if (!other || other->args[0] != value_when_skipped(inner, instr))
            return false;
        sets--;
    }
    return sets == 0;
}

/* `if (a) { if (b) X }` becomes `if (a & b) X`: `and` and `or` reach us as one branch for each
 * test. */
static void join_conditions(Shaper *shaper, IrInstr *outer) {
    IrInstr *inner = branch_soon(outer->body.first);
    if (!inner || ir_is_const(inner->args[0]) || !skips_alike(outer, inner))
        return;
    if (outer->body.first != inner)
        ir_move(outer->body.first, inner, outer->list, outer);
    IrBuilder b = ir_builder_before(shaper->kernel, outer);
    outer->args[0] = ir_op2(&b, IR_AND, outer->args[0], inner->args[0]);
    inner->args[0] = ir_int(&b, IR_BOOL, true);
    if (!inner->otherwise.first) {
        ir_move(inner->body.first, NULL, &outer->body, inner);
        ir_remove(inner);
    }
    shaper->changed = true;
}

/* Whether two IFs only leave the same block, with the same values. */
static bool leave_alike(const IrInstr *first, const IrInstr *second) {
    const IrInstr *x = first->body.first, *y = second->body.first;
    for (; x && y && x->op == IR_SET && y->op == IR_SET; x = x->next, y = y->next)
        if (x->variable != y->variable || x->args[0] != y->args[0])
            return false;
    return x && y && x->op == IR_BREAK && y->op == IR_BREAK && x->target == y->target &&
           x->target->op == IR_BLOCK && !first->otherwise.first && !second->otherwise.first;
}

/* `if (a) break; if (b) break;` becomes `if (a | b) break;`. Returns whether `first` is needless.
 */
static bool join_exits(Shaper *shaper, IrInstr *first) {
    IrInstr *second = branch_soon(first->next);
    if (!second || !leave_alike(first, second))
        return false;
    IrBuilder b = ir_builder_before(shaper->kernel, second);
    second->args[0] = ir_op2(&b, IR_OR, first->args[0], ir_current(second->args[0]));
    shaper->break_counts[after_sets(first->body.first)->target->id]--;
    shaper->changed = true;
    return true;
}

static void shape_list(Shaper *shaper, IrList *list);

/* Returns whether the construct is now of no use. */
static bool shape_construct(Shaper *shaper, IrInstr *instr) {
    if (instr->op == IR_IF)
        shape_jumping_arm(shaper, instr);
    shape_list(shaper, &instr->body);
    shape_list(shaper, &instr->otherwise);
    if (instr->op == IR_BLOCK && !shaper->break_counts[instr->id]) {
        ir_move(instr->body.first, NULL, instr->list, instr);
        shaper->changed = true;
        return true;
    }
    if (instr->op != IR_IF)
        return false;
    if (suits_select(instr)) {
        turn_into_selects(shaper, instr);
        return true;
    }
    if (!instr->body.first ||
        (!after_sets(instr->body.first) && after_sets(instr->otherwise.first)))
        swap_arms(shaper, instr);
    join_conditions(shaper, instr);
    return join_exits(shaper, instr);
}

static void shape_list(Shaper *shaper, IrList *list) {
    for (IrInstr *instr = list->first, *next; instr; instr = next) {
        ir_update_args(instr);
        bool is_useless = ir_op_has(instr->op, IR_NESTS) && shape_construct(shaper, instr);
        next = instr->next;
        if (is_useless)
            ir_remove(instr);
        else if (ir_op_has(instr->op, IR_JUMPS))
            shape_jump(shaper, instr);
    }
}

bool pass_branches(IrKernel *kernel, Arena *scratch) {
    Shaper shaper = {kernel, ARENA_ARRAY(scratch, uint32_t, kernel->instr_count), false};
    IR_WALK (instr, &kernel->body)
        if (instr->op == IR_BREAK)
            shaper.break_counts[instr->target->id]++;
    shape_list(&shaper, &kernel->body);
    return shaper.changed;
}
