/* inputs.c: the values that come from outside the function, and the scalars that carry them. */
#include "front/lua/lowering.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_INPUTS = 4000, MAX_LIST_LENGTH = 256, MAX_SIZE_OPERATIONS = 1000 };

uint32_t slot_add(Lowering *lowering, Slot slot) {
    if (lowering->slots.count == IR_MAX_SCALARS)
        lua_refuse(lowering, "a kernel takes at most %d numbers from outside: put some in an array",
                   IR_MAX_SCALARS);
    LIST_PUSH(lowering->arena, &lowering->slots, slot);
    return (uint32_t)lowering->slots.count - 1;
}

/* An integer comes as an I64. */
static IrInstr *slot_value(Lowering *lowering, uint32_t slot) {
    IrInstr **value = table_at(&lowering->round.slots, slot);
    if (*value)
        return *value;
    const Slot *known = &lowering->slots.items[slot];
    IrBuilder b = ir_builder_before(lowering->b.kernel, lowering->round.entry);
    *value = known->is_fixed ? ir_const(&b, known->type, known->sample)
                             : ir_parameter(&b, known->type, lowering->first_slot + slot);
    if (known->type == IR_I32)
        *value = ir_op1(&b, IR_SEXT, *value);
    return *value;
}

/* False if the value depends on anything but constants and scalars. */
static bool evaluate(Lowering *lowering, const IrInstr *value, int *budget, IrScalar *result) {
    if (value->op == IR_PARAMETER) {
        Slot *slot = &lowering->slots.items[value->slot];
        slot->is_fixed = lowering->round.is_unsettled = true;
        *result = slot->sample;
        return true;
    }
    *result = value->constant;
    if (ir_is_const(value))
        return true;
    if (!ir_op_has(value->op, IR_PURE) || ir_op_has(value->op, IR_LIBRARY) || --*budget < 0)
        return false;
    IrScalar operands[3] = {{0}};
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!evaluate(lowering, value->args[i], budget, &operands[i]))
            return false;
    *result = value->op == IR_SELECT ? operands[operands[0].bits ? 1 : 2]
                                     : ir_evaluate(value->op, value->args[0]->type, operands);
    return true;
}

int64_t slot_fix(Lowering *lowering, const Value *value, const char *what) {
    IrInstr *integer = value_as_integer(lowering, value, "give as a size");
    IrScalar result;
    if (!evaluate(lowering, integer, &(int){MAX_SIZE_OPERATIONS}, &result))
        lua_refuse(lowering,
                   "%s must be known before the kernel runs: compute it from constants, "
                   "parameters and captured numbers, with no branches",
                   what);
    return result.i64;
}

static void add_number_slot(Lowering *lowering, LuaInput *input) {
    ValueKind kind = input->type.kind == INPUT_INTEGER ? VALUE_INTEGER : VALUE_FLOAT;
    Slot slot = {.name = input->name, .type = kind_type(lowering, kind), .sample = input->number};
    if (slot.type == IR_F32)
        slot.sample = ir_float(&lowering->b, IR_F32, input->number.f64)->constant;
    input->slot = slot_add(lowering, slot);
}

static uint32_t add_array_slot(Lowering *lowering, const char *array, const char *part,
                               int64_t sample) {
    return slot_add(lowering, (Slot){.name = arena_format(lowering->arena, "%.16s %s", array, part),
                                     .type = view_index_type(lowering),
                                     .sample.i64 = sample});
}

static void add_array_slots(Lowering *lowering, LuaInput *input) {
    if (lowering->binding_count == IR_MAX_BINDINGS)
        lua_refuse(lowering, "a kernel takes at most %d arrays", IR_MAX_BINDINGS);
    input->slot = add_array_slot(lowering, input->name, "start", 0);
    for (int axis = 0; axis < input->type.rank; axis++) {
        add_array_slot(lowering, input->name, "length", input->lengths[axis]);
        add_array_slot(lowering, input->name, "stride", 0);
    }
    input->binding = lowering->binding_count++;
}

const Prototype *input_prototype(Lowering *lowering, const LuaInput *function) {
    return map_get(&lowering->prototypes, &function->type.code, sizeof function->type.code);
}

static const LuaInput *fetch_input(Lowering *lowering, const LuaInput *wanted) {
    Arena *arena = lowering->arena;
    LuaInput *input = arena_copy(arena, wanted, sizeof *wanted);
    input->id = (uint32_t)lowering->program->inputs.count;
    input->key = wanted->key ? arena_format(arena, "%s", wanted->key) : NULL;
    input->name = wanted->name == wanted->key ? input->key : arena_format(arena, "%s", input->name);
    if (input->id == MAX_INPUTS)
        lua_refuse(lowering, "a kernel reads at most %d values from outside", MAX_INPUTS);
    Error error;
    if (!lowering->fetch(lowering->host, input, &error))
        lua_refuse(lowering, "reading '%.100s' failed: %s", input->name, error.message);

    InputKind kind = input->type.kind;
    if (kind == INPUT_FUNCTION && !input_prototype(lowering, input)) {
        const Prototype *prototype = prototype_read(arena, input->text, input->text_length);
        *map_place(arena, &lowering->prototypes, &input->type.code, sizeof input->type.code) =
            (void *)prototype;
    }
    bool keeps_text = input->text && kind != INPUT_FUNCTION;
    input->text = keeps_text ? arena_string(arena, input->text, input->text_length) : NULL;
    if (kind == INPUT_INTEGER || kind == INPUT_FLOAT)
        add_number_slot(lowering, input);
    else if (kind == INPUT_ARRAY)
        add_array_slots(lowering, input);
    LIST_PUSH(arena, &lowering->program->inputs, input);
    return input;
}

static IrInstr *offset_value(Lowering *lowering, uint32_t slot) {
    return ir_parameter(&lowering->b, view_index_type(lowering), lowering->first_slot + slot);
}

static const Value *array_value(Lowering *lowering, const LuaInput *input) {
    IrBuilder *b = &lowering->b;
    const InputType *type = &input->type;
    IrObject *object = ir_object_create(b->kernel, IR_SPACE_GLOBAL, input->name, b->place);
    object->binding = (int)(lowering->first_binding + input->binding);
    object->element_size = dtype_info[type->dtype].size;
    View view = {.name = input->name,
                 .dtype = type->dtype,
                 .rank = type->rank,
                 .pointer = ir_address(b, object),
                 .offset = offset_value(lowering, input->slot + SLOT_START),
                 .fills_object = type->is_dense && type->rank == 1,
                 .input = input};
    for (int axis = 0; axis < type->rank; axis++) {
        uint32_t slot = input->slot + SLOT_AXES + (uint32_t)axis * SLOTS_PER_AXIS;
        view.lengths[axis] = slot_value(lowering, slot);
        view.strides[axis] = offset_value(lowering, slot + 1);
    }
    if (type->is_dense) {
        view.offset = ir_int(b, view_index_type(lowering), 0);
        view.strides[type->rank - 1] = ir_int(b, view_index_type(lowering), 1);
    }
    return view_value(lowering, &view);
}

static const Value *value_of(Lowering *lowering, const LuaInput *input) {
    switch (input->type.kind) {
    case INPUT_NIL: return value_nil(lowering);
    case INPUT_FALSE: return value_boolean(lowering, false);
    case INPUT_TRUE: return value_boolean(lowering, true);
    case INPUT_INTEGER:
        return value_new(lowering, VALUE_INTEGER, slot_value(lowering, input->slot));
    case INPUT_FLOAT: return value_new(lowering, VALUE_FLOAT, slot_value(lowering, input->slot));
    case INPUT_STRING: return value_string(lowering, input->text);
    case INPUT_ARRAY: return array_value(lowering, input);
    case INPUT_ELEMENT: return element_read(lowering, input->type.dtype);
    case INPUT_TABLE: return value_new(lowering, VALUE_TABLE, NULL);
    case INPUT_OTHER: return value_new(lowering, VALUE_OTHER, NULL);
    default: return value_new(lowering, VALUE_FUNCTION, NULL);
    }
}

const Value *input_read(Lowering *lowering, LuaInput wanted) {
    int64_t route[] = {wanted.route, wanted.parent ? wanted.parent->id : 0, wanted.position};
    Text path = {.arena = lowering->round.arena};
    text_add_chars(&path, (const char *)route, sizeof route);
    text_add(&path, wanted.key ? wanted.key : "");
    const LuaInput *input = map_get(&lowering->inputs, path.chars, path.length);
    if (!input) {
        input = fetch_input(lowering, &wanted);
        *map_place(lowering->arena, &lowering->inputs, path.chars, path.length) = (void *)input;
    }
    Value **value = table_at(&lowering->round.inputs, input->id);
    if (!*value) {
        *value = value_copy(lowering, value_of(lowering, input));
        (*value)->input = input;
    }
    return *value;
}

static const Value *read_field(Lowering *lowering, const LuaInput *table, const char *key) {
    const char *name = strcmp(table->name, "_ENV") == 0
                           ? key
                           : arena_format(lowering->round.arena, "%.100s.%s", table->name, key);
    return input_read(lowering,
                      (LuaInput){.route = ROUTE_FIELD, .parent = table, .key = key, .name = name});
}

static const Value *read_item(Lowering *lowering, const LuaInput *table, int64_t position) {
    const char *name =
        arena_format(lowering->round.arena, "%.100s[%" PRId64 "]", table->name, position);
    return input_read(
        lowering,
        (LuaInput){.route = ROUTE_ITEM, .parent = table, .position = position, .name = name});
}

const Value *input_length(Lowering *lowering, const Value *table) {
    const char *name = arena_format(lowering->round.arena, "#%.100s", table->input->name);
    return input_read(lowering,
                      (LuaInput){.route = ROUTE_LENGTH, .parent = table->input, .name = name});
}

static _Noreturn void refuse_as_list(Lowering *lowering, const Value *table) {
    lua_refuse(lowering,
               "the table '%.100s' is indexed by a variable, which needs a list of 1 to %d "
               "numbers, or a `for` of at most %d turns: make it an array first, with gpu.array",
               table->input->name, MAX_LIST_LENGTH, MAX_UNROLLED_TURNS);
}

/* Each thread starts by copying the list's numbers into a private array. */
static const Value *copy_list(Lowering *lowering, const Value *table, ValueKind *kind) {
    int64_t length = slot_fix(lowering, input_length(lowering, table), "a list's length");
    if (length < 1 || length > MAX_LIST_LENGTH)
        refuse_as_list(lowering, table);
    Values items = values_new(lowering, (int)length);
    for (int i = 0; i < items.count; i++) {
        items.items[i] = read_item(lowering, table->input, i + 1);
        if (!kind_is_number(items.items[i]->kind))
            refuse_as_list(lowering, table);
        *kind = kind_of_both(*kind, items.items[i]->kind);
    }
    Dtype dtype = number_dtype(kind_type(lowering, *kind));
    const Value *array =
        view_create(lowering, IR_SPACE_PRIVATE, table->input->name, dtype, 1, &length);
    IrBuilder here = lowering->b;
    lowering->b = ir_builder_before(here.kernel, lowering->round.entry);
    for (int i = 0; i < items.count; i++)
        value_assign(lowering, array, value_integer(lowering, i + 1), items.items[i]);
    lowering->b = here;
    return array;
}

static const Value *read_any_item(Lowering *lowering, const Value *table, const Value *key) {
    ListCopy *list = table_at(&lowering->round.lists, table->input->id);
    if (!list->array)
        list->array = copy_list(lowering, table, &list->kind);
    return value_new(lowering, list->kind, value_index(lowering, list->array, key)->scalar);
}

const Value *input_index(Lowering *lowering, const Value *table, const Value *key) {
    if (key->kind == VALUE_STRING)
        return read_field(lowering, table->input, key->text);
    IrInstr *position = value_as_integer(lowering, key, "index a table with");
    counting_ask_to_unroll(lowering, position);
    return ir_is_const(position) ? read_item(lowering, table->input, position->constant.i64)
                                 : read_any_item(lowering, table, key);
}
