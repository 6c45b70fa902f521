/* blas.h: what the calls to each kind of device's own matrix library have in common. */
#ifndef LUAGPU_BACKEND_BLAS_H
#define LUAGPU_BACKEND_BLAS_H

#include "backend/backend.h"

/* CBLAS and CLBlast number these alike. */
enum { BLAS_ROW_MAJOR = 101, BLAS_AS_IT_IS = 111, BLAS_TRANSPOSED = 112 };

static inline int blas_layout(const Matrix *matrix) {
    return matrix->is_transposed ? BLAS_TRANSPOSED : BLAS_AS_IT_IS;
}

static inline void *blas_address(const MatrixProduct *product, const Matrix *matrix) {
    return (char *)matrix->memory.handle + matrix->offset * (product->is_double ? 8 : 4);
}

static inline bool blas_succeeded(int status, const char *library, Error *error) {
    return !status ||
           error_set(error, ERROR_DRIVER,
                     "%s's matrix product failed with status %d: { blas = false } does without it",
                     library, status);
}

#endif
