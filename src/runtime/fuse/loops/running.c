#include "runtime/fuse/loops/running.h"

#include <string.h>

typedef struct {
    const Recipe *recipe;
    bool multiplies, wants_totals;
    int64_t lanes, tiles; /* in a row */
} Job;

static Dtype dtype_of(const Recipe *recipe) {
    return recipe->formula->terms[recipe->result].dtype;
}

static const FloatLoops *floats_of(const Recipe *recipe) {
    return &recipe->loops->floats[dtype_of(recipe) == DTYPE_F64];
}

static uint64_t scan_integers(const Grid *totals, const uint64_t *elements, int64_t count,
                              bool multiplies, uint64_t total) {
    uint64_t *target = (uint64_t *)totals->start;
    int64_t step = totals->step;
    for (int64_t i = 0; multiplies && i < count; i++)
        target[i * step] = total *= elements[i];
    if (!multiplies)
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++)
            target[i * step] = total += elements[i];
    return total;
}

static void scan_rows(const void *context, size_t seat, int64_t first, int64_t end) {
    const Job *job = context;
    const Recipe *recipe = job->recipe;
    Scratch *scratch = recipe_scratch(recipe, seat);
    Tile at = tile_at(first, recipe->rows, 1);
    for (; first < end; first++, tile_advance(&at, recipe->rows, 1)) {
        uint64_t state[2] = {job->multiplies};
        for (Tile tile = {at.plane, at.row, .rows = 1}; tile.column < recipe->length;
             tile.column += tile.length) {
            tile.length = lesser(recipe->capacity, recipe->length - tile.column);
            const void *elements = recipe_compute(recipe, scratch, &tile).start;
            Grid target = recipe_place(recipe, recipe->formula->access_count - 1, &tile);
            if (dtype_is_float(dtype_of(recipe)))
                floats_of(recipe)->scan_carefully(&target, elements, tile.length, state);
            else
                state[0] = scan_integers(&target, elements, tile.length, job->multiplies, state[0]);
        }
    }
}

bool running_serially(const Recipe *recipe, Reduction reduction, const char *name, Error *error) {
    return recipe_share(recipe, name, scan_rows,
                        &(Job){recipe, .multiplies = reduction == REDUCE_PROD},
                        recipe->planes * recipe->rows, error);
}

static char *element_of(const Recipe *recipe, int from_end, int64_t position) {
    const Formula *formula = recipe->formula;
    return recipe_place(recipe, formula->access_count - from_end, &(Tile){0}).start +
           position * recipe->terms[recipe->result].size;
}

/* Past the row's end it has zeros. */
static void fill_tile(const Job *job, Scratch *scratch, Tile tile, char *elements) {
    const Recipe *recipe = job->recipe;
    int64_t size = recipe->terms[recipe->result].size, length = tile.length;
    for (int64_t done = 0; done < length; done += tile.length, tile.column += tile.length) {
        tile.length = lesser(recipe->capacity, length - done);
        recipe_store(recipe, scratch, &tile, &(Grid){elements + done * size, recipe->length, 1});
    }
    memset(elements + length * size, 0, (size_t)((SCAN_RUN * job->lanes - length) * size));
}

static void scan_tiles(const void *context, size_t seat, int64_t first, int64_t end) {
    const Job *job = context;
    const Recipe *recipe = job->recipe;
    Scratch *scratch = recipe_scratch(recipe, seat);
    char *elements = scratch->tile;
    Tile at = tile_at(first, recipe->rows, job->tiles);
    for (int64_t item = first; item < end; item++, tile_advance(&at, recipe->rows, job->tiles)) {
        Tile tile = {at.plane, at.row, at.column * SCAN_RUN * job->lanes, .rows = 1};
        tile.length = lesser(SCAN_RUN * job->lanes, recipe->length - tile.column);
        fill_tile(job, scratch, tile, elements);
        if (job->wants_totals) {
            floats_of(recipe)->total_tile(element_of(recipe, 1, item), elements, job->lanes);
            continue;
        }
        const void *offset = tile.column ? element_of(recipe, 2, item - 1) : (void *)&(double){0};
        floats_of(recipe)->scan_tile(elements, offset, job->lanes);
        Grid target = recipe_place(recipe, recipe->formula->access_count - 1, &tile);
        recipe->loops->moves[recipe->terms[recipe->result].size](&target, &(Grid){elements, 0, 1},
                                                                 1, tile.length);
    }
}

static bool run_tiles(const Recipe *recipe, int lanes, bool wants_totals, Error *error) {
    Job job = {recipe, false, wants_totals, lanes, groups_of(recipe->length, SCAN_RUN * lanes)};
    return recipe_share(recipe, "cumsum", scan_tiles, &job,
                        recipe->planes * recipe->rows * job.tiles, error);
}

bool running_totals(const Recipe *recipe, int lanes, Error *error) {
    return run_tiles(recipe, lanes, true, error);
}

bool running_tiles(const Recipe *recipe, int lanes, Error *error) {
    return run_tiles(recipe, lanes, false, error);
}
