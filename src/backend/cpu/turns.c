/* A thread that spins on a lock or a flag would keep the other lanes of its batch from ever
 * releasing it. So here each thread has a frame of its own, and gives way at every barrier, warp's
 * operation and turn of a loop. Another block joins when those that are running get nowhere. */
#include "backend/cpu/interpreter/sanitizer.h"
#include "backend/cpu/run.h"
#include "backend/cpu/watchdog.h"

#include <stdlib.h>

enum { PATIENT_ROUNDS = 64, MAX_RESIDENT_BYTES = 256 << 20 };

typedef struct {
    Frame *frame;
    const Op *next; /* NULL once it has finished */
} Thread;

typedef struct Block {
    struct Block *next;
    char *shared;
    BlockTrace *trace;
    uint32_t unfinished;
    Thread threads[];
} Block;

typedef struct {
    const Code *code;
    const Launch *launch;
    Error *error;
    uint32_t block_threads;
    Block *resident;
    size_t resident_bytes, block_bytes;
    uint32_t next_block[3];
    bool has_more, progressed;
    Watch watch;
    Sanitizer *sanitizer;
} Scheduler;

static void retire(Scheduler *scheduler, Block **link) {
    Block *block = *link;
    *link = block->next;
    for (uint32_t i = 0; i < scheduler->block_threads; i++)
        free(block->threads[i].frame);
    free(block->shared);
    free(block->trace);
    free(block);
    scheduler->resident_bytes -= scheduler->block_bytes;
}

static bool start_trace(Scheduler *scheduler, Block *block, const Frame *frame) {
    if (!scheduler->sanitizer)
        scheduler->sanitizer = sanitizer_create(scheduler->code, frame);
    block->trace = scheduler->sanitizer ? trace_create(scheduler->sanitizer) : NULL;
    if (block->trace)
        trace_begin_block(block->trace, frame);
    return block->trace != NULL;
}

static bool start_thread(Scheduler *scheduler, Block *block, uint32_t number) {
    const Launch *launch = scheduler->launch;
    uint64_t origin[3];
    for (uint32_t axis = 0, rest = number; axis < 3; rest /= launch->block[axis++]) {
        origin[axis] = (uint64_t)scheduler->next_block[axis] * launch->block[axis] +
                       rest % launch->block[axis];
        if (origin[axis] >= launch_extent(launch, (int)axis))
            return true;
    }
    Frame *frame = frame_create(scheduler->code, 0);
    if (!frame)
        return false;
    frame->halt = &scheduler->watch.halt;
    frame_begin_launch(frame, scheduler->code, launch, block->shared);
    frame_begin_batch(frame, scheduler->code, launch, origin);
    block->threads[number] = (Thread){frame, scheduler->code->stages[STAGE_BATCH]};
    block->unfinished++;
    if (scheduler->code->kernel->sanitized && !block->trace &&
        !start_trace(scheduler, block, frame))
        return false;
    frame->trace = block->trace;
    return true;
}

static bool admit_block(Scheduler *scheduler) {
    Block *block = calloc(1, sizeof *block + scheduler->block_threads * sizeof(Thread));
    if (!block)
        return error_no_memory(scheduler->error);
    block->next = scheduler->resident;
    scheduler->resident = block;
    scheduler->resident_bytes += scheduler->block_bytes;
    block->shared = calloc(1, code_shared_size(scheduler->code, scheduler->launch) + 1);
    for (uint32_t number = 0; number < scheduler->block_threads; number++)
        if (!block->shared || !start_thread(scheduler, block, number))
            return error_no_memory(scheduler->error);

    int axis = 0;
    while (axis < 3 && ++scheduler->next_block[axis] == scheduler->launch->grid[axis])
        scheduler->next_block[axis++] = 0;
    scheduler->has_more = axis < 3;
    return true;
}

static uint32_t operand_of(const Thread *thread, size_t position) {
    if (!thread->next)
        return 0;
    const OpDetails *details = thread->frame->stopped_at->details;
    return position < details->operands.count
               ? (uint32_t)operand_in_lane(thread->frame, details->operands.items[position], 0).bits
               : 0;
}

/* Where a warp or a block has come together, or NULL. Converging made that one place. */
static const IrInstr *meeting_of(const Thread *threads, uint32_t count, bool is_warp) {
    const IrInstr *meeting = NULL;
    for (const Thread *thread = threads; thread < threads + count; thread++) {
        if (!thread->next)
            continue;
        if (thread->frame->state != FRAME_AT_MEETING)
            return NULL;
        meeting = thread->frame->stopped_at->details->instr;
        if (ir_is_barrier(meeting) == is_warp)
            return NULL;
    }
    return meeting;
}

static void hold_meeting(Block *block, uint32_t first, uint32_t count, bool is_warp) {
    Thread *threads = block->threads + first;
    const IrInstr *meeting = meeting_of(threads, count, is_warp);
    if (!meeting)
        return;
    if (block->trace)
        trace_meeting(block->trace, first, is_warp);
    uint32_t votes = 0, offered[IR_WARP_SIZE] = {0};
    for (uint32_t i = 0; i < count; i++) {
        offered[i % IR_WARP_SIZE] = operand_of(&threads[i], 0);
        votes += offered[i % IR_WARP_SIZE] << (is_warp ? i : 0);
    }
    for (Thread *thread = threads; thread < threads + count; thread++) {
        Frame *frame = thread->frame;
        if (!thread->next)
            continue;
        if (frame->stopped_at->result)
            *(uint32_t *)AT(frame->stopped_at->result) =
                meeting->op == IR_SHUFFLE ? offered[operand_of(thread, 1) % IR_WARP_SIZE] : votes;
        frame->state = FRAME_YIELDED;
    }
}

static bool run_round(Scheduler *scheduler, Block *block) {
    uint32_t count = scheduler->block_threads;
    for (Thread *thread = block->threads; thread < block->threads + count; thread++) {
        Frame *frame = thread->frame;
        if (!thread->next || frame->state == FRAME_AT_MEETING)
            continue;
        frame_run(frame, thread->next);
        if (scheduler->watch.halt)
            return false;
        if (frame->state == FRAME_FAULTED)
            return sanitizer_is_clean(scheduler->sanitizer, scheduler->error) &&
                   frame_report(frame, scheduler->code, scheduler->error);
        thread->next = frame->state == FRAME_FINISHED ? NULL : frame->stopped_at + 1;
        block->unfinished -= !thread->next;
        scheduler->progressed |= !thread->next;
    }
    for (uint32_t first = 0; first < count; first += IR_WARP_SIZE)
        hold_meeting(block, first, count - first < IR_WARP_SIZE ? count - first : IR_WARP_SIZE,
                     true);
    hold_meeting(block, 0, count, false);
    return true;
}

static bool run_all(Scheduler *scheduler) {
    for (unsigned idle_rounds = 0; scheduler->resident || scheduler->has_more;) {
        bool is_stuck =
            idle_rounds >= PATIENT_ROUNDS && scheduler->resident_bytes < MAX_RESIDENT_BYTES;
        if (scheduler->has_more && (!scheduler->resident || is_stuck)) {
            if (!admit_block(scheduler)) {
                scheduler->error->kind = ERROR_FAULT; /* half a launch must not be tried again */
                return false;
            }
            idle_rounds = 0;
        }
        scheduler->progressed = false;
        for (Block **link = &scheduler->resident; *link;) {
            if (!run_round(scheduler, *link))
                return false;
            if ((*link)->unfinished)
                link = &(*link)->next;
            else
                retire(scheduler, link);
        }
        idle_rounds = scheduler->progressed ? 0 : idle_rounds + 1;
    }
    return true;
}

bool run_in_turns(const Code *code, const Launch *launch, Error *error) {
    uint32_t block_threads = launch->block[0] * launch->block[1] * launch->block[2];
    Scheduler scheduler = {.code = code,
                           .launch = launch,
                           .error = error,
                           .block_threads = block_threads,
                           .block_bytes =
                               block_threads * code->frame_size + code_shared_size(code, launch),
                           .has_more = true};
    bool succeeded = watch_begin(&scheduler.watch, launch, error) && run_all(&scheduler);
    succeeded &= watch_end(&scheduler.watch, code->kernel->name, error);
    while (scheduler.resident)
        retire(&scheduler, &scheduler.resident);
    sanitizer_destroy(scheduler.sanitizer);
    return succeeded;
}
