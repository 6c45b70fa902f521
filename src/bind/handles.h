/* handles.h: the userdata that own arrays. */
#ifndef LUAGPU_BIND_HANDLES_H
#define LUAGPU_BIND_HANDLES_H

#include "bind/values.h"
#include "runtime/kernel.h"

/* Raises if the array was freed. Its type and shape stay readable even then. */
static inline Array *live(lua_State *L, Array *array) {
    if (!array->buffer)
        raise_format(L, "this array was freed");
    return array;
}

static inline Array *test_array(lua_State *L, int index) {
    return object_test(L, state_get(L), index, CLASS_ARRAY);
}

static inline Array *check_array(lua_State *L, int index) {
    return live(L, object_check(L, index, CLASS_ARRAY));
}

/* A handle that owns nothing yet. */
Array *push_empty_handle(lua_State *L);

/* Its contents are undefined. */
Array *push_new_array(lua_State *L, Device *device, Dtype dtype, const Shape *shape);

/* `view` was made from `source`. */
Array *push_view(lua_State *L, Array *source, const Array *view);

Array *push_copy(lua_State *L, Array *source, Device *device, Dtype dtype);

/* A handle on the elements, in the host's memory, that no script can free. The caller releases it,
 * so as not to leave that to the collector. */
Array *push_on_host(lua_State *L, Array *source, bool contiguous);

/* Replaces the new array atop the stack with one on `device`, unless it is there already. */
Array *move_to_device(lua_State *L, Array *array, Device *device);

/* Comes before each launch. `arrays` has an array or NULL for each of the kernel's bindings. It may
 * run finalisers, so the caller checks afterwards that none was freed. */
void prepare_arrays(lua_State *L, const Kernel *kernel, const Array *const *arrays,
                    Binding *bindings);

#endif
