#include "runtime/fuse/loops/gather.h"

#include "runtime/fuse/loops/exact.h"

#include <stdatomic.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64, WORD = 64, LEAST_PIECE = 1 << 15, MOST_PIECES = 64 };

/* Calls `function` with a last argument that is constant if `size` is that of an element. Each copy
 * is then one instruction. */
#define WITH_SIZE(size, function, ...)           \
    switch (size) {                              \
    case 1: function(__VA_ARGS__, 1); break;     \
    case 2: function(__VA_ARGS__, 2); break;     \
    case 4: function(__VA_ARGS__, 4); break;     \
    case 8: function(__VA_ARGS__, 8); break;     \
    default: function(__VA_ARGS__, size); break; \
    }
#define INLINED static inline __attribute__((always_inline))

static char *start_of(const Array *array) {
    return array_host_address(array, array->offset);
}

/* The bytes that go with one position on the axes before `axis`. */
static int64_t item_bytes(const Array *array, int axis) {
    int64_t bytes = (int64_t)dtype_info[array->dtype].size;
    for (; axis < array->shape.rank; axis++)
        bytes *= array->shape.lengths[axis];
    return bytes;
}

typedef struct {
    char *target;
    const char *source;
    const int64_t *indices;
    int64_t count, length, size, step; /* the last two in bytes */
    atomic_bool *is_outside;
} Taking;

INLINED void take_items(const Taking *job, int64_t row, int64_t first, int64_t end, int64_t size) {
    char *target = job->target + row * job->count * size;
    const char *source = job->source + row * job->length * size;
    const int64_t *indices = job->indices, step = job->step;
    uint64_t length = (uint64_t)job->length;
#pragma GCC unroll 4
    for (int64_t i = first; i < end; i++) {
        uint64_t position = (uint64_t)indices[i] - 1;
        if (__builtin_expect(position >= length, false)) {
            position += length + 1;
            if (indices[i] >= 0 || position >= length) {
                *job->is_outside = true;
                return;
            }
        }
        memcpy(target + i * size, source + (int64_t)position * step, (size_t)size);
    }
}

static void take_range(const void *context, size_t seat, int64_t first, int64_t end) {
    (void)seat;
    const Taking *job = context;
    for (int64_t row = first ? first / job->count : 0, start; (start = row * job->count) < end;
         row++)
        WITH_SIZE(job->size, take_items, job, row, first > start ? first - start : 0,
                  lesser(job->count, end - start))
}

bool gather_take(const Array *result, const Array *source, const Array *indices, int axis) {
    atomic_bool is_outside = false;
    int64_t size = item_bytes(source, axis + 1), items = (int64_t)array_bytes(result) / size;
    Taking job = {start_of(result),
                  start_of(source),
                  (const int64_t *)start_of(indices),
                  shape_size(&indices->shape),
                  source->shape.lengths[axis],
                  size,
                  source->shape.rank == 1 ? source->strides[0] * size : size,
                  &is_outside};
    loops_share(array_device(result), "take", take_range, &job, items,
                (uint64_t)(items * (2 * size + CACHE_LINE_BYTES / 2)));
    return !is_outside;
}

typedef struct {
    char *target;
    const char *source, *flags;
    int64_t length, size, piece_length;
    Exact counting;
    int64_t *places; /* each piece's count, and later where it starts in the target */
} Selecting;

static void count_pieces(const void *context, size_t seat, int64_t first, int64_t end) {
    (void)seat;
    const Selecting *job = context;
    for (int64_t piece = first, start = first * job->piece_length; piece < end;
         piece++, start += job->piece_length)
        exact_reduce_row(&job->counting, &job->places[piece], job->flags + start,
                         lesser(job->piece_length, job->length - start));
}

/* One bit for each byte that is not 0. The product gathers their top bits. */
static inline uint64_t bits_of(const char *flags, int64_t count) {
    static const uint64_t LOW_SEVEN = 0x7F7F7F7F7F7F7F7F, GATHER = 0x0002040810204081;
    uint64_t words[WORD / 8], any = 0, bits = 0;
    if (count < WORD) {
        for (int64_t i = 0; i < count; i++)
            bits |= (uint64_t)(flags[i] != 0) << i;
        return bits;
    }
    memcpy(words, flags, WORD);
    for (int i = 0; i < WORD / 8; i++)
        any |= words[i];
    if (!any)
        return 0;
#pragma GCC unroll 8
    for (int i = 0; i < WORD / 8; i++)
        bits |= ((((words[i] & LOW_SEVEN) + LOW_SEVEN) | words[i]) & ~LOW_SEVEN) * GATHER >>
                56 << 8 * i;
    return bits;
}

/* `room` holds even if lent flags have changed since they were counted. */
INLINED void select_items(const Selecting *job, int64_t piece, int64_t size) {
    int64_t start = piece * job->piece_length, end = lesser(start + job->piece_length, job->length);
    char *target = job->target + job->places[piece] * size;
    const char *room = job->target + job->places[piece + 1] * size;
    for (; start < end; start += WORD) {
        const char *source = job->source + start * size;
        for (uint64_t bits = bits_of(job->flags + start, end - start); bits && target < room;
             bits &= bits - 1, target += size)
            memcpy(target, source + __builtin_ctzll(bits) * size, (size_t)size);
    }
}

static void select_pieces(const void *context, size_t seat, int64_t first, int64_t end) {
    (void)seat;
    const Selecting *job = context;
    for (int64_t piece = first; piece < end; piece++)
        WITH_SIZE(job->size, select_items, job, piece)
}

bool gather_select(Array *result, Shape shape, const Array *source, const Array *mask,
                   Error *error) {
    Device *device = array_device(source);
    int64_t places[MOST_PIECES + 1], length = shape_size(&mask->shape);
    int64_t size = item_bytes(source, mask->shape.rank);
    Selecting job = {NULL, start_of(source), start_of(mask),  length,
                     size, length,           .places = places};
    int64_t pieces = lesser(groups_of(length * size, LEAST_PIECE), MOST_PIECES);
    if (pieces > 1) {
        job.piece_length = (int64_t)round_up((size_t)groups_of(length, pieces), WORD);
        pieces = groups_of(length, job.piece_length);
    }
    exact_prepare(&job.counting, loops_for(device, 0), REDUCE_SUM, DTYPE_BOOL);
    loops_share(device, "sum", count_pieces, &job, pieces, (uint64_t)length);
    int64_t total = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        total += places[piece];
        places[piece] = total - places[piece];
    }
    shape.lengths[0] = places[pieces] = total;
    if (!array_create(result, device, source->dtype, &shape, error))
        return false;
    job.target = result->buffer->memory.handle;
    if (total)
        loops_share(device, "select", select_pieces, &job, pieces,
                    (uint64_t)(4 * length + total * (2 * size + CACHE_LINE_BYTES / 2)));
    return true;
}
