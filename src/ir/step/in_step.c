/* Older GPUs ran a warp's threads in step, and much code passes values between them through memory
 * with no barrier. This puts a sync between any two accesses that may be doing so. A needless one
 * costs only time. */
#include "ir/passes.h"
#include "ir/step/footprint.h"
#include "ir/step/spins.h"
#include "ir/warps.h"

#include <string.h>

enum { MAX_PENDING = 64 };

typedef struct {
    const Footprint *footprint;
    const IrInstr *turned; /* the outermost loop that has gone round since, or NULL */
} Pending;

/* The accesses that may have happened since the last barrier. */
typedef struct {
    Pending items[MAX_PENDING];
    unsigned count;
    bool has_overflowed;
} Stretch;

/* For an open construct: what reaches its end by other ways, and its other arm. */
typedef struct Level {
    Stretch exits, otherwise;
    struct Level *inner;
} Level;

typedef struct {
    Arena *arena;
    Origins origins;
    const Guards *guards;
    /* By id. */
    const IrInstr *const *polls; /* or NULL */
    const Footprint **footprints;
    Stretch **loop_ends;
    Level **levels;
    bool *needs_sync; /* ahead of it */
} Finder;

static void add_pending(Stretch *stretch, Pending added) {
    for (Pending *known = stretch->items; known < stretch->items + stretch->count; known++)
        if (known->footprint == added.footprint && known->turned == added.turned)
            return;
    if (stretch->count < MAX_PENDING)
        stretch->items[stretch->count++] = added;
    else
        stretch->has_overflowed = true;
}

/* `turned` is a loop that goes round on the way from `other`, or NULL. */
static void merge(Stretch *into, const Stretch *other, const IrInstr *turned) {
    for (unsigned i = 0; other && i < other->count; i++) {
        Pending pending = other->items[i];
        if (!turned)
            add_pending(into, pending);
        else if (ir_is_inside(pending.footprint->access, turned))
            add_pending(into, (Pending){pending.footprint, turned});
    }
    into->has_overflowed |= other && other->has_overflowed;
}

static void clear(Stretch *stretch) {
    stretch->count = 0;
    stretch->has_overflowed = false;
}

/* Code may clear an array and then fill parts of it, but no thread overwrites another's results. */
static bool may_overwrite(const Origins *origins, const IrInstr *earlier, const IrInstr *later) {
    Spread spread = origin_of(origins, earlier->args[0]).spread;
    bool is_flag = !spread || (spread == SPREAD_WARPS && earlier->args[0] == later->args[0]);
    return earlier->args[1] != later->args[1] &&
           (later->access.is_volatile || ir_op_has(earlier->args[1]->op, IR_LEAF) || is_flag);
}

static bool may_conflict(const Origins *origins, const IrInstr *earlier, const IrInstr *later) {
    const IrObject *one = earlier->access.object, *other = later->access.object;
    if (one != other && (one->binding < 0 || one->binding != other->binding))
        return false;
    if (earlier->op == later->op)
        return later->op == IR_STORE && may_overwrite(origins, earlier, later);
    /* A loop that retries a CAS may start from a stale read. */
    return earlier->op != IR_LOAD || later->op != IR_ATOMIC ||
           later->access.atomic != IR_ATOMIC_CAS;
}

/* One thread may wait for a flag on behalf of its warp. */
static bool waits_for(const Finder *finder, const Footprint *earlier, const Footprint *later) {
    const IrInstr *loop = ir_enclosing_loop(earlier->access);
    return finder->polls && loop && finder->polls[loop->id] == earlier->access &&
           earlier->guards.sole && !guards_choose_one(&earlier->guards, &later->guards);
}

/* A sync orders the whole warp wherever it stands, and is cheapest outside loops and branches. */
static void sync_between(Finder *finder, Stretch *stretch, Pending earlier, const IrInstr *later) {
    const IrInstr *place = later;
    while (place->list->owner && !ir_is_inside(earlier.footprint->access, place->list->owner))
        place = place->list->owner;
    finder->needs_sync[place->id] = true;
    unsigned kept = 0;
    for (unsigned i = 0; i < stretch->count; i++)
        if (ir_is_inside(stretch->items[i].footprint->access, place))
            stretch->items[kept++] = stretch->items[i];
    stretch->count = kept;
}

static const Footprint *footprint_of(Finder *finder, const IrInstr *access) {
    const Footprint **known = &finder->footprints[access->id];
    if (!*known) {
        Footprint footprint = {access, sum_of(finder->arena, &finder->origins, access->args[0]),
                               finder->guards[access->id]};
        *known = arena_copy(finder->arena, &footprint, sizeof footprint);
    }
    return *known;
}

static void visit_access(Finder *finder, Stretch *stretch, const IrInstr *instr) {
    const IrObject *object = instr->access.object;
    if (object->space == IR_SPACE_PRIVATE ||
        (object->space == IR_SPACE_GLOBAL && !object->is_written))
        return;
    if (stretch->has_overflowed) {
        finder->needs_sync[instr->id] = true;
        clear(stretch);
    }
    const Footprint *footprint = footprint_of(finder, instr);
    for (unsigned left = stretch->count; left > 0;) {
        Pending earlier = stretch->items[--left];
        if (waits_for(finder, earlier.footprint, footprint) ||
            (may_conflict(&finder->origins, earlier.footprint->access, instr) &&
             footprints_may_meet(earlier.footprint, footprint, earlier.turned))) {
            sync_between(finder, stretch, earlier, instr);
            left = stretch->count;
        }
    }
    add_pending(stretch, (Pending){footprint, NULL});
}

static void visit_list(Finder *finder, Level *level, Stretch *stretch, const IrList *list);

static void visit_construct(Finder *finder, Level *level, Stretch *stretch, const IrInstr *instr) {
    if (!level->inner)
        level->inner = ARENA_NEW(finder->arena, Level);
    finder->levels[instr->id] = level;
    clear(&level->exits);
    clear(&level->otherwise);
    if (instr->op == IR_IF)
        merge(&level->otherwise, stretch, NULL);
    Stretch **loop_end = &finder->loop_ends[instr->id];
    merge(stretch, *loop_end, instr);
    visit_list(finder, level->inner, stretch, &instr->body);
    visit_list(finder, level->inner, &level->otherwise, &instr->otherwise);
    /* This also flows on past the loop, since the first walk does not take it round to an exit. */
    if (instr->op == IR_LOOP && stretch->count && !*loop_end)
        *loop_end = arena_copy(finder->arena, stretch, sizeof *stretch);
    merge(stretch, &level->otherwise, NULL);
    merge(stretch, &level->exits, NULL);
}

static void visit_list(Finder *finder, Level *level, Stretch *stretch, const IrList *list) {
    IR_EACH (instr, list) {
        if (finder->needs_sync[instr->id])
            clear(stretch);
        if (instr->op == IR_BREAK)
            merge(&finder->levels[instr->target->id]->exits, stretch, NULL);
        if (ir_op_has(instr->op, IR_ACCESS))
            visit_access(finder, stretch, instr);
        else if (ir_op_has(instr->op, IR_NESTS))
            visit_construct(finder, level, stretch, instr);
        else if (ir_is_barrier(instr) || instr->op == IR_WARP_SYNC ||
                 ir_op_has(instr->op, IR_JUMPS))
            clear(stretch);
    }
}

static bool asks_for_thread(const IrKernel *kernel) {
    IR_WALK (instr, &kernel->body)
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (instr->args[i]->op == IR_THREAD_ID)
                return true;
    return false;
}

/* By id: whether a sync belongs ahead of it. NULL when none does. */
static const bool *place_syncs(Arena *scratch, const IrKernel *kernel) {
    if (!asks_for_thread(kernel))
        return NULL;
    uint32_t count = kernel->instr_count;
    Finder finder = {.arena = scratch,
                     .origins = origins_find(scratch, kernel),
                     .polls = ir_find_waiting_loops(scratch, kernel),
                     .footprints = ARENA_ARRAY(scratch, const Footprint *, count),
                     .loop_ends = ARENA_ARRAY(scratch, Stretch *, count),
                     .levels = ARENA_ARRAY(scratch, Level *, count),
                     .needs_sync = ARENA_ARRAY(scratch, bool, count)};
    finder.guards = guards_find(scratch, kernel, &finder.origins);
    Level *outermost = ARENA_NEW(scratch, Level);
    /* The second walk knows what comes round each loop. */
    for (int walk = 0; walk < 2; walk++)
        visit_list(&finder, outermost, ARENA_NEW(scratch, Stretch), &kernel->body);
    if (finder.polls)
        spare_spins(scratch, kernel, finder.polls, &finder.origins, finder.guards,
                    finder.needs_sync);
    return memchr(finder.needs_sync, true, count) ? finder.needs_sync : NULL;
}

static bool add_syncs(IrKernel *kernel, Arena *scratch) {
    const bool *needs_sync = place_syncs(scratch, kernel);
    if (!needs_sync)
        return false;
    IR_WALK (instr, &kernel->body) {
        if (!needs_sync[instr->id])
            continue;
        IrBuilder b = ir_builder_before(kernel, instr);
        while (b.before->previous && b.before->previous->op == IR_SET)
            b.before = b.before->previous;
        ir_warp_sync(&b);
    }
    return true;
}

bool ir_relies_on_step(Arena *scratch, const IrKernel *kernel) {
    return place_syncs(scratch, kernel) != NULL;
}

bool ir_keep_warps_in_step(IrKernel *kernel) {
    return ir_run_pass(kernel, add_syncs);
}
