/* scan.h: running totals, and the selection that is built on them. */
#ifndef LUAGPU_RUNTIME_FUSE_SCAN_H
#define LUAGPU_RUNTIME_FUSE_SCAN_H

#include "runtime/fuse/reduce.h"

/* Makes `result` the running sums or products along an axis. Over ALL_AXES it has one axis. */
bool scan(Array *result, const Array *source, Reduction reduction, int axis, Error *error);

/* Makes `result` the elements where `mask` is true. A mask of the first few axes selects rows. */
bool scan_select(Array *result, const Array *source, const Array *mask, Error *error);

#endif
