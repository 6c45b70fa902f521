/* work.h: the one way to give a device work, or to touch its memory from the host. Each call comes
 * after the work on other streams that it conflicts with.
 *
 * Work goes to runtime->current_stream if that is on the device, and otherwise to the device's main
 * queue. With no streams about, these are the back end's own calls. */
#ifndef LUAGPU_RUNTIME_WORK_H
#define LUAGPU_RUNTIME_WORK_H

#include "runtime/kernel.h"

bool memory_await_streams(Memory memory, bool writes, Error *error);

/* Whether no queued work still writes the buffer. A pending one waits for all of its device's. */
bool buffer_is_ready(const Buffer *buffer);

/* Comes before the host itself reads or writes a buffer's memory. */
static inline bool buffer_await(const Buffer *buffer, bool writes, Error *error) {
    return !buffer->device->runtime->tracked || memory_await_streams(buffer->memory, writes, error);
}

typedef struct {
    Usage *usage; /* NULL for an empty array */
    bool writes;
} Touch;

/* One call to a back end. */
typedef struct {
    Queue *queue;
    Stream *stream; /* both are NULL when there is nothing to keep track of */
    struct Step *step;
} Work;

/* These go around a call of the back end's on work->queue, whose outcome the second passes on. A
 * NULL stream is the main queue. */
bool work_begin(Work *work, Device *device, Stream *stream, const Touch *touches, size_t count,
                Error *error);
bool work_end(const Work *work, bool was_given, Error *error);

/* As in Backend. These two are for memory of the caller's own, and always use the main queue. */
bool work_upload(Device *device, Binding to, const void *from, Error *error);
bool work_download(Device *device, void *to, Binding from, Error *error);

bool work_fill(Device *device, Binding to, const void *pattern, size_t size, Error *error);

/* The devices are the same, or one is the host. */
bool work_copy(Device *target, Binding to, Device *source, Binding from, Error *error);

/* These two use the main queue. The second is for a back end that has a sort; `order` may be NULL.
 */
bool work_multiply(Device *device, const MatrixProduct *product, Error *error);
bool work_sort(const Array *keys, const Array *order, Error *error);

/* As in Backend. */
bool work_prepare(Device *device, const Kernel *kernel, Program *program, const Launch *launch,
                  Error *error);

/* These go around a loop that the host runs in place of the kernel `name`, for a profile's sake. */
void work_begin_on_host(Device *device, const char *name);
void work_end_on_host(Device *device);

/* `stream` is NULL, or is on the device and stands in for the current one. */
bool work_launch(Device *device, Stream *stream, const Kernel *kernel, Program *program,
                 const Launch *launch, Error *error);

#endif
