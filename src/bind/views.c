#include "bind/views.h"

#include "bind/handles.h"

#include <stdlib.h>

static lua_Integer range_item(lua_State *L, int range, int position, lua_Integer otherwise) {
    static const char *const names[] = {"a slice's first", "a slice's last", "a slice's step"};
    lua_Integer item = lua_geti(L, range, position) == LUA_TNIL
                           ? otherwise
                           : check_integer(L, -1, names[position - 1]);
    lua_pop(L, 1);
    return item;
}

static void check_range_keys(lua_State *L, int range) {
    for (lua_pushnil(L); lua_next(L, range); lua_pop(L, 1)) {
        lua_Integer key;
        if (!to_integer(L, -2, &key) || key < 1 || key > 3)
            raise_format(L, "a slice is {first, last[, step]}, but this one has the key %s",
                         describe_value(L, -2));
    }
}

static int64_t from_start(int64_t position, int64_t length) {
    return position < 0 ? position + length + 1 : position;
}

/* As string.sub does, it keeps the part of the range that lies inside. */
static void slice_axis(lua_State *L, int range, Array *view, int axis) {
    check_range_keys(L, range);
    int64_t length = view->shape.lengths[axis], step = range_item(L, range, 3, 1);
    if (!step)
        raise_format(L, "a slice's step must not be 0");
    int64_t first = from_start(range_item(L, range, 1, step > 0 ? 1 : -1), length);
    int64_t last = from_start(range_item(L, range, 2, step > 0 ? -1 : 1), length);
    int64_t low = step > 0 ? first : last, high = step > 0 ? last : first;
    low = low < 1 ? 1 : low;
    high = high > length ? length : high;
    int64_t count = low > high ? 0 : llabs((high - low) / step) + 1;
    array_slice(view, axis, count ? (step > 0 ? low : high) - 1 : 0, count, step);
}

static void pick_on_axis(lua_State *L, int index, Array *view, int axis) {
    lua_Integer given;
    if (!to_integer(L, index, &given))
        raise_expected(L, index, "each argument of slice", "{first, last[, step]} or an integer");
    int64_t length = view->shape.lengths[axis], position = from_start(given, length);
    if (position < 1 || position > length)
        raise_format(L, "index %lld is out of bounds for axis %d, which has length %lld", given,
                     axis + 1, (long long)length);
    array_pick(view, axis, position - 1);
}

int view_slice(lua_State *L) {
    Array *source = check_array(L, 1), view = *source;
    int count = lua_gettop(L) - 1;
    if (count > view.shape.rank)
        raise_format(L, "slice got %d ranges, which is more than the axes of shape %s", count,
                     shape_text(&view.shape).text);
    /* Last first, so that dropping an axis renumbers none that is still to come. */
    for (int axis = count - 1; axis >= 0; axis--) {
        if (lua_istable(L, axis + 2))
            slice_axis(L, axis + 2, &view, axis);
        else
            pick_on_axis(L, axis + 2, &view, axis);
    }
    push_view(L, source, &view);
    return 1;
}

/* Reads one integer for each axis, given as a list or as separate arguments. */
static int check_per_axis(lua_State *L, const char *what, int64_t *integers) {
    int count = lua_gettop(L) - 1;
    if (count > 1) {
        lua_createtable(L, count, 0);
        lua_insert(L, 2);
        for (; count > 0; count--)
            lua_rawseti(L, 2, count);
    }
    return check_integers(L, 2, what, integers, IR_MAX_RANK);
}

int view_reshape(lua_State *L) {
    Array *source = check_array(L, 1), view = *source;
    Shape shape;
    shape.rank = check_per_axis(L, "shape", shape.lengths);
    Error error;
    if (!array_reshape(&view, shape, &error))
        raise_error(L, &error);
    push_view(L, source, &view);
    return 1;
}

static void check_order(lua_State *L, int rank, int *order) {
    Shape given;
    given.rank = check_per_axis(L, "the order of axes", given.lengths);
    unsigned seen = 0;
    for (int i = 0; i < given.rank; i++) {
        int64_t axis = from_start(given.lengths[i], rank);
        if (axis >= 1 && axis <= rank) {
            order[i] = (int)axis - 1;
            seen |= 1U << order[i];
        }
    }
    if (given.rank != rank || seen != (1U << rank) - 1)
        raise_format(L, "transpose needs each axis from 1 to %d once, not the axes %s", rank,
                     shape_text(&given).text);
}

int view_transpose(lua_State *L) {
    Array *source = check_array(L, 1), view = *source;
    int rank = view.shape.rank, order[IR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        order[axis] = rank - 1 - axis;
    if (lua_gettop(L) > 2 || !lua_isnoneornil(L, 2))
        check_order(L, rank, order);
    array_transpose(&view, order);
    push_view(L, source, &view);
    return 1;
}
