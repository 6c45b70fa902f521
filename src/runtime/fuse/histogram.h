/* histogram.h: counting elements in bins of one width. */
#ifndef LUAGPU_RUNTIME_FUSE_HISTOGRAM_H
#define LUAGPU_RUNTIME_FUSE_HISTOGRAM_H

#include "runtime/array.h"

/* Makes `result` the i64 counts. The bounds are finite and in order, and the last bin has both its
 * edges. */
bool histogram(Array *result, const Array *source, int64_t bins, double low, double high,
               Error *error);

#endif
