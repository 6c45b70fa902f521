#include "ir/fold.h"

#include <math.h>

/* How far WRAP is pushed into a 64-bit expression. */
enum { WRAP_DEPTH = 4 };

bool ir_op_divides(IrOp op) {
    return op == IR_SDIV || op == IR_UDIV || op == IR_SREM || op == IR_UREM || op == IR_FLOORDIV ||
           op == IR_FLOORMOD;
}

static bool is_associative(IrOp op) {
    return op == IR_ADD || op == IR_MUL || op == IR_AND || op == IR_OR || op == IR_XOR;
}

static bool commutes(IrOp op) {
    return is_associative(op) || op == IR_SMIN || op == IR_SMAX || op == IR_UMIN || op == IR_UMAX ||
           op == IR_EQ || op == IR_NE || op == IR_FADD || op == IR_FMUL || op == IR_FMA;
}

static bool is_number(const IrInstr *value, int64_t number) {
    return ir_is_const(value) && ir_const_value(value) == number;
}

static bool is_all_ones(const IrInstr *value) {
    return is_number(value, value->type == IR_BOOL ? 1 : -1);
}

static bool is_extension(const IrInstr *value) {
    return value->op == IR_SEXT || value->op == IR_ZEXT;
}

static IrInstr *fold_constants(IrBuilder *b, IrOp op, uint32_t count, IrInstr **args) {
    IrScalar operands[3] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        if (!ir_is_const(args[i]))
            return NULL;
        operands[i] = args[i]->constant;
    }
    /* A division by zero stays, to be given its check. */
    if (ir_op_divides(op) && operands[1].bits == 0)
        return NULL;
    return ir_const(b, ir_result_type(op, args), ir_evaluate(op, args[0]->type, operands));
}

static IrInstr *fold_division_that_floors(IrBuilder *b, IrOp op, IrInstr *x, uint64_t divisor) {
    if (__builtin_popcountll(divisor) != 1)
        return NULL;
    if (op == IR_UREM || op == IR_FLOORMOD)
        return ir_op2(b, IR_AND, x, ir_int(b, x->type, (int64_t)(divisor - 1)));
    return ir_op2(b, op == IR_UDIV ? IR_USHR : IR_SSHR, x,
                  ir_int(b, x->type, __builtin_ctzll(divisor)));
}

static IrInstr *fold_integer_by_constant(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    if (is_associative(op) && x->op == op && ir_is_const(x->args[1]))
        return ir_op2(b, op, x->args[0], ir_op2(b, op, x->args[1], y));
    bool zero = is_number(y, 0), one = is_number(y, 1);
    switch (op) {
    case IR_ADD:
    case IR_SHL:
    case IR_USHR:
    case IR_SSHR: return zero ? x : NULL;
    case IR_SUB: return ir_op2(b, IR_ADD, x, ir_op2(b, IR_SUB, ir_int(b, y->type, 0), y));
    case IR_MUL: return zero ? y : one ? x : NULL;
    case IR_AND: return zero ? y : is_all_ones(y) ? x : NULL;
    case IR_OR: return zero ? x : is_all_ones(y) ? y : NULL;
    case IR_XOR: return zero ? x : x->type == IR_BOOL ? ir_op1(b, IR_NOT, x) : NULL;
    case IR_SDIV: return one ? x : NULL;
    case IR_SREM: return one ? ir_int(b, x->type, 0) : NULL;
    case IR_UDIV:
    case IR_UREM: return fold_division_that_floors(b, op, x, y->constant.bits);
    case IR_FLOORDIV:
    case IR_FLOORMOD:
        return ir_const_value(y) > 0 ? fold_division_that_floors(b, op, x, y->constant.bits) : NULL;
    default: return NULL;
    }
}

static IrInstr *fold_integer(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    if (ir_is_const(y))
        return fold_integer_by_constant(b, op, x, y);
    if (x == y && (op == IR_SUB || op == IR_XOR))
        return ir_int(b, x->type, 0);
    if (x == y && (op == IR_AND || op == IR_OR))
        return x;
    if (op == IR_SUB && x->op == IR_ADD && (x->args[0] == y || x->args[1] == y))
        return x->args[x->args[0] == y];
    return NULL;
}

/* Whether a 64-bit value is what `extension` makes of some 32-bit one. */
static bool is_made_by(const IrInstr *value, IrOp extension) {
    if (!ir_is_const(value))
        return value->op == extension;
    return extension == IR_SEXT ? value->constant.i64 == value->constant.i32
                                : value->constant.bits == value->constant.u32;
}

static IrInstr *fold_wide_test(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    IrOp extension = is_extension(x) ? x->op : y->op;
    if (!(is_extension(x) || is_extension(y)) || !is_made_by(x, extension) ||
        !is_made_by(y, extension))
        return NULL;
    if (extension == IR_ZEXT)
        op = op == IR_SLT ? IR_ULT : op == IR_SLE ? IR_ULE : op;
    IrInstr *narrow_x = ir_op1(b, IR_WRAP, x);
    return ir_op2(b, op, narrow_x, ir_op1(b, IR_WRAP, y));
}

static bool selects_constants(const IrInstr *value) {
    return value->op == IR_SELECT && ir_is_const(value->args[1]) && ir_is_const(value->args[2]);
}

static IrInstr *fold_integer_test(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    if (x == y)
        return ir_int(b, IR_BOOL, op == IR_EQ || op == IR_SLE || op == IR_ULE);
    /* C turns a truth value into an integer and back all the time. */
    if (ir_is_const(y) && selects_constants(x))
        return ir_op3(b, IR_SELECT, x->args[0], ir_op2(b, op, x->args[1], y),
                      ir_op2(b, op, x->args[2], y));
    return x->type == IR_I64 ? fold_wide_test(b, op, x, y) : NULL;
}

static IrInstr *fold_float(IrBuilder *b, IrOp op, IrInstr **args) {
    if (op == IR_FNEG && args[0]->op == IR_FNEG)
        return args[0]->args[0];
    if ((op != IR_FMUL && op != IR_FDIV) || !ir_is_const(args[1]))
        return NULL;
    double number = float_constant(args[1]);
    if (number == 1)
        return args[0];
    int exponent;
    bool has_exact_inverse =
        fabs(frexp(number, &exponent)) == 0.5 && exponent > -100 && exponent < 100;
    if (op == IR_FDIV && has_exact_inverse)
        return ir_op2(b, IR_FMUL, args[0], ir_float(b, args[1]->type, 1 / number));
    return NULL;
}

/* Whether the low half of `value` can be had without computing any high half. */
static bool wraps_freely(const IrInstr *value, int depth) {
    if (ir_is_const(value) || is_extension(value))
        return true;
    return depth > 0 && (is_associative(value->op) || value->op == IR_SUB) &&
           wraps_freely(value->args[0], depth - 1) && wraps_freely(value->args[1], depth - 1);
}

static IrInstr *fold_wrap(IrBuilder *b, IrInstr *x) {
    if (is_extension(x))
        return x->args[0];
    if (!wraps_freely(x, WRAP_DEPTH))
        return NULL;
    IrInstr *left = ir_op1(b, IR_WRAP, x->args[0]);
    return ir_op2(b, x->op, left, ir_op1(b, IR_WRAP, x->args[1]));
}

static IrInstr *fold_conversion(IrBuilder *b, IrOp op, IrInstr *x) {
    if (op == IR_WRAP)
        return fold_wrap(b, x);
    if ((op == IR_FNARROW && x->op == IR_FWIDEN) ||
        (ir_op_has(op, IR_BITCAST) && ir_op_has(x->op, IR_BITCAST)))
        return x->args[0];
    if (x->op == IR_SEXT && (op == IR_I64_TO_F32 || op == IR_I64_TO_F64))
        return ir_op1(b, op == IR_I64_TO_F32 ? IR_I32_TO_F32 : IR_I32_TO_F64, x->args[0]);
    return NULL;
}

static IrInstr *fold_not(IrBuilder *b, IrInstr *x) {
    /* Each test, and the one that is its opposite when the operands change places. */
    static const IrOp opposites[][2] = {
        {IR_EQ, IR_NE}, {IR_SLT, IR_SLE}, {IR_ULT, IR_ULE}, {IR_FEQ, IR_FNE}};
    if (x->op == IR_NOT)
        return x->args[0];
    for (size_t i = 0; i < COUNT_OF(opposites); i++)
        for (int side = 0; side < 2; side++)
            if (x->op == opposites[i][side])
                return ir_op2(b, opposites[i][!side], x->args[1], x->args[0]);
    return NULL;
}

static IrInstr *fold_select(IrBuilder *b, IrInstr *condition, IrInstr *x, IrInstr *y) {
    if (ir_is_const(condition) || x == y)
        return is_number(condition, 0) ? y : x;
    if (condition->op == IR_NOT)
        return ir_op3(b, IR_SELECT, condition->args[0], y, x);
    if (condition->op == IR_SLT || condition->op == IR_SLE)
        for (int side = 0; side < 2; side++)
            if (condition->args[side] == x && condition->args[!side] == y)
                return ir_op2(b, side ? IR_SMAX : IR_SMIN, x, y);
    if (x->type != IR_BOOL)
        return NULL;
    /* No BOOL is ever selected, which spares the back ends that case. */
    if (is_number(x, 1))
        return ir_op2(b, IR_OR, condition, y);
    if (is_number(y, 0))
        return ir_op2(b, IR_AND, condition, x);
    IrInstr *opposite = ir_op1(b, IR_NOT, condition);
    if (is_number(y, 1))
        return ir_op2(b, IR_OR, opposite, x);
    IrInstr *when_true = ir_op2(b, IR_AND, condition, x);
    return ir_op2(b, IR_OR, when_true, ir_op2(b, IR_AND, opposite, y));
}

static IrInstr *fold_table_op(IrBuilder *b, IrOp op, uint32_t count, IrInstr **args) {
    IrInstr *constant = fold_constants(b, op, count, args);
    if (constant)
        return constant;
    if (op == IR_NOT)
        return fold_not(b, args[0]);
    if (ir_op_has(op, IR_CONVERTS))
        return fold_conversion(b, op, args[0]);
    if (commutes(op) && ir_is_const(args[0])) {
        IrInstr *first = args[0];
        args[0] = args[1];
        args[1] = first;
    }
    if (ir_op_has(op, IR_FLOATS))
        return fold_float(b, op, args);
    if (ir_op_has(op, IR_TESTS))
        return fold_integer_test(b, op, args[0], args[1]);
    return count == 2 ? fold_integer(b, op, args[0], args[1]) : NULL;
}

IrInstr *ir_fold(IrBuilder *b, IrOp op, uint32_t count, IrInstr **args) {
    switch (op) {
    case IR_SELECT: return fold_select(b, args[0], args[1], args[2]);
    case IR_ADVANCE: return is_number(args[1], 0) ? args[0] : NULL;
    case IR_POW: return ir_fold_power(b, args[0], args[1]);
    case IR_DISTANCE: return NULL;
    case IR_POINTER_BITS: return args[0]->op == IR_BITS_POINTER ? args[0]->args[0] : NULL;
    case IR_BITS_POINTER:
        if (is_number(args[0], 0))
            return ir_int(b, IR_POINTER, 0);
        return args[0]->op == IR_POINTER_BITS ? args[0]->args[0] : NULL;
    default: return ir_op_has(op, IR_LIBRARY) ? NULL : fold_table_op(b, op, count, args);
    }
}
