#include "backend/cpu/pool.h"

#include "backend/cpu/float_mode.h"
#include "base/clock.h"
#include "base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Waking a thread takes tens of microseconds, so a worker stays awake a little for the next
 * launch, and so does a caller for its last workers. */
static const double SPIN_SECONDS = 200e-6;

/* `attendance` holds the seats on offer in its low half, and the workers at work above that. */
static const uint64_t ONE_AT_WORK = (uint64_t)1 << 32;

static struct {
    atomic_flag in_use;
    uint32_t workers; /* these four belong to the pool's user */
    PoolWork *work;
    void *context;
    int caller_core;

    _Atomic uint64_t attendance;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} pool = {.in_use = ATOMIC_FLAG_INIT,
          .lock = PTHREAD_MUTEX_INITIALIZER,
          .changed = PTHREAD_COND_INITIALIZER};

static bool has_seats(uint64_t attendance) {
    return (uint32_t)attendance != 0;
}

static bool is_empty(uint64_t attendance) {
    return attendance == 0;
}

static void wait_until(bool (*holds)(uint64_t attendance), bool gives_way) {
    if (holds(pool.attendance))
        return;
    for (double end = clock_seconds() + SPIN_SECONDS; clock_seconds() < end;) {
        if (holds(pool.attendance))
            return;
        if (gives_way)
            sched_yield();
    }
    pthread_mutex_lock(&pool.lock);
    pool.sleepers++;
    while (!holds(pool.attendance))
        pthread_cond_wait(&pool.changed, &pool.lock);
    pool.sleepers--;
    pthread_mutex_unlock(&pool.lock);
}

static void wake_sleepers(void) {
    if (!pool.sleepers)
        return;
    pthread_mutex_lock(&pool.lock);
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
}

#ifdef __linux__
static int current_core(void) {
    return sched_getcpu();
}

/* Linux may wake a thread on its waker's core and leave it there for milliseconds. */
static void leave_core(int core) {
    cpu_set_t allowed, others;
    if (core < 0 || current_core() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
static int current_core(void) {
    return -1;
}

static void leave_core(int core) {
    (void)core;
}
#endif

static void *serve(void *unused) {
    (void)unused;
    float_mode_enter();
    for (;;) {
        wait_until(has_seats, true);
        uint64_t seen = pool.attendance;
        if (!has_seats(seen) ||
            !atomic_compare_exchange_weak(&pool.attendance, &seen, seen - 1 + ONE_AT_WORK))
            continue;
        leave_core(pool.caller_core);
        pool.work(pool.context, (uint32_t)seen);
        if (atomic_fetch_sub(&pool.attendance, ONE_AT_WORK) == ONE_AT_WORK)
            wake_sleepers();
    }
    return NULL;
}

/* A forked child has none of its parent's threads. */
static void forget_workers(void) {
    pool.workers = 0;
    pool.attendance = 0;
    pool.sleepers = 0;
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.changed, NULL);
    atomic_flag_clear(&pool.in_use);
}

static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

static void hire(uint32_t workers) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    while (pool.workers < workers && thread_start(serve, NULL))
        pool.workers++;
}

bool pool_invite(PoolWork *work, void *context, uint32_t helpers) {
    if (atomic_flag_test_and_set(&pool.in_use))
        return false;
    pool.work = work;
    pool.context = context;
    pool.caller_core = current_core();
    bool were_asleep = pool.sleepers || pool.workers < helpers;
    pool.attendance = helpers;
    if (pool.workers < helpers)
        hire(helpers);
    wake_sleepers();
    /* A worker that was woken on this core needs a moment there to move itself. */
    if (were_asleep)
        sched_yield();
    return true;
}

void pool_dismiss(void) {
    atomic_fetch_and(&pool.attendance, ~(ONE_AT_WORK - 1));
    /* On a busy machine, giving way would cost the caller a whole time slice. */
    wait_until(is_empty, false);
    atomic_flag_clear(&pool.in_use);
}
