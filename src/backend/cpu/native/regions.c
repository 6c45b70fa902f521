#include "backend/cpu/native/regions.h"

#include "backend/cpu/native/writer.h"

enum { MAX_SEARCH_DEPTH = 6 };

/* Two steps that must be on the spine if any from the one to the other is. */
typedef struct {
    uint32_t first, last;
} Span;

typedef LIST(Span) Spans;

static bool follows_grid_size(const IrInstr *value, int depth) {
    bool follows = value->op == IR_GRID_DIM;
    for (uint32_t i = 0; i < value->arg_count && depth < MAX_SEARCH_DEPTH; i++)
        follows |= ir_op_has(value->op, IR_PURE) && follows_grid_size(value->args[i], depth + 1);
    return follows;
}

/* One thread's iterations lie far apart in memory, while the batch's lie together. */
static bool strides_over_grid(const IrInstr *loop) {
    for (const IrInstr *set = loop->body.last; set && set->op == IR_SET; set = set->previous)
        if (set->args[0]->op == IR_ADD && follows_grid_size(set->args[0], 0))
            return true;
    return false;
}

static bool needs_whole_batch(const Step *step, bool chunks_hold_warps) {
    const IrInstr *instr = step->instr;
    switch (step->kind) {
    case STEP_LABEL:
        if (instr && instr->op == IR_WARP_SYNC)
            return !chunks_hold_warps;
        return instr && (instr->op == IR_BARRIER || strides_over_grid(instr));
    case STEP_ACCESS:
        return instr->op == IR_ATOMIC ||
               (instr->access.is_volatile && instr->access.object->space == IR_SPACE_GLOBAL);
    case STEP_EFFECT: return instr->op != IR_CHECK;
    default: return step->kind == STEP_END;
    }
}

static Spans find_spans(Arena *arena, const Plan *plan) {
    Spans spans = {0};
    uint32_t *pushes = ARENA_ARRAY(arena, uint32_t, plan->mask_depth), level = 0;
    LIST_EACH (entry, &plan->stages[STAGE_BATCH]) {
        const Step *step = *entry;
        uint32_t here = step->position, there = step->target ? step->target->position : here;
        if (there != here)
            LIST_PUSH(arena, &spans, here < there ? (Span){here, there} : (Span){there, here});
        if (step->kind == STEP_SPLIT || step->kind == STEP_ENTER)
            pushes[++level] = here;
        else if (step->kind == STEP_LEAVE)
            LIST_PUSH(arena, &spans, (Span){pushes[level--], here});
        else if (step->kind == STEP_OTHERWISE)
            LIST_PUSH(arena, &spans, (Span){pushes[level], here});
        else if (step->kind == STEP_EXIT)
            LIST_PUSH(arena, &spans,
                      (Span){pushes[step->levels < level ? level - step->levels : 1], here});
    }
    return spans;
}

bool can_chunk_by_warps(const Code *code) {
    return code->shape.warps == WARPS_ALIGNED && code->lanes % IR_WARP_SIZE == 0 &&
           code->isa->vector_bytes / sizeof(uint32_t) * MAX_VECTORS >= IR_WARP_SIZE;
}

bool *find_spine(Arena *arena, const Code *code) {
    const Plan *plan = code->plan;
    const Steps *steps = &plan->stages[STAGE_BATCH];
    bool *on_spine = ARENA_ARRAY(arena, bool, steps->count);
    uint32_t *count_before = ARENA_ARRAY(arena, uint32_t, steps->count + 1);
    LIST_EACH (step, steps)
        on_spine[(*step)->position] = needs_whole_batch(*step, can_chunk_by_warps(code));
    Spans spans = find_spans(arena, plan);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < steps->count; i++)
            count_before[i + 1] = count_before[i] + on_spine[i];
        LIST_EACH (span, &spans) {
            if (count_before[span->last + 1] == count_before[span->first])
                continue;
            changed |= !on_spine[span->first] || !on_spine[span->last];
            on_spine[span->first] = on_spine[span->last] = true;
        }
    }
    return on_spine;
}

uint32_t guarded_part(const Plan *plan, uint32_t begin, uint32_t end) {
    Step *const *steps = plan->stages[STAGE_BATCH].items;
    while (begin < end && steps[begin]->kind == STEP_COMPUTE && !steps[begin]->result->varies)
        begin++;
    const Step *split = steps[begin];
    if (begin == end || split->kind != STEP_SPLIT || split->has_otherwise ||
        split->args.items[0]->stage != STAGE_ONCE)
        return end;
    for (uint32_t after = split->target->position; after < end; after++)
        if (steps[after]->kind != STEP_LABEL || steps[after]->result)
            return end;
    return begin;
}

LaneRange busy_lanes(const Code *code, const Frame *frame, uint32_t begin, uint32_t end) {
    if (guarded_part(code->plan, begin, end) != begin)
        return (LaneRange){0, code->lanes};
    const Step *split = code->plan->stages[STAGE_BATCH].items[begin];
    Operand condition = {code->register_offsets[split->args.items[0]->id], IR_BOOL, true};
    LaneRange busy = {0, 0};
    for (uint32_t lane = 0; lane < code->lanes; lane++)
        if (operand_in_lane(frame, condition, lane).bits != split->inverted)
            busy = (LaneRange){busy.end ? busy.first : lane, lane + 1};
    return busy;
}

bool keeps_all_lanes(const Code *code, const bool *on_spine) {
    IR_WALK (instr, &code->kernel->body)
        if (instr->op == IR_RETURN)
            return false;
    LIST_EACH (step, &code->plan->stages[STAGE_BATCH])
        if (on_spine[(*step)->position] && (*step)->kind == STEP_LEAVE)
            return false;
    return code->kernel->uses_block && code->lanes == batch_lanes(&code->shape);
}
