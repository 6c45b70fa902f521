#include "ir/step/sums.h"

#include <stdlib.h>

enum { MAX_VISITS = 64, MAX_FACTOR = 1 << 20, MAX_PRODUCT_DEPTH = 4 };

static void add_term(Sum *sum, Term term) {
    for (Term *known = sum->terms; known < sum->terms + sum->count; known++) {
        if (known->value != term.value || known->is_stale != term.is_stale)
            continue;
        known->factor += term.factor;
        if (!known->factor)
            *known = sum->terms[--sum->count];
        return;
    }
    if (term.factor)
        sum->terms[sum->count++] = term;
}

static bool is_small_constant(const IrInstr *value, int64_t limit) {
    return ir_is_const(value) && ir_const_value(value) > -limit && ir_const_value(value) < limit;
}

static unsigned block_axes_of(const IrInstr *value, int depth) {
    unsigned axes = value->op == IR_BLOCK_DIM ? 1U << value->axis : 0;
    bool is_product = value->op == IR_MUL || value->op == IR_SHL || value->op == IR_SEXT ||
                      value->op == IR_ZEXT || value->op == IR_WRAP;
    for (uint32_t i = 0; is_product && depth < MAX_PRODUCT_DEPTH && i < value->arg_count; i++)
        axes |= block_axes_of(value->args[i], depth + 1);
    return axes;
}

typedef struct {
    const Origins *origins;
    Sum sum;
    unsigned visits;
} Reader;

static void read_value(Reader *reader, const IrInstr *value, int64_t factor);

/* As `(t + k) % 32` does, and `2 * t % 32` does not. */
static bool keeps_lanes_apart(Reader *outer, const IrInstr *value) {
    bool is_remainder = value->op == IR_UREM || value->op == IR_SREM || value->op == IR_FLOORMOD;
    if ((!is_remainder && value->op != IR_AND) || !is_small_constant(value->args[1], MAX_FACTOR) ||
        (ir_const_value(value->args[1]) + !is_remainder) % IR_WARP_SIZE)
        return false;
    Term terms[MAX_VISITS];
    Reader reader = {outer->origins, {.terms = terms}, outer->visits};
    read_value(&reader, value->args[0], 1);
    outer->visits = reader.visits;
    const Term *lane = sum_lane(&reader.sum);
    return lane && lane->factor % 2;
}

static TermKind kind_of(Reader *reader, const IrInstr *value, Origin origin) {
    if (value->op == IR_THREAD_ID)
        return value->axis ? TERM_LINE : TERM_LANE;
    if (!origin.spread)
        return value->op == IR_MUL || value->op == IR_BLOCK_DIM ? TERM_FAR : TERM_NEAR;
    if (origin.spread != SPREAD_LANES)
        return TERM_UNKNOWN;
    if (keeps_lanes_apart(reader, value))
        return TERM_LANE;
    return value->op == IR_MUL || ir_op_has(value->op, IR_ACCESS) ? TERM_ROW : TERM_UNKNOWN;
}

/* A loop's counter is its first value, plus its step times the number of turns. */
static bool read_counter(Reader *reader, const IrInstr *get, int64_t factor) {
    const VariableOrigin *variable = &reader->origins->variables[get->variable->id];
    const IrInstr *next = variable->last_set->args[0];
    if (variable->last_set->list != get->list || next->op != IR_ADD ||
        (next->args[0] != get && next->args[1] != get))
        return false;
    const IrInstr *step = next->args[next->args[0] == get];
    bool is_fixed = is_small_constant(step, MAX_FACTOR / llabs(factor));
    if (origin_of(reader->origins, step).spread || ir_is_inside(step, get->list->owner))
        return false;
    read_value(reader, variable->first_set->args[0], factor);
    add_term(&reader->sum, (Term){.value = get,
                                  .factor = is_fixed ? factor * ir_const_value(step) : factor,
                                  .kind = is_fixed ? TERM_NEAR : TERM_FAR,
                                  .block_axes = block_axes_of(step, 0)});
    return true;
}

static bool read_parts(Reader *reader, const IrInstr *value, int64_t factor) {
    IrInstr *const *args = value->args;
    switch (value->op) {
    case IR_CONST:
        if (!is_small_constant(value, INT32_MAX / llabs(factor)))
            return false;
        reader->sum.constant += factor * ir_const_value(value);
        return true;
    case IR_ADD:
    case IR_SUB: read_value(reader, args[1], value->op == IR_ADD ? factor : -factor); break;
    case IR_MUL:
        if (!is_small_constant(args[1], MAX_FACTOR / llabs(factor)) || !ir_const_value(args[1]))
            return false;
        factor *= ir_const_value(args[1]);
        break;
    case IR_SHL:
        if (!ir_is_const(args[1]) || args[1]->constant.bits > 31 ||
            llabs(factor) << args[1]->constant.bits >= MAX_FACTOR)
            return false;
        factor *= (int64_t)1 << args[1]->constant.bits;
        break;
    case IR_SEXT:
    case IR_ZEXT:
    case IR_WRAP: break;
    case IR_GET: return read_counter(reader, value, factor);
    default: return false;
    }
    read_value(reader, args[0], factor);
    return true;
}

static void read_value(Reader *reader, const IrInstr *value, int64_t factor) {
    if (++reader->visits > MAX_VISITS)
        return;
    if (read_parts(reader, value, factor))
        return;
    Origin origin = origin_of(reader->origins, value);
    add_term(&reader->sum, (Term){value, factor, kind_of(reader, value, origin), origin, false,
                                  block_axes_of(value, 0)});
}

Sum sum_of(Arena *arena, const Origins *origins, const IrInstr *value) {
    Term terms[MAX_VISITS];
    Reader reader = {origins, {.terms = terms}, 0};
    read_value(&reader, value, 1);
    Sum sum = reader.sum;
    if (reader.visits > MAX_VISITS || sum.count > MAX_TERMS) {
        terms[0] = (Term){value, 1, TERM_UNKNOWN, origin_of(origins, value), false, 0};
        sum = (Sum){.count = 1};
    }
    sum.terms = arena_copy(arena, terms, sum.count * sizeof(Term));
    return sum;
}

void sum_add(Sum *sum, const Sum *other, int64_t factor, const IrInstr *turned) {
    sum->constant += factor * other->constant;
    EACH_TERM (term, other) {
        Term added = *term;
        added.factor *= factor;
        added.is_stale |= turned && ir_is_inside(term->value, turned);
        add_term(sum, added);
    }
}

const Term *sum_lane(const Sum *sum) {
    const Term *found = NULL;
    EACH_TERM (term, sum) {
        if (term->origin.spread != SPREAD_LANES)
            continue;
        if (found || term->kind != TERM_LANE)
            return NULL;
        found = term;
    }
    return found;
}
