/* statistics.h: measures that are made of expressions and reductions. */
#ifndef LUAGPU_RUNTIME_FUSE_STATISTICS_H
#define LUAGPU_RUNTIME_FUSE_STATISTICS_H

#include "runtime/fuse/expression.h"

/* The variance or its root, along an axis or ALL_AXES. The divisor is the count less `correction`.
 */
bool array_spread(Array *result, const Array *source, int axis, int64_t correction, bool takes_root,
                  Error *error);

typedef struct {
    double relative, absolute;
    bool nans_are_equal;
} Tolerance;

/* NumPy's isclose, as an expression. */
bool array_closeness(Array *result, const Argument pair[2], const Tolerance *tolerance,
                     Error *error);

#endif
