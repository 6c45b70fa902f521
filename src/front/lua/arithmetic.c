/* arithmetic.c: Lua's operators. The corrections that make them differ from C's are written so
 * that they fold away wherever the operands' ranges show them to be needless. */
#include "front/lua/lowering.h"

#include <math.h>
#include <string.h>

enum { MOST_MULTIPLIED_POWER = 4 };

static IrInstr *integer(IrBuilder *b, int64_t number) {
    return ir_int(b, IR_I64, number);
}

/* Whether truncating a division differs from flooring it. */
static IrInstr *rounded_up(IrBuilder *b, IrInstr *remainder, IrInstr *divisor) {
    if (ir_is_const(divisor) && divisor->constant.i64 > 0)
        return ir_op2(b, IR_SLT, remainder, integer(b, 0));
    IrInstr *signs_differ = ir_op2(b, IR_SLT, ir_op2(b, IR_XOR, remainder, divisor), integer(b, 0));
    return ir_op2(b, IR_AND, signs_differ, ir_op2(b, IR_NE, remainder, integer(b, 0)));
}

static IrInstr *divide_integers(IrBuilder *b, bool wants_remainder, IrInstr *x, IrInstr *y) {
    if (ir_is_const(y) && y->constant.i64 > 0 && __builtin_popcountll(y->constant.bits) == 1)
        return wants_remainder
                   ? ir_op2(b, IR_AND, x, integer(b, y->constant.i64 - 1))
                   : ir_op2(b, IR_SSHR, x, integer(b, __builtin_ctzll(y->constant.bits)));
    IrInstr *remainder = ir_op2(b, IR_SREM, x, y), *is_off = rounded_up(b, remainder, y);
    IrInstr *truncated = wants_remainder ? remainder : ir_op2(b, IR_SDIV, x, y);
    IrInstr *corrected = ir_op2(b, IR_ADD, truncated, wants_remainder ? y : integer(b, -1));
    return ir_op3(b, IR_SELECT, is_off, corrected, truncated);
}

static IrInstr *shift_one_way(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *count) {
    IrInstr *is_short = ir_op2(b, IR_ULT, count, integer(b, 64));
    return ir_op3(b, IR_SELECT, is_short, ir_op2(b, op, x, count), integer(b, 0));
}

/* A negative count shifts the other way. */
static IrInstr *shift(IrBuilder *b, bool left, IrInstr *x, IrInstr *count) {
    IrInstr *forward = shift_one_way(b, left ? IR_SHL : IR_USHR, x, count);
    IrInstr *negated = ir_op2(b, IR_SUB, integer(b, 0), count);
    IrInstr *backward = shift_one_way(b, left ? IR_USHR : IR_SHL, x, negated);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_SLT, count, integer(b, 0)), backward, forward);
}

static IrInstr *on_integers(IrBuilder *b, Arithmetic operation, IrInstr *x, IrInstr *y) {
    switch (operation) {
    case ARITHMETIC_ADD: return ir_op2(b, IR_ADD, x, y);
    case ARITHMETIC_SUBTRACT: return ir_op2(b, IR_SUB, x, y);
    case ARITHMETIC_MULTIPLY: return ir_op2(b, IR_MUL, x, y);
    case ARITHMETIC_MODULO: return divide_integers(b, true, x, y);
    case ARITHMETIC_FLOOR_DIVIDE: return divide_integers(b, false, x, y);
    case ARITHMETIC_AND: return ir_op2(b, IR_AND, x, y);
    case ARITHMETIC_OR: return ir_op2(b, IR_OR, x, y);
    case ARITHMETIC_XOR: return ir_op2(b, IR_XOR, x, y);
    default: return shift(b, operation == ARITHMETIC_SHIFT_LEFT, x, y);
    }
}

static IrInstr *float_modulo(IrBuilder *b, IrInstr *x, IrInstr *y) {
    IrInstr *zero = ir_float(b, x->type, 0), *remainder = ir_op2(b, IR_FMOD, x, y);
    IrInstr *above = ir_op2(b, IR_FLT, zero, remainder);
    above = ir_op2(b, IR_AND, above, ir_op2(b, IR_FLT, y, zero));
    IrInstr *below = ir_op2(b, IR_FLT, remainder, zero);
    below = ir_op2(b, IR_AND, below, ir_op2(b, IR_FLT, zero, y));
    IrInstr *corrected = ir_op2(b, IR_FADD, remainder, y);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_OR, above, below), corrected, remainder);
}

static double constant_of(const IrInstr *number) {
    return number->type == IR_F32 ? number->constant.f32 : number->constant.f64;
}

static IrInstr *power(IrBuilder *b, IrInstr *x, IrInstr *y) {
    double exponent = ir_is_const(y) ? constant_of(y) : NAN;
    if (ir_is_const(x) && ir_is_const(y))
        return ir_float(b, x->type, pow(constant_of(x), exponent));
    if (!(exponent >= 1 && exponent <= MOST_MULTIPLIED_POWER) || exponent != floor(exponent))
        return ir_op2(b, IR_POW, x, y);
    IrInstr *product = x;
    for (int factors = 1; factors < (int)exponent; factors++)
        product = ir_op2(b, IR_FMUL, product, x);
    return product;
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

static IrInstr *on_floats(IrBuilder *b, Arithmetic operation, IrInstr *x, IrInstr *y) {
    switch (operation) {
    case ARITHMETIC_ADD: return ir_op2(b, IR_FADD, x, y);
    case ARITHMETIC_SUBTRACT: return ir_op2(b, IR_FSUB, x, y);
    case ARITHMETIC_MULTIPLY: return ir_op2(b, IR_FMUL, x, y);
    case ARITHMETIC_MODULO: return float_modulo(b, x, y);
    case ARITHMETIC_POWER: return power(b, x, y);
    case ARITHMETIC_DIVIDE: return ir_op2(b, IR_FDIV, x, y);
    default: return ir_op1(b, IR_FLOOR, ir_op2(b, IR_FDIV, x, y));
    }
}

static IrInstr *fused_sum(IrBuilder *b, bool subtracts, bool left_is_product, IrInstr *x,
                          IrInstr *y) {
    if (left_is_product)
        return ir_op3(b, IR_FMA, x->args[0], x->args[1], subtracts ? ir_op1(b, IR_FNEG, y) : y);
    IrInstr *factor = subtracts ? ir_op1(b, IR_FNEG, y->args[0]) : y->args[0];
    return ir_op3(b, IR_FMA, factor, y->args[1], x);
}

static const Value *float_arithmetic(Lowering *lowering, Arithmetic operation, const Value *x,
                                     const Value *y) {
    static const char purpose[] = "perform arithmetic on";
    IrBuilder *b = &lowering->b;
    ValueKind kind = kind_of_both(kind_of_both(x->kind, y->kind), VALUE_FLOAT);
    value_require_number(lowering, x, purpose);
    value_require_number(lowering, y, purpose);
    IrInstr *left = value_convert(lowering, x, kind), *right = value_convert(lowering, y, kind);
    bool fuses_left = x->is_product && left == x->scalar;
    bool fuses_right = y->is_product && right == y->scalar;
    if (operation <= ARITHMETIC_SUBTRACT && (fuses_left || fuses_right))
        return value_new(lowering, kind,
                         fused_sum(b, operation == ARITHMETIC_SUBTRACT, fuses_left, left, right));
    /* Programs count on 2^n being exact, which a device's pow does not promise. */
    if (operation == ARITHMETIC_POWER && y->scalar->type == IR_I64 && ir_is_const(left) &&
        constant_of(left) == 2)
        return value_new(lowering, kind, float_scale(b, ir_float(b, left->type, 1), y->scalar));

    Value *result = value_new(lowering, kind, on_floats(b, operation, left, right));
    result->is_product = operation == ARITHMETIC_MULTIPLY && lowering->program->options.single &&
                         result->scalar->op == IR_FMUL && result->scalar != left &&
                         result->scalar != right;
    return result;
}

const Value *value_arithmetic(Lowering *lowering, Arithmetic operation, const Value *x,
                              const Value *y) {
    bool is_bitwise = operation >= ARITHMETIC_AND;
    bool gives_integer = x->kind == VALUE_INTEGER && y->kind == VALUE_INTEGER &&
                         operation != ARITHMETIC_POWER && operation != ARITHMETIC_DIVIDE;
    if (!is_bitwise && !gives_integer)
        return float_arithmetic(lowering, operation, x, y);
    const char *purpose =
        is_bitwise ? "perform a bitwise operation on" : "perform integer arithmetic on";
    IrInstr *left = value_as_integer(lowering, x, purpose);
    IrInstr *right = value_as_integer(lowering, y, purpose);
    return value_new(lowering, VALUE_INTEGER, on_integers(&lowering->b, operation, left, right));
}

const Value *value_negate(Lowering *lowering, const Value *x) {
    if (x->kind == VALUE_INTEGER)
        return value_arithmetic(lowering, ARITHMETIC_SUBTRACT, value_integer(lowering, 0), x);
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

static IrInstr *compare_numbers(Lowering *lowering, Order order, const Value *x, const Value *y) {
    IrBuilder *b = &lowering->b;
    IrInstr *sides[2] = {x->scalar, y->scalar};
    ValueKind kind = kind_of_both(x->kind, y->kind);
    if (sides[0]->type == IR_I64 && sides[1]->type == IR_I64) {
        /* A variable's bound decides how wide the variable is. */
        for (int side = 0; side < 2; side++)
            if (order != ORDER_EQUAL && sides[!side]->op == IR_GET)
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

IrInstr *value_compare(Lowering *lowering, Order order, const Value *x, const Value *y) {
    IrBuilder *b = &lowering->b;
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
