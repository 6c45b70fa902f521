#include "bind/algorithms.h"

#include "bind/make.h"
#include "bind/operators.h"
#include "bind/reductions.h"
#include "bind/scripts.h"
#include "bind/tables.h"
#include "runtime/copy.h"
#include "runtime/fuse/histogram.h"
#include "runtime/fuse/matmul.h"
#include "runtime/fuse/scan.h"
#include "runtime/fuse/take.h"
#include "runtime/work.h"

static Array *check_first(lua_State *L) {
    return check_array_or_table(L, 1, NULL, "the first argument");
}

/* Either of the two may be a table. */
static void check_pair(lua_State *L, const char *second, Array *pair[2]) {
    Array *other = test_array(L, 2);
    pair[0] = check_array_or_table(L, 1, other ? array_device(live(L, other)) : NULL,
                                   "the first argument");
    pair[1] = check_array_or_table(L, 2, array_device(live(L, pair[0])), second);
    Error error;
    if (!array_is_beside(live(L, pair[0]), live(L, pair[1]), &error))
        raise_error(L, &error);
}

/* The first argument has been checked. */
static Array *push_result(lua_State *L) {
    return place_for_result(L, lua_touserdata(L, 1), false, NULL);
}

static int accumulate(lua_State *L, Reduction reduction) {
    Array *source = check_first(L);
    int axis = check_axis(L, 2, &source->shape);
    Array *result = push_result(L);
    Error error;
    ATTEMPT(L, &error, scan(result, live(L, source), reduction, axis, &error));
    return 1;
}

static int gpu_cumsum(lua_State *L) {
    return accumulate(L, REDUCE_SUM);
}

static int gpu_cumprod(lua_State *L) {
    return accumulate(L, REDUCE_PROD);
}

static int gpu_select(lua_State *L) {
    Array *pair[2];
    check_pair(L, "select's mask", pair);
    Array *result = push_result(L);
    Error error;
    ATTEMPT(L, &error, scan_select(result, live(L, pair[0]), live(L, pair[1]), &error));
    return 1;
}

static int gpu_take(lua_State *L) {
    Device *device = array_device(check_first(L));
    if (lua_istable(L, 2) || lua_type(L, 2) == LUA_TNUMBER) {
        move_to_device(L, push_array_from_table(L, 2, &(Dtype){DTYPE_I64}), device);
        lua_replace(L, 2);
    }
    Array *pair[2];
    check_pair(L, "take's indices", pair);
    int axis = check_axis(L, 3, &pair[0]->shape);
    Array *result = push_result(L);
    Error error;
    ATTEMPT(L, &error, take(result, live(L, pair[0]), live(L, pair[1]), axis, &error));
    return 1;
}

/* Sorts the rows of `keys`, which is atop the stack, and replaces it with the result. */
static Array *sort_rows(lua_State *L, Array *keys, bool wants_order) {
    Device *device = array_device(keys);
    Shape shape = keys->shape;
    Array *result =
        wants_order ? push_new_array(L, device, DTYPE_I64, &shape) : push_view(L, keys, keys);
    if (shape_size(&shape) && device->backend->sort) {
        Error error;
        if (!work_sort(keys, wants_order ? result : NULL, &error))
            raise_error(L, &error);
    } else if (shape_size(&shape)) {
        if (wants_order)
            clear_for_script(L, result);
        script_push(L, SCRIPT_SORT);
        lua_pushvalue(L, -3);
        lua_pushvalue(L, -3);
        lua_pushboolean(L, wants_order);
        lua_call(L, 3, 0);
    }
    array_release(keys);
    lua_remove(L, -2);
    return live(L, result);
}

static int sort(lua_State *L, bool wants_order) {
    Array *source = check_first(L), rows = *source;
    int axis = check_axis(L, 2, &rows.shape), last = rows.shape.rank - 1;
    if (last < 0)
        raise_format(L, "an array with no axes cannot be sorted");
    axis = axis == ALL_AXES ? last : axis;
    array_move_axis(&rows, axis, last);
    Device *device = array_device(source);
    Array *keys =
        push_new_array(L, device, rows.dtype < DTYPE_I32 ? DTYPE_I32 : rows.dtype, &rows.shape);
    Error error;
    ATTEMPT(L, &error, live(L, source) && array_assign(keys, &rows, &error));
    Array *result = sort_rows(L, keys, wants_order);
    array_move_axis(result, last, axis);
    Dtype dtype = wants_order ? DTYPE_I64 : rows.dtype;
    if (result->dtype != dtype || !array_is_contiguous(result)) {
        push_copy(L, result, device, dtype);
        array_release(result);
    }
    return 1;
}

static int gpu_sort(lua_State *L) {
    return sort(L, false);
}

static int gpu_argsort(lua_State *L) {
    return sort(L, true);
}

static double histogram_bound(lua_State *L, int index, Array *source, Reduction extreme) {
    if (lua_isnil(L, index) && !shape_size(&source->shape))
        return extreme == REDUCE_MAX;
    if (lua_isnil(L, index)) {
        Array found;
        Error error;
        ATTEMPT(L, &error, reduce(&found, live(L, source), extreme, ALL_AXES, &error));
        finish_result(L, true, &found);
        lua_Integer bits = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tointeger(L, -1);
        if (!dtype_is_float(found.dtype))
            lua_pushnumber(L, found.dtype == DTYPE_U64 ? (double)(uint64_t)bits : (double)bits);
        lua_replace(L, index);
    }
    return check_finite(
        L, index, extreme == REDUCE_MIN ? "a histogram's low bound" : "a histogram's high bound");
}

static int gpu_histogram(lua_State *L) {
    enum { USUAL_BINS = 10 };
    lua_settop(L, 4);
    Array *source = check_first(L);
    int64_t bins = lua_isnil(L, 2) ? USUAL_BINS : check_integer(L, 2, "the number of bins");
    if (bins < 1)
        raise_expected(L, 2, "the number of bins", "at least 1");
    double low = histogram_bound(L, 3, source, REDUCE_MIN),
           high = histogram_bound(L, 4, source, REDUCE_MAX);
    double margin = low == high ? 0.5 : 0;
    low -= margin, high += margin;
    if (!(low < high) || isinf(high - low) || isinf((double)bins / (high - low)))
        raise_format(L,
                     "cannot make bins from %s to %s: the low bound must be below the high one, by "
                     "a finite width",
                     lua_pushfstring(L, "%f", low), lua_pushfstring(L, "%f", high));
    Array *result = push_result(L);
    Error error;
    ATTEMPT(L, &error, histogram(result, live(L, source), bins, low, high, &error));
    return 1;
}

/* Gathers the arrays in a list of our own, which it pushes, and gives the index of the axis. */
static int push_parts(lua_State *L) {
    int count = lua_gettop(L) - (lua_type(L, -1) == LUA_TNUMBER || lua_isnil(L, -1));
    bool is_list = count == 1 && lua_istable(L, 1);
    lua_settop(L, count + 1);
    lua_Integer length = is_list ? list_length(L, 1) : count;
    if (length < 1)
        raise_format(L, "concat needs at least one array");
    lua_newtable(L);
    Device *device = NULL;
    for (lua_Integer i = 1; i <= length; i++) {
        if (is_list)
            lua_geti(L, 1, i);
        else
            lua_pushvalue(L, (int)i);
        device = array_device(check_array_or_table(L, count + 3, device, "each of concat's parts"));
        lua_rawseti(L, -2, i);
    }
    return count + 1;
}

static Array *part_at(lua_State *L, int parts, lua_Integer position) {
    lua_rawgeti(L, parts, position);
    Array *part = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return part ? live(L, part) : NULL;
}

static int gpu_concat(lua_State *L) {
    if (!lua_gettop(L))
        raise_format(L, "concat needs at least one array");
    int axis_index = push_parts(L), parts = lua_gettop(L);
    Array *first = part_at(L, parts, 1), *part;
    if (!first->shape.rank)
        raise_format(L, "an array with no axes cannot be concatenated");
    int axis = lua_isnil(L, axis_index) ? 0 : check_axis(L, axis_index, &first->shape);
    Shape shape = first->shape;
    Dtype dtype = first->dtype;
    Error error;
    for (lua_Integer i = 2; (part = part_at(L, parts, i)); i++) {
        Shape across = part->shape;
        across.lengths[axis] = first->shape.lengths[axis];
        if (!shape_equals(&across, &first->shape))
            raise_format(L, "cannot concatenate shapes %s and %s along axis %d",
                         shape_text(&first->shape).text, shape_text(&part->shape).text, axis + 1);
        shape.lengths[axis] += part->shape.lengths[axis];
        dtype = dtype_promote(dtype, part->dtype);
        if (!array_is_beside(first, part, &error) || !shape_check(&shape, &error))
            raise_error(L, &error);
    }
    Array *result = push_new_array(L, array_device(first), dtype, &shape);
    int64_t start = 0;
    for (lua_Integer i = 1; (part = part_at(L, parts, i)); i++) {
        Array place = *result;
        array_slice(&place, axis, start, part->shape.lengths[axis], 1);
        ATTEMPT(L, &error, array_assign(&place, live(L, part), &error));
        start += part->shape.lengths[axis];
    }
    return 1;
}

/* The product of two vectors is a Lua value. */
static int multiply(lua_State *L, bool is_dot) {
    static const char *const names[] = {"blas", NULL};
    lua_settop(L, 3);
    Array *pair[2];
    check_pair(L, "the second factor", pair);
    bool may_use_blas =
        lua_isnil(L, 3) ||
        check_flag(L, push_fields(L, 3, &(FieldNames){"option", names}), "blas", true);
    if (is_dot && pair[1]->shape.rank > 2)
        raise_format(
            L, "dot's second factor is a vector or a matrix, not of shape %s: matmul takes stacks",
            shape_text(&pair[1]->shape).text);
    bool is_value = pair[0]->shape.rank == 1 && pair[1]->shape.rank == 1;
    Array own, *result = place_for_result(L, pair[0], is_value, &own);
    Error error;
    ATTEMPT(L, &error, matmul(result, live(L, pair[0]), live(L, pair[1]), may_use_blas, &error));
    return finish_result(L, is_value, result);
}

static int gpu_matmul(lua_State *L) {
    return multiply(L, false);
}

static int gpu_dot(lua_State *L) {
    return multiply(L, true);
}

void algorithms_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"argsort", gpu_argsort}, {"concat", gpu_concat}, {"cumprod", gpu_cumprod},
        {"cumsum", gpu_cumsum},   {"dot", gpu_dot},       {"histogram", gpu_histogram},
        {"matmul", gpu_matmul},   {"select", gpu_select}, {"sort", gpu_sort},
        {"take", gpu_take},       {NULL, NULL},
    };
    add_array_functions(L, functions);
}
