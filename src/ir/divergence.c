/* Starts from "nothing differs" and spreads differences until none is added. */
#include "ir/passes.h"

typedef struct {
    IrDivergence result;
    bool *variable_varies;
    bool (*leaf_varies)(const IrInstr *leaf, const void *context);
    const void *context;
    bool changed;
} Finder;

static void mark(Finder *finder, bool *flag, bool holds) {
    finder->changed |= holds && !*flag;
    *flag |= holds;
}

static bool any_arg_varies(Finder *finder, const IrInstr *instr) {
    bool any = false;
    for (uint32_t i = 0; i < instr->arg_count; i++) {
        const IrInstr *arg = instr->args[i];
        if (ir_op_has(arg->op, IR_LEAF))
            finder->result.varies[arg->id] = finder->leaf_varies(arg, finder->context);
        any |= finder->result.varies[arg->id];
    }
    return any;
}

/* Once a construct on the way out has split the threads, only some of them take the BREAK. */
static void follow_break(Finder *finder, const IrInstr *jump) {
    bool only_some = false;
    const IrInstr *construct = jump;
    while (construct != jump->target) {
        only_some |= finder->result.splits[construct->id];
        construct = construct->list->owner;
        mark(finder, &finder->result.varies[construct->id], only_some);
    }
    mark(finder, &finder->result.splits[construct->id], only_some);
}

static bool differs_by_itself(const IrInstr *instr) {
    if (instr->op == IR_LOAD)
        return instr->access.is_volatile || instr->access.object->space == IR_SPACE_PRIVATE;
    return instr->op == IR_ATOMIC || ir_op_has(instr->op, IR_WARP);
}

static void spread(Finder *finder, const IrList *list) {
    bool *varies = finder->result.varies, *splits = finder->result.splits;
    bool after_split = false;
    IR_EACH (instr, list) {
        bool args_vary = any_arg_varies(finder, instr);
        if (ir_op_has(instr->op, IR_NESTS)) {
            mark(finder, &splits[instr->id], args_vary);
            mark(finder, &varies[instr->id], args_vary);
            spread(finder, &instr->body);
            spread(finder, &instr->otherwise);
            after_split = splits[instr->id];
        } else if (instr->op == IR_BREAK) {
            follow_break(finder, instr);
        } else if (instr->op == IR_SET) {
            mark(finder, &finder->variable_varies[instr->variable->id], args_vary);
        } else if (instr->op == IR_GET) {
            varies[instr->id] |= after_split || finder->variable_varies[instr->variable->id];
        } else if (instr->op != IR_VOTE) {
            varies[instr->id] |= args_vary || differs_by_itself(instr);
        }
    }
}

static bool is_thread_id(const IrInstr *leaf, const void *context) {
    (void)context;
    return leaf->op == IR_THREAD_ID;
}

IrDivergence ir_find_divergence(Arena *arena, const IrKernel *kernel,
                                bool (*leaf_varies)(const IrInstr *leaf, const void *context),
                                const void *context) {
    Finder finder = {.result = {ARENA_ARRAY(arena, bool, kernel->instr_count),
                                ARENA_ARRAY(arena, bool, kernel->instr_count)},
                     .variable_varies = ARENA_ARRAY(arena, bool, kernel->variable_count),
                     .leaf_varies = leaf_varies ? leaf_varies : is_thread_id,
                     .context = context};
    do {
        finder.changed = false;
        spread(&finder, &kernel->body);
    } while (finder.changed);
    return finder.result;
}
