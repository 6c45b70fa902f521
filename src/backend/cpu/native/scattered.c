/* Prints the loads and stores whose indices are known only when they run. */
#include "backend/cpu/native/access.h"

/* Clamped and wrapped indices are consecutive in all but a few vectors. */
static void write_if_consecutive(const Access *access) {
    Writer *writer = access->writer;
    const char *apart = FORMAT(writer, "%s(at$, at$[0] + MAKE_I32(COUNTING, 0))",
                               operation(writer, IR_NE, IR_I32, true));
    const char *near_end =
        FORMAT(writer, "OUTSIDE_I32((uint64_t)at$[0], 0, LANES - 1, limit%u)", access->window);
    write_line(writer, "if (!%s && !(%s)) {", any_of(writer, apart),
               combined(writer, "EITHER", near_end));
    write_run(access, FORMAT(writer, "(%s + at$[0])", access->elements));
    write_line(writer, "SUCCEEDED }");
}

/* A small table's elements lie close together, and so do those at quotients and remainders of a
 * thread's number. Only AVX-512 can pick from several vectors quickly. */
static void write_if_nearby(const Access *access) {
    Writer *writer = access->writer;
    write_line(writer,
               "int64_t last_start = last_nearby_start(base%u, *(uint64_t *)(f + %zu) * %u);",
               access->window, access->window + offsetof(Window, count), access->size);
    write_each(writer, "I32 bytes$ = at$ * %u;", access->scale * access->size);
    write_each(writer, "uint32_t start$ = nearby_start(bytes$[0], last_start, %u);", access->size);
    write_each(writer, "bytes$ -= start$;");
    const char *far =
        FORMAT(writer, "without(%s, ULT_I32(bytes$, splat_I32(NEARBY)))", access->mask);
    write_line(writer, "if (last_start >= 0 && !%s) {", any_of(writer, far));
    write_result(access, FORMAT(writer, "pick_%s(base%u + start$, bytes$)", access->element_type,
                                access->window));
    write_line(writer, "SUCCEEDED }");
}

/* Leaves 32-bit indices in at$. The interpreter takes an array that needs more. */
static void write_checked_indices(const Access *access) {
    Writer *writer = access->writer;
    IrType index = access->varying->type;
    const char *name = access->index_type;
    write_each(writer, "%s index$ = %s(splat_%s(%s), %s);", name,
               operation(writer, IR_ADD, index, true), name, scalar_of(writer, access->uniform),
               vector_of(writer, access->varying));
    const char *outside =
        FORMAT(writer, "without(%s, %s(index$, splat_%s(LIMIT_%s(limit%u))))", access->mask,
               operation(writer, IR_ULT, index, true), name, name, access->window);
    const char *fails = access->ir->in_bounds ? NULL : any_of(writer, outside);
    if (fails && index == IR_I32) {
        write_fault(writer, access->step, fails);
        fails = NULL;
    } else if (index == IR_I64)
        fails = FORMAT(writer, "limit%u >> 32 || %s", access->window, fails ? fails : "0");
    write_guard(access, fails);
    write_each(writer, "I32 at$ = %s(index$);", index == IR_I64 ? "WRAP_I64" : "");
}

static void write_shortcuts(const Access *access) {
    Writer *writer = access->writer;
    bool may_be_nearby = !access->stores && writer->lanes == GROUP;
    if (access->scale != 1 && !may_be_nearby)
        return;
    write_line(writer, "Luck *luck = (Luck *)(f + %u);", history_of(access));
    write_line(writer, "if (is_worth_trying(luck)) {");
    if (access->scale == 1)
        write_if_consecutive(access);
    if (may_be_nearby)
        write_if_nearby(access);
    write_line(writer, "note_failure(luck); }");
}

void write_scattered(const Access *access) {
    Writer *writer = access->writer;
    write_checked_indices(access);
    write_line(writer, "do {");
    write_shortcuts(access);
    if (access->stores) {
        write_each(writer, "scatter(%s, %s, %u, at$, %s, %s);", access->bits_type, access->elements,
                   access->scale, access->mask, stored_bits(access, true));
    } else {
        write_each(writer, "INDICES(I32, indices$, SELECT_I32(%s, at$, splat_I32(0)));",
                   access->mask);
        write_result(access, FORMAT(writer, "COLLECT_%s(INDEXED, %s, indices$, %u)",
                                    access->element_type, access->elements, access->scale));
    }
    write_line(writer, "} while (0); }");
}
