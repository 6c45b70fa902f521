#include "runtime/fuse/elementwise.h"

#include "runtime/fuse/generator.h"
#include "runtime/fuse/loops/recipe.h"

#include <stdlib.h>
#include <string.h>

/* An input that runs across the output, as a transposed one does, passes through shared memory in
 * square tiles, so that both are walked along their rows. The spare column spreads a tile's columns
 * over the memory's banks. */
enum { TILE = 32, TILE_ROWS_AT_ONCE = 8, TILE_PITCH = TILE + 1, MOST_TILES = 3, LEAST_TILED = 16 };

static void store_result(Generator *generator) {
    generate_store(generator, generator->formula->access_count - 1, generate_result(generator, 0));
}

static void build_plain(Generator *generator) {
    generate_thread_positions(generator, generator->formula->shape.rank);
    store_result(generator);
}

typedef struct {
    CountedLoop loop;
    IrInstr *guard, *slot; /* the thread's place in a tile */
} TileWalk;

/* Threads that are neighbours in a block walk along x or, when `across`, along y. */
static TileWalk begin_tile(Generator *generator, bool across) {
    IrBuilder *b = generator->b;
    TileWalk walk = {generate_loop(generator, generate_number(generator, TILE / TILE_ROWS_AT_ONCE)),
                     NULL, NULL};
    IrInstr *within[2], *is_inside = ir_int(b, IR_BOOL, true);
    within[across] = generate_id(generator, IR_THREAD_ID, 0);
    within[!across] = generate_scaled_sum(generator, walk.loop.turn,
                                          generate_number(generator, TILE_ROWS_AT_ONCE),
                                          generate_id(generator, IR_THREAD_ID, 1));
    for (uint32_t i = 0; i < 2; i++) {
        int axis = generator->formula->shape.rank - 1 - (int)i;
        generator->positions[axis] =
            generate_scaled_sum(generator, generate_id(generator, IR_BLOCK_ID, i),
                                generate_number(generator, TILE), within[i]);
        IrInstr *fits =
            ir_op2(b, IR_SLT, generator->positions[axis], generate_length(generator, axis));
        is_inside = ir_op2(b, IR_AND, is_inside, fits);
    }
    walk.slot = generate_scaled_sum(generator, within[0], generate_number(generator, TILE_PITCH),
                                    within[1]);
    walk.guard = ir_begin_if(b, is_inside);
    return walk;
}

static void end_tile(Generator *generator, const TileWalk *walk) {
    ir_end(generator->b, walk->guard);
    generate_loop_end(generator, &walk->loop);
}

/* The details are the number of tiles, and then their accesses. */
static void build_tiled(Generator *generator) {
    IrBuilder *b = generator->b;
    const Formula *formula = generator->formula;
    int count = generator->scheme->details[0];
    const int *accesses = generator->scheme->details + 1;
    generate_positions(generator, 0, formula->shape.rank - 2,
                       generate_id(generator, IR_BLOCK_ID, 2));

    Elements tiles[MOST_TILES];
    TileWalk walk = begin_tile(generator, true);
    for (int i = 0; i < count; i++) {
        Dtype dtype = formula->accesses[accesses[i]].dtype;
        tiles[i] = generate_shared(generator, dtype, TILE * TILE_PITCH);
        generate_put(generator, tiles[i], walk.slot, generate_load(generator, accesses[i]));
    }
    end_tile(generator, &walk);
    ir_barrier(b);

    walk = begin_tile(generator, false);
    for (int i = 0; i < count; i++)
        generator->staged[accesses[i]] = generate_get(generator, tiles[i], walk.slot);
    store_result(generator);
    end_tile(generator, &walk);
}

static bool runs_across(const Formula *formula, int access, int axis) {
    const int64_t *strides = formula->accesses[access].layout.strides;
    return strides[axis] == 1 && llabs(strides[formula->shape.rank - 1]) >= LEAST_TILED;
}

/* If tiles would help, moves their second axis next to the last, and fills in the scheme. */
static bool choose_tiles(Formula *formula, Scheme *scheme) {
    int last = formula->shape.rank - 1, *count = &scheme->details[0];
    const int64_t *lengths = formula->shape.lengths;
    for (int axis = 0; axis < last && lengths[last] >= LEAST_TILED; axis++) {
        for (int i = 0; i < formula->access_count - 1 && *count < MOST_TILES; i++)
            if (lengths[axis] >= LEAST_TILED && runs_across(formula, i, axis))
                scheme->details[++*count] = i;
        if (*count) {
            formula_swap_axes(formula, axis, last - 1);
            return true;
        }
    }
    return false;
}

/* A copy needs only the elements' size, so it shares its kernel and needs no double precision. */
static void copy_as_bits(Formula *formula) {
    Dtype dtype = formula->terms[0].dtype;
    if (formula->term_count == 1 && (dtype == DTYPE_F32 || dtype == DTYPE_F64))
        for (int i = 0; i < formula->access_count; i++)
            formula->terms[0].dtype = formula->accesses[i].dtype =
                dtype == DTYPE_F32 ? DTYPE_U32 : DTYPE_U64;
}

static bool run(Formula *formula, const void *context, Error *error) {
    const Array *to = context;
    formula_simplify(formula, to->shape.rank, 1, formula_add_array(formula, to));
    Scheme scheme = {build_plain, "elementwise", formula->shape.rank - 1, {0}};
    bool is_tiled = choose_tiles(formula, &scheme);
    int last = formula->shape.rank - 1;
    if (last > 1 && !is_tiled && formula->device->backend->host_memory &&
        formula->shape.lengths[last] < LEAST_TILED)
        formula_swap_axes(formula, shape_long_axis(&formula->shape, last - 1, LEAST_TILED),
                          last - 1);
    Recipe recipe;
    if (recipe_make(&recipe, formula, formula->results[0]) && !recipe_yields_to_kernel(&recipe))
        return recipe_run(&recipe, error);
    copy_as_bits(formula);
    LaunchConfig config = {0};
    config_set_shape(&config, &formula->shape);
    if (is_tiled) {
        const uint64_t *along = config.threads.along;
        scheme.build = build_tiled;
        config = (LaunchConfig){
            .grid = {3, {(along[0] + TILE - 1) / TILE, (along[1] + TILE - 1) / TILE, along[2]}},
            .block = {2, {TILE, TILE_ROWS_AT_ONCE, 1}}};
    }
    return generator_launch(formula, &scheme, &config, error);
}

bool elementwise_run(const Array *to, const Array *from, Error *error) {
    return formula_with(from, &to->shape, to->dtype, run, to, error);
}

bool elementwise_fill(const Array *to, IrScalar element, Error *error) {
    Formula formula;
    formula_of_scalar(&formula, to, element);
    return run(&formula, to, error);
}

typedef struct {
    const Array *to;
    bool *is_safe;
} Question;

static bool answer(Formula *formula, const void *context, Error *error) {
    (void)error;
    const Question *question = context;
    const Array *to = question->to;
    Layout written = layout_of(to, &to->shape);
    *question->is_safe = true;
    for (int i = 0; i < formula->access_count; i++) {
        const Layout *read = &formula->accesses[i].layout;
        Array input = {read->buffer, to->dtype, to->shape, read->offset, {0}};
        memcpy(input.strides, read->strides, sizeof input.strides);
        if (array_may_overlap(to, &input) && memcmp(read, &written, sizeof written) != 0)
            *question->is_safe = false;
    }
    return true;
}

bool elementwise_is_safe_in_place(const Array *to, const Array *from, bool *is_safe, Error *error) {
    return formula_with(from, &to->shape, to->dtype, answer, &(Question){to, is_safe}, error);
}
