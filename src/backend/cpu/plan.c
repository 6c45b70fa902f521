#include "backend/cpu/plan.h"

#include "backend/cpu/uses.h"

/* An open construct, or the kernel itself. */
typedef struct Scope {
    const IrInstr *construct;
    struct Scope *outer;
    Step *end;               /* just after it */
    Step *resume;            /* where to go when the mask in force has no lane left */
    uint32_t level;          /* of that mask */
    uint32_t lowest_cleared; /* the lowest level that an EXIT inside it clears */
} Scope;

typedef struct {
    Register *reg;
    const IrInstr *get;
    const IrInstr *merged_after; /* NULL for a loop's own variable */
    const IrInstr *first_set;
} Variable;

typedef struct {
    Arena *arena;
    Plan *plan;
    Stages stages;
    Uses *uses;
    Register **registers, **facts; /* by id */
    Variable *variables;
    Scope *scope;
    uint32_t syncs, exchanges; /* so far */
} Lowerer;

static Register *new_register(Lowerer *lowerer, IrType type, bool varies, Stage stage) {
    Register *reg = ARENA_NEW(lowerer->arena, Register);
    *reg = (Register){.id = (uint32_t)lowerer->plan->registers.count,
                      .type = type,
                      .varies = varies,
                      .stage = stage};
    LIST_PUSH(lowerer->arena, &lowerer->plan->registers, reg);
    return reg;
}

static Register *register_of(Lowerer *lowerer, const IrInstr *value) {
    if (!value)
        return NULL;
    Register **reg = &lowerer->registers[value->id];
    if (*reg)
        return *reg;
    *reg = new_register(lowerer, value->type, lowerer->stages.varies[value->id],
                        lowerer->stages.of[value->id]);
    if (ir_op_has(value->op, IR_LEAF))
        (*reg)->leaf = value;
    return *reg;
}

static Step *new_label(Lowerer *lowerer) {
    return ARENA_NEW(lowerer->arena, Step);
}

static Step *place(Lowerer *lowerer, Stage stage, Step *step) {
    Steps *steps = &lowerer->plan->stages[stage];
    step->position = (uint32_t)steps->count;
    LIST_PUSH(lowerer->arena, steps, step);
    return step;
}

static Step *add_to(Lowerer *lowerer, Stage stage, Step step) {
    return place(lowerer, stage, arena_copy(lowerer->arena, &step, sizeof step));
}

static Step *add(Lowerer *lowerer, Step step) {
    return add_to(lowerer, STAGE_BATCH, step);
}

static void add_arg(Lowerer *lowerer, Step *step, Register *arg) {
    LIST_PUSH(lowerer->arena, &step->args, arg);
}

static void add_args(Lowerer *lowerer, Step *step, uint32_t first) {
    for (uint32_t i = first; i < step->instr->arg_count; i++)
        add_arg(lowerer, step, register_of(lowerer, step->instr->args[i]));
}

static void add_copy(Lowerer *lowerer, StepKind kind, Register *to, Register *from) {
    if (to != from)
        add_arg(lowerer, add(lowerer, (Step){.kind = kind, .result = to}), from);
}

static void lower_plain(Lowerer *lowerer, const IrInstr *instr, StepKind kind) {
    Register *result = instr->type == IR_VOID ? NULL : register_of(lowerer, instr);
    Step step = {.kind = kind, .instr = instr, .result = result};
    add_args(lowerer, add_to(lowerer, lowerer->stages.of[instr->id], step), 0);
}

static void lower_exchange(Lowerer *lowerer, const IrInstr *instr) {
    Step step = {.kind = STEP_EFFECT, .instr = instr, .result = register_of(lowerer, instr)};
    for (uint32_t i = 0; i < instr->arg_count; i++) {
        Register *given = register_of(lowerer, instr->args[i]), *varying = given;
        if (!given->varies)
            varying = new_register(lowerer, given->type, true, STAGE_BATCH);
        add_copy(lowerer, STEP_COPY, varying, given);
        add_arg(lowerer, &step, varying);
    }
    add(lowerer, step);
}

static Register *facts_of(Lowerer *lowerer, const IrInstr *pattern) {
    Register **facts = &lowerer->facts[pattern->id];
    if (!*facts) {
        Stage stage = lowerer->stages.of[pattern->id];
        *facts = new_register(lowerer, IR_VOID, false, stage);
        Step *survey = add_to(lowerer, stage, (Step){.kind = STEP_SURVEY, .result = *facts});
        add_arg(lowerer, survey, register_of(lowerer, pattern));
    }
    return *facts;
}

static void lower_access(Lowerer *lowerer, const IrInstr *instr) {
    IndexParts index = index_parts(&lowerer->stages, instr);
    bool is_pattern = index.varying && stages_is_pattern(&lowerer->stages, index.varying);
    Register *value = instr->op == IR_STORE ? NULL : register_of(lowerer, instr), *result = value;
    if (instr->op == IR_LOAD && !index.varying && value->varies)
        result = new_register(lowerer, instr->type, false, STAGE_BATCH);
    if (instr->op == IR_ATOMIC && !lowerer->uses[instr->id].count)
        value = result = NULL;

    Step *step = add(lowerer, (Step){.kind = STEP_ACCESS, .instr = instr, .result = result});
    step->uniform_part = index.uniform;
    add_arg(lowerer, step, register_of(lowerer, index.uniform));
    add_arg(lowerer, step, register_of(lowerer, index.varying));
    add_arg(lowerer, step, is_pattern ? facts_of(lowerer, index.varying) : NULL);
    add_args(lowerer, step, 1);
    add_copy(lowerer, STEP_COPY, value, result);
}

/* Each variable shares one register with its GET. */
static void declare_variables(Lowerer *lowerer, const IrInstr *first, const IrInstr *merged_after) {
    for (const IrInstr *get = first; get && get->op == IR_GET; get = get->next) {
        Register *reg = register_of(lowerer, get);
        lowerer->variables[get->variable->id] = (Variable){reg, get, merged_after, NULL};
    }
}

static void find_variables(Lowerer *lowerer) {
    IR_WALK (instr, &lowerer->plan->kernel->body) {
        if (ir_op_has(instr->op, IR_NESTS))
            declare_variables(lowerer, instr->next, instr);
        if (instr->op == IR_LOOP)
            declare_variables(lowerer, instr->body.first, NULL);
        if (instr->op == IR_SET && !lowerer->variables[instr->variable->id].first_set)
            lowerer->variables[instr->variable->id].first_set = instr;
    }
}

/* Whether a SET must spare the lanes that are off, because they may hold their value already. */
static bool must_blend(const Lowerer *lowerer, const IrInstr *set) {
    const Variable *variable = &lowerer->variables[set->variable->id];
    const IrInstr *construct = variable->merged_after;
    if (!construct || !lowerer->stages.splits[construct->id])
        return false;
    bool may_repeat = construct->op == IR_LOOP;
    for (const IrInstr *owner = set->list->owner; owner != construct; owner = owner->list->owner)
        may_repeat |= owner->op == IR_LOOP;
    return variable->first_set != set || may_repeat;
}

static bool is_loop_variable_of(const Lowerer *lowerer, const IrInstr *value, const IrList *list) {
    return value->op == IR_GET && value->list == list &&
           !lowerer->variables[value->variable->id].merged_after;
}

/* Lets the value of a SET be computed straight into the variable, where nothing can tell. */
static void try_coalescing(Lowerer *lowerer, const IrInstr *set) {
    const IrInstr *value = set->args[0];
    const Variable *variable = &lowerer->variables[set->variable->id];
    const Uses *uses = lowerer->uses;
    if (value->list != set->list || lowerer->registers[value->id] ||
        lowerer->stages.of[value->id] != STAGE_BATCH ||
        lowerer->stages.varies[value->id] != variable->reg->varies || must_blend(lowerer, set))
        return;
    bool is_safe = uses[value->id].count == 1;
    if (is_loop_variable_of(lowerer, variable->get, set->list))
        is_safe = uses[variable->get->id].last_use <= uses[value->id].position;
    else if (variable->merged_after)
        is_safe = set->list->owner == variable->merged_after;
    if (is_safe)
        lowerer->registers[value->id] = variable->reg;
}

/* The SETs at a loop's end happen at once, so one that reads another's variable reads a copy. */
static void protect_loop_variables(Lowerer *lowerer, const IrInstr *first_set) {
    for (const IrInstr *set = first_set; set; set = set->next) {
        if (set->op != IR_SET || !is_loop_variable_of(lowerer, set->args[0], set->list))
            continue;
        Register **reg = &lowerer->registers[set->args[0]->id], *original = *reg;
        *reg = new_register(lowerer, original->type, original->varies, STAGE_BATCH);
        add_copy(lowerer, STEP_COPY, *reg, original);
    }
}

static void lower_set(Lowerer *lowerer, const IrInstr *set) {
    Variable *variable = &lowerer->variables[set->variable->id];
    bool is_first_at_loop_end =
        is_loop_variable_of(lowerer, variable->get, set->list) && set->previous->op != IR_SET;
    if (is_first_at_loop_end)
        protect_loop_variables(lowerer, set);
    add_copy(lowerer, must_blend(lowerer, set) ? STEP_BLEND : STEP_COPY, variable->reg,
             register_of(lowerer, set->args[0]));
}

static Scope *scope_of_target(const Lowerer *lowerer, const IrInstr *jump) {
    Scope *scope = lowerer->scope;
    while (scope->construct != (jump->op == IR_BREAK ? jump->target : NULL))
        scope = scope->outer;
    return scope;
}

/* Where a jump goes when it takes all the lanes that will ever reach its target; otherwise NULL. */
static Step *plain_destination(const Lowerer *lowerer, const IrInstr *jump) {
    const Scope *target = scope_of_target(lowerer, jump);
    if (target->level != lowerer->scope->level)
        return NULL;
    bool owns_mask = !target->outer || target->outer->level != target->level;
    return owns_mask ? target->resume : target->end;
}

static void lower_jump(Lowerer *lowerer, const IrInstr *jump) {
    Step *destination = plain_destination(lowerer, jump);
    if (destination) {
        add(lowerer, (Step){.kind = STEP_JUMP, .target = destination});
        return;
    }
    Scope *here = lowerer->scope, *target = scope_of_target(lowerer, jump);
    add(lowerer,
        (Step){.kind = STEP_EXIT, .target = here->resume, .levels = here->level - target->level});
    for (Scope *scope = here; scope != target; scope = scope->outer)
        if (scope->lowest_cleared > target->level)
            scope->lowest_cleared = target->level;
}

static void lower_list(Lowerer *lowerer, const IrList *list);

static Step *add_test(Lowerer *lowerer, StepKind kind, const IrInstr *branch, Step *target) {
    const IrInstr *tested = tested_value(branch);
    Step *step = add(lowerer, (Step){.kind = kind,
                                     .target = target,
                                     .inverted = tested != branch->args[0],
                                     .has_otherwise = branch->otherwise.first != NULL});
    add_arg(lowerer, step, register_of(lowerer, tested));
    return step;
}

static void lower_uniform_if(Lowerer *lowerer, const IrInstr *branch) {
    const IrInstr *first = branch->body.first;
    bool only_jumps = first && ir_op_has(first->op, IR_JUMPS);
    Step *destination = only_jumps ? plain_destination(lowerer, first) : NULL;
    if (destination) {
        Step *test = add_test(lowerer, STEP_BRANCH, branch, destination);
        test->inverted = !test->inverted;
    } else {
        Step *otherwise = new_label(lowerer);
        add_test(lowerer, STEP_BRANCH, branch, otherwise);
        lower_list(lowerer, &branch->body);
        if (branch->otherwise.first)
            add(lowerer, (Step){.kind = STEP_JUMP, .target = lowerer->scope->end});
        place(lowerer, STAGE_BATCH, otherwise);
    }
    lower_list(lowerer, &branch->otherwise);
}

static void lower_masked_if(Lowerer *lowerer, const IrInstr *branch) {
    Scope *scope = lowerer->scope;
    add_test(lowerer, STEP_SPLIT, branch, branch->otherwise.first ? scope->resume : scope->end);
    lower_list(lowerer, &branch->body);
    if (!branch->otherwise.first)
        return;
    place(lowerer, STAGE_BATCH, scope->resume);
    scope->resume = new_label(lowerer);
    add_test(lowerer, STEP_OTHERWISE, branch, scope->resume);
    lower_list(lowerer, &branch->otherwise);
}

static Step *lower_loop(Lowerer *lowerer, const IrInstr *loop, bool is_masked) {
    Step *head = add(lowerer, (Step){.kind = STEP_LABEL, .instr = loop});
    uint32_t syncs = lowerer->syncs, exchanges = lowerer->exchanges;
    lower_list(lowerer, &loop->body);
    if (lowerer->plan->takes_turns)
        add(lowerer, (Step){.kind = STEP_YIELD});
    return add(lowerer, (Step){.kind = is_masked ? STEP_REPEAT : STEP_JUMP,
                               .target = head,
                               .holds_sync = lowerer->syncs > syncs,
                               .holds_exchange = lowerer->exchanges > exchanges,
                               .levels = lowerer->scope->level - lowerer->scope->lowest_cleared});
}

static void lower_construct(Lowerer *lowerer, const IrInstr *instr) {
    bool is_masked = lowerer->uses[instr->id].is_masked;
    Scope *outer = lowerer->scope;
    Scope scope = {instr,
                   outer,
                   new_label(lowerer),
                   is_masked ? new_label(lowerer) : outer->resume,
                   outer->level + is_masked,
                   outer->level + is_masked};
    if (lowerer->plan->mask_depth <= scope.level)
        lowerer->plan->mask_depth = scope.level + 1;
    for (const IrInstr *get = instr->next; get && get->op == IR_GET; get = get->next)
        add(lowerer, (Step){.kind = STEP_LABEL, .result = register_of(lowerer, get)});

    lowerer->scope = &scope;
    Step *repeat = NULL;
    if (is_masked && instr->op != IR_IF)
        add(lowerer, (Step){.kind = STEP_ENTER});
    if (instr->op == IR_IF)
        (is_masked ? lower_masked_if : lower_uniform_if)(lowerer, instr);
    else if (instr->op == IR_LOOP)
        repeat = lower_loop(lowerer, instr, is_masked);
    else
        lower_list(lowerer, &instr->body);
    lowerer->scope = outer;

    if (is_masked) {
        place(lowerer, STAGE_BATCH, scope.resume);
        Step *if_empty = scope.lowest_cleared < scope.level ? outer->resume : NULL;
        add(lowerer, (Step){.kind = STEP_LEAVE, .target = if_empty, .repeat = repeat});
    }
    place(lowerer, STAGE_BATCH, scope.end);
}

static void lower_instr(Lowerer *lowerer, const IrInstr *instr) {
    if (ir_op_has(instr->op, IR_PURE)) {
        if (lowerer->uses[instr->id].count)
            lower_plain(lowerer, instr, STEP_COMPUTE);
    } else if (ir_op_has(instr->op, IR_ACCESS)) {
        lower_access(lowerer, instr);
    } else if (ir_op_has(instr->op, IR_NESTS)) {
        lower_construct(lowerer, instr);
    } else if (ir_op_has(instr->op, IR_JUMPS)) {
        lower_jump(lowerer, instr);
    } else if (instr->op == IR_SET) {
        lower_set(lowerer, instr);
    } else if (instr->op == IR_BARRIER || instr->op == IR_WARP_SYNC) {
        lowerer->syncs += instr->op == IR_WARP_SYNC;
        bool has_work = lowerer->plan->takes_turns || lowerer->plan->kernel->sanitized;
        add(lowerer, (Step){.kind = has_work ? STEP_EFFECT : STEP_LABEL, .instr = instr});
    } else if (ir_op_has(instr->op, IR_WARP)) {
        lowerer->exchanges++;
        lower_exchange(lowerer, instr);
    } else if (instr->op != IR_GET) {
        lower_plain(lowerer, instr, STEP_EFFECT);
    }
}

static void lower_list(Lowerer *lowerer, const IrList *list) {
    IR_EACH (instr, list)
        if (instr->op == IR_SET)
            try_coalescing(lowerer, instr);
    IR_EACH (instr, list)
        lower_instr(lowerer, instr);
}

Plan *plan_create(Arena *arena, const IrKernel *specialized, bool takes_turns) {
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = (Plan){.kernel = specialized, .takes_turns = takes_turns, .mask_depth = 1};
    Lowerer lowerer = {.arena = arena,
                       .plan = plan,
                       .stages = stages_find(arena, specialized),
                       .registers = ARENA_ARRAY(arena, Register *, specialized->instr_count),
                       .facts = ARENA_ARRAY(arena, Register *, specialized->instr_count),
                       .variables = ARENA_ARRAY(arena, Variable, specialized->variable_count)};
    lowerer.uses = uses_find(arena, specialized, &lowerer.stages);
    Scope whole = {.resume = new_label(&lowerer)};
    lowerer.scope = &whole;
    find_variables(&lowerer);
    lower_list(&lowerer, &specialized->body);
    plan->uses_warps = lowerer.syncs || lowerer.exchanges;
    place(&lowerer, STAGE_BATCH, whole.resume);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        add_to(&lowerer, stage, (Step){.kind = STEP_END});
    plan_assign_slots(arena, plan);
    return plan;
}
