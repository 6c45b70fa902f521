/* steps.h: writing a calculation on arrays in C, one expression after another.
 *
 * Once a step has failed the later ones do nothing, so only the end needs a test. */
#ifndef LUAGPU_RUNTIME_FUSE_STEPS_H
#define LUAGPU_RUNTIME_FUSE_STEPS_H

#include "runtime/fuse/reduce.h"

enum { MOST_STEPS = 20 };

/* It owns each step's result. */
typedef struct {
    Error *error;
    bool has_failed;
    int count;
    Array results[MOST_STEPS];
} Steps;

static inline void steps_start(Steps *steps, Error *error) {
    steps->error = error;
    steps->has_failed = false;
    steps->count = 0;
}

/* Runs `call`, which makes the array `made` or fails, and gives that array. */
#define STEP(steps, made, call)                               \
    ({                                                        \
        Array *made = steps_next(steps);                      \
        (steps)->has_failed = (steps)->has_failed || !(call); \
        made;                                                 \
    })
Array *steps_next(Steps *steps);

static inline Argument of_array(const Array *array) {
    return (Argument){.array = array};
}

static inline Argument of_number(double number) {
    return (Argument){.scalar = {DTYPE_F64, true, {.f64 = number}}};
}

Array *step_unary(Steps *steps, Operator op, const Array *x);
Array *step_binary(Steps *steps, Operator op, Argument x, Argument y);
/* Gives `x` itself if it has that type. */
const Array *step_convert(Steps *steps, const Array *x, Dtype dtype);
Array *step_reduce(Steps *steps, const Array *x, Reduction reduction, int axis);
/* An array with no axes. */
Array *step_element(Steps *steps, Device *device, Dtype dtype, IrScalar element);
/* Gives `x` itself if it is packed and has that type. No stream is writing it. */
const Array *step_packed(Steps *steps, const Array *x, Dtype dtype);
/* The elements along one axis: a view of `x` if there can be one. */
Array step_flat(Steps *steps, const Array *x);

/* Releases the steps. Unless one failed, `result` then owns a view that is a copy of `last`. Both
 * may be NULL. */
bool steps_finish(Steps *steps, Array *result, const Array *last);

#endif
