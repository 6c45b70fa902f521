#include "runtime/gather.h"

#include "runtime/work.h"

/* A native kernel copies faster, and so wins sooner there. */
enum { MOST_ELEMENTS = 1 << 15, MOST_COPIED = 1 << 11 };

/* Runs the statements with `Element` as an integer of the array's width. */
#define WITH_ELEMENT(array, ...)               \
    switch (dtype_info[(array)->dtype].size) { \
        CASE_OF_WIDTH(uint8_t, __VA_ARGS__)    \
        CASE_OF_WIDTH(uint16_t, __VA_ARGS__)   \
        CASE_OF_WIDTH(uint32_t, __VA_ARGS__)   \
        CASE_OF_WIDTH(uint64_t, __VA_ARGS__)   \
    default: __builtin_unreachable();          \
    }
#define CASE_OF_WIDTH(Type, ...) \
    case sizeof(Type): {         \
        typedef Type Element;    \
        __VA_ARGS__              \
        break;                   \
    }

static void *start_of(const Array *array) {
    return array_host_address(array, array->offset);
}

bool gather_suits(const Array *array) {
    return array_is_on_host(array) && !array_device(array)->runtime->tracked &&
           array->buffer->size <= MOST_ELEMENTS * dtype_info[array->dtype].size;
}

static void copy_axes(const Array *to, const Array *from, int axis, int64_t to_offset,
                      int64_t from_offset) {
    int64_t length = to->shape.lengths[axis], to_step = to->strides[axis],
            from_step = from->strides[axis];
    if (axis + 1 < to->shape.rank) {
        for (int64_t i = 0; i < length; i++)
            copy_axes(to, from, axis + 1, to_offset + i * to_step, from_offset + i * from_step);
        return;
    }
    WITH_ELEMENT(to, {
        Element *target = array_host_address(to, to_offset);
        const Element *source = array_host_address(from, from_offset);
        _Pragma("GCC unroll 4") for (int64_t i = 0; i < length; i++) target[i * to_step] =
            source[i * from_step];
    })
}

/* Walking the longer of the last two axes leaves fewer rows. */
static void put_longer_axis_last(Array *array) {
    int last = array->shape.rank - 1;
    if (last > 0 && array->shape.lengths[last - 1] > array->shape.lengths[last])
        array_move_axis(array, last - 1, last);
}

bool gather_copy(const Array *to, const Array *from) {
    if (!array_is_on_host(to) || array_device(to)->runtime->tracked || from->buffer->pending ||
        to->dtype != from->dtype || !to->shape.rank || !shape_equals(&to->shape, &from->shape) ||
        shape_size(&to->shape) > MOST_COPIED)
        return false;
    Array target = *to, source = *from;
    put_longer_axis_last(&target);
    put_longer_axis_last(&source);
    work_begin_on_host(array_device(to), "elementwise");
    copy_axes(&target, &source, 0, to->offset, from->offset);
    work_end_on_host(array_device(to));
    return true;
}

bool gather_take(const Array *result, const Array *source, const Array *indices) {
    if (!gather_suits(indices) || indices->buffer->pending || indices->dtype != DTYPE_I64 ||
        !array_is_contiguous(indices))
        return false;
    const int64_t *given = start_of(indices);
    int64_t count = shape_size(&indices->shape), step = source->strides[0], done = 0;
    uint64_t length = (uint64_t)source->shape.lengths[0];
    work_begin_on_host(array_device(result), "take");
    WITH_ELEMENT(source, {
        Element *target = start_of(result);
        const Element *elements = start_of(source);
        for (; done < count; done++) {
            uint64_t position = (uint64_t)given[done] - 1;
            if (__builtin_expect(position >= length, false)) {
                position += length + 1;
                if (given[done] >= 0 || position >= length)
                    break;
            }
            target[done] = elements[(int64_t)position * step];
        }
    })
    work_end_on_host(array_device(result));
    return done == count;
}

/* Each element is stored, and is overwritten unless it was chosen, so nothing is mispredicted. */
void gather_select(const Array *result, const Array *source, const Array *mask) {
    const uint8_t *flags = start_of(mask);
    int64_t count = shape_size(&result->shape), size = shape_size(&source->shape);
    work_begin_on_host(array_device(result), "select");
    WITH_ELEMENT(source, {
        Element *target = start_of(result);
        const Element *elements = start_of(source);
        for (int64_t i = 0, done = 0; done < count && i < size; done += flags[i++] != 0)
            target[done] = elements[i];
    })
    work_end_on_host(array_device(result));
}
