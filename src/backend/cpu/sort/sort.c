/* Every type is sorted as signed integers, by a change of its bits that keeps the order. */
#include "backend/cpu/sort/sort.h"

#include "backend/cpu/share.h"
#include "backend/cpu/sort/quicksort.h"
#include "backend/cpu/watchdog.h"

#include <string.h>

enum { GRAIN = 1 << 14, ROWS_PER_THREAD = 4 };

typedef struct {
    const SortRequest *request;
    const Sorter *sorters;
    char *keys;
    uint32_t threads; /* for one row */
    bool restores;
    const atomic_bool *halt;
} Job;

/* A NaN loses its sign, so that all come last. Where only the order is wanted, all NaNs become one,
 * and so do the two zeros. Apart from those, recoding twice changes nothing. */
#define DEFINE_RECODE(bits, infinity)                                                  \
    static void recode##bits(const void *context, size_t first, size_t end) {          \
        typedef int##bits##_t Key;                                                     \
        const Job *job = context;                                                      \
        Key *keys = (Key *)job->keys, most = INT##bits##_MAX;                          \
        if (!dtype_info[job->request->dtype].is_signed) {                              \
            _Pragma("omp simd") for (size_t i = first; i < end; i++) keys[i] ^= ~most; \
        } else if (job->restores) {                                                    \
            _Pragma("omp simd") for (size_t i = first; i < end; i++) keys[i] ^=        \
                keys[i] >> ((bits)-1) & most;                                          \
        } else {                                                                       \
            Key merges = job->request->order ? most : 0;                               \
            _Pragma("omp simd") for (size_t i = first; i < end; i++) {                 \
                Key size = keys[i] & most, is_nan = ((infinity)-size) >> ((bits)-1);   \
                Key sign = (keys[i] & ~is_nan) >> ((bits)-1);                          \
                keys[i] = ((size | (is_nan & merges)) ^ sign) + (sign & merges & 1);   \
            }                                                                          \
        }                                                                              \
    }
DEFINE_RECODE(32, 0x7F800000)
DEFINE_RECODE(64, 0x7FF0000000000000)

static size_t key_size(const Job *job) {
    return dtype_info[job->request->dtype].size;
}

static void recode(Job job, size_t count, bool restores) {
    job.restores = restores;
    if (job.request->dtype != DTYPE_I32 && job.request->dtype != DTYPE_I64)
        share_task(key_size(&job) == 4 ? recode32 : recode64, &job, count, GRAIN, job.threads);
}

static int64_t key_of(const Job *job, uint64_t position) {
    return key_size(job) == 4 ? ((const int32_t *)job->keys)[position]
                              : ((const int64_t *)job->keys)[position];
}

static int width_of(uint64_t number) {
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* Puts ascending positions in the order of their keys. Each is sorted with as much of its key as
 * fits above it, which keeps equal keys in order. Those that tie there go round again. */
static void order_positions(const Job *job, uint64_t *items, size_t count) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    bool is_in_order = true;
    for (size_t i = 0; i < count; i++) {
        int64_t key = key_of(job, items[i]);
        is_in_order &= key >= greatest;
        least = key < least ? key : least;
        greatest = key > greatest ? key : greatest;
    }
    if (is_in_order)
        return;
    int low_bits = width_of(items[count - 1]);
    int lost = width_of((uint64_t)greatest - (uint64_t)least) + low_bits - 63;
    lost = lost > 0 ? lost : 0;
    for (size_t i = 0; i < count; i++)
        items[i] |= ((uint64_t)key_of(job, items[i]) - (uint64_t)least) >> lost << low_bits;
    quicksort(&job->sorters[1], items, count, job->threads, job->halt);
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    for (size_t first = 0, end; first < count && !*job->halt; first = end) {
        uint64_t highest = lost ? items[first] | low_mask : UINT64_MAX;
        for (end = first; end < count && items[end] <= highest; end++)
            items[end] &= low_mask;
        if (lost && end - first > 1)
            order_positions(job, items + first, end - first);
    }
}

/* Keys that lie close together, as all of 8 bits do, are counted. False if they do not. */
static bool order_by_counting(const Job *job, uint64_t *order, size_t length) {
    enum { REACH = 256 };
    size_t starts[2 * REACH];
    if (length < REACH)
        return false;
    memset(starts, 0, sizeof starts);
    uint64_t lowest = (uint64_t)key_of(job, 0) - REACH;
    /* Near either end of the range, the distances would wrap. */
    if (lowest + 2 * REACH - (uint64_t)INT64_MIN < 2 * REACH)
        return false;
    for (size_t i = 0; i < length; i++) {
        uint64_t distance = (uint64_t)key_of(job, i) - lowest;
        if (distance >= 2 * REACH)
            return false;
        starts[distance]++;
    }
    for (size_t i = 0, total = 0; i < 2 * REACH; i++) {
        total += starts[i];
        starts[i] = total - starts[i];
    }
    for (size_t i = 0; i < length; i++)
        order[starts[(uint64_t)key_of(job, i) - lowest]++] = i + 1;
    return true;
}

/* Most rows show at once that they are not. */
#define DEFINE_IS_SORTED(bits)                                                                     \
    static bool is_sorted##bits(const int##bits##_t *keys, size_t count) {                         \
        int##bits##_t falls = 0;                                                                   \
        for (size_t first = 1, end; first < count && !falls; first = end) {                        \
            end = 2 * first + 16 < count ? 2 * first + 16 : count;                                 \
            _Pragma("omp simd reduction(| : falls)") for (size_t i = first; i < end; i++) falls |= \
                keys[i] < keys[i - 1];                                                             \
        }                                                                                          \
        return !falls;                                                                             \
    }
DEFINE_IS_SORTED(32)
DEFINE_IS_SORTED(64)

static bool is_sorted(const Job *job, size_t count) {
    return key_size(job) == 4 ? is_sorted32((int32_t *)job->keys, count)
                              : is_sorted64((int64_t *)job->keys, count);
}

static void order_row(const Job *job, uint64_t *order, size_t length) {
    if (is_sorted(job, length)) {
#pragma omp simd
        for (size_t i = 0; i < length; i++)
            order[i] = i + 1;
        return;
    }
    if (order_by_counting(job, order, length))
        return;
#pragma omp simd
    for (size_t i = 0; i < length; i++)
        order[i] = i;
    order_positions(job, order, length);
#pragma omp simd
    for (size_t i = 0; i < length; i++)
        order[i]++;
}

static void sort_rows(const void *context, size_t first, size_t end) {
    Job rows = *(const Job *)context;
    const SortRequest *request = rows.request;
    size_t length = request->length, row_bytes = length * key_size(&rows);
    rows.keys += first * row_bytes;
    recode(rows, (end - first) * length, false);
    Job job = rows;
    const Sorter *sorter = &job.sorters[key_size(&job) == 8];
    for (size_t row = first; row < end && !*job.halt; row++, job.keys += row_bytes) {
        if (request->order)
            order_row(&job, (uint64_t *)request->order + row * length, length);
        else if (length > sorter->most_few && !is_sorted(&job, length))
            quicksort(sorter, job.keys, length, job.threads, job.halt);
        else if (length > 1 && length <= sorter->most_few)
            sorter->sort_few(job.keys, length);
    }
    if (!request->order)
        recode(rows, (end - first) * length, true);
}

bool cpu_sort(const SortRequest *request, unsigned vector_bytes, Error *error) {
    Launch limits = {.timeout = request->timeout, .interruption = request->interruption};
    Watch watch = {0};
    if (request->rows * request->length > GRAIN && !watch_begin(&watch, &limits, error))
        return false;
    Job job = {request, sorters_portable, request->keys, request->threads, false, &watch.halt};
#ifdef __x86_64__
    if (vector_bytes >= 32)
        job.sorters = vector_bytes == 64 ? sorters_avx512 : sorters_avx2;
#else
    (void)vector_bytes;
#endif
    if (request->length < GRAIN || request->rows >= ROWS_PER_THREAD * request->threads)
        job.threads = 1;
    share_task(sort_rows, &job, request->rows, GRAIN / request->length + 1,
               job.threads > 1 ? 1 : request->threads);
    return watch_end(&watch, "sort", error);
}
