#include "runtime/copy.h"

#include "runtime/copy_kernel.h"
#include "runtime/element.h"

static void swap_axes(Array *array, int first, int second) {
    int order[IR_MAX_RANK];
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        order[axis] = axis == first ? second : axis == second ? first : axis;
    array_transpose(array, order);
}

static void reverse_axis(Array *array, int axis) {
    int64_t length = array->shape.lengths[axis];
    array_slice(array, axis, length - 1, length, -1);
}

static bool continues_axis(const Array *array, int axis) {
    return array->strides[axis - 1] == array->strides[axis] * array->shape.lengths[axis];
}

static void join_axis(Array *array, int axis) {
    array->shape.lengths[axis] *= array->shape.lengths[axis - 1];
    array_pick(array, axis - 1, 0);
}

/* Rewrites two views of one shape so that they pair the same elements with the fewest axes, and so
 * that `to` is walked forward through memory. */
static void simplify_pair(Array *to, Array *from) {
    for (int axis = to->shape.rank - 1; axis >= 0; axis--) {
        if (to->shape.lengths[axis] == 1) {
            array_pick(to, axis, 0);
            array_pick(from, axis, 0);
        } else if (to->strides[axis] < 0) {
            reverse_axis(to, axis);
            reverse_axis(from, axis);
        }
    }
    for (int sorted = 1; sorted < to->shape.rank; sorted++)
        for (int axis = sorted; axis > 0 && to->strides[axis - 1] < to->strides[axis]; axis--) {
            swap_axes(to, axis - 1, axis);
            swap_axes(from, axis - 1, axis);
        }
    for (int axis = to->shape.rank - 1; axis > 0; axis--)
        if (continues_axis(to, axis) && continues_axis(from, axis)) {
            join_axis(to, axis);
            join_axis(from, axis);
        }
}

static bool may_overlap(const Array *first, const Array *second) {
    if (first->buffer != second->buffer)
        return false;
    Binding one = array_span(first), other = array_span(second);
    return one.offset < other.offset + other.size && other.offset < one.offset + one.size;
}

/* For contiguous arrays of one type and size that are on one device, or of which one is on the
 * host. */
static bool copy_bytes(const Array *to, const Array *from, Error *error) {
    Device *target = array_device(to), *source = array_device(from);
    if (target == source)
        return target->backend->copy(target->queue, array_span(to), array_span(from), error);
    if (array_is_on_host(from))
        return target->backend->upload(target->queue, array_span(to),
                                       array_host_address(from, from->offset), error);
    return source->backend->download(source->queue, array_host_address(to, to->offset),
                                     array_span(from), error);
}

static bool assign_by_way_of(Device *device, const Array *to, const Array *from, Error *error) {
    Array between;
    bool done =
        array_copy(&between, from, device, from->dtype, error) && array_assign(to, &between, error);
    array_release(&between);
    return done;
}

bool array_assign(const Array *to, const Array *from, Error *error) {
    Array target = *to, source = *from;
    if (!array_broadcast(&source, &to->shape, error))
        return false;
    if (!shape_size(&to->shape))
        return true;
    if (may_overlap(to, from))
        return assign_by_way_of(array_device(to), to, from, error);

    simplify_pair(&target, &source);
    bool same_bytes =
        to->dtype == from->dtype && array_is_contiguous(&target) && array_is_contiguous(&source);
    if (array_device(to) == array_device(from))
        return same_bytes ? copy_bytes(&target, &source, error)
                          : copy_kernel_run(&target, &source, error);

    if (!array_is_on_host(to) && !array_is_on_host(from)) {
        Device *host = runtime_host(array_device(to)->runtime, error);
        return host && assign_by_way_of(host, to, from, error);
    }
    if (same_bytes)
        return copy_bytes(&target, &source, error);
    /* Only contiguous elements can cross: gather them before, and spread or convert them after. */
    return assign_by_way_of(array_device(array_is_contiguous(from) ? to : from), to, from, error);
}

bool array_copy(Array *copy, const Array *from, Device *device, Dtype dtype, Error *error) {
    if (array_create(copy, device, dtype, &from->shape, error) && array_assign(copy, from, error))
        return true;
    array_release(copy);
    return false;
}

bool array_fill(const Array *array, IrScalar element, Error *error) {
    Device *device = array_device(array);
    Binding span = array_span(array);
    if (!span.size)
        return true;
    if (span.size == array_bytes(array))
        return device->backend->fill(device->queue, span, &element, dtype_info[array->dtype].size,
                                     error);
    Array single;
    bool done = array_create(&single, device, array->dtype, &(Shape){0}, error) &&
                array_set(&single, 0, element, error) && array_assign(array, &single, error);
    array_release(&single);
    return done;
}

bool array_upload(const Array *array, const void *bytes, Error *error) {
    Device *device = array_device(array);
    if (!shape_size(&array->shape))
        return true;
    if (array_is_contiguous(array))
        return device->backend->upload(device->queue, array_span(array), bytes, error);
    Array packed;
    bool done = array_create(&packed, device, array->dtype, &array->shape, error) &&
                array_upload(&packed, bytes, error) && array_assign(array, &packed, error);
    array_release(&packed);
    return done;
}

static Binding element_span(const Array *array, int64_t offset) {
    uint64_t size = dtype_info[array->dtype].size;
    return (Binding){array->buffer->memory, (uint64_t)offset * size, size};
}

bool array_get(const Array *array, int64_t offset, IrScalar *element, Error *error) {
    Device *device = array_device(array);
    return device->backend->download(device->queue, element, element_span(array, offset), error);
}

bool array_set(const Array *array, int64_t offset, IrScalar element, Error *error) {
    Device *device = array_device(array);
    size_t size = dtype_info[array->dtype].size;
    if (!array_is_on_host(array))
        return device->backend->fill(device->queue, element_span(array, offset), &element, size,
                                     error);
    element_store(array_host_address(array, offset), size, element);
    return true;
}
