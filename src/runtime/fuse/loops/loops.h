/* loops.h: array work as plain C loops, compiled ahead for each instruction set.
 *
 * On the CPU they start far sooner than a kernel, need no compiler, and fill a vector with narrow
 * elements, to each of which a kernel gives 32 bits. Each gives the bits that the kernel would. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_LOOPS_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_LOOPS_H

#include "front/operator.h"
#include "runtime/array.h"

/* Rows of elements in memory. The distances, between rows and along one, are in elements. */
typedef struct {
    char *start;
    int64_t pitch, step;
} Grid;

/* The results may lie exactly over an operand. */
typedef void MapLoop(void *results, const void *xs, const void *ys, const void *zs, int64_t count);

/* The two do not overlap. */
typedef void MoveLoop(const Grid *to, const Grid *from, int64_t rows, int64_t length);

typedef struct {
    IrOp op;
    void *function; /* see vector_math.h */
} LibraryCall;

/* A float sum takes care over the totals of groups, and a scan starts with runs. */
enum { SUM_GROUP = 8, MOST_SUM_LANES = 128, SCAN_RUN = 8, MOST_SCAN_LANES = 256 };

typedef struct {
    void (*call)(const LibraryCall *call, void *results, const void *xs, const void *ys,
                 int64_t count);

    /* The rest is the arithmetic of fuse/reduce.c and fuse/scan.c, with a lane for each thread. */

    /* Adds `groups` times SUM_GROUP rows. The first group of all finds the sums unset. */
    void (*add_groups)(void *sums, void *lost, const Grid *rows, int64_t groups, int64_t lanes,
                       bool is_first);
    void (*settle)(void *sums, const void *lost, int64_t lanes);
    /* Deals `count` more elements to the lanes, and adds those up into the first. */
    void (*finish_sum)(void *sums, const void *rest, int64_t count, int64_t lanes);

    /* A tile has SCAN_RUN elements for each lane. */
    void (*total_tile)(void *total, const void *tile, int64_t lanes);
    void (*scan_tile)(void *tile, const void *offset, int64_t lanes);
    /* `state` has the sum so far, and what it has lost. */
    void (*scan_carefully)(const Grid *totals, const void *elements, int64_t count, void *state);
} FloatLoops;

enum { STRETCH_BYTES = 1 << 10, SUMMED_AT_ONCE = 1 << 15 };

/* A key is a signed integer that has the element's order once `flip` is applied to it. Both zeros
 * have one key, and a NaN the greatest. These take at most STRETCH_BYTES. */
typedef struct {
    int64_t (*best)(const void *start, int64_t count, int64_t flip);
    int64_t (*find)(const void *start, int64_t count, int64_t flip, int64_t best);
    int64_t (*find_best)(const void *start, int64_t count, int64_t flip); /* for a few */
} SearchLoops;

typedef struct {
    /* By the type of the last operand. These two leave out a signed type if its unsigned twin's
     * loop gives the same bits. */
    MapLoop *operators[OPERATOR_COUNT][DTYPE_COUNT];
    MapLoop *conversions[DTYPE_COUNT][DTYPE_COUNT];
    MoveLoop *moves[sizeof(uint64_t) + 1]; /* by the element's size */
    FloatLoops floats[2];
    SearchLoops searches[DTYPE_COUNT]; /* an unsigned type has the signed one's */
    uint64_t (*sums[DTYPE_COUNT])(const void *start, int64_t count); /* of SUMMED_AT_ONCE at most */
} Loops;

extern const Loops loops_avx512, loops_avx2, loops_portable;

/* NULL if work on so many elements is for a kernel: on another device or a stream, or because
 * nothing can stop a loop. */
const Loops *loops_for(const Device *device, int64_t size);

/* Whether a contiguous copy, for loops to work on, would be small and leave memory to spare. */
bool loops_may_copy(const Array *array);

/* No two threads have one `seat`, which is below the setting `threads`. */
typedef void LoopTask(const void *context, size_t seat, int64_t first, int64_t end);

/* Runs `task` over the numbers below `count`, as the kernel `name` would be run: in a profile, in
 * the usual floating-point mode, and on as many threads as moving `bytes` in all is worth. */
void loops_share(Device *device, const char *name, LoopTask *task, const void *context,
                 int64_t count, uint64_t bytes);

#endif
