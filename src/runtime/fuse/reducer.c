#include "runtime/fuse/reducer.h"

#include "runtime/element.h"

#define AS_NAME(id, name) name,
const char *const reduction_names[REDUCTION_COUNT] = {REDUCTIONS(AS_NAME)};

Reducer reducer_for(Reduction reduction, Dtype dtype, bool is_long) {
    if (reduction_finds_position(reduction))
        return (Reducer){reduction, 2, {dtype, is_long ? DTYPE_I64 : DTYPE_I32}, DTYPE_I64, false};
    bool is_signed = dtype == DTYPE_BOOL || dtype_info[dtype].is_signed;
    bool adds = reduction == REDUCE_SUM || reduction == REDUCE_MEAN;
    if (reduction == REDUCE_ANY || reduction == REDUCE_ALL)
        dtype = DTYPE_BOOL;
    else if ((adds || reduction == REDUCE_PROD) && !dtype_is_float(dtype))
        dtype = reduction == REDUCE_MEAN ? DTYPE_F64 : is_signed ? DTYPE_I64 : DTYPE_U64;
    return (Reducer){reduction, 1, {dtype, dtype}, dtype, false};
}

Reducer reducer_with_care(Reducer reducer) {
    reducer.is_careful = (reducer.reduction == REDUCE_SUM || reducer.reduction == REDUCE_MEAN) &&
                         dtype_is_float(reducer.result);
    reducer.count += reducer.is_careful;
    return reducer;
}

ReducerVariables reducer_variables(IrBuilder *b, const Reducer *reducer) {
    ReducerVariables held = {.count = reducer->count};
    for (int i = 0; i < held.count; i++)
        held.variables[i] =
            ir_variable_create(b->kernel, dtype_info[reducer->dtypes[i]].value, "state");
    return held;
}

ReducerState reducer_get(IrBuilder *b, const ReducerVariables *held) {
    ReducerState state = {0};
    for (int i = 0; i < held->count; i++)
        state.values[i] = ir_get(b, held->variables[i]);
    return state;
}

void reducer_set(IrBuilder *b, const ReducerVariables *held, ReducerState state) {
    for (int i = 0; i < held->count; i++)
        ir_set(b, held->variables[i], state.values[i]);
}

Operator reduction_operator(Reduction reduction) {
    switch (reduction) {
    case REDUCE_PROD: return OPERATOR_MULTIPLY;
    case REDUCE_MIN:
    case REDUCE_ARGMIN:
    case REDUCE_ALL: return OPERATOR_MIN;
    case REDUCE_MAX:
    case REDUCE_ARGMAX:
    case REDUCE_ANY: return OPERATOR_MAX;
    case REDUCE_AND: return OPERATOR_AND;
    case REDUCE_OR: return OPERATOR_OR;
    case REDUCE_XOR: return OPERATOR_XOR;
    default: return OPERATOR_ADD;
    }
}

static IrScalar limit_of(Dtype dtype, bool is_highest) {
    const DtypeInfo *info = &dtype_info[dtype];
    uint64_t highest =
        dtype == DTYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    IrScalar limit;
    if (dtype_is_float(dtype))
        element_from_float(dtype, is_highest ? INFINITY : -INFINITY, &limit);
    else
        element_from_integer(dtype,
                             (int64_t)(is_highest        ? highest
                                       : info->is_signed ? ~highest
                                                         : 0),
                             &limit);
    return limit;
}

IrScalar reducer_identity_value(const Reducer *reducer) {
    Operator op = reduction_operator(reducer->reduction);
    Dtype dtype = reducer->dtypes[0];
    if (op == OPERATOR_MIN || op == OPERATOR_MAX)
        return limit_of(dtype, op == OPERATOR_MIN);
    IrScalar identity;
    element_from_integer(dtype,
                         op != OPERATOR_AND    ? op == OPERATOR_MULTIPLY
                         : dtype == DTYPE_BOOL ? 1
                                               : -1,
                         &identity);
    return identity;
}

ReducerState reducer_identity(IrBuilder *b, const Reducer *reducer) {
    const Dtype *dtypes = reducer->dtypes;
    IrInstr *first = ir_const(b, dtype_info[dtypes[0]].value, reducer_identity_value(reducer));
    return (ReducerState){
        {first, reduction_finds_position(reducer->reduction)
                    ? ir_const(b, dtype_info[dtypes[1]].value, limit_of(dtypes[1], true))
                    : first}};
}

static IrInstr *apply(IrBuilder *b, Operator op, Dtype dtype, IrInstr *x, IrInstr *y) {
    return operator_build(b, op, (Dtype[]){dtype, dtype}, (IrInstr *[]){x, y});
}

/* Knuth's two-sum finds exactly what an addition rounded away. */
static ReducerState add_carefully(IrBuilder *b, ReducerState state, ReducerState next) {
    IrInstr *x = state.values[0], *y = next.values[0], *sum = ir_op2(b, IR_FADD, x, y);
    IrInstr *y_kept = ir_op2(b, IR_FSUB, sum, x);
    IrInstr *x_lost = ir_op2(b, IR_FSUB, x, ir_op2(b, IR_FSUB, sum, y_kept));
    IrInstr *lost = ir_op2(b, IR_FADD, x_lost, ir_op2(b, IR_FSUB, y, y_kept));
    return (ReducerState){{sum, ir_op2(b, IR_FADD, state.values[1], lost)}};
}

/* Whether `x` is no better than `y`. A NaN beats any number. */
static IrInstr *yields(IrBuilder *b, const Reducer *reducer, IrInstr *x, IrInstr *y) {
    Operator op = reducer->reduction == REDUCE_ARGMAX ? OPERATOR_LE : OPERATOR_GE;
    IrInstr *holds = apply(b, op, reducer->dtypes[0], x, y);
    return ir_type_is_float(y->type) ? ir_op2(b, IR_OR, holds, ir_op2(b, IR_FNE, y, y)) : holds;
}

static ReducerState keep_best(IrBuilder *b, const Reducer *reducer, ReducerState state,
                              ReducerState next, bool is_later) {
    IrInstr *keeps = yields(b, reducer, next.values[0], state.values[0]);
    if (!is_later) {
        IrInstr *wins = ir_op1(b, IR_NOT, yields(b, reducer, state.values[0], next.values[0]));
        IrInstr *is_earlier = ir_op2(b, IR_SLE, state.values[1], next.values[1]);
        keeps = ir_op2(b, IR_AND, keeps, ir_op2(b, IR_OR, wins, is_earlier));
    }
    for (int i = 0; i < MOST_STATE_VALUES; i++)
        state.values[i] = ir_op3(b, IR_SELECT, keeps, state.values[i], next.values[i]);
    return state;
}

ReducerState reducer_merge(IrBuilder *b, const Reducer *reducer, ReducerState state,
                           ReducerState next, bool is_later) {
    if (reduction_finds_position(reducer->reduction))
        return keep_best(b, reducer, state, next, is_later);
    if (reducer->is_careful)
        return add_carefully(b, state, next);
    return (ReducerState){{apply(b, reduction_operator(reducer->reduction), reducer->dtypes[0],
                                 state.values[0], next.values[0])}};
}

/* Once a sum is infinite, what it lost is NaN. */
ReducerState reducer_settle(IrBuilder *b, const Reducer *careful, ReducerState state) {
    IrInstr *sum = state.values[0], *lost = state.values[1];
    if (!careful->is_careful)
        return state;
    return (ReducerState){
        {ir_op3(b, IR_SELECT, ir_op2(b, IR_FEQ, lost, lost), ir_op2(b, IR_FADD, sum, lost), sum)}};
}

IrInstr *reducer_finish(IrBuilder *b, const Reducer *reducer, ReducerState state, IrInstr *count) {
    IrInstr *result = state.values[0], *second = state.values[1];
    if (reduction_finds_position(reducer->reduction))
        return ir_op2(b, IR_ADD, ir_convert(b, second, reducer->dtypes[1], DTYPE_I64),
                      ir_int(b, IR_I64, 1));
    return reducer->reduction == REDUCE_MEAN ? ir_op2(b, IR_FDIV, result, count) : result;
}
