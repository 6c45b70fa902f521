/* Prints the function as a whole: its variables, its spine, and a loop over chunks for each region.
 */
#include "backend/cpu/native/regions.h"
#include "backend/cpu/native/writer.h"

__asm__(".pushsection .rodata\n"
        "native_prelude:\n"
        ".incbin \"src/backend/cpu/native/prelude.h\"\n"
        ".incbin \"src/backend/cpu/native/prelude_masks.h\"\n"
        ".incbin \"src/backend/cpu/native/prelude_x86.h\"\n"
        ".incbin \"src/backend/cpu/native/prelude_steps.h\"\n"
        ".incbin \"src/backend/cpu/native/prelude_access.h\"\n"
        ".incbin \"src/backend/cpu/native/prelude_rows.h\"\n"
        ".byte 0\n"
        ".popsection");
extern const char native_prelude[] __attribute__((visibility("hidden")));

enum {
    /* More vectors are interleaved only while the code stays this small, for the compiler's sake.
     */
    BUDGET = 256,
    LONG_KERNEL = 200, /* steps, beyond which its regions share the budget */
    UNEVEN_LOOP_BUDGET = 64,
    SCATTERED_WEIGHT = 12,
    SHUFFLED_WEIGHT = 4,
};

static void write_step(Writer *writer, const Step *step) {
    if (step->kind == STEP_COMPUTE)
        write_compute(writer, step);
    else if (step->kind == STEP_COPY || step->kind == STEP_BLEND)
        write_copy(writer, step);
    else if (step->kind == STEP_ACCESS)
        write_access(writer, step);
    else
        write_control(writer, step);
}

static Registers written_in(const Writer *writer) {
    Arena *arena = writer->source->arena;
    bool *seen = ARENA_ARRAY(arena, bool, writer->source->code->plan->registers.count);
    Registers written = {0};
    for (uint32_t position = writer->begin; position < writer->end; position++) {
        const Step *step = writer->source->steps[position];
        /* A label alone writes nothing: the construct that it declares for may be elsewhere. */
        if (!step->result || step->kind == STEP_LABEL || seen[step->result->id])
            continue;
        seen[step->result->id] = true;
        LIST_PUSH(arena, &written, step->result);
    }
    return written;
}

/* Every chunk must start from the same uniform values. */
static void write_uniform_copies(Writer *writer, const Registers *written, bool restores) {
    LIST_EACH (entry, written) {
        const Register *reg = *entry;
        if (reg->varies || reg->first >= writer->begin)
            continue;
        if (restores)
            write_line(writer, "r%u = kept%s_%u;", reg->id, writer->scope, reg->id);
        else
            write_line(writer, "s_%s kept%s_%u = r%u;", prelude_type(reg->type), writer->scope,
                       reg->id, reg->id);
    }
}

/* The steps for one chunk, whose mask is set. */
static void write_chunk(Writer *writer, const Registers *written) {
    write_uniform_copies(writer, written, true);
    for (unsigned level = writer->level + 1; level < writer->source->code->plan->mask_depth;
         level++)
        write_each(writer, "%s %s;", vocabulary(writer, "BOOL"), mask_at(writer, level));
    LIST_EACH (reg, written) {
        if (!(*reg)->varies)
            continue;
        writer->is_local[(*reg)->id] = true;
        write_each(writer, "%s %s;", vocabulary(writer, prelude_type((*reg)->type)),
                   variable_of(writer, *reg));
        if ((*reg)->first < writer->begin)
            write_reload(writer, *reg);
    }
    declare_rows(writer);
    for (uint32_t position = writer->begin; position < writer->end; position++) {
        write_step(writer, writer->source->steps[position]);
        close_rows(writer, position + 1);
    }
    LIST_EACH (reg, written)
        if ((*reg)->varies && (*reg)->last >= writer->end)
            write_spill(writer, *reg);
    write_line(writer, "abandon%s:;", writer->scope);
}

static Writer writer_for(Source *source, uint32_t begin, uint32_t end, const char *scope_prefix) {
    return (Writer){.source = source,
                    .begin = begin,
                    .end = end,
                    .lanes = 1,
                    .vectors = 1,
                    .scope = arena_format(source->arena, "%s%u", scope_prefix, begin),
                    .is_local =
                        ARENA_ARRAY(source->arena, bool, source->code->plan->registers.count)};
}

void write_loop_by_lanes(Writer *outer, const Step *repeat) {
    uint32_t head = repeat->target->position;
    /* The label after the REPEAT is where a lane goes when it leaves. */
    Writer writer = writer_for(outer->source, head, repeat->position + 2, "s");
    writer.has_chunks = true;
    writer.lane = "lane";
    writer.level = outer->level;
    writer.loops = outer->loops;
    Registers written = written_in(&writer);
    LIST_EACH (reg, &repeat->args)
        write_spill(outer, *reg);
    write_line(outer, "{ uint64_t iterations = n%u;", head);
    write_uniform_copies(&writer, &written, false);
    write_line(outer, "for (uint64_t left = %s; left; left &= left - 1) {",
               bits_of_chunk(outer, mask_at(outer, outer->level)));
    write_line(&writer, "uint64_t lane = l + __builtin_ctzll(left);");
    write_line(&writer, "s_BOOL %s = 1; n%u = iterations;", mask_at(&writer, writer.level), head);
    write_chunk(&writer, &written);
    write_line(outer, "}}");
    write_line(outer, "if (call->has_faulted) goto abandon%s;", outer->scope);
    LIST_EACH (reg, &repeat->args)
        if ((*reg)->last > repeat->position)
            write_reload(outer, *reg);
}

static unsigned weight_of(const Writer *writer, const Step *step) {
    bool varies = step->kind == STEP_ENTER ||
                  (step->result && step->result->varies && step->kind != STEP_LABEL);
    LIST_EACH (arg, &step->args)
        varies |= *arg && (*arg)->varies;
    if (step->kind == STEP_ACCESS && varies && !is_plain_access(writer->source, step))
        return is_scattered(writer->source, step) ? SCATTERED_WEIGHT : SHUFFLED_WEIGHT;
    return varies * (1U + (step->result && ir_type_is_wide(step->result->type)));
}

/* How much code one vector of a stretch makes; 0 when nothing in it varies. */
static unsigned weigh(const Writer *writer, uint32_t begin, uint32_t end) {
    unsigned weight = 0;
    for (uint32_t position = begin; position < end; position++)
        weight += weight_of(writer, writer->source->steps[position]);
    return weight;
}

static bool only_computes(const Writer *writer, uint32_t begin, uint32_t end) {
    for (uint32_t position = begin; position < end; position++)
        if (writer->source->steps[position]->kind == STEP_ACCESS)
            return false;
    return true;
}

/* AVX-512 has eight mask registers, and spilling one is slow. Gathers, and loops that lanes leave
 * one by one, gain more from the overlap. */
static bool runs_out_of_masks(const Writer *writer) {
    unsigned splits = 0;
    for (uint32_t position = writer->begin; position < writer->end; position++) {
        const Step *step = writer->source->steps[position];
        if (step->kind == STEP_REPEAT || is_scattered(writer->source, step))
            return false;
        splits += step->kind == STEP_SPLIT;
    }
    return writer->lanes == GROUP && splits > 1;
}

static unsigned most_vectors(const Writer *writer, unsigned weight) {
    unsigned most = runs_out_of_masks(writer) ? MAX_VECTORS / 2 : MAX_VECTORS;
    for (uint32_t position = writer->begin; position < writer->end; position++) {
        const Step *step = writer->source->steps[position];
        /* A chunk waits for its slowest lane, so it is no wider than hides the latency. */
        if (step->kind == STEP_REPEAT && only_computes(writer, step->target->position, position) &&
            MAX_VECTORS * weigh(writer, step->target->position, position) > UNEVEN_LOOP_BUDGET)
            most = MAX_VECTORS / 2;
    }
    size_t ops = writer->source->code->op_count;
    unsigned budget = ops > LONG_KERNEL ? (unsigned)(BUDGET * LONG_KERNEL / ops) : BUDGET;
    return budget / weight < most ? budget / weight : most;
}

/* A chunk is whole groups, so that the interpreter can stand in for it. */
static unsigned vectors_for(const Writer *writer, unsigned weight, LaneRange busy) {
    const Code *code = writer->source->code;
    unsigned least = code->plan->uses_warps && can_chunk_by_warps(code) ? IR_WARP_SIZE : GROUP;
    unsigned vectors = least / writer->lanes, most = most_vectors(writer, weight);
    for (unsigned chunk = least;
         2 * vectors <= most && chunk < busy.end - busy.first && code->lanes % (2 * chunk) == 0;
         chunk *= 2)
        vectors *= 2;
    return vectors;
}

static void open_chunks(Writer *writer, unsigned weight) {
    const Source *source = writer->source;
    LaneRange busy = busy_lanes(source->code, source->frame, writer->begin, writer->end);
    writer->has_chunks = true;
    writer->lane = "l";
    writer->lanes = source->code->isa->vector_bytes / sizeof(uint32_t);
    writer->vectors = vectors_for(writer, weight, busy);
    unsigned chunk = writer->lanes * writer->vectors, first = busy.first / chunk * chunk;
    const char *mask = mask_at(writer, 0);
    if (source->is_full) {
        write_line(writer, "for (uint64_t l = %u; l < %u; l += %u) {", first, busy.end, chunk);
        write_each(writer, "BOOL %s = splat_BOOL(1);", mask);
        return;
    }
    write_line(writer, "const char *on = *(const char **)(f + %zu);", offsetof(Frame, mask));
    write_line(writer,
               "uint64_t first = *(uint32_t *)(f + %zu) / %u * %u, end = *(uint32_t *)(f + %zu);",
               offsetof(Frame, first), chunk, chunk, offsetof(Frame, end));
    write_line(writer,
               "for (uint64_t l = first > %u ? first : %u; l < (end < %u ? end : %u); l += %u) {",
               first, first, busy.end, busy.end, chunk);
    write_each(writer, "BOOL %s = load_BOOL(on, %s);", mask, lane_of_vector(writer));
    write_line(writer, "if (!%s) continue;", any_of(writer, mask));
}

static void write_region(Source *source, uint32_t begin, uint32_t end) {
    Writer writer = writer_for(source, begin, end, "");
    unsigned weight = weigh(&writer, begin, end);
    Registers written = written_in(&writer);
    write_line(&writer, "{");
    write_uniform_copies(&writer, &written, false);
    if (weight)
        open_chunks(&writer, weight);
    write_chunk(&writer, &written);
    write_line(&writer, weight ? "}}" : "}");
    LIST_EACH (history, &writer.histories)
        write_line(&writer, "remember(f + %u);", *history);
    write_line(&writer, "if (UNLIKELY(call->has_faulted)) return;");
}

/* A loop on the spine never packs its lanes, since regions rely on their patterns. */
static void write_spine_step(Source *source, const Step *step) {
    Writer writer = writer_for(source, step->position, step->position + 1, "");
    if (step->kind == STEP_END) {
        write_line(&writer, "return;");
    } else if (step->kind == STEP_LABEL || step->kind == STEP_JUMP || step->kind == STEP_BRANCH ||
               step->kind == STEP_REPEAT) {
        write_control(&writer, step);
    } else {
        size_t op = source->code->op_at[step->position] * sizeof(Op);
        LIST_EACH (arg, &step->args)
            write_spill(&writer, *arg);
        write_line(&writer, "next = (*(Handler *const *)(ops + %zu))(ops + %zu, f);", op, op);
        write_line(&writer, "if (!next) return;");
        write_reload(&writer, step->result);
        if (step->target)
            write_line(&writer, "if (next %s ops + %zu) goto step_%u;",
                       step->kind == STEP_EXIT ? "||" : "!=", op + sizeof(Op),
                       step->target->position);
    }
}

static void write_variables(Source *source) {
    Writer writer = writer_for(source, 0, 0, "");
    const Code *code = source->code;
    write_line(&writer, "typedef const char *Handler(const char *op, char *frame);");
    write_line(&writer, "const char *ops = call->ops, *next;");
    write_line(&writer, "const volatile char *halt = *(char **)(f + %zu);", offsetof(Frame, halt));
    write_line(&writer, "_Bool streams = f[%zu];", offsetof(Frame, streams));
    LIST_EACH (window, &code->windows)
        write_line(&writer,
                   "char *base%u = *(char **)(f + %zu); uint64_t limit%u = *(uint64_t *)(f + %zu);",
                   window->offset, window->offset + offsetof(Window, base), window->offset,
                   window->offset + offsetof(Window, limit));
    LIST_EACH (entry, &code->plan->registers) {
        const Register *reg = *entry;
        if (slot_kind(reg) != SLOT_SCALAR || (reg->leaf && ir_is_const(reg->leaf)))
            continue;
        write_line(&writer, "s_%s r%u = 0;", prelude_type(reg->type), reg->id);
        if (reg->stage != STAGE_BATCH || reg->leaf)
            write_reload(&writer, reg);
    }
    LIST_EACH (step, &code->plan->stages[STAGE_BATCH])
        if ((*step)->instr && (*step)->instr->op == IR_LOOP)
            write_line(&writer, "uint64_t n%u;", (*step)->position);
}

const char *native_generate(Arena *arena, const Code *code, const Frame *frame, bool are_apart) {
    const Steps *steps = &code->plan->stages[STAGE_BATCH];
    Source *source = ARENA_NEW(arena, Source);
    *source = (Source){.arena = arena,
                       .code = code,
                       .frame = frame,
                       .steps = steps->items,
                       .are_apart = are_apart,
                       .records = ARENA_ARRAY(arena, struct Record *, steps->count),
                       .row_ends = ARENA_ARRAY(arena, uint32_t, steps->count),
                       .definitions = {.arena = arena},
                       .body = {.arena = arena}};
    write_variables(source);
    const bool *on_spine = find_spine(arena, code);
    source->is_full = keeps_all_lanes(code, on_spine);
    for (uint32_t begin = 0, end = 0; end < steps->count; end++) {
        if (!on_spine[end])
            continue;
        uint32_t guarded = guarded_part(code->plan, begin, end);
        if (begin < guarded && guarded < end) {
            write_region(source, begin, guarded);
            begin = guarded;
        }
        if (begin < end)
            write_region(source, begin, end);
        write_spine_step(source, steps->items[end]);
        begin = end + 1;
    }
    unsigned bytes = code->isa->vector_bytes;
    return arena_format(arena,
                        "#define VECTOR_BYTES %u\n#define LANES %zu\n%s%s"
                        "void " NATIVE_SYMBOL "(char *f, NativeCall *call) {\n%s}\n",
                        bytes, bytes / sizeof(uint32_t), native_prelude,
                        text_string(&source->definitions), text_string(&source->body));
}
