/* quicksort.h: sorting signed integers in place, on several threads. */
#ifndef LUAGPU_BACKEND_CPU_SORT_QUICKSORT_H
#define LUAGPU_BACKEND_CPU_SORT_QUICKSORT_H

#include "backend/cpu/sort/sorter.h"

void quicksort(const Sorter *sorter, void *keys, size_t count, uint32_t threads);

typedef void Task(const void *context, size_t first, size_t end);

/* Has up to `threads` threads run `task` over the numbers below `count`, `grain` at a time. */
void share_task(Task *task, const void *context, size_t count, size_t grain, uint32_t threads);

#endif
