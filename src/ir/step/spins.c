#include "ir/step/spins.h"

#include "ir/pass/bounds.h"
#include "ir/passes.h"

enum { MAX_WRITES = 64 }; /* that are looked at */

/* By an object's id. */
typedef struct {
    LIST(const IrInstr *) writes;
    size_t writes_passed; /* those ahead of the outermost construct in hand */
    bool has_one_writer;  /* in each warp */
    bool is_awaited;      /* by a loop that may stall a sync */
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
        signal->has_one_writer |= !signal->writes.count;
        LIST_PUSH(arena, &signal->writes, instr);
        signal->has_one_writer &=
            guards_choose_one(&guards[signal->writes.items[0]->id], &guards[instr->id]);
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

static bool tests_counter(const IrInstr *test) {
    return test->args[0]->op == IR_GET || test->args[1]->op == IR_GET;
}

/* Under `lane == turn`, each acts for itself. */
static bool acts_for_warp(const Signal *signal, const Guards *guards, const IrInstr *poll) {
    return signal->has_one_writer &&
           guards_choose_one(&guards[signal->writes.items[0]->id], &guards[poll->id]) &&
           !tests_counter(guards[poll->id].sole);
}

/* As in `for (j = 0; j < *count; j++)`. */
static bool counts_up_to(const IrInstr *loop, const IrInstr *poll) {
    IR_EACH (inner, &loop->body) {
        const IrInstr *test = bounds_is_guard(inner) ? inner->args[0] : loop;
        test = test->op == IR_NOT ? test->args[0] : test;
        bool orders =
            test->op == IR_SLT || test->op == IR_SLE || test->op == IR_ULT || test->op == IR_ULE;
        if (orders && (test->args[0] == poll || test->args[1] == poll) && tests_counter(test))
            return true;
    }
    return false;
}

static const IrInstr *outermost_loop(const IrInstr *instr) {
    while (ir_enclosing_loop(instr))
        instr = ir_enclosing_loop(instr);
    return instr;
}

/* As when a block raises `flags[b]`, and waits for `flags[b - 1 - lane]`. */
static bool is_for_other_blocks(Arena *arena, const Origins *origins, const IrInstr *write,
                                const IrInstr *poll) {
    if (origin_of(origins, write->args[0]).spread || write->access.scale != poll->access.scale ||
        write->access.dtype != poll->access.dtype)
        return false;
    Sum raised = sum_of(arena, origins, write->args[0]),
        awaited = sum_of(arena, origins, poll->args[0]);
    Term terms[2 * MAX_TERMS];
    Sum gap = {.terms = terms};
    sum_add(&gap, &raised, 1, outermost_loop(poll));
    sum_add(&gap, &awaited, -1, NULL);
    bool keeps_sign = gap.constant != 0;
    EACH_TERM (term, &gap)
        keeps_sign &= (term->factor > 0) == (gap.constant > 0);
    return keeps_sign;
}

/* One thread raises its warp's own flag, so it is whole warps that wait for each other. */
static bool is_for_other_warps(const Origins *origins, const Guards *guards, const IrInstr *write,
                               const IrInstr *poll) {
    return guards[write->id].sole && write->args[0] != poll->args[0] &&
           origin_of(origins, write->args[0]).spread == SPREAD_WARPS;
}

/* A warp votes in it, or all its threads watch one place. */
static bool is_joint_work(const Origins *origins, const IrInstr *loop) {
    IR_WALK (inner, &loop->body)
        if (ir_op_has(inner->op, IR_WARP) ||
            (inner->op == IR_LOAD && inner->access.is_volatile &&
             origin_of(origins, inner->args[0]).spread != SPREAD_LANES))
            return true;
    return false;
}

/* Whether a write that a sync could hold up may be what ends the loop. Those in the loop are not
 * held up, but a sync would slow threads that each poll a lock or a flag for themselves. */
static bool awaits_own_warp(Arena *arena, const Origins *origins, const Guards *guards,
                            const Signal *signal, const IrInstr *loop, const IrInstr *poll) {
    bool polls_together = poll->op == IR_LOAD && is_joint_work(origins, loop);
    if (signal->writes.count > MAX_WRITES)
        return true;
    for (size_t i = signal->writes_passed; i < signal->writes.count; i++) {
        const IrInstr *write = signal->writes.items[i];
        if (!(polls_together && ir_is_inside(write, loop)) &&
            !is_for_other_warps(origins, guards, write, poll) &&
            !is_for_other_blocks(arena, origins, write, poll))
            return true;
    }
    return false;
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

void spare_spins(Arena *arena, const IrKernel *kernel, const IrInstr *const *polls,
                 const Origins *origins, const Guards *guards, bool *needs_sync) {
    Signal *signals = find_signals(arena, kernel, guards);
    Sparer sparer = {ARENA_ARRAY(arena, bool, kernel->instr_count), needs_sync, NULL};
    const IrInstr *passed = kernel->body.first;
    IR_WALK (instr, &kernel->body) {
        for (; !instr->list->owner && passed != instr; passed = ir_walk_next(passed, &kernel->body))
            if (writes(passed))
                signals[passed->access.object->id].writes_passed++;
        const IrInstr *poll = polls[instr->id];
        Signal *signal = poll ? &signals[poll->access.object->id] : NULL;
        if (poll && !all_threads_spin_alike(origins, instr) &&
            !acts_for_warp(signal, guards, poll) && !counts_up_to(instr, poll) &&
            awaits_own_warp(arena, origins, guards, signal, instr, poll))
            sparer.may_stall[instr->id] = signal->is_awaited = true;
    }
    IR_WALK (instr, &kernel->body)
        if (sparer.may_stall[instr->id] ||
            (writes(instr) && signals[instr->access.object->id].is_awaited))
            sparer.last_release = outermost_loop(instr);
    spare_list(&sparer, &kernel->body, false);
}

/* Warps share one lock or counter, or each raises a flag other than the one that it awaits. */
static bool may_free_other_warp(const Origins *origins, const Guards *guards, const IrInstr *write,
                                const IrInstr *poll) {
    if (write->access.object != poll->access.object)
        return false;
    if (!guards[poll->id].sole)
        return is_for_other_warps(origins, guards, write, poll);
    bool is_common = !origin_of(origins, write->args[0]).spread;
    return poll->op == IR_ATOMIC || (write->args[0] == poll->args[0]) == is_common;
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
        if (poll && !guards[poll->id].is_sole_in_block) {
            lock = instr;
            call = NULL;
        } else if (lock && ir_op_has(instr->op, IR_WARP)) {
            call = instr;
        } else if (lock && writes(instr) && !ir_is_inside(instr, lock) &&
                   may_free_other_warp(&origins, guards, instr, polls[lock->id])) {
            if (call)
                return call;
            lock = NULL;
        }
    }
    return NULL;
}
