#include "runtime/fuse/loops/recipe.h"

#include "runtime/work.h"

#include <stdlib.h>

enum {
    SLOT_BYTES = 8 << 10,
    UNBUFFERED_BYTES = 64 << 10, /* of a tile, if no term needs a slot */
    LEAST_ROW = 16,              /* shorter ones are packed together, for one loop to take */
    CROSSED_ROW = 64,
};

static int64_t pitch_of(const Formula *formula, int access) {
    int rank = formula->shape.rank;
    return rank > 1 ? formula->accesses[access].layout.strides[rank - 2] : 0;
}

static int64_t step_of(const Formula *formula, int access) {
    return formula->accesses[access].layout.strides[formula->shape.rank - 1];
}

static bool lies_well(const Recipe *recipe, int64_t pitch, int64_t step) {
    return (step == 1 || recipe->length == 1) &&
           (recipe->rows == 1 || recipe->length >= LEAST_ROW || pitch == recipe->length);
}

static bool choose_loop(Recipe *recipe, int position) {
    const Formula *formula = recipe->formula;
    const Term *term = &formula->terms[position];
    const uint8_t *operands = formula->operands + term->first_operand;
    if (term->op == TERM_CALL)
        return false;
    int last = term->operand_count - 1;
    Operator op = term->op;
    bool is_reversed = op == OPERATOR_GT || op == OPERATOR_GE;
    if (is_reversed)
        op = op == OPERATOR_GT ? OPERATOR_LT : OPERATOR_LE;
    for (int i = 0; i < MOST_OPERATOR_OPERANDS; i++)
        recipe->terms[position].operands[i] = operands[i > last ? last : i ^ is_reversed];
    Dtype dtype = formula->terms[operands[last]].dtype;
    if (last == 1 && formula->terms[operands[0]].dtype != dtype)
        return false;
    recipe->terms[position].loop = op == TERM_CONVERT
                                       ? loop_of_conversion(recipe->loops, dtype, term->dtype)
                                       : loop_of_operator(recipe->loops, op, dtype);
    return recipe->terms[position].loop != NULL;
}

/* In the end a kernel becomes machine code that holds the terms in registers, and writes past the
 * caches. */
static bool is_worth_compiling(const Recipe *recipe, int loop_count, int64_t size) {
    (void)recipe, (void)loop_count, (void)size;
    return false;
}

bool recipe_make(Recipe *recipe, const Formula *formula, int result) {
    const Shape *shape = &formula->shape;
    int64_t size = shape_size(shape);
    recipe->loops = loops_for(formula->device, size);
    if (!recipe->loops || result >= MOST_RECIPE_TERMS)
        return false;
    recipe->formula = formula;
    recipe->result = result;
    recipe->length = shape->lengths[shape->rank - 1];
    recipe->rows = shape->rank > 1 ? shape->lengths[shape->rank - 2] : 1;
    recipe->planes = shape->rank > 2 ? size / (recipe->rows * recipe->length) : 1;
    int slots = 0, loop_count = 0;
    size_t widest = 1, moved = 0;
    for (int i = 0; i <= result; i++) {
        const Term *term = &formula->terms[i];
        size_t bytes = recipe->terms[i].size = (uint8_t)dtype_info[term->dtype].size;
        bool is_in_place =
            term->op == TERM_ACCESS &&
            lies_well(recipe, pitch_of(formula, term->index), step_of(formula, term->index));
        recipe->terms[i].slot = is_in_place ? NO_SLOT : slots++;
        recipe->terms[i].loop = NULL;
        if (term->operand_count && !choose_loop(recipe, i))
            return false;
        loop_count += term->operand_count > 0;
        widest = bytes > widest ? bytes : widest;
        moved += is_in_place ? bytes : 2 * bytes;
    }
    int32_t slot_bytes = slots ? SLOT_BYTES : UNBUFFERED_BYTES;
    while (slots * slot_bytes > SCRATCH_BYTES)
        slot_bytes /= 2;
    for (int i = 0; i <= result; i++)
        recipe->terms[i].slot *= recipe->terms[i].slot == NO_SLOT ? 1 : slot_bytes;
    recipe->capacity = slot_bytes >> __builtin_ctzll(widest);
    recipe->bytes = moved * (uint64_t)size;
    return !is_worth_compiling(recipe, loop_count, size);
}

bool recipe_share(const Recipe *recipe, const char *name, LoopTask *task, const void *context,
                  int64_t count, Error *error) {
    const Formula *formula = recipe->formula;
    for (int i = 0; formula->device->runtime->tracked && i < formula->access_count; i++)
        if (!buffer_await(formula->accesses[i].layout.buffer, i == formula->access_count - 1,
                          error))
            return false;
    loops_share(formula->device, name, task, context, count, recipe->bytes);
    return true;
}

Grid recipe_place(const Recipe *recipe, int access, const Tile *tile) {
    const Formula *formula = recipe->formula;
    const Layout *layout = &formula->accesses[access].layout;
    Grid grid = {layout->buffer->memory.handle, pitch_of(formula, access),
                 step_of(formula, access)};
    int64_t offset = layout->offset + tile->row * grid.pitch + tile->column * grid.step;
    int axis = formula->shape.rank - 3;
    for (int64_t plane = tile->plane; plane; plane /= formula->shape.lengths[axis--])
        offset += plane % formula->shape.lengths[axis] * layout->strides[axis];
    grid.start += offset * (int64_t)dtype_info[formula->accesses[access].dtype].size;
    return grid;
}

static Grid place_leaf(const Recipe *recipe, const Term *term, const Tile *tile) {
    return term->op == TERM_ACCESS ? recipe_place(recipe, term->index, tile)
                                   : (Grid){(char *)&recipe->formula->scalars[term->index], 0, 0};
}

static void apply(const Recipe *recipe, int position, const Grid *grids, const Tile *tile) {
    const uint8_t *operands = recipe->terms[position].operands;
    const Grid *to = &grids[position], *x = &grids[operands[0]], *y = &grids[operands[1]],
               *z = &grids[operands[2]];
    MapLoop *loop = recipe->terms[position].loop;
    int64_t length = tile->length;
    if (tile->rows == 1 ||
        (to->pitch == length && x->pitch == length && y->pitch == length && z->pitch == length)) {
        loop(to->start, x->start, y->start, z->start, tile->rows * length);
        return;
    }
#define ROW_OF(term) (grids[term].start + row * grids[term].pitch * recipe->terms[term].size)
    for (int64_t row = 0; row < tile->rows; row++)
        loop(ROW_OF(position), ROW_OF(operands[0]), ROW_OF(operands[1]), ROW_OF(operands[2]),
             length);
}

/* Given a `target`, the last loop writes there. */
static Grid compute(const Recipe *recipe, Scratch *scratch, const Tile *tile, const Grid *target) {
    Grid grids[MOST_RECIPE_TERMS];
    int64_t count = tile->rows * tile->length;
    for (int i = 0; i <= recipe->result; i++) {
        const Term *term = &recipe->formula->terms[i];
        if (recipe->terms[i].slot == NO_SLOT) {
            grids[i] = recipe_place(recipe, term->index, tile);
            continue;
        }
        grids[i] = target && i == recipe->result
                       ? *target
                       : (Grid){scratch->bytes + recipe->terms[i].slot, tile->length, 1};
        if (recipe->terms[i].loop) {
            apply(recipe, i, grids, tile);
        } else if (term->op == TERM_ACCESS || count > scratch->filled) {
            Grid leaf = place_leaf(recipe, term, tile);
            bool is_constant = !leaf.pitch && !leaf.step;
            recipe->loops->moves[recipe->terms[i].size](
                &grids[i], &leaf, is_constant ? 1 : tile->rows, is_constant ? count : tile->length);
        }
    }
    scratch->filled = count > scratch->filled ? count : scratch->filled;
    return grids[recipe->result];
}

Grid recipe_compute(const Recipe *recipe, Scratch *scratch, const Tile *tile) {
    return compute(recipe, scratch, tile, NULL);
}

void recipe_store(const Recipe *recipe, Scratch *scratch, const Tile *tile, const Grid *target) {
    bool has_loop = recipe->terms[recipe->result].loop != NULL;
    if (has_loop && lies_well(recipe, target->pitch, target->step)) {
        compute(recipe, scratch, tile, target);
        return;
    }
    Grid source = has_loop ? compute(recipe, scratch, tile, NULL)
                           : place_leaf(recipe, &recipe->formula->terms[recipe->result], tile);
    if (source.start != target->start) /* as in y:assign(y:astype(y.dtype)) */
        recipe->loops->moves[recipe->terms[recipe->result].size](target, &source, tile->rows,
                                                                 tile->length);
}

/* A plane is cut into `down` times `across` tiles. */
typedef struct {
    const Recipe *recipe;
    int64_t rows, length, down, across;
} Tiling;

static void store_tiles(const void *context, int64_t first, int64_t end) {
    const Tiling *tiling = context;
    const Recipe *recipe = tiling->recipe;
    Scratch scratch;
    scratch.filled = 0;
    Tile tile = {0};
    if (first)
        tile = (Tile){first / tiling->across / tiling->down,
                      first / tiling->across % tiling->down * tiling->rows,
                      .column = first % tiling->across * tiling->length};
    for (; first < end; first++) {
        tile.rows = lesser(tiling->rows, recipe->rows - tile.row);
        tile.length = lesser(tiling->length, recipe->length - tile.column);
        Grid target = recipe_place(recipe, recipe->formula->access_count - 1, &tile);
        recipe_store(recipe, &scratch, &tile, &target);
        if ((tile.column += tiling->length) < recipe->length)
            continue;
        tile.column = 0;
        if ((tile.row += tiling->rows) >= recipe->rows)
            tile.row = 0, tile.plane++;
    }
}

static bool runs_across(const Formula *formula) {
    for (int i = 0; i < formula->access_count; i++)
        if (pitch_of(formula, i) && llabs(pitch_of(formula, i)) < llabs(step_of(formula, i)))
            return true;
    return false;
}

bool recipe_run(const Recipe *recipe, Error *error) {
    Tiling tiling = {recipe, recipe->rows, recipe->length, 1, 1};
    if (recipe->rows * recipe->length > recipe->capacity) {
        int64_t rows =
            runs_across(recipe->formula) ? lesser(recipe->rows, recipe->capacity / CROSSED_ROW) : 1;
        tiling.length = lesser(recipe->length, recipe->capacity / rows);
        tiling.rows = recipe->capacity / tiling.length;
        tiling.down = groups_of(recipe->rows, tiling.rows);
        tiling.across = groups_of(recipe->length, tiling.length);
    }
    return recipe_share(recipe, "elementwise", store_tiles, &tiling,
                        recipe->planes * tiling.down * tiling.across, error);
}
