/* Prints the loads and stores whose indices are known only when they run. */
#include "backend/cpu/native/access.h"

/* Clamped and wrapped indices are consecutive in all but a few vectors. */
static void write_if_consecutive(const Access *access) {
    Writer *writer = access->writer;
    const char *name = access->index_type;
    const char *apart = FORMAT(writer, "%s(at$, COUNTING_FROM_FIRST_%s(at$))",
                               operation(writer, IR_NE, access->varying->type, true), name);
    const char *near_end =
        FORMAT(writer, "FIRST_%s(at$) >= ROOM(limit%u, LANES - 1)", name, access->window);
    write_line(writer, "if (!%s && !(%s)) {", any_of(writer, apart),
               combined(writer, "EITHER", near_end));
    write_run(access, FORMAT(writer, "(%s + FIRST_%s(at$))", access->elements, name));
    write_line(writer, "} else");
}

/* Quotients and remainders of a thread's number lie close together. Only AVX-512 can pick from
 * several vectors quickly. */
static void write_if_nearby(const Access *access) {
    Writer *writer = access->writer;
    if (writer->lanes < GROUP || access->size != 4 || access->varying->type != IR_I32)
        return;
    write_line(writer, "uint32_t room = ROOM(LIMIT_I32((limit%u - 1) * %u), NEARBY);",
               access->window, access->scale);
    write_each(writer, "uint32_t start$ = nearby_start(at$[0] * %u, room);", access->scale);
    write_each(writer, "I32 offsets$ = at$ * %u - start$;", access->scale);
    write_line(writer, "if (room && room < 1U << 31 && !%s) {",
               any_of(writer, FORMAT(writer, "without(%s, ULT_I32(offsets$, splat_I32(NEARBY)))",
                                     access->mask)));
    write_result(access, FORMAT(writer, "pick_nearby(%s + start$, offsets$)", access->elements));
    write_line(writer, "} else");
}

void write_scattered(const Access *access) {
    Writer *writer = access->writer;
    IrType index = access->varying->type;
    const char *name = access->index_type;
    write_each(writer, "%s at$ = %s(splat_%s(%s), %s);", name,
               operation(writer, IR_ADD, index, true), name, scalar_of(writer, access->uniform),
               vector_of(writer, access->varying));
    const char *outside =
        FORMAT(writer, "without(%s, %s(at$, splat_%s(LIMIT_%s(limit%u))))", access->mask,
               operation(writer, IR_ULT, index, true), name, name, access->window);
    write_guard(access, access->ir->in_bounds ? NULL : any_of(writer, outside));
    if (access->scale == 1)
        write_if_consecutive(access);
    write_line(writer, "{");
    if (access->stores) {
        write_each(writer, "scatter(%s, %s, %s, %u, at$, %s, %s);", access->bits_type, name,
                   access->elements, access->scale, access->mask, stored_bits(access, true));
    } else {
        write_if_nearby(access);
        write_line(writer, "{");
        write_each(writer, "INDICES(%s, indices$, SELECT_%s(%s, at$, splat_%s(0)));", name, name,
                   access->mask, name);
        if (walks(access))
            write_each(writer, "if (!n%u) (void)(ALL_LANES(FETCHED, %s, indices$, %u));",
                       writer->loops.items[writer->loops.count - 1]->position, access->elements,
                       access->scale);
        write_result(access, FORMAT(writer, "COLLECT_%s(INDEXED, %s, indices$, %u)",
                                    access->element_type, access->elements, access->scale));
        write_line(writer, "}");
    }
    write_line(writer, "}}");
}
