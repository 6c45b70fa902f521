/* exact.h: the reductions whose result no order of work can change: extremes, where they are, and
 * sums of integers. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_EXACT_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_EXACT_H

#include "runtime/fuse/loops/loops.h"
#include "runtime/fuse/reducer.h"

typedef struct {
    Reduction reduction;
    int64_t size;                                      /* of an element */
    uint64_t (*sum)(const void *start, int64_t count); /* NULL for an extreme */
    const SearchLoops *search;
    int64_t flip, unbeatable;
} Exact;

/* False unless it is such a reduction of elements of `dtype`. */
bool exact_prepare(Exact *exact, const Loops *loops, Reduction reduction, Dtype dtype);

/* Neither takes an empty row. The second takes rows that lie one after another. */
void exact_reduce_row(const Exact *exact, void *result, const char *row, int64_t length);
void exact_reduce_rows(const Exact *exact, Device *device, void *results, const char *elements,
                       int64_t rows, int64_t length);

#endif
