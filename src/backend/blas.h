/* blas.h: matrix products by each kind of device's own library, which is opened on first need. */
#ifndef LUAGPU_BACKEND_BLAS_H
#define LUAGPU_BACKEND_BLAS_H

#include "backend/backend.h"

/* OpenBLAS. */
bool openblas_is_present(void);
void openblas_multiply(const MatrixProduct *product);

/* CLBlast, on a cl_command_queue. */
bool clblast_is_present(void);
bool clblast_multiply(void *queue, const MatrixProduct *product, Error *error);

/* cuBLAS. The stream's context must be current for all three, and opening may give NULL. */
typedef struct Cublas Cublas;
Cublas *cublas_open(void *stream);
void cublas_close(Cublas *handle);
bool cublas_multiply(Cublas *handle, const MatrixProduct *product, Error *error);

#endif
