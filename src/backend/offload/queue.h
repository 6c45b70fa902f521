/* queue.h: a stream, and the buffers through which its kernels report. */
#ifndef LUAGPU_BACKEND_OFFLOAD_QUEUE_H
#define LUAGPU_BACKEND_OFFLOAD_QUEUE_H

#include "backend/offload/offload.h"

/* A text that was printed for a main queue and its side queues, which reports name by its ticket.
 */
typedef struct Reporter {
    struct Reporter *next, **link; /* in the main queue's list, from its build on */
    uint32_t ticket;
    const EmitResult *printed;
    uint64_t unheard_in; /* the main queue's `round` in which it last ran there, or 0 */
} Reporter;

/* The start of an EmitReport, which says whether the rest is worth reading. */
typedef struct {
    uint32_t claimed, stopped, output_words;
} Headline;

struct Queue {
    Accelerator *device;
    const Driver *driver;
    Stream *stream;
    Queue *main;                  /* itself, if it is one */
    Memory report, output, spill; /* each made when a kernel first needs it */
    uint32_t last_ticket;
    Reporter *reporters;
    uint64_t round;      /* from 1, and one more for each report that was read */
    bool expects_report; /* a reporter has run in this round */
    bool has_fault;      /* that has been read, but not yet raised */
    Error fault;

    Headline *headlines; /* pinned: MOST_MARKS of them, which marks take in turn */
    uint64_t mark_count;
    unsigned open_guards; /* for launches that no mark covers yet; see host_guard_defer */
};

/* False in a forked child, where the driver must not be called. `error` may be NULL. */
bool accelerator_is_usable(const Accelerator *device, Error *error);

/* Makes the buffer that an argument of this kind stands for, if there is one. */
bool queue_provide(Queue *queue, EmitArgumentKind kind, Error *error);

/* Gives a reporter its ticket. */
void queue_add_reporter(Queue *main, Reporter *reporter, const EmitResult *printed);

/* Notes that `reporter` is about to run. */
void queue_expect_report(Queue *queue, Reporter *reporter);

/* Waits, writes the kernels' output, and keeps their fault for the next call that waits. */
bool queue_read_report(Queue *queue, Error *error);

/* Keeps an error for the next call that waits, unless there is one already. */
void queue_keep_error(Queue *queue, const Error *error);

/* Call it before a reporter goes, so that what it has to say on the main queue is still heard. */
void queue_forget(Queue *main, Reporter *reporter);

#endif
