/* take.h: elements chosen by their positions. */
#ifndef LUAGPU_RUNTIME_FUSE_TAKE_H
#define LUAGPU_RUNTIME_FUSE_TAKE_H

#include "runtime/fuse/reduce.h"

/* In `result` the axes of `indices` take the place of `axis`, or of ALL_AXES. Indices count from 1,
 * or back from -1, and one that is outside is a fault. */
bool take(Array *result, const Array *source, const Array *indices, int axis, Error *error);

#endif
