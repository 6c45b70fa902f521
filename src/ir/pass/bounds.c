#include "ir/pass/bounds.h"

#include "ir/pass/float_range.h"

#include <math.h>

/* These keep the work for each instruction bounded. */
enum {
    MAX_CONDITION_DEPTH = 6, /* through AND, OR and NOT */
    MAX_OFFSET_DEPTH = 3,    /* through extensions and added constants */
    MAX_ORDERS_SEARCHED = 100,
    MAX_ROUNDS = 12,
};

/* lesser + gap <= greater, in exact arithmetic. */
typedef struct {
    const IrInstr *lesser, *greater;
    int64_t gap;
} Order;

/* Either an order, or a range that was tightened. */
struct Assumption {
    Order order;
    const IrInstr *value;
    Bound before;
};

/* What a loop's variable brings round from one iteration to the next. */
typedef struct {
    Bound assumed; /* widened until it holds all that is brought */
    Bound brought; /* in the latest round */
    Range at_head;
    int entered_in; /* the round that last saw its GET */
} Carried;

Bounds bounds_start(const IrKernel *kernel, Arena *scratch) {
    return (Bounds){.kernel = kernel,
                    .scratch = scratch,
                    .of_value = TABLE_OF(Bound, scratch),
                    .of_variable = TABLE_OF(Bound, scratch),
                    .carried = TABLE_OF(Carried, scratch)};
}

static bool adds_constant(const IrInstr *value) {
    return value->op == IR_ADD && ir_is_const(value->args[1]);
}

/* A branch may have said more of an operand since the value was computed. */
static Range range_now(Bounds *bounds, const IrInstr *value, int depth) {
    const Bound *bound = table_at(&bounds->of_value, value->id);
    Range range = bound->is_known                 ? bound->range
                  : ir_op_has(value->op, IR_LEAF) ? range_of_leaf(bounds->kernel, value)
                                                  : range_of_type(value->type);
    if (depth == MAX_OFFSET_DEPTH || !(value->op == IR_SEXT || adds_constant(value)))
        return range;
    Range args[3] = {{0}};
    for (uint32_t i = 0; i < value->arg_count; i++)
        args[i] = range_now(bounds, value->args[i], depth + 1);
    Range both = range_in_both(range, range_of_result(bounds->kernel, value, args));
    return both.low <= both.high ? both : range;
}

Range bounds_of(Bounds *bounds, const IrInstr *value) {
    return range_now(bounds, value, 0);
}

void bounds_set(Bounds *bounds, const IrInstr *value, Range range) {
    *(Bound *)table_at(&bounds->of_value, value->id) = (Bound){range, true};
}

Shifted bounds_split(Bounds *bounds, IrInstr *value) {
    if (!adds_constant(value))
        return (Shifted){value, 0};
    int64_t offset = ir_const_value(value->args[1]);
    Range base = bounds_of(bounds, value->args[0]), all = range_of_type(value->type);
    bool is_exact = offset == (int32_t)offset &&
                    (offset < 0 ? base.low >= all.low - offset : base.high <= all.high - offset);
    return is_exact ? (Shifted){value->args[0], offset} : (Shifted){value, 0};
}

/* As bounds_split, but the base may be narrower. */
static Shifted split_fully(Bounds *bounds, IrInstr *value) {
    Shifted outer = bounds_split(bounds, value);
    if (outer.base->op != IR_SEXT)
        return outer;
    Shifted inner = bounds_split(bounds, outer.base->args[0]);
    return (Shifted){inner.base, inner.offset + outer.offset};
}

static Order order_of(Bounds *bounds, IrInstr *x, IrInstr *y, int64_t gap) {
    Shifted lesser = split_fully(bounds, x), greater = split_fully(bounds, y);
    return (Order){lesser.base, greater.base, gap + lesser.offset - greater.offset};
}

static bool order_is_known(const Bounds *bounds, Order order) {
    if (order.lesser == order.greater)
        return order.gap <= 0;
    size_t count = bounds->assumptions.count;
    for (size_t back = 1; back <= count && back <= MAX_ORDERS_SEARCHED; back++) {
        const Order *known = &bounds->assumptions.items[count - back].order;
        if (known->lesser == order.lesser && known->greater == order.greater &&
            known->gap >= order.gap)
            return true;
    }
    return false;
}

bool bounds_are_ordered(Bounds *bounds, IrInstr *x, IrInstr *y, int gap) {
    Order order = order_of(bounds, x, y, gap);
    for (int side = 0; order.lesser->op == IR_SMIN && side < 2; side++) {
        Shifted part = split_fully(bounds, order.lesser->args[side]);
        if (order_is_known(bounds, (Order){part.base, order.greater, order.gap + part.offset}))
            return true;
    }
    return order_is_known(bounds, order);
}

/* As in `while d * d <= n`, which bounds d. */
static bool is_exact_square(Bounds *bounds, const IrInstr *value) {
    return value->op == IR_MUL && value->type == IR_I64 && value->args[0] == value->args[1] &&
           range_within(bounds_of(bounds, value->args[0]), range_of_type(IR_I32));
}

static void tighten(Bounds *bounds, IrInstr *value, Range limits, int depth) {
    Range range = range_in_both(bounds_of(bounds, value), limits);
    if (range.low > range.high || ir_is_const(value))
        return;
    Bound before = *(Bound *)table_at(&bounds->of_value, value->id);
    LIST_PUSH(bounds->scratch, &bounds->assumptions,
              (struct Assumption){.value = value, .before = before});
    bounds_set(bounds, value, range);
    Shifted parts =
        value->op == IR_SEXT ? (Shifted){value->args[0], 0} : bounds_split(bounds, value);
    Range base;
    if (parts.base != value && depth < MAX_OFFSET_DEPTH &&
        !__builtin_sub_overflow(range.low, parts.offset, &base.low) &&
        !__builtin_sub_overflow(range.high, parts.offset, &base.high))
        tighten(bounds, parts.base, base, depth + 1);
    if (is_exact_square(bounds, value) && depth < MAX_OFFSET_DEPTH) {
        int64_t root = (int64_t)sqrt((double)range.high) + 1;
        tighten(bounds, value->args[0], (Range){-root, root}, depth + 1);
    }
}

/* Takes x + gap <= y as true, for a gap of 0 or 1. */
static void assume_order(Bounds *bounds, IrInstr *x, IrInstr *y, int gap, bool is_unsigned) {
    Range lesser = bounds_of(bounds, x), greater = bounds_of(bounds, y);
    if ((is_unsigned && greater.low < 0) || greater.high == INT64_MIN || lesser.low == INT64_MAX)
        return;
    tighten(bounds, x, (Range){is_unsigned ? 0 : INT64_MIN, greater.high - gap}, 0);
    tighten(bounds, y, (Range){lesser.low + gap, INT64_MAX}, 0);
    Order order = order_of(bounds, x, y, gap);
    LIST_PUSH(bounds->scratch, &bounds->assumptions, (struct Assumption){.order = order});
}

static void assume_different(Bounds *bounds, IrInstr *x, const IrInstr *y) {
    Range range = bounds_of(bounds, x), other = bounds_of(bounds, y);
    if (other.low == other.high && range.low < range.high)
        tighten(
            bounds, x,
            (Range){range.low + (range.low == other.low), range.high - (range.high == other.low)},
            0);
}

static void assume(Bounds *bounds, IrInstr *condition, bool truth, int depth) {
    IrOp op = condition->op;
    IrInstr *const *args = condition->args;
    if (depth > MAX_CONDITION_DEPTH || ir_is_const(condition))
        return;
    tighten(bounds, condition, (Range){truth, truth}, 0);
    if (op == IR_NOT) {
        assume(bounds, args[0], !truth, depth + 1);
    } else if (op == (truth ? IR_AND : IR_OR)) {
        assume(bounds, args[0], truth, depth + 1);
        assume(bounds, args[1], truth, depth + 1);
    } else if (op == (truth ? IR_EQ : IR_NE)) {
        assume_order(bounds, args[0], args[1], 0, false);
        assume_order(bounds, args[1], args[0], 0, false);
    } else if (op == IR_EQ || op == IR_NE) {
        assume_different(bounds, args[0], args[1]);
    } else if (op == IR_SLT || op == IR_SLE || op == IR_ULT || op == IR_ULE) {
        bool is_strict = op == IR_SLT || op == IR_ULT;
        assume_order(bounds, args[!truth], args[truth], is_strict == truth,
                     op == IR_ULT || op == IR_ULE);
    }
}

static void retract(Bounds *bounds, size_t count) {
    while (bounds->assumptions.count > count) {
        const struct Assumption *last = &bounds->assumptions.items[--bounds->assumptions.count];
        if (last->value)
            *(Bound *)table_at(&bounds->of_value, last->value->id) = last->before;
    }
}

bool bounds_is_guard(const IrInstr *instr) {
    return instr->op == IR_IF && instr->body.last && ir_op_has(instr->body.last->op, IR_JUMPS);
}

static Range range_with(Bound bound, Range range) {
    return bound.is_known ? range_around(bound.range, range) : range;
}

static bool is_at_loop_head(const IrInstr *get) {
    if (!get->list->owner || get->list->owner->op != IR_LOOP)
        return false;
    const IrInstr *instr = get;
    while (instr && !ir_op_has(instr->op, IR_NESTS))
        instr = instr->previous;
    return !instr;
}

static Range range_of_get(Bounds *bounds, const IrInstr *get) {
    Bound set_so_far = *(Bound *)table_at(&bounds->of_variable, get->variable->id);
    if (!set_so_far.is_known)
        return range_of_type(get->type);
    if (!is_at_loop_head(get))
        return set_so_far.range;
    if (!bounds->round || bounds->round > MAX_ROUNDS)
        return range_of_type(get->type);
    Carried *carried = table_at(&bounds->carried, get->variable->id);
    carried->entered_in = bounds->round;
    return carried->at_head = range_with(carried->assumed, set_so_far.range);
}

/* Moves each end that `brought` passes to the next of a few stops, so that rounds are few. */
static Range widened(Range range, Range brought, Range all) {
    static const int64_t lows[] = {0, -(1 << 30), INT32_MIN, INT64_MIN};
    static const int64_t highs[] = {1 << 30, INT32_MAX, UINT32_MAX, INT64_MAX - 1, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(lows) && brought.low < range.low; i++)
        range.low = lows[i];
    for (size_t i = 0; i < COUNT_OF(highs) && brought.high > range.high; i++)
        range.high = highs[i];
    return range_in_both(range, all);
}

static void visit_set(Bounds *bounds, const IrInstr *set) {
    Range range = bounds_of(bounds, set->args[0]);
    Carried *carried = table_at(&bounds->carried, set->variable->id);
    if (!bounds->round || carried->entered_in != bounds->round) {
        Bound *bound = table_at(&bounds->of_variable, set->variable->id);
        *bound = (Bound){range_with(*bound, range), true};
        return;
    }
    carried->brought = (Bound){range, true};
    if (range_within(range, carried->at_head))
        return;
    Range all = range_of_type(set->args[0]->type);
    carried->assumed = (Bound){widened(carried->at_head, range, all), true};
    bounds->is_unsettled = true;
}

static bool has_range(IrType type) {
    return ir_type_is_integer(type) || type == IR_BOOL;
}

void bounds_visit(Bounds *bounds, const IrInstr *instr) {
    if (instr->op == IR_SET && has_range(instr->args[0]->type)) {
        visit_set(bounds, instr);
    } else if (float_range_applies(instr)) {
        bounds_set(bounds, instr, float_range_of_result(bounds, instr));
    } else if (has_range(instr->type)) {
        Range args[3] = {{0}};
        for (uint32_t i = 0; i < instr->arg_count; i++)
            args[i] = bounds_of(bounds, instr->args[i]);
        bounds_set(bounds, instr,
                   instr->op == IR_GET ? range_of_get(bounds, instr)
                                       : range_of_result(bounds->kernel, instr, args));
    }
}

typedef struct {
    Bounds *bounds;
    void (*visit)(void *context, IrInstr *instr);
    void *context;
} Walk;

static void walk_list(const Walk *walk, const IrList *list, IrInstr *condition, bool truth) {
    Bounds *bounds = walk->bounds;
    size_t mark = bounds->assumptions.count;
    if (condition)
        assume(bounds, condition, truth, 0);
    IR_EACH (instr, list) {
        ir_update_args(instr);
        bounds_visit(bounds, instr);
        if (walk->visit)
            walk->visit(walk->context, instr);
        if (!ir_op_has(instr->op, IR_NESTS))
            continue;
        IrInstr *tested = instr->op == IR_IF ? instr->args[0] : NULL;
        walk_list(walk, &instr->body, tested, true);
        walk_list(walk, &instr->otherwise, tested, false);
        if (tested && bounds_is_guard(instr))
            assume(bounds, tested, false, 0);
    }
    retract(bounds, mark);
}

static void walk_kernel(const Walk *walk) {
    Bounds *bounds = walk->bounds;
    for (uint32_t id = 0; id < bounds->kernel->variable_count; id++)
        *(Bound *)table_at(&bounds->of_variable, id) = (Bound){0};
    bounds->is_unsettled = false;
    walk_list(walk, &bounds->kernel->body, NULL, false);
    bounds->round++;
}

/* A loop's head first assumes that nothing new comes round. Once a round has proved all such
 * assumptions, what it saw come round is proved too, and is tighter. */
void bounds_walk(Bounds *bounds, void (*visit)(void *context, IrInstr *instr), void *context) {
    bounds->round = 1;
    IR_WALK (instr, &bounds->kernel->body)
        bounds->is_unsettled |= instr->op == IR_LOOP;
    while (bounds->is_unsettled && bounds->round < MAX_ROUNDS)
        walk_kernel(&(Walk){.bounds = bounds});
    bounds->round += bounds->is_unsettled;
    for (uint32_t id = 0; id < bounds->kernel->variable_count; id++) {
        Carried *carried = table_at(&bounds->carried, id);
        carried->assumed = carried->brought;
    }
    walk_kernel(&(Walk){bounds, visit, context});
}
