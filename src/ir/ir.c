#include "ir/ir.h"

IrKernel *ir_kernel_create(Arena *arena, const char *name, SourcePlace place) {
    IrKernel *kernel = ARENA_NEW(arena, IrKernel);
    kernel->arena = arena;
    kernel->name = name;
    kernel->place = place;
    kernel->signature.dynamic_shared = -1;
    for (int axis = 0; axis < 3; axis++) {
        kernel->max_grid[axis] = INT32_MAX;
        kernel->max_block[axis] = IR_MAX_BLOCK_THREADS;
    }
    return kernel;
}

IrObject *ir_object_create(IrKernel *kernel, IrSpace space, const char *name, SourcePlace place) {
    IrObject *object = ARENA_NEW(kernel->arena, IrObject);
    *object = (IrObject){.id = (uint32_t)kernel->objects.count,
                         .name = name,
                         .place = place,
                         .space = space,
                         .binding = -1};
    LIST_PUSH(kernel->arena, &kernel->objects, object);
    return object;
}

IrVariable *ir_variable_create(IrKernel *kernel, IrType type, const char *name) {
    IrVariable *variable = ARENA_NEW(kernel->arena, IrVariable);
    *variable = (IrVariable){.id = kernel->variable_count++, .type = type, .name = name};
    return variable;
}

IrInstr *ir_instr_create(IrKernel *kernel, IrOp op, IrType type, uint32_t arg_count) {
    if (kernel->instr_count >= IR_MAX_INSTRUCTIONS)
        source_fail(kernel->arena, kernel->place,
                    "the kernel is too large: with its calls inlined it has over %d operations",
                    IR_MAX_INSTRUCTIONS);
    IrInstr *instr =
        arena_allocate(kernel->arena, 1, sizeof(IrInstr) + arg_count * sizeof(IrInstr *));
    instr->op = op;
    instr->type = type;
    instr->id = kernel->instr_count++;
    instr->arg_count = arg_count;
    instr->args = (IrInstr **)(instr + 1);
    if (ir_op_has(op, IR_NESTS))
        instr->body.owner = instr->otherwise.owner = instr;
    return instr;
}

IrInstr *ir_leaf(IrKernel *kernel, IrOp op, IrType type, IrScalar payload) {
    uint64_t key[2] = {(uint64_t)op * IR_TYPE_COUNT + type, payload.bits};
    void **leaf = map_place(kernel->arena, &kernel->leaves, key, sizeof key);
    if (!*leaf) {
        IrInstr *instr = ir_instr_create(kernel, op, type, 0);
        instr->constant = payload;
        *leaf = instr;
    }
    return *leaf;
}

void ir_insert(IrList *list, IrInstr *before, IrInstr *instr) {
    instr->list = list;
    instr->next = before;
    instr->previous = before ? before->previous : list->last;
    *(instr->previous ? &instr->previous->next : &list->first) = instr;
    *(before ? &before->previous : &list->last) = instr;
}

void ir_remove(IrInstr *instr) {
    IrList *list = instr->list;
    *(instr->previous ? &instr->previous->next : &list->first) = instr->next;
    *(instr->next ? &instr->next->previous : &list->last) = instr->previous;
    instr->list = NULL;
    instr->previous = instr->next = NULL;
}

void ir_move(IrInstr *first, IrInstr *end, IrList *list, IrInstr *before) {
    for (IrInstr *instr = first, *next; instr != end; instr = next) {
        next = instr->next;
        ir_remove(instr);
        ir_insert(list, before, instr);
    }
}

void ir_replace(IrInstr *instr, IrInstr *value) {
    if (instr->list)
        ir_remove(instr);
    instr->replacement = value;
}

IrInstr *ir_current(IrInstr *value) {
    while (value->replacement)
        value = value->replacement;
    return value;
}

void ir_update_args(IrInstr *instr) {
    for (uint32_t i = 0; i < instr->arg_count; i++)
        instr->args[i] = ir_current(instr->args[i]);
}

void ir_update_all(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body)
        ir_update_args(instr);
}

IrInstr *ir_walk_next(const IrInstr *instr, const IrList *within) {
    ir_read_ahead(instr);
    if (ir_op_has(instr->op, IR_NESTS) && (instr->body.first || instr->otherwise.first))
        return instr->body.first ? instr->body.first : instr->otherwise.first;
    for (; !instr->next; instr = instr->list->owner) {
        if (instr->list == within)
            return NULL;
        const IrInstr *owner = instr->list->owner;
        if (instr->list == &owner->body && owner->otherwise.first)
            return owner->otherwise.first;
    }
    return instr->next;
}

bool ir_is_inside(const IrInstr *instr, const IrInstr *construct) {
    for (const IrList *list = instr->list; list && list->owner; list = list->owner->list)
        if (list->owner == construct)
            return true;
    return false;
}

IrInstr *ir_enclosing_loop(const IrInstr *instr) {
    IrInstr *owner = instr->list->owner;
    while (owner && owner->op != IR_LOOP)
        owner = owner->list->owner;
    return owner;
}

unsigned ir_depth(const IrList *list) {
    unsigned depth = 0;
    for (; list->owner; list = list->owner->list)
        depth++;
    return depth;
}

IrInstr *ir_find_set(IrInstr *last, const IrVariable *variable) {
    while (last && !(last->op == IR_SET && last->variable == variable))
        last = last->previous;
    return last;
}
