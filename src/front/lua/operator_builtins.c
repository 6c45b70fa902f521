/* operator_builtins.c: the arrays' functions of elements, such as gpu.erf and gpu.where. They mean
 * what they do for arrays, so gpu.floor gives a float and gpu.max passes a NaN on. */
#include "front/lua/lowering.h"

#include <limits.h>

static const Value *operate(Lowering *lowering, Operator op, Call *call) {
    TypeRule rule = operator_info[op].rule;
    ValueKind kind = call_kind(lowering, call, rule == RULE_REAL ? VALUE_FLOAT : VALUE_INTEGER);
    IrInstr *result = call_argument(lowering, call, 0, kind);
    if (call->arguments.count == 1)
        result = number_operate(&lowering->b, op, result, NULL);
    for (int i = 1; i < call->arguments.count; i++)
        result = number_operate(&lowering->b, op, result, call_argument(lowering, call, i, kind));
    return value_new(lowering, rule == RULE_COMPARISON ? VALUE_BOOLEAN : kind, result);
}

/* `detail` is the Operator. */
static void lower_operator(Lowering *lowering, Call *call) {
    Operator op = (Operator)call->builtin->detail;
    bool is_angle = op == OPERATOR_ATAN && call->arguments.count == 2;
    call_give(lowering, call, operate(lowering, is_angle ? OPERATOR_ATAN2 : op, call));
}

/* Zero counts as false, as an element does. */
static void lower_where(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    const Value *condition = call->arguments.items[0];
    IrInstr *truth = value_truth(lowering, condition);
    if (condition->kind != VALUE_BOOLEAN) {
        value_require_number(lowering, condition, call_purpose(lowering, call));
        truth = ir_op1(b, IR_NOT,
                       value_compare(lowering, ORDER_EQUAL, condition, value_integer(lowering, 0)));
    }
    Call choice = {.builtin = call->builtin, .arguments = {call->arguments.items + 1, 2}};
    const Value **sides = choice.arguments.items;
    bool are_booleans = sides[0]->kind == VALUE_BOOLEAN && sides[1]->kind == VALUE_BOOLEAN;
    ValueKind kind = are_booleans ? VALUE_BOOLEAN : call_kind(lowering, &choice, VALUE_INTEGER);
    IrInstr *scalars[2];
    for (int side = 0; side < 2; side++)
        scalars[side] = are_booleans ? value_truth(lowering, sides[side])
                                     : call_argument(lowering, &choice, side, kind);
    call_give_scalar(lowering, call, kind, ir_op3(b, IR_SELECT, truth, scalars[0], scalars[1]));
}

/* Either bound may be nil. */
static void lower_clip(Lowering *lowering, Call *call) {
    const Value *pair[] = {call->arguments.items[0], NULL};
    for (int bound = 1; bound < call->arguments.count; bound++) {
        pair[1] = call->arguments.items[bound];
        if (pair[1]->kind != VALUE_NIL)
            pair[0] = operate(lowering, bound == 1 ? OPERATOR_MAX : OPERATOR_MIN,
                              &(Call){.builtin = call->builtin, .arguments = {pair, 2}});
    }
    call_give(lowering, call, pair[0]);
}

const Builtin clip_builtin = {"gpu.clip", lower_clip, 2, 3, 0};

const Builtin *operator_builtin(Operator op) {
    static const Builtin special[] = {
        {"gpu.atan", lower_operator, 1, 2, OPERATOR_ATAN},
        {"gpu.max", lower_operator, 2, INT_MAX, OPERATOR_MAX},
        {"gpu.min", lower_operator, 2, INT_MAX, OPERATOR_MIN},
        {"gpu.pow", call_lower_power, 2, 2, OPERATOR_POWER},
        {"gpu.where", lower_where, 3, 3, OPERATOR_WHERE},
    };
#define AS_BUILTIN(id, name, operands, ...) \
    {"gpu." name, lower_operator, operands, operands, OPERATOR_##id},
    static const Builtin usual[] = {OPERATORS(AS_BUILTIN)};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (special[i].detail == (int)op)
            return &special[i];
    return &usual[op];
}
