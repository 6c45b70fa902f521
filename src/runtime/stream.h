/* stream.h: lines of work that run beside the caller, and the steps that are under way on them.
 *
 * A step holds all that its work uses until it is retired. That happens in order, once the device
 * has got past it and what it had to say has been heard. So a fault keeps its step, and every step
 * that depends on it, until a call that waits for one of them has raised it. */
#ifndef LUAGPU_RUNTIME_STREAM_H
#define LUAGPU_RUNTIME_STREAM_H

#include "runtime/module.h"

typedef struct Step Step;

/* One step's use of one piece of memory. */
typedef struct {
    Ring link; /* in usage->uses, until a later use that waits for it stands in for it */
    Usage *usage;
    Step *step;
    bool writes;
} Use;

/* Pinned memory that a copy passes through. */
typedef struct Staging {
    struct Staging *next; /* while idle */
    void *bytes;
    size_t capacity;
} Staging;

struct Step {
    size_t references; /* its stream's until it is retired, events', and later steps' */
    Stream *stream;    /* NULL once it is retired */
    Step *next;
    uint64_t serial; /* within its stream */
    Mark *mark;
    Step *leader; /* what it waits for on another stream, or NULL */
    Module *module;
    Staging *staging;
    void *landing; /* where the staged bytes are still to go, or NULL */
    size_t landing_size;
    bool prints;
    size_t use_count;
    Use uses[];
};

/* While a device other than the host has streams, its main queue is one too. */
struct Stream {
    Ring link; /* in runtime->streams */
    Device *device;
    Queue *queue;
    Step *oldest, *newest;
    size_t step_count;
    uint64_t last_serial, last_heard;
    bool is_released; /* it is closed, or handed out again, once it is idle */
    Step *wanted;     /* scratch, for work.c */
};

/* The body may close `stream`. */
#define EACH_STREAM(stream, runtime)                                                           \
    for (Ring *link_ = (runtime)->streams.next, *next_; link_ != &(runtime)->streams;          \
         link_ = next_)                                                                        \
        for (Stream *stream = (next_ = link_->next, RING_MEMBER(link_, Stream, link)); stream; \
             stream = NULL)

Stream *stream_open(Device *device, Error *error);

/* Its work goes on. Accepts NULL, and never blocks. */
void stream_release(Stream *stream);

/* Adds a step that only waits for `leader`. For another device's step, the caller waits instead. */
bool stream_follow(Stream *stream, Step *leader, Error *error);

/* Waits for the stream's oldest work if it has as much as it can hold. */
bool stream_make_room(Stream *stream, Error *error);

/* A step that belongs to nothing yet, with room for that many uses. */
Step *step_create(size_t most_uses, Error *error);

/* Takes a step whose work has just been given to the stream's queue, or has failed to be. If no
 * mark can be made it waits, so that nothing is in use that no step holds. */
bool stream_add(Stream *stream, Step *step, bool was_given, Error *error);

/* These accept NULL, for no work. */
Step *step_retain(Step *step);
void step_release(Step *step);
bool step_is_done(Step *step);
/* Raises the faults of all that the step depends on. */
bool step_wait(Step *step, Error *error);

/* Whether the step would have to be waited for, or has a fault to raise. */
static inline bool step_is_retired(const Step *step) {
    return !step || !step->stream;
}

/* Retires what it can, without waiting. */
void streams_reap(Runtime *runtime);

/* Polls the device's main queue and, if asked, its other streams. */
bool streams_are_done(Device *device, bool with_side_streams);

/* Waits for all of the streams on a device. */
bool streams_wait(Runtime *runtime, const Device *device, Error *error);

/* Waits until no device will touch the memory again, and leaves any fault to be raised later. Given
 * NULL, it waits for all memory whose buffer has been released. */
void streams_leave(Runtime *runtime, const Usage *usage);

/* Takes over a module that is due to be destroyed, if that would now wait for a device. */
bool streams_keep(Module *module);

/* Finishes the work whose results can be seen from outside, stops the rest where it can, and closes
 * every stream. */
void streams_close(Runtime *runtime);

/* For a step's `staging`. */
Staging *staging_take(Device *device, size_t size, Error *error);

#endif
