#include "runtime/fuse/loops/pass.h"

#include "runtime/element.h"

enum { LEAST_STRIP = 8 };

static void move(const LoopPass *pass, const Grid *to, void *from, int64_t step, int64_t count) {
    pass->recipe.loops->moves[pass->size](to, &(Grid){from, 0, step}, 1, count);
}

static void start_lanes(const LoopPass *pass, Scratch *lanes, int64_t count) {
    IrScalar identity = reducer_identity_value(pass->plan.reducer);
    move(pass, &(Grid){lanes->values, 0, 1}, &identity, 0, count);
}

/* `tile` is the chunk's, and has the place of its first lane. */
static void store_lanes(const LoopPass *pass, Scratch *lanes, const Tile *tile, int64_t count) {
    const Recipe *recipe = &pass->recipe;
    const Formula *formula = recipe->formula;
    if (pass->plan.is_last && pass->plan.reducer->reduction == REDUCE_MEAN) {
        move(pass, &(Grid){lanes->lost, 0, 1}, (void *)&formula->scalars[formula->scalar_count - 1],
             0, count);
        loop_of_operator(recipe->loops, OPERATOR_DIVIDE, pass->plan.reducer->result)(
            lanes->values, lanes->values, lanes->lost, NULL, count);
    }
    Grid target = recipe_place(recipe, formula->access_count - 1, tile);
    if (count == 1)
        element_store(target.start, (size_t)pass->size,
                      dtype_read(pass->plan.reducer->result, lanes->values));
    else
        move(pass, &target, lanes->values, 1, count);
}

/* Computes the next part of a row that ends at `end`, and moves past it. */
static char *next_part(const LoopPass *pass, Scratch *lanes, Tile *tile, int64_t end) {
    tile->column += tile->length;
    tile->length = lesser(pass->recipe.capacity, end - tile->column);
    return tile->length ? recipe_compute(&pass->recipe, lanes, tile).start : NULL;
}

static void reduce_row_exactly(const LoopPass *pass, Scratch *lanes, Tile tile, int64_t end) {
    char *part = next_part(pass, lanes, &tile, end);
    exact_reduce_row(&pass->exact, lanes->values, part, tile.length);
    while ((part = next_part(pass, lanes, &tile, end))) {
        exact_reduce_row(&pass->exact, lanes->lost, part, tile.length);
        pass->join(lanes->values, lanes->values, lanes->lost, NULL, 1);
    }
}

static void sum_row(const LoopPass *pass, Scratch *lanes, Tile tile, int64_t end) {
    int block = pass->plan.block, shift = __builtin_ctz((unsigned)block * SUM_GROUP);
    bool has_groups = false;
    char *part;
    do {
        part = next_part(pass, lanes, &tile, end);
        if (tile.length >> shift)
            pass->floats->add_groups(lanes->values, lanes->lost, &(Grid){part, block, 1},
                                     tile.length >> shift, block, !has_groups);
        has_groups |= tile.length >> shift > 0;
    } while (tile.column + tile.length < end);
    if (has_groups)
        pass->floats->settle(lanes->values, lanes->lost, block);
    else
        memset(lanes->values, 0, (size_t)(block * pass->size));
    int64_t grouped = tile.length >> shift << shift;
    pass->floats->finish_sum(lanes->values, part + grouped * pass->size, tile.length - grouped,
                             block);
}

static void fold_row(const LoopPass *pass, Scratch *lanes, Tile tile, int64_t end) {
    char *values = lanes->values;
    start_lanes(pass, lanes, pass->plan.block);
    for (char *part; (part = next_part(pass, lanes, &tile, end));)
        for (int64_t done = 0; done < tile.length; done += pass->plan.block)
            pass->join(values, values, part + done * pass->size, NULL,
                       lesser(pass->plan.block, tile.length - done));
    for (int half = pass->plan.block / 2; half > 0; half /= 2)
        pass->join(values, values, values + half * pass->size, NULL, half);
}

static void reduce_rows(const void *context, size_t seat, int64_t first, int64_t end) {
    const LoopPass *pass = context;
    Scratch *lanes = recipe_scratch(&pass->recipe, seat);
    Tile place = tile_at(first, pass->recipe.rows, pass->plan.chunks);
    for (; first < end; first++, tile_advance(&place, pass->recipe.rows, pass->plan.chunks)) {
        Tile tile = {place.plane, place.row, place.column, .rows = 1};
        tile.column *= pass->plan.chunk;
        (pass->is_exact ? reduce_row_exactly
         : pass->floats ? sum_row
                        : fold_row)(pass, lanes, tile,
                                    lesser(tile.column + pass->plan.chunk, pass->recipe.length));
        store_lanes(pass, lanes, &place, 1);
    }
}

static void reduce_strip(const LoopPass *pass, Scratch *lanes, Tile tile, int64_t end) {
    const Recipe *recipe = &pass->recipe;
    const FloatLoops *floats = end - tile.row >= SUM_GROUP ? pass->floats : NULL;
    int64_t most_rows = recipe->capacity / tile.length & -SUM_GROUP;
    if (!floats)
        start_lanes(pass, lanes, tile.length);
    for (int64_t start = tile.row; tile.row < end; tile.row += tile.rows) {
        tile.rows = lesser(most_rows, end - tile.row);
        Grid rows = recipe_compute(recipe, lanes, &tile);
        int64_t row = floats ? tile.rows & -SUM_GROUP : 0;
        if (floats)
            floats->add_groups(lanes->values, lanes->lost, &rows, row / SUM_GROUP, tile.length,
                               tile.row == start);
        if (floats && tile.row + tile.rows == end)
            floats->settle(lanes->values, lanes->lost, tile.length);
        for (; row < tile.rows; row++)
            pass->join(lanes->values, lanes->values, rows.start + row * rows.pitch * pass->size,
                       NULL, tile.length);
    }
}

static void reduce_columns(const void *context, size_t seat, int64_t first, int64_t end) {
    const LoopPass *pass = context;
    Scratch *lanes = recipe_scratch(&pass->recipe, seat);
    Tile at = tile_at(first, pass->plan.chunks, pass->strips);
    for (; first < end; first++, tile_advance(&at, pass->plan.chunks, pass->strips)) {
        Tile place = {at.plane, at.row, .column = at.column * pass->width};
        place.length = lesser(pass->width, pass->recipe.length - place.column);
        Tile tile = place;
        tile.row *= pass->plan.chunk;
        reduce_strip(pass, lanes, tile, lesser(tile.row + pass->plan.chunk, pass->recipe.rows));
        store_lanes(pass, lanes, &place, place.length);
    }
}

/* A sum's own loop widens the integers. */
static int term_to_sum(const Formula *formula) {
    const Term *term = &formula->terms[formula->results[0]];
    int operand = term->op == TERM_CONVERT ? formula->operands[term->first_operand] : -1;
    return operand >= 0 && !dtype_is_float(formula->terms[operand].dtype) ? operand
                                                                          : formula->results[0];
}

static bool prepare_rows(LoopPass *pass, const Formula *formula) {
    Reduction reduction = pass->plan.reducer->reduction;
    int result =
        reduction == REDUCE_SUM && !pass->floats ? term_to_sum(formula) : formula->results[0];
    if (!recipe_make(&pass->recipe, formula, result) ||
        (pass->recipe.weight > 1 && recipe_yields_to_kernel(&pass->recipe)))
        return false;
    pass->is_exact =
        exact_prepare(&pass->exact, pass->recipe.loops, reduction, formula->terms[result].dtype);
    pass->strips = pass->recipe.rows;
    return pass->recipe.capacity >=
           lesser(pass->plan.chunk, pass->plan.block * (pass->floats ? SUM_GROUP : 1));
}

/* The lanes of a tile lie along its rows, so the axis to reduce is made the last but one. */
static bool prepare_columns(LoopPass *pass, Formula *formula) {
    int last = formula->shape.rank - 1,
        across = shape_long_axis(&formula->shape, last - 1, LEAST_STRIP);
    formula_swap_axes(formula, across, last - 1);
    formula_swap_axes(formula, last - 1, last);
    if (!recipe_make(&pass->recipe, formula, formula->results[0])) {
        formula_swap_axes(formula, last - 1, last);
        formula_swap_axes(formula, across, last - 1);
        return false;
    }
    pass->width = lesser(pass->recipe.capacity / SUM_GROUP, STRIP_BYTES / pass->size);
    pass->strips = groups_of(pass->recipe.length, pass->width);
    return true;
}

bool loop_pass_prepare(LoopPass *pass, Formula *formula, const PassPlan *plan) {
    const Reducer *reducer = plan->reducer;
    const Loops *loops = loops_for(formula->device, 0);
    if (!loops || reducer->count > 1 || reducer->reduction == REDUCE_FOLD)
        return false;
    Dtype dtype = reducer->dtypes[0];
    pass->plan = *plan;
    pass->size = (int64_t)dtype_info[dtype].size;
    pass->join = loop_of_operator(loops, reduction_operator(reducer->reduction), dtype);
    pass->floats =
        reducer_with_care(*reducer).is_careful ? &loops->floats[dtype == DTYPE_F64] : NULL;
    return pass->plan.block ? prepare_rows(pass, formula) : prepare_columns(pass, formula);
}

bool loop_pass_run(const LoopPass *pass, Error *error) {
    return recipe_share(&pass->recipe, reduction_name(pass->plan.reducer->reduction),
                        pass->plan.block ? reduce_rows : reduce_columns, pass,
                        pass->recipe.planes * pass->plan.chunks * pass->strips, error);
}
