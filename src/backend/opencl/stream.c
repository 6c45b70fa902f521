/* stream.c: work on an OpenCL device, through an in-order command queue. The driver itself keeps a
 * released buffer or kernel until the commands that use it are done. */
#include "backend/blas.h"
#include "backend/opencl/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Stream {
    OpenclDevice *device;
    cl_command_queue queue;
};

static bool open_context(OpenclDevice *device, Error *error) {
    cl_int result = CL_SUCCESS;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    pthread_mutex_lock(&device->lock);
    if (!device->context)
        device->context =
            opencl_api.clCreateContext(properties, 1, &device->handle, NULL, NULL, &result);
    pthread_mutex_unlock(&device->lock);
    return opencl_succeeded(result, "clCreateContext", error);
}

static Stream *open_stream(Accelerator *accelerator, Error *error) {
    OpenclDevice *device = (OpenclDevice *)accelerator;
    if (!open_context(device, error))
        return NULL;
    Stream *stream = malloc(sizeof *stream);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    cl_int result;
    stream->device = device;
    stream->queue = opencl_api.clCreateCommandQueue(device->context, device->handle,
                                                    CL_QUEUE_PROFILING_ENABLE, &result);
    if (opencl_succeeded(result, "clCreateCommandQueue", error))
        return stream;
    free(stream);
    return NULL;
}

static void close_stream(Stream *stream) {
    opencl_api.clFinish(stream->queue);
    opencl_api.clReleaseCommandQueue(stream->queue);
    free(stream);
}

static bool allocate(Stream *stream, uint64_t size, Memory *memory, Error *error) {
    cl_int result;
    cl_mem buffer =
        opencl_api.clCreateBuffer(stream->device->context, CL_MEM_READ_WRITE, size, NULL, &result);
    if (opencl_succeeded(result, "clCreateBuffer", error)) {
        /* A lazy driver would otherwise fail at first use, when it is too late to collect. */
        result = opencl_api.clEnqueueMigrateMemObjects(
            stream->queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
        if (opencl_succeeded(result, "clEnqueueMigrateMemObjects", error)) {
            memory->handle = buffer;
            return true;
        }
        opencl_api.clReleaseMemObject(buffer);
    }
    if (result == CL_OUT_OF_RESOURCES)
        error->kind = ERROR_MEMORY;
    return false;
}

static void release(Stream *stream, Memory memory) {
    (void)stream;
    opencl_api.clReleaseMemObject(memory.handle);
}

/* Any memory will do for a copy that does not block. */
static void *pin(Stream *stream, size_t size, Error *error) {
    (void)stream;
    void *memory = malloc(size);
    if (!memory)
        error_no_memory(error);
    return memory;
}

static void unpin(Stream *stream, void *pinned) {
    (void)stream;
    free(pinned);
}

static bool upload(Stream *stream, Binding to, const void *from, bool waits, Error *error) {
    return OPENCL_CALL(clEnqueueWriteBuffer, stream->queue, to.memory.handle, waits, to.offset,
                       to.size, from, 0, NULL, NULL);
}

static bool download(Stream *stream, void *to, Binding from, bool waits, Error *error) {
    return OPENCL_CALL(clEnqueueReadBuffer, stream->queue, from.memory.handle, waits, from.offset,
                       from.size, to, 0, NULL, NULL);
}

static bool copy(Stream *stream, Binding to, Binding from, Error *error) {
    return OPENCL_CALL(clEnqueueCopyBuffer, stream->queue, from.memory.handle, to.memory.handle,
                       from.offset, to.offset, to.size, 0, NULL, NULL);
}

static bool fill(Stream *stream, Binding to, const void *pattern, size_t size, Error *error) {
    return OPENCL_CALL(clEnqueueFillBuffer, stream->queue, to.memory.handle, pattern, size,
                       to.offset, to.size, 0, NULL, NULL);
}

static bool finish(Stream *stream, Error *error) {
    return OPENCL_CALL(clFinish, stream->queue);
}

/* Polling submits nothing, and another queue may wait only for what has been submitted. */
static void *record(Stream *stream, bool is_timed, Error *error) {
    (void)is_timed; /* every event of the queue is */
    cl_event event;
    if (!OPENCL_CALL(clEnqueueMarkerWithWaitList, stream->queue, 0, NULL, &event))
        return NULL;
    if (OPENCL_CALL(clFlush, stream->queue))
        return event;
    opencl_api.clReleaseEvent(event);
    return NULL;
}

/* A command that was cut short has an error code for its status. */
static bool query(Stream *stream, void *event, bool waits, bool *is_reached, Error *error) {
    (void)stream;
    cl_int status = CL_COMPLETE;
    bool has_answer = waits ? OPENCL_CALL(clWaitForEvents, 1, &(cl_event){event})
                            : OPENCL_CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                          sizeof status, &status, NULL);
    *is_reached = status == CL_COMPLETE;
    return has_answer && (status >= 0 || opencl_succeeded(status, "queued work", error));
}

static bool follow(Stream *stream, void *event, Error *error) {
    return OPENCL_CALL(clEnqueueBarrierWithWaitList, stream->queue, 1, &(cl_event){event}, NULL);
}

static bool elapsed(Stream *stream, void *from, void *to, double *seconds, Error *error) {
    (void)stream;
    cl_ulong times[2];
    for (int i = 0; i < 2; i++)
        if (!OPENCL_CALL(clGetEventProfilingInfo, i ? to : from, CL_PROFILING_COMMAND_END,
                         sizeof *times, &times[i], NULL))
            return false;
    *seconds = 1e-9 * (double)(int64_t)(times[1] - times[0]);
    return (times[0] && times[1]) || error_set(error, ERROR_DRIVER, "its markers keep no time");
}

static void forget(Stream *stream, void *event) {
    (void)stream;
    opencl_api.clReleaseEvent(event);
}

/* The caller frees it. NULL when there is no memory. */
static char *build_options(const OpenclDevice *device, const Build *source) {
    char *options = NULL;
    size_t length;
    FILE *text = open_memstream(&options, &length);
    if (!text)
        return NULL;
    fputs("-w", text);
    /* -cl-fast-relaxed-math would also assume that there is no NaN or infinity. */
    if (source->fast_math)
        fputs(" -cl-unsafe-math-optimizations", text);
    else if (!source->as_written && device->can_round_division)
        fputs(" -cl-fp32-correctly-rounded-divide-sqrt", text);
    for (size_t i = 0; i < source->include_count; i++)
        fprintf(text, " -I %s", source->include_folders[i]);
    fclose(text);
    return options;
}

static bool add_log(const OpenclDevice *device, cl_program program, Error *error) {
    size_t size = 0;
    opencl_api.clGetProgramBuildInfo(program, device->handle, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log && opencl_api.clGetProgramBuildInfo(program, device->handle, CL_PROGRAM_BUILD_LOG, size,
                                                log, NULL) == CL_SUCCESS)
        error_set(error, error->kind, "%s\n%s", error->message, log);
    free(log);
    return false;
}

static bool compile(const OpenclDevice *device, const Build *source, cl_program program,
                    Error *error) {
    char *options = build_options(device, source);
    if (!options)
        return error_no_memory(error);
    bool built = OPENCL_CALL(clBuildProgram, program, 1, &device->handle, options, NULL, NULL);
    free(options);
    return built || add_log(device, program, error);
}

static bool read_limits(const OpenclDevice *device, Function *function, Error *error) {
    size_t threads;
    cl_ulong fixed_shared;
    if (!OPENCL_CALL(clGetKernelWorkGroupInfo, function->entry, device->handle,
                     CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL) ||
        !OPENCL_CALL(clGetKernelWorkGroupInfo, function->entry, device->handle,
                     CL_KERNEL_LOCAL_MEM_SIZE, sizeof fixed_shared, &fixed_shared, NULL))
        return false;
    uint64_t most = device->accelerator.hardware.max_shared;
    if (fixed_shared > most)
        return error_set(error, ERROR_USAGE,
                         "it needs %" PRIu64 " bytes of shared memory, and a block has %" PRIu64,
                         (uint64_t)fixed_shared, most);
    function->max_threads = (uint32_t)threads;
    function->max_dynamic_shared = most - fixed_shared;
    return true;
}

/* With its own cache off, PoCL unpacks every copy of a binary into one folder, which the first
 * program to be released deletes. The others then abort the process. */
static bool can_share_binaries(const OpenclDevice *device) {
    const char *own_cache = getenv("POCL_KERNEL_CACHE");
    return !device->is_pocl || !own_cache || *own_cache == '1';
}

static bool identify(Stream *stream, const Build *source, CacheKey *key) {
    char *options =
        can_share_binaries(stream->device) ? build_options(stream->device, source) : NULL;
    if (!options)
        return false;
    const char *more_options = getenv("POCL_EXTRA_BUILD_FLAGS");
    cache_key_add_texts(key, (const char *[]){options, more_options, NULL});
    cache_key_add_processor(key);
    free(options);
    return true;
}

/* A program that was made from a binary has to be built too. */
static bool finish_function(const OpenclDevice *device, const Build *source, Function *function,
                            Error *error) {
    cl_int result;
    if (!compile(device, source, function->module, error))
        return false;
    function->entry = opencl_api.clCreateKernel(function->module, source->entry, &result);
    return opencl_succeeded(result, "clCreateKernel", error) &&
           read_limits(device, function, error);
}

/* PoCL packs files from its own cache, each as a name and a 32-bit length. If another process is
 * just then replacing the bitcode, that is packed as empty, and loading it aborts the process. */
static bool is_whole(const OpenclDevice *device, const char *bytes, size_t size) {
    static const char empty_bitcode[] = "/program.bc\0\0\0\0";
    return !device->is_pocl || !memmem(bytes, size, empty_bitcode, sizeof empty_bitcode - 1);
}

static void fetch_binary(const OpenclDevice *device, cl_program program, Binary *binary) {
    size_t size = 0;
    opencl_api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    binary->bytes = size ? malloc(size) : NULL;
    if (binary->bytes &&
        opencl_api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary->bytes,
                                    &binary->bytes, NULL) == CL_SUCCESS &&
        is_whole(device, binary->bytes, size))
        binary->size = size;
}

static bool build(Stream *stream, const Build *source, Function *function, Binary *binary,
                  Error *error) {
    const OpenclDevice *device = stream->device;
    const char *text = source->text;
    cl_int result;
    function->module =
        opencl_api.clCreateProgramWithSource(device->context, 1, &text, NULL, &result);
    if (!opencl_succeeded(result, "clCreateProgramWithSource", error) ||
        !finish_function(device, source, function, error))
        return false;
    if (binary)
        fetch_binary(device, function->module, binary);
    return true;
}

static bool load(Stream *stream, const Build *source, Binary binary, Function *function,
                 Error *error) {
    const OpenclDevice *device = stream->device;
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    cl_int result;
    function->module = opencl_api.clCreateProgramWithBinary(device->context, 1, &device->handle,
                                                            &binary.size, &bytes, NULL, &result);
    return opencl_succeeded(result, "clCreateProgramWithBinary", error) &&
           finish_function(device, source, function, error);
}

static void unload(Stream *stream, Function *function) {
    (void)stream;
    if (function->entry)
        opencl_api.clReleaseKernel(function->entry);
    opencl_api.clReleaseProgram(function->module);
}

static bool run(Stream *stream, Function *function, const Dispatch *dispatch, Error *error) {
    if (dispatch->dynamic_shared > function->max_dynamic_shared)
        return error_set(error, ERROR_USAGE,
                         "the launch asks for %" PRIu64 " bytes of shared memory, and beside this "
                         "kernel's own there is room for %" PRIu64,
                         dispatch->dynamic_shared, function->max_dynamic_shared);
    for (cl_uint i = 0; i < dispatch->parameter_count; i++)
        if (!OPENCL_CALL(clSetKernelArg, function->entry, i, dispatch->sizes[i],
                         dispatch->values[i]))
            return false;
    size_t global[3], local[3];
    cl_uint rank = dispatch->rank;
    for (cl_uint axis = 0; axis < 3; axis++) {
        local[axis] = dispatch->block[axis];
        global[axis] = local[axis] * dispatch->grid[axis];
        if (global[axis] > 1 && rank <= axis)
            rank = axis + 1;
    }
    return OPENCL_CALL(clEnqueueNDRangeKernel, stream->queue, function->entry, rank, NULL, global,
                       local, 0, NULL, NULL) &&
           OPENCL_CALL(clFlush, stream->queue);
}

/* CLBlast's kernels are made for GPUs, and take PoCL many seconds to build. */
static bool has_blas(Stream *stream) {
    return stream->device->accelerator.hardware.is_gpu && clblast_is_present();
}

static bool multiply(Stream *stream, const MatrixProduct *product, Error *error) {
    return clblast_multiply(stream->queue, product, error);
}

const Driver opencl_driver = {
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
