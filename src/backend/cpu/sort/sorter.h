/* sorter.h: the two halves of a quicksort of signed integers, for one width and instruction set. */
#ifndef LUAGPU_BACKEND_CPU_SORT_SORTER_H
#define LUAGPU_BACKEND_CPU_SORT_SORTER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t key_size, most_few;
    /* For at most `most_few` keys. */
    void (*sort_few)(void *keys, size_t count);
    /* For more. Moves the keys that are below the pivot to the front, and counts them. */
    size_t (*partition)(void *keys, size_t count, int64_t pivot);
} Sorter;

/* For 32 and for 64 bits. */
extern const Sorter sorters_avx512[2], sorters_avx2[2], sorters_portable[2];

#endif
