/* Linear-scan allocation. The slot freed last is taken first, since it is the likeliest to be in
 * the L1 cache. */
#include "backend/cpu/plan.h"

static const uint32_t FOREVER = UINT32_MAX;

typedef struct {
    uint32_t head, end;
} Loop;

typedef struct {
    Arena *arena;
    Plan *plan;
    LIST(Loop) open_loops; /* outermost first */
    LIST(uint32_t) free_slots[SLOT_KIND_COUNT];
} Allocator;

SlotKind slot_kind(const Register *reg) {
    if (!reg->varies)
        return reg->type == IR_VOID ? SLOT_FACTS : SLOT_SCALAR;
    return reg->type == IR_BOOL ? SLOT_BITS : ir_type_is_wide(reg->type) ? SLOT_64 : SLOT_32;
}

static void touch(Allocator *allocator, Register *reg, Stage stage, uint32_t position) {
    if (!reg)
        return;
    if (!reg->is_used)
        reg->first = position;
    reg->is_used = true;
    if (reg->stage != stage || reg->leaf || !reg->varies)
        position = FOREVER;
    /* What a loop reads from outside, it reads again the next time round. */
    LIST_EACH (loop, &allocator->open_loops)
        if (loop->head > reg->first && position < loop->end)
            position = loop->end;
    if (reg->last < position)
        reg->last = position;
}

static void find_lives(Allocator *allocator, Stage stage) {
    const Steps *steps = &allocator->plan->stages[stage];
    uint32_t *loop_ends = ARENA_ARRAY(allocator->arena, uint32_t, steps->count);
    LIST_EACH (step, steps)
        if ((*step)->target && (*step)->target->position < (*step)->position)
            loop_ends[(*step)->target->position] = (*step)->position;
    LIST_EACH (entry, steps) {
        const Step *step = *entry;
        uint32_t position = step->position;
        if (loop_ends[position])
            LIST_PUSH(allocator->arena, &allocator->open_loops,
                      (Loop){position, loop_ends[position]});
        LIST_EACH (arg, &step->args)
            touch(allocator, *arg, stage, position);
        touch(allocator, step->result, stage, position);
        if (step->target && step->target->position < position)
            allocator->open_loops.count--;
    }
}

static void carry(Allocator *allocator, Step *repeat, Register *reg) {
    if (!reg || !reg->varies || reg->last < repeat->position ||
        (reg->stage == STAGE_BATCH && reg->first > repeat->target->position))
        return;
    LIST_EACH (known, &repeat->args)
        if (*known == reg)
            return;
    LIST_PUSH(allocator->arena, &repeat->args, reg);
}

/* The varying registers that a loop uses and that are live as it goes round. */
static void find_carried(Allocator *allocator, const Steps *steps, Step *repeat) {
    for (uint32_t position = repeat->target->position; position < repeat->position; position++) {
        const Step *step = steps->items[position];
        LIST_EACH (arg, &step->args)
            carry(allocator, repeat, *arg);
        carry(allocator, repeat, step->result);
    }
}

static void take_slot(Allocator *allocator, Register *reg) {
    SlotKind kind = slot_kind(reg);
    __auto_type free_slots = &allocator->free_slots[kind];
    reg->slot = free_slots->count ? free_slots->items[--free_slots->count]
                                  : allocator->plan->slot_counts[kind]++;
}

static void free_slots_of(Allocator *allocator, const Registers *registers) {
    LIST_EACH (reg, registers)
        LIST_PUSH(allocator->arena, &allocator->free_slots[slot_kind(*reg)], (*reg)->slot);
}

/* A step reads each lane before it writes it, so its result may take the slot of an operand. */
static void assign_stage(Allocator *allocator, Stage stage) {
    const Steps *steps = &allocator->plan->stages[stage];
    Registers *dying = ARENA_ARRAY(allocator->arena, Registers, steps->count + 1);
    LIST_EACH (step, steps) {
        uint32_t position = (*step)->position;
        Register *result = (*step)->result;
        free_slots_of(allocator, &dying[position]);
        if (!result || result->first != position)
            continue;
        take_slot(allocator, result);
        if (result->last != FOREVER)
            LIST_PUSH(allocator->arena, &dying[result->last + (result->last == position)], result);
    }
}

void plan_assign_slots(Arena *arena, Plan *plan) {
    Allocator allocator = {.arena = arena, .plan = plan};
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        find_lives(&allocator, stage);
    LIST_EACH (step, &plan->stages[STAGE_BATCH])
        if ((*step)->kind == STEP_REPEAT)
            find_carried(&allocator, &plan->stages[STAGE_BATCH], *step);
    LIST_EACH (reg, &plan->registers)
        if ((*reg)->leaf)
            take_slot(&allocator, *reg);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        assign_stage(&allocator, stage);
}
