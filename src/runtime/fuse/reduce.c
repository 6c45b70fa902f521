/* A pass reduces one axis in chunks, and leaves each chunk's state for the next pass.
 *
 * Along a row, a chunk belongs to a block, whose threads take turns at its elements and then merge
 * their states in a tree. Down columns, it belongs to one thread, whose neighbours have the next
 * columns. Either way neighbours read neighbouring elements, and the order of the arithmetic
 * follows from the shape and strides alone, whatever the device and its number of threads. */
#include "runtime/fuse/reduce.h"

#include "runtime/copy.h"
#include "runtime/element.h"
#include "runtime/function.h"
#include "runtime/fuse/loops/pass.h"
#include "runtime/fuse/reduce_kernel.h"
#include "runtime/work.h"

#include <stdlib.h>

enum {
    LEAST_ROW = 64,     /* a shorter one is left to one thread */
    LEAST_COLUMNS = 16, /* fewer would leave most lanes idle */
    NARROW_BLOCK = 64,
    WIDE_BLOCK = MOST_SUM_LANES,
    LEAST_TURNS = 32, /* of a thread's loop */
    MOST_TURNS = 256,
    ENOUGH_THREADS = 1 << 16, /* to keep a large GPU busy */
};

typedef struct {
    Reducer reducer;
    const Fold *fold;
    IrScalar constant; /* a mean's count, or a fold's initial value */
    const Array *result;
    /* What a pass reads, beyond its source. */
    int axis;
    const Array *second; /* the states' second values, or NULL in the first pass */
    Array *states;       /* where it leaves the next, unless it is the last */
} Pass;

/* Leaves the axis to reduce last, with at least one before it. Of all axes it takes one at a time,
 * and not a short one if it has the choice, since each chunk's state needs memory. */
static void arrange_axes(Formula *formula, const Pass *pass) {
    Shape *shape = &formula->shape;
    int axis = pass->axis;
    if (axis == ALL_AXES) {
        formula_simplify(formula, shape->rank, 1, pass->fold ? -1 : 0);
        axis = shape_long_axis(shape, shape->rank - 1, pass->fold ? 0 : LEAST_ROW);
    }
    formula_move_axis_last(formula, axis);
    formula_simplify(formula, shape->rank - 1, 1, -1);
}

/* Gives the threads in a block that shares a row, or 0 if each thread is to have a column. */
static int choose_block(const Formula *formula, const Pass *pass) {
    int axis = formula->shape.rank - 1, in_favour = 0;
    int64_t length = formula->shape.lengths[axis];
    for (int i = 0; i < formula->access_count; i++) {
        const Layout *layout = &formula->accesses[i].layout;
        int64_t along = llabs(layout->strides[axis]), across = llabs(layout->strides[axis - 1]);
        if (layout->buffer && along && across)
            in_favour += along < across ? 1 : -1;
    }
    if (pass->fold || length < LEAST_ROW ||
        (in_favour < 0 && formula->shape.lengths[axis - 1] >= LEAST_COLUMNS))
        return 0;
    return length > NARROW_BLOCK * 2 * LEAST_TURNS ? WIDE_BLOCK : NARROW_BLOCK;
}

static int64_t choose_chunk(const Formula *formula, const Pass *pass, int block) {
    int64_t length = formula->shape.lengths[formula->shape.rank - 1], turns = LEAST_TURNS;
    while (turns < MOST_TURNS && shape_size(&formula->shape) / (2 * turns) >= ENOUGH_THREADS)
        turns *= 2;
    int64_t size = turns * (block ? block : 1);
    /* A little more work for each thread is better than another pass. */
    return length <= 2 * size || (pass->fold && !pass->fold->regroups) ? length : size;
}

/* The states have three axes, of which the second is still to be reduced. */
static bool add_states(Formula *formula, const Pass *pass, int64_t chunks, bool chunks_last,
                       Error *error) {
    int axis = formula->shape.rank - 1;
    int64_t columns = formula->shape.lengths[axis - 1];
    int64_t kept = shape_size(&formula->shape) / formula->shape.lengths[axis];
    Shape shape = {3, {kept / columns, chunks, columns}};
    if (chunks_last)
        shape = (Shape){3, {kept, chunks, 1}};
    Layout layout = {0};
    layout.strides[axis] = shape.lengths[2];
    layout.strides[axis - 1] = chunks_last ? chunks : 1;
    for (int64_t outer = axis - 2, stride = columns * chunks; outer >= 0; outer--) {
        layout.strides[outer] = stride;
        stride *= formula->shape.lengths[outer];
    }
    for (int i = 0; i < pass->reducer.count; i++) {
        if (!array_create(&pass->states[i], formula->device, pass->reducer.dtypes[i], &shape,
                          error))
            return false;
        layout.buffer = pass->states[i].buffer;
        formula_add_access(formula, &layout, pass->reducer.dtypes[i]);
    }
    return true;
}

static void add_result(Formula *formula, const Array *result) {
    Shape kept = formula->shape;
    kept.lengths[kept.rank - 1] = 1;
    Array output;
    array_lay_over(&output, result->buffer, result->dtype, &kept);
    formula_add_array(formula, &output);
}

static bool add_second(Formula *formula, const Pass *pass) {
    Layout layout = {0};
    if (pass->second) {
        layout = layout_of(pass->second, &formula->shape);
    } else if (!reduction_finds_position(pass->reducer.reduction)) {
        return false;
    } else if (pass->axis == ALL_AXES) {
        Array positions;
        array_lay_over(&positions, NULL, DTYPE_I64, &formula->shape);
        layout = layout_of(&positions, &formula->shape);
    } else {
        layout.strides[pass->axis] = 1;
    }
    formula_add_access(formula, &layout, pass->reducer.dtypes[1]);
    return true;
}

static bool run_pass(Formula *formula, const void *context, Error *error) {
    const Pass *pass = context;
    const Reducer *reducer = &pass->reducer;
    if (pass->fold && formula_add_call(formula, &pass->fold->callee) < 0)
        return error_set(error, ERROR_USAGE, "the function reads too many numbers or arrays");
    formula->may_fault |= pass->fold && !function_program(pass->fold->callee.module)->is_pure;
    formula->scalars[formula->scalar_count++] = pass->constant;
    PassPlan plan = {reducer, .has_second = add_second(formula, pass)};
    arrange_axes(formula, pass);

    int64_t length = formula->shape.lengths[formula->shape.rank - 1];
    plan.block = choose_block(formula, pass);
    plan.chunk = choose_chunk(formula, pass, plan.block);
    plan.chunks = groups_of(length, plan.chunk);
    plan.is_last = plan.chunks == 1 &&
                   shape_size(&formula->shape) == length * shape_size(&pass->result->shape);
    if (plan.is_last)
        add_result(formula, pass->result);
    else if (!add_states(formula, pass, plan.chunks, plan.block || pass->fold, error))
        return false;
    LoopPass loops;
    return loop_pass_prepare(&loops, formula, &plan) ? loop_pass_run(&loops, error)
                                                     : reduce_by_kernel(formula, &plan, error);
}

static bool run_passes(Pass pass, const Array *source, Dtype dtype, Error *error) {
    Array states[MOST_STATE_VALUES];
    states[0].buffer = states[1].buffer = NULL;
    pass.states = states;
    bool succeeded = formula_with(source, &source->shape, dtype, run_pass, &pass, error);
    if (succeeded && states[0].buffer) {
        pass.second = states[1].buffer ? &states[1] : NULL;
        pass.axis = pass.axis == ALL_AXES ? ALL_AXES : 1;
        succeeded = run_passes(pass, &states[0], states[0].dtype, error);
    }
    for (int i = 0; i < MOST_STATE_VALUES; i++)
        array_release(&states[i]);
    return succeeded;
}

static bool fill_for_no_elements(const Array *result, Reduction reduction, Error *error) {
    IrScalar element;
    element_from_float(result->dtype,
                       reduction == REDUCE_MEAN
                           ? NAN
                           : (double)(reduction == REDUCE_PROD || reduction == REDUCE_ALL),
                       &element);
    return array_fill(result, element, error);
}

static bool lies_in_rows(const Array *source, Reduction reduction, int axis) {
    if (source->buffer->pending || (axis != ALL_AXES && axis != source->shape.rank - 1))
        return false;
    return array_is_contiguous(source) ||
           (axis == ALL_AXES && !reduction_finds_position(reduction) && array_is_dense(source));
}

static bool reduce_exactly(const Exact *exact, const Array *result, const Array *rows,
                           int64_t length, Error *error) {
    if (!buffer_await(rows->buffer, false, error))
        return false;
    exact_reduce_rows(exact, array_device(rows), array_host_address(result, 0),
                      (char *)rows->buffer->memory.handle + array_span(rows).offset,
                      shape_size(&result->shape), length);
    return true;
}

/* Rows in memory need no formula or passes. Loops find a position in nothing else. */
static bool reduce_elements(const Pass *pass, const Array *source, int64_t length, Error *error) {
    enum { FEW_ROWS = 64 };
    Reduction reduction = pass->reducer.reduction;
    const Loops *loops = loops_for(array_device(source), 0);
    Exact exact;
    bool is_exact = loops && exact_prepare(&exact, loops, reduction, source->dtype) &&
                    (length >= LEAST_ROW || shape_size(&pass->result->shape) <= FEW_ROWS);
    if (is_exact && lies_in_rows(source, reduction, pass->axis))
        return reduce_exactly(&exact, pass->result, source, length, error);
    if (!is_exact || !reduction_finds_position(reduction) || !loops_may_copy(source))
        return run_passes(*pass, source, pass->reducer.dtypes[0], error);
    Array view = *source, rows;
    if (pass->axis != ALL_AXES)
        array_move_axis(&view, pass->axis, view.shape.rank - 1);
    bool succeeded = array_copy(&rows, &view, array_device(source), source->dtype, error) &&
                     reduce_exactly(&exact, pass->result, &rows, length, error);
    array_release(&rows);
    return succeeded;
}

bool reduce(Array *result, const Array *source, Reduction reduction, int axis, Error *error) {
    Array kept = *source;
    int64_t count = axis == ALL_AXES ? shape_size(&source->shape) : source->shape.lengths[axis];
    if (axis == ALL_AXES)
        kept.shape.rank = 0;
    else
        array_pick(&kept, axis, 0);
    if (!count && reduction >= REDUCE_MIN && reduction <= REDUCE_ARGMAX)
        return error_set(error, ERROR_USAGE, "cannot take the %s of an empty %s: the shape is %s",
                         reduction_names[reduction], axis == ALL_AXES ? "array" : "axis",
                         shape_text(&source->shape).text);
    Pass pass = {reducer_for(reduction, source->dtype, count > INT32_MAX / 2), .result = result,
                 .axis = axis};
    if (reduction == REDUCE_MEAN)
        element_from_integer(pass.reducer.result, count, &pass.constant);
    if (array_create(result, array_device(source), pass.reducer.result, &kept.shape, error) &&
        (shape_size(&source->shape) ? reduce_elements(&pass, source, count, error)
                                    : fill_for_no_elements(result, reduction, error)))
        return true;
    array_release(result);
    return false;
}

bool reduce_with(Array *result, const Array *source, const Fold *fold, Error *error) {
    Pass pass = {reducer_for(REDUCE_FOLD, fold->total, false), fold, fold->initial, result,
                 .axis = ALL_AXES};
    /* One thread takes all the elements in one pass, so they must lie along one axis. */
    Array flat = {0};
    Device *device = array_device(source);
    bool is_flat = fold->regroups || source->shape.rank <= 1 || array_is_packed(source);
    bool succeeded = (is_flat || array_copy(&flat, source, device, source->dtype, error)) &&
                     array_create(result, device, fold->total, &(Shape){0}, error) &&
                     run_passes(pass, is_flat ? source : &flat, source->dtype, error);
    array_release(&flat);
    if (!succeeded)
        array_release(result);
    return succeeded;
}
