#include "front/operator.h"

#include <math.h>

#define AS_INFO(id, name, operands, rule, on_floats) {name, operands, RULE_##rule, IR_##on_floats},
const OperatorInfo operator_info[OPERATOR_COUNT] = {OPERATORS(AS_INFO)};

static IrInstr *is_nan(IrBuilder *b, IrInstr *x) {
    return ir_op2(b, IR_FNE, x, x);
}

static IrInstr *zero_like(IrBuilder *b, const IrInstr *x) {
    return ir_int(b, x->type, 0);
}

/* `op` is LT, LE, EQ or NE. */
static IrInstr *compare(IrBuilder *b, Operator op, const Dtype *dtypes, IrInstr *x, IrInstr *y) {
    static const IrOp tests[][3] = {[OPERATOR_LT] = {IR_ULT, IR_SLT, IR_FLT},
                                    [OPERATOR_LE] = {IR_ULE, IR_SLE, IR_FLE},
                                    [OPERATOR_EQ] = {IR_EQ, IR_EQ, IR_FEQ},
                                    [OPERATOR_NE] = {IR_NE, IR_NE, IR_FNE}};
    if (dtypes[0] == DTYPE_BOOL) {
        x = ir_convert(b, x, DTYPE_BOOL, DTYPE_I32);
        y = ir_convert(b, y, DTYPE_BOOL, DTYPE_I32);
    }
    if (dtypes[0] == dtypes[1])
        return ir_op2(b, tests[op][dtype_info[dtypes[0]].is_signed + dtype_is_float(dtypes[0])], x,
                      y);
    /* An i64 and a u64. */
    bool x_is_signed = dtypes[0] == DTYPE_I64;
    IrInstr *is_negative = ir_op2(b, IR_SLT, x_is_signed ? x : y, zero_like(b, x));
    bool if_negative = op == OPERATOR_NE || (op != OPERATOR_EQ && x_is_signed);
    return ir_op3(b, IR_SELECT, is_negative, ir_int(b, IR_BOOL, if_negative),
                  ir_op2(b, tests[op][0], x, y));
}

/* A NaN on either side is the result. */
static IrInstr *float_extreme(IrBuilder *b, bool is_max, IrInstr *x, IrInstr *y) {
    IrInstr *takes_y = is_max ? ir_op2(b, IR_FLT, x, y) : ir_op2(b, IR_FLT, y, x);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_OR, takes_y, is_nan(b, y)), y, x);
}

/* Dividing by a power of two is exact, and so is all that follows. */
static IrInstr *float_remainder(IrBuilder *b, IrInstr *x, IrInstr *y) {
    int exponent;
    if (!ir_is_const(y) || frexp(float_constant(y), &exponent) != 0.5 || exponent < 1)
        return ir_op2(b, IR_FMOD, x, y);
    IrInstr *quotient = ir_op1(b, IR_TRUNC, ir_op2(b, IR_FDIV, x, y));
    return ir_op2(b, IR_COPYSIGN, ir_op2(b, IR_FSUB, x, ir_op2(b, IR_FMUL, quotient, y)), x);
}

/* Lua's, which has the divisor's sign. */
static IrInstr *float_modulo(IrBuilder *b, IrInstr *x, IrInstr *y) {
    IrInstr *zero = zero_like(b, x), *remainder = float_remainder(b, x, y);
    IrInstr *above = ir_op2(b, IR_FLT, zero, remainder);
    above = ir_op2(b, IR_AND, above, ir_op2(b, IR_FLT, y, zero));
    IrInstr *below = ir_op2(b, IR_FLT, remainder, zero);
    below = ir_op2(b, IR_AND, below, ir_op2(b, IR_FLT, zero, y));
    IrInstr *corrected = ir_op2(b, IR_FADD, remainder, y);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_OR, above, below), corrected, remainder);
}

static IrInstr *on_floats(IrBuilder *b, Operator op, IrInstr *x, IrInstr *y) {
    IrInstr *infinity = ir_float(b, x->type, INFINITY);
    switch (op) {
    case OPERATOR_FLOOR_DIVIDE: return ir_op1(b, IR_FLOOR, ir_op2(b, IR_FDIV, x, y));
    case OPERATOR_MODULO: return float_modulo(b, x, y);
    case OPERATOR_FMOD: return float_remainder(b, x, y);
    case OPERATOR_ISNAN: return is_nan(b, x);
    case OPERATOR_ISINF: return ir_op2(b, IR_FEQ, ir_op1(b, IR_FABS, x), infinity);
    case OPERATOR_ISFINITE: return ir_op2(b, IR_FLT, ir_op1(b, IR_FABS, x), infinity);
    case OPERATOR_MIN:
    case OPERATOR_MAX: return float_extreme(b, op == OPERATOR_MAX, x, y);
    case OPERATOR_SIGN: {
        IrInstr *size = ir_op1(b, IR_FABS, x);
        return ir_op3(b, IR_SELECT, ir_op2(b, IR_FLT, zero_like(b, x), size),
                      ir_op2(b, IR_COPYSIGN, ir_float(b, x->type, 1), x), size);
    }
    default:
        return operator_info[op].operands > 1 ? ir_op2(b, operator_info[op].on_floats, x, y)
                                              : ir_op1(b, operator_info[op].on_floats, x);
    }
}

/* By repeated squaring, and it wraps. */
static IrInstr *integer_power(IrBuilder *b, bool is_signed, IrInstr *x, IrInstr *y) {
    enum { PRODUCT, FACTOR, EXPONENT, PARTS };
    IrInstr *zero = zero_like(b, x), *one = ir_int(b, x->type, 1), *parts[PARTS] = {one, x, y};
    if (is_signed)
        ir_check(b, ir_op2(b, IR_SLE, zero, y),
                 (IrCheck){.kind = IR_FAULT_LUA,
                           .text = "a negative power of an integer: make either one a float"});
    IrVariable *variables[PARTS];
    for (int i = 0; i < PARTS; i++)
        ir_set(b, variables[i] = ir_variable_create(b->kernel, x->type, NULL), parts[i]);
    IrInstr *loop = ir_begin_loop(b);
    for (int i = 0; i < PARTS; i++)
        parts[i] = ir_get(b, variables[i]);
    IrInstr *ending = ir_begin_if(b, ir_op2(b, IR_EQ, parts[EXPONENT], zero));
    ir_break(b, loop);
    ir_end(b, ending);
    IrInstr *is_odd = ir_op2(b, IR_NE, ir_op2(b, IR_AND, parts[EXPONENT], one), zero);
    IrInstr *factor = ir_op3(b, IR_SELECT, is_odd, parts[FACTOR], one);
    ir_set(b, variables[PRODUCT], ir_op2(b, IR_MUL, parts[PRODUCT], factor));
    ir_set(b, variables[FACTOR], ir_op2(b, IR_MUL, parts[FACTOR], parts[FACTOR]));
    ir_set(b, variables[EXPONENT], ir_op2(b, IR_USHR, parts[EXPONENT], one));
    ir_end(b, loop);
    return ir_get(b, variables[PRODUCT]);
}

static IrInstr *shift_one_way(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *count) {
    IrInstr *is_short = ir_op2(b, IR_ULT, count, ir_int(b, IR_I64, 64));
    return ir_op3(b, IR_SELECT, is_short, ir_op2(b, op, x, count), zero_like(b, x));
}

/* Lua's, on I64: a negative count shifts the other way. The corrections fold away wherever the
 * count's range shows them to be needless. */
static IrInstr *shift(IrBuilder *b, bool left, IrInstr *x, IrInstr *count) {
    IrInstr *zero = zero_like(b, x), *forward = shift_one_way(b, left ? IR_SHL : IR_USHR, x, count);
    IrInstr *backward =
        shift_one_way(b, left ? IR_USHR : IR_SHL, x, ir_op2(b, IR_SUB, zero, count));
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_SLT, count, zero), backward, forward);
}

static IrInstr *on_integers(IrBuilder *b, Operator op, Dtype dtype, IrInstr *x, IrInstr *y) {
    bool is_signed = dtype_info[dtype].is_signed;
    IrInstr *minus_one = ir_int(b, x->type, -1);
    switch (op) {
    case OPERATOR_ADD: return ir_op2(b, IR_ADD, x, y);
    case OPERATOR_SUBTRACT: return ir_op2(b, IR_SUB, x, y);
    case OPERATOR_MULTIPLY: return ir_op2(b, IR_MUL, x, y);
    case OPERATOR_FLOOR_DIVIDE: return ir_op2(b, is_signed ? IR_FLOORDIV : IR_UDIV, x, y);
    case OPERATOR_MODULO: return ir_op2(b, is_signed ? IR_FLOORMOD : IR_UREM, x, y);
    case OPERATOR_FMOD: return ir_op2(b, is_signed ? IR_SREM : IR_UREM, x, y);
    case OPERATOR_POWER: return integer_power(b, is_signed, x, y);
    case OPERATOR_NEGATE: return ir_op2(b, IR_SUB, zero_like(b, x), x);
    case OPERATOR_AND: return ir_op2(b, IR_AND, x, y);
    case OPERATOR_OR: return ir_op2(b, IR_OR, x, y);
    case OPERATOR_XOR: return ir_op2(b, IR_XOR, x, y);
    case OPERATOR_INVERT:
        return ir_op2(b, IR_XOR, x,
                      dtype_info[dtype].size < 4 ? ir_convert(b, minus_one, DTYPE_I32, dtype)
                                                 : minus_one);
    case OPERATOR_SHIFT_LEFT:
    case OPERATOR_SHIFT_RIGHT:
        x = shift(b, op == OPERATOR_SHIFT_LEFT, ir_convert(b, x, dtype, DTYPE_I64), y);
        return ir_convert(b, x, DTYPE_I64, dtype);
    case OPERATOR_SHORT_SHIFT_LEFT: return ir_op2(b, IR_SHL, x, y);
    case OPERATOR_SHORT_SHIFT_RIGHT: return ir_op2(b, dtype == DTYPE_I32 ? IR_SSHR : IR_USHR, x, y);
    case OPERATOR_MIN: return ir_op2(b, is_signed ? IR_SMIN : IR_UMIN, x, y);
    case OPERATOR_MAX: return ir_op2(b, is_signed ? IR_SMAX : IR_UMAX, x, y);
    case OPERATOR_ABS:
        return is_signed ? ir_op2(b, IR_SMAX, x, ir_op2(b, IR_SUB, zero_like(b, x), x)) : x;
    case OPERATOR_SIGN:
        x = ir_op2(b, is_signed ? IR_SMIN : IR_UMIN, x, ir_int(b, x->type, 1));
        return ir_op2(b, IR_SMAX, x, minus_one);
    default: return x;
    }
}

static IrInstr *on_booleans(IrBuilder *b, Operator op, IrInstr *x, IrInstr *y) {
    switch (op) {
    case OPERATOR_ADD:
    case OPERATOR_OR:
    case OPERATOR_MAX: return ir_op2(b, IR_OR, x, y);
    case OPERATOR_MULTIPLY:
    case OPERATOR_AND:
    case OPERATOR_MIN: return ir_op2(b, IR_AND, x, y);
    case OPERATOR_XOR: return ir_op2(b, IR_XOR, x, y);
    case OPERATOR_INVERT: return ir_op1(b, IR_NOT, x);
    default: return x;
    }
}

static IrInstr *multiply(IrBuilder *b, IrInstr *x, IrInstr *y) {
    return ir_op2(b, ir_type_is_float(x->type) ? IR_FMUL : IR_MUL, x, y);
}

IrInstr *operator_build(IrBuilder *b, Operator op, const Dtype *dtypes, IrInstr *const *values) {
    IrInstr *x = values[0], *y = values[operator_info[op].operands > 1];
    switch (op) {
    case OPERATOR_WHERE: return ir_op3(b, IR_SELECT, x, y, values[2]);
    case OPERATOR_SQUARE: return multiply(b, x, x);
    case OPERATOR_CUBE: return multiply(b, multiply(b, x, x), x);
    case OPERATOR_LT:
    case OPERATOR_LE:
    case OPERATOR_EQ:
    case OPERATOR_NE: return compare(b, op, dtypes, x, values[1]);
    case OPERATOR_GT:
    case OPERATOR_GE:
        return compare(b, op == OPERATOR_GT ? OPERATOR_LT : OPERATOR_LE,
                       (Dtype[]){dtypes[1], dtypes[0]}, values[1], x);
    default: break;
    }
    if (dtype_is_float(dtypes[0]))
        return on_floats(b, op, x, y);
    if (operator_info[op].rule == RULE_COMPARISON)
        return ir_int(b, IR_BOOL, op == OPERATOR_ISFINITE);
    return dtypes[0] == DTYPE_BOOL ? on_booleans(b, op, x, y) : on_integers(b, op, dtypes[0], x, y);
}
