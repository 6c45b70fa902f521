/* cublas.h: matrix products by cuBLAS. The stream's context must be current for each call. */
#ifndef LUAGPU_BACKEND_CUDA_CUBLAS_H
#define LUAGPU_BACKEND_CUDA_CUBLAS_H

#include "backend/backend.h"

typedef struct Cublas Cublas;

/* That of the toolkit's major `release`, or NULL. */
Cublas *cublas_open(int release, void *stream);
void cublas_close(Cublas *cublas);
bool cublas_multiply(Cublas *cublas, const MatrixProduct *product, Error *error);

#endif
