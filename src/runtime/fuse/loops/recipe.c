#include "runtime/fuse/loops/recipe.h"

#include "runtime/work.h"

#include <stdlib.h>

enum {
    SLOT_BYTES = 8 << 10,
    UNBUFFERED_BYTES = 64 << 10, /* of a tile, if no term needs a slot */
    LEAST_ROW = 16,              /* shorter ones are packed together, for one loop to take */
    CROSSED_ROW = 64,
    LIBRARY_WEIGHT = 8,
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

static bool choose_action(Recipe *recipe, int position) {
    const Formula *formula = recipe->formula;
    const Term *term = &formula->terms[position];
    Operation operation = {term->op, term->operand_count, .result = term->dtype};
    for (int i = 0; i < MOST_OPERATOR_OPERANDS; i++) {
        uint8_t index = formula->operands[term->first_operand + lesser(i, term->operand_count - 1)];
        const Term *operand = &formula->terms[index];
        recipe->terms[position].operands[i] = index;
        operation.operands[i] = operand->dtype;
        operation.last_scalar =
            operand->op == TERM_SCALAR ? &formula->scalars[operand->index] : NULL;
    }
    Action *action = &recipe->terms[position].action;
    if (!action_choose(action, recipe->loops, &operation))
        return false;
    recipe->weight += action->loop ? 1 : LIBRARY_WEIGHT;
    return true;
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
    recipe->weight = 0;
    int slots = 0;
    size_t widest = 1, moved = 0;
    for (int i = 0; i <= result; i++) {
        const Term *term = &formula->terms[i];
        size_t bytes = recipe->terms[i].size = (uint8_t)dtype_info[term->dtype].size;
        bool is_in_place =
            term->op == TERM_ACCESS &&
            lies_well(recipe, pitch_of(formula, term->index), step_of(formula, term->index));
        recipe->terms[i].slot = is_in_place ? NO_SLOT : slots++;
        if (term->operand_count && !choose_action(recipe, i))
            return false;
        widest = bytes > widest ? bytes : widest;
        moved += is_in_place ? bytes : 2 * bytes;
    }
    int32_t slot_bytes = slots ? SLOT_BYTES : UNBUFFERED_BYTES;
    while (slots * slot_bytes > SCRATCH_BYTES)
        slot_bytes /= 2;
    for (int i = 0; i <= result; i++)
        recipe->terms[i].slot *= recipe->terms[i].slot == NO_SLOT ? 1 : slot_bytes;
    recipe->capacity = slot_bytes >> __builtin_ctzll(widest);
    recipe->bytes = (moved + widest * (size_t)recipe->weight / 2) * (uint64_t)size;
    /* An element of a heavy formula counts as several. */
    return recipe->weight < LIBRARY_WEIGHT ||
           loops_for(formula->device, size * (recipe->weight / 4));
}

bool recipe_yields_to_kernel(const Recipe *recipe) {
    enum { CACHE_BYTES = 32 << 20, LEAST_ELEMENTS = 1 << 18, MOST_WEIGHT = 15 };
    const Formula *formula = recipe->formula;
    int64_t size = recipe->planes * recipe->rows * recipe->length, bytes = 0;
    if (size < LEAST_ELEMENTS || recipe->length < LEAST_ROW)
        return false;
    for (int i = 0; i < formula->access_count; i++) {
        int64_t step = step_of(formula, i),
                each = (int64_t)dtype_info[formula->accesses[i].dtype].size;
        if (each < 4 || (step != 0 && step != 1))
            return false;
        bytes += step * size * each;
    }
    return bytes >= CACHE_BYTES || (recipe->weight > MOST_WEIGHT &&
                                    formula->device->runtime->settings.native != NATIVE_NEVER);
}

static bool provide_scratch(Device *device, Error *error) {
    uint32_t threads = settings_threads(&device->runtime->settings);
    if (device->scratch_count >= threads)
        return true;
    free(device->scratch);
    device->scratch = aligned_alloc(_Alignof(Scratch), threads * sizeof(Scratch));
    device->scratch_count = device->scratch ? threads : 0;
    return device->scratch || error_no_memory(error);
}

bool recipe_share(const Recipe *recipe, const char *name, LoopTask *task, const void *context,
                  int64_t count, Error *error) {
    const Formula *formula = recipe->formula;
    for (int i = 0; formula->device->runtime->tracked && i < formula->access_count; i++)
        if (!buffer_await(formula->accesses[i].layout.buffer, i == formula->access_count - 1,
                          error))
            return false;
    if (!provide_scratch(formula->device, error))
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
    int64_t rows = tile->rows, length = tile->length;
    if (grids[position].pitch == length && grids[operands[0]].pitch == length &&
        grids[operands[1]].pitch == length && grids[operands[2]].pitch == length)
        length *= rows, rows = 1;
#define ROW_OF(term) (grids[term].start + row * grids[term].pitch * recipe->terms[term].size)
    for (int64_t row = 0; row < rows; row++)
        action_run(&recipe->terms[position].action, ROW_OF(position), ROW_OF(operands[0]),
                   ROW_OF(operands[1]), ROW_OF(operands[2]), length);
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
        if (term->operand_count) {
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
    bool has_loop = recipe->formula->terms[recipe->result].operand_count > 0;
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

static void store_tiles(const void *context, size_t seat, int64_t first, int64_t end) {
    const Tiling *tiling = context;
    const Recipe *recipe = tiling->recipe;
    Scratch *scratch = recipe_scratch(recipe, seat);
    Tile at = tile_at(first, tiling->down, tiling->across);
    for (; first < end; first++, tile_advance(&at, tiling->down, tiling->across)) {
        Tile tile = {at.plane, at.row * tiling->rows, .column = at.column * tiling->length};
        tile.rows = lesser(tiling->rows, recipe->rows - tile.row);
        tile.length = lesser(tiling->length, recipe->length - tile.column);
        Grid target = recipe_place(recipe, recipe->formula->access_count - 1, &tile);
        recipe_store(recipe, scratch, &tile, &target);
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
