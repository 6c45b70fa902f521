#include "backend/cpu/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>

/* Waking the thread costs a launch more than all else that we do for it. So the first look may wait
 * for longer than a frame takes, and each frame of a game finds the thread's alarm already set. */
static const double FIRST_LOOK_SECONDS = 25e-3, TICK_SECONDS = 3e-3;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t needed;
    Watch *watches;
    bool has_started;
    double alarm;      /* when the thread will wake by itself, or 0 if it will not */
    double first_look; /* of the latest watch, which may have ended */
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
        double now = clock_seconds();
        double alarm = watchdog.watches ? now + TICK_SECONDS : watchdog.first_look;
        for (Watch *watch = watchdog.watches; watch; watch = watch->next) {
            inspect(watch, now);
            alarm = watch->halt ? alarm : fmin(alarm, watch->deadline);
        }
        watchdog.alarm = alarm > now ? alarm : 0;
        if (watchdog.alarm)
            condition_wait(&watchdog.needed, &watchdog.lock, alarm - now);
        else
            pthread_cond_wait(&watchdog.needed, &watchdog.lock);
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
    double now = clock_seconds();
    watch->deadline = launch->timeout ? now + launch->timeout : INFINITY;
    pthread_mutex_lock(&watchdog.lock);
    watchdog.has_started = watchdog.has_started || thread_start(keep_watch, NULL);
    watchdog.first_look = fmin(watch->deadline, now + FIRST_LOOK_SECONDS);
    bool must_wake = !watchdog.alarm || watchdog.first_look < watchdog.alarm;
    if (must_wake)
        watchdog.alarm = watchdog.first_look;
    if (watchdog.has_started) {
        watch->launch = launch;
        watch->next = watchdog.watches;
        watchdog.watches = watch;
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
