#include "runtime/copy.h"

#include "runtime/element.h"
#include "runtime/fuse/elementwise.h"
#include "runtime/fuse/loops/brief.h"
#include "runtime/fuse/loops/loops.h"
#include "runtime/hazard.h"
#include "runtime/windows.h"
#include "runtime/work.h"

/* For contiguous arrays of one type and size that are on one device, or of which one is on the
 * host. */
static bool copy_bytes(const Array *to, const Array *from, Error *error) {
    return work_copy(array_device(to), array_span(to), array_device(from), array_span(from), error);
}

static bool assign_by_way_of(Device *device, const Array *to, const Array *from, Error *error) {
    Array between;
    bool done =
        array_copy(&between, from, device, from->dtype, error) && array_assign(to, &between, error);
    array_release(&between);
    return done;
}

static bool has_same_bytes(const Array *to, const Array *from) {
    return to->dtype == from->dtype && !from->buffer->pending &&
           shape_size(&to->shape) == shape_size(&from->shape) && array_is_contiguous(to) &&
           array_is_contiguous(from);
}

/* One thread's memcpy cannot keep up with memory. */
static bool is_worth_threads(const Array *array) {
    enum { LEAST_BYTES = 512 << 10 };
    return array_bytes(array) >= LEAST_BYTES &&
           loops_for(array_device(array), shape_size(&array->shape));
}

/* On one device, once the hazards are seen to. */
static bool write_elements(const Array *to, const Array *from, Error *error) {
    if (has_same_bytes(to, from) && !is_worth_threads(to))
        return copy_bytes(to, from, error);
    return brief_copy(to, from) || elementwise_run(to, from, error);
}

/* Those who read the old elements keep the old memory, so nothing is copied for their sake. */
static bool write_afresh(const Array *to, const Array *from, Error *error) {
    Array fresh = *to;
    fresh.buffer = buffer_create(array_device(to), to->buffer->size, error);
    bool written = fresh.buffer && write_elements(&fresh, from, error);
    if (written)
        buffer_replace(to->buffer, fresh.buffer);
    array_release(&fresh);
    return written;
}

static bool assign_on_one_device(const Array *to, const Array *from, bool is_last_use,
                                 Error *error) {
    Buffer *buffer = to->buffer;
    if (!buffer_before_read(buffer, error))
        return false;
    bool is_safe = !array_may_overlap(to, from);
    if (buffer->reader_count) {
        bool readers_end = is_last_use && buffer_readers_end_with(buffer, from->buffer);
        if (readers_end && !elementwise_is_safe_in_place(to, from, &is_safe, error))
            return false;
        if (readers_end && is_safe)
            return elementwise_run(to, from, error);
        if (array_bytes(to) == buffer->size && !buffer->is_exposed)
            return write_afresh(to, from, error);
    }
    if (!is_safe)
        return assign_by_way_of(array_device(to), to, from, error);
    return buffer_before_write(buffer, error) && write_elements(to, from, error);
}

static bool assign_across(const Array *to, const Array *from, Error *error) {
    if (!array_is_on_host(to) && !array_is_on_host(from)) {
        Device *host = runtime_host(array_device(to)->runtime, error);
        return host && assign_by_way_of(host, to, from, error);
    }
    if (!buffer_before_read(from->buffer, error))
        return false;
    if (has_same_bytes(to, from))
        return buffer_before_write(to->buffer, error) && copy_bytes(to, from, error);
    /* Only contiguous elements can cross: gather them before, and spread or convert them after. */
    return assign_by_way_of(array_device(array_is_contiguous(from) ? to : from), to, from, error);
}

static bool assign(const Array *to, const Array *from, bool is_last_use, Error *error) {
    Array source = *from;
    if (!shape_equals(&to->shape, &from->shape) && !array_broadcast(&source, &to->shape, error))
        return false;
    if (!shape_size(&to->shape))
        return true;
    for (source = *from; source.shape.rank > to->shape.rank;)
        array_pick(&source, 0, 0);
    return array_device(to) == array_device(from)
               ? assign_on_one_device(to, &source, is_last_use, error)
               : assign_across(to, &source, error);
}

bool array_assign(const Array *to, const Array *from, Error *error) {
    return assign(to, from, false, error);
}

bool array_assign_last_use(const Array *to, const Array *from, Error *error) {
    return assign(to, from, true, error);
}

bool array_copy(Array *copy, const Array *from, Device *device, Dtype dtype, Error *error) {
    if (array_create(copy, device, dtype, &from->shape, error) && array_assign(copy, from, error))
        return true;
    array_release(copy);
    return false;
}

bool array_fill(const Array *array, IrScalar element, Error *error) {
    Device *device = array_device(array);
    if (!shape_size(&array->shape))
        return true;
    if (!buffer_before_write(array->buffer, error))
        return false;
    if (array_is_dense(array) && !is_worth_threads(array))
        return work_fill(device, array_span(array), &element, dtype_info[array->dtype].size, error);
    return elementwise_fill(array, element, error);
}

bool array_upload(const Array *array, const void *bytes, Error *error) {
    Device *device = array_device(array);
    if (!shape_size(&array->shape))
        return true;
    if (array_is_contiguous(array))
        return buffer_before_write(array->buffer, error) &&
               work_upload(device, array_span(array), bytes, error);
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
    if (!buffer_before_read(array->buffer, error))
        return false;
    Binding place = element_span(array, offset);
    return array_is_on_host(array) ? work_download(array_device(array), element, place, error)
                                   : windows_get(array->buffer, place, element, error);
}

bool array_consume(Array *array, IrScalar *element, Error *error) {
    bool was_read = array_get(array, array->offset, element, error);
    array_release(array);
    return was_read;
}

bool array_set(const Array *array, int64_t offset, IrScalar element, Error *error) {
    size_t size = dtype_info[array->dtype].size;
    if (!buffer_before_write(array->buffer, error))
        return false;
    if (!array_is_on_host(array))
        return windows_set(array->buffer, element_span(array, offset), element, error);
    if (!buffer_await(array->buffer, true, error))
        return false;
    element_store(array_host_address(array, offset), size, element);
    return true;
}
