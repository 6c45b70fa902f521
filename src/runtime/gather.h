/* gather.h: plain loops that move a few elements on the host, sooner than a kernel could start.
 *
 * Each gives false, having changed nothing that matters, when the job is one for a kernel. The
 * arrays have memory, and the caller has seen to the hazards. */
#ifndef LUAGPU_RUNTIME_GATHER_H
#define LUAGPU_RUNTIME_GATHER_H

#include "runtime/array.h"

/* Whether its buffer is one of few elements on the host, with no stream to wait for. */
bool gather_suits(const Array *array);

/* They do not overlap. */
bool gather_copy(const Array *to, const Array *from);

/* The source has one axis. An index that is outside is left for the kernel to report. */
bool gather_take(const Array *result, const Array *source, const Array *indices);

/* Both suit, are contiguous and have one size. `result` has room for just those that are chosen. */
void gather_select(const Array *result, const Array *source, const Array *mask);

#endif
