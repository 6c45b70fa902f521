/* values.c: making values, describing them, and converting between numbers. */
#include "front/lua/lowering.h"

void lua_refuse(Lowering *lowering, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_SOURCE, format, arguments);
    va_end(arguments);
    lowering->round.is_refusing = true;
    source_fail(lowering->round.arena, lowering->b.place, "%s", error.message);
}

Value *value_new(Lowering *lowering, ValueKind kind, IrInstr *scalar) {
    Value *value = ARENA_NEW(lowering->round.arena, Value);
    *value = (Value){.kind = kind, .line = lowering->b.place.line, .scalar = scalar};
    return value;
}

Value *value_copy(Lowering *lowering, const Value *value) {
    return arena_copy(lowering->round.arena, value, sizeof *value);
}

const Value *value_nil(Lowering *lowering) {
    return value_new(lowering, VALUE_NIL, NULL);
}

const Value *value_boolean(Lowering *lowering, bool truth) {
    return value_new(lowering, VALUE_BOOLEAN, ir_int(&lowering->b, IR_BOOL, truth));
}

const Value *value_integer(Lowering *lowering, int64_t number) {
    return value_new(lowering, VALUE_INTEGER, ir_int(&lowering->b, IR_I64, number));
}

const Value *value_float(Lowering *lowering, double number) {
    return value_new(lowering, VALUE_FLOAT,
                     ir_float(&lowering->b, kind_type(lowering, VALUE_FLOAT), number));
}

const Value *value_string(Lowering *lowering, const char *text) {
    Value *value = value_new(lowering, VALUE_STRING, NULL);
    value->text = text;
    return value;
}

Values values_new(Lowering *lowering, int count) {
    return (Values){ARENA_ARRAY(lowering->round.arena, const Value *, (size_t)count), count};
}

IrType kind_type(const Lowering *lowering, ValueKind kind) {
    switch (kind) {
    case VALUE_BOOLEAN: return IR_BOOL;
    case VALUE_INTEGER: return IR_I64;
    case VALUE_FLOAT: return lowering->program->options.single ? IR_F32 : IR_F64;
    default: return kind == VALUE_F32 ? IR_F32 : IR_F64;
    }
}

static const char *type_words(Lowering *lowering, const Value *value) {
    switch (value->kind) {
    case VALUE_NIL: return "nil";
    case VALUE_BOOLEAN: return "a boolean";
    case VALUE_ARRAY:
        return arena_format(lowering->round.arena, "an array of %s with %d ax%ss",
                            dtype_info[value->view->dtype].name, value->view->rank,
                            value->view->rank == 1 ? "i" : "e");
    case VALUE_SHAPE: return "an array's shape";
    case VALUE_STRING: return "a string";
    case VALUE_TABLE: return "a table";
    case VALUE_FUNCTION: return "a function";
    case VALUE_OTHER: return arena_format(lowering->round.arena, "a %s", value->input->text);
    default: return "a number";
    }
}

const char *value_words(Lowering *lowering, const Value *value) {
    const char *type = type_words(lowering, value);
    const LuaInput *input = value->input;
    if (!input)
        return type;
    const char *role = input->route == ROUTE_ARGUMENT  ? "parameter"
                       : input->route == ROUTE_UPVALUE ? "upvalue"
                       : input->name == input->key     ? "global"
                                                       : "field";
    return arena_format(lowering->round.arena, "%s (the %s '%.100s')", type, role, input->name);
}

void value_refuse_mixed(Lowering *lowering, const Value *value, const char *name) {
    Arena *arena = lowering->round.arena;
    const Value *first = value->sides[0], *second = value->sides[1];
    const char *subject = name ? arena_format(arena, "the variable '%s'", name) : "a value here";
    if (first->kind > VALUE_SHAPE)
        lua_refuse(lowering,
                   "%s is %s on one path (line %u) and something else on another: strings, tables "
                   "and functions cannot vary in a kernel, so use each in its own branch",
                   subject, value_words(lowering, first), first->line);
    lua_refuse(lowering,
               "%s mixes types, being %s on one path (line %u) and %s on another (line %u): use a "
               "separate variable for each",
               subject, value_words(lowering, first), first->line, value_words(lowering, second),
               second->line);
}

void value_check_subscript(Lowering *lowering, IrInstr *holds, const Subscript *subscript) {
    if (ir_is_const(holds) && holds->constant.bits)
        return;
    IrInstr *args[] = {holds, subscript->index, subscript->length};
    ir_emit(&lowering->b, IR_CHECK, IR_VOID, COUNT_OF(args), args)->check = (IrCheck){
        .kind = IR_FAULT_SUBSCRIPT, .text = subscript->array_name, .axis = subscript->axis};
}

void value_require_fit(Lowering *lowering, const Value *value) {
    if (value->fits)
        ir_check(&lowering->b, value->fits,
                 (IrCheck){.kind = IR_FAULT_LUA,
                           .text = "attempt to use a rounded number that no integer can hold (`x "
                                   "// 1` keeps it a float)"});
}

void value_require(Lowering *lowering, const Value *value) {
    value_require_fit(lowering, value);
    if (value->present && value->picked_by)
        value_check_subscript(lowering, value->present, value->picked_by);
    else if (value->present)
        ir_check(&lowering->b, value->present,
                 (IrCheck){.kind = IR_FAULT_LUA, .text = "attempt to use a value that is nil"});
}

static const char *advice_for(const Value *value) {
    switch (value->kind) {
    case VALUE_NIL: return "give it a value first";
    case VALUE_BOOLEAN: return "write `c and 1 or 0` to turn it into a number";
    case VALUE_ARRAY: return "take one element, with a subscript for each axis";
    case VALUE_STRING: return "a kernel has no strings, so use numbers";
    default: return "a number is needed here";
    }
}

void value_require_number(Lowering *lowering, const Value *value, const char *purpose) {
    if (!kind_is_number(value->kind))
        lua_refuse(lowering, "attempt to %s %s: %s", purpose, value_words(lowering, value),
                   advice_for(value));
    value_require(lowering, value);
}

Dtype number_dtype(IrType type) {
    return type == IR_I64 ? DTYPE_I64 : type == IR_F32 ? DTYPE_F32 : DTYPE_F64;
}

static IrInstr *convert(IrBuilder *b, IrInstr *number, IrType type) {
    return ir_convert(b, number, number_dtype(number->type), number_dtype(type));
}

IrInstr *value_convert(Lowering *lowering, const Value *value, ValueKind kind) {
    IrBuilder *b = &lowering->b;
    IrInstr *number = value->scalar;
    /* An integer has no -0. */
    if (value->kind == VALUE_INTEGER && kind != VALUE_INTEGER && ir_type_is_float(number->type))
        number = ir_op2(b, IR_FADD, number, ir_float(b, number->type, 0));
    return convert(b, number, kind_type(lowering, kind));
}

IrInstr *value_as_float(Lowering *lowering, const Value *value, ValueKind kind,
                        const char *purpose) {
    value_require_number(lowering, value, purpose);
    return value_convert(lowering, value, kind);
}

static IrInstr *is_in_integer_range(IrBuilder *b, IrInstr *number) {
    IrInstr *is_above = ir_op2(b, IR_FLE, ir_float(b, number->type, -0x1p63), number);
    return ir_op2(b, IR_AND, is_above,
                  ir_op2(b, IR_FLT, number, ir_float(b, number->type, 0x1p63)));
}

IrInstr *float_is_integer(Lowering *lowering, IrInstr *number) {
    IrBuilder *b = &lowering->b;
    IrInstr *fits = is_in_integer_range(b, number);
    if (number->op == IR_FLOOR || number->op == IR_CEIL || number->op == IR_TRUNC)
        return fits;
    return ir_op2(b, IR_AND, fits, ir_op2(b, IR_FEQ, ir_op1(b, IR_FLOOR, number), number));
}

IrInstr *value_as_integer(Lowering *lowering, const Value *value, const char *purpose) {
    value_require_number(lowering, value, purpose);
    if (value->scalar->type == IR_I64)
        return value->scalar;
    const char *text = arena_format(
        lowering->arena,
        "attempt to %s a number that has no integer representation (math.floor gives one)",
        purpose);
    ir_check(&lowering->b, float_is_integer(lowering, value->scalar),
             (IrCheck){.kind = IR_FAULT_LUA, .text = text});
    return convert(&lowering->b, value->scalar, IR_I64);
}

IrInstr *value_truth(Lowering *lowering, const Value *value) {
    IrBuilder *b = &lowering->b;
    IrInstr *truth =
        value->kind == VALUE_BOOLEAN ? value->scalar : ir_int(b, IR_BOOL, value->kind != VALUE_NIL);
    return value->present ? ir_op2(b, IR_AND, value->present, truth) : truth;
}
