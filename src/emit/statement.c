/* statement.c: lists of instructions, and the control flow among them. */
#include "emit/printer.h"

static const char *negated(Printer *p, const IrInstr *condition) {
    return arena_format(p->arena, "!%s", tight(p, value_text(p, condition)));
}

static const char *end_label(Printer *p, const IrInstr *construct) {
    const char **label = &p->values[construct->id];
    if (!*label)
        *label = unique_name(p, construct->op == IR_LOOP ? "after_loop" : "end");
    return *label;
}

/* The statement for a BREAK or RETURN, or NULL when none is needed. */
static const char *jump_text(Printer *p, const IrInstr *jump) {
    if (jump->op == IR_RETURN)
        return "return;";
    switch (p->plans[jump->id].jump) {
    case JUMP_BREAK: return "break;";
    case JUMP_CONTINUE: return "continue;";
    case JUMP_GOTO: return arena_format(p->arena, "goto %s;", end_label(p, jump->target));
    default: return NULL;
    }
}

static void print_indented(Printer *p, const IrList *list) {
    p->indent++;
    print_statements(p, list);
    p->indent--;
}

static void print_if(Printer *p, const IrInstr *branch) {
    const char *condition = value_text(p, branch->args[0]);
    const IrList *first = &branch->body, *second = &branch->otherwise;
    if (!first->first) {
        condition = negated(p, branch->args[0]);
        first = &branch->otherwise;
        second = &branch->body;
    }
    const IrInstr *only = first->first;
    if (only && !second->first && ir_op_has(only->op, IR_JUMPS) && jump_text(p, only)) {
        print_line(p, "if (%s) %s", condition, jump_text(p, only));
        return;
    }
    print_line(p, "if (%s) {", condition);
    print_indented(p, first);
    if (second->first) {
        print_line(p, "} else {");
        print_indented(p, second);
    }
    print_line(p, "}");
}

static void print_flat(Printer *p, const IrInstr *construct) {
    bool was_flat = p->is_flat;
    p->is_flat = true;
    const char *label = unique_name(p, construct->op == IR_IF ? "otherwise" : "start");
    if (construct->op == IR_IF)
        print_line(p, "if (%s) goto %s;", negated(p, construct->args[0]), label);
    else if (construct->op == IR_LOOP)
        print_line(p, "%s:;", label);
    print_statements(p, &construct->body);
    if (construct->op == IR_LOOP) {
        print_line(p, "goto %s;", label);
    } else if (construct->op == IR_IF) {
        print_line(p, "goto %s;", end_label(p, construct));
        print_line(p, "%s:;", label);
        print_statements(p, &construct->otherwise);
    }
    p->is_flat = was_flat;
}

static void print_construct(Printer *p, const IrInstr *construct) {
    const InstrPlan *plan = &p->plans[construct->id];
    bool catches = p->catches[construct->id];
    const char *outer_fault_label = p->fault_label;
    size_t earlier_sites = p->result.sites.count;
    if (catches)
        p->fault_label = end_label(p, construct);

    if (plan->is_flat) {
        print_flat(p, construct);
    } else if (construct->op == IR_IF) {
        print_if(p, construct);
    } else if (construct->op == IR_LOOP || plan->is_labelled || catches) {
        print_line(p, construct->op == IR_LOOP ? "for (;;) {" : "{");
        print_indented(p, &construct->body);
        print_line(p, "}");
    } else {
        print_statements(p, &construct->body);
    }

    if (p->values[construct->id])
        print_line(p, "%s:;", end_label(p, construct));
    if (catches) {
        p->fault_label = outer_fault_label;
        if (p->result.sites.count > earlier_sites)
            print_fault_record(p);
    }
}

static const char *vote_text(Printer *p, const IrInstr *vote) {
    const Dialect *dialect = p->dialect;
    if (dialect->vote_function && is_first_use(p, "count_votes")) {
        text_format(&p->functions, "%s\n", dialect->vote_function);
        text_add(&p->prologue, dialect->vote_setup);
    }
    const char *condition = value_text(p, vote->args[0]);
    return spell(p, dialect->vote, IR_BOOL, IR_I32, &condition);
}

static const char *warp_text(Printer *p, const IrInstr *instr) {
    const Dialect *dialect = p->dialect;
    if (instr->op == IR_WARP_SYNC)
        return dialect->warp_sync;
    if (instr->op == IR_SHUFFLE && is_first_use(p, "shuffle"))
        text_format(&p->functions, "%s\n", dialect->shuffle_function);
    const char *operands[2] = {value_text(p, instr->args[0]),
                               value_text(p, instr->args[instr->arg_count - 1])};
    return spell(p, instr->op == IR_SHUFFLE ? dialect->shuffle : dialect->ballot,
                 instr->args[0]->type, IR_I32, operands);
}

static void print_value(Printer *p, const IrInstr *instr, const char *text) {
    const InstrPlan *plan = &p->plans[instr->id];
    if (plan->is_inline)
        p->values[instr->id] = text;
    else if (plan->uses)
        p->values[instr->id] = declare_value(p, instr->type, instr->name, text);
    else if (ir_op_has(instr->op, IR_EFFECT))
        print_line(p, "%s;", text);
}

static void print_check(Printer *p, const IrInstr *check) {
    bool has_details = check->arg_count == 3;
    const char *index = has_details ? value_text(p, check->args[1]) : NULL;
    const char *length = has_details ? value_text(p, check->args[2]) : NULL;
    print_fault_if(p, negated(p, check->args[0]), check, index, length);
}

static void print_statement(Printer *p, const IrInstr *instr) {
    switch (instr->op) {
    case IR_GET: print_value(p, instr, variable_name(p, instr->variable)); break;
    case IR_SET: {
        const char *name = variable_name(p, instr->variable),
                   *value = value_text(p, instr->args[0]);
        if (name != value)
            print_line(p, "%s = %s;", name, value);
        break;
    }
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: print_value(p, instr, access_text(p, instr)); break;
    case IR_BARRIER: print_value(p, instr, p->dialect->barrier); break;
    case IR_CLOCK: print_value(p, instr, p->dialect->clock); break;
    case IR_FENCE: print_value(p, instr, p->dialect->fence); break;
    case IR_VOTE: print_value(p, instr, vote_text(p, instr)); break;
    case IR_SHUFFLE:
    case IR_BALLOT:
    case IR_WARP_SYNC: print_value(p, instr, warp_text(p, instr)); break;
    case IR_CHECK: print_check(p, instr); break;
    case IR_PRINT: print_output(p, instr); break;
    case IR_BLOCK:
    case IR_LOOP:
    case IR_IF: print_construct(p, instr); break;
    case IR_BREAK:
    case IR_RETURN:
        if (jump_text(p, instr))
            print_line(p, "%s", jump_text(p, instr));
        break;
    default: print_value(p, instr, operation_text(p, instr));
    }
}

void print_statements(Printer *p, const IrList *list) {
    IR_EACH (instr, list)
        print_statement(p, instr);
}
