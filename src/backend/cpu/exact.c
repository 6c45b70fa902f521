/* An extreme is the first element with the greatest key. A key is a signed integer that has the
 * element's order, or the reverse for a minimum. Both zeros have one key, and a NaN the greatest.
 */
#include "backend/cpu/exact.h"

#include "backend/cpu/share.h"

#include <string.h>

enum {
    STRETCH_BYTES = 1 << 10,  /* the best stretch is read again, for the position */
    SUMMED_AT_ONCE = 1 << 15, /* so many narrow elements cannot overflow 32 bits */
    GRAIN_BYTES = 512 << 10,
    MOST_PIECES = 64,
};

#define BOOL_KEY(bits, x) (((x) != 0) ^ flip)
#define INTEGER_KEY(bits, x) ((x) ^ flip)
#define FLOAT_KEY(bits, x)                                                        \
    ({                                                                            \
        int##bits##_t size = (x)&INT##bits##_MAX, sign = (x) >> ((bits)-1);       \
        int##bits##_t is_nan = (INFINITY_##bits - size) >> ((bits)-1);            \
        ((((size ^ sign) - sign) ^ flip) & ~is_nan) | (INT##bits##_MAX & is_nan); \
    })
#define INFINITY_32 0x7F800000
#define INFINITY_64 0x7FF0000000000000

/* clang-format off */
/*    id   bits, key,    a position in a stretch */
#define KEYS(X, ...) \
    X(BOOL, 8,  BOOL_KEY,    int16_t, __VA_ARGS__) \
    X(I8,   8,  INTEGER_KEY, int16_t, __VA_ARGS__) \
    X(I16,  16, INTEGER_KEY, int16_t, __VA_ARGS__) \
    X(I32,  32, INTEGER_KEY, int32_t, __VA_ARGS__) \
    X(I64,  64, INTEGER_KEY, int64_t, __VA_ARGS__) \
    X(F32,  32, FLOAT_KEY,   int32_t, __VA_ARGS__) \
    X(F64,  64, FLOAT_KEY,   int64_t, __VA_ARGS__)

/*    id    element   partial sum */
#define SUMS(X, ...) \
    X(BOOL, uint8_t,  uint16_t, __VA_ARGS__) \
    X(I8,   int8_t,   int32_t,  __VA_ARGS__) \
    X(U8,   uint8_t,  int32_t,  __VA_ARGS__) \
    X(I16,  int16_t,  int32_t,  __VA_ARGS__) \
    X(U16,  uint16_t, int32_t,  __VA_ARGS__) \
    X(I32,  int32_t,  int64_t,  __VA_ARGS__) \
    X(U32,  uint32_t, int64_t,  __VA_ARGS__) \
    X(I64,  uint64_t, uint64_t, __VA_ARGS__) \
    X(U64,  uint64_t, uint64_t, __VA_ARGS__)
/* clang-format on */

/* The loops are written for the vectoriser. */
#define DEFINE_SEARCH(id, bits, KEY, Position, isa, target)                                       \
    target static int64_t best_##id##_##isa(const void *start, size_t count, int64_t wide_flip) { \
        const int##bits##_t *elements = start, flip = (int##bits##_t)wide_flip;                   \
        int##bits##_t best = INT##bits##_MIN;                                                     \
        for (size_t i = 0; i < count; i++) {                                                      \
            int##bits##_t key = (int##bits##_t)KEY(bits, elements[i]);                            \
            best = key > best ? key : best;                                                       \
        }                                                                                         \
        return best;                                                                              \
    }                                                                                             \
    target static size_t find_##id##_##isa(const void *start, size_t count, int64_t wide_flip,    \
                                           int64_t best) {                                        \
        const int##bits##_t *elements = start, flip = (int##bits##_t)wide_flip;                   \
        Position first = STRETCH_BYTES;                                                           \
        for (Position i = 0; i < (Position)count; i++) {                                          \
            bool differs = (int##bits##_t)KEY(bits, elements[i]) != (int##bits##_t)best;          \
            Position found = (Position)(i | (differs ? STRETCH_BYTES : 0));                       \
            first = found < first ? found : first;                                                \
        }                                                                                         \
        return (size_t)first;                                                                     \
    }

#define DEFINE_SUM(id, Element, Sum, isa, target)                              \
    target static uint64_t sum_##id##_##isa(const void *start, size_t count) { \
        const Element *elements = start;                                       \
        Sum sum = 0;                                                           \
        for (size_t i = 0; i < count; i++)                                     \
            sum += DTYPE_##id == DTYPE_BOOL ? elements[i] != 0 : elements[i];  \
        return (uint64_t)sum;                                                  \
    }

typedef struct {
    int64_t (*best)(const void *start, size_t count, int64_t flip);
    size_t (*find)(const void *start, size_t count, int64_t flip, int64_t best);
} Search;

/* By dtype. An unsigned type has the search of the signed one before it. */
typedef struct {
    Search searches[DTYPE_COUNT];
    uint64_t (*sums[DTYPE_COUNT])(const void *start, size_t count);
} Loops;

#define AS_SEARCH(id, bits, KEY, Position, isa) \
    [DTYPE_##id] = {best_##id##_##isa, find_##id##_##isa},
#define AS_SUM(id, Element, Sum, isa) [DTYPE_##id] = sum_##id##_##isa,
#define DEFINE_LOOPS(isa, target)    \
    KEYS(DEFINE_SEARCH, isa, target) \
    SUMS(DEFINE_SUM, isa, target)    \
    static const Loops loops_##isa = {{KEYS(AS_SEARCH, isa)}, {SUMS(AS_SUM, isa)}};

DEFINE_LOOPS(portable, )
#ifdef __x86_64__
DEFINE_LOOPS(avx2, __attribute__((target("avx2"))))
DEFINE_LOOPS(avx512, __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl"))))
#endif

typedef struct {
    int64_t value; /* the sum, or the best key */
    size_t position;
} Outcome;

typedef struct {
    const ExactReduction *request;
    size_t size;
    Search search;
    uint64_t (*sum)(const void *start, size_t count);
    int64_t flip, unbeatable;
    /* For one row in pieces. */
    const char *row;
    size_t piece_length;
    Outcome *pieces;
} Job;

static size_t lesser(size_t x, size_t y) {
    return x < y ? x : y;
}

static Outcome reduce_range(const Job *job, const char *row, size_t first, size_t end) {
    if (job->request->kind == EXACT_SUM) {
        uint64_t sum = 0;
        for (; first < end; first += SUMMED_AT_ONCE)
            sum += job->sum(row + first * job->size, lesser(SUMMED_AT_ONCE, end - first));
        return (Outcome){(int64_t)sum, 0};
    }
    size_t stretch = (size_t)STRETCH_BYTES >> __builtin_ctzll(job->size);
    Outcome best = {INT64_MIN, first};
    for (; first < end && best.value < job->unbeatable; first += stretch) {
        int64_t key =
            job->search.best(row + first * job->size, lesser(stretch, end - first), job->flip);
        if (key > best.value)
            best = (Outcome){key, first};
    }
    best.position += job->search.find(row + best.position * job->size,
                                      lesser(stretch, end - best.position), job->flip, best.value);
    return best;
}

static const char *row_at(const Job *job, size_t row) {
    return (const char *)job->request->elements + row * job->request->length * job->size;
}

static void store_outcome(const Job *job, size_t row, Outcome outcome) {
    const ExactReduction *request = job->request;
    if (request->kind == EXACT_SUM)
        ((int64_t *)request->results)[row] = outcome.value;
    else if (request->wants_position)
        ((int64_t *)request->results)[row] = (int64_t)outcome.position + 1;
    else
        memcpy((char *)request->results + row * job->size,
               row_at(job, row) + outcome.position * job->size, job->size);
}

static void reduce_rows(const void *context, size_t first, size_t end) {
    const Job *job = context;
    for (size_t row = first; row < end; row++)
        store_outcome(job, row, reduce_range(job, row_at(job, row), 0, job->request->length));
}

static void reduce_pieces(const void *context, size_t first, size_t end) {
    const Job *job = context;
    for (size_t piece = first; piece < end; piece++)
        job->pieces[piece] =
            reduce_range(job, job->row, piece * job->piece_length,
                         lesser((piece + 1) * job->piece_length, job->request->length));
}

static void reduce_long_row(Job job, size_t row) {
    Outcome pieces[MOST_PIECES];
    size_t length = job.request->length;
    job.row = row_at(&job, row);
    job.pieces = pieces;
    job.piece_length = round_up(length / MOST_PIECES + 1, GRAIN_BYTES / job.size);
    size_t count = (length - 1) / job.piece_length + 1;
    share_task(reduce_pieces, &job, count, 1, job.request->threads);
    for (size_t i = 1; i < count; i++) {
        if (job.request->kind == EXACT_SUM)
            pieces[0].value = (int64_t)((uint64_t)pieces[0].value + (uint64_t)pieces[i].value);
        else if (pieces[i].value > pieces[0].value)
            pieces[0] = pieces[i];
    }
    store_outcome(&job, row, pieces[0]);
}

void cpu_reduce_exactly(const ExactReduction *request, unsigned vector_bytes) {
    const Loops *loops = &loops_portable;
#ifdef __x86_64__
    if (vector_bytes >= 32)
        loops = vector_bytes == 64 ? &loops_avx512 : &loops_avx2;
#else
    (void)vector_bytes;
#endif
    Dtype dtype = request->dtype;
    size_t size = dtype_info[dtype].size, row_bytes = request->length * size;
    bool is_unsigned = dtype != DTYPE_BOOL && !dtype_info[dtype].is_signed;
    bool is_minimum = request->kind == EXACT_MIN;
    int64_t greatest = INT64_MAX >> (64 - 8 * size);
    Job job = {request,
               size,
               loops->searches[dtype - is_unsigned],
               loops->sums[dtype],
               (is_minimum ? -1 : 0) ^ (is_unsigned ? ~greatest : 0),
               .unbeatable = dtype != DTYPE_BOOL ? greatest
                             : is_minimum        ? -1
                                                 : 1};
    if (request->rows * row_bytes <= GRAIN_BYTES)
        reduce_rows(&job, 0, request->rows);
    else if (row_bytes <= GRAIN_BYTES || request->rows >= MOST_PIECES)
        share_task(reduce_rows, &job, request->rows, GRAIN_BYTES / row_bytes + 1, request->threads);
    else
        for (size_t row = 0; row < request->rows; row++)
            reduce_long_row(job, row);
}
