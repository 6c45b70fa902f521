/* thread.h: threads of our own, within the host's process. */
#ifndef LUAGPU_BASE_THREAD_H
#define LUAGPU_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

/* Starts a detached thread. It blocks every signal, so the host's reach the host's threads. */
static inline bool thread_start(void *(*run)(void *context), void *context) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, context) == 0;
    if (has_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

/* As pthread_cond_wait, but for at most `seconds`, which is below 1. */
static inline void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                  double seconds) {
    enum { NANOSECONDS = 1000 * 1000 * 1000 };
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    long nanoseconds = deadline.tv_nsec + (long)(seconds * NANOSECONDS);
    deadline =
        (struct timespec){deadline.tv_sec + nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}

#endif
