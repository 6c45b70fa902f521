/* Lays out a plan's frame, and gives each step its handler. */
#include "backend/cpu/interpreter/sanitizer.h"

/* A loop whose accesses follow patterns loses their speed by packing, so it packs later. */
enum { PACKING_RATIO = 2, PATTERNED_PACKING_RATIO = 8, MAX_REGISTER_BYTES = 1 << 28 };

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Isa *isa;
    Code *code;
    size_t size; /* of the frame so far */
    size_t slot_starts[SLOT_KIND_COUNT], slot_sizes[SLOT_KIND_COUNT];
    Map windows;
} Linker;

static size_t reserve(size_t *size, size_t bytes, size_t alignment) {
    size_t start = round_up(*size, alignment);
    *size = start + bytes;
    return start;
}

static void lay_out_registers(Linker *linker) {
    Code *code = linker->code;
    /* The extra line keeps the same lane of different registers in different cache sets, and
     * completes a short last warp. */
    const size_t sizes[SLOT_KIND_COUNT] = {sizeof(IrScalar), sizeof(PatternFacts), sizeof(Bits),
                                           4 * code->lanes + CACHE_LINE,
                                           8 * code->lanes + CACHE_LINE};
    code->masks = (uint32_t)reserve(&linker->size, linker->plan->mask_depth * sizeof(Mask), 8);
    for (SlotKind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        linker->slot_sizes[kind] = sizes[kind];
        linker->slot_starts[kind] =
            reserve(&linker->size, linker->plan->slot_counts[kind] * sizes[kind], CACHE_LINE);
    }
    if (linker->size > MAX_REGISTER_BYTES)
        source_fail(linker->arena, code->kernel->place,
                    "the kernel is too large: it keeps too many values at once");
}

static void lay_out_memory(Linker *linker) {
    Code *code = linker->code;
    code->swaps = (uint32_t)reserve(&linker->size, MAX_SWAPS_PER_LANE * code->lanes * sizeof(Swap),
                                    sizeof(Swap));
    code->histories = (uint32_t)reserve(&linker->size, 16 * code->op_count, 8);
    LIST_EACH (object, &code->kernel->objects)
        if ((*object)->space != IR_SPACE_GLOBAL && (*object)->alignment &&
            !linker->plan->takes_turns)
            code->margin = FRAME_MARGIN;
    linker->size = linker->size < code->margin ? code->margin : linker->size;
    code->object_offsets = ARENA_ARRAY(linker->arena, size_t, code->kernel->objects.count);
    LIST_EACH (entry, &code->kernel->objects) {
        const IrObject *object = *entry;
        size_t *size = object->space == IR_SPACE_SHARED ? &code->shared_size : &linker->size;
        if (object->binding < 0 && object->alignment)
            code->object_offsets[object->id] = reserve(size, object->size, CACHE_LINE);
    }
    code->frame_size = round_up(linker->size, CACHE_LINE);
    code->shared_size = round_up(code->shared_size, CACHE_LINE);
}

static uint32_t find_offset(const Linker *linker, const Register *reg) {
    size_t axis_offset = reg->leaf ? reg->leaf->axis * sizeof(uint32_t) : 0;
    switch (reg->leaf ? reg->leaf->op : IR_CONST) {
    case IR_THREAD_ID: return (uint32_t)(offsetof(Frame, thread_id) + axis_offset);
    case IR_BLOCK_ID: return (uint32_t)(offsetof(Frame, block_id) + axis_offset);
    case IR_GRID_DIM: return (uint32_t)(offsetof(Frame, grid_dim) + axis_offset);
    case IR_RANK: return offsetof(Frame, rank);
    default: break;
    }
    SlotKind kind = slot_kind(reg);
    return (uint32_t)(linker->slot_starts[kind] + reg->slot * linker->slot_sizes[kind]);
}

static uint32_t offset_of(const Linker *linker, const Register *reg) {
    return reg ? linker->code->register_offsets[reg->id] : offsetof(Frame, zero);
}

static void place_registers(Linker *linker) {
    const Registers *registers = &linker->plan->registers;
    linker->code->register_offsets = ARENA_ARRAY(linker->arena, uint32_t, registers->count);
    LIST_EACH (reg, registers) {
        Placed placed = {find_offset(linker, *reg), (*reg)->leaf};
        linker->code->register_offsets[(*reg)->id] = placed.offset;
        if (!placed.instr)
            continue;
        if (placed.instr->op == IR_CONST || placed.instr->op == IR_LANE)
            LIST_PUSH(linker->arena, &linker->code->constants, placed);
        else if (placed.instr->op == IR_PARAMETER || placed.instr->op == IR_BASE)
            LIST_PUSH(linker->arena, &linker->code->arguments, placed);
    }
}

static uint32_t window_for(Linker *linker, const IrInstr *instr) {
    const IrAccess *access = &instr->access;
    uint64_t key[] = {access->object->id,   dtype_info[access->dtype].size, access->scale,
                      access->displacement, instr->args[0]->type,           access->is_unsigned};
    void **offset = map_place(linker->arena, &linker->windows, key, sizeof key);
    if (!*offset) {
        Placed placed = {(uint32_t)reserve(&linker->size, sizeof(Window), 8), instr};
        LIST_PUSH(linker->arena, &linker->code->windows, placed);
        *offset = (void *)(uintptr_t)placed.offset;
    }
    return (uint32_t)(uintptr_t)*offset;
}

static OpDetails *details_of(Linker *linker, const Step *step) {
    OpDetails *details = ARENA_NEW(linker->arena, OpDetails);
    details->instr = step->instr;
    LIST_EACH (arg, &step->args)
        LIST_PUSH(linker->arena, &details->operands,
                  (Operand){offset_of(linker, *arg), *arg ? (*arg)->type : IR_I32,
                            *arg && (*arg)->varies});
    return details;
}

static const OpDetails *loop_details(Linker *linker, const Step *repeat) {
    OpDetails *details = details_of(linker, repeat);
    details->packing_ratio = PACKING_RATIO;
    Step *const *steps = linker->plan->stages[STAGE_BATCH].items;
    for (uint32_t position = repeat->target->position; position < repeat->position; position++) {
        const Step *step = steps[position];
        details->step_count += step->result && step->result->varies;
        if (step->kind == STEP_ACCESS && step->args.items[ACCESS_FACTS])
            details->packing_ratio = PATTERNED_PACKING_RATIO;
    }
    if (repeat->holds_exchange || linker->plan->kernel->sanitized)
        details->packing_ratio = MAX_LANES;
    return details;
}

static Handler *copier(const Isa *isa, const Step *step) {
    const Register *to = step->result, *from = step->args.items[0];
    bool blends = step->kind == STEP_BLEND;
    if (!to->varies)
        return isa->copy[ir_type_is_wide(to->type)][2][0];
    return to->type == IR_BOOL ? isa->copy_bits[!from->varies][blends]
                               : isa->copy[ir_type_is_wide(to->type)][!from->varies][blends];
}

static void link_compute(Linker *linker, const Step *step, Op *op) {
    const Isa *isa = linker->isa;
    IrOp computed = step->instr->op;
    IrType type = step->args.items[step->args.count - 1]->type;
    unsigned form = 0;
    for (size_t i = 0; i < step->args.count; i++)
        form |= (unsigned)!step->args.items[i]->varies << i;
    if (ir_op_has(computed, IR_BITCAST)) {
        op->run = copier(isa, step);
    } else if (ir_op_has(computed, IR_LIBRARY)) {
        op->run = isa->library[ir_type_is_wide(type)][step->result->varies];
        op->vector_function = library_vector_function(isa, computed, type);
        op->details = details_of(linker, step);
    } else {
        op->run = type == IR_BOOL ? isa->logic[computed][form]
                                  : isa->compute[computed][ir_type_is_wide(type)][form];
    }
}

static Move move_of(Dtype dtype) {
    switch (dtype_info[dtype].size) {
    case 1: return dtype == DTYPE_I8 ? MOVE_I8 : MOVE_U8;
    case 2: return dtype == DTYPE_I16 ? MOVE_I16 : MOVE_U16;
    case 4: return MOVE_32;
    default: return MOVE_64;
    }
}

static void link_access(Linker *linker, const Step *step, Op *op) {
    const IrInstr *instr = step->instr;
    IndexForm form = step->args.items[ACCESS_FACTS]     ? INDEX_PATTERN
                     : step->args.items[ACCESS_VARYING] ? INDEX_VARYING
                                                        : INDEX_UNIFORM;
    Move move = move_of(instr->access.dtype);
    bool wide_index = instr->args[0]->type == IR_I64;
    op->run = instr->op == IR_LOAD    ? linker->isa->load[move][wide_index][form]
              : instr->op == IR_STORE ? linker->isa->store[move][wide_index][form]
                                      : run_atomic;
    op->window = window_for(linker, instr);
    op->details = details_of(linker, step);
}

static Handler *effect_handler(const Linker *linker, IrOp effect) {
    switch (effect) {
    case IR_CHECK: return run_check;
    case IR_PRINT: return run_print;
    case IR_CLOCK: return run_clock;
    case IR_FENCE: return run_fence;
    default: break;
    }
    if (linker->plan->takes_turns)
        return run_meeting;
    return effect == IR_SHUFFLE  ? linker->isa->shuffle
           : effect == IR_BALLOT ? linker->isa->ballot
                                 : run_vote;
}

static void link_control(Linker *linker, const Step *step, Op *op) {
    const Isa *isa = linker->isa;
    Handler *const handlers[] = {[STEP_YIELD] = run_yield,
                                 [STEP_JUMP] = isa->jump,
                                 [STEP_BRANCH] = isa->branch,
                                 [STEP_SPLIT] =
                                     step->has_otherwise ? isa->split_with_otherwise : isa->split,
                                 [STEP_OTHERWISE] = isa->otherwise,
                                 [STEP_ENTER] = isa->enter,
                                 [STEP_EXIT] = isa->exit,
                                 [STEP_REPEAT] = isa->repeat,
                                 [STEP_LEAVE] = isa->leave,
                                 [STEP_END] = run_end};
    const Step *repeat = step->kind == STEP_REPEAT ? step : step->repeat;
    op->run = handlers[step->kind];
    if (repeat) {
        op->details = loop_details(linker, repeat);
        op->levels = repeat->levels;
    } else if (step->kind == STEP_EXIT) {
        op->levels = step->levels;
    } else {
        op->inverted = step->inverted;
    }
}

static void link_step(Linker *linker, const Step *step, Op *op) {
    op->result = step->result ? offset_of(linker, step->result) : 0;
    for (size_t i = 0; i < COUNT_OF(op->args); i++)
        op->args[i] = offset_of(linker, i < step->args.count ? step->args.items[i] : NULL);
    switch (step->kind) {
    case STEP_COMPUTE: link_compute(linker, step, op); break;
    case STEP_COPY:
    case STEP_BLEND: op->run = copier(linker->isa, step); break;
    case STEP_ACCESS: link_access(linker, step, op); break;
    case STEP_SURVEY:
    case STEP_EFFECT:
        op->run = step->kind == STEP_SURVEY ? run_survey : effect_handler(linker, step->instr->op);
        op->details = details_of(linker, step);
        break;
    default: link_control(linker, step, op);
    }
}

static void add_sanitizer(Linker *linker, const Step *step, Op *op) {
    bool is_followed = step->kind == STEP_ACCESS ||
                       (step->kind == STEP_EFFECT && !linker->plan->takes_turns &&
                        (ir_is_barrier(step->instr) || ir_op_has(step->instr->op, IR_WARP)));
    if (!is_followed)
        return;
    OpDetails *details = details_of(linker, step);
    details->unsanitized = op->run;
    op->details = details;
    op->run = run_sanitized;
}

static void link_stage(Linker *linker, Stage stage) {
    const Steps *steps = &linker->plan->stages[stage];
    size_t *op_at = ARENA_ARRAY(linker->arena, size_t, steps->count), count = 0;
    LIST_EACH (step, steps) {
        op_at[(*step)->position] = count;
        count += (*step)->kind != STEP_LABEL;
    }
    Op *ops = ARENA_ARRAY(linker->arena, Op, count);
    LIST_EACH (entry, steps) {
        const Step *step = *entry;
        if (step->kind == STEP_LABEL)
            continue;
        Op *op = &ops[op_at[step->position]];
        link_step(linker, step, op);
        if (linker->plan->kernel->sanitized)
            add_sanitizer(linker, step, op);
        if (step->target)
            op->target = &ops[op_at[step->target->position]];
    }
    linker->code->stages[stage] = ops;
    linker->code->op_at = op_at;
    linker->code->op_count = count;
}

Code *code_link(Arena *arena, const Plan *plan, const BatchShape *shape, const Isa *isa) {
    Code *code = ARENA_NEW(arena, Code);
    code->kernel = plan->kernel;
    code->plan = plan;
    code->isa = isa;
    code->shape = *shape;
    code->lanes = (uint32_t)round_up(batch_lanes(shape), GROUP);
    Linker linker = {.arena = arena, .plan = plan, .isa = isa, .code = code, .size = sizeof(Frame)};
    lay_out_registers(&linker);
    place_registers(&linker);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        link_stage(&linker, stage);
    lay_out_memory(&linker);
    return code;
}
