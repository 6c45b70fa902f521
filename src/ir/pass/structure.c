/* A label that is jumped back to starts a loop, and one that is jumped forward to ends a block.
 * Loops are wrapped from the last label to the first and blocks from the first to the last, so
 * each new construct takes in whole the ones that overlap it. */
#include "ir/pass/pass.h"
#include "ir/spine.h"

typedef LIST(IrInstr *) Jumps;

typedef struct {
    Jumps forward, backward; /* each in source order */
    bool is_passed;
} Label;

/* The member of the label's list that is, or holds, `jump`. */
static IrInstr *beside_label(IrKernel *kernel, IrInstr *jump) {
    IrInstr *member = jump;
    while (member->list != jump->target->list) {
        member = member->list->owner;
        if (!member)
            source_fail(kernel->arena, jump->place,
                        "a jump into the middle of a loop or a nested statement is not supported");
    }
    return member;
}

static void turn_into_breaks(const Jumps *jumps, IrInstr *block) {
    LIST_EACH (jump, jumps) {
        (*jump)->op = IR_BREAK;
        (*jump)->target = block;
    }
}

static void wrap_loop(IrKernel *kernel, IrInstr *label, const Jumps *jumps) {
    IrInstr *last = NULL;
    LIST_EACH (jump, jumps)
        last = beside_label(kernel, *jump);
    if (!last)
        return;
    IrBuilder b = {kernel, label->list, last->next, label->place};
    IrInstr *loop = ir_begin_loop(&b);
    IrInstr *iteration = ir_begin_block(&b);
    ir_move(label->next, loop, &iteration->body, NULL);
    ir_break(&b, loop);
    turn_into_breaks(jumps, iteration);
}

static void wrap_block(IrKernel *kernel, IrInstr *label, const Jumps *jumps) {
    if (!jumps->count)
        return;
    IrInstr *first = beside_label(kernel, jumps->items[0]);
    IrBuilder b = ir_builder_before(kernel, label);
    IrInstr *block = ir_begin_block(&b);
    ir_move(first, block, &block->body, NULL);
    turn_into_breaks(jumps, block);
}

static void limit_nesting(IrKernel *kernel, const IrList *list, unsigned depth) {
    IR_EACH (instr, list) {
        if (!ir_op_has(instr->op, IR_NESTS))
            continue;
        if (depth >= IR_MAX_NESTING)
            source_fail(kernel->arena, instr->place,
                        "there are more than %d cases, labels and nested statements in one place",
                        IR_MAX_NESTING);
        limit_nesting(kernel, &instr->body, depth + 1);
        limit_nesting(kernel, &instr->otherwise, depth + 1);
    }
}

bool pass_structure(IrKernel *kernel, Arena *scratch) {
    Table records = TABLE_OF(Label, scratch);
    Jumps labels = {0};
    IR_WALK (instr, &kernel->body) {
        if (instr->op == IR_LABEL) {
            ((Label *)table_at(&records, instr->id))->is_passed = true;
            LIST_PUSH(scratch, &labels, instr);
        } else if (instr->op == IR_GOTO) {
            Label *label = table_at(&records, instr->target->id);
            Jumps *jumps = label->is_passed ? &label->backward : &label->forward;
            LIST_PUSH(scratch, jumps, instr);
        }
    }
    for (size_t i = labels.count; i-- > 0;) {
        Label *label = table_at(&records, labels.items[i]->id);
        wrap_loop(kernel, labels.items[i], &label->backward);
    }
    LIST_EACH (instr, &labels) {
        Label *label = table_at(&records, (*instr)->id);
        wrap_block(kernel, *instr, &label->forward);
        ir_remove(*instr);
    }
    limit_nesting(kernel, &kernel->body, 0);
    if (labels.count)
        ir_carry_values(kernel);
    return labels.count > 0;
}
