/* A long row is cut into tiles, one for each block. A first launch finds each tile's total, those
 * are scanned in turn, and a last launch scans within the tiles. Each result is thus the sum of a
 * few partial sums, and does not drift. Short rows, and columns, are left to one thread each. */
#include "runtime/fuse/scan.h"

#include "runtime/copy.h"
#include "runtime/fuse/generator.h"
#include "runtime/fuse/loops/gather.h"
#include "runtime/fuse/loops/running.h"
#include "runtime/fuse/steps.h"

enum {
    RUN = SCAN_RUN, /* how many neighbours each thread scans */
    NARROW_BLOCK = 32,
    WIDE_BLOCK = MOST_SCAN_LANES,
    LEAST_ROW = 32,
    LEAST_COLUMNS = 16,
    FEW_ROWS = 8,
};

/* The scheme's details. Rows are told apart by the first OUTER_AXES axes. */
enum { REDUCTION, DTYPE, BLOCK, OUTER_AXES, HAS_OFFSETS, SELECTS, PITCH };
/* Its extras. */
enum { ROW_LENGTH, TILES };

typedef struct {
    Generator *generator;
    const int *details;
    Dtype dtype;
    IrInstr *identity, *lane, *start;
    IrInstr *tile; /* counted through all rows */
} Writer;

static IrInstr *join(const Writer *writer, IrInstr *x, IrInstr *y) {
    return operator_build(writer->generator->b, reduction_operator(writer->details[REDUCTION]),
                          (Dtype[]){writer->dtype, writer->dtype}, (IrInstr *[]){x, y});
}

static Writer start_tile(Generator *generator) {
    const int *details = generator->scheme->details;
    IrInstr *tile = generate_id(generator, IR_BLOCK_ID, 0);
    IrInstr *row = generate_id(generator, IR_BLOCK_ID, 1);
    generate_positions(generator, 0, details[OUTER_AXES], row);
    return (Writer){
        generator,
        details,
        details[DTYPE],
        ir_int(generator->b, dtype_info[details[DTYPE]].value, details[REDUCTION] == REDUCE_PROD),
        generate_id(generator, IR_THREAD_ID, 0),
        ir_op2(generator->b, IR_MUL, tile, generate_number(generator, RUN * details[BLOCK])),
        generate_scaled_sum(generator, row, generate_extra(generator, TILES), tile)};
}

/* A loop in which neighbouring threads visit neighbouring elements of the tile. */
typedef struct {
    CountedLoop loop;
    IrInstr *slot, *guard;
} Sweep;

static Sweep begin_sweep(const Writer *writer) {
    Generator *generator = writer->generator;
    int block = writer->details[BLOCK];
    Sweep sweep = {.loop = generate_stepped_loop(generator, generate_number(generator, 0),
                                                 generate_number(generator, RUN * block), block)};
    sweep.slot = ir_op2(generator->b, IR_ADD, sweep.loop.turn, writer->lane);
    IrInstr *position = ir_op2(generator->b, IR_ADD, writer->start, sweep.slot);
    /* On a GPU a gap after each run puts the threads' runs in different banks. */
    if (writer->details[PITCH] > RUN)
        sweep.slot =
            ir_op2(generator->b, IR_ADD, sweep.slot,
                   ir_op2(generator->b, IR_UDIV, sweep.slot, generate_number(generator, RUN)));
    sweep.guard = generate_if_less(generator, position, generate_extra(generator, ROW_LENGTH));
    generate_positions(generator, writer->details[OUTER_AXES], generator->formula->shape.rank,
                       position);
    return sweep;
}

static void end_sweep(const Writer *writer, const Sweep *sweep) {
    ir_end(writer->generator->b, sweep->guard);
    generate_loop_end(writer->generator, &sweep->loop);
}

/* Gives the total of the earlier threads' values. The memory starts with a block's worth of the
 * identity, so that no thread need test its position. */
static IrInstr *scan_block(const Writer *writer, IrInstr *value) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    int block = writer->details[BLOCK];
    Elements totals = generate_shared(generator, writer->dtype, 2 * (uint64_t)block);
    IrInstr *own = generate_plus(generator, writer->lane, block);
    generate_put(generator, totals, writer->lane, writer->identity);
    generate_put(generator, totals, own, value);
    ir_barrier(b);
    CountedLoop loop =
        generate_loop(generator, generate_number(generator, __builtin_ctz((unsigned)block)));
    IrInstr *distance = ir_op2(b, IR_SHL, generate_number(generator, 1), loop.turn);
    IrInstr *earlier = generate_get(generator, totals, ir_op2(b, IR_SUB, own, distance));
    value = join(writer, earlier, generate_get(generator, totals, own));
    ir_barrier(b);
    generate_put(generator, totals, own, value);
    ir_barrier(b);
    generate_loop_end(generator, &loop);
    return generate_get(generator, totals, generate_plus(generator, own, -1));
}

static void build_totals(Generator *generator) {
    IrBuilder *b = generator->b;
    Writer writer = start_tile(generator);
    IrVariable *variable = ir_variable_create(b->kernel, writer.identity->type, "total");
    ir_set(b, variable, writer.identity);
    Sweep sweep = begin_sweep(&writer);
    IrInstr *element = generate_result(generator, 0);
    ir_set(b, variable, join(&writer, ir_get(b, variable), element));
    end_sweep(&writer, &sweep);
    IrInstr *own = ir_get(b, variable), *total = join(&writer, scan_block(&writer, own), own);
    IrInstr *is_last = generate_if_less(
        generator, generate_number(generator, writer.details[BLOCK] - 2), writer.lane);
    generate_put(generator, generator->elements[generator->formula->access_count - 1], writer.tile,
                 total);
    ir_end(b, is_last);
}

/* The total of the row's earlier tiles. */
static IrInstr *tile_offset(const Writer *writer) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    if (!writer->details[HAS_OFFSETS])
        return writer->identity;
    IrInstr *has_earlier = ir_op2(b, IR_SLT, generate_number(generator, 0), writer->start);
    IrInstr *earlier =
        ir_op3(b, IR_SELECT, has_earlier, generate_plus(generator, writer->tile, -1), writer->tile);
    Elements offsets = generator->elements[generator->formula->access_count - 2];
    return ir_op3(b, IR_SELECT, has_earlier, generate_get(generator, offsets, earlier),
                  writer->identity);
}

/* Leaves each element's total in the tile. When selecting, it leaves 0 for one that is not taken.
 */
static void scan_tile(const Writer *writer, Elements tile) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    IrInstr *first =
        ir_op2(b, IR_MUL, writer->lane, generate_number(generator, writer->details[PITCH]));
    IrInstr *elements[RUN], *totals[RUN];
    for (int i = 0; i < RUN; i++) {
        elements[i] = generate_get(generator, tile, generate_plus(generator, first, i));
        totals[i] = i ? join(writer, totals[i - 1], elements[i]) : elements[i];
    }
    IrInstr *earlier = scan_block(writer, totals[RUN - 1]), *offset = tile_offset(writer);
    for (int i = 0; i < RUN; i++) {
        IrInstr *total = join(writer, offset, join(writer, earlier, totals[i]));
        generate_put(generator, tile, generate_plus(generator, first, i),
                     writer->details[SELECTS] ? ir_op2(b, IR_MUL, total, elements[i]) : total);
    }
}

static void build_tiles(Generator *generator) {
    IrBuilder *b = generator->b;
    Writer writer = start_tile(generator);
    int output = generator->formula->access_count - 1;
    Elements tile = generate_shared(
        generator, writer.dtype, (uint64_t)writer.details[PITCH] * (uint64_t)writer.details[BLOCK]);
    Sweep sweep = begin_sweep(&writer);
    generate_put(generator, tile, sweep.slot, generate_result(generator, 0));
    ir_begin_otherwise(b, sweep.guard);
    generate_put(generator, tile, sweep.slot, writer.identity);
    end_sweep(&writer, &sweep);
    ir_barrier(b);
    scan_tile(&writer, tile);
    ir_barrier(b);

    sweep = begin_sweep(&writer);
    IrInstr *total = generate_get(generator, tile, sweep.slot);
    if (writer.details[SELECTS]) {
        IrInstr *is_taken = generate_if_less(generator, writer.identity, total);
        generate_put(generator, generator->elements[output],
                     ir_op2(b, IR_SUB, total, ir_int(b, total->type, 1)),
                     generate_result(generator, 1));
        ir_end(b, is_taken);
    } else {
        generate_store(generator, output, total);
    }
    end_sweep(&writer, &sweep);
}

static void build_serial(Generator *generator) {
    IrBuilder *b = generator->b;
    const int *details = generator->scheme->details;
    Reducer reducer = reducer_with_care(reducer_for(details[REDUCTION], details[DTYPE], false));
    reducer.dtypes[0] = reducer.result = details[DTYPE]; /* a selection counts in i32 */
    ReducerVariables variables = reducer_variables(b, &reducer);
    reducer_set(b, &variables, reducer_identity(b, &reducer));
    generate_thread_positions(generator, details[OUTER_AXES]);
    CountedLoop loop = generate_loop(generator, generate_extra(generator, ROW_LENGTH));
    generate_positions(generator, details[OUTER_AXES], generator->formula->shape.rank, loop.turn);
    ReducerState next = {{generate_result(generator, 0)}};
    next = reducer_merge(b, &reducer, reducer_get(b, &variables), next, true);
    reducer_set(b, &variables, next);
    generate_store(generator, generator->formula->access_count - 1,
                   reducer_settle(b, &reducer, next).values[0]);
    generate_loop_end(generator, &loop);
}

typedef struct {
    Array *result; /* a selection's has no buffer until its length is known */
    Reduction reduction;
    Dtype dtype;
    int axis;
    bool *is_gathered; /* the result has only the elements, and is still to be scanned */
} Job;

static bool scan_as(Array *result, const Array *source, Reduction reduction, Dtype dtype, int axis,
                    Error *error);

static bool has_recipe(const Formula *formula, const Scheme *scheme, Recipe *recipe) {
    const int *details = scheme->details;
    return !details[SELECTS] && details[OUTER_AXES] == formula->shape.rank - 1 &&
           (details[REDUCTION] == REDUCE_SUM || !dtype_is_float(details[DTYPE])) &&
           dtype_info[details[DTYPE]].value != IR_I32 &&
           recipe_make(recipe, formula, formula->results[0]);
}

static bool launch_tiles(Formula *formula, const Scheme *scheme, const LaunchConfig *config,
                         Error *error) {
    Recipe recipe;
    if (!has_recipe(formula, scheme, &recipe))
        return generator_launch(formula, scheme, config, error);
    return (scheme->build == build_totals ? running_totals
                                          : running_tiles)(&recipe, scheme->details[BLOCK], error);
}

/* Counts the selected elements from the last tile's total, and makes room for them. */
static bool add_selection(Formula *formula, const Job *job, const Array *offsets, Error *error) {
    IrScalar count = {0};
    if (!array_get(offsets, shape_size(&offsets->shape) - 1, &count, error) ||
        !array_create(job->result, formula->device, job->result->dtype, &(Shape){1, {count.i64}},
                      error))
        return false;
    if (count.i64)
        formula_add_span(formula, job->result);
    return true;
}

/* Makes `offsets` the running totals of the tiles, and leaves them as the last access. */
static bool add_offsets(Formula *formula, const Job *job, Scheme scheme, const LaunchConfig *config,
                        Array *offsets, Error *error) {
    Shape shape = {2, {(int64_t)config->grid.along[1], formula->extras[TILES]}};
    if (!array_create(offsets, formula->device, job->dtype, &shape, error))
        return false;
    int access = formula_add_span(formula, offsets);
    scheme.build = build_totals;
    if (!launch_tiles(formula, &scheme, config, error))
        return false;
    if (formula->extras[TILES] == 1)
        return true;
    Array totals = *offsets;
    bool succeeded = scan_as(offsets, &totals, job->reduction, job->dtype, 1, error);
    formula->accesses[access].layout.buffer = offsets->buffer;
    array_release(&totals);
    return succeeded;
}

/* The formula's last access is the result's, unless this is a selection. */
static bool run_tiles(Formula *formula, const Job *job, Scheme scheme, Error *error) {
    int64_t length = formula->extras[ROW_LENGTH], rows = shape_size(&formula->shape) / length;
    int block = length > 4 * RUN * NARROW_BLOCK ? WIDE_BLOCK : NARROW_BLOCK;
    int64_t tiles = formula->extras[TILES] = groups_of(length, RUN * block);
    LaunchConfig config = {.grid = {2, {(uint64_t)tiles, (uint64_t)rows, 1}},
                           .block = {1, {(uint64_t)block, 1, 1}}};
    scheme.build = build_tiles;
    scheme.details[BLOCK] = block;
    scheme.details[HAS_OFFSETS] = tiles > 1;
    Array offsets = {0};
    bool succeeded = true;
    if (scheme.details[SELECTS]) {
        succeeded = add_offsets(formula, job, scheme, &config, &offsets, error) &&
                    add_selection(formula, job, &offsets, error);
    } else if (tiles > 1) {
        Access output = formula->accesses[--formula->access_count];
        succeeded = add_offsets(formula, job, scheme, &config, &offsets, error);
        formula->accesses[formula->access_count++] = output;
    }
    if (succeeded && shape_size(&job->result->shape))
        succeeded = launch_tiles(formula, &scheme, &config, error);
    array_release(&offsets);
    return succeeded;
}

static bool runs_down_columns(const Formula *formula) {
    int axis = formula->shape.rank - 1;
    const int64_t *strides = formula->accesses[formula->access_count - 1].layout.strides;
    return strides[axis] > 1 &&
           shape_size(&formula->shape) >= LEAST_COLUMNS * formula->shape.lengths[axis];
}

static bool run(Formula *formula, const void *context, Error *error) {
    const Job *job = context;
    Shape *shape = &formula->shape;
    bool selects = !job->result->buffer;
    if (!selects)
        formula_add_array(formula, job->result);
    int outer_axes = 0;
    if (job->axis == ALL_AXES) {
        formula_simplify(formula, shape->rank, 1, -1);
        formula->extras[ROW_LENGTH] = shape_size(shape);
        /* Loops scan along one axis, so they first gather the elements in the result. */
        Recipe recipe;
        if (!selects && shape->rank > 1 && recipe_make(&recipe, formula, formula->results[0])) {
            *job->is_gathered = true;
            return recipe_run(&recipe, error);
        }
    } else {
        formula_move_axis_last(formula, job->axis);
        formula_simplify(formula, shape->rank - 1, 0, -1);
        outer_axes = shape->rank - 1;
        formula->extras[ROW_LENGTH] = shape->lengths[outer_axes];
    }
    Scheme scheme = {build_serial,
                     selects                        ? "select"
                     : job->reduction == REDUCE_SUM ? "cumsum"
                                                    : "cumprod",
                     shape->rank - 1,
                     {job->reduction, job->dtype, 0, outer_axes, false, selects,
                      RUN + formula->device->hardware->is_gpu}};
    bool has_long_rows =
        formula->extras[ROW_LENGTH] >= LEAST_ROW && !(outer_axes && runs_down_columns(formula));
    /* The order cannot change an integer's total. */
    bool suits_loop = has_long_rows ? !dtype_is_float(job->dtype)
                                    : shape_size(shape) <= FEW_ROWS * formula->extras[ROW_LENGTH];
    Recipe recipe;
    if (suits_loop && has_recipe(formula, &scheme, &recipe))
        return running_serially(&recipe, job->reduction, scheme.name, error);
    if (selects || has_long_rows)
        return run_tiles(formula, job, scheme, error);
    Shape rows = *shape;
    rows.rank = outer_axes;
    scheme.lane_axis = outer_axes ? outer_axes - 1 : 0;
    LaunchConfig config = {0};
    config_set_shape(&config, &rows);
    return generator_launch(formula, &scheme, &config, error);
}

static bool scan_as(Array *result, const Array *source, Reduction reduction, Dtype dtype, int axis,
                    Error *error) {
    bool is_gathered = false;
    Job job = {result, reduction, dtype, axis, &is_gathered};
    if (array_create(result, array_device(source), dtype, &source->shape, error) &&
        (!shape_size(&source->shape) ||
         formula_with(source, &source->shape, dtype, run, &job, error)) &&
        (!is_gathered || formula_with(result, &result->shape, dtype, run, &job, error)))
        return true;
    array_release(result);
    return false;
}

bool scan(Array *result, const Array *source, Reduction reduction, int axis, Error *error) {
    Dtype dtype = reducer_for(reduction, source->dtype, false).result;
    return scan_as(result, source, reduction, dtype, axis, error) &&
           (axis != ALL_AXES || array_reshape(result, (Shape){1, {-1}}, error));
}

/* The mask may still choose rows. */
static bool select_from_empty(Array *result, const Array *source, Shape shape, const Array *mask,
                              Error *error) {
    Array total;
    IrScalar count = {0};
    if (!reduce(&total, mask, REDUCE_SUM, ALL_AXES, error) || !array_consume(&total, &count, error))
        return false;
    shape.lengths[0] = count.i64;
    return array_create(result, array_device(mask), source->dtype, &shape, error);
}

/* A kernel needs no copy of a large expression or view. */
static bool suits_loops(const Array *source) {
    return array_is_packed(source)
               ? loops_for(array_device(source), shape_size(&source->shape)) != NULL
               : loops_may_copy(source);
}

static bool select_by_loops(Array *result, const Array *source, Shape shape, const Array *mask,
                            Error *error) {
    Steps steps;
    steps_start(&steps, error);
    mask = step_packed(&steps, mask, DTYPE_BOOL);
    source = step_packed(&steps, source, source->dtype);
    steps.has_failed = steps.has_failed || !gather_select(result, shape, source, mask, error);
    return steps_finish(&steps, NULL, NULL);
}

bool scan_select(Array *result, const Array *source, const Array *mask, Error *error) {
    Shape leading = source->shape, shape = {1, {-1}};
    leading.rank = mask->shape.rank < leading.rank ? mask->shape.rank : leading.rank;
    if (mask->dtype != DTYPE_BOOL)
        return error_set(error, ERROR_USAGE,
                         "select's mask must be of bool, as a:gt(0) is, not of %s",
                         dtype_info[mask->dtype].name);
    if (!shape_equals(&leading, &mask->shape) || (!leading.rank && source->shape.rank))
        return error_set(error, ERROR_USAGE, "cannot select from shape %s with a mask of shape %s",
                         shape_text(&source->shape).text, shape_text(&mask->shape).text);
    Array flags = *mask;
    while (flags.shape.rank < source->shape.rank) {
        shape.lengths[shape.rank++] = source->shape.lengths[flags.shape.rank];
        array_add_axis(&flags, flags.shape.rank);
    }
    int64_t size = shape_size(&source->shape);
    if (!size || suits_loops(source))
        return (size ? select_by_loops : select_from_empty)(result, source, shape, mask, error);
    *result = (Array){.dtype = source->dtype};
    Job job = {result, REDUCE_SUM, size <= INT32_MAX ? DTYPE_I32 : DTYPE_I64, .axis = ALL_AXES};
    Source sources[] = {{&flags, job.dtype}, {source, source->dtype}};
    if (formula_of(sources, 2, &source->shape, run, &job, error) &&
        array_reshape(result, shape, error))
        return true;
    array_release(result);
    return false;
}
