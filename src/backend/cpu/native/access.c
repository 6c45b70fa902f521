/* Prints loads and stores. Each has one test for the chunk, and a fast path that it guards. The
 * variables base<n> and limit<n> hold the Window at offset n. */
#include "backend/cpu/native/writer.h"

/* Up to this many elements apart, whole loads and shuffles beat loading each lane. */
enum { MAX_SHUFFLED_STRIDE = 8 };

typedef struct {
    Writer *writer;
    const Step *step;
    const Register *uniform, *varying, *value;
    bool stores, is_wide;
    uint32_t window, scale;
    const char *elements; /* a pointer to the one at index 0 */
    const char *element_type, *index_type;
    const char *bits_type; /* I32 or I64: floats move as integers */
} Access;

static bool has_pattern(const Step *step) {
    return step->kind == STEP_ACCESS && step->args.items[ACCESS_FACTS];
}

PatternForm pattern_form(const Code *code, const Step *access, const Frame *frame) {
    if (!has_pattern(access))
        return (PatternForm){IRREGULAR, false};
    const Register *reg = access->args.items[ACCESS_FACTS];
    const PatternFacts *facts =
        (const void *)((const char *)frame + code->register_offsets[reg->id]);
    /* A large stride that comes from the arguments would call for new code at every size. */
    int64_t most = reg->stage == STAGE_ONCE ? 1 << 20 : MAX_SHUFFLED_STRIDE;
    bool is_usable = facts->stride >= 0 && facts->stride <= most;
    return (PatternForm){is_usable ? facts->stride : IRREGULAR, facts->is_line};
}

bool is_scattered(const Source *source, const Step *step) {
    return step->kind == STEP_ACCESS && step->args.items[ACCESS_VARYING] &&
           pattern_form(source->code, step, source->frame).stride == IRREGULAR;
}

static const char *element_type(Dtype dtype) {
    switch (dtype_info[dtype].size) {
    case 1: return dtype == DTYPE_I8 ? "int8_t" : "uint8_t";
    case 2: return dtype == DTYPE_I16 ? "int16_t" : "uint16_t";
    case 4: return "uint32_t";
    default: return "uint64_t";
    }
}

static const char *stored_bits(const Access *access, bool as_vector) {
    Writer *writer = access->writer;
    const char *value = (as_vector ? vector_of : scalar_of)(writer, access->value);
    if (!ir_type_is_float(access->value->type))
        return value;
    IrOp cast = access->is_wide ? IR_F64_BITS : IR_F32_BITS;
    return FORMAT(writer, "%s(%s)", operation(writer, cast, access->value->type, as_vector), value);
}

static void write_result(const Access *access, const char *bits) {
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

/* The index of one lane. */
static const char *index_at(const Access *access, const char *varying_part) {
    return FORMAT(access->writer, "(s_%s)(%s + %s)", access->index_type,
                  scalar_of(access->writer, access->uniform), varying_part);
}

/* Opens the fast path, which the caller closes. */
static void write_guard(const Access *access, const char *fails) {
    write_line(access->writer, "if (UNLIKELY(%s))", fails);
    write_interpreted(access->writer, access->step);
    write_line(access->writer, "else {");
}

static void write_single(const Access *access) {
    Writer *writer = access->writer;
    write_line(writer, "uint64_t at = %s;",
               index_at(access, access->varying ? vector_of(writer, access->varying) : "0"));
    write_guard(access, FORMAT(writer, "at >= limit%u", access->window));
    const char *element = FORMAT(writer, "%s[at * %u]", access->elements, access->scale);
    if (!access->stores) {
        write_result(access, element);
    } else if (!access->value->varies || writer->lanes == 1) {
        write_line(writer, "%s = %s;", element, stored_bits(access, access->value->varies));
    } else {
        write_line(writer, "s_%s values[%u];", access->bits_type, writer->vectors * writer->lanes);
        write_each(writer, "store_%s(values, $ * LANES, %s);", access->bits_type,
                   stored_bits(access, true));
        write_line(writer, "%s = values[63 - __builtin_clzll(%s)];", element,
                   bits_of_chunk(writer, mask_at(writer, writer->level)));
    }
}

static void write_run(const Access *access, const char *first) {
    Writer *writer = access->writer;
    if (access->stores)
        write_each(writer, "put_run_%zu(%s, %s, %s);",
                   8 * dtype_info[access->step->instr->access.dtype].size, first,
                   mask_at(writer, writer->level), stored_bits(access, true));
    else
        write_result(access, FORMAT(writer, "get_run_%s(%s)", access->element_type, first));
}

static void write_strided_load(const Access *access, const char *first, int64_t stride) {
    Writer *writer = access->writer;
    const char *bits =
        FORMAT(writer, "MAKE_%s(STRIDED, %s, %lld)", access->bits_type, first, (long long)stride);
    if (stride == 0) {
        bits = FORMAT(writer, "splat_%s(*%s)", access->bits_type, first);
    } else if (stride <= MAX_SHUFFLED_STRIDE && 2 * stride <= writer->lanes &&
               dtype_info[access->step->instr->access.dtype].size == 4) {
        bits = FORMAT(writer, "load_I32(%s, 0)", first);
        for (int k = 1; k < stride; k++)
            bits = FORMAT(writer, "merge_strided(%s, %s, %d, %d)", bits, first, (int)stride, k);
    }
    write_result(access, bits);
}

/* Each vector's lanes are evenly spaced, so its first index says whether all are in bounds. */
static void write_regular(const Access *access, PatternForm form) {
    Writer *writer = access->writer;
    int64_t stride = form.stride * access->scale;
    const char *pattern = slot_of(writer, access->varying);
    const char *first_index =
        index_at(access, FORMAT(writer, "((const s_%s *)(%s))[%s]", access->index_type, pattern,
                                form.is_line ? writer->lane : lane_of_vector(writer)));
    /* Shuffles read on to where the next vector would start. */
    int64_t reach =
        form.stride * (form.is_line ? writer->vectors : 1) * writer->lanes - (stride == 1);
    const char *room = FORMAT(writer, "ROOM(limit%u, %lld)", access->window, (long long)reach);
    if (form.is_line) {
        write_line(writer, "uint64_t at = %s;", first_index);
        write_each(writer, "uint64_t at$ = at + $ * LANES;");
        write_guard(access, FORMAT(writer, "at >= %s", room));
    } else {
        write_each(writer, "uint64_t at$ = %s;", first_index);
        write_guard(access, combined(writer, "EITHER", FORMAT(writer, "at$ >= %s", room)));
    }
    const char *first = FORMAT(writer, "(%s + at$ * %u)", access->elements, access->scale);
    if (stride == 1)
        write_run(access, first);
    else if (!access->stores)
        write_strided_load(access, first, stride);
    else
        write_each(writer, "scatter(%s, I32, %s, %lld, MAKE_I32(COUNTING, 0), %s, %s);",
                   access->bits_type, first, (long long)stride, mask_at(writer, writer->level),
                   stored_bits(access, true));
}

static void write_scattered(const Access *access) {
    Writer *writer = access->writer;
    IrType index = access->varying->type;
    const char *name = access->index_type, *mask = mask_at(writer, writer->level);
    write_each(writer, "%s at$ = %s(splat_%s(%s), %s);", name,
               operation(writer, IR_ADD, index, true), name, scalar_of(writer, access->uniform),
               vector_of(writer, access->varying));
    write_guard(
        access,
        any_of(writer, FORMAT(writer, "without(%s, %s(at$, splat_%s(LIMIT_%s(limit%u))))", mask,
                              operation(writer, IR_ULT, index, true), name, name, access->window)));
    /* Clamped and wrapped indices are consecutive in all but a few vectors. */
    if (access->scale == 1) {
        const char *apart = FORMAT(writer, "%s(at$, COUNTING_FROM_FIRST_%s(at$))",
                                   operation(writer, IR_NE, index, true), name);
        const char *near_end =
            FORMAT(writer, "FIRST_%s(at$) >= ROOM(limit%u, LANES - 1)", name, access->window);
        write_line(writer, "if (!%s && !(%s)) {", any_of(writer, apart),
                   combined(writer, "EITHER", near_end));
        write_run(access, FORMAT(writer, "(%s + FIRST_%s(at$))", access->elements, name));
        write_line(writer, "} else");
    }
    write_line(writer, "{");
    if (access->stores)
        write_each(writer, "scatter(%s, %s, %s, %u, at$, %s, %s);", access->bits_type, name,
                   access->elements, access->scale, mask, stored_bits(access, true));
    else
        write_result(access,
                     FORMAT(writer, "gather(%s, %s, %s, %u, SELECT_%s(%s, at$, splat_%s(0)))",
                            access->bits_type, name, access->elements, access->scale, name, mask,
                            name));
    write_line(writer, "}");
}

void write_access(Writer *writer, const Step *step) {
    const Source *source = writer->source;
    const IrInstr *instr = step->instr;
    Access access = {
        .writer = writer,
        .step = step,
        .uniform = step->args.items[ACCESS_UNIFORM],
        .varying = step->args.items[ACCESS_VARYING],
        .stores = instr->op == IR_STORE,
        .is_wide = dtype_info[instr->access.dtype].size == 8,
        .window = source->code->stages[STAGE_BATCH][source->code->op_at[step->position]].window,
        .scale = instr->access.scale,
        .element_type = element_type(instr->access.dtype),
        .index_type = prelude_type(instr->args[0]->type)};
    access.value = access.stores ? step->args.items[ACCESS_OPERANDS] : step->result;
    access.bits_type = access.is_wide ? "I64" : "I32";
    access.elements = FORMAT(writer, "((%s *)base%u)", access.element_type, access.window);

    write_line(writer, "{");
    if (!access.varying || writer->lanes == 1)
        write_single(&access);
    else if (is_scattered(source, step))
        write_scattered(&access);
    else
        write_regular(&access, pattern_form(source->code, step, source->frame));
    write_line(writer, "}}");
}
