#include "bind/handles.h"

#include "bind/devices.h"
#include "runtime/copy.h"

Array *push_empty_handle(lua_State *L) {
    Array *array = object_push_new(L, CLASS_ARRAY, sizeof *array, 0);
    *array = (Array){0};
    return array;
}

Array *push_new_array(lua_State *L, Device *device, Dtype dtype, const Shape *shape) {
    Array *array = push_empty_handle(L);
    uint64_t bytes = (uint64_t)shape_size(shape) * dtype_info[dtype].size;
    if (!pool_has(device, bytes))
        collect_if_due(L, bytes);
    Error error;
    ATTEMPT(L, &error, array_create(array, device, dtype, shape, &error));
    return array;
}

Array *push_view(lua_State *L, Array *source, const Array *view) {
    Array *array = push_empty_handle(L);
    array_retain(live(L, source));
    *array = *view;
    return array;
}

Array *push_copy(lua_State *L, Array *source, Device *device, Dtype dtype) {
    Array *copy = push_new_array(L, device, dtype, &source->shape);
    Error error;
    ATTEMPT(L, &error, array_assign(copy, live(L, source), &error));
    return copy;
}

Array *push_on_host(lua_State *L, Array *source, bool contiguous) {
    if (array_is_on_host(live(L, source)) && (!contiguous || array_is_contiguous(source)))
        return push_view(L, source, source);
    return push_copy(L, source, host_device(L), source->dtype);
}

Array *move_to_device(lua_State *L, Array *array, Device *device) {
    if (array_device(array) == device)
        return array;
    Array *moved = push_copy(L, array, device, array->dtype);
    array_release(array);
    lua_remove(L, -2);
    return moved;
}

void prepare_arrays(lua_State *L, const Kernel *kernel, const Array *const *arrays,
                    Binding *bindings) {
    (void)L;
    for (uint32_t i = 0; i < kernel->ir->signature.binding_count; i++)
        if (arrays[i] && arrays[i]->buffer)
            bindings[i].memory = arrays[i]->buffer->memory;
}
