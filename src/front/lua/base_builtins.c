/* base_builtins.c: Lua's global functions. */
#include "front/lua/lowering.h"

#include <limits.h>

static void lower_print(Lowering *lowering, Call *call) {
    Arena *arena = lowering->round.arena;
    Text format = {.arena = arena};
    LIST(IrInstr *) printed = {0};
    for (int i = 0; i < call->arguments.count; i++) {
        const Value *value = call->arguments.items[i];
        text_add(&format, i ? "\t" : "");
        if (value->kind == VALUE_NIL || value->kind == VALUE_STRING) {
            text_add_to_format(&format, value->text ? value->text : "nil");
            continue;
        }
        if (!value->scalar)
            lua_refuse(lowering, "a kernel cannot print %s: print numbers, booleans and strings",
                       value_words(lowering, value));
        value_require_fit(lowering, value);
        if (value->present)
            LIST_PUSH(arena, &printed, value->present);
        text_add(&format, value->present ? "%?" : "");
        text_add(&format, value->kind == VALUE_INTEGER ? "%I" : "%V");
        LIST_PUSH(arena, &printed, value->scalar);
    }
    ir_print(&lowering->b, arena_format(lowering->arena, "%s\n", text_string(&format)),
             (uint32_t)printed.count, printed.items);
}

static const char *message_among(Lowering *lowering, const Call *call, int position) {
    if (position >= call->arguments.count)
        return NULL;
    const Value *message = call->arguments.items[position];
    if (message->kind != VALUE_STRING)
        lua_refuse(lowering, "the message for %s must be a constant string, not %s",
                   call->builtin->name, value_words(lowering, message));
    return message->text;
}

static void fault_unless(Lowering *lowering, IrInstr *holds, IrCheck check) {
    ir_check(&lowering->b, holds, check);
    if (ir_is_const(holds) && !holds->constant.bits) {
        ir_return(&lowering->b);
        lowering->round.is_reachable = false;
    }
}

static void lower_assert(Lowering *lowering, Call *call) {
    fault_unless(lowering, value_truth(lowering, call->arguments.items[0]),
                 (IrCheck){.kind = IR_FAULT_ASSERT, .text = message_among(lowering, call, 1)});
    call->results = call->arguments;
}

static void lower_error(Lowering *lowering, Call *call) {
    fault_unless(lowering, ir_int(&lowering->b, IR_BOOL, false),
                 (IrCheck){.kind = IR_FAULT_LUA, .text = message_among(lowering, call, 0)});
}

static void lower_type(Lowering *lowering, Call *call) {
    static const char *const names[] = {[VALUE_NIL] = "nil",
                                        [VALUE_BOOLEAN] = "boolean",
                                        [VALUE_INTEGER... VALUE_F64] = "number",
                                        [VALUE_ARRAY] = "userdata",
                                        [VALUE_SHAPE] = "table",
                                        [VALUE_STRING] = "string",
                                        [VALUE_TABLE] = "table",
                                        [VALUE_FUNCTION] = "function"};
    const Value *value = call->arguments.items[0];
    if (value->present)
        lua_refuse(lowering,
                   "type cannot be asked of a value that may be nil: compare it with nil");
    call_give(lowering, call,
              value_string(lowering,
                           value->kind == VALUE_OTHER ? value->input->text : names[value->kind]));
}

static void lower_select(Lowering *lowering, Call *call) {
    const Value *selector = call->arguments.items[0];
    int count = call->arguments.count - 1;
    if (selector->kind == VALUE_STRING && *selector->text == '#') {
        call_give(lowering, call, value_integer(lowering, count));
        return;
    }
    IrInstr *position = value_as_integer(lowering, selector, "call select with");
    counting_ask_to_unroll(lowering, position);
    int64_t first = ir_is_const(position) ? ir_const_value(position) : 0;
    first = first < 0 ? count + 1 + first : first > count ? count + 1 : first;
    if (first < 1)
        lua_refuse(
            lowering,
            "select needs a position among its values that is a constant, or counted by a `for` "
            "of at most %d turns",
            MAX_UNROLLED_TURNS);
    call->results = (Values){call->arguments.items + first, count + 1 - (int)first};
}

static void refuse_iterator(Lowering *lowering, Call *call) {
    lua_refuse(lowering, "'%s' is not supported in a kernel: write a numeric `for i = 1, #a do`",
               call->builtin->name);
}

const Builtin base_builtins[] = {
    [BASE_PRINT] = {"print", lower_print, 0, INT_MAX, 0},
    {"assert", lower_assert, 1, INT_MAX, 0},
    {"error", lower_error, 1, 2, 0},
    {"ipairs", refuse_iterator, 0, INT_MAX, 0},
    {"next", refuse_iterator, 0, INT_MAX, 0},
    {"pairs", refuse_iterator, 0, INT_MAX, 0},
    {"select", lower_select, 1, INT_MAX, 0},
    {"type", lower_type, 1, 1, 0},
    {0},
};
