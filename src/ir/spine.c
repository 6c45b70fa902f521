#include "ir/spine.h"

#include "ir/build.h"

static bool mark_holders(bool *holds, const IrList *list, unsigned other_traits) {
    bool found = false;
    IR_EACH (instr, list) {
        holds[instr->id] = ir_is_barrier(instr) || ir_op_has(instr->op, other_traits);
        if (ir_op_has(instr->op, IR_NESTS)) {
            holds[instr->id] |= mark_holders(holds, &instr->body, other_traits);
            holds[instr->id] |= mark_holders(holds, &instr->otherwise, other_traits);
        }
        found |= holds[instr->id];
    }
    return found;
}

static void mark_predecessors(IrSpine *spine, const IrList *list, bool barrier_follows) {
    for (const IrInstr *instr = list->last; instr; instr = instr->previous) {
        bool holds = spine->holds[instr->id];
        spine->precedes[instr->id] = barrier_follows;
        if (ir_op_has(instr->op, IR_NESTS)) {
            bool comes_round = holds && instr->op == IR_LOOP;
            mark_predecessors(spine, &instr->body, barrier_follows || comes_round);
            mark_predecessors(spine, &instr->otherwise, barrier_follows);
        }
        barrier_follows |= holds;
    }
}

IrSpine ir_find_spine(IrKernel *kernel) {
    IrSpine spine = {.count = kernel->instr_count};
    spine.holds = ARENA_ARRAY(kernel->arena, bool, spine.count);
    spine.precedes = ARENA_ARRAY(kernel->arena, bool, spine.count);
    spine.needs_block = ARENA_ARRAY(kernel->arena, bool, spine.count);
    mark_holders(spine.needs_block, &kernel->body, 0);
    spine.is_empty =
        !mark_holders(spine.holds, &kernel->body, kernel->converges_warps ? IR_WARP : 0);
    if (!spine.is_empty)
        mark_predecessors(&spine, &kernel->body, false);
    return spine;
}

static bool can_stay_ahead(const IrInstr *instr, const IrInstr *block) {
    if (!block)
        return instr->op == IR_GET || ir_op_has(instr->op, IR_PURE);
    for (uint32_t i = 0; i < instr->arg_count; i++)
        if (instr->args[i]->list == &block->body)
            return false;
    return ir_op_has(instr->op, IR_PURE);
}

static void defer_jump(IrKernel *kernel, IrStretch *stretch, IrInstr *jump, IrVariable *exit) {
    IrInstr *target = jump->op == IR_BREAK ? jump->target : NULL;
    IrBuilder b = ir_builder_before(kernel, jump);
    ir_set(&b, exit, ir_int(&b, IR_I32, ir_exit_code(target)));
    ir_break(&b, stretch->block);
    ir_remove(jump);
    LIST_EACH (known, &stretch->exits) {
        if (*known == target)
            return;
    }
    LIST_PUSH(kernel->arena, &stretch->exits, target);
}

IrStretch ir_wrap_stretch(IrKernel *kernel, const IrSpine *spine, IrInstr *first, IrVariable *exit,
                          bool keep_returns) {
    IrStretch stretch = {.end = first};
    while (stretch.end && !ir_is_on_spine(spine, stretch.end)) {
        IrInstr *instr = stretch.end;
        stretch.end = instr->next;
        if (can_stay_ahead(instr, stretch.block)) {
            if (stretch.block)
                ir_move(instr, instr->next, stretch.block->list, stretch.block);
            continue;
        }
        if (!stretch.block) {
            IrBuilder b = ir_builder_before(kernel, instr);
            stretch.block = ir_begin_block(&b);
        }
        ir_move(instr, instr->next, &stretch.block->body, NULL);
    }
    if (!stretch.block)
        return stretch;

    const IrList *body = &stretch.block->body;
    for (IrInstr *instr = body->first, *next; instr; instr = next) {
        next = ir_walk_next(instr, body);
        if (instr->op == IR_BREAK ? ir_is_on_spine(spine, instr->target)
                                  : instr->op == IR_RETURN && !keep_returns)
            defer_jump(kernel, &stretch, instr, exit);
    }
    return stretch;
}

typedef struct {
    IrKernel *kernel;
    uint32_t count;
    bool *out_of_scope;    /* by id */
    IrVariable **carriers; /* by id */
} Carrier;

static IrInstr *fetch(Carrier *carrier, IrInstr *value, IrInstr *user) {
    IrVariable **variable = &carrier->carriers[value->id];
    if (!*variable) {
        *variable = ir_variable_create(carrier->kernel, value->type, value->name);
        IrBuilder after = ir_builder_before(carrier->kernel, value);
        after.before = value->next;
        ir_set(&after, *variable, value);
    }
    IrBuilder b = ir_builder_before(carrier->kernel, user);
    return ir_get(&b, *variable);
}

static void carry_within(Carrier *carrier, const IrList *list) {
    IR_EACH (instr, list) {
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (carrier->out_of_scope[instr->args[i]->id])
                instr->args[i] = fetch(carrier, instr->args[i], instr);
        if (ir_op_has(instr->op, IR_NESTS)) {
            carry_within(carrier, &instr->body);
            carry_within(carrier, &instr->otherwise);
        }
    }
    IR_EACH (instr, list) {
        if (instr->id < carrier->count)
            carrier->out_of_scope[instr->id] = true;
    }
}

void ir_carry_values(IrKernel *kernel) {
    Carrier carrier = {.kernel = kernel, .count = kernel->instr_count};
    carrier.out_of_scope = ARENA_ARRAY(kernel->arena, bool, carrier.count);
    carrier.carriers = ARENA_ARRAY(kernel->arena, IrVariable *, carrier.count);
    carry_within(&carrier, &kernel->body);
}
