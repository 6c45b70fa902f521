/* openblas.h: matrix products by OpenBLAS, which is opened on first need. */
#ifndef LUAGPU_BACKEND_CPU_OPENBLAS_H
#define LUAGPU_BACKEND_CPU_OPENBLAS_H

#include "backend/backend.h"

bool openblas_is_present(void);

/* Fails only at the product's timeout or interruption. */
bool openblas_multiply(const MatrixProduct *product, Error *error);

#endif
