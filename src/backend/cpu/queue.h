/* queue.h: the CPU's queues. The main one does its work at once, in the caller's thread, and each
 * side queue has a thread of its own. The functions are as in Backend. */
#ifndef LUAGPU_BACKEND_CPU_QUEUE_H
#define LUAGPU_BACKEND_CPU_QUEUE_H

#include "backend/backend.h"

Queue *cpu_open_queue(Hardware *device, Queue *main, Error *error);
void cpu_close_queue(Queue *queue);
bool cpu_wait(Queue *queue, Error *error);
Mark *cpu_mark(Queue *queue, Error *error);
MarkState cpu_poll(Mark *mark);
void cpu_await(Mark *mark);
void cpu_release_mark(Mark *mark);
bool cpu_follow(Queue *queue, Mark *mark, Error *error);
void cpu_cancel(Queue *queue);

extern Queue cpu_main_queue;

/* A task's own record starts with this. */
typedef struct Task {
    bool (*run)(struct Task *task, Interruption interruption, Error *error);
    /* The rest is the queue's. */
    struct Task *next;
    Queue *leader; /* it starts once this has got as far as `place` */
    uint64_t place;
} Task;

/* Takes a task from malloc, or NULL if that failed, and frees it afterwards. */
bool cpu_submit(Queue *side_queue, Task *task, Error *error);

#endif
