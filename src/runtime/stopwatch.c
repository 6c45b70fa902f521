#include "runtime/stopwatch.h"

#include "base/clock.h"
#include "runtime/fuse/expression.h"

static bool is_loose(const Buffer *buffer) {
    return buffer->pending && !buffer->pending->uses && !buffer->reader_count;
}

static void drop_used(Stopwatch *stopwatch) {
    size_t kept = 0;
    for (size_t i = 0; i < stopwatch->loose_count; i++)
        if (is_loose(stopwatch->loose[i]))
            stopwatch->loose[kept++] = stopwatch->loose[i];
        else
            buffer_release(stopwatch->loose[i]);
    stopwatch->loose_count = kept;
}

static bool run_loose(Stopwatch *stopwatch, Error *error) {
    bool succeeded = true;
    while (stopwatch->loose_count) {
        Buffer *buffer = stopwatch->loose[--stopwatch->loose_count];
        succeeded = succeeded && (!is_loose(buffer) || expression_evaluate(buffer, error));
        buffer_release(buffer);
    }
    return succeeded;
}

bool stopwatch_keep(Stopwatch *stopwatch, Buffer *buffer, Error *error) {
    drop_used(stopwatch);
    if (stopwatch->loose_count == MOST_LOOSE) {
        stopwatch->has_overflowed = true;
        if (!run_loose(stopwatch, error))
            return false;
    }
    buffer->references++;
    stopwatch->loose[stopwatch->loose_count++] = buffer;
    return true;
}

/* The one device that runs ahead of the host, if all its work is on one queue. */
static Device *only_queue(const Runtime *runtime) {
    Device *found = NULL;
    for (Device *device = runtime->devices; device; device = device->next) {
        bool runs_ahead = device->queue && device->backend->stamp;
        if (device->stream_count || (found && runs_ahead))
            return NULL;
        found = runs_ahead ? device : found;
    }
    return found;
}

void stopwatch_reset(Stopwatch *stopwatch) {
    if (stopwatch->runtime->stopwatch == stopwatch)
        stopwatch->runtime->stopwatch = NULL;
    while (stopwatch->loose_count)
        buffer_release(stopwatch->loose[--stopwatch->loose_count]);
    if (stopwatch->device && stopwatch->stamp)
        stopwatch->device->backend->release_stamp(stopwatch->device->queue, stopwatch->stamp);
    stopwatch->stamp = NULL;
    stopwatch->has_overflowed = false;
}

bool stopwatch_start(Stopwatch *stopwatch, bool runs_loose, Error *error) {
    stopwatch_reset(stopwatch);
    if (!runtime_wait(stopwatch->runtime, error))
        return false;
    Device *device = stopwatch->device = only_queue(stopwatch->runtime);
    /* A driver may put off the stamp until there is more to do, and so miss the host's time. */
    if (device && (!(stopwatch->stamp = device->backend->stamp(device->queue, error)) ||
                   !device_wait(device, error)))
        return false;
    if (runs_loose)
        stopwatch->runtime->stopwatch = stopwatch;
    stopwatch->start = clock_seconds();
    return true;
}

bool stopwatch_stop(Stopwatch *stopwatch, Lap *lap, Error *error) {
    drop_used(stopwatch);
    *lap = (Lap){.had_loose = stopwatch->loose_count || stopwatch->has_overflowed};
    bool succeeded = run_loose(stopwatch, error);
    Device *device = stopwatch->device;
    Error ignored;
    Stamp *end = device && stopwatch->stamp && device == only_queue(stopwatch->runtime)
                     ? device->backend->stamp(device->queue, &ignored)
                     : NULL;
    succeeded = succeeded && runtime_wait(stopwatch->runtime, error);
    lap->seconds = clock_seconds() - stopwatch->start;
    if (end) {
        double seconds;
        lap->is_by_device = device->backend->seconds_between(device->queue, stopwatch->stamp, end,
                                                             &seconds, &ignored) &&
                            seconds > 0;
        lap->seconds = lap->is_by_device ? seconds : lap->seconds;
        device->backend->release_stamp(device->queue, end);
    }
    stopwatch_reset(stopwatch);
    return succeeded;
}
