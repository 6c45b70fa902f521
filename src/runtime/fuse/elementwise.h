/* elementwise.h: the kernel that evaluates, copies, converts and broadcasts, on any device. */
#ifndef LUAGPU_RUNTIME_FUSE_ELEMENTWISE_H
#define LUAGPU_RUNTIME_FUSE_ELEMENTWISE_H

#include "runtime/array.h"

/* `to` has memory and is not empty. `from` is on its device, may be pending, and can be broadcast
 * to it. The caller has seen to the hazards. */
bool elementwise_run(const Array *to, const Array *from, Error *error);
bool elementwise_fill(const Array *to, IrScalar element, Error *error);

/* Whether each element of `to` that `from` reads is read only to compute that same element. */
bool elementwise_is_safe_in_place(const Array *to, const Array *from, bool *is_safe, Error *error);

#endif
