#include "runtime/work.h"

#include "base/clock.h"
#include "runtime/profile.h"
#include "runtime/stream.h"
#include "runtime/windows.h"

#include <string.h>

static Step *conflict_at(const Ring *link, bool writes) {
    const Use *use = RING_MEMBER(link, Use, link);
    return writes || use->writes ? use->step : NULL;
}

bool memory_await_streams(Memory memory, bool writes, Error *error) {
    if (!memory.usage)
        return true;
    if (memory.usage->is_reclaimed)
        return error_set(error, ERROR_USAGE, RECLAIMED_MESSAGE);
    const Ring *uses = &memory.usage->uses;
    for (const Ring *link = uses->next; link != uses;) {
        Step *step = conflict_at(link, writes);
        if (step && !step_wait(step, error))
            return false;
        link = step ? uses->next : link->next;
    }
    return true;
}

bool buffer_is_ready(const Buffer *buffer) {
    Device *device = buffer->device;
    if (buffer->pending)
        return streams_are_done(device, true);
    const Ring *uses = buffer->memory.usage ? &buffer->memory.usage->uses : NULL;
    /* The write, if there is one, is the oldest use that is listed. */
    Step *writer = uses && !ring_is_empty(uses) ? conflict_at(uses->previous, false) : NULL;
    return writer ? step_is_done(writer) : streams_are_done(device, false);
}

static void want(Step *step) {
    Step **wanted = step ? &step->stream->wanted : NULL;
    if (wanted && (!*wanted || (*wanted)->serial < step->serial)) {
        step_release(*wanted);
        *wanted = step_retain(step);
    }
}

/* Follows the latest step of each other stream that is in the way. */
static bool get_in_line(Stream *stream, const Touch *touches, size_t count, Error *error) {
    Device *device = stream->device;
    Runtime *runtime = device->runtime;
    for (const Touch *touch = touches; touch < touches + count; touch++)
        if (touch->usage && touch->usage->is_reclaimed)
            return error_set(error, ERROR_USAGE, RECLAIMED_MESSAGE);
    for (const Touch *touch = touches; touch < touches + count; touch++) {
        const Ring *uses = touch->usage ? &touch->usage->uses : NULL;
        for (const Ring *link = uses ? uses->next : NULL; link != uses; link = link->next)
            want(conflict_at(link, touch->writes));
    }
    /* Each stream has a thread, so a limit on threads makes them take turns. */
    bool takes_turns = runtime->settings.limits.threads && device->backend->host_memory;
    bool is_in_line = true;
    EACH_STREAM (other, runtime) {
        if (takes_turns && other->device == device)
            want(other->newest);
        Step *leader = other->wanted;
        other->wanted = NULL;
        is_in_line = is_in_line && stream_follow(stream, leader, error);
        step_release(leader);
    }
    return is_in_line;
}

static Stream *current_stream(const Device *device) {
    Stream *stream = device->runtime->current_stream;
    return stream && stream->device == device ? stream : NULL;
}

static bool count_work(Device *device, Error *error) {
    if (!windows_send(device, error))
        return false;
    device->work_count++;
    return true;
}

static bool work_begin_on(Work *work, Stream *stream, const Touch *touches, size_t count,
                          Error *error) {
    if (!count_work(stream->device, error) || !stream_make_room(stream, error) ||
        !get_in_line(stream, touches, count, error))
        return false;
    Step *step = step_create(count, error);
    for (const Touch *touch = touches; step && touch < touches + count; touch++)
        if (touch->usage)
            step->uses[step->use_count++] =
                (Use){.usage = touch->usage, .step = step, .writes = touch->writes};
    *work = (Work){stream->queue, stream, step};
    return step != NULL;
}

bool work_begin(Work *work, Device *device, Stream *stream, const Touch *touches, size_t count,
                Error *error) {
    *work = (Work){.queue = device->queue};
    if (!count_work(device, error))
        return false;
    if (!device->runtime->tracked)
        return true;
    streams_reap(device->runtime);
    if (stream || device->main_stream)
        return work_begin_on(work, stream ? stream : device->main_stream, touches, count, error);
    for (const Touch *touch = touches; touch < touches + count; touch++)
        if (!memory_await_streams((Memory){.usage = touch->usage}, touch->writes, error))
            return false;
    return true;
}

bool work_end(const Work *work, bool was_given, Error *error) {
    return work->step ? stream_add(work->stream, work->step, was_given, error) : was_given;
}

static bool end_in_profile(Device *device, const Work *work, bool was_given, Error *error) {
    profile_note_given(device, work->stream);
    bool succeeded = work_end(work, was_given, error);
    profile_end_span(device, work->stream);
    return succeeded;
}

/* Makes the back end's call and ends the work, as a span of any profile that is being taken. */
#define GIVE(device, work, kind, name, bytes, call, error)                                       \
    ((device)->runtime->profile ? (profile_begin_span(device, (work).stream, kind, name, bytes), \
                                   end_in_profile(device, &(work), call, error))                 \
                                : work_end(&(work), call, error))

static Touch written(Binding binding) {
    return (Touch){binding.memory.usage, true};
}

static Touch only_read(Binding binding) {
    return (Touch){binding.memory.usage, false};
}

bool work_upload(Device *device, Binding to, const void *from, Error *error) {
    Work work;
    return work_begin(&work, device, NULL, (Touch[]){written(to)}, 1, error) &&
           GIVE(device, work, SPAN_COPY, "upload", to.size,
                device->backend->upload(work.queue, to, from, error), error);
}

bool work_download(Device *device, void *to, Binding from, Error *error) {
    return windows_send(device, error) &&
           (!device->runtime->tracked || memory_await_streams(from.memory, false, error)) &&
           GIVE(device, (Work){0}, SPAN_COPY, "download", from.size,
                device->backend->download(device->queue, to, from, error), error);
}

bool work_fill(Device *device, Binding to, const void *pattern, size_t size, Error *error) {
    Work work;
    return work_begin(&work, device, NULL, (Touch[]){written(to)}, 1, error) &&
           GIVE(device, work, SPAN_COPY, "fill", to.size,
                device->backend->fill(work.queue, to, pattern, size, error), error);
}

static bool send_staged(Stream *stream, Binding to, Binding from, Error *error) {
    Device *device = stream->device;
    Work work;
    if (!memory_await_streams(from.memory, false, error) ||
        !work_begin_on(&work, stream, (Touch[]){written(to)}, 1, error))
        return false;
    Staging *staging = work.step->staging = staging_take(device, to.size, error);
    if (staging)
        memcpy(staging->bytes, binding_address(from), to.size);
    return GIVE(device, work, SPAN_COPY, "upload", to.size,
                staging && device->backend->send(work.queue, to, staging->bytes, error), error);
}

static bool fetch_staged(Stream *stream, Binding to, Binding from, Error *error) {
    Device *device = stream->device;
    Work work;
    if (!work_begin_on(&work, stream, (Touch[]){written(to), only_read(from)}, 2, error))
        return false;
    Staging *staging = work.step->staging = staging_take(device, to.size, error);
    work.step->landing = binding_address(to);
    work.step->landing_size = to.size;
    return GIVE(device, work, SPAN_COPY, "download", to.size,
                staging && device->backend->fetch(work.queue, staging->bytes, from, error), error);
}

bool work_copy(Device *target, Binding to, Device *source, Binding from, Error *error) {
    if (target == source) {
        Work work;
        return work_begin(&work, target, current_stream(target),
                          (Touch[]){written(to), only_read(from)}, 2, error) &&
               GIVE(target, work, SPAN_COPY, "copy", to.size,
                    target->backend->copy(work.queue, to, from, error), error);
    }
    bool is_upload = source->backend->host_memory;
    Stream *stream = current_stream(is_upload ? target : source);
    if (stream)
        return (is_upload ? send_staged : fetch_staged)(stream, to, from, error);
    if (!memory_await_streams(is_upload ? from.memory : to.memory, !is_upload, error))
        return false;
    return is_upload ? work_upload(target, to, binding_address(from), error)
                     : work_download(source, binding_address(to), from, error);
}

bool work_multiply(Device *device, const MatrixProduct *product, Error *error) {
    Touch touches[] = {{product->left.memory.usage, false},
                       {product->right.memory.usage, false},
                       {product->result.memory.usage, true}};
    Work work;
    return work_begin(&work, device, NULL, touches, COUNT_OF(touches), error) &&
           GIVE(device, work, SPAN_KERNEL, "matmul", 0,
                device->backend->multiply(work.queue, product, error), error);
}

bool work_sort(const Array *keys, const Array *order, Error *error) {
    if (!buffer_await(keys->buffer, true, error) ||
        (order && !buffer_await(order->buffer, true, error)))
        return false;
    Device *device = array_device(keys);
    size_t length = (size_t)keys->shape.lengths[keys->shape.rank - 1];
    Settings *settings = &device->runtime->settings;
    SortRequest request = {keys->dtype,
                           array_host_address(keys, keys->offset),
                           order ? array_host_address(order, order->offset) : NULL,
                           (size_t)shape_size(&keys->shape) / length,
                           length,
                           settings_threads(settings),
                           settings_timeout(settings),
                           device->runtime->interruption};
    return GIVE(device, (Work){0}, SPAN_KERNEL, "sort", 0, device->backend->sort(&request, error),
                error);
}

void work_begin_on_host(Device *device, const char *name) {
    if (device->runtime->profile)
        profile_begin_span(device, NULL, SPAN_KERNEL, name, 0);
}

void work_end_on_host(Device *device) {
    if (device->runtime->profile)
        end_in_profile(device, &(Work){0}, true, NULL);
}

bool work_prepare(Device *device, const Kernel *kernel, Program *program, const Launch *launch,
                  Error *error) {
    double start = clock_seconds(), before = compiling_seconds;
    bool is_prepared = device->backend->prepare(program, launch, error);
    if (compiling_seconds > before)
        profile_compiled(device->runtime, kernel->ir->name, start, compiling_seconds - before);
    return is_prepared;
}

bool work_launch(Device *device, Stream *stream, const Kernel *kernel, Program *program,
                 const Launch *launch, Error *error) {
    if (!count_work(device, error))
        return false;
    if (!device->runtime->tracked && !device->runtime->profile)
        return device->backend->launch(device->queue, program, launch, error);
    /* Otherwise the device's clock would count the time that it waits for the compiler. */
    if (device->runtime->profile && device->backend->stamp &&
        !work_prepare(device, kernel, program, launch, error))
        return false;
    Touch touches[IR_MAX_BINDINGS];
    size_t count = 0;
    for (uint32_t i = 0; i < kernel->ir->signature.binding_count; i++)
        if (kernel->accesses[i] != BINDING_UNUSED)
            touches[count++] =
                (Touch){launch->bindings[i].memory.usage, kernel->accesses[i] == BINDING_WRITTEN};
    Work work;
    if (!work_begin(&work, device, stream ? stream : current_stream(device), touches, count, error))
        return false;
    if (work.step) {
        work.step->module = kernel->module;
        work.step->prints = kernel->ir->prints;
        kernel->module->holders++;
    }
    return GIVE(device, work, SPAN_KERNEL, kernel->ir->name, 0,
                device->backend->launch(work.queue, program, launch, error), error);
}
