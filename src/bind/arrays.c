#include "bind/arrays.h"

#include "bind/devices.h"
#include "bind/make.h"
#include "bind/scripts.h"
#include "bind/tables.h"
#include "bind/views.h"
#include "runtime/copy.h"

static void push_shape(lua_State *L, const Shape *shape) {
    push_integers(L, shape->lengths, shape->rank);
}

/* clang-format off */
#define ARRAY_PROPERTIES(X) \
    X(shape,      push_shape,      &array->shape) \
    X(ndim,       lua_pushinteger, array->shape.rank) \
    X(size,       lua_pushinteger, shape_size(&array->shape)) \
    X(nbytes,     lua_pushinteger, (lua_Integer)array_bytes(array)) \
    X(dtype,      lua_pushstring,  dtype_info[array->dtype].name) \
    X(device,     push_device,     array_device(array)) \
    X(contiguous, lua_pushboolean, array_is_contiguous(array))
/* clang-format on */

#define AS_GETTER(field, push, value)           \
    static int get_##field(lua_State *L) {      \
        const Array *array = check_array(L, 1); \
        push(L, value);                         \
        return 1;                               \
    }
ARRAY_PROPERTIES(AS_GETTER)

static int handle_length(lua_State *L) {
    const Array *array = check_array(L, 1);
    if (!array->shape.rank)
        raise_format(L, "an array with no axes has no length: a:item() gives its value");
    lua_pushinteger(L, array->shape.lengths[0]);
    return 1;
}

/* Reads the key at index 2 as a position on the first axis, from 0. */
static bool to_position(lua_State *L, const Array *array, int64_t *position) {
    lua_Integer key;
    if (!to_integer(L, 2, &key) || !array->shape.rank || key < 1 || key > array->shape.lengths[0])
        return false;
    *position = key - 1;
    return true;
}

static Array *push_picked(lua_State *L, Array *array, int64_t position) {
    Array view = *array;
    array_pick(&view, 0, position);
    return push_view(L, array, &view);
}

static int handle_index(lua_State *L) {
    int key_type = lua_type(L, 2);
    if (key_type == LUA_TTABLE || key_type == LUA_TUSERDATA)
        raise_format(L, "an array's index is one integer: write a[i][j], a:slice({first, last}), "
                        "a:take(indices) or a:select(mask)");
    if (key_type != LUA_TNUMBER)
        return object_index(L);
    Array *array = check_array(L, 1);
    int64_t position;
    if (!to_position(L, array, &position))
        lua_pushnil(L);
    else if (array->shape.rank == 1)
        push_element_at(L, array, array->offset + position * array->strides[0]);
    else
        push_picked(L, array, position);
    return 1;
}

static void assign_array(lua_State *L, Array *target, Array *source) {
    Error error;
    ATTEMPT(L, &error, array_assign(live(L, target), live(L, source), &error));
}

/* Once the expression's handle is off the stack, a collection shows whether anything else holds
 * it. If nothing does, `y:assign(y + x)` needs no second array. */
static void assign_expression(lua_State *L, Array *target, int index) {
    Array *given = test_array(L, index), *source = push_view(L, given, given);
    lua_replace(L, index);
    drop_readers_besides(L, target, source);
    Error error;
    ATTEMPT(L, &error, array_assign_last_use(live(L, target), source, &error));
    array_release(source);
}

static void assign_bytes(lua_State *L, Array *target, int index) {
    size_t length;
    const char *bytes = lua_tolstring(L, index, &length);
    if (length != array_bytes(target))
        raise_format(L, "cannot assign %zu bytes to %s of shape %s, which takes %llu", length,
                     dtype_info[target->dtype].name, shape_text(&target->shape).text,
                     (unsigned long long)array_bytes(target));
    Error error;
    ATTEMPT(L, &error, array_upload(live(L, target), bytes, &error));
}

static void assign(lua_State *L, Array *target, int index) {
    Array *source = test_array(L, index);
    if (source && live(L, source)->buffer->pending && live(L, target)->buffer->reader_count) {
        assign_expression(L, target, index);
        return;
    }
    drop_dead_readers(L, target);
    if (source) {
        assign_array(L, target, source);
    } else if (lua_istable(L, index)) {
        /* The whole table is read first, so that a bad one changes nothing. */
        source = push_array_from_table(L, index, &target->dtype);
        assign_array(L, target, source);
        array_release(source);
    } else if (lua_type(L, index) == LUA_TSTRING) {
        assign_bytes(L, target, index);
    } else {
        IrScalar element = check_element(L, index, target->dtype);
        Error error;
        ATTEMPT(L, &error, array_fill(live(L, target), element, &error));
    }
}

static _Noreturn void raise_bad_key(lua_State *L, const Array *array) {
    lua_Integer key;
    if (test_array(L, 2))
        raise_format(L, "an array's index is one integer: for a mask write "
                        "a:assign(gpu.where(mask, value, a))");
    if (!to_integer(L, 2, &key))
        raise_expected(L, 2, "an array's index", "an integer");
    raise_format(L, "index %lld is out of bounds for shape %s", key,
                 shape_text(&array->shape).text);
}

static int handle_newindex(lua_State *L) {
    Array *array = check_array(L, 1);
    int64_t position;
    if (!to_position(L, array, &position))
        raise_bad_key(L, array);
    /* Only assign() takes a string, for bytes: here it is more likely a number left as text. */
    int type = lua_type(L, 3);
    if (type == LUA_TSTRING || (array->shape.rank == 1 && type != LUA_TUSERDATA)) {
        IrScalar element = check_element(L, 3, array->dtype);
        int64_t offset = array->offset + position * array->strides[0];
        drop_dead_readers(L, array);
        Error error;
        ATTEMPT(L, &error, array_set(live(L, array), offset, element, &error));
        return 0;
    }
    lua_settop(L, 3);
    Array *row = push_picked(L, array, position);
    assign(L, row, 3);
    array_release(row);
    return 0;
}

static int handle_assign(lua_State *L) {
    assign(L, check_array(L, 1), 2);
    lua_settop(L, 1);
    return 1;
}

static int handle_eval(lua_State *L) {
    evaluated(L, check_array(L, 1));
    lua_settop(L, 1);
    return 1;
}

static int handle_item(lua_State *L) {
    Array *array = check_array(L, 1);
    if (shape_size(&array->shape) != 1)
        raise_format(L, "item needs an array of one element, not of shape %s",
                     shape_text(&array->shape).text);
    push_element_at(L, array, array->offset);
    return 1;
}

static int handle_totable(lua_State *L) {
    push_table_from_array(L, check_array(L, 1));
    return 1;
}

static int handle_tobytes(lua_State *L) {
    Array *array = check_array(L, 1);
    size_t length = array_bytes(array);
    collect_before_string(L, length);
    evaluated(L, array);
    /* Lua runs no finaliser until it has made its copy. */
    bool is_ready = array_is_on_host(array) && array_is_contiguous(array);
    array = is_ready ? readable(L, array) : push_on_host(L, array, true);
    lua_pushlstring(L, length ? array_host_address(array, array->offset) : "", length);
    if (!is_ready)
        array_release(array);
    return 1;
}

static int handle_tostring(lua_State *L) {
    const Array *array = object_check(L, 1, CLASS_ARRAY);
    if (!array->buffer) {
        lua_pushliteral(L, "array(freed)");
        return 1;
    }
    script_push(L, SCRIPT_FORMAT);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    return 1;
}

static int handle_free(lua_State *L) {
    array_release(object_check(L, 1, CLASS_ARRAY));
    return 0;
}

static int handle_collect(lua_State *L) {
    const State *state = state_get(L);
    Array *array = object_test(L, state, 1, CLASS_ARRAY);
    if (array)
        array_release(array);
    /* What our own collections release is about to be reused. */
    for (Device *device = state->runtime.devices; device && !state->runtime.is_collecting;
         device = device->next)
        pool_rest(device);
    return 0;
}

void arrays_open(lua_State *L) {
#define AS_PROPERTY(field, ...) {#field, get_##field},
    static const luaL_Reg properties[] = {ARRAY_PROPERTIES(AS_PROPERTY){NULL, NULL}};
    static const luaL_Reg metamethods[] = {
        {"__close", handle_free},
        {"__gc", handle_collect},
        {"__index", handle_index},
        {"__len", handle_length},
        {"__newindex", handle_newindex},
        {"__tostring", handle_tostring},
        {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"assign", handle_assign},
        {"astype", make_astype},
        {"clone", make_clone},
        {"free", handle_free},
        {"item", handle_item},
        {"reshape", view_reshape},
        {"slice", view_slice},
        {"to", make_to},
        {"tobytes", handle_tobytes},
        {"totable", handle_totable},
        {"transpose", view_transpose},
        {"eval", handle_eval},
        {NULL, NULL},
    };
    state_add_class(L, CLASS_ARRAY,
                    &(ClassDefinition){"gpu.array", metamethods, methods, properties});
}
