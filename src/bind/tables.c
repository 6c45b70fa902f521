#include "bind/tables.h"

#include "bind/devices.h"

#include <limits.h>

/* An array with no elements takes no memory, so nothing else bounds the work of walking its rows.
 */
enum { MOST_EMPTY_ROWS = 1 << 24 };

static void check_walkable(lua_State *L, const Shape *shape) {
    int64_t items = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t length = shape->lengths[axis];
        if (length > INT_MAX || (!length && items > MOST_EMPTY_ROWS))
            raise_format(L, "shape %s is too large for a table", shape_text(shape).text);
        items *= length;
    }
}

typedef struct {
    Array *array;
    char *next;
    bool infers_dtype;
    lua_Integer path[IR_MAX_RANK];
} Reader;

static _Noreturn void raise_at(lua_State *L, const Reader *reader, int depth, const char *problem) {
    lua_pushstring(L, depth ? "bad table at " : "bad value");
    for (int axis = 0; axis < depth; axis++) {
        lua_pushfstring(L, "[%I]", reader->path[axis]);
        lua_concat(L, 2);
    }
    raise_format(L, "%s: %s", lua_tostring(L, -1), problem);
}

/* Whether the value atop the stack is a table, once an array there has been replaced with one. */
static bool top_is_row(lua_State *L) {
    Array *array = test_array(L, -1);
    if (array) {
        push_table_from_array(L, array);
        lua_remove(L, -2);
    }
    return lua_istable(L, -1);
}

/* Follows first items down from the value atop the stack, and replaces it with the one it ends at.
 */
static Shape measure(lua_State *L) {
    Shape shape = {0};
    while (top_is_row(L)) {
        if (shape.rank == IR_MAX_RANK)
            raise_format(L, "the table is cyclic, or nested more deeply than an array's %d axes",
                         IR_MAX_RANK);
        lua_Integer length = list_length(L, -1);
        if (length < 0)
            raise_format(L, "an array is made from lists, and this table is not one");
        shape.lengths[shape.rank++] = length;
        if (!length)
            break;
        lua_geti(L, -1, 1);
        lua_remove(L, -2);
    }
    Error error;
    if (!shape_check(&shape, &error))
        raise_error(L, &error);
    check_walkable(L, &shape);
    return shape;
}

static double exact_float(lua_State *L, int64_t integer) {
    double number = (double)integer;
    if (number >= 0x1p63 || (int64_t)number != integer)
        raise_format(L, "the table mixes floats with %lld, which f64 would round: give a dtype",
                     (long long)integer);
    return number;
}

/* The first float makes floats of the integers so far. The two types have one size. */
static void switch_to_floats(lua_State *L, Reader *reader) {
    for (IrScalar *element = array_host_address(reader->array, 0); (char *)element < reader->next;
         element++)
        element->f64 = exact_float(L, element->i64);
    reader->array->dtype = DTYPE_F64;
}

static void infer_from_top(lua_State *L, Reader *reader) {
    Dtype dtype = reader->array->dtype;
    if (lua_isinteger(L, -1)) {
        if (dtype == DTYPE_F64)
            exact_float(L, lua_tointeger(L, -1));
    } else if (dtype == DTYPE_I64 && lua_type(L, -1) == LUA_TNUMBER) {
        switch_to_floats(L, reader);
    }
}

static _Noreturn void raise_bad_element(lua_State *L, const Reader *reader) {
    raise_at(L, reader, reader->array->shape.rank,
             lua_istable(L, -1) ? "it is ragged: expected an element, got a table"
                                : element_problem(L, -1, reader->array->dtype));
}

static inline void read_element(lua_State *L, Reader *reader) {
    if (reader->infers_dtype)
        infer_from_top(L, reader);
    Dtype dtype = reader->array->dtype;
    IrScalar element;
    if (!to_element(L, -1, dtype, &element) ||
        (dtype == DTYPE_BOOL && reader->infers_dtype && !lua_isboolean(L, -1)))
        raise_bad_element(L, reader);
    element_store(reader->next, dtype_info[dtype].size, element);
    reader->next += dtype_info[dtype].size;
}

static void read_row(lua_State *L, Reader *reader, int axis) {
    const Shape *shape = &reader->array->shape;
    lua_Integer length = shape->lengths[axis];
    if (!top_is_row(L))
        raise_at(
            L, reader, axis,
            lua_pushfstring(L, "it is ragged: expected a table, got %s", describe_value(L, -1)));
    lua_Integer found = list_length(L, -1);
    if (found != length)
        raise_at(L, reader, axis,
                 lua_pushfstring(L, "it is ragged: expected a list of length %I, got %I", length,
                                 found < 0 ? 0 : found));
    int row = lua_gettop(L);
    for (lua_Integer i = 1; i <= length; i++) {
        reader->path[axis] = i;
        lua_geti(L, row, i);
        if (axis + 1 < shape->rank)
            read_row(L, reader, axis + 1);
        else
            read_element(L, reader);
        lua_settop(L, row);
    }
}

Array *push_array_from_table(lua_State *L, int index, const Dtype *dtype) {
    luaL_checkstack(L, IR_MAX_RANK + LUA_MINSTACK, NULL);
    lua_pushvalue(L, index);
    Shape shape = measure(L);
    Dtype first_dtype = dtype ? *dtype : natural_dtype(L, -1);
    lua_pop(L, 1);

    Array *array = push_new_array(L, host_device(L), first_dtype, &shape);
    Reader reader = {array, array->buffer->memory.handle, .infers_dtype = !dtype};
    lua_pushvalue(L, index);
    if (shape.rank)
        read_row(L, &reader, 0);
    else
        read_element(L, &reader);
    lua_pop(L, 1);
    return array;
}

static void push_row(lua_State *L, const Array *array, int axis, int64_t offset) {
    int length = (int)array->shape.lengths[axis];
    lua_createtable(L, length, 0);
    for (lua_Integer i = 1; i <= length; i++, offset += array->strides[axis]) {
        if (axis + 1 < array->shape.rank)
            push_row(L, array, axis + 1, offset);
        else
            push_element(L, array->dtype, array_host_address(array, offset));
        lua_rawseti(L, -2, i);
    }
}

void push_table_from_array(lua_State *L, Array *array) {
    luaL_checkstack(L, IR_MAX_RANK + LUA_MINSTACK, NULL);
    check_walkable(L, &array->shape);
    Array *on_host = push_on_host(L, array, false);
    if (on_host->shape.rank)
        push_row(L, on_host, 0, on_host->offset);
    else
        push_element(L, on_host->dtype, array_host_address(on_host, on_host->offset));
    array_release(on_host);
    lua_remove(L, -2);
}
