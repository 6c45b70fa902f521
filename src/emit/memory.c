/* memory.c: objects, the accesses to them, and their bounds. */
#include "emit/printer.h"

#include <inttypes.h>

enum { SHARED_ALIGNMENT = 8 };

static const char limit_function[] =
    " u64 index_limit(u64 size, u64 end, u64 scale, u64 most) {\n"
    "    return size < end ? 0 : min((size - end) / scale + 1, most);\n"
    "}\n\n";

static const char *pointer_type(Printer *p, IrSpace space, Dtype dtype) {
    return arena_format(p->arena, "%s%s *", p->dialect->pointer[space], dtype_name(p, dtype));
}

/* A pointer to `dtype`, `offset` bytes after `pointer`. */
static const char *advance(Printer *p, IrSpace space, Dtype dtype, const char *pointer,
                           const char *offset) {
    return arena_format(p->arena, "(%s)((%s)%s + %s)", pointer_type(p, space, dtype),
                        pointer_type(p, space, DTYPE_U8), pointer, offset);
}

static const char *suffixed(Printer *p, const IrObject *object, const char *suffix) {
    return arena_format(p->arena, "%.20s_%s", object->name ? object->name : "", suffix);
}

static const char *declare_pointer(Printer *p, const IrObject *object, const char *base,
                                   const char *offset) {
    Dtype dtype = p->objects[object->id].dtype;
    const char *name = unique_name(p, object->name);
    text_format(&p->prologue, "    %s%s = %s;\n", pointer_type(p, object->space, dtype), name,
                advance(p, object->space, dtype, base, offset));
    return name;
}

static const char *declare_global(Printer *p, const IrObject *object) {
    uint32_t binding = (uint32_t)object->binding;
    const char *array = pointer_parameter(
        p, ARGUMENT_ARRAY, binding, IR_SPACE_GLOBAL, p->objects[object->id].dtype,
        p->dialect->passes_buffers ? suffixed(p, object, "buffer") : object->name);
    if ((p->variant & EMIT_ALIGNED) && p->objects[object->id].holds_records)
        text_format(&p->prologue, "    %s = (%s)__builtin_assume_aligned(%s, %d);\n", array,
                    pointer_type(p, IR_SPACE_GLOBAL, p->objects[object->id].dtype), array,
                    EMIT_ALIGNMENT);
    if (!p->dialect->passes_buffers)
        return array;
    return declare_pointer(
        p, object, array,
        value_parameter(p, ARGUMENT_OFFSET, binding, IR_I64, suffixed(p, object, "offset")));
}

static const char *dynamic_shared(Printer *p) {
    if (!p->dialect->dynamic_shared)
        return pointer_parameter(p, ARGUMENT_SHARED, 0, IR_SPACE_SHARED, DTYPE_U64, "shared");
    if (is_first_use(p, "dynamic_shared"))
        text_format(&p->prologue, "    %s;\n", p->dialect->dynamic_shared);
    return "dynamic_shared";
}

static uint64_t shared_room(const IrObject *object) {
    return round_up(object->size, SHARED_ALIGNMENT);
}

static const char *declare_array(Printer *p, const IrObject *object) {
    Dtype dtype = p->objects[object->id].dtype;
    size_t width = dtype_info[dtype].size;
    const char *name = unique_name(p, object->name);
    text_format(&p->prologue, "    %s%s %s[%" PRIu64 "]", p->dialect->variable[object->space],
                dtype_name(p, dtype), name, object->size ? (object->size + width - 1) / width : 1);
    if (object->alignment > width)
        text_format(&p->prologue, " __attribute__((aligned(%u)))", object->alignment);
    /* A compiler may drop the check on an index that was read from unwritten memory. */
    bool starts_as_zeros = object->space == IR_SPACE_PRIVATE && p->kernel->checked;
    text_add(&p->prologue, starts_as_zeros ? " = {0};\n" : ";\n");
    return name;
}

static const char *declare_object(Printer *p, const IrObject *object, bool fixed_shared_fits) {
    if (object->space == IR_SPACE_GLOBAL)
        return declare_global(p, object);
    if (object->binding >= 0) {
        const char *base = dynamic_shared(p);
        return declare_pointer(p, object, base,
                               value_parameter(p, ARGUMENT_SHARED_OFFSET, (uint32_t)object->binding,
                                               IR_I32, suffixed(p, object, "offset")));
    }
    if (object->space == IR_SPACE_PRIVATE || fixed_shared_fits)
        return declare_array(p, object);
    const char *offset = integer_literal(p, p->result.reserved_shared, IR_I32);
    p->result.reserved_shared += shared_room(object);
    return declare_pointer(p, object, dynamic_shared(p), offset);
}

/* Gives each object that is used the type of its first access. The others keep BOOL. */
static void survey_objects(Printer *p) {
    const IrList *body = &p->kernel->body;
    IR_WALK (instr, body) {
        if (emit_touches_record(instr))
            p->objects[instr->access.object->id].holds_records = true;
        if (ir_op_has(instr->op, IR_ACCESS) &&
            p->objects[instr->access.object->id].dtype == DTYPE_BOOL)
            p->objects[instr->access.object->id].dtype = instr->access.dtype;
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (instr->args[i]->op == IR_BASE &&
                p->objects[instr->args[i]->object->id].dtype == DTYPE_BOOL)
                p->objects[instr->args[i]->object->id].dtype = DTYPE_U8;
    }
}

void declare_objects(Printer *p) {
    p->objects = ARENA_ARRAY(p->arena, PrintedObject, p->kernel->objects.count);
    survey_objects(p);
    uint64_t fixed_shared = 0;
    LIST_EACH (object, &p->kernel->objects) {
        if ((*object)->space == IR_SPACE_SHARED && (*object)->binding < 0)
            fixed_shared += shared_room(*object);
    }
    LIST_EACH (object, &p->kernel->objects) {
        PrintedObject *printed = &p->objects[(*object)->id];
        if (printed->dtype != DTYPE_BOOL)
            printed->name =
                declare_object(p, *object, fixed_shared <= p->dialect->max_fixed_shared);
    }
}

static const char *size_text(Printer *p, const IrObject *object) {
    if (object->binding < 0)
        return integer_literal(p, object->size, IR_I64);
    return value_parameter(p, ARGUMENT_SIZE, (uint32_t)object->binding, IR_I64,
                           suffixed(p, object, "size"));
}

/* The first index that is out of bounds. Compared as unsigned, negative ones are above it. */
static const char *limit_text(Printer *p, const IrAccess *access, IrType index_type) {
    const IrObject *object = access->object;
    uint64_t width = dtype_info[access->dtype].size;
    uint64_t end = (access->displacement + 1) * width, stride = access->scale * width;
    if (object->binding < 0) {
        uint64_t limit = object->size < end ? 0 : (object->size - end) / stride + 1;
        return integer_literal(p, limit, index_type);
    }
    IrType type = index_type == IR_I32 && !access->is_unsigned ? IR_I32 : IR_I64;
    const char *limit = arena_format(
        p->arena, "index_limit(%s, %" PRIu64 ", %" PRIu64 ", %s)", size_text(p, object), end,
        stride, integer_literal(p, type == IR_I32 ? 1ULL << 31 : 1ULL << 63, type));
    const char **name = known_name(p, limit);
    if (!*name) {
        if (is_first_use(p, "index_limit"))
            text_format(&p->functions, "%s%s", p->dialect->function, limit_function);
        *name = unique_name(p, suffixed(p, object, "limit"));
        text_format(&p->prologue, "    %s %s = %s;\n", type_name(p, type), *name, limit);
    }
    return *name;
}

/* An expression for the element that can be read and assigned. */
static const char *element_text(Printer *p, const IrAccess *access, const char *index) {
    const PrintedObject *object = &p->objects[access->object->id];
    const char *pointer = object->name;
    if (access->dtype != object->dtype || access->is_volatile)
        pointer = arena_format(p->arena, "((%s%s)%s)", access->is_volatile ? "volatile " : "",
                               pointer_type(p, access->object->space, access->dtype), pointer);
    if (access->scale == 1)
        return arena_format(p->arena, "%s[%s]", pointer, index);
    return arena_format(p->arena, "%s[(i64)%s * %" PRIu32 " + %" PRIu32 "]", pointer, index,
                        access->scale, access->displacement);
}

const char *access_text(Printer *p, const IrInstr *instr) {
    IrAccess access = instr->access;
    access.is_volatile &= instr->op != IR_ATOMIC;
    IrType index_type = instr->args[0]->type;
    const char *bits = tight(p, value_text(p, instr->args[0]));
    bool extends_sign = index_type == IR_I32 && !access.is_unsigned;
    const char *index = extends_sign ? as_signed(p, bits, IR_I32) : bits;
    if (p->kernel->checked && emit_may_fault(instr)) {
        const char *limit = limit_text(p, &access, index_type);
        print_fault_if(p, arena_format(p->arena, "%s >= %s", bits, limit), instr, index,
                       size_text(p, access.object));
    }
    if (p->kernel->checked && p->plans[instr->id].uses && may_poll(instr))
        print_poll(p, instr);

    const char *element = element_text(p, &access, index);
    if (instr->op == IR_LOAD)
        return element;
    const char *first = value_text(p, instr->args[1]);
    if (instr->op == IR_STORE)
        return arena_format(p->arena, "%s = %s", element, first);
    return atomic_text(p, &access, arena_format(p->arena, "&%s", element), first,
                       instr->arg_count > 2 ? value_text(p, instr->args[2]) : NULL);
}
