/* Runs a launch's batches, on as many threads as it is worth. */
#include "backend/cpu/interpreter/sanitizer.h"
#include "backend/cpu/pool.h"
#include "backend/cpu/run.h"
#include "backend/cpu/watchdog.h"
#include "base/clock.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Less work than this is done sooner than another thread could join in. */
static const double WORTH_SHARING_SECONDS = 15e-6;

enum {
    CHUNKS_PER_THREAD = 8, /* of what is left, so chunks shrink toward the end */
    TIMED_EVERY = 32,
    MOST_UNWATCHED_OPS = 10000, /* without loops, so few dispatches take a few milliseconds */
    MAX_KEPT_FRAME = 256 << 10,
    CROWDED_BYTES = 64 << 10,
    CACHE_BYTES = 32 << 20, /* virtual machines report a whole socket's, so we do not ask */
};

static const uint64_t NO_FAULT = UINT64_MAX;

typedef struct {
    Runner *runner;
    const Launch *launch;
    size_t shared_size;
    uint64_t counts[3], total; /* of batches */
    uint32_t threads;
    bool streams, locks_atomics;
    const Frame *timed_frame; /* the caller's, while the tier wants to know the time spent */
    double timed_since;
    uint32_t time_weight; /* how many launches a timed one stands for */
    Watch watch;
    _Alignas(CACHE_LINE) _Atomic uint64_t next;
    /* Earlier batches still run, so the fault that is reported does not depend on timing. */
    _Alignas(CACHE_LINE) _Atomic uint64_t first_fault;
    _Alignas(CACHE_LINE) atomic_bool atomics_lock;
} Job;

static bool outgrows_caches(const Code *code, const Launch *launch) {
    uint64_t bytes = 0;
    LIST_EACH (object, &code->kernel->objects)
        if ((*object)->space == IR_SPACE_GLOBAL)
            bytes += launch->bindings[(*object)->binding].size;
    return bytes >= CACHE_BYTES;
}

/* Cores that update a small table side by side spend their time passing its lines around. */
static bool has_crowded_atomics(const Code *code, const Launch *launch) {
    LIST_EACH (object, &code->kernel->objects)
        if ((*object)->space == IR_SPACE_GLOBAL && (*object)->has_atomics &&
            launch->bindings[(*object)->binding].size > CROWDED_BYTES)
            return false;
    return true;
}

/* NULL when there is no memory. */
static Frame *take_seat(Job *job, uint32_t number) {
    const Code *code = job->runner->code;
    Seat *seat = &job->runner->seats[number];
    if (!seat->frame || seat->shared_size < job->shared_size) {
        free(seat->frame);
        *seat = (Seat){frame_create(code, job->shared_size), job->shared_size};
        if (code->frame_size + job->shared_size <= MAX_KEPT_FRAME)
            launch_note_built(job->launch, code->frame_size + job->shared_size);
    }
    if (seat->frame) {
        seat->frame->halt = &job->watch.halt;
        frame_begin_launch(seat->frame, code, job->launch, (char *)seat->frame + code->frame_size);
        seat->frame->is_alone = number == 0;
        seat->frame->streams = job->streams;
        seat->frame->atomics_lock = job->locks_atomics ? &job->atomics_lock : NULL;
    }
    return seat->frame;
}

static void note_fault(Job *job, uint64_t batch) {
    uint64_t known = job->first_fault;
    while (batch < known && !atomic_compare_exchange_weak(&job->first_fault, &known, batch))
        continue;
}

static void report_time(Job *job) {
    Runner *runner = job->runner;
    double now = clock_seconds();
    tier_add_time(&runner->tier, runner->code, job->timed_frame, job->launch,
                  (now - job->timed_since) * job->time_weight);
    job->timed_since = now;
}

/* Lets a long launch start its own compile. Reading the clock costs as much as a light batch. */
static void keep_time(Job *job, uint64_t batch) {
    Runner *runner = job->runner;
    if ((runner->has_loops || batch % TIMED_EVERY == 0) &&
        tier_is_watching(&runner->tier, runner->code, job->launch))
        report_time(job);
}

/* False once there is no point in going on. */
static bool run_batches(Job *job, Frame *frame, uint64_t first, uint64_t end) {
    const Code *code = job->runner->code;
    const uint32_t *size = code->shape.size;
    uint64_t origin[3] = {0};
    for (uint64_t axis = 0, rest = first; rest; rest /= job->counts[axis++])
        origin[axis] = rest % job->counts[axis] * size[axis];
    for (uint64_t batch = first; batch < end; batch++) {
        if (atomic_load_explicit(&job->first_fault, memory_order_relaxed) < batch)
            return false;
        frame_begin_batch(frame, code, job->launch, origin);
        if (frame->trace)
            trace_begin_block(frame->trace, frame);
        tier_run_batch(&job->runner->tier, code, frame);
        if (job->watch.halt)
            return false;
        if (frame->state == FRAME_FAULTED) {
            frame->fault_batch = batch;
            note_fault(job, batch);
            return false;
        }
        if (frame == job->timed_frame)
            keep_time(job, batch);
        for (int axis = 0; axis < 3; origin[axis++] = 0)
            if ((origin[axis] += size[axis]) < job->counts[axis] * size[axis])
                break;
    }
    return true;
}

/* Returns how many batches it took. */
static uint64_t work(Job *job, Frame *frame) {
    uint64_t taken = 0;
    for (;;) {
        uint64_t first = job->next, count;
        do {
            if (first >= job->total)
                return taken;
            count = job->launch->static_schedule
                        ? (job->total + job->threads - 1) / job->threads
                        : (job->total - first) / (CHUNKS_PER_THREAD * job->threads) + 1;
            count = count < job->total - first ? count : job->total - first;
        } while (!atomic_compare_exchange_weak(&job->next, &first, first + count));
        taken += count;
        if (!run_batches(job, frame, first, first + count))
            return taken;
    }
}

static void help(void *context, uint32_t seat) {
    Frame *frame = take_seat(context, seat);
    if (frame)
        work(context, frame);
    /* Streaming stores are ordered by nothing less. */
    atomic_thread_fence(memory_order_seq_cst);
}

static bool is_worth_sharing(const Job *job) {
    return job->runner->batch_seconds * (double)(job->total - job->next) > WORTH_SHARING_SECONDS;
}

/* Reading the clock would be much of such a launch, so only some are timed. */
static bool is_brief(const Job *job) {
    const Runner *runner = job->runner;
    double seconds = runner->batch_seconds * (double)job->total;
    return !runner->has_loops &&
           (job->total == 1 || (seconds > 0 && 2 * seconds < WORTH_SHARING_SECONDS));
}

/* How long a batch takes is learnt from the last launch or, failing that, from the first batch. */
static void share_out(Job *job, Frame *frame) {
    Runner *runner = job->runner;
    double start = clock_seconds();
    uint64_t taken = 0;
    if (!is_worth_sharing(job)) {
        job->next = taken = 1;
        if (!run_batches(job, frame, 0, 1))
            return;
        runner->batch_seconds = clock_seconds() - start;
    }
    bool is_shared = is_worth_sharing(job) && pool_invite(help, job, job->threads - 1);
    frame->is_alone = !is_shared;
    taken += work(job, frame);
    if (taken)
        runner->batch_seconds = (clock_seconds() - start) / (double)taken;
    if (is_shared)
        pool_dismiss();
}

static bool run_sanitized_batches(Job *job, Frame *frame, Error *error) {
    Sanitizer *sanitizer = sanitizer_create(job->runner->code, frame);
    frame->trace = sanitizer ? trace_create(sanitizer) : NULL;
    if (frame->trace)
        run_batches(job, frame, 0, job->total);
    bool is_clean = frame->trace ? sanitizer_is_clean(sanitizer, error) : error_no_memory(error);
    free(frame->trace);
    sanitizer_destroy(sanitizer);
    return is_clean;
}

static bool add_seats(Runner *runner, uint32_t count) {
    Seat *seats = realloc(runner->seats, count * sizeof *seats);
    if (!seats)
        return false;
    runner->seats = seats;
    while (runner->seat_count < count)
        seats[runner->seat_count++] = (Seat){0};
    return true;
}

static bool report_first_fault(const Job *job, Error *error) {
    const Seat *seat = job->runner->seats;
    while (!seat->frame || seat->frame->state != FRAME_FAULTED ||
           seat->frame->fault_batch != job->first_fault)
        seat++;
    return frame_report(seat->frame, job->runner->code, error);
}

static void release_seats(Runner *runner) {
    for (uint32_t i = 0; i < runner->seat_count; i++)
        free(runner->seats[i].frame);
    free(runner->seats);
    runner->seats = NULL;
    runner->seat_count = 0;
}

void runner_release(Runner *runner) {
    release_seats(runner);
    tier_release(&runner->tier);
}

bool runner_prepare(Runner *runner, const Launch *launch, Error *error) {
    const Code *code = runner->code;
    Job job = {.runner = runner, .launch = launch, .shared_size = code_shared_size(code, launch)};
    const Frame *frame = runner->seat_count || add_seats(runner, 1) ? take_seat(&job, 0) : NULL;
    bool succeeded = frame ? tier_begin_launch(&runner->tier, code, frame, launch, error)
                           : error_no_memory(error);
    if (succeeded && tier_is_watching(&runner->tier, code, launch))
        tier_add_time(&runner->tier, code, frame, launch, INFINITY);
    release_seats(runner);
    return succeeded;
}

static bool count_batches(Job *job, Error *error) {
    job->total = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t extent = launch_extent(job->launch, axis);
        uint64_t size = job->runner->code->shape.size[axis];
        job->counts[axis] = extent <= size ? 1 : (extent + size - 1) / size;
        if (__builtin_mul_overflow(job->total, job->counts[axis], &job->total) ||
            job->total > INT64_MAX)
            return error_set(error, ERROR_USAGE, "the launch has more than 2^63 threads");
    }
    return true;
}

/* False if the sanitizer stopped it. */
static bool run_job(Job *job, Frame *frame, Error *error) {
    Runner *runner = job->runner;
    if (runner->code->kernel->sanitized)
        return run_sanitized_batches(job, frame, error);
    job->time_weight = is_brief(job) ? TIMED_EVERY : 1;
    bool is_sampled = job->time_weight == 1 || ++runner->brief_launches % TIMED_EVERY == 0;
    if (is_sampled && tier_is_watching(&runner->tier, runner->code, job->launch)) {
        job->timed_frame = frame;
        job->timed_since = clock_seconds();
    }
    if (job->threads > 1 && is_sampled)
        share_out(job, frame);
    else
        run_batches(job, frame, 0, job->total);
    return true;
}

bool run_in_parallel(Runner *runner, const Launch *launch, Error *error) {
    const Code *code = runner->code;
    Job job = {.runner = runner,
               .launch = launch,
               .shared_size = code_shared_size(code, launch),
               .streams = outgrows_caches(code, launch),
               .first_fault = NO_FAULT};
    if (!count_batches(&job, error))
        return false;
    job.threads = job.total < launch->threads ? (uint32_t)job.total : launch->threads;
    job.locks_atomics = job.threads > 1 && has_crowded_atomics(code, launch);
    bool has_seats = runner->seat_count >= job.threads || add_seats(runner, job.threads);
    Frame *frame = has_seats ? take_seat(&job, 0) : NULL;
    if (!frame)
        return error_no_memory(error);
    bool may_last = runner->has_loops || job.total > MOST_UNWATCHED_OPS / code->op_count;
    if (!tier_begin_launch(&runner->tier, code, frame, launch, error) ||
        (may_last && !watch_begin(&job.watch, launch, error)))
        return false;
    bool is_clean = run_job(&job, frame, error);
    bool succeeded = watch_end(&job.watch, code->kernel->name, error) && is_clean &&
                     (job.first_fault == NO_FAULT || report_first_fault(&job, error));
    if (job.timed_frame && !job.watch.halt && tier_is_watching(&runner->tier, code, launch))
        report_time(&job);
    if (!succeeded || code->frame_size + job.shared_size > MAX_KEPT_FRAME)
        release_seats(runner);
    return succeeded;
}
