/* read_ahead.h: copies of the parts of a device's memory that Lua has lately read elements from, so
 * that a loop over a[i] does not wait for a transfer each time. Any work given to the device makes
 * them stale. */
#ifndef LUAGPU_RUNTIME_READ_AHEAD_H
#define LUAGPU_RUNTIME_READ_AHEAD_H

#include "runtime/runtime.h"

/* Each is for one element of an evaluated buffer that is not on the host. */
bool read_ahead_get(const Buffer *buffer, Binding place, IrScalar *element, Error *error);
bool read_ahead_set(const Buffer *buffer, Binding place, IrScalar element, Error *error);

#endif
