/* calls.c: reading a builtin's arguments, and giving its result. */
#include "front/lua/lowering.h"

const char *call_purpose(Lowering *lowering, const Call *call) {
    return arena_format(lowering->round.arena, "call %s with", call->builtin->name);
}

ValueKind call_kind(Lowering *lowering, const Call *call, ValueKind least) {
    for (int i = 0; i < call->arguments.count; i++) {
        value_require_number(lowering, call->arguments.items[i], call_purpose(lowering, call));
        least = kind_of_both(least, call->arguments.items[i]->kind);
    }
    return least;
}

IrInstr *call_argument(Lowering *lowering, const Call *call, int position, ValueKind kind) {
    const Value *argument = call->arguments.items[position];
    return kind == VALUE_INTEGER
               ? value_as_integer(lowering, argument, call_purpose(lowering, call))
               : value_convert(lowering, argument, kind);
}

void call_give(Lowering *lowering, Call *call, const Value *result) {
    call->results = values_new(lowering, 1);
    call->results.items[0] = result;
}

void call_give_scalar(Lowering *lowering, Call *call, ValueKind kind, IrInstr *scalar) {
    call_give(lowering, call, value_new(lowering, kind, scalar));
}

void call_lower_power(Lowering *lowering, Call *call) {
    const Value **arguments = call->arguments.items;
    call_give(lowering, call,
              value_arithmetic(lowering, OPERATOR_POWER, arguments[0], arguments[1]));
}
