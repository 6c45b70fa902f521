/* group.h: the few things on a group of lanes that plain C cannot say well.
 *
 * This and the other *_handlers.h files are included once by each isa_*.c, which defines
 * VECTOR_BYTES (64 for AVX-512, 32 for AVX2, 16 for portable code) and selects the target. */
#include "backend/cpu/interpreter/machine.h"

#include <string.h>

#define HANDLER(name) static const Op *name(const Op *op, Frame *frame)

#define EACH_IN_GROUP(i) _Pragma("omp simd") for (size_t i = 0; i < GROUP; i++)

/* A test's outcome in each lane: all ones, or zero. */
typedef struct {
    int32_t lanes[GROUP];
} Truths;

INLINE unsigned bits_of(const Truths *truths) {
#if VECTOR_BYTES == 64
    return _mm512_movepi32_mask(_mm512_loadu_si512(truths->lanes));
#elif VECTOR_BYTES == 32
    const float *halves = (const float *)truths->lanes;
    return (unsigned)(_mm256_movemask_ps(_mm256_loadu_ps(halves)) |
                      _mm256_movemask_ps(_mm256_loadu_ps(halves + 8)) << 8);
#else
    unsigned bits = 0;
    for (size_t i = 0; i < GROUP; i++)
        bits |= (unsigned)truths->lanes[i] & 1U << i;
    return bits;
#endif
}

/* The bits of the lanes `i` of a group for which a test holds. */
#define LANES_WHERE(i, test)                     \
    ({                                           \
        Truths truths_;                          \
        EACH_IN_GROUP (i)                        \
            truths_.lanes[i] = -(int32_t)(test); \
        bits_of(&truths_);                       \
    })

/* out = bits ? x : y, for a group of elements of 4 or 8 bytes. */
INLINE void choose(void *out, unsigned bits, const void *x, const void *y, size_t size) {
#if VECTOR_BYTES == 64
    for (size_t at = 0; at < GROUP * size; at += 64, bits >>= 8) {
        __m512i if_on = _mm512_loadu_si512((const char *)x + at);
        __m512i if_off = _mm512_loadu_si512((const char *)y + at);
        _mm512_storeu_si512((char *)out + at,
                            size == 4 ? _mm512_mask_blend_epi32((__mmask16)bits, if_off, if_on)
                                      : _mm512_mask_blend_epi64((__mmask8)bits, if_off, if_on));
    }
#else
    static const uint32_t bit_of[2][2 * GROUP] = {
        {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768},
        {1,    1,    2,    2,    4,    4,    8,     8,     16,    16,   32,
         32,   64,   64,   128,  128,  256,  256,   512,   512,   1024, 1024,
         2048, 2048, 4096, 4096, 8192, 8192, 16384, 16384, 32768, 32768}};
#pragma omp simd
    for (size_t i = 0; i < GROUP * size / 4; i++) {
        uint32_t if_on = ((const uint32_t *)x)[i], if_off = ((const uint32_t *)y)[i];
        ((uint32_t *)out)[i] = bits & bit_of[size == 8][i] ? if_on : if_off;
    }
#endif
}

/* Writes a group's elements of `size` bytes where `bits` says, and touches no other. */
INLINE void store_where(void *out, unsigned bits, const void *elements, size_t size) {
#if VECTOR_BYTES == 64
    if (size == 1) {
        _mm_mask_storeu_epi8(out, (__mmask16)bits, _mm_loadu_si128(elements));
    } else if (size == 2) {
        _mm256_mask_storeu_epi16(out, (__mmask16)bits, _mm256_loadu_si256(elements));
    } else if (size == 4) {
        _mm512_mask_storeu_epi32(out, (__mmask16)bits, _mm512_loadu_si512(elements));
    } else {
        _mm512_mask_storeu_epi64(out, (__mmask8)bits, _mm512_loadu_si512(elements));
        _mm512_mask_storeu_epi64((char *)out + 64, (__mmask8)(bits >> 8),
                                 _mm512_loadu_si512((const char *)elements + 64));
    }
#else
    if (bits == WHOLE_GROUP) {
        memcpy(out, elements, GROUP * size);
        return;
    }
    EACH_LANE_OF (i, 0, bits)
        memcpy((char *)out + i * size, (const char *)elements + i * size, size);
#endif
}

/* Loads 32-bit elements that lie close together with whole vectors and permutes, which is faster
 * than a gather. False when they lie too far apart. There are `count` elements in all. */
INLINE bool load_nearby(void *out, const uint32_t *elements, uint64_t count,
                        const uint32_t indices[GROUP]) {
#if VECTOR_BYTES == 64
    enum { PAIR = 2 * GROUP, MAX_SPAN = 4 * PAIR };
    if (indices[GROUP - 1] - indices[0] + MAX_SPAN >= 2 * MAX_SPAN)
        return false;
    __m512i wanted = _mm512_loadu_si512(indices);
    uint32_t start = _mm512_reduce_min_epu32(wanted);
    __m512i offsets = _mm512_sub_epi32(wanted, _mm512_set1_epi32((int)start));
    if (_mm512_cmpge_epu32_mask(offsets, _mm512_set1_epi32(MAX_SPAN)) || start + MAX_SPAN > count)
        return false;
    __m512i found = offsets;
    __mmask16 missing = WHOLE_GROUP;
    for (const uint32_t *pair = elements + start; missing; pair += PAIR) {
        found = _mm512_mask2_permutex2var_epi32(_mm512_loadu_si512(pair), found, missing,
                                                _mm512_loadu_si512(pair + GROUP));
        offsets = _mm512_sub_epi32(offsets, _mm512_set1_epi32(PAIR));
        missing = _mm512_cmpge_epi32_mask(offsets, _mm512_setzero_si512());
        found = _mm512_mask_mov_epi32(found, missing, offsets);
    }
    _mm512_storeu_si512(out, found);
    return true;
#else
    (void)out, (void)elements, (void)count, (void)indices;
    return false;
#endif
}

/* RSQRT for f32, from the processor's estimate and a step of Newton's method: within 1 ulp, and
 * several times as fast as dividing. False where the estimate is too rough for that. */
INLINE bool estimate_roots(const Op *op, Frame *frame, bool is_scalar) {
#if VECTOR_BYTES == 64
    const float *xs = AT(op->args[0]);
    float *out = AT(op->result);
    size_t end = is_scalar ? 1 : frame->end;
    __mmask16 used = is_scalar ? 1 : WHOLE_GROUP;
    for (size_t lane = is_scalar ? 0 : frame->first; lane < end; lane += GROUP) {
        __m512 x = _mm512_maskz_loadu_ps(used, xs + lane), y = _mm512_rsqrt14_ps(x);
        __m512 error = _mm512_fmadd_ps(x * y, y, _mm512_set1_ps(-1));
        __mmask16 is_finite = _mm512_cmp_ps_mask(error, error, _CMP_EQ_OQ);
        _mm512_mask_storeu_ps(out + lane, used,
                              _mm512_mask3_fmadd_ps(y * -0.5F, error, y, is_finite));
    }
    return true;
#else
    (void)op, (void)frame, (void)is_scalar;
    return false;
#endif
}
