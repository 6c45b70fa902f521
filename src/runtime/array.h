/* array.h: an element type, a shape and strides laid over a buffer. */
#ifndef LUAGPU_RUNTIME_ARRAY_H
#define LUAGPU_RUNTIME_ARRAY_H

#include "runtime/runtime.h"

typedef struct {
    int rank;
    int64_t lengths[IR_MAX_RANK];
} Shape;

/* Copying the struct borrows the buffer, and array_retain makes the copy an owner. */
typedef struct {
    Buffer *buffer; /* NULL once released */
    Dtype dtype;
    Shape shape;
    int64_t offset, strides[IR_MAX_RANK]; /* in elements; an empty array's offset means nothing */
} Array;

/* Fails unless every length is at least 0 and any array of the shape could be addressed. The
 * functions below take only shapes that pass. */
bool shape_check(const Shape *shape, Error *error);

static inline int64_t lesser(int64_t x, int64_t y) {
    return x < y ? x : y;
}

/* Many calls have one group, and would feel a division. */
static inline int64_t groups_of(int64_t count, int64_t size) {
    return count <= size ? count > 0 : (count + size - 1) / size;
}

static inline int64_t shape_size(const Shape *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        size *= shape->lengths[axis];
    return size;
}

static inline bool shape_equals(const Shape *first, const Shape *second) {
    bool equals = first->rank == second->rank;
    for (int axis = 0; equals && axis < first->rank; axis++)
        equals = first->lengths[axis] == second->lengths[axis];
    return equals;
}

/* `axis`, unless that is shorter than `least` and an earlier one is longer. */
static inline int shape_long_axis(const Shape *shape, int axis, int64_t least) {
    for (int other = axis - 1; other >= 0; other--)
        if (shape->lengths[axis] < least && shape->lengths[other] > shape->lengths[axis])
            axis = other;
    return axis;
}

/* A shape as Lua would write it, such as "{2, 3}". */
typedef struct {
    char text[IR_MAX_RANK * 22 + 3];
} ShapeText;
ShapeText shape_text(const Shape *shape);

/* A contiguous array whose contents are undefined. */
bool array_create(Array *array, Device *device, Dtype dtype, const Shape *shape, Error *error);

/* Borrows the whole of a buffer. */
Array array_over(Buffer *buffer, Dtype dtype, const Shape *shape);
void array_lay_over(Array *array, Buffer *buffer, Dtype dtype, const Shape *shape);

static inline void array_retain(Array *array) {
    array->buffer->references++;
}

/* Accepts an array that was released already. */
void array_release(Array *array);

static inline Device *array_device(const Array *array) {
    return array->buffer->device;
}

static inline bool array_is_on_host(const Array *array) {
    return array_device(array)->backend->host_memory;
}

static inline uint64_t array_bytes(const Array *array) {
    return (uint64_t)shape_size(&array->shape) * dtype_info[array->dtype].size;
}

/* Whether its elements lie side by side in row-major order. */
bool array_is_contiguous(const Array *array);

/* Whether they do so now, and are not still an expression. */
static inline bool array_is_packed(const Array *array) {
    return !array->buffer->pending && array_is_contiguous(array);
}

/* Whether they lie side by side in some order. */
bool array_is_dense(const Array *array);

/* The bytes from its lowest element to the end of its highest. */
Binding array_span(const Array *array);

/* Fails unless the two are on one device. */
bool array_is_beside(const Array *first, const Array *second, Error *error);

bool array_may_overlap(const Array *first, const Array *second);

static inline Binding buffer_binding(const Buffer *buffer) {
    return (Binding){buffer->memory, 0, buffer->size};
}

/* For an array on the host: where the element at `offset` in its buffer is. */
static inline void *array_host_address(const Array *array, int64_t offset) {
    return (char *)array->buffer->memory.handle + offset * (int64_t)dtype_info[array->dtype].size;
}

/* The rest turn an array into a view of itself. Axes and positions count from 0, and the caller
 * sees that they are in range. */

/* Keeps one position of an axis, and drops the axis. */
void array_pick(Array *array, int axis, int64_t position);

/* Adds an axis of length 1. There is room for it. */
void array_add_axis(Array *array, int axis);

/* The other axes keep their order. */
void array_move_axis(Array *array, int from, int to);

void array_slice(Array *array, int axis, int64_t first, int64_t count, int64_t step);

/* Axis i becomes what was axis order[i]. */
void array_transpose(Array *array, const int *order);

/* One length may be -1, for whatever is left; `shape` need not have been checked. Fails if the
 * sizes differ or no strides can give that shape. */
bool array_reshape(Array *array, Shape shape, Error *error);

/* Repeats it to fill `shape`, by NumPy's rules for assignment. */
bool array_broadcast(Array *array, const Shape *shape, Error *error);

#endif
