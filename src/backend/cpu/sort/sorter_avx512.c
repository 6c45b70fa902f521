#include "backend/cpu/sort/sorter.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512bw,bmi2,popcnt"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,bmi2,popcnt")
#endif

typedef int32_t Vector32 __attribute__((vector_size(64)));
typedef int64_t Vector64 __attribute__((vector_size(64)));

static const Vector32 backward32 = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
static const Vector64 backward64 = {7, 6, 5, 4, 3, 2, 1, 0};

static inline unsigned first_lanes(ptrdiff_t count) {
    return _bzhi_u32(UINT16_MAX, count < 0 ? 0 : count > 16 ? 16 : (unsigned)count);
}

/* Compressing straight into memory is very slow on some processors, so it is done in registers. */
#define PRIMITIVES(bits)                                                                          \
    static inline Vector##bits least##bits(Vector##bits x, Vector##bits y) {                      \
        return (Vector##bits)_mm512_min_epi##bits((__m512i)x, (__m512i)y);                        \
    }                                                                                             \
    static inline Vector##bits greatest##bits(Vector##bits x, Vector##bits y) {                   \
        return (Vector##bits)_mm512_max_epi##bits((__m512i)x, (__m512i)y);                        \
    }                                                                                             \
    static inline Vector##bits permute##bits(Vector##bits x, Vector##bits positions) {            \
        return (Vector##bits)_mm512_permutexvar_epi##bits((__m512i)positions, (__m512i)x);        \
    }                                                                                             \
    static inline Vector##bits load_some##bits(const int##bits##_t *keys, ptrdiff_t count,        \
                                               int##bits##_t filler) {                            \
        return (Vector##bits)_mm512_mask_loadu_epi##bits(_mm512_set1_epi##bits(filler),           \
                                                         first_lanes(count), keys);               \
    }                                                                                             \
    static inline void store_some##bits(int##bits##_t *keys, ptrdiff_t count, Vector##bits x) {   \
        _mm512_mask_storeu_epi##bits(keys, first_lanes(count), (__m512i)x);                       \
    }                                                                                             \
    static inline size_t split##bits(Vector##bits x, int##bits##_t pivot, int##bits##_t *low,     \
                                     int##bits##_t *high_end) {                                   \
        unsigned below = _mm512_cmplt_epi##bits##_mask((__m512i)x, _mm512_set1_epi##bits(pivot)); \
        __m512i parted = _mm512_mask_compress_epi##bits((__m512i)x, ~below, (__m512i)x);          \
        parted = (__m512i)permute##bits((Vector##bits)parted, backward##bits);                    \
        parted = _mm512_mask_compress_epi##bits(parted, below, (__m512i)x);                       \
        _mm512_storeu_si512(low, parted);                                                         \
        _mm512_storeu_si512((__m512i *)high_end - 1, parted);                                     \
        return (size_t)__builtin_popcount(below);                                                 \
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

const Sorter sorters_avx512[2] = {SORTER(32), SORTER(64)};
#endif
