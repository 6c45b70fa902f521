#include "backend/cpu/stages.h"

static bool is_lane(const IrInstr *leaf, const void *context) {
    (void)context;
    return leaf->op == IR_LANE;
}

static Stage stage_of_leaf(const IrInstr *leaf) {
    if (leaf->op == IR_CONST || leaf->op == IR_LANE)
        return STAGE_ONCE;
    return leaf->op == IR_THREAD_ID || leaf->op == IR_BLOCK_ID ? STAGE_BATCH : STAGE_LAUNCH;
}

Stages stages_find(Arena *arena, const IrKernel *kernel) {
    IrDivergence divergence = ir_find_divergence(arena, kernel, is_lane, NULL);
    Stage *of = ARENA_ARRAY(arena, Stage, kernel->instr_count);
    IR_WALK (instr, &kernel->body) {
        of[instr->id] = ir_op_has(instr->op, IR_PURE) ? STAGE_ONCE : STAGE_BATCH;
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            const IrInstr *arg = instr->args[i];
            if (ir_op_has(arg->op, IR_LEAF))
                of[arg->id] = stage_of_leaf(arg);
            if (of[instr->id] < of[arg->id])
                of[instr->id] = of[arg->id];
        }
    }
    return (Stages){divergence.varies, divergence.splits, of};
}
