#include "ir/pass/bounds.h"

/* How far a condition is searched through AND, OR and NOT. */
enum { MAX_CONDITION_DEPTH = 6 };

struct Assumption {
    Bound *bound;
    Bound before;
};

Bounds bounds_start(const IrKernel *kernel, Arena *scratch) {
    return (Bounds){.kernel = kernel,
                    .scratch = scratch,
                    .of_value = TABLE_OF(Bound, scratch),
                    .of_variable = TABLE_OF(Bound, scratch)};
}

Range bounds_of(Bounds *bounds, const IrInstr *value) {
    const Bound *bound = table_at(&bounds->of_value, value->id);
    if (bound->is_known)
        return bound->range;
    return ir_op_has(value->op, IR_LEAF) ? range_of_leaf(bounds->kernel, value)
                                         : range_of_type(value->type);
}

static void tighten(Bounds *bounds, const IrInstr *value, int64_t low, int64_t high) {
    Range range = bounds_of(bounds, value);
    range = (Range){range.low > low ? range.low : low, range.high < high ? range.high : high};
    if (range.low > range.high)
        return;
    Bound *bound = table_at(&bounds->of_value, value->id);
    LIST_PUSH(bounds->scratch, &bounds->assumptions, (struct Assumption){bound, *bound});
    *bound = (Bound){range, true};
    if (value->op == IR_SEXT)
        tighten(bounds, value->args[0], range.low, range.high);
}

/* Takes x + gap <= y as true, for a gap of 0 or 1. */
static void assume_order(Bounds *bounds, const IrInstr *x, const IrInstr *y, int gap,
                         bool is_unsigned) {
    Range lesser = bounds_of(bounds, x), greater = bounds_of(bounds, y);
    if ((is_unsigned && greater.low < 0) || greater.high == INT64_MIN || lesser.low == INT64_MAX)
        return;
    tighten(bounds, x, is_unsigned ? 0 : INT64_MIN, greater.high - gap);
    tighten(bounds, y, lesser.low + gap, INT64_MAX);
}

static void assume(Bounds *bounds, const IrInstr *condition, bool truth, int depth) {
    IrOp op = condition->op;
    IrInstr *const *args = condition->args;
    if (depth > MAX_CONDITION_DEPTH || ir_is_const(condition))
        return;
    tighten(bounds, condition, truth, truth);
    if (op == IR_NOT) {
        assume(bounds, args[0], !truth, depth + 1);
    } else if (op == (truth ? IR_AND : IR_OR)) {
        assume(bounds, args[0], truth, depth + 1);
        assume(bounds, args[1], truth, depth + 1);
    } else if (op == (truth ? IR_EQ : IR_NE)) {
        assume_order(bounds, args[0], args[1], 0, false);
        assume_order(bounds, args[1], args[0], 0, false);
    } else if (op == IR_SLT || op == IR_SLE || op == IR_ULT || op == IR_ULE) {
        bool is_strict = op == IR_SLT || op == IR_ULT;
        assume_order(bounds, args[!truth], args[truth], is_strict == truth,
                     op == IR_ULT || op == IR_ULE);
    }
}

void bounds_assume(Bounds *bounds, const IrInstr *condition, bool truth) {
    assume(bounds, condition, truth, 0);
}

void bounds_retract(Bounds *bounds, size_t count) {
    while (bounds->assumptions.count > count) {
        const struct Assumption *last = &bounds->assumptions.items[--bounds->assumptions.count];
        *last->bound = last->before;
    }
}

bool bounds_is_guard(const IrInstr *instr) {
    return instr->op == IR_IF && instr->body.last && ir_op_has(instr->body.last->op, IR_JUMPS);
}

/* The range of a loop's variable in the iterations that go round again, if it starts from
 * `candidate`. Only the guards at the top level of the loop are consulted. */
static Range range_when_repeating(Bounds *bounds, const IrInstr *get, Range candidate) {
    size_t mark = bounds->assumptions.count;
    tighten(bounds, get, candidate.low, candidate.high);
    IR_EACH (instr, get->list)
        if (bounds_is_guard(instr))
            bounds_assume(bounds, instr->args[0], false);
    Range range = bounds_of(bounds, get);
    bounds_retract(bounds, mark);
    return range;
}

/* Guesses that the variable only rises, or only falls, from where it starts. A guess stands if one
 * step from inside it, past the loop's guards, ends inside it again. */
static Range range_of_loop_variable(Bounds *bounds, const IrInstr *get, Range initial) {
    Range all = range_of_type(get->type);
    const IrInstr *set = ir_find_set(get->list->last, get->variable);
    const IrInstr *next = set ? set->args[0] : NULL;
    if (!next || !ir_op_has(next->op, IR_INTEGERS) || next->arg_count != 2)
        return all;
    Range guesses[] = {{0, initial.high}, {initial.low, all.high}, {all.low, initial.high}};
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        if (!range_within(initial, guesses[i]))
            continue;
        Range repeating = range_when_repeating(bounds, get, guesses[i]), args[3] = {{0}};
        for (int side = 0; side < 2; side++)
            args[side] = next->args[side] == get ? repeating : bounds_of(bounds, next->args[side]);
        Range stepped = range_of_result(next, args);
        if (range_within(stepped, guesses[i]))
            return range_around(initial, stepped);
    }
    return all;
}

static bool is_at_loop_head(const IrInstr *get) {
    const IrInstr *instr = get;
    while (instr && !ir_op_has(instr->op, IR_NESTS))
        instr = instr->previous;
    return !instr && get->list->owner && get->list->owner->op == IR_LOOP;
}

static Range range_of_get(Bounds *bounds, const IrInstr *get) {
    const Bound *set_so_far = table_at(&bounds->of_variable, get->variable->id);
    if (!set_so_far->is_known)
        return range_of_type(get->type);
    return is_at_loop_head(get) ? range_of_loop_variable(bounds, get, set_so_far->range)
                                : set_so_far->range;
}

void bounds_visit(Bounds *bounds, const IrInstr *instr) {
    if (instr->op == IR_SET) {
        Bound *bound = table_at(&bounds->of_variable, instr->variable->id);
        Range range = bounds_of(bounds, instr->args[0]);
        *bound = (Bound){bound->is_known ? range_around(bound->range, range) : range, true};
    } else if (ir_type_is_integer(instr->type) || instr->type == IR_BOOL) {
        Range args[3] = {{0}};
        for (uint32_t i = 0; i < instr->arg_count; i++)
            args[i] = bounds_of(bounds, instr->args[i]);
        Range range =
            instr->op == IR_GET ? range_of_get(bounds, instr) : range_of_result(instr, args);
        *(Bound *)table_at(&bounds->of_value, instr->id) = (Bound){range, true};
    }
}
