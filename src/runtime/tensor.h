/* tensor.h: arrays over memory that is not ours, and DLPack tensors in both directions. */
#ifndef LUAGPU_RUNTIME_TENSOR_H
#define LUAGPU_RUNTIME_TENSOR_H

#include "runtime/array.h"

#include <dlpack/dlpack.h>

/* As the host describes it, so nothing in it has been checked. */
typedef struct {
    void *data; /* the address of its first element */
    Dtype dtype;
    int rank;
    const int64_t *shape, *strides; /* the strides are in elements, or NULL for row-major order */
    void (*give_back)(void *owner); /* as in Usage */
    void *owner;
} ForeignArray;

bool array_adopt(Array *array, Device *device, const ForeignArray *foreign, Error *error);

/* On success the array owns the tensor. */
bool tensor_import(Array *array, Runtime *runtime, DLManagedTensor *tensor, Error *error);

/* Waits for the array's work. The tensor needs nothing of the runtime afterwards. */
DLManagedTensor *tensor_export(const Array *array, Error *error);

#endif
