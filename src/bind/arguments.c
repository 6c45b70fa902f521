#include "bind/arguments.h"

#include <inttypes.h>

/* Far more than any device has, and small enough for sums not to overflow. */
#define MOST_LOCAL_BYTES (UINT64_C(1) << 48)

/* A parameter, or a member within one. */
typedef struct Path {
    const struct Path *outer;
    const IrParameter *parameter;
    int position; /* from 1 */
} Path;

static const char *name_of(const IrParameter *parameter) {
    return parameter->name ? parameter->name : "";
}

/* Pushes a name such as "light.colour[2]", and gives the number of the argument that it is in. */
static int push_path(lua_State *L, const Path *path) {
    if (!path->outer) {
        lua_pushstring(L, name_of(path->parameter));
        return path->position;
    }
    int argument = push_path(L, path->outer);
    if (path->parameter->name)
        lua_pushfstring(L, ".%s", path->parameter->name);
    else
        lua_pushfstring(L, "[%d]", path->position);
    lua_concat(L, 2);
    return argument;
}

static _Noreturn PRINTF_LIKE(4, 5) void raise_bad_argument(lua_State *L, const Arguments *arguments,
                                                           const Path *path, const char *format,
                                                           ...) {
    Error problem;
    va_list values;
    va_start(values, format);
    error_set_list(&problem, ERROR_USAGE, format, values);
    va_end(values);
    int argument = push_path(L, path);
    raise_format(L, "bad argument #%d to kernel '%s': parameter '%s' (%s): %s", argument,
                 arguments->kernel->ir->name, lua_tostring(L, -1), path->parameter->type_name,
                 problem.message);
}

static void read_array(lua_State *L, const State *state, int index, const Path *path,
                       Arguments *arguments) {
    const IrParameter *parameter = path->parameter;
    const Array *array = object_test(L, state, index, CLASS_ARRAY);
    if (!array || (!parameter->any_dtype && array->dtype != parameter->dtype))
        raise_bad_argument(L, arguments, path, "expected an array%s%s, got %s",
                           parameter->any_dtype ? "" : " of ",
                           parameter->any_dtype ? "" : dtype_info[parameter->dtype].name,
                           describe_value(L, index));
    if (!array->buffer)
        raise_bad_argument(L, arguments, path, "this array was freed");
    if (!array_is_contiguous(array))
        raise_bad_argument(L, arguments, path,
                           "this view is not contiguous, as a C kernel needs: clone() it first");
    if (arguments->device && arguments->device != array_device(array))
        raise_bad_argument(L, arguments, path,
                           "this array is on the device %s, but '%s' is on %s: move one with :to()",
                           array_device(array)->id, name_of(arguments->arrays[0].parameter),
                           arguments->device->id);

    Binding binding = array_span(array);
    unsigned alignment = arguments->kernel->alignments[parameter->slot];
    if (binding.offset & (alignment - 1))
        raise_bad_argument(L, arguments, path,
                           "this view starts at byte %" PRIu64
                           ", and the kernel needs it aligned to %u bytes: clone() it first",
                           binding.offset, alignment);
    arguments->bindings[parameter->slot] = binding;
    arguments->device = array_device(array);
    arguments->arrays[arguments->array_count++] = (ArrayArgument){array, parameter};
}

static void read_local(lua_State *L, int index, const Path *path, Arguments *arguments) {
    lua_Integer count;
    if (!to_integer(L, index, &count) || count < 0)
        raise_bad_argument(L, arguments, path, "expected a count of elements, got %s",
                           describe_value(L, index));
    uint64_t size;
    if (__builtin_mul_overflow(count, path->parameter->element_size, &size) ||
        size > MOST_LOCAL_BYTES)
        raise_bad_argument(L, arguments, path, "%lld elements cannot fit in shared memory", count);
    arguments->bindings[path->parameter->slot] = (Binding){.size = size};
}

static size_t count_keys(lua_State *L, int table, size_t most) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        if (++count == most) {
            lua_pop(L, 2);
            break;
        }
    return count;
}

static void read_group(lua_State *L, const State *state, int table, const Path *path,
                       Arguments *arguments);

static inline void read_value(lua_State *L, const State *state, int index, const Path *path,
                              Arguments *arguments) {
    const IrParameter *parameter = path->parameter;
    switch (parameter->kind) {
    case IR_PARAMETER_SCALAR:
        if (!to_element(L, index, parameter->dtype, &arguments->scalars[parameter->slot]))
            raise_bad_argument(L, arguments, path, "%s",
                               element_problem(L, index, parameter->dtype));
        break;
    case IR_PARAMETER_ARRAY: read_array(L, state, index, path, arguments); break;
    case IR_PARAMETER_LOCAL: read_local(L, index, path, arguments); break;
    case IR_PARAMETER_GROUP: read_group(L, state, index, path, arguments); break;
    }
}

static void read_group(lua_State *L, const State *state, int table, const Path *path,
                       Arguments *arguments) {
    size_t count = path->parameter->members.count;
    if (!lua_istable(L, table))
        raise_bad_argument(L, arguments, path, "expected a table of %zu members, got %s", count,
                           describe_value(L, table));
    for (size_t i = 0; i < count; i++) {
        const IrParameter *member = &path->parameter->members.items[i];
        int top = lua_gettop(L), arrays_before = arguments->array_count;
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        if (lua_geti(L, table, (lua_Integer)i + 1) == LUA_TNIL && member->name)
            lua_getfield(L, table, member->name);
        read_value(L, state, lua_gettop(L), &(Path){path, member, (int)i + 1}, arguments);
        if (arguments->array_count == arrays_before)
            lua_settop(L, top);
    }
    if (count_keys(L, table, count + 1) > count)
        raise_bad_argument(L, arguments, path, "it has %zu members, and the table has more", count);
}

static _Noreturn void raise_wrong_count(lua_State *L, const IrKernel *kernel, int count) {
    luaL_Buffer names;
    luaL_buffinit(L, &names);
    LIST_EACH (parameter, &kernel->signature.parameters) {
        luaL_addstring(&names, luaL_bufflen(&names) ? ", " : "");
        luaL_addstring(&names, name_of(parameter));
    }
    luaL_pushresult(&names);
    size_t expected = kernel->signature.parameters.count;
    const char *list = lua_tostring(L, -1);
    const char *missing = (size_t)count < expected
                              ? lua_pushfstring(L, ": '%s' is missing",
                                                name_of(&kernel->signature.parameters.items[count]))
                              : "";
    raise_format(L, "kernel '%s' takes %zu argument%s (%s), but got %d%s", kernel->name, expected,
                 expected == 1 ? "" : "s", list, count, missing);
}

void arguments_read(lua_State *L, int first, int count, const Kernel *kernel,
                    Arguments *arguments) {
    const State *state = state_get(L);
    const IrSignature *signature = &kernel->ir->signature;
    if ((size_t)count != signature->parameters.count)
        raise_wrong_count(L, kernel->ir, count);
    arguments->kernel = kernel;
    arguments->device = NULL;
    arguments->array_count = 0;
    for (int i = 0; i < count; i++)
        read_value(L, state, first + i, &(Path){NULL, &signature->parameters.items[i], i + 1},
                   arguments);
}

void arguments_prepare(lua_State *L, Arguments *arguments) {
    const Array *arrays[IR_MAX_BINDINGS];
    for (uint32_t i = 0; i < arguments->kernel->ir->signature.binding_count; i++)
        arrays[i] = NULL;
    for (int i = 0; i < arguments->array_count; i++)
        arrays[arguments->arrays[i].parameter->slot] = arguments->arrays[i].array;
    prepare_arrays(L, arguments->kernel, arrays, arguments->bindings);
}

bool arguments_are_live(const Arguments *arguments, Error *error) {
    for (int i = 0; i < arguments->array_count; i++)
        if (!arguments->arrays[i].array->buffer)
            return error_set(error, ERROR_USAGE,
                             "cannot launch kernel '%s': the array for '%s' was freed",
                             arguments->kernel->ir->name, name_of(arguments->arrays[i].parameter));
    return true;
}

/* A pointer to vectors or structs counts in those. */
static uint64_t elements_seen(const ArrayArgument *argument) {
    uint64_t size = argument->parameter->element_size;
    return size > dtype_info[argument->array->dtype].size
               ? array_bytes(argument->array) / size
               : (uint64_t)shape_size(&argument->array->shape);
}

static bool find_shared_size(const Arguments *arguments, uint64_t *size, Error *error) {
    const bool *uses_axis = arguments->kernel->ir->uses_axis;
    if (uses_axis[1] || uses_axis[2])
        return error_set(error, ERROR_USAGE, "it reads a y or z index");
    if (!arguments->array_count)
        return error_set(error, ERROR_USAGE, "it takes no array");
    const ArrayArgument *first = &arguments->arrays[0];
    *size = elements_seen(first);
    for (const ArrayArgument *other = first + 1; other < first + arguments->array_count; other++)
        if (elements_seen(other) != *size)
            return error_set(
                error, ERROR_USAGE, "'%s' has %" PRIu64 " elements and '%s' has %" PRIu64,
                name_of(first->parameter), *size, name_of(other->parameter), elements_seen(other));
    return true;
}

bool arguments_imply_shape(const Arguments *arguments, LaunchConfig *config, Error *error) {
    uint64_t size = 0;
    if (!find_shared_size(arguments, &size, error))
        return config_ask_for_shape(arguments->kernel->ir->name, error);
    config->threads = (Extent){1, {size, 1, 1}};
    return true;
}
