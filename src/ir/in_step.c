/* Older GPUs ran a warp's threads in step, and much code passes values between them through memory
 * with no barrier. This finds the stores that may be doing so. A wrong guess costs only time. */
#include "ir/fold.h"
#include "ir/passes.h"
#include "ir/warps.h"

#include <stdlib.h>

enum { MAX_PENDING = 8 };

/* The latest few accesses of one kind. */
typedef struct {
    const IrInstr *items[MAX_PENDING];
    unsigned count;
} Pending;

/* What has happened since the last barrier. */
typedef struct {
    Pending stores, loads;
    bool is_in_step;
} Stretch;

typedef struct {
    bool *needs_sync;      /* by id */
    Stretch **loop_ends;   /* by id */
    const IrInstr **first; /* by an object's id: its first volatile access */
    bool *is_exchanged;    /* likewise: its volatile accesses are not all to one element */
} Finder;

static bool is_same_element(const IrInstr *one, const IrInstr *other) {
    return one->args[0] == other->args[0] && one->access.scale == other->access.scale;
}

/* As in `if (lane == 0) sums[warp] = sum; total = sums[warp];`. */
static bool is_broadcast(const IrInstr *store, const IrInstr *load) {
    const IrInstr *index = store->args[0];
    bool is_common = ir_is_const(index) || index->op == IR_USHR || index->op == IR_SSHR ||
                     ir_op_divides(index->op) || (index->op == IR_THREAD_ID && index->axis > 0);
    return is_common && store->list->owner && !ir_is_inside(load, store->list->owner);
}

static bool may_pass_value(const IrInstr *store, const IrInstr *load) {
    const IrObject *to = store->access.object, *from = load->access.object;
    if (to != from && (to->binding < 0 || to->binding != from->binding))
        return false;
    return !is_same_element(store, load) || is_broadcast(store, load);
}

static const IrInstr *without_offset(const IrInstr *index, int64_t *offset) {
    bool has_offset = index->op == IR_ADD && ir_is_const(index->args[1]);
    *offset = has_offset ? (int32_t)ir_const_value(index->args[1]) : 0;
    return has_offset ? index->args[0] : index;
}

/* As in `s[t] = s[t - 1]`. Other stores that follow a load, such as `s[t] += s[t + half]`, are
 * common and need no sync. */
static bool overwrites_neighbour(const IrInstr *store, const IrInstr *load) {
    int64_t written, read;
    const IrInstr *base = without_offset(store->args[0], &written);
    return base == without_offset(load->args[0], &read) && !ir_is_const(base) &&
           base->op != IR_MUL && base->op != IR_SHL && may_pass_value(store, load) &&
           llabs(written - read) < IR_WARP_SIZE;
}

static void add_pending(Pending *pending, const IrInstr *access) {
    pending->items[pending->count++ % MAX_PENDING] = access;
}

static void merge_pending(Pending *into, const Pending *other) {
    for (unsigned i = 0; i < other->count && i < MAX_PENDING; i++) {
        bool is_known = false;
        for (unsigned k = 0; k < into->count && k < MAX_PENDING; k++)
            is_known |= into->items[k] == other->items[i];
        if (!is_known)
            add_pending(into, other->items[i]);
    }
}

static void merge(Stretch *into, const Stretch *other) {
    merge_pending(&into->stores, &other->stores);
    merge_pending(&into->loads, &other->loads);
    into->is_in_step |= other->is_in_step;
}

static void visit_access(Finder *finder, Stretch *stretch, const IrInstr *instr) {
    const IrObject *object = instr->access.object;
    if (instr->access.is_volatile && object->space != IR_SPACE_PRIVATE) {
        const IrInstr **first = &finder->first[object->id];
        *first = *first ? *first : instr;
        finder->is_exchanged[object->id] |= !is_same_element(*first, instr);
        finder->needs_sync[instr->id] |=
            instr->op == IR_STORE && object->is_read && finder->is_exchanged[object->id];
    }
    if (object->space != IR_SPACE_SHARED)
        return;
    if (instr->op == IR_STORE) {
        finder->needs_sync[instr->id] |= stretch->is_in_step;
        for (unsigned i = 0; i < stretch->loads.count && i < MAX_PENDING; i++)
            finder->needs_sync[instr->id] |= overwrites_neighbour(instr, stretch->loads.items[i]);
        add_pending(&stretch->stores, instr);
        return;
    }
    for (unsigned i = 0; i < stretch->stores.count && i < MAX_PENDING; i++)
        if (may_pass_value(stretch->stores.items[i], instr))
            stretch->is_in_step = finder->needs_sync[stretch->stores.items[i]->id] = true;
    add_pending(&stretch->loads, instr);
}

static void visit_list(Arena *arena, Finder *finder, Stretch *stretch, const IrList *list) {
    IR_EACH (instr, list) {
        if (instr->op == IR_LOAD || instr->op == IR_STORE) {
            visit_access(finder, stretch, instr);
        } else if (ir_is_barrier(instr) || instr->op == IR_WARP_SYNC) {
            *stretch = (Stretch){0};
        } else if (instr->op == IR_IF) {
            Stretch otherwise = *stretch;
            visit_list(arena, finder, stretch, &instr->body);
            visit_list(arena, finder, &otherwise, &instr->otherwise);
            merge(stretch, &otherwise);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            if (finder->loop_ends[instr->id])
                merge(stretch, finder->loop_ends[instr->id]);
            visit_list(arena, finder, stretch, &instr->body);
            if (instr->op == IR_LOOP)
                finder->loop_ends[instr->id] = arena_copy(arena, stretch, sizeof *stretch);
        }
    }
}

/* A loop with a barrier in each turn waits for other blocks alone. */
static bool spins(const bool *waits, const IrInstr *instr) {
    if (!waits[instr->id])
        return false;
    IR_EACH (inner, &instr->body)
        if (ir_is_barrier(inner))
            return false;
    return true;
}

static bool holds_spin(const bool *waits, const IrList *list) {
    IR_WALK (instr, list)
        if (spins(waits, instr))
            return true;
    return false;
}

/* A thread that spins would never reach a sync, so there is none from there to the next barrier. */
static void spare_spins(Finder *finder, const bool *waits, const IrList *list, bool may_spin) {
    IR_EACH (instr, list) {
        may_spin = (may_spin && !ir_is_barrier(instr)) || spins(waits, instr);
        finder->needs_sync[instr->id] &= !may_spin;
        if (!ir_op_has(instr->op, IR_NESTS))
            continue;
        bool in_body = holds_spin(waits, &instr->body);
        bool in_otherwise = holds_spin(waits, &instr->otherwise);
        bool comes_round = in_body && instr->op == IR_LOOP;
        spare_spins(finder, waits, &instr->body, may_spin || in_otherwise || comes_round);
        spare_spins(finder, waits, &instr->otherwise, may_spin || in_body);
        may_spin |= in_body || in_otherwise;
    }
}

void ir_keep_warps_in_step(IrKernel *kernel) {
    Arena *arena = kernel->arena;
    uint32_t count = kernel->instr_count;
    Finder finder = {ARENA_ARRAY(arena, bool, count), ARENA_ARRAY(arena, Stretch *, count),
                     ARENA_ARRAY(arena, const IrInstr *, kernel->objects.count),
                     ARENA_ARRAY(arena, bool, kernel->objects.count)};
    /* The second walk knows what comes round each loop, and what comes later. */
    for (int walk = 0; walk < 2; walk++)
        visit_list(arena, &finder, &(Stretch){0}, &kernel->body);
    const bool *waits = ir_find_waiting_loops(arena, kernel);
    if (waits)
        spare_spins(&finder, waits, &kernel->body, false);
    IR_WALK (instr, &kernel->body) {
        if (instr->id >= count || !finder.needs_sync[instr->id])
            continue;
        IrBuilder b = ir_builder_before(kernel, instr);
        ir_warp_sync(&b);
        b.before = instr->next;
        ir_warp_sync(&b);
    }
}
