#include "backend/cpu/sort/quicksort.h"

#include "backend/cpu/share.h"
#include "base/clock.h"

enum {
    FEW_SAMPLES = 7,
    SAMPLES = 15,
    MANY_SAMPLES = 255, /* where the halves go to different threads */
    LEAST_WELL_SAMPLED = 1 << 11,
    LEAST_SHARED = 1 << 14,
    PARTS_PER_THREAD = 8,
    MOST_PARTS = 512,
};

typedef struct {
    char *keys;
    size_t count;
    uint64_t random; /* pivots are drawn by chance, so that no input is always slow */
    const atomic_bool *halt;
} Part;

static int64_t key_at(const Sorter *sorter, const void *keys, size_t position) {
    return sorter->key_size == 4 ? ((const int32_t *)keys)[position]
                                 : ((const int64_t *)keys)[position];
}

static void sort_part(const Sorter *sorter, Part part);

static int64_t choose_pivot(const Sorter *sorter, Part *part, size_t count) {
    union {
        int32_t narrow[MANY_SAMPLES];
        int64_t wide[MANY_SAMPLES];
    } samples;
    for (size_t i = 0; i < count; i++) {
        part->random = part->random * 0x5851F42D4C957F2D + 1;
        int64_t key =
            key_at(sorter, part->keys, (size_t)((__uint128_t)part->random * part->count >> 64));
        if (sorter->key_size == 4)
            samples.narrow[i] = (int32_t)key;
        else
            samples.wide[i] = key;
    }
    sort_part(sorter, (Part){(char *)&samples, count, part->random, part->halt});
    return key_at(sorter, &samples, count / 2);
}

/* Leaves the higher keys in `part`, and gives the lower. Should the pivot be the least key, all
 * that equal it are in place, and in neither. */
static Part divide(const Sorter *sorter, Part *part, size_t samples) {
    int64_t pivot = choose_pivot(sorter, part, samples);
    Part lower = {part->keys, sorter->partition(part->keys, part->count, pivot), ~part->random,
                  part->halt};
    size_t done = lower.count;
    if (!done)
        done = pivot == (sorter->key_size == 4 ? INT32_MAX : INT64_MAX)
                   ? part->count
                   : sorter->partition(part->keys, part->count, pivot + 1);
    part->keys += done * sorter->key_size;
    part->count -= done;
    return lower;
}

static void sort_part(const Sorter *sorter, Part part) {
    while (part.count > sorter->most_few) {
        if (*part.halt)
            return;
        Part other = divide(sorter, &part, part.count < LEAST_WELL_SAMPLED ? FEW_SAMPLES : SAMPLES);
        sort_part(sorter, other.count < part.count ? other : part);
        part = other.count < part.count ? part : other;
    }
    if (part.count > 1)
        sorter->sort_few(part.keys, part.count);
}

typedef struct {
    const Sorter *sorter;
    Part *parts;
    size_t count;
} Parts;

static void divide_parts(const void *context, size_t first, size_t end) {
    const Parts *all = context;
    for (Part *part = all->parts + first; part < all->parts + end; part++)
        part[all->count] = part->count > all->sorter->most_few && !*part->halt
                               ? divide(all->sorter, part, MANY_SAMPLES)
                               : (Part){0};
}

static void sort_parts(const void *context, size_t first, size_t end) {
    const Parts *all = context;
    for (size_t i = first; i < end; i++)
        sort_part(all->sorter, all->parts[i]);
}

void quicksort(const Sorter *sorter, void *keys, size_t count, uint32_t threads,
               const atomic_bool *halt) {
    Part parts[MOST_PARTS];
    parts[0] =
        (Part){keys, count, count < LEAST_SHARED ? count : (uint64_t)(clock_seconds() * 1e9), halt};
    Parts all = {sorter, parts, 1};
    for (; threads > 1 && all.count < MOST_PARTS && all.count < PARTS_PER_THREAD * threads &&
           count / all.count >= LEAST_SHARED;
         all.count *= 2)
        share_task(divide_parts, &all, all.count, 1, threads);
    share_task(sort_parts, &all, all.count, 1, threads);
}
