#include "front/lua/operators.h"

#include <math.h>

enum { MOST_MULTIPLIED_POWER = 4 };

/* Whether truncating a division differs from flooring it. */
static IrInstr *rounded_up(IrBuilder *b, IrInstr *remainder, IrInstr *divisor) {
    IrInstr *zero = ir_int(b, divisor->type, 0);
    IrInstr *is_negative = ir_op2(b, IR_SLT, remainder, zero);
    IrInstr *is_positive = ir_op2(b, IR_SLT, zero, remainder);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_SLT, divisor, zero), is_positive, is_negative);
}

IrInstr *lua_floor_divide(IrBuilder *b, bool wants_remainder, IrInstr *x, IrInstr *y) {
    int64_t divisor = ir_is_const(y) ? ir_const_value(y) : 0;
    if (divisor > 0 && __builtin_popcountll((uint64_t)divisor) == 1)
        return wants_remainder
                   ? ir_op2(b, IR_AND, x, ir_int(b, x->type, divisor - 1))
                   : ir_op2(b, IR_SSHR, x, ir_int(b, x->type, __builtin_ctzll((uint64_t)divisor)));
    IrInstr *remainder = ir_op2(b, IR_SREM, x, y), *is_off = rounded_up(b, remainder, y);
    IrInstr *truncated = wants_remainder ? remainder : ir_op2(b, IR_SDIV, x, y);
    IrInstr *corrected = ir_op2(b, IR_ADD, truncated, wants_remainder ? y : ir_int(b, x->type, -1));
    return ir_op3(b, IR_SELECT, is_off, corrected, truncated);
}

static IrInstr *integer(IrBuilder *b, int64_t number) {
    return ir_int(b, IR_I64, number);
}

static IrInstr *shift_one_way(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *count) {
    IrInstr *is_short = ir_op2(b, IR_ULT, count, integer(b, 64));
    return ir_op3(b, IR_SELECT, is_short, ir_op2(b, op, x, count), integer(b, 0));
}

IrInstr *lua_shift(IrBuilder *b, bool left, IrInstr *x, IrInstr *count) {
    IrInstr *forward = shift_one_way(b, left ? IR_SHL : IR_USHR, x, count);
    IrInstr *negated = ir_op2(b, IR_SUB, integer(b, 0), count);
    IrInstr *backward = shift_one_way(b, left ? IR_USHR : IR_SHL, x, negated);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_SLT, count, integer(b, 0)), backward, forward);
}

IrInstr *lua_float_modulo(IrBuilder *b, IrInstr *x, IrInstr *y) {
    IrInstr *zero = ir_float(b, x->type, 0), *remainder = ir_op2(b, IR_FMOD, x, y);
    IrInstr *above = ir_op2(b, IR_FLT, zero, remainder);
    above = ir_op2(b, IR_AND, above, ir_op2(b, IR_FLT, y, zero));
    IrInstr *below = ir_op2(b, IR_FLT, remainder, zero);
    below = ir_op2(b, IR_AND, below, ir_op2(b, IR_FLT, zero, y));
    IrInstr *corrected = ir_op2(b, IR_FADD, remainder, y);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_OR, above, below), corrected, remainder);
}

IrInstr *lua_power(IrBuilder *b, IrInstr *x, IrInstr *y) {
    double exponent = ir_is_const(y) ? float_constant(y) : NAN;
    if (ir_is_const(x) && ir_is_const(y))
        return ir_float(b, x->type, pow(float_constant(x), exponent));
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
