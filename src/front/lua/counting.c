/* counting.c: the numeric `for`. It tests its counter before each turn, as a loop in C does, which
 * is the shape that the passes know. A second test, after the turn, covers what Lua does beyond
 * that: it stops short of overflow and at a NaN. Ranges usually remove it.
 *
 * An integer counter is kept one below the loop's variable, since that is what subscripts need,
 * unless the loop seems to count from 0. */
#include "front/lua/lowering.h"

#include <math.h>

enum { COUNTER, LIMIT, STEP };

static IrInstr *counts_up(Lowering *lowering, const Value **control) {
    return value_compare(lowering, ORDER_LESS, value_integer(lowering, 0), control[STEP]);
}

static const Value *plus(Lowering *lowering, const Value *value, int64_t number) {
    return value_arithmetic(lowering, OPERATOR_ADD, value, value_integer(lowering, number));
}

const Value *counting_variable(Lowering *lowering, const Value **control) {
    const Value *counter = control[COUNTER];
    return control[LIMIT]->counter_lags ? plus(lowering, counter, 1) : counter;
}

/* Rounds the limit toward the counter. The result says whether no integer lies on that side. */
static IrInstr *limit_to_integer(Lowering *lowering, const Value **control) {
    IrBuilder *b = &lowering->b;
    IrInstr *limit = control[LIMIT]->scalar, *up = counts_up(lowering, control);
    IrInstr *lowest = ir_float(b, limit->type, -0x1p63);
    IrInstr *is_above = ir_op2(b, IR_FLE, lowest, limit);
    IrInstr *is_beyond = ir_op2(b, IR_FLE, ir_float(b, limit->type, 0x1p63), limit);
    limit = ir_op3(b, IR_SELECT, is_above, limit, lowest);
    IrInstr *floored = ir_op1(b, IR_FLOOR, limit);
    limit = ir_op3(b, IR_SELECT, up, floored, ir_op1(b, IR_CEIL, limit));
    control[LIMIT] = value_new(lowering, VALUE_INTEGER,
                               ir_convert(b, limit, number_dtype(limit->type), DTYPE_I64));
    return ir_op3(b, IR_SELECT, up, ir_op1(b, IR_NOT, is_above), is_beyond);
}

static bool counts_from_zero(const Value **control) {
    const IrInstr *first = control[COUNTER]->scalar, *limit = control[LIMIT]->scalar;
    if (ir_is_const(first))
        return ir_const_value(first) < 1;
    return limit->op == IR_ADD && ir_is_const(limit->args[1]) &&
           ir_const_value(limit->args[1]) == -1 && first->op != IR_ADD;
}

IrInstr *counting_prepare(Lowering *lowering, const Value **control) {
    static const char purpose[] = "count in a 'for' with";
    IrBuilder *b = &lowering->b;
    bool is_whole = control[COUNTER]->kind == VALUE_INTEGER && control[STEP]->kind == VALUE_INTEGER;
    ValueKind kind = VALUE_INTEGER;
    for (int part = COUNTER; part <= STEP; part++) {
        value_require_number(lowering, control[part], purpose);
        kind = is_whole ? kind : kind_of_both(kind, control[part]->kind);
    }
    for (int part = COUNTER; part <= STEP; part++) {
        IrInstr *number = !is_whole       ? value_convert(lowering, control[part], kind)
                          : part == LIMIT ? control[part]->scalar
                                          : value_as_integer(lowering, control[part], purpose);
        control[part] = value_new(lowering, kind, number);
        LIST_PUSH(lowering->round.arena, &lowering->round.indices, number);
    }
    IrInstr *stands_still =
        value_compare(lowering, ORDER_EQUAL, control[STEP], value_integer(lowering, 0));
    ir_check(b, ir_op1(b, IR_NOT, stands_still),
             (IrCheck){.kind = IR_FAULT_LUA, .text = "'for' step is zero"});
    IrInstr *is_empty = is_whole && control[LIMIT]->scalar->type != IR_I64
                            ? limit_to_integer(lowering, control)
                            : ir_int(b, IR_BOOL, false);
    if (is_whole && !counts_from_zero(control)) {
        Value *limit = value_copy(lowering, control[LIMIT]);
        limit->counter_lags = true;
        control[LIMIT] = limit;
        control[COUNTER] = plus(lowering, control[COUNTER], -1);
    }
    return is_empty;
}

/* Tests `first` against `second` when counting up, and the other way round when counting down. */
static IrInstr *compare_onward(Lowering *lowering, const Value **control, Order order,
                               const Value *first, const Value *second) {
    IrInstr *up = counts_up(lowering, control);
    IrInstr *when_up = value_compare(lowering, order, first, second);
    return ir_op3(&lowering->b, IR_SELECT, up, when_up,
                  value_compare(lowering, order, second, first));
}

bool counting_is_short(const Value **control) {
    for (int part = COUNTER; part <= STEP; part++)
        if (control[part]->scalar->type != IR_I64 || !ir_is_const(control[part]->scalar))
            return false;
    double distance = (double)control[LIMIT]->scalar->constant.i64 -
                      (double)control[COUNTER]->scalar->constant.i64 - control[LIMIT]->counter_lags;
    return fabs((double)control[LIMIT]->scalar->constant.i64) < 0x1p31 &&
           distance / (double)control[STEP]->scalar->constant.i64 < MAX_UNROLLED_TURNS;
}

static void ask_counters_behind(Lowering *lowering, const IrInstr *key, int depth) {
    bool *is_wanted = *(bool **)table_at(&lowering->round.counters, key->id);
    if (is_wanted && !*is_wanted)
        *is_wanted = lowering->round.is_unsettled = true;
    for (uint32_t i = 0; ir_op_has(key->op, IR_PURE) && depth > 0 && i < key->arg_count; i++)
        ask_counters_behind(lowering, key->args[i], depth - 1);
}

void counting_ask_to_unroll(Lowering *lowering, const IrInstr *key) {
    enum { MAX_KEY_DEPTH = 4 };
    ask_counters_behind(lowering, key, MAX_KEY_DEPTH);
}

IrInstr *counting_test(Lowering *lowering, const Value **control) {
    return compare_onward(lowering, control, ORDER_LESS, control[LIMIT],
                          counting_variable(lowering, control));
}

static IrInstr *would_overflow(Lowering *lowering, const Value **control) {
    IrBuilder *b = &lowering->b;
    IrInstr *counter = counting_variable(lowering, control)->scalar, *step = control[STEP]->scalar;
    IrInstr *up = counts_up(lowering, control);
    IrInstr *too_high =
        ir_op2(b, IR_SLT, ir_op2(b, IR_SUB, ir_int(b, IR_I64, INT64_MAX), step), counter);
    IrInstr *too_low =
        ir_op2(b, IR_SLT, counter, ir_op2(b, IR_SUB, ir_int(b, IR_I64, INT64_MIN), step));
    return ir_op3(b, IR_SELECT, up, too_high, too_low);
}

IrInstr *counting_step(Lowering *lowering, const Value **control) {
    bool is_whole = control[COUNTER]->kind == VALUE_INTEGER;
    IrInstr *overflows = is_whole ? would_overflow(lowering, control) : NULL;
    control[COUNTER] = value_arithmetic(lowering, OPERATOR_ADD, control[COUNTER], control[STEP]);
    if (is_whole)
        return overflows;
    return ir_op1(
        &lowering->b, IR_NOT,
        compare_onward(lowering, control, ORDER_LESS_OR_EQUAL, control[COUNTER], control[LIMIT]));
}
