#include "runtime/fuse/steps.h"

#include "runtime/copy.h"
#include "runtime/work.h"

Array *steps_next(Steps *steps) {
    Array *next = &steps->results[steps->count++];
    *next = (Array){0};
    return next;
}

Array *step_unary(Steps *steps, Operator op, const Array *x) {
    return STEP(steps, made, expression_apply(made, op, &(Argument){.array = x}, steps->error));
}

Array *step_binary(Steps *steps, Operator op, Argument x, Argument y) {
    return STEP(steps, made, expression_apply(made, op, (Argument[]){x, y}, steps->error));
}

const Array *step_convert(Steps *steps, const Array *x, Dtype dtype) {
    return x->dtype == dtype ? x
                             : STEP(steps, made, expression_convert(made, x, dtype, steps->error));
}

Array *step_reduce(Steps *steps, const Array *x, Reduction reduction, int axis) {
    return STEP(steps, made, reduce(made, x, reduction, axis, steps->error));
}

Array *step_element(Steps *steps, Device *device, Dtype dtype, IrScalar element) {
    return STEP(steps, made,
                array_create(made, device, dtype, &(Shape){0}, steps->error) &&
                    array_set(made, 0, element, steps->error));
}

const Array *step_packed(Steps *steps, const Array *x, Dtype dtype) {
    if (x->dtype != dtype || !array_is_packed(x))
        return STEP(steps, made, array_copy(made, x, array_device(x), dtype, steps->error));
    steps->has_failed = steps->has_failed || !buffer_await(x->buffer, false, steps->error);
    return x;
}

Array step_flat(Steps *steps, const Array *x) {
    Array flat = *x;
    Shape shape = {1, {shape_size(&x->shape)}};
    if (steps->has_failed || array_reshape(&flat, shape, steps->error))
        return flat;
    const Array *copy =
        STEP(steps, made, array_copy(made, x, array_device(x), x->dtype, steps->error));
    return array_over(copy->buffer, x->dtype, &shape);
}

bool steps_finish(Steps *steps, Array *result, const Array *last) {
    if (result && !steps->has_failed) {
        *result = *last;
        array_retain(result);
    }
    while (steps->count)
        array_release(&steps->results[--steps->count]);
    return !steps->has_failed;
}
