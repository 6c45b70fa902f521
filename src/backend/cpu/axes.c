/* Chooses the axis that lanes follow. That is x, but many kernels give x to the row and y to the
 * column instead, and where blocks mean nothing those run far better with the two exchanged. */
#include "backend/cpu/batch.h"
#include "ir/build.h"

enum { MAX_SEARCH_DEPTH = 8, LOOP_WEIGHT = 8 };

/* Whether neighbours along an axis use neighbouring indices, as far as is plain to see. */
static bool follows_axis(const IrInstr *index, uint32_t axis, int depth) {
    if (index->op == IR_THREAD_ID)
        return index->axis == axis;
    bool keeps_order = index->op == IR_ADD || index->op == IR_SUB || index->op == IR_SEXT ||
                       index->op == IR_ZEXT || index->op == IR_WRAP || index->op == IR_SMIN ||
                       index->op == IR_SMAX;
    for (uint32_t i = 0; keeps_order && depth < MAX_SEARCH_DEPTH && i < index->arg_count; i++)
        if (follows_axis(index->args[i], axis, depth + 1))
            return true;
    return false;
}

void find_preferred_axis(const IrKernel *kernel, KernelTraits *traits) {
    int64_t votes[2] = {0};
    IR_WALK (instr, &kernel->body) {
        if (!ir_op_has(instr->op, IR_ACCESS) || instr->access.object->space != IR_SPACE_GLOBAL)
            continue;
        int64_t weight = ir_enclosing_loop(instr) ? LOOP_WEIGHT : 1;
        bool follows_y = follows_axis(instr->args[0], 1, 0);
        if (follows_y != follows_axis(instr->args[0], 0, 0))
            votes[follows_y] += weight;
    }
    traits->prefers_y = votes[1] > votes[0] && !kernel->prints;
    traits->transposes = kernel->crosses || (votes[0] && votes[1]);
}

void exchange_kernel_axes(IrKernel *kernel) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    IR_WALK (instr, &kernel->body) {
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            IrOp op = instr->args[i]->op;
            bool has_axis =
                op == IR_THREAD_ID || op == IR_BLOCK_ID || op == IR_BLOCK_DIM || op == IR_GRID_DIM;
            if (has_axis && instr->args[i]->axis < 2)
                instr->args[i] = ir_position(&b, op, !instr->args[i]->axis);
        }
    }
    EXCHANGE_AXES(kernel->max_grid);
    EXCHANGE_AXES(kernel->max_block);
}
