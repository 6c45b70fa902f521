#include "backend/blas.h"

#include "base/library.h"

#include <pthread.h>

/* CBLAS and CLBlast number these alike. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

static bool open_library(const char *const *names, size_t name_count, const LibrarySymbol *symbols,
                         size_t symbol_count, void *table) {
    Library library;
    Error ignored; /* our own kernel serves instead */
    return library_open(&library, names, name_count, &ignored) &&
           library_bind(&library, symbols, symbol_count, table, &ignored);
}

#define SYMBOL(table, field, name) \
    { name, offsetof(__typeof__(table), field), false }
#define OPEN(table, names, symbols) \
    (table).is_present = open_library(names, COUNT_OF(names), symbols, COUNT_OF(symbols), &(table))

static int layout_of(const Matrix *matrix) {
    return matrix->is_transposed ? TRANSPOSED : AS_IT_IS;
}

static void *address_of(const MatrixProduct *product, const Matrix *matrix) {
    return (char *)matrix->memory.handle + matrix->offset * (product->is_double ? 8 : 4);
}

#define CBLAS_GEMM(name, Real)                                                                   \
    void (*name)(int, int, int, int, int, int, Real, const void *, int, const void *, int, Real, \
                 void *, int)
static struct {
    bool is_present;
    CBLAS_GEMM(sgemm, float);
    CBLAS_GEMM(dgemm, double);
    int (*get_threads)(void);
    void (*set_threads)(int);
} openblas;

static void open_openblas(void) {
    static const char *const names[] = {"libopenblas.so.0"};
    static const LibrarySymbol symbols[] = {
        SYMBOL(openblas, sgemm, "cblas_sgemm"), SYMBOL(openblas, dgemm, "cblas_dgemm"),
        SYMBOL(openblas, get_threads, "openblas_get_num_threads"),
        SYMBOL(openblas, set_threads, "openblas_set_num_threads")};
    OPEN(openblas, names, symbols);
}

bool openblas_is_present(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_openblas);
    return openblas.is_present;
}

/* Its number of threads belongs to the whole process, so it is put back. */
void openblas_multiply(const MatrixProduct *p) {
    int usual = openblas.get_threads();
    bool is_held_back = (uint32_t)usual > p->threads;
    if (is_held_back)
        openblas.set_threads((int)p->threads);
#define ARGUMENTS                                                                           \
    ROW_MAJOR, layout_of(&p->left), layout_of(&p->right), p->rows, p->columns, p->inner, 1, \
        address_of(p, &p->left), (int)p->left.pitch, address_of(p, &p->right),              \
        (int)p->right.pitch, 0, address_of(p, &p->result), (int)p->result.pitch
    if (p->is_double)
        openblas.dgemm(ARGUMENTS);
    else
        openblas.sgemm(ARGUMENTS);
#undef ARGUMENTS
    if (is_held_back)
        openblas.set_threads(usual);
}

#define CLBLAST_GEMM(name, Real)                                                             \
    int (*name)(int, int, int, size_t, size_t, size_t, Real, void *, size_t, size_t, void *, \
                size_t, size_t, Real, void *, size_t, size_t, void **queue, void **event)
static struct {
    bool is_present;
    CLBLAST_GEMM(sgemm, float);
    CLBLAST_GEMM(dgemm, double);
} clblast;

static void open_clblast(void) {
    static const char *const names[] = {"libclblast.so.1"};
    static const LibrarySymbol symbols[] = {SYMBOL(clblast, sgemm, "CLBlastSgemm"),
                                            SYMBOL(clblast, dgemm, "CLBlastDgemm")};
    OPEN(clblast, names, symbols);
}

bool clblast_is_present(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_clblast);
    return clblast.is_present;
}

bool clblast_multiply(void *queue, const MatrixProduct *p, Error *error) {
#define MATRIX(matrix) (matrix).memory.handle, (matrix).offset, (size_t)(matrix).pitch
#define ARGUMENTS                                                                              \
    ROW_MAJOR, layout_of(&p->left), layout_of(&p->right), (size_t)p->rows, (size_t)p->columns, \
        (size_t)p->inner, 1, MATRIX(p->left), MATRIX(p->right), 0, MATRIX(p->result), &queue, NULL
    int status = p->is_double ? clblast.dgemm(ARGUMENTS) : clblast.sgemm(ARGUMENTS);
#undef ARGUMENTS
    return !status ||
           error_set(
               error, ERROR_DRIVER,
               "CLBlast's matrix product failed with status %d: { blas = false } does without it",
               status);
}

typedef int CublasGemm(Cublas *, int, int, int, int, int, const void *one, const void *, int,
                       const void *, int, const void *zero, void *, int);
static struct {
    bool is_present;
    int (*create)(Cublas **);
    int (*destroy)(Cublas *);
    int (*set_stream)(Cublas *, void *);
    CublasGemm *sgemm, *dgemm;
} cublas;

static void open_cublas(void) {
    static const char *const names[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
    static const LibrarySymbol symbols[] = {
        SYMBOL(cublas, create, "cublasCreate_v2"), SYMBOL(cublas, destroy, "cublasDestroy_v2"),
        SYMBOL(cublas, set_stream, "cublasSetStream_v2"), SYMBOL(cublas, sgemm, "cublasSgemm_v2"),
        SYMBOL(cublas, dgemm, "cublasDgemm_v2")};
    OPEN(cublas, names, symbols);
}

Cublas *cublas_open(void *stream) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_cublas);
    Cublas *handle;
    if (!cublas.is_present || cublas.create(&handle) != 0)
        return NULL;
    if (cublas.set_stream(handle, stream) == 0)
        return handle;
    cublas.destroy(handle);
    return NULL;
}

void cublas_close(Cublas *handle) {
    cublas.destroy(handle);
}

/* It takes matrices by columns, and so sees each transposed: the operands change places. */
bool cublas_multiply(Cublas *handle, const MatrixProduct *p, Error *error) {
    IrScalar one = p->is_double ? (IrScalar){.f64 = 1} : (IrScalar){.f32 = 1}, zero = {0};
    int status = (p->is_double ? cublas.dgemm : cublas.sgemm)(
        handle, p->right.is_transposed, p->left.is_transposed, p->columns, p->rows, p->inner, &one,
        address_of(p, &p->right), (int)p->right.pitch, address_of(p, &p->left), (int)p->left.pitch,
        &zero, address_of(p, &p->result), (int)p->result.pitch);
    return !status ||
           error_set(
               error, ERROR_DRIVER,
               "cuBLAS's matrix product failed with status %d: { blas = false } does without it",
               status);
}
