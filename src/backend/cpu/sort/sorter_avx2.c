#include "backend/cpu/sort/sorter.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,popcnt"))), apply_to = function)
#else
#pragma GCC target("avx2,popcnt")
#endif

typedef int32_t Vector32 __attribute__((vector_size(32)));
typedef int64_t Vector64 __attribute__((vector_size(32)));

/* For each mask of eight words, four bits a word: the positions of those in it, then the rest. */
#define BELOW(mask, word) __builtin_popcount((mask) & ((1 << (word)) - 1))
#define PLACE(mask, word) \
    ((mask) >> (word)&1 ? BELOW(mask, word) : BELOW(mask, 8) + BELOW(~(mask), word))
#define WORD(mask, word) ((uint32_t)(word) << 4 * PLACE(mask, word))
#define ORDER(m) \
    WORD(m, 1) | WORD(m, 2) | WORD(m, 3) | WORD(m, 4) | WORD(m, 5) | WORD(m, 6) | WORD(m, 7),
#define ORDERS_4(m) ORDER(m) ORDER((m) + 1) ORDER((m) + 2) ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m) ORDERS_4((m) + 4) ORDERS_4((m) + 8) ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m) ORDERS_16((m) + 16) ORDERS_16((m) + 32) ORDERS_16((m) + 48)
static const uint32_t orders[256] = {ORDERS_64(0) ORDERS_64(64) ORDERS_64(128) ORDERS_64(192)};

static inline Vector32 permute32(Vector32 x, Vector32 positions) {
    return (Vector32)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)positions);
}

static inline Vector64 permute64(Vector64 x, Vector64 positions) {
    return (Vector64)permute32((Vector32)x, (Vector32)(2 * positions | (2 * positions + 1) << 32));
}

static inline Vector32 least32(Vector32 x, Vector32 y) {
    return (Vector32)_mm256_min_epi32((__m256i)x, (__m256i)y);
}

static inline Vector32 greatest32(Vector32 x, Vector32 y) {
    return (Vector32)_mm256_max_epi32((__m256i)x, (__m256i)y);
}

static inline Vector64 least64(Vector64 x, Vector64 y) {
    return x ^ ((x ^ y) & (x > y));
}

static inline Vector64 greatest64(Vector64 x, Vector64 y) {
    return y ^ ((x ^ y) & (x > y));
}

static inline Vector32 first_words(ptrdiff_t count) {
    return (Vector32){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count;
}

#define PRIMITIVES(bits)                                                                        \
    static inline Vector##bits load_some##bits(const int##bits##_t *keys, ptrdiff_t count,      \
                                               int##bits##_t filler) {                          \
        Vector##bits taken = (Vector##bits)first_words(count * ((bits) / 32));                  \
        return (Vector##bits)_mm256_maskload_epi32((const int *)keys, (__m256i)taken) |         \
               (filler & ~taken);                                                               \
    }                                                                                           \
    static inline void store_some##bits(int##bits##_t *keys, ptrdiff_t count, Vector##bits x) { \
        _mm256_maskstore_epi32((int *)keys, (__m256i)first_words(count *((bits) / 32)),         \
                               (__m256i)x);                                                     \
    }                                                                                           \
    static inline size_t split##bits(Vector##bits x, int##bits##_t pivot, int##bits##_t *low,   \
                                     int##bits##_t *high_end) {                                 \
        int below = _mm256_movemask_ps((__m256)(x < pivot));                                    \
        Vector32 order = (int32_t)orders[below] >> (Vector32){0, 4, 8, 12, 16, 20, 24, 28};     \
        Vector32 parted = permute32((Vector32)x, order);                                        \
        memcpy(low, &parted, sizeof parted);                                                    \
        memcpy((char *)high_end - sizeof parted, &parted, sizeof parted);                       \
        return (size_t)__builtin_popcount((unsigned)below) / ((bits) / 32);                     \
    }
PRIMITIVES(32)
PRIMITIVES(64)

#define KEY_BITS 32
#include "backend/cpu/sort/sorter_template.h"
#define KEY_BITS 64
#include "backend/cpu/sort/sorter_template.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const Sorter sorters_avx2[2] = {SORTER(32), SORTER(64)};
#endif
