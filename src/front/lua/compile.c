/* compile.c: runs rounds of lowering until one settles, and makes a program of that one. */
#include "front/lua/lowering.h"
#include "ir/passes.h"

#include <string.h>

enum { MAX_ROUNDS = 1000 };

static const char *parameter_name(Lowering *lowering, const Prototype *prototype, int position) {
    const LocalName *local =
        position < prototype->parameter_count && (size_t)position < prototype->locals.count
            ? &prototype->locals.items[position]
            : NULL;
    return local && local->name ? local->name
                                : arena_format(lowering->round.arena, "argument %d", position + 1);
}

static void check_argument_count(Lowering *lowering, const Prototype *prototype) {
    const LuaOptions *options = &lowering->program->options;
    int count = options->argument_count, expected = prototype->parameter_count;
    if (count == expected || (count > expected && prototype->is_vararg))
        return;
    Text text = {.arena = lowering->round.arena};
    text_format(&text, "kernel '%s' takes %d argument%s (", options->name, expected,
                expected == 1 ? "" : "s");
    for (int i = 0; i < expected; i++)
        text_format(&text, "%s%s", i ? ", " : "", parameter_name(lowering, prototype, i));
    text_format(&text, "), but got %d", count);
    if (count < expected)
        text_format(&text, ": '%s' is missing", parameter_name(lowering, prototype, count));
    arena_fail(lowering->round.arena, ERROR_USAGE, "%s", text_string(&text));
}

static Values call_function(Lowering *lowering) {
    const Value *function =
        input_read(lowering, (LuaInput){.route = ROUTE_KERNEL, .name = "the kernel"});
    const Prototype *prototype = input_prototype(lowering, function->input);
    lowering->round.entry->place = lowering->b.place =
        (SourcePlace){.file = &prototype->file, .line = prototype->first_line};
    check_argument_count(lowering, prototype);
    const LuaOptions *options = &lowering->program->options;
    Call call = {.arguments = values_new(lowering, options->argument_count),
                 .wanted = options->is_of_elements};
    for (int i = 0; i < call.arguments.count; i++)
        call.arguments.items[i] =
            input_read(lowering, (LuaInput){.route = ROUTE_ARGUMENT,
                                            .position = i + 1,
                                            .name = parameter_name(lowering, prototype, i)});
    value_call(lowering, function, &call);
    return call.results;
}

IrInstr *round_lower(Lowering *lowering, Arena *arena, IrBuilder b) {
    Round *round = &lowering->round;
    lowering->b = b;
    *round = (Round){.arena = arena,
                     .inputs = TABLE_OF(const Value *, arena),
                     .slots = TABLE_OF(IrInstr *, arena),
                     .lists = TABLE_OF(ListCopy, arena),
                     .counters = TABLE_OF(bool *, arena),
                     .entry = ir_label_create(&lowering->b),
                     .is_reachable = true};
    ir_label_place(&lowering->b, round->entry);
    Values results = call_function(lowering);
    bool has_result = results.count && !round->is_unsettled && !round->refusal;
    return has_result ? element_give(lowering, results.items[0]) : NULL;
}

typedef LIST(IrInstr *) Instrs;

/* Marks, by slot, the integer scalars that indices and loops' bounds are computed from. */
static bool *find_index_slots(Lowering *lowering) {
    Round *round = &lowering->round;
    IrKernel *kernel = lowering->b.kernel;
    Instrs *assigned = ARENA_ARRAY(round->arena, Instrs, kernel->variable_count);
    IR_WALK (instr, &kernel->body)
        if (instr->op == IR_SET)
            LIST_PUSH(round->arena, &assigned[instr->variable->id], instr->args[0]);
    bool *seen = ARENA_ARRAY(round->arena, bool, kernel->instr_count);
    bool *is_index = ARENA_ARRAY(round->arena, bool, lowering->slots.count);
    while (round->indices.count) {
        const IrInstr *value = round->indices.items[--round->indices.count];
        if (seen[value->id] || value->type != IR_I64)
            continue;
        seen[value->id] = true;
        if (value->op == IR_PARAMETER)
            is_index[value->slot] = true;
        if (value->op == IR_GET)
            LIST_EACH (source, &assigned[value->variable->id])
                LIST_PUSH(round->arena, &round->indices, *source);
        bool mixes_bits = value->op == IR_AND || value->op == IR_XOR;
        for (uint32_t i = 0; i < value->arg_count && !mixes_bits; i++)
            LIST_PUSH(round->arena, &round->indices, value->args[i]);
    }
    return is_index;
}

/* The program serves only launches in which those scalars are small too. */
static void narrow_scalars(Lowering *lowering, IrRange *ranges) {
    IrKernel *kernel = lowering->b.kernel;
    IrBuilder b = ir_builder_before(kernel, kernel->body.first);
    const bool *is_index = find_index_slots(lowering);
    for (uint32_t slot = 0; slot < lowering->slots.count; slot++) {
        Slot *known = &lowering->slots.items[slot];
        if (!is_index[slot] || known->sample.i64 < -SMALL_LIMIT || known->sample.i64 > SMALL_LIMIT)
            continue;
        known->type = IR_I32;
        ranges[slot] = (IrRange){-SMALL_LIMIT, SMALL_LIMIT};
        LIST_PUSH(lowering->arena, &lowering->program->conditions,
                  (SlotCondition){slot, -SMALL_LIMIT, SMALL_LIMIT});
        ir_replace(ir_parameter(&b, IR_I64, slot),
                   ir_op1(&b, IR_SEXT, ir_parameter(&b, IR_I32, slot)));
    }
    ir_update_all(kernel);
}

static IrRange *find_scalar_ranges(Lowering *lowering) {
    const LuaProgram *program = lowering->program;
    IrRange *ranges = ARENA_ARRAY(lowering->arena, IrRange, lowering->slots.count);
    for (size_t slot = 0; slot < lowering->slots.count; slot++)
        ranges[slot] = (IrRange){INT64_MIN, INT64_MAX};
    IrRange lengths =
        program->options.is_small ? (IrRange){1, SMALL_LIMIT} : (IrRange){0, INT64_MAX};
    LIST_EACH (input, &program->inputs)
        for (int axis = 0; axis < (*input)->type.rank; axis++)
            ranges[(*input)->slot + SLOT_AXES + (uint32_t)axis * SLOTS_PER_AXIS] = lengths;
    if (program->options.is_small)
        narrow_scalars(lowering, ranges);
    return ranges;
}

static void describe_signature(Lowering *lowering, IrSignature *signature) {
    LuaProgram *program = lowering->program;
    signature->scalar_count = (uint32_t)lowering->slots.count;
    signature->binding_count = lowering->binding_count;
    for (uint32_t slot = 0; slot < signature->scalar_count; slot++) {
        const Slot *known = &lowering->slots.items[slot];
        LIST_PUSH(lowering->arena, &signature->parameters,
                  (IrParameter){.kind = IR_PARAMETER_SCALAR, .name = known->name, .slot = slot});
        if (known->is_fixed)
            LIST_PUSH(lowering->arena, &program->conditions,
                      (SlotCondition){slot, known->sample.i64, known->sample.i64});
        if (known->type == IR_I32)
            LIST_PUSH(lowering->arena, &program->narrow_slots, slot);
    }
}

/* Each launch goes through the uses, so each is kept once. */
static void merge_equal_uses(LuaProgram *program) {
    IndexUse *uses = program->uses.items;
    size_t count = 0;
    LIST_EACH (use, &program->uses) {
        size_t i = 0;
        while (i < count && (uses[i].array != use->array || uses[i].axis != use->axis ||
                             uses[i].position != use->position))
            i++;
        if (i == count)
            uses[count++] = *use;
        uses[i].is_complete |= use->is_complete;
        uses[i].is_joined |= use->is_joined;
    }
    program->uses.count = count;
}

static void finish(Lowering *lowering) {
    LuaProgram *program = lowering->program;
    IrKernel *kernel = lowering->b.kernel;
    kernel->place = lowering->round.entry->place;
    kernel->is_lua = true;
    kernel->checked = program->options.checked;
    kernel->sanitized = program->options.sanitized;
    kernel->fast_math = program->options.fast_math;
    kernel->max_extent = program->options.is_small ? SMALL_LIMIT : 0;
    kernel->scalar_ranges = find_scalar_ranges(lowering);
    describe_signature(lowering, &kernel->signature);
    merge_equal_uses(program);
    LIST_EACH (use, &program->uses)
        kernel->crosses |= use->is_complete && use->position == program->index_rank - 2 &&
                           use->axis == use->array->type.rank - 1;
    ir_optimize(kernel);
    if (program->options.is_of_elements) {
        program->is_pure = element_is_pure(kernel);
        program->settled = arena_copy(lowering->arena, lowering, sizeof *lowering);
    }
    program->module.language = LANGUAGE_LUA;
    LIST_PUSH(lowering->arena, &program->module.kernels, ir_kernel_clone(lowering->arena, kernel));
}

static void run_round(Arena *scratch, void *context) {
    Lowering *lowering = context;
    Round *round = &lowering->round;
    IrKernel *kernel = ir_kernel_create(scratch, lowering->program->options.name, (SourcePlace){0});
    lowering->program->uses.count = 0;
    round_lower(lowering, scratch, ir_builder_at_end(kernel, &kernel->body));
    if (round->is_unsettled)
        return;
    if (round->refusal)
        arena_fail(scratch, ERROR_SOURCE, "%s", round->refusal->message);
    finish(lowering);
}

LuaProgram *lua_program_compile(Arena *arena, const LuaOptions *options, InputFetcher *fetch,
                                void *host) {
    LuaProgram *program = ARENA_NEW(arena, LuaProgram);
    program->options = *options;
    program->options.name = arena_string(arena, options->name, strlen(options->name));
    Lowering lowering = {.arena = arena, .program = program, .fetch = fetch, .host = host};
    for (int rounds = 0; !program->module.kernels.count; rounds++) {
        if (rounds == MAX_ROUNDS)
            source_fail(arena, lowering.b.place,
                        "the kernel's loops are too intricate: their types had not settled after "
                        "%d passes",
                        MAX_ROUNDS);
        arena_with_scratch(arena, run_round, &lowering);
    }
    return program;
}
