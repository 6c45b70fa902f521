/* Divisions and remainders, in terms of what SIMD units do well. */
#include "backend/cpu/specialize.h"
#include "ir/build.h"
#include "ir/fold.h"

/* A negative number is raised by the divisor less one, so that the shift rounds toward zero. */
static IrInstr *divide_by_power_of_two(IrBuilder *b, const IrInstr *instr) {
    IrInstr *x = instr->args[0];
    IrType type = x->type;
    int64_t divisor = ir_const_value(instr->args[1]);
    IrInstr *sign = ir_op2(b, IR_SSHR, x, ir_int(b, type, type == IR_I64 ? 63 : 31));
    IrInstr *raised = ir_op2(b, IR_ADD, x, ir_op2(b, IR_AND, sign, ir_int(b, type, divisor - 1)));
    if (instr->op == IR_SDIV)
        return ir_op2(b, IR_SSHR, raised, ir_int(b, type, __builtin_ctzll((uint64_t)divisor)));
    return ir_op2(b, IR_SUB, x, ir_op2(b, IR_AND, raised, ir_int(b, type, -divisor)));
}

/* Truncating rounded up if the remainder's sign is not the divisor's. The test folds away wherever
 * the operands' ranges show it to be needless. */
static IrInstr *divide_and_floor(IrBuilder *b, const IrInstr *instr) {
    IrInstr *x = instr->args[0], *divisor = instr->args[1], *zero = ir_int(b, x->type, 0);
    IrInstr *quotient = ir_op2(b, IR_SDIV, x, divisor);
    IrInstr *remainder = ir_op2(b, IR_SUB, x, ir_op2(b, IR_MUL, quotient, divisor));
    IrInstr *sign = ir_op2(b, IR_SSHR, divisor, ir_int(b, x->type, x->type == IR_I64 ? 63 : 31));
    IrInstr *oriented = ir_op2(b, IR_SUB, ir_op2(b, IR_XOR, remainder, sign), sign);
    IrInstr *rounded_up = ir_op2(b, IR_SLT, oriented, zero);
    IrInstr *truncated = instr->op == IR_FLOORMOD ? remainder : quotient;
    IrInstr *step = instr->op == IR_FLOORMOD ? divisor : ir_int(b, x->type, -1);
    return ir_op3(b, IR_SELECT, rounded_up, ir_op2(b, IR_ADD, truncated, step), truncated);
}

static IrInstr *cheaper_division(IrBuilder *b, const IrInstr *instr) {
    IrInstr *x = instr->args[0], *divisor = instr->args[1];
    if (instr->op == IR_FLOORDIV || instr->op == IR_FLOORMOD)
        return divide_and_floor(b, instr);
    if ((instr->op == IR_SDIV || instr->op == IR_SREM) && ir_is_const(divisor) &&
        ir_const_value(divisor) >= 2 && __builtin_popcountll(divisor->constant.bits) == 1)
        return divide_by_power_of_two(b, instr);
    if (instr->op == IR_SDIV || instr->op == IR_UDIV)
        return NULL;
    /* The quotient is often wanted too. */
    IrInstr *quotient = ir_op2(b, instr->op == IR_SREM ? IR_SDIV : IR_UDIV, x, divisor);
    return ir_op2(b, IR_SUB, x, ir_op2(b, IR_MUL, quotient, divisor));
}

/* No SIMD unit divides integers. This comes last, since it hides the ranges of the results. */
void avoid_division(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        IrBuilder b = ir_builder_before(kernel, instr);
        if (ir_op_divides(instr->op))
            instr->replacement = cheaper_division(&b, instr);
    }
    ir_update_all(kernel);
}

/* While the quotient is a small integer it is right or one too large, and a fused multiply-add then
 * gives the remainder exactly. Any other case goes to the library, which is many times slower. */
static IrInstr *quick_remainder(IrBuilder *b, const IrInstr *instr) {
    IrType type = instr->type;
    IrInstr *x = ir_op1(b, IR_FABS, instr->args[0]), *y = ir_op1(b, IR_FABS, instr->args[1]);
    IrInstr *quotient = ir_op1(b, IR_TRUNC, ir_op2(b, IR_FDIV, x, y));
    IrInstr *left = ir_op3(b, IR_FMA, ir_op1(b, IR_FNEG, quotient), y, x);
    IrInstr *is_over = ir_op2(b, IR_FLT, left, ir_float(b, type, 0));
    left = ir_op3(b, IR_SELECT, is_over, ir_op2(b, IR_FADD, left, y), left);
    IrVariable *result = ir_variable_create(b->kernel, type, NULL);
    ir_set(b, result, ir_op2(b, IR_COPYSIGN, left, instr->args[0]));

    IrInstr *is_small =
        ir_op2(b, IR_FLT, quotient, ir_float(b, type, type == IR_F32 ? 0x1p23 : 0x1p52));
    IrInstr *is_exact = ir_op2(b, IR_AND, is_small, ir_op2(b, IR_FEQ, left, left));
    IrInstr *otherwise = ir_begin_if(b, ir_op1(b, IR_NOT, is_exact));
    ir_set(b, result, ir_op2(b, IR_FMOD, instr->args[0], instr->args[1]));
    ir_end(b, otherwise);
    return ir_get(b, result);
}

void speed_up_float_remainders(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        IrBuilder b = ir_builder_before(kernel, instr);
        if (instr->op == IR_FMOD)
            instr->replacement = quick_remainder(&b, instr);
    }
    ir_update_all(kernel);
}
