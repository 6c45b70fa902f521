/* Prints the accesses by which each thread goes along a row of its own, as in a[i * n + k]. A tile
 * holds the next vector's worth of every lane's row, transposed, so that each turn of the loop
 * finds a whole vector there. A store fills its tile, which is written when full or after the loop.
 */
#include "backend/cpu/native/access.h"

/* Shorter ones go faster as records. */
enum { SHORTEST_ROW = 6 };

/* The position before which the loop that `back` closes has surely been left, or 0. */
static uint32_t after_loop(const Writer *writer, const Step *back) {
    Step *const *steps = writer->source->steps;
    uint32_t after = back->position + 1;
    while (after < writer->end && steps[after]->kind == STEP_LABEL && !steps[after]->instr)
        after++;
    for (uint32_t at = back->target->position; at < back->position; at++)
        if (steps[at]->target && steps[at]->target->position >= after)
            return 0;
    return after;
}

static bool goes_along_row(const Access *access, const IrInstr *loop) {
    const IrInstr *instr = access->step->instr, *index = instr->args[0];
    const IrInstr *uniform = access->step->uniform_part;
    if (!uniform || !access->varying || access->scale != 1 ||
        access->ir->object->space != IR_SPACE_GLOBAL ||
        (access->form.stride != IRREGULAR && access->form.stride < SHORTEST_ROW))
        return false;
    bool is_steady = !access->stores || instr->list == &loop->body;
    return ir_enclosing_loop(instr) == loop && is_steady && index_step(uniform, loop) == 1 &&
           !ir_is_inside(index->args[index->args[0] == uniform], loop);
}

/* Tiles read early and write late, which the loop can tell only by coming back to an element. */
static bool is_undisturbed(const Access *access, const Step *back) {
    const Source *source = access->writer->source;
    const IrInstr *own = access->step->instr;
    bool has_stored = false;
    for (uint32_t at = back->target->position; at < back->position; at++) {
        const IrInstr *other =
            source->steps[at]->kind == STEP_ACCESS ? source->steps[at]->instr : NULL;
        if (!other || !may_overlap(source, own->access.object, other->access.object) ||
            (own->op == IR_LOAD && other->op == IR_LOAD))
            continue;
        if (has_stored || other->access.object != own->access.object ||
            other->args[0] != own->args[0] || other->access.dtype != own->access.dtype ||
            other->access.scale != 1)
            return false;
        has_stored = other->op == IR_STORE;
        if (has_stored && at < access->step->position)
            return false;
    }
    return true;
}

void declare_rows(Writer *writer) {
    Source *source = writer->source;
    for (uint32_t end = writer->begin; end < writer->end && writer->lanes > 1; end++) {
        const Step *back = source->steps[end];
        uint32_t after =
            back->target && back->target->position < end ? after_loop(writer, back) : 0;
        for (uint32_t at = after ? back->target->position : end; at < end; at++) {
            if (source->steps[at]->kind != STEP_ACCESS)
                continue;
            Access access = access_of(writer, source->steps[at]);
            if (back->holds_sync || !goes_along_row(&access, back->target->instr) ||
                !is_undisturbed(&access, back))
                continue;
            source->row_ends[at] = after;
            LIST_PUSH(source->arena, &writer->rows, access.step);
            write_each(writer, "Tile tile%u_$; BOOL held%u_$ = splat_BOOL(0);", at, at);
            write_line(writer, "s_%s from%u = 0, count%u = 0;", access.index_type, at, at);
        }
    }
}

static const char *per_tile(const Access *access) {
    return access->is_wide ? "LANES / 2" : "LANES";
}

static void write_flush(const Access *access) {
    Writer *writer = access->writer;
    unsigned n = access->step->position;
    if (access->stores)
        write_each(writer, "if (count%u) put_tile_%s(&tile%u_$, %s, bits(held%u_$), count%u);", n,
                   access->element_type, n, access->elements, n, n);
    write_line(writer, "count%u = 0;", n);
}

void close_rows(Writer *writer, uint32_t position) {
    LIST_EACH (step, &writer->rows) {
        Access access = access_of(writer, *step);
        if (writer->source->row_ends[(*step)->position] == position)
            write_flush(&access);
    }
}

/* held<n> becomes the lanes whose rows fit a whole tile: for a store, only those that are on. */
static void write_opening(const Access *access) {
    Writer *writer = access->writer;
    unsigned n = access->step->position;
    const char *name = access->index_type;
    IrType type = access->varying->type;
    write_line(writer, "from%u = %s;", n, scalar_of(writer, access->uniform));
    write_each(writer, "%s index$ = %s(splat_%s(from%u), %s);", name,
               operation(writer, IR_ADD, type, true), name, n, vector_of(writer, access->varying));
    write_each(writer,
               "held%u_$ = AND_BOOL(%s, %s(index$, splat_%s(LIMIT_I32(ROOM(limit%u, %s - 1)))));",
               n, access->stores ? access->mask : "splat_BOOL(1)",
               operation(writer, IR_ULT, type, true), name, access->window, per_tile(access));
    write_each(writer,
               "store_I32(tile%u_$.starts, 0, SELECT_I32(held%u_$, %s(index$), splat_I32(0)));", n,
               n, type == IR_I64 ? "WRAP_I64" : "");
}

void write_row(const Access *access) {
    Writer *writer = access->writer;
    unsigned n = access->step->position;
    const char *held = FORMAT(writer, "held%u_$", n), *uniform = scalar_of(writer, access->uniform);
    const char *place = FORMAT(writer, "(s_%s)(%s - from%u)", access->index_type, uniform, n);
    if (access->stores) {
        write_line(writer, "if (UNLIKELY(!count%u || count%u == %s || %s != count%u || %s)) {", n,
                   n, per_tile(access), place, n,
                   any_of(writer, FORMAT(writer, "XOR_BOOL(%s, %s)", held, access->mask)));
        write_flush(access);
        write_opening(access);
    } else {
        write_line(writer, "if (UNLIKELY(%s >= count%u)) {", place, n);
        write_opening(access);
        write_line(writer, "count%u = %s;", n, per_tile(access));
        write_each(writer, "if (any(%s)) get_tile_%s(&tile%u_$, %s);", held, access->element_type,
                   n, access->elements);
    }
    write_line(writer, "}");
    write_guard(access, any_of(writer, FORMAT(writer, "without(%s, %s)", access->mask, held)));
    if (access->stores) {
        write_each(writer, "set_column_%s(&tile%u_$, count%u, %s);", access->bits_type, n, n,
                   stored_bits(access, true));
        write_line(writer, "count%u++;", n);
    } else {
        write_result(access,
                     FORMAT(writer, "column_%s(&tile%u_$, %s)", access->bits_type, n, place));
    }
    write_line(writer, "}");
}
