/* fold.h: a:reduce, which gives what a loop over the elements would, in parallel where it can. */
#ifndef LUAGPU_RUNTIME_FUSE_FOLD_H
#define LUAGPU_RUNTIME_FUSE_FOLD_H

#include "runtime/fuse/reduce.h"

/* `source` is not empty, and `result` gets no axes. */
bool array_fold(Array *result, const Array *source, const Fold *fold, Error *error);

#endif
