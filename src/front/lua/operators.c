#include "front/lua/operators.h"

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
