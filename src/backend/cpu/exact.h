/* exact.h: the reductions whose result no order of work can change, over rows in memory.
 *
 * As kernels they would cost several times as much on small arrays, on narrow elements, which take
 * a 32-bit lane each, and until the compiler is done. */
#ifndef LUAGPU_BACKEND_CPU_EXACT_H
#define LUAGPU_BACKEND_CPU_EXACT_H

#include "backend/backend.h"

/* `vector_bytes` chooses the instruction set. */
void cpu_reduce_exactly(const ExactReduction *request, unsigned vector_bytes);

#endif
