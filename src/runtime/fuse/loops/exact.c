/* An extreme is the first element with the greatest key. Its stretch is found first, and then read
 * again for the position. */
#include "runtime/fuse/loops/exact.h"

#include <string.h>

enum { FEW = 48, LEAST_PIECE_BYTES = 256 << 10, MOST_PIECES = 64 };

typedef struct {
    int64_t value; /* the sum, or the best key */
    int64_t position;
} Outcome;

bool exact_prepare(Exact *exact, const Loops *loops, Reduction reduction, Dtype dtype) {
    Operator op = reduction_operator(reduction);
    int64_t size = (int64_t)dtype_info[dtype].size, greatest = INT64_MAX >> (64 - 8 * size);
    bool is_unsigned = dtype != DTYPE_BOOL && !dtype_info[dtype].is_signed;
    bool is_minimum = op == OPERATOR_MIN;
    *exact = (Exact){reduction,
                     size,
                     reduction == REDUCE_SUM ? loops->sums[dtype] : NULL,
                     &loops->searches[dtype - is_unsigned],
                     (is_minimum ? -1 : 0) ^ (is_unsigned ? ~greatest : 0),
                     dtype != DTYPE_BOOL ? greatest
                     : is_minimum        ? -1
                                         : 1};
    if (reduction == REDUCE_ANY || reduction == REDUCE_ALL)
        return dtype == DTYPE_BOOL;
    return exact->sum || is_minimum || op == OPERATOR_MAX;
}

static Outcome reduce_range(const Exact *exact, const char *row, int64_t first, int64_t end) {
    int64_t size = exact->size;
    if (exact->sum) {
        uint64_t sum = 0;
        for (; first < end; first += SUMMED_AT_ONCE)
            sum += exact->sum(row + first * size, lesser(SUMMED_AT_ONCE, end - first));
        return (Outcome){(int64_t)sum, 0};
    }
    int64_t stretch = STRETCH_BYTES >> __builtin_ctzll((uint64_t)size);
    Outcome best = {INT64_MIN, first};
    for (; first < end && best.value < exact->unbeatable; first += stretch) {
        int64_t key =
            exact->search->best(row + first * size, lesser(stretch, end - first), exact->flip);
        if (key > best.value)
            best = (Outcome){key, first};
    }
    best.position += exact->search->find(
        row + best.position * size, lesser(stretch, end - best.position), exact->flip, best.value);
    return best;
}

static int64_t result_size(const Exact *exact) {
    return exact->sum || reduction_finds_position(exact->reduction) ? 8 : exact->size;
}

static void store_outcome(const Exact *exact, void *result, const char *row, Outcome outcome) {
    if (exact->sum)
        *(int64_t *)result = outcome.value;
    else if (reduction_finds_position(exact->reduction))
        *(int64_t *)result = outcome.position + 1;
    else
        memcpy(result, row + outcome.position * exact->size, (size_t)exact->size);
}

void exact_reduce_row(const Exact *exact, void *result, const char *row, int64_t length) {
    store_outcome(exact, result, row,
                  !exact->sum && length <= FEW
                      ? (Outcome){0, exact->search->find_best(row, length, exact->flip)}
                      : reduce_range(exact, row, 0, length));
}

typedef struct {
    const Exact *exact;
    char *results;
    const char *elements;
    int64_t length;
    /* For one row in pieces. */
    int64_t piece_length;
    Outcome *pieces;
} Job;

static void reduce_rows(const void *context, size_t seat, int64_t first, int64_t end) {
    (void)seat;
    const Job *job = context;
    for (int64_t row = first; row < end; row++)
        exact_reduce_row(job->exact, job->results + row * result_size(job->exact),
                         job->elements + row * job->length * job->exact->size, job->length);
}

static void reduce_pieces(const void *context, size_t seat, int64_t first, int64_t end) {
    (void)seat;
    const Job *job = context;
    for (int64_t piece = first; piece < end; piece++)
        job->pieces[piece] = reduce_range(job->exact, job->elements, piece * job->piece_length,
                                          lesser((piece + 1) * job->piece_length, job->length));
}

/* Most rows of bools are decided at once, and then no other thread is called. */
static void reduce_long_row(Job job, Device *device) {
    const Exact *exact = job.exact;
    Outcome pieces[MOST_PIECES], whole = reduce_range(exact, job.elements, 0, FEW);
    if (exact->sum || whole.value < exact->unbeatable) {
        job.pieces = pieces;
        job.piece_length = (int64_t)round_up((size_t)job.length / MOST_PIECES + 1,
                                             (size_t)(LEAST_PIECE_BYTES / exact->size));
        int64_t count = groups_of(job.length, job.piece_length);
        loops_share(device, reduction_names[exact->reduction], reduce_pieces, &job, count,
                    (uint64_t)(job.length * exact->size));
        whole = pieces[0];
        for (int64_t i = 1; i < count; i++) {
            if (exact->sum)
                whole.value = (int64_t)((uint64_t)whole.value + (uint64_t)pieces[i].value);
            else if (pieces[i].value > whole.value)
                whole = pieces[i];
        }
    }
    store_outcome(exact, job.results, job.elements, whole);
}

void exact_reduce_rows(const Exact *exact, Device *device, void *results, const char *elements,
                       int64_t rows, int64_t length) {
    Job job = {exact, results, elements, .length = length};
    int64_t row_bytes = length * exact->size;
    if (row_bytes <= 2 * LEAST_PIECE_BYTES || rows >= MOST_PIECES) {
        loops_share(device, reduction_names[exact->reduction], reduce_rows, &job, rows,
                    (uint64_t)(rows * row_bytes));
        return;
    }
    for (; rows > 0; rows--, job.results += result_size(exact), job.elements += row_bytes)
        reduce_long_row(job, device);
}
