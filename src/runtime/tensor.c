#include "runtime/tensor.h"

#include "runtime/hazard.h"
#include "runtime/windows.h"
#include "runtime/work.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DLPACK_BOOL = 6 }; /* kDLBool, which headers before DLPack 0.8 lack */

/* As large as shape_check lets an array be. */
#define MOST_REACH (INT64_C(1) << 58)

/* Each axis must step over all that the axes with smaller strides reach, or two elements might be
 * one, and writing the array would have no meaning. */
static bool check_strides(const Array *array, Error *error) {
    const int64_t *lengths = array->shape.lengths, *strides = array->strides;
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (lengths[axis] > 1 && (strides[axis] > MOST_REACH / lengths[axis] ||
                                  strides[axis] < -MOST_REACH / lengths[axis]))
            return error_set(error, ERROR_USAGE,
                             "the tensor's strides are too large for any memory");
    for (int axis = 0; axis < array->shape.rank; axis++) {
        int64_t reach = 0;
        for (int other = 0; other < array->shape.rank && lengths[axis] > 1; other++)
            if (other != axis && lengths[other] > 1 &&
                llabs(strides[other]) <= llabs(strides[axis]))
                reach += llabs(strides[other]) * (lengths[other] - 1);
        if (lengths[axis] > 1 && llabs(strides[axis]) <= reach)
            return error_set(error, ERROR_USAGE,
                             "the tensor's elements may overlap each other: copy it first");
    }
    return true;
}

static bool lay_out(Array *array, const ForeignArray *foreign, Error *error) {
    if (foreign->rank < 0 || foreign->rank > IR_MAX_RANK)
        return error_set(error, ERROR_USAGE, "an array can have from 0 to %d axes, not %d",
                         IR_MAX_RANK, foreign->rank);
    if (foreign->rank && !foreign->shape)
        return error_set(error, ERROR_USAGE, "the shape is NULL");
    Shape shape = {.rank = foreign->rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.lengths[axis] = foreign->shape[axis];
    if (!shape_check(&shape, error))
        return false;
    *array = array_over(NULL, foreign->dtype, &shape);
    if (!shape_size(&shape))
        return true;
    unsigned size = dtype_info[foreign->dtype].size;
    if (!foreign->data)
        return error_set(error, ERROR_USAGE, "the data is NULL");
    if ((uintptr_t)foreign->data % size)
        return error_set(error, ERROR_USAGE, "the data of %s elements must be aligned to %u bytes",
                         dtype_info[foreign->dtype].name, size);
    for (int axis = 0; axis < shape.rank && foreign->strides; axis++)
        if (shape.lengths[axis] > 1)
            array->strides[axis] = foreign->strides[axis];
    return check_strides(array, error);
}

bool array_adopt(Array *array, Device *device, const ForeignArray *foreign, Error *error) {
    Array laid = {0};
    if (!lay_out(&laid, foreign, error))
        return false;
    int64_t count = shape_size(&laid.shape) > 0;
    for (int axis = 0; axis < laid.shape.rank && count; axis++) {
        int64_t reach = (laid.shape.lengths[axis] - 1) * laid.strides[axis];
        count += llabs(reach);
        laid.offset -= reach < 0 ? reach : 0;
    }
    uint64_t size = dtype_info[laid.dtype].size;
    void *lowest = (void *)((uintptr_t)foreign->data - (uint64_t)laid.offset * size);
    laid.buffer = buffer_adopt(device, lowest, (uint64_t)count * size, foreign->give_back,
                               foreign->owner, error);
    *array = laid;
    return laid.buffer != NULL;
}

static DLDataType data_type_of(Dtype dtype) {
    const DtypeInfo *info = &dtype_info[dtype];
    int code = dtype == DTYPE_BOOL             ? DLPACK_BOOL
               : ir_type_is_float(info->value) ? kDLFloat
               : info->is_signed               ? kDLInt
                                               : kDLUInt;
    return (DLDataType){(uint8_t)code, (uint8_t)(8 * info->size), 1};
}

static bool find_dtype(DLDataType type, Dtype *dtype, Error *error) {
    for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype) {
        DLDataType ours = data_type_of(*dtype);
        if (ours.code == type.code && ours.bits == type.bits && ours.lanes == type.lanes)
            return true;
    }
    return error_set(
        error, ERROR_USAGE,
        "no element type matches the tensor's, which has code %u, %u bits and %u lanes", type.code,
        type.bits, type.lanes);
}

static Device *find_device(Runtime *runtime, DLDevice device, Error *error) {
    if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost)
        return runtime_host(runtime, error);
    if (device.device_type != kDLCUDA) {
        error_set(error, ERROR_USAGE,
                  "a tensor must be on the CPU or a CUDA device, and this one's device type is %d",
                  (int)device.device_type);
        return NULL;
    }
    char name[32];
    snprintf(name, sizeof name, "%s:%d", cuda_backend.name, device.device_id);
    return runtime_find_device(runtime, name, error);
}

static void delete_imported(void *owner) {
    DLManagedTensor *tensor = owner;
    if (tensor && tensor->deleter)
        tensor->deleter(tensor);
}

bool tensor_import(Array *array, Runtime *runtime, DLManagedTensor *tensor, Error *error) {
    if (!tensor)
        return error_set(error, ERROR_USAGE, "the tensor is NULL");
    const DLTensor *given = &tensor->dl_tensor;
    ForeignArray foreign = {
        .data = given->data ? (void *)((uintptr_t)given->data + given->byte_offset) : NULL,
        .rank = given->ndim,
        .shape = given->shape,
        .strides = given->strides,
        .give_back = delete_imported,
        .owner = tensor};
    Device *device = find_dtype(given->dtype, &foreign.dtype, error)
                         ? find_device(runtime, given->device, error)
                         : NULL;
    return device && array_adopt(array, device, &foreign, error);
}

/* Memory that a buffer shares with tensors. Whoever lets go last, on any thread, frees it. */
typedef struct {
    atomic_size_t holders;
    const Backend *backend;
    Queue *queue; /* its own, which keeps a driver's context alive */
    Memory memory;
    uint64_t size;
} Share;

static void leave_share(void *owner) {
    Share *share = owner;
    if (--share->holders)
        return;
    share->backend->release(share->queue, share->memory, share->size);
    share->backend->close_queue(share->queue);
    free(share);
}

static Share *share_of(Buffer *buffer, Error *error) {
    Usage *usage = buffer->memory.usage;
    if (usage->give_back == leave_share)
        return usage->owner;
    if (usage->give_back) {
        error_set(
            error, ERROR_USAGE,
            "this array's memory came from the host, so it is not ours to export: clone() it");
        return NULL;
    }
    const Device *device = buffer->device;
    Share *share = malloc(sizeof *share);
    if (!share) {
        error_no_memory(error);
        return NULL;
    }
    *share = (Share){1, device->backend, device->backend->open_queue(device->hardware, NULL, error),
                     buffer->memory, buffer_capacity(buffer)};
    if (!share->queue) {
        free(share);
        return NULL;
    }
    usage->is_shared = true;
    usage->give_back = leave_share;
    usage->owner = share;
    return share;
}

typedef struct {
    DLManagedTensor tensor;
    int64_t shape[IR_MAX_RANK], strides[IR_MAX_RANK];
} Export;

static void delete_exported(DLManagedTensor *tensor) {
    if (tensor->manager_ctx)
        leave_share(tensor->manager_ctx);
    free(tensor);
}

/* An OpenCL buffer is a handle, so only there is the offset kept apart, where few consumers look.
 */
static void describe(const Array *array, Export *export) {
    const Device *device = array_device(array);
    bool is_handle = device->backend == &opencl_backend;
    uint64_t offset = (uint64_t)array->offset * dtype_info[array->dtype].size;
    memcpy(export->shape, array->shape.lengths, sizeof export->shape);
    memcpy(export->strides, array->strides, sizeof export->strides);
    DLTensor *tensor = &export->tensor.dl_tensor;
    *tensor = (DLTensor){.device = {is_handle                          ? kDLOpenCL
                                    : device->backend == &cuda_backend ? kDLCUDA
                                                                       : kDLCPU,
                                    device->hardware->index},
                         .ndim = array->shape.rank,
                         .dtype = data_type_of(array->dtype),
                         .shape = export->shape,
                         .strides = export->strides};
    if (!shape_size(&array->shape))
        return;
    tensor->data = (void *)((uintptr_t)array->buffer->memory.handle + (is_handle ? 0 : offset));
    tensor->byte_offset = is_handle ? offset : 0;
}

DLManagedTensor *tensor_export(const Array *array, Error *error) {
    Buffer *buffer = array->buffer;
    Device *device = buffer->device;
    if (!buffer_expose(buffer, error) || !windows_send(device, error) ||
        !buffer_await(buffer, true, error) ||
        (device->queue && !device->backend->wait(device->queue, error)))
        return NULL;
    Share *share = NULL;
    if (shape_size(&array->shape) && !(share = share_of(buffer, error)))
        return NULL;
    Export *export = malloc(sizeof *export);
    if (!export) {
        error_no_memory(error);
        return NULL;
    }
    export->tensor = (DLManagedTensor){.manager_ctx = share, .deleter = delete_exported};
    describe(array, export);
    if (share)
        share->holders++;
    return &export->tensor;
}
