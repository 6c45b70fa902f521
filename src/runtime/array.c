#include "runtime/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Leaves room for sums of offsets in bytes. */
#define MOST_ELEMENTS (INT64_C(1) << 58)

ShapeText shape_text(const Shape *shape) {
    ShapeText shown = {"{"};
    size_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape->lengths[axis]);
    shown.text[length] = '}';
    return shown;
}

bool shape_check(const Shape *shape, Error *error) {
    int64_t size = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t length = shape->lengths[axis];
        if (length < 0)
            return error_set(error, ERROR_USAGE, "shape %s has a negative length",
                             shape_text(shape).text);
        if (length && (__builtin_mul_overflow(size, length, &size) || size > MOST_ELEMENTS))
            return error_set(error, ERROR_USAGE, "shape %s is too large for any memory",
                             shape_text(shape).text);
    }
    return true;
}

void array_lay_over(Array *array, Buffer *buffer, Dtype dtype, const Shape *shape) {
    array->buffer = buffer;
    array->dtype = dtype;
    array->shape = *shape;
    array->offset = 0;
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        array->strides[axis] = stride;
        stride *= shape->lengths[axis];
    }
}

Array array_over(Buffer *buffer, Dtype dtype, const Shape *shape) {
    Array array = {0};
    array_lay_over(&array, buffer, dtype, shape);
    return array;
}

bool array_create(Array *array, Device *device, Dtype dtype, const Shape *shape, Error *error) {
    array_lay_over(array, NULL, dtype, shape);
    array->buffer = buffer_create(device, array_bytes(array), error);
    return array->buffer != NULL;
}

void array_release(Array *array) {
    buffer_release(array->buffer);
    array->buffer = NULL;
}

bool array_is_contiguous(const Array *array) {
    int64_t size = 1;
    bool contiguous = true;
    for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
        int64_t length = array->shape.lengths[axis];
        contiguous &= length == 1 || array->strides[axis] == size;
        size *= length;
    }
    return contiguous || size == 0;
}

bool array_is_dense(const Array *array) {
    int64_t size = shape_size(&array->shape), covered = 1;
    for (int turn = 0; turn < array->shape.rank; turn++)
        for (int axis = 0; axis < array->shape.rank; axis++)
            if (llabs(array->strides[axis]) == covered)
                covered *= array->shape.lengths[axis];
    return covered == size;
}

Binding array_span(const Array *array) {
    int64_t lowest = array->offset, highest = array->offset;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        if (!array->shape.lengths[axis])
            return (Binding){.memory = array->buffer->memory};
        int64_t reach = (array->shape.lengths[axis] - 1) * array->strides[axis];
        if (reach < 0)
            lowest += reach;
        else
            highest += reach;
    }
    uint64_t element_size = dtype_info[array->dtype].size;
    return (Binding){array->buffer->memory, (uint64_t)lowest * element_size,
                     (uint64_t)(highest - lowest + 1) * element_size};
}

bool array_is_beside(const Array *first, const Array *second, Error *error) {
    return array_device(first) == array_device(second) ||
           error_set(error, ERROR_USAGE,
                     "the arrays are on different devices, %s and %s: move one with :to()",
                     array_device(first)->id, array_device(second)->id);
}

bool array_may_overlap(const Array *first, const Array *second) {
    bool are_foreign = first->buffer->is_exposed && second->buffer->is_exposed;
    if (first->buffer != second->buffer && !are_foreign)
        return false;
    /* The host may lend the same memory twice. */
    Binding one = array_span(first), other = array_span(second);
    one.offset += (uintptr_t)one.memory.handle;
    other.offset += (uintptr_t)other.memory.handle;
    return one.offset < other.offset + other.size && other.offset < one.offset + one.size;
}

void array_pick(Array *array, int axis, int64_t position) {
    array->offset += position * array->strides[axis];
    array->shape.rank--;
    for (; axis < array->shape.rank; axis++) {
        array->shape.lengths[axis] = array->shape.lengths[axis + 1];
        array->strides[axis] = array->strides[axis + 1];
    }
}

void array_add_axis(Array *array, int axis) {
    for (int later = array->shape.rank++; later > axis; later--) {
        array->shape.lengths[later] = array->shape.lengths[later - 1];
        array->strides[later] = array->strides[later - 1];
    }
    array->shape.lengths[axis] = 1;
    array->strides[axis] = 0;
}

void array_move_axis(Array *array, int from, int to) {
    int64_t length = array->shape.lengths[from], stride = array->strides[from];
    array_pick(array, from, 0);
    array_add_axis(array, to);
    array->shape.lengths[to] = length;
    array->strides[to] = stride;
}

void array_slice(Array *array, int axis, int64_t first, int64_t count, int64_t step) {
    if (count > 0)
        array->offset += first * array->strides[axis];
    if (count > 1)
        array->strides[axis] *= step;
    array->shape.lengths[axis] = count;
}

void array_transpose(Array *array, const int *order) {
    Array original = *array;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        array->shape.lengths[axis] = original.shape.lengths[order[axis]];
        array->strides[axis] = original.strides[order[axis]];
    }
}

/* Replaces a length of -1 with whatever brings the shape nearest to `size` elements. */
static bool complete_shape(Shape *shape, int64_t size, Error *error) {
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->lengths[axis] != -1)
            continue;
        shape->lengths[axis] = 1;
        if (!shape_check(shape, error))
            return false;
        int64_t rest = shape_size(shape);
        shape->lengths[axis] = rest ? size / rest : 0;
    }
    return shape_check(shape, error);
}

/* Cuts the new axes, last first, out of runs of old axes that step evenly through memory. */
static bool find_strides(const Array *from, Array *to) {
    int old_axis = from->shape.rank - 1;
    int64_t run = 1, stride = 1;
    for (int axis = to->shape.rank - 1; axis >= 0; axis--) {
        int64_t length = to->shape.lengths[axis];
        for (; run % length != 0; old_axis--) {
            if (from->shape.lengths[old_axis] == 1)
                continue;
            if (run == 1)
                stride = from->strides[old_axis];
            else if (from->strides[old_axis] != run * stride)
                return false;
            run *= from->shape.lengths[old_axis];
        }
        to->strides[axis] = stride;
        stride *= length;
        run /= length;
    }
    return true;
}

bool array_reshape(Array *array, Shape shape, Error *error) {
    int64_t size = shape_size(&array->shape);
    Shape asked = shape;
    if (!complete_shape(&shape, size, error))
        return false;
    if (shape_size(&shape) != size)
        return error_set(error, ERROR_USAGE,
                         "cannot reshape %s, which has %" PRId64 " elements, to shape %s",
                         shape_text(&array->shape).text, size, shape_text(&asked).text);
    Array reshaped = array_over(array->buffer, array->dtype, &shape);
    reshaped.offset = array->offset;
    if (size && !find_strides(array, &reshaped))
        return error_set(error, ERROR_USAGE,
                         "cannot reshape this view from %s to %s, since it is not contiguous: "
                         "clone() it first",
                         shape_text(&array->shape).text, shape_text(&shape).text);
    *array = reshaped;
    return true;
}

bool array_broadcast(Array *array, const Shape *shape, Error *error) {
    Array repeated = {array->buffer, array->dtype, *shape, array->offset, {0}};
    for (int axis = 0; axis < array->shape.rank; axis++) {
        int target = axis + shape->rank - array->shape.rank;
        if (array->shape.lengths[axis] == 1)
            continue;
        if (target < 0 || array->shape.lengths[axis] != shape->lengths[target])
            return error_set(error, ERROR_USAGE, "cannot broadcast shape %s to shape %s",
                             shape_text(&array->shape).text, shape_text(shape).text);
        repeated.strides[target] = array->strides[axis];
    }
    *array = repeated;
    return true;
}
