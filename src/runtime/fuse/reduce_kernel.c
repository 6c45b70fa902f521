#include "runtime/fuse/reduce_kernel.h"

#include "runtime/function.h"
#include "runtime/fuse/generator.h"
#include "runtime/fuse/loops/loops.h"

enum { GROUP = SUM_GROUP }; /* elements that a thread asks for at once */

/* The scheme's details. */
enum { REDUCTION, STATE_DTYPE, IS_LONG, BLOCK, HAS_SECOND, IS_LAST, HAS_GROUPS };

/* A kernel's accesses end with the second input, if it has one, and then its outputs. */
typedef struct {
    Generator *generator;
    const int *details;
    Reducer reducer;
    int axis, first_output;
    ReducerVariables held;
} Writer;

static void set_state(Writer *writer, ReducerState state) {
    reducer_set(writer->generator->b, &writer->held, state);
}

static ReducerState get_state(Writer *writer) {
    return reducer_get(writer->generator->b, &writer->held);
}

static IrInstr *constant_of(Writer *writer) {
    return ir_parameter(writer->generator->b, dtype_info[writer->reducer.result].value,
                        writer->generator->formula->scalar_count - 1);
}

static Writer start_writing(Generator *generator) {
    const int *details = generator->scheme->details;
    Writer writer = {generator, details,
                     reducer_for(details[REDUCTION], details[STATE_DTYPE], details[IS_LONG]),
                     .axis = generator->formula->shape.rank - 1};
    writer.first_output =
        generator->formula->access_count - (details[IS_LAST] ? 1 : writer.reducer.count);
    writer.held = reducer_variables(generator->b, &writer.reducer);
    set_state(&writer, details[REDUCTION] == REDUCE_FOLD
                           ? (ReducerState){{constant_of(&writer)}}
                           : reducer_identity(generator->b, &writer.reducer));
    return writer;
}

/* A fold has no identity, so until the last pass each chunk starts with its first element. */
static void fold_element(Writer *writer, IrInstr *element, IrInstr *turn) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    IrInstr *branch = NULL;
    if (!writer->details[IS_LAST]) {
        branch = ir_begin_if(b, ir_op2(b, IR_EQ, turn, generate_number(generator, 0)));
        set_state(writer, (ReducerState){{element}});
        ir_begin_otherwise(b, branch);
    }
    int call = generator->formula->call_count - 1;
    IrInstr *total =
        generate_call(generator, call, (IrInstr *[]){get_state(writer).values[0], element});
    total =
        ir_convert(b, total, function_program(generator->formula->calls[call].module)->result_dtype,
                   writer->reducer.result);
    set_state(writer, (ReducerState){{total}});
    if (branch)
        ir_end(b, branch);
}

static bool counts_positions(const Writer *writer) {
    return writer->details[HAS_SECOND] &&
           !writer->generator->formula->accesses[writer->first_output - 1].layout.buffer;
}

static ReducerState element_at(Writer *writer, IrInstr *position) {
    Generator *generator = writer->generator;
    generator->positions[writer->axis] = position;
    ReducerState element = {{generate_result(generator, 0)}};
    if (writer->details[HAS_SECOND])
        element.values[1] = generate_load(generator, writer->first_output - 1);
    return element;
}

static void merge(Writer *writer, ReducerState next) {
    set_state(writer, reducer_merge(writer->generator->b, &writer->reducer, get_state(writer), next,
                                    counts_positions(writer)));
}

static void take_group(Writer *writer, IrInstr *first, int step, bool starts_afresh) {
    Generator *generator = writer->generator;
    if (formula_is_light(generator->formula)) {
        for (int i = 0; i < GROUP; i++)
            (starts_afresh && !i ? set_state : merge)(
                writer, element_at(writer, generate_plus(generator, first, i * step)));
        return;
    }
    if (starts_afresh)
        set_state(writer, reducer_identity(generator->b, &writer->reducer));
    CountedLoop loop = generate_stepped_loop(generator, generate_number(generator, 0),
                                             generate_number(generator, GROUP * step), step);
    merge(writer, element_at(writer, ir_op2(generator->b, IR_ADD, first, loop.turn)));
    generate_loop_end(generator, &loop);
}

/* A float sum starts afresh for each group, and takes care only over the groups' totals. */
static void take_groups(Writer *writer, IrInstr *start, IrInstr *count, int step) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    Reducer careful = reducer_with_care(writer->reducer);
    ReducerVariables total = reducer_variables(b, &careful);
    CountedLoop loop =
        generate_stepped_loop(generator, generate_number(generator, 0), count, GROUP * step);
    take_group(writer, ir_op2(b, IR_ADD, start, loop.turn), step, careful.is_careful);
    if (careful.is_careful)
        reducer_set(b, &total,
                    reducer_merge(b, &careful, reducer_get(b, &total), get_state(writer), true));
    generate_loop_end(generator, &loop);
    if (careful.is_careful)
        set_state(writer, reducer_settle(b, &careful, reducer_get(b, &total)));
}

/* The thread takes every `step`th element of a chunk, starting from its `lane`. */
static void take_chunk(Writer *writer, IrInstr *chunk, IrInstr *lane, int step) {
    Generator *generator = writer->generator;
    IrBuilder *b = generator->b;
    IrInstr *size = generate_extra(generator, 0), *start = ir_op2(b, IR_MUL, chunk, size);
    IrInstr *count = ir_op2(b, IR_SUB, generate_length(generator, writer->axis), start);
    count = ir_op2(b, IR_SMIN, size, count);
    start = ir_op2(b, IR_ADD, start, lane);
    /* Should every element equal the identity, the first is the best. */
    if (counts_positions(writer)) {
        generator->positions[writer->axis] = start;
        ir_set(b, writer->held.variables[1], generate_load(generator, writer->first_output - 1));
    }
    bool folds = writer->reducer.reduction == REDUCE_FOLD;
    IrInstr *grouped = generate_number(generator, 0);
    if (writer->details[HAS_GROUPS]) {
        grouped = ir_op2(b, IR_AND, count, generate_number(generator, -GROUP * step));
        take_groups(writer, start, grouped, step);
    }
    CountedLoop loop = generate_stepped_loop(generator, grouped, count, step);
    IrInstr *guard =
        step > 1 ? generate_if_less(generator, ir_op2(b, IR_ADD, loop.turn, lane), count) : NULL;
    ReducerState next = element_at(writer, ir_op2(b, IR_ADD, start, loop.turn));
    if (folds)
        fold_element(writer, next.values[0], loop.turn);
    else
        merge(writer, next);
    if (guard)
        ir_end(b, guard);
    generate_loop_end(generator, &loop);
}

static void store_state(Writer *writer, IrInstr *chunk, ReducerState state) {
    Generator *generator = writer->generator;
    generator->positions[writer->axis] = chunk;
    if (writer->details[IS_LAST])
        generate_store(generator, writer->first_output,
                       reducer_finish(generator->b, &writer->reducer, state, constant_of(writer)));
    for (int i = 0; i < writer->reducer.count && !writer->details[IS_LAST]; i++)
        generate_store(generator, writer->first_output + i, state.values[i]);
}

static void build_columns(Generator *generator) {
    Writer writer = start_writing(generator);
    generator->positions[writer.axis - 1] = generate_global_id(generator, 0);
    generate_positions(generator, 0, writer.axis - 1, generate_global_id(generator, 2));
    IrInstr *chunk =
        writer.details[IS_LAST] ? generate_number(generator, 0) : generate_global_id(generator, 1);
    take_chunk(&writer, chunk, generate_number(generator, 0), 1);
    store_state(&writer, chunk, get_state(&writer));
}

static void put_shared(Writer *writer, const Elements *shared, IrInstr *index, ReducerState state) {
    for (int i = 0; i < writer->reducer.count; i++)
        generate_put(writer->generator, shared[i], index, state.values[i]);
}

static ReducerState get_shared(Writer *writer, const Elements *shared, IrInstr *index) {
    ReducerState state = {0};
    for (int i = 0; i < writer->reducer.count; i++)
        state.values[i] = generate_get(writer->generator, shared[i], index);
    return state;
}

static void build_rows(Generator *generator) {
    IrBuilder *b = generator->b;
    Writer writer = start_writing(generator);
    int block = writer.details[BLOCK];
    generator->positions[writer.axis - 1] = generate_id(generator, IR_BLOCK_ID, 1);
    generate_positions(generator, 0, writer.axis - 1, generate_id(generator, IR_BLOCK_ID, 2));
    IrInstr *chunk = generate_id(generator, IR_BLOCK_ID, 0);
    IrInstr *lane = generate_id(generator, IR_THREAD_ID, 0);
    take_chunk(&writer, chunk, lane, block);

    Elements shared[MOST_STATE_VALUES] = {0};
    for (int i = 0; i < writer.reducer.count; i++)
        shared[i] = generate_shared(generator, writer.reducer.dtypes[i], (uint64_t)block);
    put_shared(&writer, shared, lane, get_state(&writer));
    for (int64_t half = block / 2; half > 0; half /= 2) {
        ir_barrier(b);
        IrInstr *distance = generate_number(generator, half);
        IrInstr *guard = generate_if_less(generator, lane, distance);
        ReducerState own = get_shared(&writer, shared, lane);
        ReducerState other = get_shared(&writer, shared, ir_op2(b, IR_ADD, lane, distance));
        own = reducer_merge(b, &writer.reducer, own, other, false);
        if (half > 1)
            put_shared(&writer, shared, lane, own);
        else
            store_state(&writer, chunk, own);
        ir_end(b, guard);
    }
}

bool reduce_by_kernel(Formula *formula, const PassPlan *plan, Error *error) {
    const Reducer *reducer = plan->reducer;
    const Shape *shape = &formula->shape;
    int axis = shape->rank - 1, block = plan->block;
    bool has_groups =
        reducer->reduction != REDUCE_FOLD && plan->chunk >= GROUP * (block ? block : 1);
    Scheme scheme = {block ? build_rows : build_columns,
                     reduction_name(reducer->reduction),
                     block ? axis : axis - 1,
                     {reducer->reduction, reducer->dtypes[0], reducer->dtypes[1] == DTYPE_I64,
                      block, plan->has_second, plan->is_last, has_groups}};
    uint64_t chunks = (uint64_t)plan->chunks, columns = (uint64_t)shape->lengths[axis - 1];
    uint64_t rest = (uint64_t)(shape_size(shape) / shape->lengths[axis]) / columns;
    LaunchConfig config = {0};
    if (block) {
        config.grid = (Extent){3, {chunks, columns, rest}};
        config.block = (Extent){1, {(uint64_t)block, 1, 1}};
    } else {
        config.threads = (Extent){3, {columns, chunks, rest}};
    }
    formula->extras[0] = plan->chunk;
    return generator_launch(formula, &scheme, &config, error);
}
