/* Each block counts its share in shared memory, if the bins fit there, and then adds to the result.
 */
#include "runtime/fuse/histogram.h"

#include "runtime/copy.h"
#include "runtime/fuse/generator.h"

enum { BLOCK = 256, TURNS = 128, MOST_SHARED_BINS = 4096 };

/* The scheme's details, its extras, and the last of its scalars. */
enum { IS_SINGLE, IS_SHARED };
enum { SIZE, BINS };
enum { LOW, HIGH, WIDTH, SCALE, SCALAR_COUNT };

static IrInstr *scalar(Generator *generator, int position) {
    uint32_t first = generator->formula->scalar_count - SCALAR_COUNT;
    return ir_parameter(generator->b, IR_F64, first + (uint32_t)position);
}

/* As in NumPy, the edges for f32 elements are f32, so that 0.1 lies on the edge 0.1. */
static IrInstr *as_element(Generator *generator, IrInstr *number) {
    return generator->scheme->details[IS_SINGLE] ? ir_op1(generator->b, IR_FNARROW, number)
                                                 : number;
}

static IrInstr *edge(Generator *generator, IrInstr *bin) {
    IrBuilder *b = generator->b;
    IrInstr *distance = ir_op2(b, IR_FMUL, bin, scalar(generator, WIDTH));
    return as_element(generator, ir_op2(b, IR_FADD, distance, scalar(generator, LOW)));
}

/* Rounding may put the estimate one bin out, and the edges decide. */
static IrInstr *find_bin(Generator *generator, IrInstr *x) {
    IrBuilder *b = generator->b;
    IrInstr *estimate = x->type == IR_F32 ? ir_op1(b, IR_FWIDEN, x) : x;
    estimate = ir_op2(b, IR_FSUB, estimate, scalar(generator, LOW));
    estimate = ir_op1(b, IR_RINT, ir_op2(b, IR_FMUL, estimate, scalar(generator, SCALE)));
    IrInstr *is_below = ir_op2(b, IR_FLT, x, edge(generator, estimate));
    IrInstr *bin = ir_op2(b, IR_SUB, ir_convert(b, estimate, DTYPE_F64, generator->index_dtype),
                          ir_convert(b, is_below, DTYPE_BOOL, generator->index_dtype));
    IrInstr *last =
        ir_op2(b, IR_SUB, generate_extra(generator, BINS), generate_number(generator, 1));
    return ir_op2(b, IR_SMAX, ir_op2(b, IR_SMIN, bin, last), generate_number(generator, 0));
}

static void add_to(Generator *generator, Elements counts, IrInstr *bin, IrInstr *amount) {
    amount = ir_convert(generator->b, amount, DTYPE_I32, counts.dtype);
    ir_atomic(generator->b, IR_ATOMIC_ADD, counts.dtype, generate_pointer(generator, counts, bin),
              amount, NULL);
}

/* A loop in which the block's threads share the positions from `start` to before `end`. */
typedef struct {
    CountedLoop loop;
    IrInstr *position, *guard;
} Stretch;

static Stretch begin_stretch(Generator *generator, IrInstr *start, IrInstr *end) {
    IrBuilder *b = generator->b;
    CountedLoop loop = generate_stepped_loop(generator, start, end, BLOCK);
    IrInstr *position = ir_op2(b, IR_ADD, loop.turn, generate_id(generator, IR_THREAD_ID, 0));
    return (Stretch){loop, position, generate_if_less(generator, position, end)};
}

static void end_stretch(Generator *generator, const Stretch *stretch) {
    ir_end(generator->b, stretch->guard);
    generate_loop_end(generator, &stretch->loop);
}

static void count_share(Generator *generator, Elements counts) {
    IrBuilder *b = generator->b;
    IrInstr *share = generate_number(generator, BLOCK * TURNS);
    IrInstr *start = ir_op2(b, IR_MUL, generate_id(generator, IR_BLOCK_ID, 0), share);
    IrInstr *end =
        ir_op2(b, IR_SMIN, ir_op2(b, IR_ADD, start, share), generate_extra(generator, SIZE));
    Stretch stretch = begin_stretch(generator, start, end);
    generate_positions(generator, 0, generator->formula->shape.rank, stretch.position);
    IrInstr *x = generate_result(generator, 0);
    IrInstr *is_above = ir_op2(b, IR_FLE, as_element(generator, scalar(generator, LOW)), x);
    IrInstr *is_below = ir_op2(b, IR_FLE, x, as_element(generator, scalar(generator, HIGH)));
    IrInstr *is_inside = ir_begin_if(b, ir_op2(b, IR_AND, is_above, is_below));
    add_to(generator, counts, find_bin(generator, x), ir_int(b, IR_I32, 1));
    ir_end(b, is_inside);
    end_stretch(generator, &stretch);
}

static void build(Generator *generator) {
    IrBuilder *b = generator->b;
    Elements result = generator->elements[generator->formula->access_count - 1];
    if (!generator->scheme->details[IS_SHARED]) {
        count_share(generator, result);
        return;
    }
    Elements counts = generate_shared(generator, DTYPE_I32, MOST_SHARED_BINS);
    IrInstr *first = generate_number(generator, 0), *bins = generate_extra(generator, BINS);
    Stretch stretch = begin_stretch(generator, first, bins);
    generate_put(generator, counts, stretch.position, ir_int(b, IR_I32, 0));
    end_stretch(generator, &stretch);
    ir_barrier(b);
    count_share(generator, counts);
    ir_barrier(b);
    stretch = begin_stretch(generator, first, bins);
    IrInstr *count = generate_get(generator, counts, stretch.position);
    IrInstr *is_used = generate_if_less(generator, ir_int(b, IR_I32, 0), count);
    add_to(generator, result, stretch.position, count);
    ir_end(b, is_used);
    end_stretch(generator, &stretch);
}

typedef struct {
    const Array *result;
    bool is_single;
    double low, high;
} Job;

static bool run(Formula *formula, const void *context, Error *error) {
    const Job *job = context;
    formula_simplify(formula, formula->shape.rank, 1, 0);
    formula_add_span(formula, job->result);
    int64_t size = formula->extras[SIZE] = shape_size(&formula->shape);
    int64_t bins = formula->extras[BINS] = job->result->shape.lengths[0];
    double span = job->high - job->low;
    double scalars[SCALAR_COUNT] = {job->low, job->high, span / (double)bins, (double)bins / span};
    for (int i = 0; i < SCALAR_COUNT; i++)
        formula->scalars[formula->scalar_count++].f64 = scalars[i];
    Scheme scheme = {
        build, "histogram", formula->shape.rank - 1, {job->is_single, bins <= MOST_SHARED_BINS}};
    LaunchConfig config = {.grid = {1, {(uint64_t)groups_of(size, BLOCK * TURNS), 1, 1}},
                           .block = {1, {BLOCK, 1, 1}}};
    return generator_launch(formula, &scheme, &config, error);
}

bool histogram(Array *result, const Array *source, int64_t bins, double low, double high,
               Error *error) {
    Shape shape = {1, {bins}};
    Job job = {result, source->dtype == DTYPE_F32, low, high};
    if (!shape_check(&shape, error))
        return false;
    if (array_create(result, array_device(source), DTYPE_I64, &shape, error) &&
        array_fill(result, (IrScalar){0}, error) &&
        (!shape_size(&source->shape) ||
         formula_with(source, &source->shape, job.is_single ? DTYPE_F32 : DTYPE_F64, run, &job,
                      error)))
        return true;
    array_release(result);
    return false;
}
