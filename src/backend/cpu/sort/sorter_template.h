/* sorter_template.h: a Sorter's functions. It is included once for each KEY_BITS, after these have
 * been defined for an instruction set, each name ending in the number of bits:
 *
 *   Vector                              VECTOR_KEYS keys
 *   least, greatest(x, y)
 *   permute(x, positions)
 *   load_some(keys, count, filler)      the count may be any, or none
 *   store_some(keys, count, x)
 *   split(x, pivot, low, high_end)      stores the keys below the pivot at `low`, and the others
 *                                       before `high_end`; it may spoil a vector's worth at each.
 *                                       Gives how many were below. */
#include "backend/cpu/sort/sorter.h"

#include <string.h>

#define JOIN_(name, bits, ending) name##bits##ending
#define JOIN(name, bits, ending) JOIN_(name, bits, ending)
#define OWN(name) JOIN(name, KEY_BITS, )
#define Key JOIN(int, KEY_BITS, _t)
#define Keys OWN(Vector)
#define LANES (sizeof(Keys) / sizeof(Key))
#define UNROLLED _Pragma("GCC unroll 16")
#define INLINED static inline __attribute__((always_inline))
#define MOST_VECTORS 16
#define VECTORS_AT_ONCE (sizeof(Keys) == 64 ? 8 : 4)

INLINED Keys OWN(lane_numbers)(void) {
    static const Key numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Keys lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

/* Takes `x` in the lanes whose number has the bit. */
INLINED Keys OWN(blend)(Key bit, Keys x, Keys y) {
    Keys takes_x = (OWN(lane_numbers)() & bit) != 0;
    return (x & takes_x) | (y & ~takes_x);
}

/* Puts in order each pair of keys whose positions differ by the bits of `flip`. A position counts
 * through the vectors first, so that most pairs need no permuting. */
INLINED void OWN(order_pairs)(Keys *vectors, size_t count, size_t flip) {
    Key lane_flip = (Key)(flip / count), top = lane_flip & ~(lane_flip >> 1);
    Keys partners = OWN(lane_numbers)() ^ lane_flip;
    UNROLLED for (size_t i = 0; i < count; i++) {
        size_t other = i ^ (flip % count);
        if (other < i)
            continue;
        Keys partner = lane_flip ? OWN(permute)(vectors[other], partners) : vectors[other];
        Keys low = OWN(least)(vectors[i], partner), high = OWN(greatest)(vectors[i], partner);
        vectors[other] = lane_flip ? OWN(permute)(OWN(blend)(top, low, high), partners) : high;
        vectors[i] = OWN(blend)(top, high, low);
    }
}

/* Done once for each halving of `count`, it makes positions count through the lanes first. */
INLINED void OWN(interleave)(Keys *vectors, size_t count) {
    Keys before[MOST_VECTORS];
    UNROLLED for (size_t i = 0; i < count; i++) before[i] = vectors[i];
    UNROLLED for (size_t i = 0; i < count; i++) {
        Keys from = (OWN(lane_numbers)() >> 1) + (Key)(i % 2 * LANES / 2);
        vectors[i] = OWN(blend)(1, OWN(permute)(before[i / 2 + count / 2], from),
                                OWN(permute)(before[i / 2], from));
    }
}

/* Batcher's bitonic network, in 2^order vectors. */
INLINED void OWN(sort_in_vectors)(Key *keys, size_t length, int order) {
    size_t count = (size_t)1 << order;
    Keys vectors[MOST_VECTORS];
    UNROLLED for (size_t i = 0; i < count; i++) vectors[i] = OWN(load_some)(
        keys + i * LANES, (ptrdiff_t)(length - i * LANES), JOIN(INT, KEY_BITS, _MAX));
    UNROLLED for (int stage = 1; stage <= order + __builtin_ctz(LANES); stage++) {
        OWN(order_pairs)(vectors, count, ((size_t)1 << stage) - 1);
        UNROLLED for (int step = 6; step >= 0; step--) if (step <= stage - 2)
            OWN(order_pairs)(vectors, count, (size_t)1 << step);
    }
    UNROLLED for (int round = 0; round < (LANES > 1 ? order : 0); round++)
        OWN(interleave)(vectors, count);
    UNROLLED for (size_t i = 0; i < count; i++)
        OWN(store_some)(keys + i * LANES, (ptrdiff_t)(length - i * LANES), vectors[i]);
}

static void OWN(sort_few)(void *keys, size_t count) {
    if (count <= LANES)
        OWN(sort_in_vectors)(keys, count, 0);
    else if (count <= 4 * LANES)
        OWN(sort_in_vectors)(keys, count, 2);
    else if (count <= 8 * LANES)
        OWN(sort_in_vectors)(keys, count, 3);
    else
        OWN(sort_in_vectors)(keys, count, 4);
}

INLINED void OWN(place)(Keys x, Key pivot, Key **low, Key **high) {
    size_t below = OWN(split)(x, pivot, *low, *high);
    *low += below;
    *high -= LANES - below;
}

INLINED Keys OWN(load)(const Key *keys) {
    Keys x;
    memcpy(&x, keys, sizeof x);
    return x;
}

/* Keys are set aside from both ends, which leaves room to write. Reading always goes on at the end
 * that has the less room, and what was set aside fills the gap at last. */
static size_t OWN(partition)(void *start, size_t count, int64_t wide_pivot) {
    enum { STRETCH = VECTORS_AT_ONCE * LANES, AHEAD = 3 };
    Key pivot = (Key)wide_pivot, *low = start, *high = low + count, aside[3 * STRETCH];
    Key *first = low + STRETCH, *end = high - STRETCH;
    memcpy(aside, low, STRETCH * sizeof(Key));
    memcpy(aside + STRETCH, end, STRETCH * sizeof(Key));
    while (end - first >= STRETCH) {
        const Key *next =
            first - low <= high - end ? (first += STRETCH) - STRETCH : (end -= STRETCH);
        const Key *later = next == end ? next - AHEAD * STRETCH : next + AHEAD * STRETCH;
        UNROLLED for (size_t i = 0; i < STRETCH; i += 64 / sizeof(Key))
            __builtin_prefetch(later + i);
        Keys vectors[VECTORS_AT_ONCE];
        UNROLLED for (size_t i = 0; i < VECTORS_AT_ONCE; i++) vectors[i] =
            OWN(load)(next + i * LANES);
        UNROLLED for (size_t i = 0; i < VECTORS_AT_ONCE; i++)
            OWN(place)(vectors[i], pivot, &low, &high);
    }
    size_t left = 2 * STRETCH + (size_t)(end - first);
    memcpy(aside + 2 * STRETCH, first, STRETCH * sizeof(Key));
    while (left % LANES) {
        Key key = aside[--left];
        *low = high[-1] = key;
        low += key < pivot;
        high -= key >= pivot;
    }
    for (size_t i = 0; i < left; i += LANES)
        OWN(place)(OWN(load)(aside + i), pivot, &low, &high);
    return (size_t)(low - (Key *)start);
}

#define SORTER(bits)                                                                    \
    {                                                                                   \
        (bits) / 8, MOST_VECTORS * sizeof(Vector##bits) / ((bits) / 8), sort_few##bits, \
            partition##bits                                                             \
    }
#undef KEY_BITS
