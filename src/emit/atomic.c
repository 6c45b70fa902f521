/* atomic.c: atomics, as the device's own where it has them, and as functions of ours elsewhere. */
#include "emit/printer.h"

static const char *const space_names[SPACE_COUNT] = {"global", "shared", "private"};

/* What is stored, given the old value a and the operands b and c, all of the element's type. */
static const char *const updates[IR_ATOMIC_COUNT] = {
    [IR_ATOMIC_ADD] = "a + b",
    [IR_ATOMIC_MIN] = "b < a || a != a ? b : a",
    [IR_ATOMIC_MAX] = "b > a || a != a ? b : a",
    [IR_ATOMIC_AND] = "a & b",
    [IR_ATOMIC_OR] = "a | b",
    [IR_ATOMIC_XOR] = "a ^ b",
    [IR_ATOMIC_EXCHANGE] = "b",
    [IR_ATOMIC_CAS] = "a == b ? c : a",
    [IR_ATOMIC_INCREMENT] = "a >= b ? 0 : a + 1",
    [IR_ATOMIC_DECREMENT] = "a == 0 || a > b ? b : a - 1",
};

static IrType value_type(const IrAccess *access) {
    return dtype_info[access->dtype].value;
}

/* Only MIN and MAX care for the sign, and CUDA has the others for unsigned types alone. */
static Dtype operand_dtype(const IrAccess *access) {
    bool compares = access->atomic == IR_ATOMIC_MIN || access->atomic == IR_ATOMIC_MAX;
    return compares ? access->dtype : value_dtype(value_type(access));
}

static const char *built_in_function(Printer *p, const IrAccess *access) {
    IrAtomic atomic = access->atomic;
    bool is_wide = ir_type_is_wide(value_type(access));
    if (access->object->space == IR_SPACE_PRIVATE)
        return NULL;
    p->uses_wide_atomics |= is_wide;
    if (ir_type_is_float(value_type(access))) {
        if (atomic != IR_ATOMIC_ADD || !p->dialect->adds_floats_atomically ||
            (is_wide && !p->target->has_all_wide_atomics))
            return NULL;
    } else if (is_wide && atomic != IR_ATOMIC_ADD && atomic != IR_ATOMIC_EXCHANGE &&
               atomic != IR_ATOMIC_CAS) {
        if (!p->target->has_all_wide_atomics)
            return NULL;
        p->uses_extended_atomics = true;
    }
    return p->dialect->atomics[atomic][is_wide];
}

/* Comparing bits, not values, lets the loop end on a NaN. */
static void print_retry_loop(Printer *p, const IrAccess *access, const char *type) {
    IrType value = value_type(access);
    const char *word = ir_type_is_wide(value) ? "u64" : "u32";
    const char *space = p->dialect->pointer[access->object->space];
    text_format(&p->functions,
                "    %s expected, seen = *(volatile %s%s *)at;\n"
                "    do {\n"
                "        expected = seen;\n"
                "        %s a = %s, updated = %s;\n"
                "        seen = %s((%s%s *)at, expected, (%s)%s);\n"
                "    } while (seen != expected);\n"
                "    return %s;\n",
                word, space, word, type, from_bits(p, value, "seen"), updates[access->atomic],
                p->dialect->atomics[IR_ATOMIC_CAS][ir_type_is_wide(value)], space, word, word,
                to_bits(p, value, "updated"), from_bits(p, value, "seen"));
}

static const char *define_function(Printer *p, const IrAccess *access, const char *type) {
    IrSpace space = access->object->space;
    const char *name = arena_format(p->arena, "%s_%s_%s", space_names[space],
                                    ir_atomic_names[access->atomic], type);
    if (!is_first_use(p, name))
        return name;
    text_format(&p->functions, "%s %s %s(%s%s *at, %s b", p->dialect->function, type, name,
                p->dialect->pointer[space], type, type);
    if (access->atomic == IR_ATOMIC_CAS)
        text_format(&p->functions, ", %s c", type);
    text_add(&p->functions, ") {\n");
    if (space == IR_SPACE_PRIVATE)
        text_format(&p->functions, "    %s a = *at;\n    *at = %s;\n    return a;\n", type,
                    updates[access->atomic]);
    else
        print_retry_loop(p, access, type);
    text_add(&p->functions, "}\n\n");
    return name;
}

const char *atomic_text(Printer *p, const IrAccess *access, const char *pointer, const char *first,
                        const char *second) {
    Dtype dtype = operand_dtype(access);
    const char *type = dtype_name(p, dtype);
    const char *function = built_in_function(p, access);
    if (!function)
        function = define_function(p, access, type);
    if (dtype != access->dtype)
        pointer = arena_format(p->arena, "(%s%s *)%s", p->dialect->pointer[access->object->space],
                               type, pointer);
    if (dtype != value_dtype(value_type(access)))
        first = arena_format(p->arena, "(%s)%s", type, tight(p, first));
    return arena_format(p->arena, "%s(%s, %s%s%s)", function, pointer, first, second ? ", " : "",
                        second ? second : "");
}
