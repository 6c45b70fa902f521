#include "runtime/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STREAMS = 256, /* on one device */
    /* One piece of work may first have to follow every other stream. */
    MOST_STEPS = MOST_MARKS - MOST_STREAMS - 2,
    /* What a stream costs cannot be asked, and this stands for it in fresh_bytes. */
    STREAM_BYTES = 256 << 10,
    LEAST_STAGING = 4 << 10,
    MOST_STAGING = 256 << 20,
    MOST_IDLE_STAGING = 64 << 20,
};

static void trim_staging(Device *device, uint64_t keep) {
    while (device->idle_staging && device->staging_bytes > keep) {
        Staging *staging = device->idle_staging;
        device->idle_staging = staging->next;
        device->staging_bytes -= staging->capacity;
        device->backend->unpin(device->queue, staging->bytes);
        free(staging);
    }
}

Step *step_create(size_t most_uses, Error *error) {
    Step *step = malloc(sizeof *step + most_uses * sizeof *step->uses);
    if (step)
        *step = (Step){.references = 1};
    else
        error_no_memory(error);
    return step;
}

Step *step_retain(Step *step) {
    if (step)
        step->references++;
    return step;
}

void step_release(Step *step) {
    if (step && --step->references == 0)
        free(step);
}

static void land(Step *step) {
    if (step->landing)
        memcpy(step->landing, step->staging->bytes, step->landing_size);
    step->landing = NULL;
}

/* Lets go of all that the step holds, and then of the step. */
static void dismiss(Device *device, Step *step) {
    if (step->staging) {
        step->staging->next = device->idle_staging;
        device->idle_staging = step->staging;
    }
    step_release(step->leader);
    module_destroy(step->module);
    step->stream = NULL;
    step_release(step);
}

static MarkState state_of(const Step *step) {
    const Stream *stream = step->stream;
    return step->serial <= stream->last_heard ? MARK_REACHED
                                              : stream->device->backend->poll(step->mark);
}

static void retire_oldest(Stream *stream) {
    Step *step = stream->oldest;
    Device *device = stream->device;
    stream->oldest = step->next;
    if (!stream->oldest)
        stream->newest = NULL;
    stream->step_count--;
    device->step_count--;
    device->backend->release_mark(step->mark);
    land(step);
    for (Use *use = step->uses; use < step->uses + step->use_count; use++) {
        ring_remove(&use->link);
        usage_release(use->usage);
    }
    dismiss(device, step);
}

static void unlink_use(Use *use) {
    ring_remove(&use->link);
    ring_init(&use->link);
}

/* So memory lists one write at most, and one later read for each stream. */
static void link_use(Use *use) {
    Ring *uses = &use->usage->uses;
    for (Ring *link = uses->next, *next; link != uses; link = next) {
        next = link->next;
        Use *earlier = RING_MEMBER(link, Use, link);
        if (use->writes || (!earlier->writes && earlier->step->stream == use->step->stream))
            unlink_use(earlier);
    }
    ring_add_first(uses, &use->link);
    use->usage->step_count++;
}

static void cancel_all(Runtime *runtime) {
    EACH_STREAM (stream, runtime)
        if (stream->device->backend->cancel)
            stream->device->backend->cancel(stream->queue);
}

/* False if the user interrupted, which stops all work that can be stopped. */
static bool await(const Step *step) {
    const Device *device = step->stream->device;
    bool is_interrupted = false;
    while (state_of(step) == MARK_PENDING) {
        device->backend->await(step->mark);
        if (!is_interrupted && device->backend->cancel &&
            interruption_is_due(device->runtime->interruption)) {
            cancel_all(device->runtime);
            is_interrupted = true;
        }
    }
    return !is_interrupted;
}

static bool hear(Stream *stream, Error *error) {
    bool is_well = stream->device->backend->wait(stream->queue, error);
    stream->last_heard = stream->last_serial;
    if (!is_well && error->kind == ERROR_MEMORY) /* trying the caller's call again cannot mend it */
        error->kind = ERROR_FAULT;
    return is_well;
}

bool stream_add(Stream *stream, Step *step, bool was_given, Error *error) {
    Device *device = stream->device;
    Error ignored;
    step->landing = was_given ? step->landing : NULL;
    step->mark = device->backend->mark(stream->queue, &ignored);
    if (!step->mark) {
        bool is_done = hear(stream, error) && was_given;
        if (is_done)
            land(step);
        dismiss(device, step);
        return is_done;
    }
    step->stream = stream;
    step->serial = ++stream->last_serial;
    *(stream->newest ? &stream->newest->next : &stream->oldest) = step;
    stream->newest = step;
    stream->step_count++;
    device->step_count++;
    for (size_t i = 0; i < step->use_count; i++)
        link_use(&step->uses[i]);
    return was_given;
}

static bool add_empty_step(Stream *stream, Error *error) {
    Step *step = step_create(0, error);
    return step && stream_add(stream, step, true, error);
}

bool stream_follow(Stream *stream, Step *leader, Error *error) {
    if (step_is_retired(leader) || leader->stream == stream)
        return true;
    if (leader->stream->device != stream->device)
        return step_wait(leader, error);
    Step *step = step_create(0, error);
    if (!step)
        return false;
    step->leader = step_retain(leader);
    return stream_add(stream, step,
                      stream->device->backend->follow(stream->queue, leader->mark, error), error);
}

/* Under a limit on memory, all of a device's streams hold no more than one can. */
bool stream_make_room(Stream *stream, Error *error) {
    const Device *device = stream->device;
    if (device->runtime->settings.limits.memory)
        EACH_STREAM (other, device->runtime)
            if (device->step_count >= MOST_STEPS && other->device == device &&
                !step_wait(other->newest, error))
                return false;
    Step *last_too_many = NULL, *step = stream->oldest;
    for (size_t count = stream->step_count; count >= MOST_STEPS; count--, step = step->next)
        last_too_many = step;
    return step_wait(last_too_many, error);
}

/* Output is written as soon as fetching it would not wait. */
static bool can_retire(const Step *step) {
    Stream *stream = step->stream;
    MarkState state = step_is_retired(step->leader) ? state_of(step) : MARK_PENDING;
    if (state != MARK_PRINTED || state_of(stream->newest) != MARK_PRINTED)
        return state == MARK_REACHED;
    Error ignored; /* the headline showed no fault, and a lost device says so again */
    hear(stream, &ignored);
    return true;
}

static void close_stream(Stream *stream) {
    Device *device = stream->device;
    if (stream == device->main_stream) {
        device->main_stream = NULL;
        trim_staging(device, 0);
    } else {
        device->backend->close_queue(stream->queue);
        device->stream_count--;
    }
    ring_remove(&stream->link);
    device->runtime->tracked--;
    free(stream);
}

static bool is_any_device_busy(const Runtime *runtime) {
    for (const Device *device = runtime->devices; device; device = device->next)
        if (device_is_busy(device))
            return true;
    return false;
}

/* Giving anything back to a driver may wait for all of the device's work. */
static void tidy(Runtime *runtime) {
    EACH_STREAM (stream, runtime) {
        Device *device = stream->device;
        if (stream->oldest || device_is_busy(device))
            continue;
        trim_staging(device, MOST_IDLE_STAGING);
        if (stream == device->main_stream ? !device->stream_count : stream->is_released)
            close_stream(stream);
    }
    while (runtime->kept_count && !is_any_device_busy(runtime))
        module_destroy(runtime->kept[--runtime->kept_count]);
}

static void retire_all(Runtime *runtime) {
    for (bool has_retired = true; has_retired;) {
        has_retired = false;
        EACH_STREAM (stream, runtime)
            for (; stream->oldest && can_retire(stream->oldest); has_retired = true)
                retire_oldest(stream);
    }
}

void streams_reap(Runtime *runtime) {
    retire_all(runtime);
    tidy(runtime);
}

bool streams_keep(Module *module) {
    Runtime *runtime = module->runtime;
    if (runtime->kept_count == COUNT_OF(runtime->kept) || !is_any_device_busy(runtime))
        return false;
    runtime->kept[runtime->kept_count++] = module;
    return true;
}

bool step_is_done(Step *step) {
    if (step_is_retired(step))
        return true;
    bool is_done = state_of(step) != MARK_PENDING;
    streams_reap(step->stream->device->runtime);
    return is_done;
}

static bool give_up(Runtime *runtime, Error *error) {
    EACH_STREAM (stream, runtime)
        if (stream->device->backend->cancel)
            hear(stream, error);
    return error_interrupted(error);
}

/* The step that has to be retired first. */
static Step *first_in_the_way(Step *step) {
    while (!step_is_retired(step->stream->oldest->leader))
        step = step->stream->oldest->leader;
    return step->stream->oldest;
}

static bool settle(Step *step, Error *error) {
    Stream *stream = step->stream;
    if (!await(step) || (state_of(step) != MARK_REACHED && !await(stream->newest)))
        return give_up(stream->device->runtime, error);
    if (state_of(step) != MARK_REACHED && !hear(stream, error))
        return false;
    retire_oldest(stream);
    return true;
}

/* It closes no stream, so that a caller may be walking over them. */
bool step_wait(Step *step, Error *error) {
    if (step_is_retired(step))
        return true;
    Runtime *runtime = step->stream->device->runtime;
    bool is_well = true;
    for (step_retain(step); is_well && step->stream;)
        is_well = settle(first_in_the_way(step), error);
    step_release(step);
    if (!is_well)
        retire_all(runtime);
    return is_well;
}

bool streams_wait(Runtime *runtime, const Device *device, Error *error) {
    EACH_STREAM (stream, runtime)
        if (stream->device == device && !step_wait(stream->newest, error))
            return false;
    tidy(runtime);
    return true;
}

static bool touches(const Step *step, const Usage *usage) {
    for (const Use *use = step->uses; use < step->uses + step->use_count; use++)
        if (usage ? use->usage == usage : use->usage->released != NULL)
            return true;
    return false;
}

void streams_leave(Runtime *runtime, const Usage *usage) {
    EACH_STREAM (stream, runtime)
        for (Step *step = stream->oldest; step; step = step->next)
            if (touches(step, usage)) {
                await(step);
                if (usage)
                    land(step);
            }
    streams_reap(runtime);
}

static bool is_seen_outside(const Step *step) {
    for (const Use *use = step->uses; use < step->uses + step->use_count; use++)
        if (use->writes && use->usage->is_shared)
            return true;
    return step->prints;
}

void streams_close(Runtime *runtime) {
    EACH_STREAM (stream, runtime)
        for (Step *step = stream->oldest; step; step = step->next)
            if (is_seen_outside(step))
                await(step);
    cancel_all(runtime);
    EACH_STREAM (stream, runtime) {
        Error ignored;
        hear(stream, &ignored);
        stream->is_released = true;
    }
    retire_all(runtime);
    while (!ring_is_empty(&runtime->streams))
        tidy(runtime);
}

static Stream *add_stream(Device *device, Queue *queue, Error *error) {
    Stream *stream = malloc(sizeof *stream);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    *stream = (Stream){.device = device, .queue = queue};
    ring_add_first(&device->runtime->streams, &stream->link);
    device->runtime->tracked++;
    return stream;
}

/* Its first step stands for all the work that nothing kept track of. */
static bool open_main_stream(Device *device, Error *error) {
    if (device->main_stream || device->backend->host_memory)
        return true;
    device->main_stream = add_stream(device, device->queue, error);
    if (!device->main_stream || add_empty_step(device->main_stream, error))
        return device->main_stream != NULL;
    close_stream(device->main_stream);
    return false;
}

bool streams_are_done(Device *device, bool with_side_streams) {
    Error ignored; /* the caller's next wait will meet it again */
    if (!device->queue || !open_main_stream(device, &ignored))
        return true;
    bool are_done = true;
    EACH_STREAM (stream, device->runtime)
        if (stream->device == device && stream->newest &&
            (with_side_streams || stream == device->main_stream))
            are_done &= state_of(stream->newest) != MARK_PENDING;
    streams_reap(device->runtime);
    return are_done;
}

static Stream *open_side_stream(Device *device, Error *error) {
    Queue *queue = device->backend->open_queue(device->hardware, device->queue, error);
    Stream *stream = queue ? add_stream(device, queue, error) : NULL;
    if (!stream) {
        if (queue)
            device->backend->close_queue(queue);
        return NULL;
    }
    device->stream_count++;
    device->runtime->fresh_bytes += STREAM_BYTES;
    if (!device->main_stream || stream_follow(stream, device->main_stream->newest, error))
        return stream;
    stream_release(stream);
    return NULL;
}

Stream *stream_open(Device *device, Error *error) {
    streams_reap(device->runtime);
    if (!device_open(device, error) || !open_main_stream(device, error))
        return NULL;
    bool is_full = device->stream_count == MOST_STREAMS;
    EACH_STREAM (stream, device->runtime)
        if (stream->device == device && stream->is_released && (is_full || !stream->oldest)) {
            stream->is_released = !step_wait(stream->newest, error);
            return stream->is_released ? NULL : stream;
        }
    if (!is_full)
        return open_side_stream(device, error);
    error_set(error, ERROR_MEMORY, "too many streams: %s can have %d at a time", device->id,
              MOST_STREAMS);
    return NULL;
}

void stream_release(Stream *stream) {
    if (!stream)
        return;
    stream->is_released = true;
    streams_reap(stream->device->runtime);
}

static Staging *find_idle_staging(Device *device, size_t capacity) {
    for (Staging **link = &device->idle_staging; *link; link = &(*link)->next)
        if ((*link)->capacity == capacity) {
            Staging *staging = *link;
            *link = staging->next;
            return staging;
        }
    return NULL;
}

Staging *staging_take(Device *device, size_t size, Error *error) {
    size_t capacity = LEAST_STAGING;
    while (capacity < size)
        capacity = capacity < MOST_IDLE_STAGING ? 2 * capacity : size;
    retire_all(device->runtime);
    Staging *staging = find_idle_staging(device, capacity);
    if (staging)
        return staging;
    if (device->staging_bytes && device->staging_bytes + capacity > MOST_STAGING) {
        EACH_STREAM (stream, device->runtime)
            if (stream->device == device && !step_wait(stream->newest, error))
                return NULL;
        trim_staging(device, 0);
    }
    if (!(staging = malloc(sizeof *staging))) {
        error_no_memory(error);
        return NULL;
    }
    *staging = (Staging){NULL, device->backend->pin(device->queue, capacity, error), capacity};
    if (!staging->bytes) {
        free(staging);
        return NULL;
    }
    device->staging_bytes += capacity;
    return staging;
}
