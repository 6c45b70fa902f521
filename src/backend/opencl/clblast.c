#include "backend/opencl/clblast.h"

#include "backend/blas.h"
#include "base/library.h"

#include <pthread.h>

#define CLBLAST_GEMM(name, Real)                                                             \
    int (*name)(int, int, int, size_t, size_t, size_t, Real, cl_mem, size_t, size_t, cl_mem, \
                size_t, size_t, Real, cl_mem, size_t, size_t, cl_command_queue *, cl_event *)
typedef struct {
    bool is_present;
    CLBLAST_GEMM(sgemm, float);
    CLBLAST_GEMM(dgemm, double);
} Clblast;

static Clblast clblast;

static void open_clblast(void) {
    static const LibrarySymbol symbols[] = {{"CLBlastSgemm", offsetof(Clblast, sgemm)},
                                            {"CLBlastDgemm", offsetof(Clblast, dgemm)}};
    Library library;
    Error ignored; /* our own kernel serves instead */
    clblast.is_present = library_open(&library, &(const char *){"libclblast.so.1"}, 1, &ignored) &&
                         library_bind(&library, symbols, COUNT_OF(symbols), &clblast, &ignored);
}

bool clblast_is_present(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_clblast);
    return clblast.is_present;
}

bool clblast_multiply(cl_command_queue queue, const MatrixProduct *p, Error *error) {
#define MATRIX(matrix) (matrix).memory.handle, (matrix).offset, (size_t)(matrix).pitch
#define ARGUMENTS                                                                      \
    BLAS_ROW_MAJOR, blas_layout(&p->left), blas_layout(&p->right), (size_t)p->rows,    \
        (size_t)p->columns, (size_t)p->inner, 1, MATRIX(p->left), MATRIX(p->right), 0, \
        MATRIX(p->result), &queue, NULL
    int status = p->is_double ? clblast.dgemm(ARGUMENTS) : clblast.sgemm(ARGUMENTS);
#undef ARGUMENTS
    return blas_succeeded(status, "CLBlast", error);
}
