#include "bind/handles.h"

#include "bind/devices.h"
#include "runtime/copy.h"
#include "runtime/hazard.h"
#include "runtime/work.h"

Array *push_empty_handle(lua_State *L) {
    Array *array = object_push_new(L, CLASS_ARRAY, sizeof *array, 0);
    array->buffer = NULL;
    array->dtype = DTYPE_BOOL;
    array->offset = array->shape.rank = 0;
    return array;
}

void make_room(lua_State *L, const Device *device, uint64_t bytes) {
    if (device->backend->host_memory)
        collect_young(L, bytes);
    collect_if_due(L, pool_has(device, bytes) ? 0 : bytes);
}

void evaluate_pending(lua_State *L, Array *array) {
    make_room(L, array_device(array), array->buffer->size);
    Error error;
    ATTEMPT(L, &error, buffer_before_read(live(L, array)->buffer, &error));
}

static bool has_lasting_readers(const Array *array, const Array *last) {
    const Buffer *buffer = array->buffer;
    return buffer && buffer->reader_count &&
           !(last && buffer_readers_end_with(buffer, last->buffer));
}

void drop_readers_besides(lua_State *L, const Array *array, const Array *last) {
    if (array->buffer && array->buffer->reader_count)
        collect_young(L, buffer_protection_cost(array->buffer));
    if (has_lasting_readers(array, last))
        collect_if_it_pays(L, buffer_protection_cost(array->buffer));
}

Array *push_new_array(lua_State *L, Device *device, Dtype dtype, const Shape *shape) {
    Array *array = push_empty_handle(L);
    make_room(L, device, (uint64_t)shape_size(shape) * dtype_info[dtype].size);
    Error error;
    ATTEMPT(L, &error, array_create(array, device, dtype, shape, &error));
    return array;
}

void clear_for_script(lua_State *L, Array *array) {
    Error error;
    if (state_runtime(L)->settings.limits.checked_only)
        ATTEMPT(L, &error, array_fill(array, (IrScalar){0}, &error));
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

Array *readable(lua_State *L, Array *array) {
    Error error;
    if (!buffer_await(array->buffer, false, &error))
        raise_error(L, &error);
    return array;
}

Array *push_on_host(lua_State *L, Array *source, bool contiguous) {
    if (array_is_on_host(evaluated(L, source)) && (!contiguous || array_is_contiguous(source)))
        return push_view(L, readable(L, source), source);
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

void push_element_at(lua_State *L, Array *array, int64_t offset) {
    if (array_is_on_host(evaluated(L, array))) {
        push_element(L, array->dtype, array_host_address(readable(L, array), offset));
        return;
    }
    IrScalar element;
    Error error;
    if (!array_get(array, offset, &element, &error))
        raise_error(L, &error);
    push_element(L, array->dtype, &element);
}

void add_array_functions(lua_State *L, const luaL_Reg *functions) {
    int state = lua_gettop(L);
    state_add_functions(L, functions);
    for (; functions->name; functions++) {
        lua_getfield(L, state - 1, functions->name);
        state_set_method(L, state, CLASS_ARRAY, functions->name);
    }
}

static bool is_written(const Kernel *kernel, uint32_t binding) {
    return kernel->accesses[binding] == BINDING_WRITTEN;
}

static bool settle_hazards(const Kernel *kernel, const Array *const *arrays, Binding *bindings,
                           Error *error) {
    for (uint32_t i = 0; i < kernel->ir->signature.binding_count; i++) {
        Buffer *buffer = arrays[i] ? arrays[i]->buffer : NULL;
        if (!buffer)
            continue;
        if (!(is_written(kernel, i) ? buffer_before_write : buffer_before_read)(buffer, error))
            return false;
        bindings[i].memory = buffer->memory;
    }
    return true;
}

void prepare_arrays(lua_State *L, const Kernel *kernel, const Array *const *arrays,
                    Binding *bindings) {
    bool has_hazard = false;
    for (uint32_t i = 0; i < kernel->ir->signature.binding_count; i++) {
        const Buffer *buffer = arrays[i] ? arrays[i]->buffer : NULL;
        if (!buffer)
            continue;
        bindings[i].memory = buffer->memory;
        if (buffer->pending) {
            has_hazard = true;
            make_room(L, buffer->device, buffer->size);
        } else if (buffer->reader_count && is_written(kernel, i)) {
            has_hazard = true;
            drop_dead_readers(L, arrays[i]);
        }
    }
    Error error;
    if (has_hazard)
        ATTEMPT(L, &error, settle_hazards(kernel, arrays, bindings, &error));
}
