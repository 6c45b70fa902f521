/* With one key to a vector, the sort is a scalar one that has no branch to mispredict. */
#include "backend/cpu/sort/sorter.h"

#define PRIMITIVES(bits)                                                                        \
    typedef int##bits##_t Vector##bits __attribute__((vector_size((bits) / 8)));                \
    static inline Vector##bits least##bits(Vector##bits x, Vector##bits y) {                    \
        return (Vector##bits){x[0] < y[0] ? x[0] : y[0]};                                       \
    }                                                                                           \
    static inline Vector##bits greatest##bits(Vector##bits x, Vector##bits y) {                 \
        return (Vector##bits){x[0] < y[0] ? y[0] : x[0]};                                       \
    }                                                                                           \
    static inline Vector##bits permute##bits(Vector##bits x, Vector##bits positions) {          \
        return (Vector##bits){x[positions[0]]};                                                 \
    }                                                                                           \
    static inline Vector##bits load_some##bits(const int##bits##_t *keys, ptrdiff_t count,      \
                                               int##bits##_t filler) {                          \
        return (Vector##bits){count > 0 ? *keys : filler};                                      \
    }                                                                                           \
    static inline void store_some##bits(int##bits##_t *keys, ptrdiff_t count, Vector##bits x) { \
        if (count > 0)                                                                          \
            *keys = x[0];                                                                       \
    }                                                                                           \
    static inline size_t split##bits(Vector##bits x, int##bits##_t pivot, int##bits##_t *low,   \
                                     int##bits##_t *high_end) {                                 \
        *low = high_end[-1] = x[0];                                                             \
        return x[0] < pivot;                                                                    \
    }
PRIMITIVES(32)
PRIMITIVES(64)

#define KEY_BITS 32
#include "backend/cpu/sort/sorter_template.h"
#define KEY_BITS 64
#include "backend/cpu/sort/sorter_template.h"

const Sorter sorters_portable[2] = {SORTER(32), SORTER(64)};
