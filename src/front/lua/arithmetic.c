/* arithmetic.c: operators and comparisons, on values of any kind. */
#include "front/lua/lowering.h"

#include <string.h>

static IrInstr *integer(IrBuilder *b, int64_t number) {
    return ir_int(b, IR_I64, number);
}

/* Takes off the constant that was added to a value, and gives it. */
static IrInstr *take_offset(IrBuilder *b, IrInstr **value) {
    IrInstr *sum = *value;
    if (sum->op != IR_ADD || !ir_is_const(sum->args[1]))
        return integer(b, 0);
    *value = sum->args[0];
    return sum->args[1];
}

/* Constants go last, where the ones that come of counting from 1 meet and cancel. */
static IrInstr *add_or_subtract(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    IrInstr *first = take_offset(b, &x), *second = take_offset(b, &y);
    return ir_op2(b, IR_ADD, ir_op2(b, op, x, y), ir_op2(b, op, first, second));
}

IrInstr *number_operate(IrBuilder *b, Operator op, IrInstr *x, IrInstr *y) {
    if (x->type == IR_I64 && (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT))
        return add_or_subtract(b, op == OPERATOR_ADD ? IR_ADD : IR_SUB, x, y);
    Dtype dtype = number_dtype(x->type);
    return operator_build(b, op, (Dtype[]){dtype, dtype}, (IrInstr *[]){x, y});
}

/* Three factors reach from the least float to the greatest. The small ones go first, so that only
 * the last can round. */
IrInstr *float_scale(IrBuilder *b, IrInstr *number, IrInstr *exponent) {
    bool is_single = number->type == IR_F32;
    int64_t bias = is_single ? 127 : 1023, reach = bias - 1;
    IrInstr *factors[3];
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        IrInstr *part = ir_op2(b, IR_SMAX, exponent, integer(b, -reach));
        part = ir_op2(b, IR_SMIN, part, integer(b, reach));
        exponent = ir_op2(b, IR_SUB, exponent, part);
        IrInstr *bits = ir_op2(b, IR_ADD, part, integer(b, bias));
        bits = ir_op2(b, IR_SHL, bits, integer(b, is_single ? 23 : 52));
        factors[i] = is_single ? ir_op1(b, IR_BITS_F32, ir_op1(b, IR_WRAP, bits))
                               : ir_op1(b, IR_BITS_F64, bits);
    }
    for (size_t i = COUNT_OF(factors); i-- > 0;)
        number = ir_op2(b, IR_FMUL, number, factors[i]);
    return number;
}

static IrInstr *fused_sum(IrBuilder *b, bool subtracts, bool left_is_product, IrInstr *x,
                          IrInstr *y) {
    if (left_is_product)
        return ir_op3(b, IR_FMA, x->args[0], x->args[1], subtracts ? ir_op1(b, IR_FNEG, y) : y);
    IrInstr *factor = subtracts ? ir_op1(b, IR_FNEG, y->args[0]) : y->args[0];
    return ir_op3(b, IR_FMA, factor, y->args[1], x);
}

static const Value *float_arithmetic(Lowering *lowering, Operator op, const Value *x,
                                     const Value *y) {
    static const char purpose[] = "perform arithmetic on";
    IrBuilder *b = &lowering->b;
    ValueKind kind = kind_of_both(kind_of_both(x->kind, y->kind), VALUE_FLOAT);
    value_require_number(lowering, x, purpose);
    value_require_number(lowering, y, purpose);
    IrInstr *left = value_convert(lowering, x, kind), *right = value_convert(lowering, y, kind);
    bool fuses_left = x->is_product && left == x->scalar;
    bool fuses_right = y->is_product && right == y->scalar;
    if ((op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) && (fuses_left || fuses_right))
        return value_new(lowering, kind,
                         fused_sum(b, op == OPERATOR_SUBTRACT, fuses_left, left, right));
    /* Programs count on 2^n being exact, which a device's pow does not promise. */
    if (op == OPERATOR_POWER && y->scalar->type == IR_I64 && ir_is_const(left) &&
        float_constant(left) == 2)
        return value_new(lowering, kind, float_scale(b, ir_float(b, left->type, 1), y->scalar));

    Value *result = value_new(lowering, kind, number_operate(b, op, left, right));
    result->is_product = op == OPERATOR_MULTIPLY && lowering->program->options.single &&
                         result->scalar->op == IR_FMUL && result->scalar != left &&
                         result->scalar != right;
    return result;
}

const Value *value_arithmetic(Lowering *lowering, Operator op, const Value *x, const Value *y) {
    bool is_bitwise = operator_info[op].rule == RULE_BITS || operator_info[op].rule == RULE_SHIFT;
    bool gives_integer = x->kind == VALUE_INTEGER && y->kind == VALUE_INTEGER &&
                         op != OPERATOR_POWER && op != OPERATOR_DIVIDE;
    if (!is_bitwise && !gives_integer)
        return float_arithmetic(lowering, op, x, y);
    const char *purpose =
        is_bitwise ? "perform a bitwise operation on" : "perform integer arithmetic on";
    IrInstr *left = value_as_integer(lowering, x, purpose);
    IrInstr *right = value_as_integer(lowering, y, purpose);
    if (op == OPERATOR_MODULO || op == OPERATOR_FLOOR_DIVIDE)
        LIST_PUSH(lowering->round.arena, &lowering->round.indices, right);
    return value_new(lowering, VALUE_INTEGER, number_operate(&lowering->b, op, left, right));
}

const Value *value_negate(Lowering *lowering, const Value *x) {
    if (x->kind == VALUE_INTEGER)
        return value_arithmetic(lowering, OPERATOR_SUBTRACT, value_integer(lowering, 0), x);
    value_require_number(lowering, x, "perform arithmetic on");
    return value_new(lowering, x->kind, ir_op1(&lowering->b, IR_FNEG, x->scalar));
}

static const IrOp integer_tests[] = {IR_EQ, IR_SLT, IR_SLE};
static const IrOp float_tests[] = {IR_FEQ, IR_FLT, IR_FLE};

/* Lua compares an integer with a float by their exact values. Converting the integer decides it,
 * unless that rounded and made the two equal. */
static IrInstr *compare_exactly(IrBuilder *b, Order order, IrInstr *sides[2]) {
    bool whole = sides[1]->type == IR_I64;
    IrInstr *number = sides[!whole], *floats[2], *integers[2];
    Dtype dtype = number_dtype(number->type);
    floats[whole] = ir_convert(b, sides[whole], DTYPE_I64, dtype);
    floats[!whole] = number;
    integers[whole] = sides[whole];
    integers[!whole] = ir_convert(b, number, dtype, DTYPE_I64);

    int64_t exact = (int64_t)1 << (dtype == DTYPE_F32 ? 24 : 53);
    IrInstr *is_tie = ir_op2(b, IR_ULT, integer(b, 2 * exact),
                             ir_op2(b, IR_ADD, sides[whole], integer(b, exact)));
    is_tie = ir_op2(b, IR_AND, is_tie, ir_op2(b, IR_FEQ, floats[0], floats[1]));
    IrInstr *fits = ir_op2(b, IR_FLT, number, ir_float(b, number->type, 0x1p63));
    IrInstr *settled =
        ir_op3(b, IR_SELECT, fits, ir_op2(b, integer_tests[order], integers[0], integers[1]),
               ir_int(b, IR_BOOL, order != ORDER_EQUAL && !whole));
    return ir_op3(b, IR_SELECT, is_tie, settled,
                  ir_op2(b, float_tests[order], floats[0], floats[1]));
}

enum { MAX_COUNTER_DEPTH = 6 };

/* Whether it is a variable or a thread's position, give or take other terms. */
static bool is_counter(const IrInstr *value, int depth) {
    if (value->op == IR_GET || value->op == IR_THREAD_ID)
        return true;
    bool is_sum = value->op == IR_ADD || value->op == IR_SUB || value->op == IR_SEXT;
    for (uint32_t i = 0; is_sum && depth > 0 && i < value->arg_count; i++)
        if (is_counter(value->args[i], depth - 1))
            return true;
    return false;
}

static IrInstr *compare_numbers(Lowering *lowering, Order order, const Value *x, const Value *y) {
    IrBuilder *b = &lowering->b;
    IrInstr *sides[2] = {x->scalar, y->scalar};
    ValueKind kind = kind_of_both(x->kind, y->kind);
    if (sides[0]->type == IR_I64 && sides[1]->type == IR_I64) {
        /* A counter's bound decides how wide the counter is, and which subscripts are proved. */
        for (int side = 0; side < 2; side++)
            if (order != ORDER_EQUAL && is_counter(sides[!side], MAX_COUNTER_DEPTH))
                LIST_PUSH(lowering->round.arena, &lowering->round.indices, sides[side]);
        return ir_op2(b, integer_tests[order], sides[0], sides[1]);
    }
    if ((sides[0]->type == IR_I64 || sides[1]->type == IR_I64) &&
        kind_type(lowering, kind) != IR_F32)
        return compare_exactly(b, order, sides);
    if (kind == VALUE_INTEGER)
        kind = sides[0]->type == IR_F64 || sides[1]->type == IR_F64 ? VALUE_F64 : VALUE_F32;
    IrInstr *left = value_convert(lowering, x, kind);
    return ir_op2(b, float_tests[order], left, value_convert(lowering, y, kind));
}

/* For two values that are not nil. */
static IrInstr *are_equal(Lowering *lowering, const Value *x, const Value *y) {
    IrBuilder *b = &lowering->b;
    if (kind_is_number(x->kind) && kind_is_number(y->kind))
        return compare_numbers(lowering, ORDER_EQUAL, x, y);
    if (x->kind == VALUE_BOOLEAN && y->kind == VALUE_BOOLEAN)
        return ir_op1(b, IR_NOT, ir_op2(b, IR_XOR, x->scalar, y->scalar));
    if (x->kind == VALUE_STRING && y->kind == VALUE_STRING)
        return ir_int(b, IR_BOOL, !strcmp(x->text, y->text));
    if (x->kind == VALUE_NIL || y->kind == VALUE_NIL || x->kind == VALUE_BOOLEAN ||
        y->kind == VALUE_BOOLEAN)
        return ir_int(b, IR_BOOL, false);
    lua_refuse(lowering, "attempt to compare %s with %s: compare numbers or booleans",
               value_words(lowering, x), value_words(lowering, y));
}

static IrInstr *is_present(IrBuilder *b, const Value *value) {
    return value->present ? value->present : ir_int(b, IR_BOOL, value->kind != VALUE_NIL);
}

/* Saturating keeps the order among integers, so a clamp still works. A NaN became 0, and is a
 * fault. */
static const Value *for_comparison(Lowering *lowering, const Value *value, const Value *other) {
    IrBuilder *b = &lowering->b;
    if (!value->fits || !kind_is_number(other->kind))
        return value;
    Value *compared = value_copy(lowering, value);
    if (other->scalar->type == IR_I64)
        compared->fits =
            ir_op2(b, IR_OR, value->fits, ir_op2(b, IR_NE, value->scalar, integer(b, 0)));
    value_require_fit(lowering, compared);
    compared->fits = NULL;
    return compared;
}

IrInstr *value_compare(Lowering *lowering, Order order, const Value *x, const Value *y) {
    IrBuilder *b = &lowering->b;
    x = for_comparison(lowering, x, y);
    y = for_comparison(lowering, y, x);
    if (order != ORDER_EQUAL) {
        value_require_number(lowering, x, "compare");
        value_require_number(lowering, y, "compare");
        return compare_numbers(lowering, order, x, y);
    }
    IrInstr *equal = are_equal(lowering, x, y);
    IrInstr *has_x = is_present(b, x), *has_y = is_present(b, y);
    equal = ir_op2(b, IR_AND, equal, has_y);
    return ir_op3(b, IR_SELECT, has_x, equal, ir_op1(b, IR_NOT, has_y));
}
