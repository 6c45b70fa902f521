#include "backend/offload/queue.h"

#include "backend/offload/host.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Every scalar, the size and offset of every binding, and the few that describe the launch. */
enum { MAX_SPILL_WORDS = IR_MAX_SCALARS + 2 * IR_MAX_BINDINGS + 16 };

bool accelerator_is_usable(const Accelerator *device, Error *error) {
    if (device->generation == host_generation())
        return true;
    if (error)
        error_set(error, ERROR_MISSING,
                  "the %s driver was loaded before this process was forked, and does not work in "
                  "the child; use the cpu device, or fork first",
                  device->hardware.backend->name);
    return false;
}

static bool discover(Catalog *catalog, Error *error) {
    HostGuard guard;
    host_guard_begin(&guard);
    bool found = catalog->discover(catalog, error);
    host_guard_end(&guard);
    for (int i = 0; i < catalog->count; i++) {
        catalog->devices[i]->index = i;
        ((Accelerator *)catalog->devices[i])->generation = host_generation();
    }
    return found;
}

/* A fork may leave the lock with a thread that the child does not have. */
static bool lock_catalog(Catalog *catalog, Error *error) {
    pid_t own = getpid(), last = 0;
    if (atomic_compare_exchange_strong(&catalog->process, &last, own) || last == own)
        return pthread_mutex_lock(&catalog->lock) == 0;
    if (pthread_mutex_trylock(&catalog->lock) != 0)
        return error_set(error, ERROR_MISSING,
                         "its driver was being loaded when this process was forked");
    catalog->process = own;
    return true;
}

bool offload_list(Catalog *catalog, Hardware *const **devices, int *count, Error *error) {
    if (!lock_catalog(catalog, error))
        return false;
    bool found = catalog->count > 0 || discover(catalog, error);
    *devices = catalog->devices;
    *count = catalog->count;
    pthread_mutex_unlock(&catalog->lock);
    return found && accelerator_is_usable((Accelerator *)catalog->devices[0], error);
}

Queue *offload_open_queue(Hardware *hardware, Queue *main, Error *error) {
    Accelerator *device = (Accelerator *)hardware;
    if (!accelerator_is_usable(device, error))
        return NULL;
    Queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        error_no_memory(error);
        return NULL;
    }
    queue->device = device;
    queue->driver = device->driver;
    queue->main = main ? main : queue;
    queue->round = 1;
    HostGuard guard;
    host_guard_begin(&guard);
    queue->stream = queue->driver->open(device, error);
    host_guard_end(&guard);
    if (queue->stream)
        return queue;
    free(queue);
    return NULL;
}

void offload_close_queue(Queue *queue) {
    if (accelerator_is_usable(queue->device, NULL)) {
        Error ignored;
        queue_read_report(queue, &ignored);
        const Memory buffers[] = {queue->report, queue->output, queue->spill};
        for (size_t i = 0; i < COUNT_OF(buffers); i++)
            if (buffers[i].handle)
                queue->driver->release(queue->stream, buffers[i]);
        if (queue->headlines)
            queue->driver->unpin(queue->stream, queue->headlines);
        queue->driver->close(queue->stream);
        host_guards_close(&queue->open_guards);
    }
    free(queue);
}

static bool provide(Queue *queue, Memory *buffer, uint64_t size, uint64_t zeros, Error *error) {
    if (buffer->handle)
        return true;
    Memory memory = {0};
    if (!queue->driver->allocate(queue->stream, size, &memory, error))
        return false;
    if (zeros && !queue->driver->fill(queue->stream, (Binding){memory, 0, zeros}, "", 1, error)) {
        queue->driver->release(queue->stream, memory);
        return false;
    }
    *buffer = memory;
    return true;
}

bool queue_provide(Queue *queue, EmitArgumentKind kind, Error *error) {
    switch (kind) {
    case ARGUMENT_REPORT:
        return provide(queue, &queue->report, sizeof(EmitReport), sizeof(EmitReport), error);
    case ARGUMENT_OUTPUT:
        return provide(queue, &queue->output, (EMIT_OUTPUT_WORDS + 1) * sizeof(uint64_t), 0, error);
    case ARGUMENT_SPILL:
        return provide(queue, &queue->spill, MAX_SPILL_WORDS * sizeof(uint64_t), 0, error);
    default: return true;
    }
}

bool offload_allocate(Queue *queue, uint64_t size, Memory *memory, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->allocate(queue->stream, size, memory, error);
}

void offload_release(Queue *queue, Memory memory, uint64_t size) {
    (void)size;
    if (accelerator_is_usable(queue->device, NULL))
        queue->driver->release(queue->stream, memory);
}

bool offload_upload(Queue *queue, Binding to, const void *from, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->upload(queue->stream, to, from, true, error);
}

void *offload_pin(Queue *queue, size_t size, Error *error) {
    return accelerator_is_usable(queue->device, error)
               ? queue->driver->pin(queue->stream, size, error)
               : NULL;
}

void offload_unpin(Queue *queue, void *pinned) {
    if (accelerator_is_usable(queue->device, NULL))
        queue->driver->unpin(queue->stream, pinned);
}

bool offload_send(Queue *queue, Binding to, const void *pinned, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->upload(queue->stream, to, pinned, false, error);
}

bool offload_fetch(Queue *queue, void *pinned, Binding from, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->download(queue->stream, pinned, from, false, error);
}

bool offload_copy(Queue *queue, Binding to, Binding from, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->copy(queue->stream, to, from, error);
}

bool offload_fill(Queue *queue, Binding to, const void *pattern, size_t size, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->fill(queue->stream, to, pattern, size, error);
}

bool offload_has_blas(Queue *queue) {
    HostGuard guard;
    host_guard_begin(&guard);
    bool has_blas =
        accelerator_is_usable(queue->device, NULL) && queue->driver->has_blas(queue->stream);
    host_guard_end(&guard);
    return has_blas;
}

/* The library may compile its kernels. */
bool offload_multiply(Queue *queue, const MatrixProduct *product, Error *error) {
    HostGuard guard;
    host_guard_begin(&guard);
    bool multiplied = queue->driver->multiply(queue->stream, product, error);
    host_guard_end(&guard);
    return multiplied;
}

static bool raise_fault(Queue *queue, Error *error) {
    if (!queue->has_fault)
        return true;
    queue->has_fault = false;
    *error = queue->fault;
    return false;
}

bool offload_download(Queue *queue, void *to, Binding from, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           (!queue->expects_report || queue_read_report(queue, error)) &&
           raise_fault(queue, error) &&
           queue->driver->download(queue->stream, to, from, true, error);
}

bool offload_wait(Queue *queue, Error *error) {
    return accelerator_is_usable(queue->device, error) && queue_read_report(queue, error) &&
           raise_fault(queue, error);
}
