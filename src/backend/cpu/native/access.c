/* Prints the loads and stores whose lanes use one element, or evenly spaced ones. */
#include "backend/cpu/native/access.h"

#include <stdlib.h>

enum {
    MAX_SEARCH_DEPTH = 4,
    MAX_SWEEPING_STEP = MAX_LANES,
    SHORTEST_PIECE = 4,
    MAX_PREFETCHED_STRIDE = 2 * CACHE_LINE
};

static bool has_pattern(const Step *step) {
    return step->kind == STEP_ACCESS && step->args.items[ACCESS_FACTS];
}

static const PatternFacts *facts_of(const Code *code, const Step *access, const Frame *frame) {
    return (const void *)((const char *)frame +
                          code->register_offsets[access->args.items[ACCESS_FACTS]->id]);
}

PatternForm pattern_form(const Code *code, const Step *access, const Frame *frame) {
    if (!has_pattern(access))
        return (PatternForm){IRREGULAR, false, 0};
    const PatternFacts *facts = facts_of(code, access, frame);
    /* A large stride that comes from the arguments would call for new code at every size. */
    int64_t most =
        access->args.items[ACCESS_FACTS]->stage == STAGE_ONCE ? 1 << 20 : MAX_RECORD_WORDS;
    /* A block whose rows are shorter than a group makes pieces. */
    bool has_pieces = facts->piece >= SHORTEST_PIECE;
    int64_t stride = has_pieces ? facts->piece_stride : facts->stride;
    if (has_pieces && facts->piece * sizeof(uint32_t) < code->isa->vector_bytes) {
        bool is_plain =
            stride ? stride == 1 && access->instr->access.scale == 1 : access->instr->op == IR_LOAD;
        return (PatternForm){is_plain ? stride : IRREGULAR, false, is_plain ? facts->piece : 0};
    }
    bool is_usable = stride >= -1 && stride <= most;
    return (PatternForm){is_usable ? stride : IRREGULAR, is_usable && facts->is_even, 0};
}

bool is_scattered(const Source *source, const Step *step) {
    return step->kind == STEP_ACCESS && step->args.items[ACCESS_VARYING] &&
           pattern_form(source->code, step, source->frame).stride == IRREGULAR;
}

bool is_plain_access(const Source *source, const Step *step) {
    PatternForm form = pattern_form(source->code, step, source->frame);
    return !step->args.items[ACCESS_VARYING] || (form.stride != IRREGULAR && !form.piece &&
                                                 form.stride * step->instr->access.scale <= 1);
}

static const char *element_type(Dtype dtype) {
    switch (dtype_info[dtype].size) {
    case 1: return dtype == DTYPE_I8 ? "int8_t" : "uint8_t";
    case 2: return dtype == DTYPE_I16 ? "int16_t" : "uint16_t";
    case 4: return "uint32_t";
    default: return "uint64_t";
    }
}

Access access_of(Writer *writer, const Step *step) {
    const Code *code = writer->source->code;
    const IrInstr *instr = step->instr;
    Access access = {.writer = writer,
                     .step = step,
                     .ir = &instr->access,
                     .uniform = step->args.items[ACCESS_UNIFORM],
                     .varying = step->args.items[ACCESS_VARYING],
                     .form = pattern_form(code, step, writer->source->frame),
                     .stores = instr->op != IR_LOAD,
                     .window = code->stages[STAGE_BATCH][code->op_at[step->position]].window,
                     .scale = instr->access.scale,
                     .size = (uint32_t)dtype_info[instr->access.dtype].size,
                     .element_type = element_type(instr->access.dtype),
                     .index_type = prelude_type(instr->args[0]->type),
                     .mask = mask_at(writer, writer->level)};
    access.is_wide = access.size == 8;
    access.value = access.stores ? step->args.items[ACCESS_OPERANDS] : step->result;
    access.bits_type = access.is_wide ? "I64" : "I32";
    access.elements = FORMAT(writer, "((%s *)base%u)", access.element_type, access.window);
    return access;
}

uint32_t history_of(const Access *access) {
    const Code *code = access->writer->source->code;
    return code->histories + (uint32_t)code->op_at[access->step->position] * 16;
}

Field field_of(const Access *access) {
    const IrInstr *origin = access->step->uniform_part;
    int64_t constant = 0;
    if (origin && ir_is_const(origin)) {
        constant = ir_const_value(origin);
        origin = NULL;
    } else if (origin && origin->op == IR_ADD && ir_is_const(origin->args[1])) {
        constant = ir_const_value(origin->args[1]);
        origin = origin->args[0];
    }
    if (constant != (int16_t)constant)
        return (Field){access->step->uniform_part, access->ir->displacement};
    return (Field){origin, constant * access->scale + access->ir->displacement};
}

bool may_overlap(const Source *source, const IrObject *one, const IrObject *other) {
    if (one->space != other->space)
        return false;
    bool are_bound = one->binding >= 0 && other->binding >= 0;
    return one == other || (are_bound && !(one->space == IR_SPACE_GLOBAL && source->are_apart));
}

const char *stored_bits(const Access *access, bool as_vector) {
    Writer *writer = access->writer;
    const char *value = (as_vector ? vector_of : scalar_of)(writer, access->value);
    if (!ir_type_is_float(access->value->type))
        return value;
    IrOp cast = access->is_wide ? IR_F64_BITS : IR_F32_BITS;
    return FORMAT(writer, "%s(%s)", operation(writer, cast, access->value->type, as_vector), value);
}

void write_result(const Access *access, const char *bits) {
    Writer *writer = access->writer;
    const Register *result = access->value;
    if (ir_type_is_float(result->type))
        bits = FORMAT(writer, "%s(%s)",
                      operation(writer, access->is_wide ? IR_BITS_F64 : IR_BITS_F32,
                                access->is_wide ? IR_I64 : IR_I32, result->varies),
                      bits);
    (result->varies ? write_each : write_line)(writer, "%s = %s;", variable_of(writer, result),
                                               bits);
}

void write_guard(const Access *access, const char *fails) {
    if (fails) {
        write_line(access->writer, "if (UNLIKELY(%s))", fails);
        write_interpreted(access->writer, access->step);
    }
    write_line(access->writer, fails ? "else {" : "{");
}

/* Leaves out the terms that change in other ways, and then clears `is_exact`. */
static int64_t step_of(const IrInstr *index, const IrInstr *loop, int depth, bool *is_exact) {
    if (!ir_is_inside(index, loop))
        return 0;
    bool adds = index->op == IR_SEXT || index->op == IR_ZEXT || index->op == IR_ADD;
    if (adds && depth <= MAX_SEARCH_DEPTH) {
        int64_t step = 0;
        for (uint32_t i = 0; i < index->arg_count; i++)
            step += step_of(index->args[i], loop, depth + 1, is_exact);
        return step;
    }
    bool is_own = index->op == IR_GET && index->list == &loop->body;
    const IrInstr *set = is_own ? ir_find_set(loop->body.last, index->variable) : NULL;
    const IrInstr *next = set ? set->args[0] : index;
    bool counts = next->op == IR_ADD && next->args[0] == index && ir_is_const(next->args[1]) &&
                  ir_const_value(next->args[1]) == (int32_t)ir_const_value(next->args[1]);
    *is_exact &= counts;
    return counts ? ir_const_value(next->args[1]) : 0;
}

int64_t index_step(const IrInstr *index, const IrInstr *loop) {
    bool is_exact = true;
    int64_t step = step_of(index, loop, 0, &is_exact);
    return is_exact ? step : 0;
}

static int64_t step_in_loop(const Writer *writer, const Step *access) {
    const Loops *loops = &writer->loops;
    if (!loops->count || access->instr->access.object->space != IR_SPACE_GLOBAL)
        return 0;
    return step_of(access->instr->args[0], loops->items[loops->count - 1]->instr, 0, &(bool){true});
}

bool walks(const Writer *writer, const Step *step) {
    return is_scattered(writer->source, step) && !has_pattern(step) &&
           step_in_loop(writer, step) == 1;
}

static void write_single(const Access *access) {
    Writer *writer = access->writer;
    write_line(writer, "uint64_t at = (s_%s)(%s + %s);", access->index_type,
               scalar_of(writer, access->uniform),
               access->varying ? vector_of(writer, access->varying) : "0");
    if (!access->ir->in_bounds)
        write_fault(writer, access->step, FORMAT(writer, "at >= limit%u", access->window));
    const char *element = FORMAT(writer, "%s[at * %u]", access->elements, access->scale);
    if (walks(writer, access->step))
        write_line(writer, "__builtin_prefetch((char *)&%s + SWEEP_AHEAD, 0, 0);", element);
    if (!access->stores) {
        write_result(access, element);
    } else if (!access->value->varies || writer->lanes == 1) {
        write_line(writer, "%s = %s;", element, stored_bits(access, access->value->varies));
    } else {
        write_line(writer, "s_%s values[%u];", access->bits_type, writer->vectors * writer->lanes);
        write_each(writer, "store_%s(values, $ * LANES, %s);", access->bits_type,
                   stored_bits(access, true));
        write_line(writer, "%s = values[63 - __builtin_clzll(%s)];", element,
                   bits_of_chunk(writer, access->mask));
    }
}

bool may_stream(const Access *access) {
    const IrObject *object = access->ir->object;
    return object->space == IR_SPACE_GLOBAL && !object->is_read && access->size >= 4;
}

void write_run(const Access *access, const char *first) {
    Writer *writer = access->writer;
    if (!access->stores)
        write_result(access, FORMAT(writer, "get_run_%s(%s)", access->element_type, first));
    else if (writer->source->is_full && !writer->level && access->size >= 4 && !may_stream(access))
        write_each(writer, "store_%s(%s, 0, %s);", access->bits_type, first,
                   stored_bits(access, true));
    else
        write_each(writer, "%s_run_%u(%s, %s, %s);", may_stream(access) ? "stream" : "put",
                   8 * access->size, first, access->mask, stored_bits(access, true));
}

/* Whether each vector starts at the same distance from its chunk's start, in every chunk. */
static bool find_offsets(const Access *access, int64_t offsets[MAX_VECTORS]) {
    const Writer *writer = access->writer;
    const Source *source = writer->source;
    if (access->form.is_even) {
        for (unsigned vector = 0; vector < writer->vectors; vector++)
            offsets[vector] = access->form.stride * vector * writer->lanes;
        return true;
    }
    Operand pattern = {source->code->register_offsets[access->varying->id], access->varying->type,
                       true};
    for (uint32_t lane = 0; lane < source->code->lanes; lane += writer->lanes) {
        unsigned vector = lane / writer->lanes % writer->vectors;
        uint64_t offset =
            (uint64_t)signed_in_lane(source->frame, pattern, lane) -
            (uint64_t)signed_in_lane(source->frame, pattern, lane - vector * writer->lanes);
        if (offset > 1 << 24 ||
            (lane > vector * writer->lanes && (int64_t)offset != offsets[vector]))
            return false;
        offsets[vector] = (int64_t)offset;
    }
    return access->varying->stage == STAGE_ONCE;
}

/* Some lane is on and so in bounds, which leaves the others within the frame's margins. */
static bool needs_no_check(const Access *access) {
    const Source *source = access->writer->source;
    const PatternFacts *facts = facts_of(source->code, access->step, source->frame);
    IrSpace space = access->ir->object->space;
    bool is_proved =
        space == IR_SPACE_PRIVATE || (space == IR_SPACE_SHARED && access->ir->in_bounds);
    if (!is_proved || access->varying->stage != STAGE_ONCE || facts->low < -FRAME_MARGIN ||
        facts->high > FRAME_MARGIN)
        return false;
    int64_t spread = facts->high - facts->low + llabs(access->form.stride) + MAX_RECORD_WORDS;
    return spread * access->scale * access->size <= FRAME_MARGIN;
}

/* Whether an earlier access in the region covers the same cache lines, more or less. */
static bool follows_neighbour(const Access *access) {
    Writer *writer = access->writer;
    Field field = field_of(access);
    for (uint32_t at = writer->begin; at < access->step->position; at++) {
        if (writer->source->steps[at]->kind != STEP_ACCESS)
            continue;
        Access other = access_of(writer, writer->source->steps[at]);
        if (other.ir->object == access->ir->object && other.scale == access->scale &&
            other.varying == access->varying && field_of(&other).origin == field.origin &&
            llabs(field_of(&other).place - field.place) * access->size < 2 * CACHE_LINE)
            return true;
    }
    return false;
}

/* The processor does not foresee a tile's rows or a loop over the grid, and loses even a plain
 * sweep at each page. Each will most likely move as far next time as it did last time. */
static void write_prefetch(const Access *access) {
    Writer *writer = access->writer;
    int64_t step = step_in_loop(writer, access->step);
    int64_t stride = access->form.stride * access->scale * access->size;
    if (access->ir->object->space != IR_SPACE_GLOBAL || !access->uniform ||
        access->uniform->stage != STAGE_BATCH || stride < 1 || stride > MAX_PREFETCHED_STRIDE ||
        (writer->loops.count && (step < GROUP || step > MAX_SWEEPING_STEP)) ||
        follows_neighbour(access))
        return;
    if (writer->loops.count) {
        write_line(writer, "int64_t ahead = SWEEP_AHEAD / %u;", access->size * access->scale);
    } else {
        uint32_t history = history_of(access);
        LIST_PUSH(writer->source->arena, &writer->histories, history);
        write_line(writer, "int64_t ahead = moved_%s(f + %u, %s);", access->index_type, history,
                   scalar_of(writer, access->uniform));
    }
    /* Structs take so many prefetches that it pays only when they are not in the caches. */
    bool is_wanted_near = stride == access->size,
         is_wanted_far = !access->stores || !may_stream(access);
    write_line(writer, "if (streams ? %d : %d) {", is_wanted_far, is_wanted_near);
    int64_t bytes = writer->lanes * stride;
    for (unsigned vector = 0; vector < writer->vectors; vector++)
        for (int64_t byte = -(vector * bytes) & (CACHE_LINE - 1); byte < bytes; byte += CACHE_LINE)
            write_line(writer, "__builtin_prefetch((char *)(%s + (at%u + ahead) * %u) + %lld);",
                       access->elements, vector, access->scale, (long long)byte);
    write_line(writer, "}");
}

static const char *pattern_at(const Access *access, const char *lane) {
    Writer *writer = access->writer;
    if (!access->form.is_even || access->varying->stage != STAGE_ONCE)
        return FORMAT(writer, "s_load_%s(%s, %s)", access->index_type,
                      slot_of(writer, access->varying), lane);
    const PatternFacts *facts = facts_of(writer->source->code, access->step, writer->source->frame);
    return FORMAT(writer, "(%lluUL + %s * %lld)", (unsigned long long)facts->first, lane,
                  (long long)facts->stride);
}

const char *write_starts(const Access *access, int64_t before, int64_t after) {
    Writer *writer = access->writer;
    int64_t offsets[MAX_VECTORS] = {0}, last = 0;
    bool has_offsets = find_offsets(access, offsets), is_safe = needs_no_check(access);
    const char *first =
        FORMAT(writer, "%s_START(%s, %s, %s)", is_safe ? "NEAR" : "ANY", access->index_type,
               scalar_of(writer, access->uniform),
               pattern_at(access, has_offsets ? writer->lane : lane_of_vector(writer)));
    if (!has_offsets)
        write_each(writer, "uint64_t at$ = %s;", first);
    for (unsigned vector = 0; has_offsets && vector < writer->vectors; vector++) {
        write_line(writer, "uint64_t at%u = %s + %lld;", vector, vector ? "at0" : first,
                   (long long)offsets[vector]);
        last = llabs(offsets[vector]) > llabs(last) ? offsets[vector] : last;
    }
    write_prefetch(access);
    before += last < 0 ? -last : 0;
    after += last > 0 ? last : 0;
    const char *test = FORMAT(writer, "OUTSIDE_%s(at$, %lld, %lld, limit%u)", access->index_type,
                              (long long)before, (long long)after, access->window);
    return is_safe       ? NULL
           : has_offsets ? for_first_vector(writer, test)
                         : combined(writer, "EITHER", test);
}

static void write_regular(const Access *access) {
    Writer *writer = access->writer;
    int64_t reach = access->form.stride * (writer->lanes - 1);
    long long stride = access->form.stride * access->scale;
    write_guard(access, write_starts(access, reach < 0 ? -reach : 0, reach > 0 ? reach : 0));
    const char *first = FORMAT(writer, "(%s + at$ * %u)", access->elements, access->scale);
    if (stride == 1)
        write_run(access, first);
    else if (access->stores)
        write_each(writer, "scatter_evenly(%s, %s, %lld, %s, %s);", access->bits_type, first,
                   stride, access->mask, stored_bits(access, true));
    else if (stride == 0)
        write_result(access, FORMAT(writer, "splat_%s(*%s)", access->bits_type, first));
    else if (stride == -1)
        write_result(access, FORMAT(writer, "reversed_%s(get_run_%s(%s - (LANES - 1)))",
                                    access->bits_type, access->element_type, first));
    else
        write_result(access, FORMAT(writer, "COLLECT_%s(STRIDED, %s, %lld)", access->element_type,
                                    first, stride));
    write_line(writer, "}");
}

/* Each piece is moved as if its vector went on in the same way, and the other lanes are masked. */
static void write_pieces(const Access *access) {
    Writer *writer = access->writer;
    unsigned piece = access->form.piece, stride = (unsigned)access->form.stride;
    bool is_safe = needs_no_check(access);
    const char *fails = "0", *loaded = NULL;
    for (unsigned first = 0; first < writer->lanes; first += piece) {
        write_each(writer, "uint64_t at%u_$ = %s_START(%s, %s, %s);", first,
                   is_safe ? "NEAR" : "ANY", access->index_type, scalar_of(writer, access->uniform),
                   pattern_at(access, FORMAT(writer, "%s + %u", lane_of_vector(writer), first)));
        fails =
            FORMAT(writer, "%s | OUTSIDE_%s(at%u_$, %u, %u, limit%u)", fails, access->index_type,
                   first, first * stride, (writer->lanes - 1 - first) * stride, access->window);
    }
    write_guard(access, is_safe ? NULL : combined(writer, "EITHER", FORMAT(writer, "(%s)", fails)));
    for (unsigned first = 0; first < writer->lanes; first += piece) {
        const char *on = FORMAT(writer, "lanes_of(%u)", ((1U << piece) - 1) << first);
        const char *start = FORMAT(writer, "(%s + at%u_$ * %u - %u)", access->elements, first,
                                   access->scale, first * stride);
        const char *bits = stride ? FORMAT(writer, "get_run_%s(%s)", access->element_type, start)
                                  : FORMAT(writer, "splat_%s(*%s)", access->bits_type, start);
        if (access->stores)
            write_each(writer, "put_run_%u(%s, AND_BOOL(%s, %s), %s);", 8 * access->size, start, on,
                       access->mask, stored_bits(access, true));
        loaded = !loaded
                     ? bits
                     : FORMAT(writer, "SELECT_%s(%s, %s, %s)", access->bits_type, on, bits, loaded);
    }
    if (!access->stores)
        write_result(access, loaded);
    write_line(writer, "}");
}

void write_access(Writer *writer, const Step *step) {
    Access access = access_of(writer, step);
    bool is_single = !access.varying || writer->lanes == 1;
    bool is_row = writer->source->row_ends[step->position];
    if (!is_single && !is_row && write_field(&access))
        return;
    write_line(writer, "{");
    if (is_single)
        write_single(&access);
    else if (is_row)
        write_row(&access);
    else if (access.form.stride == IRREGULAR)
        write_scattered(&access);
    else if (access.form.piece)
        write_pieces(&access);
    else
        write_regular(&access);
    write_line(writer, "}");
}
