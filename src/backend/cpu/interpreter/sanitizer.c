/* Each piece of memory has a cell that remembers its last write, and two of the reads or atomics
 * since. A clock ticks at each batch, barrier and warp's operation, so an access's time says
 * whether one of those has come between. */
#include "backend/cpu/interpreter/sanitizer.h"

#include "backend/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t time; /* 0 for none */
    uint32_t op : 22, lane : 10;
} Visit;

typedef struct {
    Visit write, others[2];
} Cell;

/* Objects that overlap share one. */
typedef struct {
    uintptr_t start, end;
    unsigned shift; /* from bytes to cells */
    bool is_written;
    Cell *cells;
} Shadow;

typedef struct {
    uint32_t time, thread_id[3], block_id[3];
} BatchStart;

struct Sanitizer {
    const Code *code;
    bool passes_values; /* between blocks, by means that cells cannot follow */
    uint32_t time, barrier_time, warp_times[MAX_LANES / IR_WARP_SIZE];
    BatchStart *batches;
    size_t batch_count, batch_capacity;
    bool has_stopped;
    Error error;
    size_t shadow_count;
    Shadow shadows[];
};

static void add_shadow(Sanitizer *sanitizer, Shadow added) {
    for (size_t i = 0; i < sanitizer->shadow_count;) {
        Shadow *other = &sanitizer->shadows[i++];
        if (other->start >= added.end || added.start >= other->end)
            continue;
        added = (Shadow){other->start < added.start ? other->start : added.start,
                         other->end > added.end ? other->end : added.end,
                         other->shift < added.shift ? other->shift : added.shift,
                         other->is_written || added.is_written, NULL};
        *other = sanitizer->shadows[--sanitizer->shadow_count];
        i = 0;
    }
    sanitizer->shadows[sanitizer->shadow_count++] = added;
}

/* That takes a fence, and a way to tell another block that it is done. */
static bool may_pass_values(const IrKernel *kernel) {
    bool has_fence = false, has_signal = false;
    IR_WALK (instr, &kernel->body) {
        has_fence |= instr->op == IR_FENCE;
        if (instr->op == IR_ATOMIC || (instr->op == IR_STORE && instr->access.is_volatile))
            has_signal |= instr->access.object->space == IR_SPACE_GLOBAL;
    }
    return has_fence && has_signal;
}

Sanitizer *sanitizer_create(const Code *code, const Frame *frame) {
    Sanitizer *sanitizer = calloc(1, sizeof *sanitizer + code->windows.count * sizeof(Shadow));
    if (!sanitizer)
        return NULL;
    sanitizer->code = code;
    sanitizer->passes_values = may_pass_values(code->kernel);
    LIST_EACH (placed, &code->windows) {
        const Window *window = (const Window *)((const char *)frame + placed->offset);
        const IrAccess *access = &placed->instr->access;
        const IrObject *object = access->object;
        size_t size = dtype_info[access->dtype].size;
        uintptr_t start = (uintptr_t)window->base;
        if (window->limit && object->space != IR_SPACE_PRIVATE)
            add_shadow(sanitizer,
                       (Shadow){start, start + window->count * size,
                                (unsigned)__builtin_ctzll(size),
                                object->is_written || object->space == IR_SPACE_SHARED, NULL});
    }
    for (Shadow *shadow = sanitizer->shadows; shadow < sanitizer->shadows + sanitizer->shadow_count;
         shadow++) {
        if (shadow->is_written)
            shadow->cells = calloc((shadow->end - shadow->start) >> shadow->shift, sizeof(Cell));
        if (shadow->is_written && !shadow->cells) {
            sanitizer_destroy(sanitizer);
            return NULL;
        }
    }
    return sanitizer;
}

void sanitizer_destroy(Sanitizer *sanitizer) {
    if (!sanitizer)
        return;
    for (size_t i = 0; i < sanitizer->shadow_count; i++)
        free(sanitizer->shadows[i].cells);
    free(sanitizer->batches);
    free(sanitizer);
}

static uint32_t tick(Sanitizer *sanitizer) {
    if (sanitizer->time < UINT32_MAX)
        return ++sanitizer->time;
    sanitizer->has_stopped = true;
    error_set(&sanitizer->error, ERROR_USAGE,
              "sanitize can follow at most 2^32 barriers in a launch");
    return sanitizer->time;
}

void sanitizer_begin_batch(Sanitizer *sanitizer, const Frame *frame) {
    if (sanitizer->batch_count == sanitizer->batch_capacity) {
        size_t capacity = 2 * sanitizer->batch_capacity + 1;
        BatchStart *batches = realloc(sanitizer->batches, capacity * sizeof *batches);
        if (!batches) {
            sanitizer->has_stopped = !error_no_memory(&sanitizer->error);
            return;
        }
        sanitizer->batches = batches;
        sanitizer->batch_capacity = capacity;
    }
    BatchStart *batch = &sanitizer->batches[sanitizer->batch_count++];
    batch->time = tick(sanitizer);
    memcpy(batch->thread_id, frame->thread_id, sizeof batch->thread_id);
    memcpy(batch->block_id, frame->block_id, sizeof batch->block_id);
}

static const IrInstr *instr_of(const Sanitizer *sanitizer, Visit visit) {
    return sanitizer->code->stages[STAGE_BATCH][visit.op].details->instr;
}

static Fault fault_at(const Sanitizer *sanitizer, Visit visit) {
    const BatchStart *batch = sanitizer->batches + sanitizer->batch_count - 1;
    while (batch->time > visit.time)
        batch--;
    Fault fault = {.site = instr_of(sanitizer, visit)};
    locate_lane(&sanitizer->code->shape, batch->thread_id, batch->block_id, visit.lane, &fault);
    return fault;
}

/* One lane's access. */
typedef struct {
    Sanitizer *sanitizer;
    const IrInstr *instr;
    uint32_t batch_time;
    Visit visit;
    uint64_t index;
    bool changes_nothing; /* it stores what is there already */
} Access;

static bool is_forgotten(const Access *access, Visit earlier) {
    return earlier.time < access->batch_time &&
           (!earlier.time || access->sanitizer->passes_values ||
            access->instr->access.object->space == IR_SPACE_SHARED);
}

static bool comes_after(const Access *access, Visit earlier) {
    const Sanitizer *sanitizer = access->sanitizer;
    if (earlier.time < access->batch_time)
        return is_forgotten(access, earlier);
    unsigned warp = access->visit.lane / IR_WARP_SIZE;
    return earlier.lane == access->visit.lane || earlier.time < sanitizer->barrier_time ||
           (earlier.lane / IR_WARP_SIZE == warp && earlier.time < sanitizer->warp_times[warp]);
}

/* A loop that retries a CAS starts from a plain read, which does no harm if it is stale. */
static bool may_start_swaps(const IrInstr *read, const IrInstr *swap) {
    return read->op == IR_LOAD && swap->op == IR_ATOMIC && swap->access.atomic == IR_ATOMIC_CAS;
}

/* Volatile accesses are taken to be deliberate, but only one warp runs in step. */
static bool races_with(const Access *access, Visit earlier) {
    if (comes_after(access, earlier))
        return false;
    const IrInstr *now = access->instr, *then = instr_of(access->sanitizer, earlier);
    if (now->op == then->op && (now->op != IR_STORE || access->changes_nothing))
        return false;
    if (may_start_swaps(now, then) || may_start_swaps(then, now))
        return false;
    bool in_one_warp = earlier.time >= access->batch_time &&
                       earlier.lane / IR_WARP_SIZE == access->visit.lane / IR_WARP_SIZE;
    if (now->op == IR_ATOMIC || then->op == IR_ATOMIC)
        return !now->access.is_volatile && !then->access.is_volatile;
    return !(now->access.is_volatile && then->access.is_volatile && in_one_warp);
}

static bool complain(const Access *access, const Visit *earlier) {
    Sanitizer *sanitizer = access->sanitizer;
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
             second->lane / IR_WARP_SIZE == first->lane / IR_WARP_SIZE)
        *second = access->visit;
}

static bool visit_cell(const Access *access, Cell *cell) {
    bool stores = access->instr->op == IR_STORE;
    if (!stores && access->instr->access.object->space == IR_SPACE_SHARED &&
        cell->write.time < access->batch_time)
        return complain(access, NULL);
    const Visit *const visits[] = {&cell->write, &cell->others[0], &cell->others[1]};
    for (size_t i = 0; i < COUNT_OF(visits); i++)
        if (races_with(access, *visits[i]))
            return complain(access, visits[i]);
    if (!stores)
        remember(access, cell);
    else if (comes_after(access, cell->write) || !access->changes_nothing)
        cell->write = access->visit;
    return true;
}

static const Shadow *shadow_at(const Sanitizer *sanitizer, uintptr_t address) {
    for (size_t i = 0; i < sanitizer->shadow_count; i++)
        if (address >= sanitizer->shadows[i].start && address < sanitizer->shadows[i].end)
            return &sanitizer->shadows[i];
    return NULL;
}

/* An access out of bounds is left to the real handler. Stores are made here too, so that each lane
 * sees what the earlier ones wrote. */
static bool follow_access(Sanitizer *sanitizer, const Op *op, Frame *frame) {
    const Window *window = AT(op->window);
    const Shadow *shadow = window->limit ? shadow_at(sanitizer, (uintptr_t)window->base) : NULL;
    if (!shadow || !shadow->cells)
        return true;
    const Operand *operands = op->details->operands.items;
    Access access = {
        .sanitizer = sanitizer,
        .instr = op->details->instr,
        .batch_time = sanitizer->batches[sanitizer->batch_count - 1].time,
        .visit = {sanitizer->time, (uint32_t)(op - sanitizer->code->stages[STAGE_BATCH]), 0}};
    size_t size = dtype_info[access.instr->access.dtype].size;
    EACH_LANE (lane) {
        access.visit.lane = (uint32_t)lane;
        access.index = access_index(op, frame, lane);
        if (access.index >= window->limit)
            return true;
        char *element = window->base + access.index * window->scale * size;
        if (access.instr->op == IR_STORE) {
            IrScalar value = operand_in_lane(frame, operands[ACCESS_OPERANDS], lane);
            access.changes_nothing = memcmp(element, &value, size) == 0;
            memcpy(element, &value, size);
        }
        Cell *cells = shadow->cells + (((uintptr_t)element - shadow->start) >> shadow->shift);
        for (size_t i = 0; i < size >> shadow->shift; i++)
            if (!visit_cell(&access, &cells[i]))
                return false;
    }
    return true;
}

const Op *run_sanitized(const Op *op, Frame *frame) {
    Sanitizer *sanitizer = frame->sanitizer;
    const IrInstr *instr = op->details->instr;
    if (ir_is_barrier(instr)) {
        sanitizer->barrier_time = tick(sanitizer);
    } else if (ir_op_has(instr->op, IR_WARP)) {
        uint32_t now = tick(sanitizer);
        EACH_LANE (lane)
            sanitizer->warp_times[lane / IR_WARP_SIZE] = now;
    }
    if (sanitizer->has_stopped ||
        (ir_op_has(instr->op, IR_ACCESS) && !follow_access(sanitizer, op, frame))) {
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
