#include "ir/step/spins.h"

#include "ir/passes.h"

/* By an object's id. */
typedef struct {
    const IrInstr *first_write;
    bool has_one_writer; /* in each warp */
    bool is_awaited;     /* by a loop that may stall a sync */
} Signal;

typedef struct {
    bool *may_stall; /* by a loop's id */
    bool *needs_sync;
    const IrInstr *last_release; /* or the outermost loop around it; NULL once it is passed */
} Sparer;

static bool writes(const IrInstr *instr) {
    return instr->op == IR_STORE || instr->op == IR_ATOMIC;
}

static Signal *find_signals(Arena *arena, const IrKernel *kernel, const Guards *guards) {
    Signal *signals = ARENA_ARRAY(arena, Signal, kernel->objects.count);
    IR_WALK (instr, &kernel->body) {
        if (!writes(instr))
            continue;
        Signal *signal = &signals[instr->access.object->id];
        if (!signal->first_write)
            *signal = (Signal){instr, true, false};
        signal->has_one_writer &=
            guards_choose_one(&guards[signal->first_write->id], &guards[instr->id]);
    }
    return signals;
}

static bool parts_threads(const Origins *origins, const IrInstr *instr) {
    return instr->op == IR_IF && origin_of(origins, instr->args[0]).spread;
}

/* So none of them waits for another. */
static bool all_threads_spin_alike(const Origins *origins, const IrInstr *loop) {
    IR_EACH (inner, &loop->body)
        if (ir_is_barrier(inner))
            return true;
    IR_WALK (inner, &loop->body)
        if (parts_threads(origins, inner))
            return false;
    for (const IrInstr *outer = loop->list->owner; outer; outer = outer->list->owner)
        if (parts_threads(origins, outer))
            return false;
    return true;
}

static bool acts_for_warp(const Signal *signals, const Guards *guards, const IrInstr *poll) {
    const Signal *signal = &signals[poll->access.object->id];
    return signal->has_one_writer &&
           guards_choose_one(&guards[signal->first_write->id], &guards[poll->id]);
}

static bool holds_stall(const Sparer *sparer, const IrList *list) {
    IR_WALK (instr, list)
        if (sparer->may_stall[instr->id])
            return true;
    return false;
}

/* A sync that is marked on a loop stands ahead of it. */
static void spare_list(Sparer *sparer, const IrList *list, bool may_spin) {
    IR_EACH (instr, list) {
        may_spin &= !ir_is_barrier(instr);
        sparer->needs_sync[instr->id] &= !may_spin || !sparer->last_release;
        may_spin |= sparer->may_stall[instr->id];
        if (ir_op_has(instr->op, IR_NESTS)) {
            bool in_body = holds_stall(sparer, &instr->body);
            bool in_otherwise = holds_stall(sparer, &instr->otherwise);
            bool comes_round = in_body && instr->op == IR_LOOP;
            spare_list(sparer, &instr->body, may_spin || in_otherwise || comes_round);
            spare_list(sparer, &instr->otherwise, may_spin || in_body);
            may_spin |= in_body || in_otherwise;
        }
        if (instr == sparer->last_release)
            sparer->last_release = NULL;
    }
}

static const IrInstr *outermost_loop(const IrInstr *instr) {
    while (ir_enclosing_loop(instr))
        instr = ir_enclosing_loop(instr);
    return instr;
}

void spare_spins(Arena *arena, const IrKernel *kernel, const Origins *origins, const Guards *guards,
                 bool *needs_sync) {
    const IrInstr *const *polls = ir_find_waiting_loops(arena, kernel);
    if (!polls)
        return;
    Signal *signals = find_signals(arena, kernel, guards);
    Sparer sparer = {ARENA_ARRAY(arena, bool, kernel->instr_count), needs_sync, NULL};
    IR_WALK (loop, &kernel->body) {
        const IrInstr *poll = polls[loop->id];
        if (poll && !all_threads_spin_alike(origins, loop) && !acts_for_warp(signals, guards, poll))
            sparer.may_stall[loop->id] = signals[poll->access.object->id].is_awaited = true;
    }
    IR_WALK (instr, &kernel->body)
        if (sparer.may_stall[instr->id] ||
            (writes(instr) && signals[instr->access.object->id].is_awaited))
            sparer.last_release = outermost_loop(instr);
    spare_list(&sparer, &kernel->body, false);
}

const IrInstr *find_warp_call_under_lock(Arena *arena, const IrKernel *kernel) {
    const IrInstr *const *polls = ir_find_waiting_loops(arena, kernel);
    if (!polls)
        return NULL;
    Origins origins = origins_find(arena, kernel);
    const Guards *guards = guards_find(arena, kernel, &origins);
    const IrInstr *lock = NULL, *call = NULL;
    IR_WALK (instr, &kernel->body) {
        const IrInstr *poll = polls[instr->id];
        if (poll && poll->op == IR_ATOMIC && guards[poll->id].sole &&
            !guards[poll->id].is_sole_in_block) {
            lock = instr;
            call = NULL;
        } else if (lock && ir_op_has(instr->op, IR_WARP)) {
            call = instr;
        } else if (lock && writes(instr) && !ir_is_inside(instr, lock) &&
                   instr->access.object == polls[lock->id]->access.object) {
            if (call)
                return call;
            lock = NULL;
        }
    }
    return NULL;
}
