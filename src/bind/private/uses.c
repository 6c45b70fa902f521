/* uses.c: which arrays a launch would use, and how. */
#include "bind/arguments.h"
#include "bind/devices.h"
#include "bind/functions.h"
#include "bind/kernels.h"
#include "bind/modules.h"
#include "bind/private/private.h"

/* The arrays are by binding, and NULL where a binding is not of one. */
static bool is_only_written(const Array *array, const IrKernel *kernel,
                            const Array *const *arrays) {
    bool is_written = false;
    LIST_EACH (entry, &kernel->objects) {
        const IrObject *object = *entry;
        const Array *bound = object->binding < 0 ? NULL : arrays[object->binding];
        if (bound && bound->buffer == array->buffer && object->is_read)
            return false;
        is_written |= bound == array && object->is_written;
    }
    return is_written;
}

/* Reading a launch leaves each of its arrays somewhere on the stack. */
static void push_uses(lua_State *L, const IrKernel *kernel, const Array *const *arrays) {
    int top = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    for (int index = 1; index <= top; index++) {
        const Array *array = test_array(L, index);
        if (!array)
            continue;
        lua_pushvalue(L, index);
        lua_pushboolean(L, is_only_written(array, kernel, arrays));
        lua_rawset(L, top + 1);
    }
}

static void push_written_variables(lua_State *L, const Kernel *kernel, Device *device) {
    lua_newtable(L);
    LIST_EACH (variable, &kernel->variables) {
        if (!(*variable)->is_written)
            continue;
        variable_show(L, push_empty_handle(L), kernel->module, (*variable)->global, device);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
}

static int uses_of_function(lua_State *L) {
    Inputs inputs = {0};
    push_uses(L, function_fit(L, &inputs)->ir, inputs.arrays);
    return 1;
}

static int arrays_used(lua_State *L) {
    if (object_test(L, state_get(L), 1, CLASS_FUNCTION))
        return uses_of_function(L);
    const Kernel *kernel = check_kernel(L);
    Arguments arguments;
    arguments_read(L, 3, lua_gettop(L) - 2, kernel, &arguments);
    const Array *arrays[IR_MAX_BINDINGS] = {0};
    for (int i = 0; i < arguments.array_count; i++)
        arrays[arguments.arrays[i].parameter->slot] = arguments.arrays[i].array;
    push_uses(L, kernel->ir, arrays);
    push_written_variables(L, kernel, arguments.device ? arguments.device : default_device(L));
    return 2;
}

const luaL_Reg use_functions[] = {{"arrays_used", arrays_used}, {NULL, NULL}};
