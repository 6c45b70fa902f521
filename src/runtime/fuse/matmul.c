/* A product is the device's BLAS's if it has one. Failing that, a thin one is a fused reduction,
 * and any other is our tiled kernel's.
 *
 * All three see the operands over one shape: the stack's axes, then rows, columns and the inner. */
#include "runtime/fuse/matmul.h"

#include "base/clock.h"
#include "runtime/copy.h"
#include "runtime/fuse/generator.h"
#include "runtime/fuse/loops/loops.h"
#include "runtime/fuse/steps.h"
#include "runtime/hazard.h"
#include "runtime/work.h"

#include <math.h>

/* A block has a thread for each of its columns, which keeps a sum for each of its rows. The left
 * operand's part passes through shared memory, and is as deep as the block is wide. */
enum { TILE_ROWS = 8, TILE_COLUMNS = 64, LEAST_TILED_ROWS = 4, LEAST_TILED_COLUMNS = 12 };

/* Below so many multiplications in one matrix, calling the library costs more than it gains. */
enum { LEAST_FOR_HOST_BLAS = 1 << 9, LEAST_FOR_DEVICE_BLAS = 1 << 22, LEAST_WITH_VECTOR = 1 << 16 };

/* The library adds a vector's products one after another, so a long sum of them drifts. */
enum { LONGEST_BLAS_VECTOR = 1 << 14 };

/* The last axes, counted back. */
enum { INNER = 1, COLUMNS, ROWS };

static int64_t length_of(const Shape *shape, int from_end) {
    return shape->lengths[shape->rank - from_end];
}

static int64_t stride_of(const Array *array, int from_end) {
    return array->strides[array->shape.rank - from_end];
}

static IrInstr *multiply_add(IrBuilder *b, IrInstr *x, IrInstr *y, IrInstr *sum) {
    return ir_type_is_float(x->type) ? ir_op3(b, IR_FMA, x, y, sum)
                                     : ir_op2(b, IR_ADD, ir_op2(b, IR_MUL, x, y), sum);
}

static IrInstr *block_start(Generator *generator, uint32_t axis, int64_t size) {
    return ir_op2(generator->b, IR_MUL, generate_id(generator, IR_BLOCK_ID, axis),
                  generate_number(generator, size));
}

static void store_sums(Generator *generator, IrVariable *const *sums, IrInstr *first_row) {
    int axis = generator->formula->shape.rank - ROWS;
    for (int i = 0; i < TILE_ROWS; i++) {
        generator->positions[axis] = generate_plus(generator, first_row, i);
        IrInstr *has_row = generate_if_less(generator, generator->positions[axis],
                                            generate_length(generator, axis));
        generate_store(generator, generator->formula->access_count - 1,
                       ir_get(generator->b, sums[i]));
        ir_end(generator->b, has_row);
    }
}

static void build(Generator *generator) {
    IrBuilder *b = generator->b;
    int rank = generator->formula->shape.rank, output = generator->formula->access_count - 1;
    Dtype dtype = generator->elements[output].dtype;
    IrInstr **positions = generator->positions + rank;
    IrInstr *zero = generate_number(generator, 0),
            *width = generate_number(generator, TILE_COLUMNS);
    IrInstr *lane = generate_id(generator, IR_THREAD_ID, 0);
    IrInstr *column = ir_op2(b, IR_ADD, block_start(generator, 0, TILE_COLUMNS), lane);
    IrInstr *first_row = block_start(generator, 1, TILE_ROWS);
    IrInstr *rows = generate_length(generator, rank - ROWS);
    IrInstr *last_row = ir_op2(b, IR_SUB, rows, generate_number(generator, 1));
    IrInstr *columns = generate_length(generator, rank - COLUMNS);
    IrInstr *inner = generate_length(generator, rank - INNER);
    generate_positions(generator, 0, rank - ROWS, generate_id(generator, IR_BLOCK_ID, 2));
    Elements tile = generate_shared(generator, dtype, TILE_ROWS * TILE_COLUMNS);
    IrVariable *sums[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++)
        sums[i] = ir_variable_create(b->kernel, dtype_info[dtype].value, "sum");

    CountedLoop tiles = generate_stepped_loop(generator, zero, inner, TILE_COLUMNS);
    IrInstr *start = tiles.turn;
    positions[-COLUMNS] = zero;
    positions[-INNER] = ir_op2(b, IR_ADD, start, lane);
    IrInstr *guard = generate_if_less(generator, positions[-INNER], inner);
    CountedLoop loop = generate_loop(generator, generate_number(generator, TILE_ROWS));
    positions[-ROWS] = ir_op2(b, IR_SMIN, ir_op2(b, IR_ADD, first_row, loop.turn), last_row);
    generate_put(generator, tile, generate_scaled_sum(generator, loop.turn, width, lane),
                 generate_result(generator, 0));
    generate_loop_end(generator, &loop);
    ir_end(b, guard);
    ir_barrier(b);

    guard = generate_if_less(generator, column, columns);
    loop = generate_loop(generator, ir_op2(b, IR_SMIN, width, ir_op2(b, IR_SUB, inner, start)));
    positions[-ROWS] = zero;
    positions[-COLUMNS] = column;
    positions[-INNER] = ir_op2(b, IR_ADD, start, loop.turn);
    IrInstr *right = generate_result(generator, 1);
    for (int i = 0; i < TILE_ROWS; i++) {
        IrInstr *slot =
            generate_scaled_sum(generator, generate_number(generator, i), width, loop.turn);
        ir_set(b, sums[i],
               multiply_add(b, generate_get(generator, tile, slot), right, ir_get(b, sums[i])));
    }
    generate_loop_end(generator, &loop);
    ir_end(b, guard);
    ir_barrier(b);
    generate_loop_end(generator, &tiles);

    positions[-INNER] = zero;
    guard = generate_if_less(generator, column, columns);
    store_sums(generator, sums, first_row);
    ir_end(b, guard);
}

static int64_t stack_size(const Shape *shape) {
    Shape stack = *shape;
    stack.rank -= ROWS;
    return shape_size(&stack);
}

static bool run_tiles(Formula *formula, const void *result, Error *error) {
    const Shape *shape = &formula->shape;
    formula_add_array(formula, result);
    formula_simplify(formula, shape->rank - ROWS, 0, -1);
    LaunchConfig config = {.grid = {3,
                                    {(uint64_t)groups_of(length_of(shape, COLUMNS), TILE_COLUMNS),
                                     (uint64_t)groups_of(length_of(shape, ROWS), TILE_ROWS),
                                     (uint64_t)stack_size(shape)}},
                           .block = {1, {TILE_COLUMNS, 1, 1}}};
    return generator_launch(formula, &(Scheme){build, "matmul", shape->rank - COLUMNS, {0}},
                            &config, error);
}

/* Whether a BLAS can take the array's axes `down` and `across` as they lie. */
static bool describe_matrix(const Array *array, int down, int across, Matrix *matrix) {
    const Shape *shape = &array->shape;
    matrix->is_transposed = stride_of(array, across) != 1 && length_of(shape, across) > 1;
    int along = matrix->is_transposed ? down : across,
        between = matrix->is_transposed ? across : down;
    matrix->pitch =
        length_of(shape, between) > 1 ? stride_of(array, between) : length_of(shape, along);
    return (stride_of(array, along) == 1 || length_of(shape, along) == 1) &&
           matrix->pitch >= length_of(shape, along) && matrix->pitch <= INT32_MAX;
}

static void place_matrix(const Array *array, const Shape *shape, int64_t position, Matrix *matrix) {
    Layout layout = layout_of(array, shape);
    for (int axis = shape->rank - ROWS - 1; axis >= 0; position /= shape->lengths[axis--])
        layout.offset += position % shape->lengths[axis] * layout.strides[axis];
    matrix->memory = array->buffer->memory;
    matrix->offset = (uint64_t)layout.offset;
}

/* A fused reduction needs no copy of either side, nor memory for a large expression. */
static bool suits_gemv(const Array *left, const Array *right, const Shape *shape) {
    const Array *whole = length_of(shape, ROWS) == 1 ? right : left;
    Matrix matrix;
    return array_is_on_host(left) && left->dtype == right->dtype &&
           length_of(shape, INNER) <= LONGEST_BLAS_VECTOR &&
           (!whole->buffer->pending || loops_may_copy(whole)) &&
           describe_matrix(left, ROWS, INNER, &matrix) &&
           describe_matrix(right, INNER, COLUMNS, &matrix);
}

static bool suits_blas(const Array *left, const Array *right, Dtype dtype, const Shape *shape) {
    const Device *device = array_device(left);
    double work = 1,
           least = device->backend->host_memory ? LEAST_FOR_HOST_BLAS : LEAST_FOR_DEVICE_BLAS;
    for (int axis = INNER; axis <= ROWS; axis++)
        work *= length_of(shape, axis) <= INT32_MAX ? (double)length_of(shape, axis) : 0;
    int vectors = (length_of(shape, ROWS) == 1) + (length_of(shape, COLUMNS) == 1);
    if (vectors)
        least = vectors == 1 && suits_gemv(left, right, shape) ? LEAST_WITH_VECTOR : INFINITY;
    /* OpenBLAS starts a thread for each core, and ends the process if it is refused memory. */
    const Limits *limits = &device->runtime->settings.limits;
    bool is_confined = device->backend->host_memory && (limits->timeout || limits->threads);
    return dtype_is_float(dtype) && stack_size(shape) && !is_confined &&
           length_of(shape, INNER) > 1 && work >= least && device->backend->has_blas(device->queue);
}

static bool run_blas(const Array *result, const Array *left, const Array *right, const Shape *shape,
                     Error *error) {
    Device *device = array_device(result);
    Settings *settings = &device->runtime->settings;
    MatrixProduct product = {.is_double = result->dtype == DTYPE_F64,
                             .rows = (int)length_of(shape, ROWS),
                             .columns = (int)length_of(shape, COLUMNS),
                             .inner = (int)length_of(shape, INNER),
                             .threads = settings_threads(settings),
                             .timeout = settings_timeout(settings),
                             .interruption = device->runtime->interruption};
    product.started = product.timeout ? clock_seconds() : 0;
    describe_matrix(left, ROWS, INNER, &product.left);
    describe_matrix(right, INNER, COLUMNS, &product.right);
    describe_matrix(result, ROWS, COLUMNS, &product.result);
    for (int64_t position = 0; position < stack_size(shape); position++) {
        place_matrix(left, shape, position, &product.left);
        place_matrix(right, shape, position, &product.right);
        place_matrix(result, shape, position, &product.result);
        if (!work_multiply(device, &product, error))
            return false;
    }
    return true;
}

/* Each element is read many times, so it is computed and converted once, beforehand. */
static const Array *step_operand(Steps *steps, const Array *x, Dtype dtype, bool lies_well) {
    if (x->dtype != dtype || !lies_well)
        return STEP(steps, made, array_copy(made, x, array_device(x), dtype, steps->error));
    steps->has_failed = steps->has_failed || !buffer_before_read(x->buffer, steps->error);
    return x;
}

static bool is_thin(const Shape *shape) {
    int64_t rows = length_of(shape, ROWS), columns = length_of(shape, COLUMNS);
    return rows < LEAST_TILED_ROWS || columns < LEAST_TILED_COLUMNS || !shape_size(shape) ||
           stack_size(shape) * rows * columns < length_of(shape, INNER) / TILE_COLUMNS;
}

static const Array *step_sum_of_products(Steps *steps, const Array *left, const Array *right,
                                         Dtype dtype, int axis) {
    Argument x = of_array(step_convert(steps, left, dtype));
    Argument y = of_array(step_convert(steps, right, dtype));
    return step_reduce(steps, step_binary(steps, OPERATOR_MULTIPLY, x, y),
                       dtype == DTYPE_BOOL ? REDUCE_ANY : REDUCE_SUM, axis);
}

/* Gives the product, with the inner axis left out. */
static const Array *step_product(Steps *steps, const Array *left, const Array *right,
                                 const Shape *shape, Dtype dtype, bool may_use_blas) {
    Error *error = steps->error;
    Device *device = array_device(left);
    bool uses_blas = may_use_blas && suits_blas(left, right, dtype, shape);
    if (!uses_blas && is_thin(shape))
        return step_sum_of_products(steps, left, right, dtype, shape->rank - 1);
    Matrix matrix;
    left =
        step_operand(steps, left, dtype, !uses_blas || describe_matrix(left, ROWS, INNER, &matrix));
    Array by_rows = *right;
    array_move_axis(&by_rows, right->shape.rank - INNER, right->shape.rank - COLUMNS);
    bool lies_well = uses_blas ? describe_matrix(right, INNER, COLUMNS, &matrix)
                               : stride_of(right, COLUMNS) == 1;
    Array by_columns = *step_operand(steps, &by_rows, dtype, lies_well);
    Shape kept = *shape;
    kept.rank--;
    const Array *result = STEP(steps, made, array_create(made, device, dtype, &kept, error));
    if (steps->has_failed)
        return result;
    array_move_axis(&by_columns, right->shape.rank - INNER, right->shape.rank - COLUMNS);
    Array output = *result;
    array_add_axis(&output, kept.rank);
    Source sources[] = {{left, dtype}, {&by_columns, dtype}};
    steps->has_failed = !(uses_blas ? run_blas(&output, left, &by_columns, shape, error)
                                    : formula_of(sources, 2, shape, run_tiles, &output, error));
    return result;
}

/* Lays both operands over the one shape. */
static bool arrange(Array *left, Array *right, Shape *shape, Error *error) {
    if (!left->shape.rank || !right->shape.rank)
        return error_set(error, ERROR_USAGE, "one has no axes, so use *");
    if (left->shape.rank == IR_MAX_RANK || right->shape.rank == IR_MAX_RANK)
        return error_set(error, ERROR_USAGE, "each may have at most %d axes", IR_MAX_RANK - 1);
    if (left->shape.rank == 1)
        array_add_axis(left, 0);
    if (right->shape.rank == 1)
        array_add_axis(right, 1);
    array_add_axis(left, left->shape.rank - 1);
    array_move_axis(right, right->shape.rank - 2, right->shape.rank - 1);
    array_add_axis(right, right->shape.rank - 2);
    if (length_of(&left->shape, INNER) != length_of(&right->shape, INNER))
        return error_set(error, ERROR_USAGE,
                         "the first's rows and the second's columns differ in length");
    return expression_join((Argument[]){of_array(left), of_array(right)}, 2, shape, error) ||
           error_set(error, ERROR_USAGE, "their leading axes cannot be broadcast together");
}

/* Integers widen as in a sum. */
static bool multiply_vectors(Array *result, const Array *left, const Array *right, Error *error) {
    Dtype dtype = dtype_promote(left->dtype, right->dtype);
    Steps steps;
    steps_start(&steps, error);
    dtype = dtype == DTYPE_BOOL ? dtype : reducer_for(REDUCE_SUM, dtype, false).result;
    return steps_finish(&steps, result, step_sum_of_products(&steps, left, right, dtype, 0));
}

bool matmul(Array *result, const Array *left, const Array *right, bool may_use_blas, Error *error) {
    if (left->shape.rank == 1 && shape_equals(&left->shape, &right->shape))
        return multiply_vectors(result, left, right, error);
    Array x = *left, y = *right;
    Shape shape = {0};
    if (!arrange(&x, &y, &shape, error))
        return error_set(error, ERROR_USAGE, "cannot multiply matrices of shapes %s and %s: %s",
                         shape_text(&left->shape).text, shape_text(&right->shape).text,
                         error->message);
    Dtype dtype = dtype_promote(left->dtype, right->dtype);
    Dtype working =
        dtype >= DTYPE_I32 || (dtype == DTYPE_BOOL && is_thin(&shape)) ? dtype : DTYPE_I32;
    Steps steps;
    steps_start(&steps, error);
    const Array *product = step_product(&steps, &x, &y, &shape, working, may_use_blas);
    if (!steps_finish(&steps, result,
                      step_convert(&steps, product, dtype == DTYPE_BOOL ? dtype : working)))
        return false;
    if (left->shape.rank == 1)
        array_pick(result, result->shape.rank - 2, 0);
    if (right->shape.rank == 1)
        array_pick(result, result->shape.rank - 1, 0);
    return true;
}
