/* Prints a region's labels, jumps, masks and checks. */
#include "backend/cpu/native/writer.h"
#include "ir/fold.h"

enum {
    /* So short a body costs less than a mispredicted test of whether it is needed. */
    MAX_UNTESTED_STEPS = 6,

    /* Rough costs, against one operation on a vector. */
    SCATTER_COST_PER_LANE = 1,
    SCALAR_STEPS_AT_ONCE = 3,
    SCALAR_LOOP_STEPS = 3,
};

static const char *label_of(Writer *writer, const Step *label) {
    return FORMAT(writer, "step%s_%u", writer->has_chunks ? writer->scope : "", label->position);
}

/* With this many lanes left in a loop, or fewer, they are done sooner one by one. */
static unsigned lanes_worth_finishing_alone(const Writer *writer, const Step *repeat) {
    unsigned vector_cost = 0, scalar_steps = SCALAR_LOOP_STEPS;
    bool scatters = false;
    for (uint32_t position = repeat->target->position + 1; position < repeat->position;
         position++) {
        const Step *step = writer->source->steps[position];
        if (writer->source->row_ends[position] ||
            (step->instr && (step->instr->op == IR_LOOP || ir_op_has(step->instr->op, IR_LIBRARY))))
            return 0;
        scatters |= is_scattered(writer->source, step);
        vector_cost +=
            is_scattered(writer->source, step) ? SCATTER_COST_PER_LANE * writer->lanes : 1;
        scalar_steps += step->kind == STEP_COMPUTE || step->kind == STEP_ACCESS;
    }
    return scatters && !repeat->levels && writer->lanes > 1 && !repeat->holds_sync
               ? writer->vectors * vector_cost * SCALAR_STEPS_AT_ONCE / scalar_steps
               : 0;
}

/* Where a light loop walks, lanes do best one after another, since memory is then read in order. */
static bool is_best_alone(const Writer *writer, const Step *head) {
    bool has_walk = false;
    for (uint32_t position = head->position + 1; position < writer->end; position++) {
        const Step *step = writer->source->steps[position];
        has_walk |= walks(writer, step);
        if (step->target == head)
            return has_walk && step->kind == STEP_REPEAT &&
                   2 * lanes_worth_finishing_alone(writer, step) >= writer->vectors * writer->lanes;
    }
    return false;
}

static void write_label(Writer *writer, const Step *step) {
    if (step->result && step->result->varies && writer->is_local[step->result->id])
        write_each(writer, "%s = %s%s(0);", variable_of(writer, step->result),
                   vocabulary(writer, "splat_"), prelude_type(step->result->type));
    /* A loop that a scalar writer starts in is counted already. */
    if (step->instr && step->instr->op == IR_LOOP &&
        !(writer->loops.count && writer->loops.items[writer->loops.count - 1] == step)) {
        write_line(writer, "n%u = 0;", step->position);
        LIST_PUSH(writer->source->arena, &writer->loops, step);
        if (is_best_alone(writer, step))
            write_line(writer, "goto alone%s_%u;", writer->scope, step->position);
    }
    write_line(writer, "%s:;", label_of(writer, step));
}

static bool is_cheap_for_no_lanes(const Step *step) {
    if (step->kind == STEP_COMPUTE)
        return step->result->varies && !ir_op_has(step->instr->op, IR_LIBRARY) &&
               !ir_op_divides(step->instr->op);
    return step->kind == STEP_BLEND || (step->kind == STEP_COPY && step->result->varies);
}

static Step *const *after_cheap_steps(const Writer *writer, const Step *split) {
    Step *const *step = writer->source->steps + split->position + 1;
    for (int count = 0; count < MAX_UNTESTED_STEPS && is_cheap_for_no_lanes(*step); count++)
        step++;
    return step;
}

/* Whether the arm that `split` opens may as well run with no lane on. */
static bool needs_no_test(const Writer *writer, const Step *split) {
    Step *const *step = after_cheap_steps(writer, split);
    step += (*step)->kind == STEP_EXIT;
    return writer->lanes > 1 && (*step)->kind == STEP_LABEL &&
           (step[1]->kind == STEP_LEAVE || step[1]->kind == STEP_OTHERWISE);
}

static void write_arm(Writer *writer, const Step *step, bool inverted) {
    const char *mask = mask_at(writer, writer->level);
    const char *condition = vector_of(writer, step->args.items[0]);
    if (writer->source->is_full && writer->level == 1)
        write_each(writer, "%s = %s(%s);", mask, inverted ? vocabulary(writer, "NOT_BOOL") : "",
                   condition);
    else
        write_each(writer, "%s = %s(%s, %s);", mask,
                   vocabulary(writer, inverted ? "without" : "AND_BOOL"),
                   mask_at(writer, writer->level - 1), condition);
    if (!needs_no_test(writer, step))
        write_line(writer, "if (!%s) goto %s;", any_of(writer, mask),
                   label_of(writer, step->target));
    else if (step->kind == STEP_SPLIT && !step->has_otherwise &&
             after_cheap_steps(writer, step)[0]->kind == STEP_EXIT)
        writer->guard = step;
}

static void write_exit(Writer *writer, const Step *step) {
    const Step *guard = writer->guard;
    for (unsigned level = writer->level - step->levels; level < writer->level; level++) {
        bool is_direct = guard && level + 1 == writer->level;
        write_each(writer, "%s = %s(%s, %s);", mask_at(writer, level),
                   vocabulary(writer, is_direct && guard->inverted ? "AND_BOOL" : "without"),
                   mask_at(writer, level),
                   is_direct ? vector_of(writer, guard->args.items[0])
                             : mask_at(writer, writer->level));
    }
    writer->guard = NULL;
    write_line(writer, "goto %s;", label_of(writer, step->target));
}

static void write_jump(Writer *writer, const Step *step) {
    if (step->target->position < step->position)
        write_line(writer, "if (UNLIKELY(*halt)) return;");
    if (step->target->position < step->position && writer->loops.count) {
        write_line(writer, "n%u++;", step->target->position);
        unsigned few = step->kind == STEP_REPEAT ? lanes_worth_finishing_alone(writer, step) : 0;
        if (few) {
            write_line(writer, "if (count_bits(%s) > %u) goto %s;",
                       bits_of_chunk(writer, mask_at(writer, writer->level)), few,
                       label_of(writer, step->target));
            write_line(writer, "alone%s_%u:;", writer->scope, step->target->position);
            write_loop_by_lanes(writer, step);
        }
        writer->loops.count--;
        if (few)
            return;
    }
    write_line(writer, "goto %s;", label_of(writer, step->target));
}

static void write_check(Writer *writer, const Step *step) {
    const Register *holds = step->args.items[0];
    const char *fails = FORMAT(writer, "!%s", scalar_of(writer, holds));
    if (holds->varies)
        fails = any_of(writer, FORMAT(writer, "%s(%s, %s)", vocabulary(writer, "without"),
                                      mask_at(writer, writer->level), vector_of(writer, holds)));
    write_fault(writer, step, fails);
}

void write_control(Writer *writer, const Step *step) {
    switch (step->kind) {
    case STEP_LABEL: write_label(writer, step); break;
    case STEP_EFFECT: write_check(writer, step); break;
    case STEP_EXIT: write_exit(writer, step); break;
    case STEP_OTHERWISE: write_arm(writer, step, !step->inverted); break;
    case STEP_SPLIT:
        writer->level++;
        write_arm(writer, step, step->inverted);
        break;
    case STEP_ENTER:
        writer->level++;
        write_each(writer, "%s = %s;", mask_at(writer, writer->level),
                   mask_at(writer, writer->level - 1));
        break;
    case STEP_LEAVE:
        writer->level--;
        if (step->target)
            write_line(writer, "if (!%s) goto %s;", any_of(writer, mask_at(writer, writer->level)),
                       label_of(writer, step->target));
        break;
    case STEP_BRANCH:
        write_line(writer, "if (%s == %d) goto %s;", scalar_of(writer, step->args.items[0]),
                   step->inverted, label_of(writer, step->target));
        break;
    default: write_jump(writer, step);
    }
}
