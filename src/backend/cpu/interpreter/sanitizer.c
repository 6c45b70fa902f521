/* Each piece of memory has a cell that remembers its last write, and two of the reads or atomics
 * since. A clock ticks at each barrier, warp's operation and signal, so an access's time says
 * whether one of those has come between.
 *
 * A signal is an atomic or volatile access, in a kernel that spins or that has a fence. Two
 * accesses count as ordered if the first's thread went on to send any signal, and the second's
 * has received any since. That may miss a race, but never invents one. */
#include "backend/cpu/interpreter/sanitizer.h"

#include "backend/cpu/interpreter/shadow.h"
#include "backend/report.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WARPS = MAX_LANES / IR_WARP_SIZE };

typedef struct {
    uint32_t block; /* counted from 1 as they begin; 0 for no visit */
    uint32_t time;
    uint32_t op : 22, thread : 10;
} Visit;

typedef struct {
    Visit write, others[2];
} Cell;

typedef struct {
    uint32_t id[3], last_sent;
} BlockRecord;

struct Sanitizer {
    const Code *code;
    bool has_signals, has_atomics;
    uint32_t time;
    BlockRecord *blocks;
    uint32_t block_count;
    size_t block_capacity, shared_cell_count;
    Cell *global_cells;
    bool has_stopped;
    Error error;
    Shadow shadows[];
};

/* The times of the latest. */
typedef struct {
    uint32_t threads[MAX_LANES], warps[MAX_WARPS], block;
} Signals;

struct BlockTrace {
    Sanitizer *sanitizer;
    uint32_t block, start_time, barrier_time, warp_times[MAX_WARPS];
    Signals sent, received;
    Cell shared_cells[];
};

static bool has_op(const IrKernel *kernel, IrOp op) {
    IR_WALK (instr, &kernel->body)
        if (instr->op == op)
            return true;
    return false;
}

Sanitizer *sanitizer_create(const Code *code, const Frame *frame) {
    Sanitizer *sanitizer = calloc(1, sizeof *sanitizer + code->windows.count * sizeof(Shadow));
    if (!sanitizer)
        return NULL;
    sanitizer->code = code;
    sanitizer->has_signals = code->plan->takes_turns || has_op(code->kernel, IR_FENCE);
    sanitizer->has_atomics = has_op(code->kernel, IR_ATOMIC);
    sanitizer->shared_cell_count =
        shadows_lay_out(sanitizer->shadows, code, frame, IR_SPACE_SHARED);
    sanitizer->global_cells =
        calloc(shadows_lay_out(sanitizer->shadows, code, frame, IR_SPACE_GLOBAL) + 1, sizeof(Cell));
    if (sanitizer->global_cells)
        return sanitizer;
    free(sanitizer);
    return NULL;
}

void sanitizer_destroy(Sanitizer *sanitizer) {
    if (!sanitizer)
        return;
    free(sanitizer->global_cells);
    free(sanitizer->blocks);
    free(sanitizer);
}

BlockTrace *trace_create(Sanitizer *sanitizer) {
    BlockTrace *trace = calloc(1, sizeof *trace + sanitizer->shared_cell_count * sizeof(Cell));
    if (trace)
        trace->sanitizer = sanitizer;
    return trace;
}

static uint32_t tick(Sanitizer *sanitizer) {
    if (sanitizer->time < UINT32_MAX)
        return ++sanitizer->time;
    sanitizer->has_stopped = true;
    error_set(&sanitizer->error, ERROR_USAGE,
              "sanitize can follow at most 2^32 blocks, barriers and signals in a launch");
    return sanitizer->time;
}

void trace_begin_block(BlockTrace *trace, const Frame *frame) {
    Sanitizer *sanitizer = trace->sanitizer;
    if (sanitizer->block_count == sanitizer->block_capacity) {
        size_t capacity = 2 * sanitizer->block_capacity + 1;
        BlockRecord *blocks = realloc(sanitizer->blocks, capacity * sizeof *blocks);
        if (!blocks) {
            sanitizer->has_stopped = !error_no_memory(&sanitizer->error);
            return;
        }
        sanitizer->blocks = blocks;
        sanitizer->block_capacity = capacity;
    }
    const uint32_t *id = frame->block_id;
    sanitizer->blocks[sanitizer->block_count] = (BlockRecord){{id[0], id[1], id[2]}, 0};
    trace->block = ++sanitizer->block_count;
    trace->start_time = tick(sanitizer);
}

void trace_meeting(BlockTrace *trace, uint32_t thread, bool is_warp) {
    *(is_warp ? &trace->warp_times[thread / IR_WARP_SIZE] : &trace->barrier_time) =
        tick(trace->sanitizer);
}

static const IrInstr *instr_of(const Sanitizer *sanitizer, Visit visit) {
    return sanitizer->code->stages[STAGE_BATCH][visit.op].details->instr;
}

static Fault fault_at(const Sanitizer *sanitizer, Visit visit) {
    Fault fault = {.site = instr_of(sanitizer, visit)};
    const uint32_t *size = sanitizer->code->shape.block;
    for (uint32_t axis = 0, rest = visit.thread; axis < 3; rest /= size[axis++]) {
        fault.thread[axis] = rest % size[axis];
        fault.block[axis] = sanitizer->blocks[visit.block - 1].id[axis];
    }
    return fault;
}

/* One thread's access. */
typedef struct {
    BlockTrace *trace;
    const IrInstr *instr;
    Visit visit;
    uint64_t index;
    bool changes_nothing; /* it stores what is there already */
} Access;

/* By itself, or through another that it has met. */
static bool has_signalled(const BlockTrace *trace, const Signals *signals, uint32_t thread,
                          uint32_t since) {
    uint32_t warp = thread / IR_WARP_SIZE;
    return signals->threads[thread] > since ||
           (signals->warps[warp] > since && trace->warp_times[warp] > since) ||
           (signals->block > since && trace->barrier_time > since);
}

static bool follows_signal(const Access *access, Visit earlier) {
    const BlockTrace *trace = access->trace;
    const Sanitizer *sanitizer = trace->sanitizer;
    uint32_t since = earlier.time > trace->start_time ? earlier.time : trace->start_time;
    if (!has_signalled(trace, &trace->received, access->visit.thread, since))
        return false;
    if (earlier.block != trace->block)
        return sanitizer->blocks[earlier.block - 1].last_sent > earlier.time;
    return sanitizer->code->plan->takes_turns &&
           has_signalled(trace, &trace->sent, earlier.thread, earlier.time);
}

static inline bool comes_after(const Access *access, Visit earlier) {
    const BlockTrace *trace = access->trace;
    unsigned warp = access->visit.thread / IR_WARP_SIZE;
    bool is_ordered =
        earlier.block == trace->block
            ? earlier.thread == access->visit.thread || earlier.time < trace->barrier_time ||
                  (earlier.thread / IR_WARP_SIZE == warp && earlier.time < trace->warp_times[warp])
            : !earlier.block || access->instr->access.object->space == IR_SPACE_SHARED;
    return is_ordered || (trace->sanitizer->has_signals && follows_signal(access, earlier));
}

static bool is_signal(const IrInstr *access) {
    return access->op == IR_ATOMIC || access->access.is_volatile;
}

/* A loop that retries a CAS starts from a plain read, which does no harm if it is stale. */
static bool may_start_swaps(const IrInstr *read, const IrInstr *swap) {
    return read->op == IR_LOAD && swap->op == IR_ATOMIC && swap->access.atomic == IR_ATOMIC_CAS;
}

/* Volatile accesses are taken to be deliberate, but only one warp runs in step. */
static bool races_with(const Access *access, Visit earlier) {
    if (comes_after(access, earlier))
        return false;
    const Sanitizer *sanitizer = access->trace->sanitizer;
    const IrInstr *now = access->instr, *then = instr_of(sanitizer, earlier);
    if (sanitizer->code->plan->takes_turns && (is_signal(now) || is_signal(then)))
        return false;
    if (now->op == then->op && (now->op != IR_STORE || access->changes_nothing))
        return false;
    if (may_start_swaps(now, then) || may_start_swaps(then, now))
        return false;
    bool in_one_warp = earlier.block == access->visit.block &&
                       earlier.thread / IR_WARP_SIZE == access->visit.thread / IR_WARP_SIZE;
    if (now->op == IR_ATOMIC || then->op == IR_ATOMIC)
        return !now->access.is_volatile && !then->access.is_volatile;
    bool is_fenced = sanitizer->has_signals && earlier.block != access->visit.block;
    return !(now->access.is_volatile && then->access.is_volatile && (in_one_warp || is_fenced));
}

static bool complain(const Access *access, const Visit *earlier) {
    Sanitizer *sanitizer = access->trace->sanitizer;
    Fault fault = fault_at(sanitizer, access->visit), other;
    fault.index = (int64_t)access->index;
    if (earlier)
        other = fault_at(sanitizer, *earlier);
    sanitizer->has_stopped = true;
    return report_race(sanitizer->code->kernel, &fault, earlier ? &other : NULL, &sanitizer->error);
}

/* Keeps the two that a later write is the likeliest to race with. */
static void remember(const Access *access, Cell *cell) {
    Visit *first = &cell->others[0], *second = &cell->others[1];
    if (comes_after(access, *first))
        *first = access->visit;
    else if (comes_after(access, *second) ||
             second->thread / IR_WARP_SIZE == first->thread / IR_WARP_SIZE)
        *second = access->visit;
}

static bool visit_cell(const Access *access, Cell *cell) {
    bool stores = access->instr->op == IR_STORE;
    if (!stores && access->instr->access.object->space == IR_SPACE_SHARED &&
        cell->write.block != access->visit.block)
        return complain(access, NULL);
    const Visit *const visits[] = {&cell->write, &cell->others[0], &cell->others[1]};
    /* Reads never race with each other. */
    size_t count = stores || access->trace->sanitizer->has_atomics ? COUNT_OF(visits) : 1;
    for (size_t i = 0; i < count; i++)
        if (races_with(access, *visits[i]))
            return complain(access, visits[i]);
    if (!stores)
        remember(access, cell);
    else if (comes_after(access, cell->write) || !access->changes_nothing)
        cell->write = access->visit;
    return true;
}

static const Shadow *shadow_of(const Sanitizer *sanitizer, const Op *op) {
    size_t position = 0;
    while (sanitizer->code->windows.items[position].offset != op->window)
        position++;
    return &sanitizer->shadows[position];
}

static uint32_t first_thread(const Code *code, const Frame *frame) {
    const uint32_t *size = code->shape.block, *id = frame->thread_id;
    return (id[2] * size[1] + id[1]) * size[0] + id[0];
}

/* An access out of bounds is left to the real handler. Stores are made here too, so that each lane
 * sees what the earlier ones wrote. */
static void follow_access(BlockTrace *trace, const Op *op, Frame *frame) {
    const Sanitizer *sanitizer = trace->sanitizer;
    const Window *window = AT(op->window);
    const Shadow *shadow = shadow_of(sanitizer, op);
    if (!shadow->has_cells)
        return;
    const Operand *operands = op->details->operands.items;
    Access access = {.trace = trace,
                     .instr = op->details->instr,
                     .visit = {trace->block, sanitizer->time,
                               (uint32_t)(op - sanitizer->code->stages[STAGE_BATCH]), 0}};
    const IrAccess *ir = &access.instr->access;
    Cell *cells =
        shadow->first_cell +
        (ir->object->space == IR_SPACE_SHARED ? trace->shared_cells : sanitizer->global_cells);
    size_t size = dtype_info[ir->dtype].size;
    uint32_t first = first_thread(sanitizer->code, frame);
    EACH_LANE (lane) {
        access.visit.thread = first + (uint32_t)lane;
        access.index = access_index(op, frame, lane);
        if (access.index >= window->limit)
            return;
        size_t offset = access.index * window->scale * size;
        if (access.instr->op == IR_STORE) {
            IrScalar value = operand_in_lane(frame, operands[ACCESS_OPERANDS], lane);
            access.changes_nothing = memcmp(window->base + offset, &value, size) == 0;
            memcpy(window->base + offset, &value, size);
        }
        for (size_t i = 0; i < size >> shadow->shift; i++)
            if (!visit_cell(&access, &cells[(offset >> shadow->shift) + i]))
                return;
    }
}

static void note_signal(BlockTrace *trace, Signals *signals, const Frame *frame) {
    signals->block = tick(trace->sanitizer);
    EACH_LANE (lane) {
        size_t thread = first_thread(trace->sanitizer->code, frame) + lane;
        signals->threads[thread] = signals->warps[thread / IR_WARP_SIZE] = signals->block;
    }
}

/* A plain store sends one too if others watch its array, as when it frees a lock. */
static void follow_signals(BlockTrace *trace, const Op *op, Frame *frame) {
    const IrInstr *instr = op->details->instr;
    if (instr->op != IR_STORE && is_signal(instr))
        note_signal(trace, &trace->received, frame);
    follow_access(trace, op, frame);
    if (instr->op != IR_LOAD && instr->access.object->is_watched) {
        note_signal(trace, &trace->sent, frame);
        trace->sanitizer->blocks[trace->block - 1].last_sent = trace->sent.block;
    }
}

static void follow_meeting(BlockTrace *trace, const IrInstr *instr, const Frame *frame) {
    uint32_t now = tick(trace->sanitizer);
    if (ir_is_barrier(instr))
        trace->barrier_time = now;
    else
        EACH_LANE (lane)
            trace->warp_times[lane / IR_WARP_SIZE] = now;
}

const Op *run_sanitized(const Op *op, Frame *frame) {
    BlockTrace *trace = frame->trace;
    const IrInstr *instr = op->details->instr;
    if (!ir_op_has(instr->op, IR_ACCESS))
        follow_meeting(trace, instr, frame);
    else if (!trace->sanitizer->has_stopped)
        (trace->sanitizer->has_signals ? follow_signals : follow_access)(trace, op, frame);
    if (trace->sanitizer->has_stopped) {
        frame->state = FRAME_FAULTED;
        return NULL;
    }
    return instr->op == IR_BARRIER || instr->op == IR_WARP_SYNC
               ? op + 1
               : op->details->unsanitized(op, frame);
}

bool sanitizer_is_clean(const Sanitizer *sanitizer, Error *error) {
    if (sanitizer && sanitizer->has_stopped)
        *error = sanitizer->error;
    return !sanitizer || !sanitizer->has_stopped;
}
