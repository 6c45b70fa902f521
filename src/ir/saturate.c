#include "ir/saturate.h"

/* The greatest float that is an I64 lies 1023 below the greatest I64, so these sums cannot wrap. */
enum { MAX_DEPTH = 5, MAX_OFFSET = 200, LIMIT = IR_SATURATED + 1024 };

static bool comes_from_float(const IrInstr *value) {
    return value->op == IR_F32_TO_I64 || value->op == IR_F64_TO_I64;
}

static IrInstr *to_32_bits(IrBuilder *b, IrInstr *number) {
    return ir_op1(b, number->type == IR_F32 ? IR_F32_TO_I32 : IR_F64_TO_I32, number);
}

static bool adds_little(const IrInstr *value) {
    return value->op == IR_ADD && ir_is_const(value->args[1]) &&
           ir_const_value(value->args[1]) > 0 && ir_const_value(value->args[1]) <= MAX_OFFSET;
}

static IrInstr *saturate(IrBuilder *b, IrInstr *value, int depth) {
    if (comes_from_float(value)) {
        IrInstr *whole = to_32_bits(b, ir_current(value->args[0]));
        whole = ir_op2(b, IR_SMAX, whole, ir_int(b, IR_I32, -LIMIT));
        return ir_op1(b, IR_SEXT, ir_op2(b, IR_SMIN, whole, ir_int(b, IR_I32, LIMIT)));
    }
    if (depth == MAX_DEPTH || !(value->op == IR_SMIN || value->op == IR_SMAX || adds_little(value)))
        return value;
    IrInstr *x = ir_current(value->args[0]), *y = ir_current(value->args[1]);
    IrInstr *new_x = saturate(b, x, depth + 1), *new_y = saturate(b, y, depth + 1);
    return new_x == x && new_y == y ? value : ir_op2(b, value->op, new_x, new_y);
}

IrInstr *ir_saturate(IrBuilder *b, IrInstr *value) {
    return value->type == IR_I64 ? saturate(b, value, 0) : value;
}

IrInstr *ir_low_half(IrBuilder *b, IrInstr *value) {
    if (!comes_from_float(value))
        return NULL;
    IrInstr *number = ir_current(value->args[0]);
    IrType type = number->type;
    IrInstr *high = ir_op1(b, IR_RINT, ir_op2(b, IR_FMUL, number, ir_float(b, type, 0x1p-32)));
    IrInstr *low = ir_op2(b, IR_FSUB, number, ir_op2(b, IR_FMUL, high, ir_float(b, type, 0x1p32)));
    IrInstr *fits = ir_op2(b, IR_FLT, low, ir_float(b, type, 0x1p31));
    return to_32_bits(b, ir_op3(b, IR_SELECT, fits, low, ir_float(b, type, -0x1p31)));
}
