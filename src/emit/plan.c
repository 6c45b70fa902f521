#include "emit/plan.h"

enum {
    MAX_INLINE_OPERATIONS = 4, /* in one expression, to keep lines short */
    MAX_BRACES = 100,          /* C99 promises 127 levels */
};

/* Positions count instructions in the order of the text. */
typedef struct {
    uint32_t position, end; /* end: of a construct's last instruction */
    uint32_t last_read;     /* the position up to which its text must keep its meaning */
    uint32_t operations;    /* in its text */
    bool is_used_elsewhere; /* than in its own list */
} Span;

typedef struct {
    InstrPlan *plans;
    Span *spans;
    uint32_t position;
    uint32_t *next_set; /* by variable: a position, or 0 */
} Planner;

/* Whether control that passes `instr` comes straight to the end of the body of `construct`. */
static bool ends_body(const IrInstr *instr, const IrInstr *construct) {
    while (!instr->next && instr->list->owner) {
        instr = instr->list->owner;
        if (instr == construct)
            return true;
        if (instr->op == IR_LOOP)
            break;
    }
    return false;
}

static JumpForm choose_jump(const Planner *planner, const IrInstr *jump) {
    const IrInstr *target = jump->target, *loop = ir_enclosing_loop(jump);
    bool leaves_block = target->op == IR_BLOCK;
    if (leaves_block && ends_body(jump, target))
        return JUMP_FALLS;
    if (!loop || planner->plans[loop->id].is_flat)
        return JUMP_GOTO;
    if (target == loop || (leaves_block && ends_body(loop, target)))
        return JUMP_BREAK;
    return leaves_block && ends_body(target, loop) ? JUMP_CONTINUE : JUMP_GOTO;
}

static void survey(Planner *planner, const IrList *list, int depth) {
    IR_EACH (instr, list) {
        InstrPlan *plan = &planner->plans[instr->id];
        planner->spans[instr->id].position = ++planner->position;
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            const IrInstr *arg = instr->args[i];
            planner->plans[arg->id].uses++;
            /* An index is printed several times over. */
            bool is_index = i == 0 && ir_op_has(instr->op, IR_ACCESS);
            planner->spans[arg->id].is_used_elsewhere |= arg->list != list || is_index;
        }
        if (instr->op == IR_BREAK) {
            plan->jump = choose_jump(planner, instr);
            planner->plans[instr->target->id].is_labelled |= plan->jump == JUMP_GOTO;
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            plan->is_flat = depth >= MAX_BRACES;
            survey(planner, &instr->body, depth + 1);
            survey(planner, &instr->otherwise, depth + 1);
        }
        planner->spans[instr->id].end = planner->position;
    }
}

static void choose_inlining(Planner *planner, const IrList *body) {
    IR_WALK (instr, body) {
        InstrPlan *plan = &planner->plans[instr->id];
        Span *span = &planner->spans[instr->id];
        if (!ir_op_has(instr->op, IR_PURE) || instr->name || plan->uses != 1 ||
            span->is_used_elsewhere)
            continue;
        uint32_t operations = 1;
        for (uint32_t i = 0; i < instr->arg_count; i++)
            operations += planner->spans[instr->args[i]->id].operations;
        plan->is_inline = operations <= MAX_INLINE_OPERATIONS;
        span->operations = plan->is_inline ? operations : 0;
    }
}

/* A value that is used in a loop that it was made outside is needed until that loop's end. */
static void note_read(Planner *planner, const IrInstr *value, const IrInstr *user) {
    const Span *by = &planner->spans[user->id];
    uint32_t read =
        planner->plans[user->id].is_inline && user->op != IR_GET ? by->last_read : by->position;
    for (; user->list != value->list; user = user->list->owner)
        if (user->list->owner->op == IR_LOOP)
            read = planner->spans[user->list->owner->id].end + 1;
    if (planner->spans[value->id].last_read < read)
        planner->spans[value->id].last_read = read;
}

/* A GET needs no copy when its variable keeps the value for as long as it is read. */
static void choose_copies(Planner *planner, const IrList *list) {
    for (const IrInstr *instr = list->last; instr; instr = instr->previous) {
        const Span *span = &planner->spans[instr->id];
        if (ir_op_has(instr->op, IR_NESTS)) {
            choose_copies(planner, &instr->otherwise);
            choose_copies(planner, &instr->body);
        } else if (instr->op == IR_SET) {
            planner->next_set[instr->variable->id] = span->position;
        } else if (instr->op == IR_GET) {
            uint32_t next_set = planner->next_set[instr->variable->id];
            planner->plans[instr->id].is_inline = !next_set || next_set >= span->last_read;
        }
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (instr->args[i]->list)
                note_read(planner, instr->args[i], instr);
    }
}

InstrPlan *plan_kernel(const IrKernel *kernel) {
    Planner planner = {
        .plans = ARENA_ARRAY(kernel->arena, InstrPlan, kernel->instr_count),
        .spans = ARENA_ARRAY(kernel->arena, Span, kernel->instr_count),
        .next_set = ARENA_ARRAY(kernel->arena, uint32_t, kernel->variable_count),
    };
    survey(&planner, &kernel->body, 0);
    choose_inlining(&planner, &kernel->body);
    choose_copies(&planner, &kernel->body);
    return planner.plans;
}
