/* api.h: the part of the CUDA Driver API that we call, declared here so that building needs no
 * toolkit. Each symbol is the exact version that has this prototype. */
#ifndef LUAGPU_BACKEND_CUDA_API_H
#define LUAGPU_BACKEND_CUDA_API_H

#include "base/error.h"

#include <stddef.h>

typedef int CudaResult;
typedef unsigned long long CudaAddress;

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_PTX = 218,
    CUDA_NOT_READY = 600,
};

enum {
    CUDA_DEVICE_MAX_THREADS = 1,
    CUDA_DEVICE_MAX_BLOCK_X = 2, /* y and z follow */
    CUDA_DEVICE_MAX_GRID_X = 5,  /* y and z follow */
    CUDA_DEVICE_MAX_SHARED = 8,
    CUDA_DEVICE_MULTIPROCESSORS = 16,
    CUDA_DEVICE_CAPABILITY_MAJOR = 75,
    CUDA_DEVICE_CAPABILITY_MINOR = 76,
    CUDA_DEVICE_MAX_SHARED_OPT_IN = 97,
};

enum { CUDA_FUNCTION_MAX_THREADS = 0, CUDA_FUNCTION_MAX_DYNAMIC_SHARED = 8 };
enum { CUDA_JIT_ERROR_LOG = 5, CUDA_JIT_ERROR_LOG_SIZE = 6 };
enum { CUDA_STREAM_NON_BLOCKING = 1 };
enum { CUDA_EVENT_DISABLE_TIMING = 2 };

/* clang-format off */
/*    name                       version  parameters */
#define CUDA_FUNCTIONS(X) \
    X(cuInit,                    "",    unsigned flags) \
    X(cuDriverGetVersion,        "",    int *version) \
    X(cuGetErrorName,            "",    CudaResult error, const char **name) \
    X(cuGetErrorString,          "",    CudaResult error, const char **text) \
    X(cuDeviceGetCount,          "",    int *count) \
    X(cuDeviceGet,               "",    int *device, int ordinal) \
    X(cuDeviceGetName,           "",    char *name, int size, int device) \
    X(cuDeviceGetAttribute,      "",    int *value, int attribute, int device) \
    X(cuDeviceTotalMem,          "_v2", size_t *bytes, int device) \
    X(cuDevicePrimaryCtxRetain,  "",    void **context, int device) \
    X(cuDevicePrimaryCtxRelease, "_v2", int device) \
    X(cuCtxPushCurrent,          "_v2", void *context) \
    X(cuCtxPopCurrent,           "_v2", void **context) \
    X(cuStreamCreate,            "",    void **stream, unsigned flags) \
    X(cuStreamDestroy,           "_v2", void *stream) \
    X(cuStreamSynchronize,       "",    void *stream) \
    X(cuStreamWaitEvent,         "",    void *stream, void *event, unsigned flags) \
    X(cuEventCreate,             "",    void **event, unsigned flags) \
    X(cuEventRecord,             "",    void *event, void *stream) \
    X(cuEventQuery,              "",    void *event) \
    X(cuEventSynchronize,        "",    void *event) \
    X(cuEventDestroy,            "_v2", void *event) \
    X(cuMemHostAlloc,            "",    void **address, size_t size, unsigned flags) \
    X(cuMemFreeHost,             "",    void *address) \
    X(cuMemAlloc,                "_v2", CudaAddress *address, size_t size) \
    X(cuMemFree,                 "_v2", CudaAddress address) \
    X(cuMemcpyHtoDAsync,         "_v2", CudaAddress to, const void *from, size_t size, void *stream) \
    X(cuMemcpyDtoHAsync,         "_v2", void *to, CudaAddress from, size_t size, void *stream) \
    X(cuMemcpyDtoDAsync,         "_v2", CudaAddress to, CudaAddress from, size_t size, void *stream) \
    X(cuMemsetD8Async,           "",    CudaAddress to, unsigned char value, size_t count, void *stream) \
    X(cuMemsetD16Async,          "",    CudaAddress to, unsigned short value, size_t count, void *stream) \
    X(cuMemsetD32Async,          "",    CudaAddress to, unsigned value, size_t count, void *stream) \
    X(cuModuleLoadDataEx,        "",    void **module, const void *image, unsigned option_count, \
                                        int *options, void **option_values) \
    X(cuModuleUnload,            "",    void *module) \
    X(cuModuleGetFunction,       "",    void **function, void *module, const char *name) \
    X(cuFuncGetAttribute,        "",    int *value, int attribute, void *function) \
    X(cuFuncSetAttribute,        "",    void *function, int attribute, int value) \
    X(cuLaunchKernel,            "",    void *function, unsigned grid_x, unsigned grid_y, \
                                        unsigned grid_z, unsigned block_x, unsigned block_y, \
                                        unsigned block_z, unsigned shared_bytes, void *stream, \
                                        void **parameters, void **extra)

#define AS_FIELD(name, version, ...) CudaResult (*name)(__VA_ARGS__);
typedef struct {
    CUDA_FUNCTIONS(AS_FIELD)
    /* Only newer drivers have its second version. */
    CudaResult (*cuEventElapsedTime)(float *milliseconds, void *start, void *end);
} CudaApi;
#undef AS_FIELD
/* clang-format on */

/* Filled by cuda_api_load, before any device exists. */
extern CudaApi cuda_api;

bool cuda_api_load(Error *error);

/* Whether `result` is success. Otherwise fills `error`, naming `call`. */
bool cuda_succeeded(CudaResult result, const char *call, Error *error);

/* Whether `result` leaves the context unusable for the rest of the process. */
bool cuda_is_sticky(CudaResult result);

#endif
