/* sort.h: the CPU's own sort, which is several times as fast there as the kernel that others run.
 */
#ifndef LUAGPU_BACKEND_CPU_SORT_SORT_H
#define LUAGPU_BACKEND_CPU_SORT_SORT_H

#include "backend/backend.h"

/* `vector_bytes` chooses the instruction set. */
bool cpu_sort(const SortRequest *request, unsigned vector_bytes, Error *error);

#endif
