/* mark.c: places in a queue. Each comes with a copy of the report's headline as it stood there, so
 * that polling can tell of a fault without waiting for the work behind it. */
#include "backend/offload/host.h"
#include "backend/offload/queue.h"

#include <stdlib.h>

_Static_assert(offsetof(EmitReport, output_words) == offsetof(Headline, output_words),
               "a headline is the start of a report");

struct Mark {
    Queue *queue;
    void *event;
    const Headline *headline; /* NULL when there was nothing to report */
    uint64_t round;
    unsigned open_guards;
    MarkState state;
};

static bool fetch_headline(Queue *queue, Mark *mark, Error *error) {
    if (!queue->headlines)
        queue->headlines = offload_pin(queue, MOST_MARKS * sizeof(Headline), error);
    if (!queue->headlines)
        return false;
    Headline *headline = &queue->headlines[queue->mark_count % MOST_MARKS];
    mark->headline = headline;
    return offload_fetch(queue, headline, (Binding){queue->report, 0, sizeof *headline}, error);
}

Mark *offload_mark(Queue *queue, Error *error) {
    Mark *mark = malloc(sizeof *mark);
    if (!mark) {
        error_no_memory(error);
        return NULL;
    }
    *mark = (Mark){.queue = queue, .round = queue->round, .open_guards = queue->open_guards};
    if (!accelerator_is_usable(queue->device, error) ||
        (queue->expects_report && !fetch_headline(queue, mark, error)) ||
        !(mark->event = queue->driver->record(queue->stream, false, error))) {
        free(mark);
        return NULL;
    }
    queue->open_guards = 0;
    queue->mark_count++;
    return mark;
}

static MarkState query(Mark *mark, bool waits) {
    Queue *queue = mark->queue;
    Error error;
    bool is_reached;
    if (!accelerator_is_usable(queue->device, NULL))
        return MARK_FAILED;
    if (!queue->driver->query(queue->stream, mark->event, waits, &is_reached, &error)) {
        queue_keep_error(queue, &error);
        /* The caller will take it that the memory is no longer in use. */
        queue->driver->finish(queue->stream, &error);
        return MARK_FAILED;
    }
    if (!is_reached)
        return MARK_PENDING;
    host_guards_close(&mark->open_guards);
    if (!mark->headline || mark->round != queue->round)
        return MARK_REACHED;
    return mark->headline->claimed        ? MARK_FAILED
           : mark->headline->output_words ? MARK_PRINTED
                                          : MARK_REACHED;
}

MarkState offload_poll(Mark *mark) {
    if (mark->state == MARK_PENDING)
        mark->state = query(mark, false);
    return mark->state;
}

void offload_await(Mark *mark) {
    if (mark->state == MARK_PENDING)
        mark->state = query(mark, true);
}

void offload_release_mark(Mark *mark) {
    Queue *queue = mark->queue;
    if (accelerator_is_usable(queue->device, NULL)) {
        queue->driver->forget(queue->stream, mark->event);
        host_guards_close(&mark->open_guards);
    }
    free(mark);
}

bool offload_follow(Queue *queue, Mark *mark, Error *error) {
    return accelerator_is_usable(queue->device, error) &&
           queue->driver->follow(queue->stream, mark->event, error);
}

Stamp *offload_stamp(Queue *queue, Error *error) {
    return accelerator_is_usable(queue->device, error)
               ? queue->driver->record(queue->stream, true, error)
               : NULL;
}

bool offload_seconds_between(Queue *queue, Stamp *from, Stamp *to, double *seconds, Error *error) {
    const Driver *driver = queue->driver;
    bool is_reached;
    return accelerator_is_usable(queue->device, error) &&
           driver->query(queue->stream, from, true, &is_reached, error) &&
           driver->query(queue->stream, to, true, &is_reached, error) &&
           driver->elapsed(queue->stream, from, to, seconds, error);
}

void offload_release_stamp(Queue *queue, Stamp *stamp) {
    if (accelerator_is_usable(queue->device, NULL))
        queue->driver->forget(queue->stream, stamp);
}
