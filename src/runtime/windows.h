/* windows.h: copies of the parts of a device's memory whose elements Lua has lately used, so that a
 * loop over a[i] needs no transfer for each. Any work given to the device makes them stale. */
#ifndef LUAGPU_RUNTIME_WINDOWS_H
#define LUAGPU_RUNTIME_WINDOWS_H

#include "runtime/runtime.h"

/* Each is for one element of an evaluated buffer that is not on the host. */
bool windows_get(const Buffer *buffer, Binding place, IrScalar *element, Error *error);
bool windows_set(const Buffer *buffer, Binding place, IrScalar element, Error *error);

bool windows_send_all(Device *device, Error *error);

/* Comes before anything else uses the device's memory. What fails to be sent is kept. */
static inline bool windows_send(Device *device, Error *error) {
    return !device->has_unsent || windows_send_all(device, error);
}

/* For a buffer whose last reference has gone. */
void windows_forget(const Buffer *buffer);

#endif
