/* stream.c: work on an OpenCL device, through an in-order command queue. The driver itself keeps a
 * released buffer or kernel until the commands that use it are done. */
#include "backend/opencl/clblast.h"
#include "backend/opencl/program.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PINNED_HEADER = 256 };

struct Stream {
    OpenclDevice *device;
    cl_command_queue queue;
};

static bool open_context(OpenclDevice *device, Error *error) {
    cl_int result = CL_SUCCESS;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    if (!device->context)
        device->context =
            opencl_api.clCreateContext(properties, 1, &device->handle, NULL, NULL, &result);
    if (!opencl_succeeded(result, "clCreateContext", error))
        return false;
    if (device->accelerator.hardware.is_gpu && !device->idle_queue)
        device->idle_queue =
            opencl_api.clCreateCommandQueue(device->context, device->handle, 0, &result);
    return opencl_succeeded(result, "clCreateCommandQueue", error);
}

static Stream *open_stream(Accelerator *accelerator, Error *error) {
    OpenclDevice *device = (OpenclDevice *)accelerator;
    pthread_mutex_lock(&device->lock);
    bool is_open = open_context(device, error);
    pthread_mutex_unlock(&device->lock);
    if (!is_open)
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

/* A GPU's driver may block in a copy that is asked not to, unless the host's side is memory that it
 * has mapped itself. The buffer's handle is kept in front of what the caller gets. */
static void *pin(Stream *stream, size_t size, Error *error) {
    const OpenclDevice *device = stream->device;
    if (!device->idle_queue) {
        void *memory = malloc(size);
        if (!memory)
            error_no_memory(error);
        return memory;
    }
    cl_int result;
    size += PINNED_HEADER;
    cl_mem buffer =
        opencl_api.clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
    if (!opencl_succeeded(result, "clCreateBuffer", error))
        return NULL;
    cl_mem *mapped =
        opencl_api.clEnqueueMapBuffer(device->idle_queue, buffer, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &result);
    if (!opencl_succeeded(result, "clEnqueueMapBuffer", error)) {
        opencl_api.clReleaseMemObject(buffer);
        return NULL;
    }
    *mapped = buffer;
    return (char *)mapped + PINNED_HEADER;
}

static void unpin(Stream *stream, void *pinned) {
    cl_command_queue queue = stream->device->idle_queue;
    if (!queue) {
        free(pinned);
        return;
    }
    cl_mem *mapped = (cl_mem *)((char *)pinned - PINNED_HEADER), buffer = *mapped;
    opencl_api.clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
    opencl_api.clFinish(queue);
    opencl_api.clReleaseMemObject(buffer);
}

/* For a call that comes after work was queued. If that work ran out of memory, or is still to run,
 * collecting and trying the caller's call again would give a wrong result. */
static bool without_retry(bool outcome, Error *error) {
    if (!outcome)
        error->kind = ERROR_DRIVER;
    return outcome;
}

static bool flush(Stream *stream, Error *error) {
    return without_retry(OPENCL_CALL(clFlush, stream->queue), error);
}

static bool upload(Stream *stream, Binding to, const void *from, bool waits, Error *error) {
    return OPENCL_CALL(clEnqueueWriteBuffer, stream->queue, to.memory.handle, waits, to.offset,
                       to.size, from, 0, NULL, NULL);
}

static bool download(Stream *stream, void *to, Binding from, bool waits, Error *error) {
    return without_retry(OPENCL_CALL(clEnqueueReadBuffer, stream->queue, from.memory.handle, waits,
                                     from.offset, from.size, to, 0, NULL, NULL),
                         error);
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
    return without_retry(OPENCL_CALL(clFinish, stream->queue), error);
}

/* Polling submits nothing, and another queue may wait only for what has been submitted. */
static void *record(Stream *stream, bool is_timed, Error *error) {
    (void)is_timed; /* every event of the queue is */
    cl_event event;
    if (!OPENCL_CALL(clEnqueueMarkerWithWaitList, stream->queue, 0, NULL, &event))
        return NULL;
    if (flush(stream, error))
        return event;
    opencl_api.clReleaseEvent(event);
    return NULL;
}

/* A command that was cut short has a negative status. Only waiting, which then returns at once,
 * reports that or makes what the work wrote visible to the host. */
static bool query(Stream *stream, void *event, bool waits, bool *is_reached, Error *error) {
    (void)stream;
    cl_int status = CL_COMPLETE;
    bool has_answer = waits || OPENCL_CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                           sizeof status, &status, NULL);
    *is_reached = status <= CL_COMPLETE;
    return without_retry(
        has_answer && (!*is_reached || OPENCL_CALL(clWaitForEvents, 1, &(cl_event){event})), error);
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

static bool identify(Stream *stream, const Build *source, CacheKey *key) {
    return opencl_identify(stream->device, source, key);
}

static bool build(Stream *stream, const Build *source, Function *function, Binary *binary,
                  Error *error) {
    return opencl_build(stream->device, source, function, binary, error);
}

static bool load(Stream *stream, const Build *source, Binary binary, Function *function,
                 Error *error) {
    return opencl_load(stream->device, source, binary, function, error);
}

static void unload(Stream *stream, Function *function) {
    (void)stream;
    opencl_unload(function);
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
           flush(stream, error);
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
