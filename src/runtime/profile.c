#include "runtime/profile.h"

#include "base/clock.h"
#include "runtime/stream.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64, MOST_SPANS = 1 << 20, MOST_UNRESOLVED = 1024 };

void profile_start(Profile *profile, Runtime *runtime) {
    *profile = (Profile){.runtime = runtime, .start = clock_seconds()};
    runtime->profile = profile;
}

static void release(const Device *device, Stamp **stamp) {
    if (*stamp)
        device->backend->release_stamp(device->queue, *stamp);
    *stamp = NULL;
}

static bool measure(const Device *device, Stamp *from, Stamp *to, double *seconds) {
    Error ignored;
    return from && to &&
           device->backend->seconds_between(device->queue, from, to, seconds, &ignored);
}

static const Origin *origin_for(Profile *profile, Device *device) {
    for (size_t i = 0; i < profile->origin_count; i++)
        if (profile->origins[i].device == device)
            return &profile->origins[i];
    if (profile->origin_count == MOST_ORIGINS)
        return NULL;
    Error ignored;
    double none;
    Stamp *stamp = device->backend->stamp(device->queue, &ignored);
    measure(device, stamp, stamp, &none);
    profile->origins[profile->origin_count] =
        (Origin){device, stamp, clock_seconds() - profile->start};
    return &profile->origins[profile->origin_count++];
}

/* A span whose stamps say nothing keeps the time that the host took to queue it. */
static void resolve(Profile *profile) {
    for (; profile->resolved < profile->count; profile->resolved++) {
        Span *span = &profile->spans[profile->resolved];
        const Origin *origin = span->begin ? origin_for(profile, span->device) : NULL;
        double offset, seconds;
        if (origin && measure(span->device, origin->stamp, span->begin, &offset) &&
            measure(span->device, span->begin, span->end, &seconds)) {
            span->start = origin->time + offset;
            span->seconds = seconds;
        }
        release(span->device, &span->begin);
        release(span->device, &span->end);
    }
}

void profile_stop(Profile *profile) {
    if (profile->runtime->profile == profile)
        profile->runtime->profile = NULL;
    resolve(profile);
    for (size_t i = 0; i < profile->origin_count; i++)
        release(profile->origins[i].device, &profile->origins[i].stamp);
}

void profile_free(Profile *profile) {
    profile_stop(profile);
    free(profile->spans);
    *profile = (Profile){.runtime = profile->runtime};
}

static Span *add_span(Profile *profile, SpanKind kind, const char *name) {
    if (profile->count == profile->capacity) {
        size_t capacity = profile->capacity ? 2 * profile->capacity : FIRST_CAPACITY;
        uint64_t limit = profile->runtime->settings.limits.memory;
        bool is_allowed = capacity <= MOST_SPANS && (!limit || capacity * sizeof(Span) <= limit);
        Span *spans = is_allowed ? realloc(profile->spans, capacity * sizeof *spans) : NULL;
        if (!spans) {
            profile->dropped++;
            return NULL;
        }
        profile->spans = spans;
        profile->capacity = capacity;
    }
    Span *span = &profile->spans[profile->count++];
    *span = (Span){.kind = kind};
    snprintf(span->name, sizeof span->name, "%s", name);
    return span;
}

void profile_compiled(Runtime *runtime, const char *name, double start, double seconds) {
    Span *span = runtime->profile ? add_span(runtime->profile, SPAN_COMPILE, name) : NULL;
    if (span) {
        span->start = start - runtime->profile->start;
        span->seconds = seconds;
    }
}

static Stamp *stamp_on(const Device *device, const Stream *stream) {
    Error ignored;
    return device->backend->stamp
               ? device->backend->stamp(stream ? stream->queue : device->queue, &ignored)
               : NULL;
}

void profile_begin_span(Device *device, Stream *stream, SpanKind kind, const char *name,
                        uint64_t bytes) {
    Profile *profile = device->runtime->profile;
    if (profile->count - profile->resolved >= MOST_UNRESOLVED)
        resolve(profile);
    Span *span = add_span(profile, kind, name);
    profile->is_in_span = span != NULL;
    if (!span)
        return;
    if (device->backend->stamp)
        origin_for(profile, device);
    span->bytes = bytes;
    span->device = device;
    span->stream = stream == device->main_stream ? NULL : stream;
    span->begin = stamp_on(device, stream);
    span->start = clock_seconds() - profile->start;
    profile->compiling_before = compiling_seconds;
}

void profile_note_given(Device *device, Stream *stream) {
    Profile *profile = device->runtime->profile;
    if (profile->is_in_span)
        profile->spans[profile->count - 1].end = stamp_on(device, stream);
}

void profile_end_span(Device *device, Stream *stream) {
    Profile *profile = device->runtime->profile;
    if (!profile->is_in_span)
        return;
    if (device->backend->host_memory && stream && stream->newest)
        device->backend->await(stream->newest->mark);
    Span *span = &profile->spans[profile->count - 1];
    Span whole = *span;
    double compiling = compiling_seconds - profile->compiling_before;
    span->start += compiling;
    span->seconds = clock_seconds() - profile->start - span->start;
    if (compiling > 0)
        profile_compiled(device->runtime, whole.name, profile->start + whole.start, compiling);
}
