#include "runtime/fuse/statistics.h"

#include "runtime/fuse/steps.h"

/* Two passes, since a sum of squares less a square of sums loses all its digits far from zero. */
bool array_spread(Array *result, const Array *source, int axis, int64_t correction, bool takes_root,
                  Error *error) {
    Steps steps;
    steps_start(&steps, error);
    Array *mean = step_reduce(&steps, source, REDUCE_MEAN, axis);
    if (axis != ALL_AXES && !steps.has_failed)
        array_add_axis(mean, axis);
    Array *last = step_binary(&steps, OPERATOR_SUBTRACT, of_array(source), of_array(mean));
    last = step_reduce(&steps, step_unary(&steps, OPERATOR_SQUARE, last), REDUCE_SUM, axis);
    int64_t count = axis == ALL_AXES ? shape_size(&source->shape) : source->shape.lengths[axis];
    last = step_binary(&steps, OPERATOR_DIVIDE, of_array(last),
                       of_number(count > correction ? (double)(count - correction) : 0));
    return steps_finish(&steps, result,
                        takes_root ? step_unary(&steps, OPERATOR_SQRT, last) : last);
}

static Array *join(Steps *steps, Operator op, const Array *x, const Array *y) {
    return step_binary(steps, op, of_array(x), of_array(y));
}

bool array_closeness(Array *result, const Argument pair[2], const Tolerance *tolerance,
                     Error *error) {
    Shape shape;
    Device *device = expression_join(pair, 2, &shape, error);
    if (!device)
        return false;
    Steps steps;
    steps_start(&steps, error);
    const Array *sides[2];
    for (int i = 0; i < 2; i++) {
        const OperandType *scalar = &pair[i].scalar;
        sides[i] = pair[i].array ? pair[i].array
                                 : step_element(&steps, device, scalar->dtype, scalar->value);
        if (!dtype_is_float(sides[i]->dtype))
            sides[i] = step_convert(&steps, sides[i], DTYPE_F64);
    }
    const Array *x = sides[0], *y = sides[1];
    Array *gap = step_unary(&steps, OPERATOR_ABS, join(&steps, OPERATOR_SUBTRACT, x, y));
    Array *room = step_unary(&steps, OPERATOR_ABS, y);
    room = step_binary(&steps, OPERATOR_MULTIPLY, of_array(room), of_number(tolerance->relative));
    room = step_binary(&steps, OPERATOR_ADD, of_array(room), of_number(tolerance->absolute));
    Array *is_close = join(&steps, OPERATOR_LE, gap, room);
    is_close = join(&steps, OPERATOR_AND, is_close, step_unary(&steps, OPERATOR_ISFINITE, y));
    is_close = join(&steps, OPERATOR_OR, is_close, join(&steps, OPERATOR_EQ, x, y));
    if (tolerance->nans_are_equal) {
        Array *first = step_unary(&steps, OPERATOR_ISNAN, x);
        Array *both = join(&steps, OPERATOR_AND, first, step_unary(&steps, OPERATOR_ISNAN, y));
        is_close = join(&steps, OPERATOR_OR, is_close, both);
    }
    return steps_finish(&steps, result, is_close);
}
