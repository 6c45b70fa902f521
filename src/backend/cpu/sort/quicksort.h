/* quicksort.h: sorting signed integers in place, on several threads. */
#ifndef LUAGPU_BACKEND_CPU_SORT_QUICKSORT_H
#define LUAGPU_BACKEND_CPU_SORT_QUICKSORT_H

#include "backend/cpu/sort/sorter.h"

#include <stdatomic.h>

/* Once `halt` is set, it soon returns with the keys in any order. */
void quicksort(const Sorter *sorter, void *keys, size_t count, uint32_t threads,
               const atomic_bool *halt);

#endif
