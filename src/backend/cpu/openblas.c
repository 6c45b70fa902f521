#include "backend/cpu/openblas.h"

#include "backend/blas.h"
#include "backend/cpu/float_mode.h"
#include "backend/cpu/share.h"
#include "base/clock.h"
#include "base/library.h"

#include <pthread.h>

/* A call cannot be stopped, so a product is made of tiles that take some milliseconds each: for
 * each thread, this many multiply-adds or this many elements, of floats. */
static const double TILE_WORK = 1 << 29, TILE_ELEMENTS = 1 << 23;

/* About as much of the inner axis as OpenBLAS takes at a time, so that cutting it costs nothing. */
enum { LEAST_TILE_INNER = 512 };

#define CBLAS_GEMM(name, Real)                                                                   \
    void (*name)(int, int, int, int, int, int, Real, const void *, int, const void *, int, Real, \
                 void *, int)
#define CBLAS_GEMV(name, Real) \
    void (*name)(int, int, int, int, Real, const void *, int, const void *, int, Real, void *, int)
typedef struct {
    bool is_present;
    CBLAS_GEMM(sgemm, float);
    CBLAS_GEMM(dgemm, double);
    CBLAS_GEMV(sgemv, float);
    CBLAS_GEMV(dgemv, double);
    int (*get_threads)(void);
    void (*set_threads)(int);
} Openblas;

static Openblas openblas;

static void open_openblas(void) {
    static const LibrarySymbol symbols[] = {
        {"cblas_sgemm", offsetof(Openblas, sgemm)},
        {"cblas_dgemm", offsetof(Openblas, dgemm)},
        {"cblas_sgemv", offsetof(Openblas, sgemv)},
        {"cblas_dgemv", offsetof(Openblas, dgemv)},
        {"openblas_get_num_threads", offsetof(Openblas, get_threads)},
        {"openblas_set_num_threads", offsetof(Openblas, set_threads)}};
    Library library;
    Error ignored;                       /* our own kernel serves instead */
    FloatMode mode = float_mode_enter(); /* which its threads inherit */
    openblas.is_present =
        library_open(&library, &(const char *){"libopenblas.so.0"}, 1, &ignored) &&
        library_bind(&library, symbols, COUNT_OF(symbols), &openblas, &ignored);
    float_mode_leave(mode);
}

bool openblas_is_present(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_openblas);
    return openblas.is_present;
}

typedef struct {
    int64_t rows, columns, inner;
} Tile;

static bool is_brief(const MatrixProduct *product, Tile tile, int threads) {
    double rows = (double)tile.rows, columns = (double)tile.columns, inner = (double)tile.inner;
    double share = product->is_double ? 0.5 * threads : threads;
    return rows * columns * inner <= TILE_WORK * share &&
           (rows + columns) * inner + rows * columns <= TILE_ELEMENTS * share;
}

static int64_t half(int64_t length) {
    enum { WHOLE_VECTORS = 16 };
    int64_t half = (length + 1) / 2;
    return half > WHOLE_VECTORS ? (int64_t)round_up((size_t)half, WHOLE_VECTORS) : half;
}

/* The order of the additions does not depend on the number of threads. */
static Tile choose_tile(const MatrixProduct *product, int threads) {
    Tile tile = {product->rows, product->columns, product->inner};
    while (tile.inner > LEAST_TILE_INNER && !is_brief(product, tile, 1))
        tile.inner = half(tile.inner);
    while (!is_brief(product, tile, threads)) {
        int64_t *longer = tile.rows > tile.columns ? &tile.rows : &tile.columns;
        *longer = half(*longer);
    }
    return tile;
}

static void *corner(const MatrixProduct *product, Matrix matrix, int64_t row, int64_t column) {
    matrix.offset += (uint64_t)(matrix.is_transposed ? column * matrix.pitch + row
                                                     : row * matrix.pitch + column);
    return blas_address(product, &matrix);
}

static int part(int64_t start, int64_t step, int length) {
    return (int)(step < length - start ? step : length - start);
}

/* One side is a vector. A row times a matrix is the matrix's transpose times a column. */
static bool is_turned(const MatrixProduct *p) {
    return p->columns == 1 ? p->left.is_transposed : !p->right.is_transposed;
}

static void multiply_by_vector(const MatrixProduct *p, Tile at, Tile tile) {
    bool is_left = p->columns == 1; /* the matrix */
    const Matrix *matrix = is_left ? &p->left : &p->right, *vector = is_left ? &p->right : &p->left;
    const void *sides[] = {corner(p, p->right, at.inner, at.columns),
                           corner(p, p->left, at.rows, at.inner)};
    int outer =
        is_left ? part(at.rows, tile.rows, p->rows) : part(at.columns, tile.columns, p->columns);
    int inner = part(at.inner, tile.inner, p->inner);
    bool turned = is_turned(p);
#define ARGUMENTS                                                                       \
    BLAS_ROW_MAJOR, turned ? BLAS_TRANSPOSED : BLAS_AS_IT_IS, turned ? inner : outer,   \
        turned ? outer : inner, 1, sides[is_left], (int)matrix->pitch, sides[!is_left], \
        vector->is_transposed == is_left ? 1 : (int)vector->pitch, at.inner ? 1 : 0,    \
        corner(p, p->result, at.rows, at.columns), 1
    if (p->is_double)
        openblas.dgemv(ARGUMENTS);
    else
        openblas.sgemv(ARGUMENTS);
#undef ARGUMENTS
}

typedef struct {
    const MatrixProduct *product;
    Tile at, tile;
    size_t grain;
} VectorJob;

static void multiply_shares(const void *context, size_t first, size_t end) {
    VectorJob job = *(const VectorJob *)context;
    bool is_left = job.product->columns == 1;
    int64_t *start = is_left ? &job.at.rows : &job.at.columns;
    for (*start += (int64_t)first; first < end; first += job.grain, *start += (int64_t)job.grain) {
        *(is_left ? &job.tile.rows : &job.tile.columns) =
            part((int64_t)first, (int64_t)job.grain, (int)end);
        multiply_by_vector(job.product, job.at, job.tile);
    }
}

/* OpenBLAS's own threads would spin for long after so short a call, in the way of ours. Its
 * rounding depends on a share's size, so that does not depend on how many threads there are. */
static void share_vector_tile(const MatrixProduct *p, Tile at, Tile tile) {
    enum { LEAST_SHARE = 1 << 17, WHOLE_LINES = 64, STRIP_BYTES = 4 << 10 };
    size_t outer = (size_t)part(at.rows, tile.rows, p->rows) *
                   (size_t)part(at.columns, tile.columns, p->columns);
    size_t grain = LEAST_SHARE / (size_t)tile.inner + 1;
    /* Narrow shares of a matrix's columns are slow to read, so those are pairs of strips. */
    size_t strip = STRIP_BYTES / (p->is_double ? sizeof(double) : sizeof(float));
    if (is_turned(p) && grain < strip)
        grain = outer / (2 * (outer / (2 * strip) + 1)) + 1;
    grain = round_up(grain, WHOLE_LINES);
    share_task(multiply_shares, &(VectorJob){p, at, tile, grain}, outer, grain, p->threads);
}

static void multiply_tile(const MatrixProduct *p, Tile at, Tile tile) {
#define ARGUMENTS                                                                           \
    BLAS_ROW_MAJOR, blas_layout(&p->left), blas_layout(&p->right),                          \
        part(at.rows, tile.rows, p->rows), part(at.columns, tile.columns, p->columns),      \
        part(at.inner, tile.inner, p->inner), 1, corner(p, p->left, at.rows, at.inner),     \
        (int)p->left.pitch, corner(p, p->right, at.inner, at.columns), (int)p->right.pitch, \
        at.inner ? 1 : 0, corner(p, p->result, at.rows, at.columns), (int)p->result.pitch
    if (p->is_double)
        openblas.dgemm(ARGUMENTS);
    else
        openblas.sgemm(ARGUMENTS);
#undef ARGUMENTS
}

static bool has_vector(const MatrixProduct *product) {
    return product->rows == 1 || product->columns == 1;
}

static bool may_go_on(const MatrixProduct *product, Error *error) {
    if (interruption_is_due(product->interruption))
        return error_interrupted(error);
    return !product->timeout || clock_seconds() < product->started + product->timeout ||
           error_timed_out(error, "matmul", product->timeout);
}

static bool multiply_tiles(const MatrixProduct *product, Tile tile, Error *error) {
    for (Tile at = {0}; at.rows < product->rows; at.rows += tile.rows)
        for (at.columns = 0; at.columns < product->columns; at.columns += tile.columns)
            for (at.inner = 0; at.inner < product->inner; at.inner += tile.inner) {
                if (!may_go_on(product, error))
                    return false;
                (has_vector(product) ? share_vector_tile : multiply_tile)(product, at, tile);
            }
    return true;
}

/* Its number of threads belongs to the whole process, so it is put back. */
bool openblas_multiply(const MatrixProduct *product, Error *error) {
    int usual = openblas.get_threads();
    int threads = (uint32_t)usual > product->threads ? (int)product->threads : usual;
    int own = has_vector(product) ? 1 : threads;
    if (own != usual)
        openblas.set_threads(own);
    FloatMode mode = float_mode_enter();
    bool is_done = multiply_tiles(product, choose_tile(product, own), error);
    float_mode_leave(mode);
    if (own != usual)
        openblas.set_threads(usual);
    return is_done;
}
