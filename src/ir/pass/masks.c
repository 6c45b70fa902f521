/* Since Volta, CUDA lets a warp's call in one arm of a branch meet a call in the other, if their
 * masks say so. Ours never meet, so that is a fault rather than a wrong answer. */
#include "ir/pass/pass.h"
#include "ir/warps.h"

typedef struct {
    bool has_other_mask; /* in the arm that is not its body */
    IrInstr *others;     /* the lanes that take the other arm */
} Branch;

static void check_mask(IrKernel *kernel, Branch *branches, IrInstr *mask) {
    for (const IrList *list = mask->list; list->owner; list = list->owner->list) {
        IrInstr *owner = list->owner;
        Branch *branch = &branches[owner->id];
        if (list != &owner->body || !branch->has_other_mask || ir_is_const(owner->args[0]))
            continue;
        IrBuilder b = ir_builder_before(kernel, owner);
        if (!branch->others)
            branch->others = ir_ballot(&b, ir_op1(&b, IR_NOT, owner->args[0]));
        b = ir_builder_before(kernel, mask);
        IrInstr *missing = ir_op2(&b, IR_AND, mask->args[0], branch->others);
        ir_check(&b, ir_op2(&b, IR_EQ, missing, ir_int(&b, IR_I32, 0)),
                 (IrCheck){.kind = IR_FAULT_MASK});
    }
}

bool pass_check_masks(IrKernel *kernel, Arena *scratch) {
    LIST(IrInstr *) masks = {0};
    IR_WALK (instr, &kernel->body)
        if (instr->op == IR_WARP_MASK)
            LIST_PUSH(scratch, &masks, instr);
    if (!masks.count)
        return false;
    Branch *branches = ARENA_ARRAY(scratch, Branch, kernel->instr_count);
    LIST_EACH (mask, &masks)
        for (const IrList *list = (*mask)->list; list->owner; list = list->owner->list)
            branches[list->owner->id].has_other_mask |= list != &list->owner->body;
    LIST_EACH (mask, &masks) {
        if (kernel->checked)
            check_mask(kernel, branches, *mask);
        ir_remove(*mask);
    }
    return true;
}
