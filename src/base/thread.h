/* thread.h: threads of our own, within the host's process. */
#ifndef LUAGPU_BASE_THREAD_H
#define LUAGPU_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a detached thread. It blocks every signal, so the host's reach the host's threads. */
static inline bool thread_start(void *(*run)(void *unused)) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, NULL) == 0;
    if (has_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

#endif
