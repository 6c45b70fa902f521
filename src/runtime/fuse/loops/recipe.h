/* recipe.h: computing a formula by loops, one term after another, over tiles that fit the cache. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_RECIPE_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_RECIPE_H

#include "runtime/fuse/formula.h"
#include "runtime/fuse/loops/action.h"

enum { MOST_RECIPE_TERMS = 32, SCRATCH_BYTES = 64 << 10, STRIP_BYTES = 8 << 10, NO_SLOT = -1 };

/* Tiles lie on the formula's last two axes. Its last access is the one that is written. */
typedef struct {
    const Formula *formula;
    const Loops *loops;
    int result;                   /* a term */
    int64_t capacity;             /* the most elements in a tile; a power of two */
    int64_t rows, length, planes; /* of the formula: the other axes count planes */
    uint64_t bytes;               /* a measure of all the work */
    int weight;                   /* of the operators, in plain loops */
    struct {
        Action action; /* if it has operands */
        uint8_t operands[MOST_OPERATOR_OPERANDS], size;
        int32_t slot; /* its place in the scratch memory, unless it is read where it lies */
    } terms[MOST_RECIPE_TERMS];
} Recipe;

typedef struct {
    int64_t plane, row, column, rows, length;
} Tile;

/* These two count through the planes, and through each as `down` times `across` places. */
static inline Tile tile_at(int64_t count, int64_t down, int64_t across) {
    return count ? (Tile){count / across / down, count / across % down, .column = count % across}
                 : (Tile){0};
}

static inline void tile_advance(Tile *place, int64_t down, int64_t across) {
    if (++place->column < across)
        return;
    place->column = 0;
    if (++place->row == down)
        place->row = 0, place->plane++;
}

/* One thread's own. It is too large for the stack of some hosts' threads. */
typedef struct Scratch {
    int64_t filled; /* how many elements of each scalar's slot are */
    _Alignas(64) char bytes[SCRATCH_BYTES];
    union {
        struct {
            char values[STRIP_BYTES], lost[STRIP_BYTES]; /* a reduction's, for each lane */
        };
        char tile[SCAN_RUN * MOST_SCAN_LANES * sizeof(double)]; /* a scan's */
    };
} Scratch;

/* False if the term `result` and those before it need a kernel. */
bool recipe_make(Recipe *recipe, const Formula *formula, int result);

/* Whether machine code, which holds the terms in registers and writes past the caches, would gain
 * more in the end than the interpreter loses until then. */
bool recipe_yields_to_kernel(const Recipe *recipe);

/* As loops_share, once no stream is using the formula's memory. */
bool recipe_share(const Recipe *recipe, const char *name, LoopTask *task, const void *context,
                  int64_t count, Error *error);

/* For such a task, as it starts. */
static inline Scratch *recipe_scratch(const Recipe *recipe, size_t seat) {
    Scratch *scratch = &recipe->formula->device->scratch[seat];
    scratch->filled = 0;
    return scratch;
}

/* Where a tile of one of the formula's accesses lies. */
Grid recipe_place(const Recipe *recipe, int access, const Tile *tile);

/* The grid has a step of 1, and is good until the scratch memory is used again. */
Grid recipe_compute(const Recipe *recipe, Scratch *scratch, const Tile *tile);

void recipe_store(const Recipe *recipe, Scratch *scratch, const Tile *tile, const Grid *target);

/* Stores all the formula's elements. */
bool recipe_run(const Recipe *recipe, Error *error);

#endif
