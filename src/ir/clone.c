/* Copies a kernel, or a stretch of one. */
#include "ir/ir.h"

typedef struct {
    IrKernel *copy;
    IrInstr **instrs;       /* by the original's id; NULL for one that stands for itself */
    IrVariable **variables; /* likewise; NULL when the copy is within one kernel */
} Cloner;

static IrObject *clone_object(const Cloner *cloner, const IrObject *object) {
    return object ? cloner->copy->objects.items[object->id] : NULL;
}

static IrVariable *clone_variable(Cloner *cloner, IrVariable *variable) {
    if (!cloner->variables)
        return variable;
    IrVariable **copy = &cloner->variables[variable->id];
    if (!*copy) {
        *copy = ir_variable_create(cloner->copy, variable->type, variable->name);
        (*copy)->is_merge = variable->is_merge;
    }
    return *copy;
}

static IrInstr *clone_arg(const Cloner *cloner, IrInstr *value) {
    if (!ir_op_has(value->op, IR_LEAF))
        return cloner->instrs[value->id] ? cloner->instrs[value->id] : value;
    IrScalar payload = value->constant;
    if (value->op == IR_ADDRESS || value->op == IR_BASE)
        payload.bits = (uintptr_t)clone_object(cloner, value->object);
    return ir_leaf(cloner->copy, value->op, value->type, payload);
}

static void clone_stretch(Cloner *cloner, const IrInstr *first, const IrInstr *end, IrList *into,
                          IrInstr *before) {
    for (const IrInstr *instr = first; instr != end; instr = instr->next) {
        IrInstr *copy = ir_instr_create(cloner->copy, instr->op, instr->type, instr->arg_count);
        cloner->instrs[instr->id] = copy;
        ir_insert(into, before, copy);
        copy->place = instr->place;
        copy->name = instr->name;
        for (uint32_t i = 0; i < instr->arg_count; i++)
            copy->args[i] = clone_arg(cloner, instr->args[i]);

        if (ir_op_has(instr->op, IR_NESTS)) {
            clone_stretch(cloner, instr->body.first, NULL, &copy->body, NULL);
            clone_stretch(cloner, instr->otherwise.first, NULL, &copy->otherwise, NULL);
        } else if (ir_op_has(instr->op, IR_ACCESS)) {
            copy->access = instr->access;
            copy->access.object = clone_object(cloner, instr->access.object);
        } else if (instr->op == IR_GET || instr->op == IR_SET) {
            copy->variable = clone_variable(cloner, instr->variable);
        } else if (instr->op == IR_BREAK) {
            copy->target = clone_arg(cloner, instr->target);
        } else if (instr->op == IR_CHECK) {
            copy->check = instr->check;
            copy->check.object = clone_object(cloner, instr->check.object);
        } else if (instr->op == IR_PRINT) {
            copy->print = instr->print;
        } else if (instr->op == IR_BARRIER) {
            copy->is_loose = instr->is_loose;
        }
    }
}

IrKernel *ir_kernel_clone(Arena *arena, const IrKernel *kernel) {
    IrKernel *copy = arena_copy(arena, kernel, sizeof *kernel);
    copy->arena = arena;
    copy->body = (IrList){0};
    copy->leaves = (Map){0};
    copy->instr_count = copy->variable_count = 0;
    copy->objects.items = NULL;
    copy->objects.count = copy->objects.capacity = 0;
    LIST_EACH (object, &kernel->objects)
        LIST_PUSH(arena, &copy->objects, arena_copy(arena, *object, sizeof **object));

    Cloner cloner = {copy, ARENA_ARRAY(arena, IrInstr *, kernel->instr_count),
                     ARENA_ARRAY(arena, IrVariable *, kernel->variable_count)};
    clone_stretch(&cloner, kernel->body.first, NULL, &copy->body, NULL);
    return copy;
}

void ir_copy(IrKernel *kernel, const IrInstr *first, const IrInstr *end, IrInstr *before,
             IrInstr **copies) {
    clone_stretch(&(Cloner){kernel, copies, NULL}, first, end, before->list, before);
}
