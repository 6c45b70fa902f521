/* handles.h: the userdata that own arrays. */
#ifndef LUAGPU_BIND_HANDLES_H
#define LUAGPU_BIND_HANDLES_H

#include "bind/collector.h"
#include "bind/values.h"
#include "runtime/kernel.h"

/* Raises if the array was freed. Its type and shape stay readable even then. */
static inline Array *live(lua_State *L, Array *array) {
    if (!array->buffer)
        raise_format(L, "this array was freed");
    if (buffer_is_reclaimed(array->buffer))
        raise_format(L, RECLAIMED_MESSAGE);
    return array;
}

static inline Array *test_array(lua_State *L, int index) {
    return object_test(L, state_get(L), index, CLASS_ARRAY);
}

static inline Array *check_array(lua_State *L, int index) {
    return live(L, object_check(L, index, CLASS_ARRAY));
}

/* These three may collect, and so run finalisers. The first comes before an array is made. */
void make_room(lua_State *L, const Device *device, uint64_t bytes);
void evaluate_pending(lua_State *L, Array *array);
/* Comes before a write, which must otherwise preserve expressions that nothing can reach.
 * `last` may be NULL, or is an expression that will be released once it has been written. */
void drop_readers_besides(lua_State *L, const Array *array, const Array *last);

static inline void drop_dead_readers(lua_State *L, const Array *array) {
    if (array->buffer && array->buffer->reader_count)
        drop_readers_besides(L, array, NULL);
}

/* Gives a live array that has memory. */
static inline Array *evaluated(lua_State *L, Array *array) {
    if (live(L, array)->buffer->pending)
        evaluate_pending(L, array);
    return array;
}

/* Gives an evaluated array on the host, once no stream is writing it. */
Array *readable(lua_State *L, Array *array);

/* A handle that owns nothing yet. */
Array *push_empty_handle(lua_State *L);

/* Its contents are undefined. */
Array *push_new_array(lua_State *L, Device *device, Dtype dtype, const Shape *shape);

/* Comes before one of our scripts fills a new array. A script that the host distrusts could change
 * what ours calls, and so see the memory as it was. */
void clear_for_script(lua_State *L, Array *array);

/* `view` was made from `source`. */
Array *push_view(lua_State *L, Array *source, const Array *view);

Array *push_copy(lua_State *L, Array *source, Device *device, Dtype dtype);

/* A handle on the elements, in the host's memory, that no script can free. The caller releases it,
 * so as not to leave that to the collector. */
Array *push_on_host(lua_State *L, Array *source, bool contiguous);

/* Replaces the new array atop the stack with one on `device`, unless it is there already. */
Array *move_to_device(lua_State *L, Array *array, Device *device);

/* Pushes one element as a Lua value. */
void push_element_at(lua_State *L, Array *array, int64_t offset);

/* For luaopen_gpu: each is both a function of the module and a method of arrays. */
void add_array_functions(lua_State *L, const luaL_Reg *functions);

/* Comes before each launch. `arrays` has an array or NULL for each of the kernel's bindings. It may
 * run finalisers, so the caller checks afterwards that none was freed. */
void prepare_arrays(lua_State *L, const Kernel *kernel, const Array *const *arrays,
                    Binding *bindings);

#endif
