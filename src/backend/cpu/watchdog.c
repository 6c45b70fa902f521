#include "backend/cpu/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>

enum { TICK_NANOSECONDS = 3 * 1000 * 1000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t needed;
    Watch *watches;
    bool has_started, is_asleep;
    bool was_needed; /* since the last tick, so that a run of short launches wakes it only once */
} watchdog = {.lock = PTHREAD_MUTEX_INITIALIZER, .needed = PTHREAD_COND_INITIALIZER};

static void inspect(Watch *watch, double now) {
    if (watch->halt)
        return;
    bool is_interrupted = interruption_is_due(watch->launch->interruption);
    watch->is_overdue = !is_interrupted && now >= watch->deadline;
    if (is_interrupted || watch->is_overdue)
        watch->halt = true;
}

static void *keep_watch(void *unused) {
    pthread_mutex_lock(&watchdog.lock);
    for (;;) {
        watchdog.is_asleep = !watchdog.watches && !watchdog.was_needed;
        while (watchdog.is_asleep)
            pthread_cond_wait(&watchdog.needed, &watchdog.lock);
        watchdog.was_needed = false;
        pthread_mutex_unlock(&watchdog.lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&watchdog.lock);
        double now = clock_seconds();
        for (Watch *watch = watchdog.watches; watch; watch = watch->next)
            inspect(watch, now);
    }
    return unused;
}

/* A forked child has neither the thread nor the launches. */
static void enter_child(void) {
    watchdog = (__typeof__(watchdog)){.lock = PTHREAD_MUTEX_INITIALIZER,
                                      .needed = PTHREAD_COND_INITIALIZER};
}

static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

bool watch_begin(Watch *watch, const Launch *launch, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!launch->timeout && !launch->interruption.is_due)
        return true;
    pthread_once(&once, watch_for_forks);
    watch->deadline = launch->timeout ? clock_seconds() + launch->timeout : INFINITY;
    pthread_mutex_lock(&watchdog.lock);
    watchdog.has_started = watchdog.has_started || thread_start(keep_watch, NULL);
    bool must_wake = watchdog.is_asleep;
    if (watchdog.has_started) {
        watch->launch = launch;
        watch->next = watchdog.watches;
        watchdog.watches = watch;
        watchdog.was_needed = true;
        watchdog.is_asleep = false;
    }
    pthread_mutex_unlock(&watchdog.lock);
    if (must_wake)
        pthread_cond_signal(&watchdog.needed);
    return watch->launch || !launch->timeout ||
           error_set(error, ERROR_DRIVER, "cannot start a thread to keep the launch's timeout");
}

bool watch_end(Watch *watch, const char *kernel, Error *error) {
    if (!watch->launch)
        return true;
    pthread_mutex_lock(&watchdog.lock);
    Watch **link = &watchdog.watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    pthread_mutex_unlock(&watchdog.lock);
    if (!watch->halt)
        return true;
    return watch->is_overdue ? error_timed_out(error, kernel, watch->launch->timeout)
                             : error_interrupted(error);
}
