#include "ir/step/guards.h"

#include "ir/pass/bounds.h"

enum { MAX_TEST_DEPTH = 4 };

static Guards with_bound(Arena *arena, const Origins *origins, Guards guards, const IrInstr *low,
                         const IrInstr *high, bool may_equal) {
    if (origin_of(origins, high).spread || origin_of(origins, low).spread != SPREAD_LANES)
        return guards;
    Sum position = sum_of(arena, origins, low);
    const Term *lane = sum_lane(&position);
    EACH_TERM (term, &position)
        lane = term->factor > 0 ? lane : NULL;
    if (!lane)
        return guards;
    LaneBound bound = {lane->value, sum_of(arena, origins, high), guards.bounds};
    bound.limit.constant += may_equal - position.constant;
    guards.bounds = arena_copy(arena, &bound, sizeof bound);
    return guards;
}

static Guards with_equality(Arena *arena, const Origins *origins, Guards guards,
                            const IrInstr *test) {
    for (int side = 0; side < 2; side++) {
        if (origin_of(origins, test->args[!side]).spread == SPREAD_LANES)
            continue;
        Sum position = sum_of(arena, origins, test->args[side]);
        const Term *lane = sum_lane(&position);
        if (lane && !guards.is_sole_in_block) {
            guards.sole = test;
            guards.is_sole_in_block = lane->value->op == IR_THREAD_ID;
        }
    }
    return guards;
}

static Guards with_test(Arena *arena, const Origins *origins, Guards guards, const IrInstr *test,
                        bool holds, int depth) {
    IrOp op = depth < MAX_TEST_DEPTH ? test->op : IR_CONST;
    if (op == IR_NOT)
        return with_test(arena, origins, guards, test->args[0], !holds, depth + 1);
    if (op == (holds ? IR_AND : IR_OR)) {
        guards = with_test(arena, origins, guards, test->args[0], holds, depth + 1);
        return with_test(arena, origins, guards, test->args[1], holds, depth + 1);
    }
    if (op == (holds ? IR_EQ : IR_NE))
        return with_equality(arena, origins, guards, test);
    if (op == IR_SLT || op == IR_ULT || op == IR_SLE || op == IR_ULE)
        return with_bound(arena, origins, guards, test->args[!holds], test->args[holds],
                          holds == (op == IR_SLE || op == IR_ULE));
    return guards;
}

static bool leaves_unevenly(const Origins *origins, const IrInstr *branch) {
    Origin origin = origin_of(origins, branch->args[0]);
    return origin.spread == SPREAD_LANES && origin.is_data && bounds_is_guard(branch) &&
           branch->list->owner && branch->list->owner->op == IR_LOOP;
}

static void guard_list(Arena *arena, const Origins *origins, Guards *found, const IrList *list,
                       Guards guards) {
    IR_EACH (instr, list) {
        found[instr->id] = guards;
        if (instr->op == IR_IF) {
            Guards other = with_test(arena, origins, guards, instr->args[0], false, 0);
            guard_list(arena, origins, found, &instr->body,
                       with_test(arena, origins, guards, instr->args[0], true, 0));
            guard_list(arena, origins, found, &instr->otherwise, other);
            if (bounds_is_guard(instr))
                guards = other;
            guards.is_uneven |= leaves_unevenly(origins, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            guard_list(arena, origins, found, &instr->body, guards);
        }
    }
}

const Guards *guards_find(Arena *arena, const IrKernel *kernel, const Origins *origins) {
    Guards *found = ARENA_ARRAY(arena, Guards, kernel->instr_count);
    guard_list(arena, origins, found, &kernel->body, (Guards){0});
    return found;
}
