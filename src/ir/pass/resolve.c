/* A pointer becomes two integers: a tag that names its object, and a count of the units that its
 * PointerFacts give. Where there is only one object, the tag is a constant and folds away. */
#include "ir/pass/pointers.h"

typedef struct {
    IrInstr *tag;   /* I32: the object's id plus one, or 0 for null */
    IrInstr *count; /* I64 */
    const PointerFacts *facts;
} Parts;

typedef struct {
    IrVariable *tag, *count;
} VariableParts;

typedef struct {
    IrKernel *kernel;
    PointerAnalysis analysis;
    Table parts, variables;
} Resolver;

static IrInstr *tag_of(IrBuilder *b, const IrObject *object) {
    return ir_int(b, IR_I32, object->id + 1);
}

static IrObject *only_object(const PointerFacts *facts) {
    return facts->objects.count == 1 && !facts->may_be_invalid ? facts->objects.items[0] : NULL;
}

static Parts parts_of(Resolver *resolver, IrBuilder *b, const IrInstr *pointer) {
    Parts parts = {ir_int(b, IR_I32, 0), ir_int(b, IR_I64, 0), NULL};
    if (!ir_op_has(pointer->op, IR_LEAF))
        parts = *(Parts *)table_at(&resolver->parts, pointer->id);
    parts.facts = pointers_of_value(&resolver->analysis, pointer);
    if (only_object(parts.facts))
        parts.tag = tag_of(b, only_object(parts.facts));
    return parts;
}

static IrInstr *times(IrBuilder *b, IrInstr *count, uint64_t factor) {
    return ir_op2(b, IR_MUL, count, ir_int(b, IR_I64, (int64_t)factor));
}

static IrInstr *plus(IrBuilder *b, IrInstr *count, int64_t constant) {
    return ir_op2(b, IR_ADD, count, ir_int(b, IR_I64, constant));
}

/* The whole offset, in units that divide it. */
static IrInstr *offset_in(IrBuilder *b, Parts parts, uint64_t unit) {
    if (!unit)
        return ir_int(b, IR_I64, 0);
    return plus(b, times(b, parts.count, parts.facts->unit / unit),
                parts.facts->constant / (int64_t)unit);
}

static IrInstr *bits_of(IrBuilder *b, Parts parts) {
    IrInstr *high =
        ir_op2(b, IR_SHL, ir_op1(b, IR_ZEXT, parts.tag), ir_int(b, IR_I64, IR_OFFSET_BITS));
    return ir_op2(b, IR_ADD, high, offset_in(b, parts, 1));
}

/* Unlike bits_of, this sees that two array arguments may be the same memory. */
static IrInstr *address_of(IrBuilder *b, Parts parts) {
    IrInstr *address = bits_of(b, parts);
    LIST_EACH (object, &parts.facts->objects) {
        if ((*object)->space != IR_SPACE_GLOBAL || (*object)->global)
            continue;
        IrInstr *is_this = ir_op2(b, IR_EQ, parts.tag, tag_of(b, *object));
        IrInstr *real = ir_op2(b, IR_ADD, ir_base(b, *object), offset_in(b, parts, 1));
        address = ir_op3(b, IR_SELECT, is_this, real, address);
    }
    return address;
}

static IrInstr *distance(IrBuilder *b, Parts to, Parts from) {
    bool one_is_null = (!to.facts->objects.count || !from.facts->objects.count);
    IrInstr *(*locate)(IrBuilder *, Parts) =
        one_is_null || to.tag == from.tag ? bits_of : address_of;
    if (to.tag == from.tag)
        to.tag = from.tag = ir_int(b, IR_I32, 0);
    IrInstr *end = locate(b, to);
    return ir_op2(b, IR_SUB, end, locate(b, from));
}

static const VariableParts *variable_parts(Resolver *resolver, const IrVariable *variable) {
    VariableParts *parts = table_at(&resolver->variables, variable->id);
    if (!parts->tag) {
        parts->tag = ir_variable_create(resolver->kernel, IR_I32, variable->name);
        parts->count = ir_variable_create(resolver->kernel, IR_I64, variable->name);
        parts->tag->is_merge = parts->count->is_merge = variable->is_merge;
    }
    return parts;
}

static Parts split_bits(IrBuilder *b, IrInstr *bits) {
    IrInstr *shift = ir_int(b, IR_I64, IR_OFFSET_BITS);
    IrInstr *tag = ir_op2(b, IR_USHR, plus(b, bits, (int64_t)1 << (IR_OFFSET_BITS - 1)), shift);
    IrInstr *offset = ir_op2(b, IR_SUB, bits, ir_op2(b, IR_SHL, tag, shift));
    return (Parts){.tag = ir_op1(b, IR_WRAP, tag), .count = offset};
}

static Parts split(Resolver *resolver, IrBuilder *b, const IrInstr *pointer) {
    uint64_t unit = pointers_of_value(&resolver->analysis, pointer)->unit;
    if (pointer->op == IR_BITS_POINTER)
        return split_bits(b, pointer->args[0]);
    if (pointer->op == IR_GET) {
        const VariableParts *variable = variable_parts(resolver, pointer->variable);
        IrInstr *tag = ir_get(b, variable->tag);
        return (Parts){.tag = tag, .count = ir_get(b, variable->count)};
    }
    if (pointer->op == IR_SELECT) {
        Parts x = parts_of(resolver, b, pointer->args[1]);
        Parts y = parts_of(resolver, b, pointer->args[2]);
        x.count = offset_in(b, x, unit);
        x.count = ir_op3(b, IR_SELECT, pointer->args[0], x.count, offset_in(b, y, unit));
        x.tag = ir_op3(b, IR_SELECT, pointer->args[0], x.tag, y.tag);
        return x;
    }
    Parts parts = parts_of(resolver, b, pointer->args[0]);
    int64_t bytes;
    if (!pointers_fixed_step(pointer, &bytes)) {
        IrInstr *before = times(b, parts.count, parts.facts->unit / unit);
        parts.count = ir_op2(b, IR_ADD, before, times(b, pointer->args[1], pointer->stride / unit));
    }
    return parts;
}

static void split_set(Resolver *resolver, IrBuilder *b, const IrInstr *set) {
    const VariableParts *variable = variable_parts(resolver, set->variable);
    Parts parts = parts_of(resolver, b, set->args[0]);
    uint64_t unit = pointers_of_variable(&resolver->analysis, set->variable)->unit;
    ir_set(b, variable->count, offset_in(b, parts, unit));
    ir_set(b, variable->tag, parts.tag);
}

/* Gives the access its index, scale and displacement. */
static void index_access(IrBuilder *b, IrInstr *instr, Parts parts) {
    IrAccess *access = &instr->access;
    int64_t size = (int64_t)dtype_info[access->dtype].size, constant = parts.facts->constant;
    uint64_t unit = parts.facts->unit;
    access->scale = 1;
    if (unit % (uint64_t)size || constant % size) {
        IrInstr *bytes = offset_in(b, parts, 1);
        IrInstr *excess = ir_op2(b, IR_AND, bytes, ir_int(b, IR_I64, size - 1));
        ir_check(b, ir_op2(b, IR_EQ, excess, ir_int(b, IR_I64, 0)),
                 (IrCheck){.kind = IR_FAULT_ALIGNMENT, .object = only_object(parts.facts)});
        instr->args[0] =
            ir_op2(b, IR_SSHR, bytes, ir_int(b, IR_I64, __builtin_ctzll((uint64_t)size)));
    } else if (unit == 0 || unit > INT32_MAX) {
        instr->args[0] = offset_in(b, parts, (uint64_t)size);
    } else {
        int64_t within = (constant % (int64_t)unit + (int64_t)unit) % (int64_t)unit;
        access->scale = (uint32_t)(unit / (uint64_t)size);
        access->displacement = (uint32_t)(within / size);
        instr->args[0] = plus(b, parts.count, (constant - within) / (int64_t)unit);
    }
}

static bool permits(const IrObject *object, const IrInstr *access) {
    return access->op == IR_LOAD || !object->read_only;
}

/* Repeats the access once for each object that it may touch, under a test of the tag. */
static void choose_object(IrBuilder *b, IrInstr *instr, Parts parts) {
    IrVariable *result =
        instr->type == IR_VOID ? NULL : ir_variable_create(b->kernel, instr->type, instr->name);
    if (result)
        ir_set(b, result, ir_int(b, instr->type, 0));
    IrInstr *is_valid = ir_int(b, IR_BOOL, false);
    bool needs_check = parts.facts->may_be_invalid;
    LIST_EACH (object, &parts.facts->objects) {
        if (!permits(*object, instr)) {
            needs_check = true;
            continue;
        }
        IrInstr *is_this = ir_op2(b, IR_EQ, parts.tag, tag_of(b, *object));
        is_valid = ir_op2(b, IR_OR, is_valid, is_this);
        IrInstr *branch = ir_begin_if(b, is_this);
        IrInstr *copy = ir_emit(b, instr->op, instr->type, instr->arg_count, instr->args);
        copy->access = instr->access;
        copy->access.object = *object;
        if (result)
            ir_set(b, result, copy);
        ir_end(b, branch);
    }
    if (needs_check)
        ir_check(b, is_valid, (IrCheck){.kind = IR_FAULT_POINTER});
    if (result)
        ir_replace(instr, ir_get(b, result));
    else
        ir_remove(instr);
}

static void resolve_access(Resolver *resolver, IrBuilder *b, IrInstr *instr) {
    Parts parts = parts_of(resolver, b, instr->args[0]);
    index_access(b, instr, parts);
    IrObject *object = only_object(parts.facts);
    if (object && !permits(object, instr))
        source_fail(resolver->kernel->arena, instr->place, "'%s' is read-only in a kernel",
                    object->name ? object->name : "a string");
    if (object)
        instr->access.object = object;
    else
        choose_object(b, instr, parts);
}

static void resolve_instr(Resolver *resolver, IrInstr *instr) {
    IrBuilder b = ir_builder_before(resolver->kernel, instr);
    if (instr->type == IR_POINTER) {
        *(Parts *)table_at(&resolver->parts, instr->id) = split(resolver, &b, instr);
        ir_remove(instr);
    } else if (instr->op == IR_SET && instr->variable->type == IR_POINTER) {
        split_set(resolver, &b, instr);
        ir_remove(instr);
    } else if (instr->op == IR_POINTER_BITS) {
        ir_replace(instr, bits_of(&b, parts_of(resolver, &b, instr->args[0])));
    } else if (instr->op == IR_DISTANCE) {
        Parts to = parts_of(resolver, &b, instr->args[0]);
        ir_replace(instr, distance(&b, to, parts_of(resolver, &b, instr->args[1])));
    } else if (ir_op_has(instr->op, IR_ACCESS)) {
        resolve_access(resolver, &b, instr);
    }
}

/* Memory holds a pointer as a u64, and a bool as a u8. */
static void access_as_integer(Resolver *resolver, IrInstr *instr) {
    Dtype dtype = instr->access.dtype;
    if (!ir_op_has(instr->op, IR_ACCESS) || (dtype != DTYPE_POINTER && dtype != DTYPE_BOOL))
        return;
    Dtype integer = dtype == DTYPE_POINTER ? DTYPE_U64 : DTYPE_U8;
    IrBuilder b = ir_builder_before(resolver->kernel, instr);
    if (instr->op == IR_LOAD) {
        IrInstr *load = ir_load(&b, integer, instr->args[0], instr->access.is_volatile);
        ir_replace(instr, ir_convert(&b, load, integer, dtype));
    } else {
        instr->args[1] = ir_convert(&b, instr->args[1], dtype, integer);
        instr->access.dtype = integer;
    }
}

static void rewrite(Resolver *resolver, IrList *list, void (*step)(Resolver *, IrInstr *)) {
    IR_EACH (instr, list) {
        ir_update_args(instr);
        if (ir_op_has(instr->op, IR_NESTS)) {
            rewrite(resolver, &instr->body, step);
            rewrite(resolver, &instr->otherwise, step);
        } else {
            step(resolver, instr);
        }
    }
}

bool pass_resolve_pointers(IrKernel *kernel, Arena *scratch) {
    Resolver resolver = {.kernel = kernel,
                         .parts = TABLE_OF(Parts, scratch),
                         .variables = TABLE_OF(VariableParts, scratch)};
    rewrite(&resolver, &kernel->body, access_as_integer);
    pointers_analyse(&resolver.analysis, kernel, scratch);
    rewrite(&resolver, &kernel->body, resolve_instr);
    return true;
}
