#include "runtime/fuse/take.h"

#include "runtime/fuse/generator.h"
#include "runtime/fuse/loops/gather.h"
#include "runtime/fuse/loops/loops.h"
#include "runtime/fuse/steps.h"
#include "runtime/hazard.h"
#include "runtime/work.h"

/* The extras describe the axis that is subscripted. */
enum { LENGTH, STRIDE, START };
/* The last accesses, counted back. */
enum { RESULT = 1, ROW_OFFSET, SOURCE };

static void build(Generator *generator) {
    IrBuilder *b = generator->b;
    int end = generator->formula->access_count;
    generate_thread_positions(generator, generator->formula->shape.rank);
    IrInstr *given = generate_result(generator, 0);
    IrInstr *length =
        ir_convert(b, generate_extra(generator, LENGTH), generator->index_dtype, DTYPE_I64);
    IrInstr *from_zero = ir_op2(b, IR_SUB, given, ir_int(b, IR_I64, 1)), *position = from_zero;
    if (generator->scheme->details[0])
        position = ir_op3(b, IR_SELECT, ir_op2(b, IR_SLT, given, ir_int(b, IR_I64, 0)),
                          ir_op2(b, IR_ADD, given, length), from_zero);
    IrInstr *operands[] = {ir_op2(b, IR_ULT, position, length), from_zero, length};
    ir_emit(b, IR_CHECK, IR_VOID, COUNT_OF(operands), operands)->check =
        (IrCheck){.kind = IR_FAULT_SUBSCRIPT, .text = "array"};

    IrInstr *index = generate_load(generator, end - ROW_OFFSET);
    index = ir_op2(b, IR_ADD, ir_convert(b, index, DTYPE_I64, generator->index_dtype),
                   generate_extra(generator, START));
    index =
        generate_scaled_sum(generator, ir_convert(b, position, DTYPE_I64, generator->index_dtype),
                            generate_extra(generator, STRIDE), index);
    generate_store(generator, end - RESULT,
                   generate_get(generator, generator->elements[end - SOURCE], index));
}

typedef struct {
    const Array *result, *source, *indices;
    int axis;
} Job;

static bool run(Formula *formula, const void *context, Error *error) {
    const Job *job = context;
    Array rows = *job->source;
    int64_t length = rows.shape.lengths[job->axis], stride = rows.strides[job->axis];
    formula->extras[LENGTH] = length;
    formula->extras[STRIDE] = stride;
    formula->extras[START] = stride < 0 ? (1 - length) * stride : 0;
    formula_add_span(formula, &rows);
    array_pick(&rows, job->axis, 0);
    while (rows.shape.rank < formula->shape.rank)
        array_add_axis(&rows, job->axis);
    rows.buffer = NULL;
    rows.dtype = DTYPE_I64;
    formula_add_array(formula, &rows);
    formula_add_array(formula, job->result);
    formula_simplify(formula, formula->shape.rank, 1, -1);
    formula->may_fault = true;
    LaunchConfig config = {0};
    config_set_shape(&config, &formula->shape);
    Scheme scheme = {
        build, "take", formula->shape.rank - 1, {dtype_info[job->indices->dtype].is_signed}};
    return generator_launch(formula, &scheme, &config, error);
}

/* An index that is outside is left for the kernel to report. */
static bool take_by_loops(const Job *job, bool *is_done, Error *error) {
    const Array *source = job->source;
    if (!loops_for(array_device(source), shape_size(&job->result->shape)) ||
        job->indices->dtype == DTYPE_U64 ||
        (source->shape.rank > 1 && !array_is_contiguous(source)))
        return true;
    if ((job->indices->dtype != DTYPE_I64 || !array_is_packed(job->indices)) &&
        !loops_may_copy(job->indices))
        return true;
    Steps steps;
    steps_start(&steps, error);
    const Array *indices = step_packed(&steps, job->indices, DTYPE_I64);
    steps.has_failed = steps.has_failed || !buffer_await(source->buffer, false, error);
    *is_done = !steps.has_failed && gather_take(job->result, source, indices, job->axis);
    return steps_finish(&steps, NULL, NULL);
}

static bool take_along(Array *result, const Array *source, const Array *indices, int axis,
                       Error *error) {
    if (source->shape.rank - 1 + indices->shape.rank > IR_MAX_RANK)
        return error_set(
            error, ERROR_USAGE,
            "taking from shape %s with indices of shape %s would need more than %d axes",
            shape_text(&source->shape).text, shape_text(&indices->shape).text, IR_MAX_RANK);
    Shape shape = source->shape;
    shape.rank = axis;
    for (int i = 0; i < indices->shape.rank; i++)
        shape.lengths[shape.rank++] = indices->shape.lengths[i];
    Array spread = *indices;
    for (int later = axis + 1; later < source->shape.rank; later++) {
        shape.lengths[shape.rank++] = source->shape.lengths[later];
        array_add_axis(&spread, spread.shape.rank);
    }
    if (!shape_check(&shape, error) ||
        !array_create(result, array_device(source), source->dtype, &shape, error))
        return false;
    if (!shape_size(&shape))
        return true;
    if (!shape_size(&source->shape))
        return error_set(error, ERROR_USAGE, "every index is out of bounds for shape %s",
                         shape_text(&source->shape).text);
    Job job = {result, source, indices, axis};
    bool is_done = false;
    return buffer_before_read(source->buffer, error) && take_by_loops(&job, &is_done, error) &&
           (is_done || formula_with(&spread, &shape, DTYPE_I64, run, &job, error));
}

bool take(Array *result, const Array *source, const Array *indices, int axis, Error *error) {
    if ((indices->dtype == DTYPE_BOOL || dtype_is_float(indices->dtype)) &&
        shape_size(&indices->shape))
        return error_set(error, ERROR_USAGE, "take's indices must be integers, not %s: %s",
                         dtype_info[indices->dtype].name,
                         indices->dtype == DTYPE_BOOL ? "select() takes a mask"
                                                      : "convert them with astype()");
    Steps steps;
    steps_start(&steps, error);
    Array flat;
    if (axis == ALL_AXES && source->shape.rank != 1) {
        flat = step_flat(&steps, source);
        source = &flat;
    }
    axis = axis == ALL_AXES ? 0 : axis;
    return steps_finish(&steps, result,
                        STEP(&steps, made, take_along(made, source, indices, axis, error)));
}
