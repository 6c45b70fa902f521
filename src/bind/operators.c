#include "bind/operators.h"

#include "bind/devices.h"
#include "bind/functions.h"
#include "bind/reductions.h"
#include "bind/tables.h"

/* NULL if there is no array among the values. */
static Device *device_among(lua_State *L, int first, int count) {
    for (int index = first; index < first + count; index++) {
        Array *array = test_array(L, index);
        if (array)
            return array_device(live(L, array));
    }
    return NULL;
}

Array *check_array_or_table(lua_State *L, int index, Device *device, const char *what) {
    Array *array = test_array(L, index);
    if (array)
        return live(L, array);
    if (index == 1 && lua_isnone(L, 1))
        raise_format(L, "%s is missing: a method takes a colon, as in a:sum()", what);
    if (!lua_istable(L, index))
        raise_expected(L, index, what, "an array");
    array = push_array_from_table(L, index, NULL);
    array = move_to_device(L, array, device ? device : default_device(L));
    lua_replace(L, index);
    return array;
}

void read_operands(lua_State *L, const char *name, int first, int count, Argument *operands) {
    const State *state = state_get(L);
    bool has_array = false;
    for (int index = first; index < first + count; index++) {
        Argument *operand = &operands[index - first];
        operand->array = object_test(L, state, index, CLASS_ARRAY);
        int type = operand->array ? LUA_TUSERDATA : lua_type(L, index);
        if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
            operand->scalar = (OperandType){.dtype = natural_dtype(L, index), .is_scalar = true};
            to_element(L, index, operand->scalar.dtype, &operand->scalar.value);
        } else if (type == LUA_TTABLE) {
            operand->array = check_array_or_table(L, index, device_among(L, first, count), name);
        } else if (!operand->array) {
            raise_format(L, "cannot apply '%s' to %s: it takes arrays, numbers and booleans", name,
                         describe_value(L, index));
        }
        has_array |= operand->array != NULL;
    }
    if (has_array)
        return;
    operands[0].array = push_array_from_table(L, first, NULL);
    lua_replace(L, first);
}

/* The operands lie from `first` on. */
static Array *push_operation(lua_State *L, Operator op, int first) {
    Argument operands[MOST_OPERATOR_OPERANDS];
    read_operands(L, operator_info[op].name, first, operator_info[op].operands, operands);
    /* A long chain is evaluated as it goes, and its dead links hold what was computed. */
    collect_if_due(L, 0);
    Array *result = push_empty_handle(L);
    Error error;
    ATTEMPT(L, &error, expression_apply(result, op, operands, &error));
    /* One that could not wait makes room for the next. */
    if (!result->buffer->pending && array_is_on_host(result))
        collect_young(L, result->buffer->size);
    return result;
}

static Operator own_operator(lua_State *L) {
    return (Operator)lua_tointeger(L, lua_upvalueindex(2));
}

static int metamethod(lua_State *L) {
    push_operation(L, own_operator(L), 1);
    return 1;
}

static int refuse_comparison(lua_State *L) {
    raise_format(L, "Lua's <, <=, > and >= cannot give an array: use a:lt(b), a:le(b), a:gt(b) or "
                    "a:ge(b)");
}

/* Of Lua values alone, the result is a Lua value. */
static int apply(lua_State *L, Operator op) {
    int count = operator_info[op].operands;
    if (lua_gettop(L) != count)
        raise_format(L, "%s takes %d argument%s, not %d", operator_info[op].name, count,
                     count == 1 ? "" : "s", lua_gettop(L));
    bool gives_array = false;
    for (int index = 1; index <= count && !gives_array; index++)
        gives_array = lua_type(L, index) == LUA_TUSERDATA || lua_istable(L, index);
    Array *result = push_operation(L, op, 1);
    if (!gives_array)
        push_element_at(L, result, 0);
    return 1;
}

static int named_function(lua_State *L) {
    Operator op = own_operator(L);
    return apply(L, op == OPERATOR_ATAN && lua_gettop(L) == 2 ? OPERATOR_ATAN2 : op);
}

/* As math.min and math.max, it takes any number of values. One array alone is reduced. */
static int extreme(lua_State *L) {
    Operator op = own_operator(L);
    if (lua_gettop(L) == 1)
        return reduce_argument(L, op == OPERATOR_MIN ? REDUCE_MIN : REDUCE_MAX);
    while (lua_gettop(L) > 2) {
        int first = lua_gettop(L) - 1;
        lua_pushvalue(L, lua_upvalueindex(1));
        lua_pushinteger(L, op);
        lua_pushcclosure(L, named_function, 2);
        lua_insert(L, first);
        lua_call(L, 2, 1);
    }
    return apply(L, op);
}

const OperatorInfo *operator_of_function(lua_State *L, int index) {
    if (lua_tocfunction(L, index) != named_function && lua_tocfunction(L, index) != extreme)
        return NULL;
    lua_getupvalue(L, index, 2);
    lua_Integer op = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return &operator_info[op];
}

/* Such a bound clips nothing. */
static bool is_beyond_type(lua_State *L, int bound, Dtype dtype, bool is_high) {
    if (!lua_isinteger(L, bound) || dtype == DTYPE_BOOL)
        return false;
    lua_Integer value = lua_tointeger(L, bound);
    return !element_from_integer(dtype, value, &(IrScalar){0}) && (value > 0) == is_high;
}

/* The result is a new array even when neither bound applies. */
int gpu_clip(lua_State *L) {
    Array *array = check_array_or_table(L, 1, NULL, "clip's first argument");
    lua_settop(L, 3);
    lua_pushvalue(L, 1);
    for (int bound = 2; bound <= 3; bound++) {
        if (lua_isnil(L, bound) || is_beyond_type(L, bound, array->dtype, bound == 3))
            continue;
        lua_pushvalue(L, bound);
        push_operation(L, bound == 2 ? OPERATOR_MAX : OPERATOR_MIN, lua_gettop(L) - 1);
    }
    if (lua_touserdata(L, -1) == array) {
        Array *copy = push_empty_handle(L);
        Error error;
        ATTEMPT(L, &error, expression_convert(copy, array, array->dtype, &error));
    }
    return 1;
}

/* The compiler starts from a Lua function, so one such as math.sqrt is put inside one. */
static void wrap_c_function(lua_State *L, int function, int count) {
    lua_pushliteral(L, "x");
    for (int i = 1; i < count; i++) {
        lua_pushfstring(L, ", x%d", i);
        lua_concat(L, 2);
    }
    const char *names = lua_tostring(L, -1);
    if (luaL_loadstring(L, lua_pushfstring(L, "local f = ... return function(%s) return f(%s) end",
                                           names, names)) != LUA_OK)
        lua_error(L);
    lua_pushvalue(L, function);
    lua_call(L, 1, 1);
    lua_replace(L, function);
}

Callee push_callee(lua_State *L, int function, int first, int count, const char *name,
                   const Device *device, Inputs *inputs) {
    if (!lua_isfunction(L, function))
        raise_format(L, "%s takes a function, not %s", name, describe_value(L, function));
    if (lua_iscfunction(L, function))
        wrap_c_function(L, function, count);
    Module *module = push_element_function(L, function, first, count, name, inputs);
    const LuaProgram *program = function_program(module);
    prepare_arrays(L, module->kernels, inputs->arrays, inputs->bindings);
    LIST_EACH (input, &program->inputs) {
        if ((*input)->type.kind != INPUT_ARRAY)
            continue;
        const Array *array = live(L, (Array *)inputs->arrays[(*input)->binding]);
        if (array_device(array) != device)
            raise_format(L, "%s's function reads '%s', which is on %s, not %s: move it with :to()",
                         name, (*input)->name, array_device(array)->id, device->id);
    }
    LIST_EACH (slot, &program->narrow_slots)
        inputs->scalars[*slot].bits = inputs->scalars[*slot].u32;
    return (Callee){module, inputs->scalars, program->is_pure ? NULL : inputs->bindings};
}

static int gpu_map(lua_State *L) {
    int count = lua_gettop(L) - 1, array_count = 0;
    Argument arrays[MOST_OPERANDS];
    for (int index = 2; index < 2 + count; index++) {
        Array *array = test_array(L, index);
        if (array && array_count == MOST_OPERANDS)
            raise_format(L, "map takes at most %d arrays", MOST_OPERANDS);
        if (array)
            arrays[array_count++] = (Argument){.array = array};
    }
    if (!array_count)
        raise_format(L, "map takes a function and then at least one array");
    collect_if_due(L, 0);
    Array *result = push_empty_handle(L);
    int handle = lua_gettop(L);
    Inputs inputs;
    Callee callee = push_callee(L, 1, 2, count, "map", device_among(L, 2, count), &inputs);
    Error error;
    ATTEMPT(L, &error, expression_call(result, &callee, arrays, array_count, &error));
    lua_pushvalue(L, handle);
    return 1;
}

static void push_closure(lua_State *L, int state, lua_CFunction function, Operator op) {
    lua_pushvalue(L, state);
    lua_pushinteger(L, op);
    lua_pushcclosure(L, function, 2);
}

void operators_open(lua_State *L) {
    static const char *const events[FIRST_NAMED_OPERATOR] = {
        [OPERATOR_ADD] = "__add",        [OPERATOR_SUBTRACT] = "__sub",
        [OPERATOR_MULTIPLY] = "__mul",   [OPERATOR_DIVIDE] = "__div",
        [OPERATOR_MODULO] = "__mod",     [OPERATOR_FLOOR_DIVIDE] = "__idiv",
        [OPERATOR_POWER] = "__pow",      [OPERATOR_NEGATE] = "__unm",
        [OPERATOR_AND] = "__band",       [OPERATOR_OR] = "__bor",
        [OPERATOR_XOR] = "__bxor",       [OPERATOR_INVERT] = "__bnot",
        [OPERATOR_SHIFT_LEFT] = "__shl", [OPERATOR_SHIFT_RIGHT] = "__shr"};
    int state = lua_gettop(L);
    for (int op = 0; op < FIRST_NAMED_OPERATOR; op++) {
        if (!events[op])
            continue;
        push_closure(L, state, metamethod, op);
        state_set_metamethod(L, state, CLASS_ARRAY, events[op]);
    }
    for (int op = FIRST_NAMED_OPERATOR; op < OPERATOR_COUNT; op++) {
        bool is_extreme = op == OPERATOR_MIN || op == OPERATOR_MAX;
        push_closure(L, state, is_extreme ? extreme : named_function, op);
        if (!is_extreme) {
            lua_pushvalue(L, -1);
            state_set_method(L, state, CLASS_ARRAY, operator_info[op].name);
        }
        lua_setfield(L, state - 1, operator_info[op].name);
    }
    push_closure(L, state, named_function, OPERATOR_POWER);
    lua_setfield(L, state - 1, "pow");
    lua_pushcfunction(L, refuse_comparison);
    state_set_metamethod(L, state, CLASS_ARRAY, "__lt");
    lua_pushcfunction(L, refuse_comparison);
    state_set_metamethod(L, state, CLASS_ARRAY, "__le");
    state_add_functions(L, (const luaL_Reg[]){{"map", gpu_map}, {NULL, NULL}});
    add_array_functions(L, (const luaL_Reg[]){{"clip", gpu_clip}, {NULL, NULL}});
}
