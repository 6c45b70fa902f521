/* gather.h: taking and selecting by loops, from arrays that have memory and are not empty. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_GATHER_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_GATHER_H

#include "runtime/array.h"

/* `source` is contiguous or has one axis, and the indices are contiguous i64. Gives false if one is
 * outside. */
bool gather_take(const Array *result, const Array *source, const Array *indices, int axis);

/* Both are contiguous, and the mask has the source's first axes. Makes `result` a new array of
 * `shape`, whose first length is the number that are chosen. */
bool gather_select(Array *result, Shape shape, const Array *source, const Array *mask,
                   Error *error);

#endif
