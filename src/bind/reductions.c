#include "bind/reductions.h"

#include "bind/operators.h"
#include "runtime/copy.h"
#include "runtime/fuse/fold.h"
#include "runtime/fuse/statistics.h"

int check_axis(lua_State *L, int index, const Shape *shape) {
    if (lua_isnoneornil(L, index))
        return ALL_AXES;
    if (lua_istable(L, index))
        raise_format(L, "an axis is one integer, not a table: write a:sum(1) and the like");
    lua_Integer given = check_integer(L, index, "an axis");
    if (!given || given > shape->rank || given < -shape->rank)
        raise_format(L, "shape %s has no axis %lld: axes count from 1, or back from -1",
                     shape_text(shape).text, given);
    return (int)(given < 0 ? given + shape->rank : given - 1);
}

Array *place_for_result(lua_State *L, const Array *source, bool is_value, Array *own) {
    if (is_value)
        return own;
    if (source->buffer && array_is_on_host(source))
        collect_young(L, array_bytes(source));
    collect_if_due(L, 0);
    return push_empty_handle(L);
}

int finish_result(lua_State *L, bool is_value, Array *result) {
    if (!is_value)
        return 1;
    IrScalar element;
    Error error;
    if (!array_consume(result, &element, &error))
        raise_error(L, &error);
    push_element(L, result->dtype, &element);
    return 1;
}

static Array *check_source(lua_State *L, int *axis) {
    Array *source = check_array_or_table(L, 1, NULL, "what is reduced");
    *axis = check_axis(L, 2, &source->shape);
    return source;
}

int reduce_argument(lua_State *L, Reduction reduction) {
    if (lua_gettop(L) > 2)
        raise_format(L, "%s takes one axis at most", reduction_names[reduction]);
    int axis;
    Array *source = check_source(L, &axis), own;
    Array *result = place_for_result(L, source, axis == ALL_AXES, &own);
    Error error;
    ATTEMPT(L, &error, reduce(result, live(L, source), reduction, axis, &error));
    return finish_result(L, axis == ALL_AXES, result);
}

static int named_reduction(lua_State *L) {
    return reduce_argument(L, (Reduction)lua_tointeger(L, lua_upvalueindex(2)));
}

static int spread(lua_State *L, bool takes_root) {
    int64_t correction = lua_isnoneornil(L, 3) ? 0 : check_count(L, 3, "the correction");
    int axis;
    Array *source = check_source(L, &axis), own;
    Array *result = place_for_result(L, source, axis == ALL_AXES, &own);
    Error error;
    ATTEMPT(L, &error, array_spread(result, live(L, source), axis, correction, takes_root, &error));
    return finish_result(L, axis == ALL_AXES, result);
}

static int gpu_std(lua_State *L) {
    return spread(L, true);
}

static int gpu_var(lua_State *L) {
    return spread(L, false);
}

static double tolerance(lua_State *L, int index, const char *what, double usual) {
    if (lua_isnil(L, index))
        return usual;
    if (lua_type(L, index) != LUA_TNUMBER || !(lua_tonumber(L, index) >= 0))
        raise_expected(L, index, what, "a number that is not negative");
    return lua_tonumber(L, index);
}

static Array *push_closeness(lua_State *L) {
    enum { RTOL, ATOL, EQUAL_NAN };
    static const char *const names[] = {"rtol", "atol", "equal_nan", NULL};
    lua_settop(L, 4);
    int fields = 3;
    if (lua_istable(L, 3))
        fields = push_fields(L, 3, &(FieldNames){"option", names});
    else
        lua_pushnil(L);
    Tolerance allowed = {tolerance(L, fields + RTOL, "rtol", 1e-5),
                         tolerance(L, fields + ATOL, "atol", 1e-8),
                         check_flag(L, fields + EQUAL_NAN, "equal_nan", false)};
    Argument pair[2];
    read_operands(L, "allclose", 1, 2, pair);
    if (pair[0].array && pair[1].array) {
        Array *first = live(L, (Array *)pair[0].array), *second = live(L, (Array *)pair[1].array);
        if (array_device(first) != array_device(second))
            pair[1].array = push_copy(L, second, array_device(first), second->dtype);
    }
    Array *result = push_empty_handle(L);
    Error error;
    ATTEMPT(L, &error, array_closeness(result, pair, &allowed, &error));
    return result;
}

static int gpu_isclose(lua_State *L) {
    push_closeness(L);
    return 1;
}

static int gpu_allclose(lua_State *L) {
    push_closeness(L);
    lua_replace(L, 1);
    lua_settop(L, 1);
    return reduce_argument(L, REDUCE_ALL);
}

/* The type of the total is found by trying the function, first with that of the initial value. */
static void settle_fold(lua_State *L, Array *source, Fold *fold, Inputs *inputs) {
    Device *device = array_device(source);
    Array *total = push_empty_handle(L), *element = push_empty_handle(L);
    int first = lua_gettop(L) - 1;
    fold->total = natural_dtype(L, 3);
    if (fold->regroups && fold->total == DTYPE_I64 && dtype_is_float(source->dtype))
        fold->total = DTYPE_F64;
    for (;; fold->total = DTYPE_F64) {
        total->dtype = fold->total;
        element->dtype = fold->regroups ? fold->total : source->dtype;
        fold->callee = push_callee(L, 2, first, 2, "reduce", device, inputs);
        Dtype given = function_program(fold->callee.module)->result_dtype;
        if ((given == DTYPE_BOOL) != (fold->total == DTYPE_BOOL))
            raise_format(L, "reduce's function returns a %s, but its initial value is %s",
                         given == DTYPE_BOOL ? "boolean" : "number", describe_value(L, 3));
        if (given == fold->total || fold->total == DTYPE_F64)
            return;
    }
}

static int gpu_reduce(lua_State *L) {
    static const char *const names[] = {"associative", NULL};
    lua_settop(L, 4);
    Array *source = check_array_or_table(L, 1, NULL, "what is reduced");
    if (lua_type(L, 3) != LUA_TNUMBER && !lua_isboolean(L, 3))
        raise_expected(L, 3, "reduce's initial value", "a number or a boolean");
    int fields = push_fields(L, 4, &(FieldNames){"option", names});
    Fold fold = {.regroups = check_flag(L, fields, "associative", false)};
    Inputs inputs;
    settle_fold(L, live(L, source), &fold, &inputs);
    if (!shape_size(&source->shape)) {
        lua_pushvalue(L, 3);
        return 1;
    }
    fold.initial = check_element(L, 3, fold.total);
    Array result;
    Error error;
    ATTEMPT(L, &error, array_fold(&result, live(L, source), &fold, &error));
    return finish_result(L, true, &result);
}

void reductions_open(lua_State *L) {
    int state = lua_gettop(L);
    for (int reduction = 0; reduction < REDUCTION_COUNT; reduction++) {
        lua_pushvalue(L, state);
        lua_pushinteger(L, reduction);
        lua_pushcclosure(L, named_reduction, 2);
        if (reduction != REDUCE_MIN && reduction != REDUCE_MAX) {
            lua_pushvalue(L, -1);
            lua_setfield(L, state - 1, reduction_names[reduction]);
        }
        state_set_method(L, state, CLASS_ARRAY, reduction_names[reduction]);
    }
    static const luaL_Reg functions[] = {
        {"allclose", gpu_allclose}, {"isclose", gpu_isclose}, {"reduce", gpu_reduce},
        {"std", gpu_std},           {"var", gpu_var},         {NULL, NULL},
    };
    add_array_functions(L, functions);
}
