/* copy.h: moving elements between arrays, devices and the host's own memory. */
#ifndef LUAGPU_RUNTIME_COPY_H
#define LUAGPU_RUNTIME_COPY_H

#include "runtime/array.h"

/* Broadcasts, converts and crosses devices as needed. The two may overlap. */
bool array_assign(const Array *to, const Array *from, Error *error);

/* The same, for a caller that will release `from` without reading it again. If nothing else holds
 * that expression, it may be evaluated over its own input. */
bool array_assign_last_use(const Array *to, const Array *from, Error *error);

/* Makes `copy` a new contiguous array. */
bool array_copy(Array *copy, const Array *from, Device *device, Dtype dtype, Error *error);

bool array_fill(const Array *array, IrScalar element, Error *error);

/* `bytes` holds all of the array's elements, in row-major order. */
bool array_upload(const Array *array, const void *bytes, Error *error);

/* One element, at `offset` in the array's buffer. Reading waits for queued work. */
bool array_get(const Array *array, int64_t offset, IrScalar *element, Error *error);
bool array_set(const Array *array, int64_t offset, IrScalar element, Error *error);

/* Gets its first element, and releases it whatever the outcome. */
bool array_consume(Array *array, IrScalar *element, Error *error);

#endif
