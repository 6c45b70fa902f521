/* stream.c: work on a GPU. We share its primary context with the host, and make that current only
 * for the length of a call. Everything goes on our own stream, since the plain copies and fills
 * would not wait for it. */
#include "backend/cuda/cublas.h"
#include "backend/cuda/device.h"

#include <stdlib.h>
#include <string.h>

struct Stream {
    CudaDevice *device;
    void *context, *handle;
    Cublas *blas;
    bool has_sought_blas;
};

static bool check(Stream *stream, CudaResult result, const char *call, Error *error) {
    if (cuda_succeeded(result, call, error))
        return true;
    if (!cuda_is_sticky(result))
        return false;
    atomic_compare_exchange_strong(&stream->device->first_loss, &(int){0}, result);
    return error_set(error, ERROR_DRIVER,
                     "%s\nThe GPU cannot be used again by this process. If a kernel with check = "
                     "false caused this, run it checked to see where.",
                     error->message);
}

#define CALL(name, ...) check(stream, cuda_api.name(__VA_ARGS__), #name, error)

static bool enter(Stream *stream, Error *error) {
    CudaResult loss = atomic_load_explicit(&stream->device->first_loss, memory_order_relaxed);
    return check(stream, loss, "an earlier call", error) && CALL(cuCtxPushCurrent, stream->context);
}

/* Undoes `enter`, and passes on the outcome of what came between. */
static bool leave(bool outcome) {
    void *context;
    cuda_api.cuCtxPopCurrent(&context);
    return outcome;
}

/* Giving back has nobody to tell of a failure, and is tried even on a lost device. */
static bool push_to_clean_up(Stream *stream) {
    return cuda_api.cuCtxPushCurrent(stream->context) == 0;
}

static bool enter_to_clean_up(Stream *stream) {
    if (!push_to_clean_up(stream))
        return false;
    Error ignored, *error = &ignored;
    CALL(cuStreamSynchronize, stream->handle);
    return true;
}

static CudaAddress address_of(Binding binding) {
    return (uintptr_t)binding.memory.handle + binding.offset;
}

static Stream *open_stream(Accelerator *accelerator, Error *error) {
    Stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    stream->device = (CudaDevice *)accelerator;
    if (CALL(cuDevicePrimaryCtxRetain, &stream->context, stream->device->handle)) {
        if (enter(stream, error) &&
            leave(CALL(cuStreamCreate, &stream->handle, CUDA_STREAM_NON_BLOCKING)))
            return stream;
        cuda_api.cuDevicePrimaryCtxRelease(stream->device->handle);
    }
    free(stream);
    return NULL;
}

static void close_stream(Stream *stream) {
    if (enter_to_clean_up(stream)) {
        if (stream->blas)
            cublas_close(stream->blas);
        leave(cuda_api.cuStreamDestroy(stream->handle));
    }
    cuda_api.cuDevicePrimaryCtxRelease(stream->device->handle);
    free(stream);
}

static bool allocate(Stream *stream, uint64_t size, Memory *memory, Error *error) {
    CudaAddress address;
    if (!enter(stream, error) || !leave(CALL(cuMemAlloc, &address, size)))
        return false;
    memory->handle = (void *)(uintptr_t)address;
    return true;
}

static void release(Stream *stream, Memory memory) {
    if (enter_to_clean_up(stream))
        leave(cuda_api.cuMemFree((uintptr_t)memory.handle));
}

static void *pin(Stream *stream, size_t size, Error *error) {
    void *pinned;
    return enter(stream, error) && leave(CALL(cuMemHostAlloc, &pinned, size, 0)) ? pinned : NULL;
}

static void unpin(Stream *stream, void *pinned) {
    if (enter_to_clean_up(stream))
        leave(cuda_api.cuMemFreeHost(pinned));
}

/* Once the caller has its memory back no copy may still be under way, even after a failure. */
static bool end_copy(Stream *stream, bool waits, Error *error) {
    if (!waits || CALL(cuStreamSynchronize, stream->handle))
        return true;
    cuda_api.cuStreamSynchronize(stream->handle);
    return false;
}

/* The host may have pinned `from`, and then the copy would read it after we return. */
static bool upload(Stream *stream, Binding to, const void *from, bool waits, Error *error) {
    return enter(stream, error) &&
           leave(CALL(cuMemcpyHtoDAsync, address_of(to), from, to.size, stream->handle) &&
                 end_copy(stream, waits, error));
}

static bool download(Stream *stream, void *to, Binding from, bool waits, Error *error) {
    return enter(stream, error) &&
           leave(CALL(cuMemcpyDtoHAsync, to, address_of(from), from.size, stream->handle) &&
                 end_copy(stream, waits, error));
}

static bool copy(Stream *stream, Binding to, Binding from, Error *error) {
    return enter(stream, error) && leave(CALL(cuMemcpyDtoDAsync, address_of(to), address_of(from),
                                              to.size, stream->handle));
}

/* The driver has no 64-bit fill, so one element is written and then doubled. */
static bool fill_pairs(Stream *stream, CudaAddress to, uint64_t size, const uint32_t pair[2],
                       Error *error) {
    bool filled = CALL(cuMemsetD32Async, to, pair[0], 1, stream->handle) &&
                  CALL(cuMemsetD32Async, to + sizeof *pair, pair[1], 1, stream->handle);
    for (uint64_t done = 2 * sizeof *pair; filled && done < size; done *= 2)
        filled = CALL(cuMemcpyDtoDAsync, to + done, to, done < size - done ? done : size - done,
                      stream->handle);
    return filled;
}

static bool fill(Stream *stream, Binding to, const void *pattern, size_t size, Error *error) {
    uint32_t pair[2] = {0};
    memcpy(pair, pattern, size);
    CudaAddress start = address_of(to);
    if (!enter(stream, error))
        return false;
    if (size == 1)
        return leave(CALL(cuMemsetD8Async, start, (uint8_t)pair[0], to.size, stream->handle));
    if (size == 2)
        return leave(CALL(cuMemsetD16Async, start, (uint16_t)pair[0], to.size / 2, stream->handle));
    if (size == 4 || pair[0] == pair[1])
        return leave(CALL(cuMemsetD32Async, start, pair[0], to.size / 4, stream->handle));
    return leave(fill_pairs(stream, start, to.size, pair, error));
}

static bool finish(Stream *stream, Error *error) {
    return enter(stream, error) && leave(CALL(cuStreamSynchronize, stream->handle));
}

static void *record(Stream *stream, bool is_timed, Error *error) {
    void *event = NULL;
    if (!enter(stream, error))
        return NULL;
    bool is_created = CALL(cuEventCreate, &event, is_timed ? 0 : CUDA_EVENT_DISABLE_TIMING);
    bool is_recorded = is_created && CALL(cuEventRecord, event, stream->handle);
    if (is_created && !is_recorded)
        cuda_api.cuEventDestroy(event);
    return leave(is_recorded) ? event : NULL;
}

static bool query(Stream *stream, void *event, bool waits, bool *is_reached, Error *error) {
    if (!enter(stream, error))
        return false;
    CudaResult result = (waits ? cuda_api.cuEventSynchronize : cuda_api.cuEventQuery)(event);
    *is_reached = result == 0;
    return leave((!waits && result == CUDA_NOT_READY) ||
                 check(stream, result, waits ? "cuEventSynchronize" : "cuEventQuery", error));
}

static bool follow(Stream *stream, void *event, Error *error) {
    return enter(stream, error) && leave(CALL(cuStreamWaitEvent, stream->handle, event, 0));
}

static bool elapsed(Stream *stream, void *from, void *to, double *seconds, Error *error) {
    float milliseconds = 0;
    bool is_known =
        enter(stream, error) && leave(CALL(cuEventElapsedTime, &milliseconds, from, to));
    *seconds = 1e-3 * milliseconds;
    return is_known;
}

/* The driver keeps an event until the waits for it are over. */
static void forget(Stream *stream, void *event) {
    if (push_to_clean_up(stream))
        leave(cuda_api.cuEventDestroy(event));
}

static bool load_module(Stream *stream, const char *entry, const char *image, Function *function,
                        Error *error) {
    char log[1024] = "";
    int options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_SIZE};
    void *values[] = {log, (void *)(sizeof log - 1)};
    void *module;
    if (!CALL(cuModuleLoadDataEx, &module, image, COUNT_OF(options), options, values))
        return error_set(error, error->kind, "%s%s%s", error->message, *log ? "\n" : "", log);
    function->module = module;
    int threads, shared;
    if (!CALL(cuModuleGetFunction, &function->entry, module, entry) ||
        !CALL(cuFuncGetAttribute, &threads, CUDA_FUNCTION_MAX_THREADS, function->entry) ||
        !CALL(cuFuncGetAttribute, &shared, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, function->entry))
        return false;
    function->max_threads = (uint32_t)threads;
    function->max_dynamic_shared = (uint64_t)shared;
    return true;
}

/* A CUBIN is made of ELF structures, so the driver gets a copy that is aligned. */
static bool load(Stream *stream, const Build *source, Binary binary, Function *function,
                 Error *error) {
    (void)source;
    size_t start = strlen(binary.bytes) + 1;
    char *image = malloc(binary.size - start);
    if (!image)
        return error_no_memory(error);
    memcpy(image, binary.bytes + start, binary.size - start);
    bool is_loaded =
        enter(stream, error) && leave(load_module(stream, binary.bytes, image, function, error));
    free(image);
    return is_loaded;
}

static bool identify(Stream *stream, const Build *source, CacheKey *key) {
    const Compiler *compiler = &stream->device->compiler;
    return compiler->nvrtc && compiler_identify(compiler, source, key);
}

static bool build(Stream *stream, const Build *source, Function *function, Binary *binary,
                  Error *error) {
    const CudaDevice *device = stream->device;
    if (!device->compiler.nvrtc) {
        *error = device->no_compiler;
        return false;
    }
    Binary compiled = {0};
    bool built = compiler_run(&device->compiler, source, &compiled, error) &&
                 load(stream, source, compiled, function, error);
    if (binary)
        *binary = compiled;
    else
        free(compiled.bytes);
    return built;
}

static void unload(Stream *stream, Function *function) {
    if (enter_to_clean_up(stream))
        leave(cuda_api.cuModuleUnload(function->module));
}

/* Past 48 KB in all, a function has to ask. */
static bool allow_shared(Stream *stream, Function *function, uint64_t bytes, Error *error) {
    if (bytes <= function->max_dynamic_shared)
        return true;
    if (!CALL(cuFuncSetAttribute, function->entry, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, (int)bytes))
        return error_set(error, error->kind, "a block cannot have that much shared memory: %s",
                         error->message);
    function->max_dynamic_shared = bytes;
    return true;
}

static bool run(Stream *stream, Function *function, const Dispatch *dispatch, Error *error) {
    const uint32_t *grid = dispatch->grid, *block = dispatch->block;
    return enter(stream, error) &&
           leave(allow_shared(stream, function, dispatch->dynamic_shared, error) &&
                 CALL(cuLaunchKernel, function->entry, grid[0], grid[1], grid[2], block[0],
                      block[1], block[2], (unsigned)dispatch->dynamic_shared, stream->handle,
                      dispatch->values, NULL));
}

/* NVRTC's release is known to suit both the GPU and the driver. */
static bool has_blas(Stream *stream) {
    Error ignored;
    if (!stream->has_sought_blas && enter(stream, &ignored)) {
        stream->blas = cublas_open(stream->device->compiler.major, stream->handle);
        leave(true);
    }
    stream->has_sought_blas = true;
    return stream->blas;
}

static bool multiply(Stream *stream, const MatrixProduct *product, Error *error) {
    return enter(stream, error) && leave(cublas_multiply(stream->blas, product, error));
}

const Driver cuda_driver = {
    .open = open_stream,
    .close = close_stream,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .upload = upload,
    .download = download,
    .copy = copy,
    .fill = fill,
    .finish = finish,
    .record = record,
    .query = query,
    .follow = follow,
    .forget = forget,
    .elapsed = elapsed,
    .has_blas = has_blas,
    .multiply = multiply,
    .identify = identify,
    .build = build,
    .load = load,
    .unload = unload,
    .run = run,
};
