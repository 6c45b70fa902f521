/* queue.h: a stream, and the buffers through which its kernels report. */
#ifndef LUAGPU_BACKEND_OFFLOAD_QUEUE_H
#define LUAGPU_BACKEND_OFFLOAD_QUEUE_H

#include "backend/offload/offload.h"

/* A text that was printed for a queue, which reports name by its ticket. */
typedef struct Reporter {
    struct Reporter *next;
    uint32_t ticket;
    const EmitResult *printed;
    bool is_unheard; /* it is in the queue's list: it has run since the last report was read */
} Reporter;

struct Queue {
    Accelerator *device;
    const Driver *driver;
    Stream *stream;
    Memory report, output, spill; /* each made when a kernel first needs it */
    uint32_t last_ticket;
    Reporter *unheard;
    bool has_fault; /* that has been read, but not yet raised */
    Error fault;
};

/* False in a forked child, where the driver must not be called. `error` may be NULL. */
bool accelerator_is_usable(const Accelerator *device, Error *error);

/* Makes the buffer that an argument of this kind stands for, if there is one. */
bool queue_provide(Queue *queue, EmitArgumentKind kind, Error *error);

/* Notes that `reporter` is about to run. */
void queue_expect_report(Queue *queue, Reporter *reporter);

/* Waits, writes the kernels' output, and keeps their fault for the next call that waits. */
bool queue_read_report(Queue *queue, Error *error);

/* Call it before a reporter goes, so that what it has to say is still heard. */
void queue_forget(Queue *queue, Reporter *reporter);

#endif
