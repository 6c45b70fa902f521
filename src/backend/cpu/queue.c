#include "backend/cpu/queue.h"

#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

/* How long a caller waits before it may look for Ctrl-C. */
static const double AWAIT_SECONDS = 5e-3;

/* Tasks are numbered from 1, and a place is how many came before it. */
struct Queue {
    Queue *next;
    unsigned users; /* its owner, its thread, and the tasks that follow it */
    bool has_thread, is_closed;
    pthread_cond_t has_work;
    Task *first, **end;
    uint64_t given;
    _Atomic uint64_t done;
    _Atomic uint64_t cancelled; /* the last task that is not to run */
    _Atomic uint64_t failed;    /* the first task since the last wait that did, or 0 */
    Error failure;
};

struct Mark {
    Queue *queue;
    uint64_t place;
};

Queue cpu_main_queue;

/* The lock guards all side queues, so that a fork finds every one of them whole. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t progress;
    Queue *queues;
} all = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = PTHREAD_COND_INITIALIZER};

static void lock(void) {
    pthread_mutex_lock(&all.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&all.lock);
}

static void drop_user(Queue *queue) {
    if (--queue->users)
        return;
    Queue **link = &all.queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_cond_destroy(&queue->has_work);
    free(queue);
}

static void finish_first(Queue *queue, const Error *failure) {
    Task *task = queue->first;
    queue->first = task->next;
    if (!queue->first)
        queue->end = &queue->first;
    if (task->leader)
        drop_user(task->leader);
    free(task);
    if (failure && !queue->failed) {
        queue->failure = *failure;
        queue->failed = queue->done + 1;
    }
    queue->done++;
    pthread_cond_broadcast(&all.progress);
}

static bool is_cancelled(void *context) {
    Queue *queue = context;
    return queue->done < queue->cancelled;
}

/* What was queued behind a runaway launch is likely to run away too. */
static void run_first(Queue *queue) {
    Task *task = queue->first;
    while (task->leader && task->leader->done < task->place)
        pthread_cond_wait(&all.progress, &all.lock);
    unlock();
    Error error;
    bool succeeded =
        !task->run ||
        (is_cancelled(queue) ? error_interrupted(&error)
                             : task->run(task, (Interruption){is_cancelled, queue}, &error));
    lock();
    if (!succeeded && error.kind == ERROR_TIMEOUT && task->next) {
        queue->cancelled = queue->given;
        error_set(&error, error.kind, "%s, and the work queued behind it was dropped",
                  error.message);
    }
    finish_first(queue, succeeded ? NULL : &error);
}

static void *serve(void *context) {
    Queue *queue = context;
    lock();
    while (!queue->is_closed) {
        if (queue->first)
            run_first(queue);
        else
            pthread_cond_wait(&queue->has_work, &all.lock);
    }
    drop_user(queue);
    unlock();
    return NULL;
}

/* A forked child has none of the threads, and may have half of a task's results. */
static void enter_child(void) {
    Error lost;
    error_set(&lost, ERROR_MISSING,
              "this process was forked while the stream had work, which only the parent finishes");
    pthread_cond_init(&all.progress, NULL);
    for (Queue *queue = all.queues; queue; queue = queue->next) {
        pthread_cond_init(&queue->has_work, NULL);
        queue->users += !queue->has_thread; /* so that each has one user to spare */
        queue->has_thread = false;
    }
    for (Queue *queue = all.queues; queue; queue = queue->next)
        while (queue->first)
            finish_first(queue, &lost);
    for (Queue *queue = all.queues, *next; queue; queue = next) {
        next = queue->next;
        drop_user(queue);
    }
    unlock();
}

static void watch_for_forks(void) {
    pthread_atfork(lock, unlock, enter_child);
}

Queue *cpu_open_queue(Hardware *device, Queue *main, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)device;
    if (!main)
        return &cpu_main_queue;
    pthread_once(&once, watch_for_forks);
    Queue *queue = malloc(sizeof *queue);
    if (!queue) {
        error_no_memory(error);
        return NULL;
    }
    lock();
    *queue = (Queue){
        .next = all.queues, .users = 1, .has_work = PTHREAD_COND_INITIALIZER, .end = &queue->first};
    all.queues = queue;
    unlock();
    return queue;
}

bool cpu_wait(Queue *queue, Error *error) {
    if (queue == &cpu_main_queue)
        return true;
    lock();
    while (queue->first)
        pthread_cond_wait(&all.progress, &all.lock);
    bool has_failed = atomic_exchange(&queue->failed, 0) != 0;
    if (has_failed)
        *error = queue->failure;
    unlock();
    return !has_failed;
}

void cpu_close_queue(Queue *queue) {
    if (queue == &cpu_main_queue)
        return;
    Error ignored;
    cpu_wait(queue, &ignored);
    lock();
    queue->is_closed = true;
    pthread_cond_signal(&queue->has_work);
    drop_user(queue);
    unlock();
}

bool cpu_submit(Queue *side_queue, Task *task, Error *error) {
    Queue *queue = side_queue;
    if (!task)
        return error_no_memory(error);
    lock();
    if (!queue->has_thread && !thread_start(serve, queue)) {
        unlock();
        free(task);
        return error_set(error, ERROR_DRIVER, "cannot start a thread for the stream");
    }
    queue->users += !queue->has_thread;
    queue->has_thread = true;
    if (task->leader)
        task->leader->users++;
    *queue->end = task;
    queue->end = &task->next;
    queue->given++;
    unlock();
    pthread_cond_signal(&queue->has_work);
    return true;
}

Mark *cpu_mark(Queue *queue, Error *error) {
    Mark *mark = malloc(sizeof *mark);
    if (mark)
        *mark = (Mark){queue, queue->given};
    else
        error_no_memory(error);
    return mark;
}

MarkState cpu_poll(Mark *mark) {
    if (mark->queue->done < mark->place)
        return MARK_PENDING;
    uint64_t failed = mark->queue->failed;
    return failed && failed <= mark->place ? MARK_FAILED : MARK_REACHED;
}

void cpu_await(Mark *mark) {
    lock();
    if (mark->queue->done < mark->place)
        condition_wait(&all.progress, &all.lock, AWAIT_SECONDS);
    unlock();
}

void cpu_release_mark(Mark *mark) {
    free(mark);
}

bool cpu_follow(Queue *queue, Mark *mark, Error *error) {
    Task *task = malloc(sizeof *task);
    if (task)
        *task = (Task){.leader = mark->queue, .place = mark->place};
    return cpu_submit(queue, task, error);
}

void cpu_cancel(Queue *queue) {
    lock();
    queue->cancelled = queue->given;
    unlock();
}
