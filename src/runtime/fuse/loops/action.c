#include "runtime/fuse/loops/action.h"

#include "backend/cpu/vector_math.h"

static MapLoop *own_or_twins(MapLoop *const *by_dtype, Dtype dtype) {
    bool has_twin = !by_dtype[dtype] && dtype_info[dtype].is_signed && !dtype_is_float(dtype);
    return by_dtype[dtype + has_twin];
}

MapLoop *loop_of_operator(const Loops *loops, Operator op, Dtype dtype) {
    return own_or_twins(loops->operators[op], dtype);
}

static bool has_positive_divisor(const Operation *operation) {
    const IrScalar *divisor = operation->last_scalar;
    return divisor && (operation->result == DTYPE_I32 ? divisor->i32 > 0 : divisor->i64 > 0);
}

bool action_choose(Action *action, const Loops *loops, const Operation *operation) {
    Operator op = operation->op;
    if (op == TERM_CALL)
        return false;
    Dtype dtype = operation->operands[operation->count - 1];
    bool is_float = dtype_is_float(dtype);
    bool rounds =
        op == OPERATOR_FLOOR || op == OPERATOR_CEIL || op == OPERATOR_TRUNC || op == OPERATOR_ROUND;
    bool divides = op == OPERATOR_FLOOR_DIVIDE || op == OPERATOR_MODULO;
    if ((operation->count == 2 && operation->operands[0] != dtype) ||
        (divides && !is_float && !has_positive_divisor(operation)))
        return false;
    action->is_reversed = op == OPERATOR_GT || op == OPERATOR_GE;
    if (action->is_reversed)
        op = op == OPERATOR_GT ? OPERATOR_LT : OPERATOR_LE;
    action->loop = op == TERM_CONVERT || (rounds && !is_float)
                       ? own_or_twins(loops->conversions[dtype], operation->result)
                       : loop_of_operator(loops, op, dtype);
    if (action->loop || !is_float || !ir_op_has(operator_info[op].on_floats, IR_LIBRARY))
        return action->loop != NULL;
    IrOp function = operator_info[op].on_floats;
    action->floats = &loops->floats[dtype == DTYPE_F64];
    action->call = (LibraryCall){function, cpu_vector_function(function, dtype_info[dtype].value)};
    return action->call.function != NULL;
}
