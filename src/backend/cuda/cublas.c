#include "backend/cuda/cublas.h"

#include "backend/blas.h"
#include "backend/cuda/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

typedef int Gemm(void *handle, int, int, int, int, int, const void *one, const void *, int,
                 const void *, int, const void *zero, void *, int);

struct Cublas {
    void *handle;
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_stream)(void *handle, void *stream);
    Gemm *sgemm, *dgemm;
};

static const LibrarySymbol symbols[] = {{"cublasCreate_v2", offsetof(Cublas, create)},
                                        {"cublasDestroy_v2", offsetof(Cublas, destroy)},
                                        {"cublasSetStream_v2", offsetof(Cublas, set_stream)},
                                        {"cublasSgemm_v2", offsetof(Cublas, sgemm)},
                                        {"cublasDgemm_v2", offsetof(Cublas, dgemm)}};

Cublas *cublas_open(int release, void *stream) {
    char soname[32];
    snprintf(soname, sizeof soname, "libcublas.so.%d", release);
    Library library;
    Error ignored; /* our own kernel serves instead */
    Cublas *cublas = malloc(sizeof *cublas);
    if (cublas && toolkit_open(&library, soname) &&
        library_bind(&library, symbols, COUNT_OF(symbols), cublas, &ignored) &&
        cublas->create(&cublas->handle) == 0) {
        if (cublas->set_stream(cublas->handle, stream) == 0)
            return cublas;
        cublas->destroy(cublas->handle);
    }
    free(cublas);
    return NULL;
}

void cublas_close(Cublas *cublas) {
    cublas->destroy(cublas->handle);
    free(cublas);
}

/* It takes matrices by columns, and so sees each transposed: the operands change places. */
bool cublas_multiply(Cublas *cublas, const MatrixProduct *p, Error *error) {
    IrScalar one = p->is_double ? (IrScalar){.f64 = 1} : (IrScalar){.f32 = 1}, zero = {0};
    int status = (p->is_double ? cublas->dgemm : cublas->sgemm)(
        cublas->handle, p->right.is_transposed, p->left.is_transposed, p->columns, p->rows,
        p->inner, &one, blas_address(p, &p->right), (int)p->right.pitch, blas_address(p, &p->left),
        (int)p->left.pitch, &zero, blas_address(p, &p->result), (int)p->result.pitch);
    return blas_succeeded(status, "cuBLAS", error);
}
