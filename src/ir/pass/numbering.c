#include "ir/pass/numbering.h"

#include "ir/fold.h"

Numbering numbering_start(IrKernel *kernel, Arena *scratch) {
    return (Numbering){.kernel = kernel,
                       .scratch = scratch,
                       .open_lists = ARENA_ARRAY(scratch, const IrList *, kernel->instr_count)};
}

static void forget_memory(Numbering *numbering) {
    for (size_t space = 0; space < COUNT_OF(numbering->epochs); space++)
        numbering->epochs[space]++;
}

void numbering_enter(Numbering *numbering, const IrList *list) {
    numbering->open_lists[list->owner->id] = list;
    if (list->owner->op == IR_LOOP)
        forget_memory(numbering);
}

void numbering_leave(Numbering *numbering, const IrList *list) {
    numbering->open_lists[list->owner->id] = NULL;
}

bool numbering_in_scope(const Numbering *numbering, const IrInstr *value) {
    if (!value->list)
        return ir_op_has(value->op, IR_LEAF);
    return !value->list->owner || numbering->open_lists[value->list->owner->id] == value->list;
}

/* All that makes two instructions the same. It has no padding, since its bytes are compared. */
typedef struct {
    uint32_t op, args[3];
    uint64_t detail;
    uint32_t scale, displacement;
} Key;

static Key key_of(const Numbering *numbering, const IrInstr *instr) {
    Key key = {.op = instr->op};
    for (uint32_t i = 0; i < instr->arg_count; i++)
        key.args[i] = instr->args[i]->id;
    if (instr->op == IR_ADVANCE)
        key.detail = instr->stride;
    if (instr->op == IR_LOAD) {
        const IrAccess *access = &instr->access;
        key.args[1] = access->object->id;
        key.args[2] = numbering->epochs[access->object->space];
        key.detail = 2U * access->dtype + access->is_unsigned;
        key.scale = access->scale;
        key.displacement = access->displacement;
    }
    return key;
}

static void merge_with_equal(Numbering *numbering, IrInstr *instr) {
    Key key = key_of(numbering, instr);
    void **known = map_place(numbering->scratch, &numbering->known, &key, sizeof key);
    if (*known && numbering_in_scope(numbering, *known))
        ir_replace(instr, *known);
    else
        *known = instr;
}

static void visit_pure(Numbering *numbering, IrInstr *instr) {
    IrBuilder b = ir_builder_before(numbering->kernel, instr);
    IrInstr *previous = instr->previous;
    IrInstr *folded = ir_fold(&b, instr->op, instr->arg_count, instr->args);
    if (!folded) {
        merge_with_equal(numbering, instr);
        return;
    }
    for (IrInstr *made = previous ? previous->next : b.list->first, *next; made != instr;
         made = next) {
        next = made->next;
        ir_update_args(made);
        merge_with_equal(numbering, made);
    }
    ir_replace(instr, folded);
}

static void visit_access(Numbering *numbering, IrInstr *instr) {
    const IrAccess *access = &instr->access;
    if (!access->object || access->is_volatile || instr->op == IR_ATOMIC)
        forget_memory(numbering);
    else if (instr->op == IR_STORE)
        numbering->epochs[access->object->space]++;
    else
        merge_with_equal(numbering, instr);
}

void numbering_visit(Numbering *numbering, IrInstr *instr) {
    if (ir_op_has(instr->op, IR_PURE))
        visit_pure(numbering, instr);
    else if (ir_op_has(instr->op, IR_ACCESS))
        visit_access(numbering, instr);
    else if (instr->op == IR_CHECK && ir_is_const(instr->args[0]) && instr->args[0]->constant.bits)
        ir_remove(instr);
    else if (instr->op == IR_CHECK)
        merge_with_equal(numbering, instr);
    else if (ir_op_has(instr->op, IR_EFFECT))
        forget_memory(numbering);
}
