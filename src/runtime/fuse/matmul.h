/* matmul.h: products of matrices and vectors. */
#ifndef LUAGPU_RUNTIME_FUSE_MATMUL_H
#define LUAGPU_RUNTIME_FUSE_MATMUL_H

#include "runtime/array.h"

/* By NumPy's rules: leading axes are broadcast, and a vector is a row on the left and a column on
 * the right. The arrays are on one device. Integers in two vectors widen as in a sum. */
bool matmul(Array *result, const Array *left, const Array *right, bool may_use_blas, Error *error);

#endif
