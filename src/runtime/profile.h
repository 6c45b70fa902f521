/* profile.h: a record of each launch, copy and compilation, while runtime->profile is set.
 *
 * A device that runs ahead is timed by stamps, which are read later, so it still runs ahead. Work
 * on a stream of the host's is waited for. A failure here only loses the measurement. */
#ifndef LUAGPU_RUNTIME_PROFILE_H
#define LUAGPU_RUNTIME_PROFILE_H

#include "runtime/runtime.h"

typedef enum { SPAN_KERNEL, SPAN_COPY, SPAN_COMPILE } SpanKind;

typedef struct {
    SpanKind kind;
    char name[100];
    uint64_t bytes;
    Device *device;        /* NULL for compiling */
    const void *stream;    /* only an identity; NULL for the main queue */
    double start, seconds; /* from the start of the profile */
    Stamp *begin, *end;
} Span;

enum { MOST_ORIGINS = 64 };

/* A stamp whose time the host knows. */
typedef struct {
    Device *device;
    Stamp *stamp;
    double time;
} Origin;

/* It must not move. */
typedef struct Profile {
    Runtime *runtime;
    double start;
    Span *spans;
    size_t count, capacity, resolved, dropped;
    bool is_in_span;
    double compiling_before; /* compiling_seconds, when that span began */
    Origin origins[MOST_ORIGINS];
    size_t origin_count;
} Profile;

void profile_start(Profile *profile, Runtime *runtime);

/* Afterwards the spans have their times. It may be called again, as may the next. */
void profile_stop(Profile *profile);
void profile_free(Profile *profile);

/* `start` is by clock_seconds. It does nothing without a profile. */
void profile_compiled(Runtime *runtime, const char *name, double start, double seconds);

/* These go before a call of the back end's, after it, and after its stream has the step. `stream`
 * is NULL for the main queue. */
void profile_begin_span(Device *device, Stream *stream, SpanKind kind, const char *name,
                        uint64_t bytes);
void profile_note_given(Device *device, Stream *stream);
void profile_end_span(Device *device, Stream *stream);

#endif
