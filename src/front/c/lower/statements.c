/* statements.c: control flow. */
#include "front/c/lower/lowering.h"

static void lower_discarded(Lowering *lowering, const Expr *expr) {
    lowering->discarded = expr;
    lower_value(lowering, expr);
}

static void lower_declare(Lowering *lowering, const Statement *statement) {
    Variable *variable = statement->variable;
    /* No value may be used across a label. */
    if (lowering->frame->function->labels.count > 0)
        variable->needs_memory = true;
    if (statement->expr && !variable->needs_memory && !type_is_aggregate(variable->type)) {
        lower_define(lowering, variable, lower_value(lowering, statement->expr));
        return;
    }
    IrInstr *result =
        variable == lowering->frame->function->returned ? lowering->frame->result.memory : NULL;
    lower_define(lowering, variable, result ? value_of(lowering, result) : NULL);
    if (statement->expr)
        lower_initialize(lowering, result ? result : lower_variable_address(lowering, variable),
                         statement->expr);
}

/* A chain of `else if` is followed by a loop, however long it is. */
static void lower_if(Lowering *lowering, Statement *statement) {
    bool may_drop_branches = lowering->frame->function->labels.count == 0;
    IrInstr *outermost = NULL;
    for (; statement && statement->kind == STATEMENT_IF; statement = statement->otherwise) {
        IrInstr *condition = lower_scalar(lowering, statement->expr);
        if (ir_is_const(condition) && may_drop_branches) {
            if (!condition->constant.bits)
                continue;
            statement = statement->body;
            break;
        }
        IrInstr *branch = ir_begin_if(lower_at(lowering, statement->place), condition);
        outermost = outermost ? outermost : branch;
        lower_statement(lowering, statement->body);
        ir_begin_otherwise(&lowering->builder, branch);
    }
    if (statement)
        lower_statement(lowering, statement);
    if (outermost)
        ir_end(&lowering->builder, outermost);
}

static void lower_loop_test(Lowering *lowering, const Statement *loop) {
    IrBuilder *builder = &lowering->builder;
    IrInstr *condition = lower_scalar(lowering, loop->expr);
    IrInstr *branch = ir_begin_if(builder, ir_op1(builder, IR_NOT, condition));
    ir_break(builder, loop->exit);
    ir_end(builder, branch);
}

static void lower_loop(Lowering *lowering, Statement *loop) {
    IrBuilder *builder = &lowering->builder;
    loop->exit = ir_begin_loop(builder);
    if (loop->expr && !loop->tests_last)
        lower_loop_test(lowering, loop);
    if (loop->is_continued)
        loop->round = ir_begin_block(builder);
    lower_statement(lowering, loop->body);
    if (loop->is_continued)
        ir_end(builder, loop->round);
    if (loop->step)
        lower_discarded(lowering, loop->step);
    if (loop->tests_last)
        lower_loop_test(lowering, loop);
    ir_end(builder, loop->exit);
}

static void lower_switch(Lowering *lowering, Statement *statement) {
    IrBuilder *builder = &lowering->builder;
    IrInstr *value = lower_scalar(lowering, statement->expr);
    statement->exit = ir_begin_block(builder);
    LIST_EACH (option, &statement->cases) {
        IrInstr *matches = ir_op2(builder, IR_EQ, value, lower_scalar(lowering, option->value));
        IrInstr *branch = ir_begin_if(builder, matches);
        ir_goto(builder, option->label->instr);
        ir_end(builder, branch);
    }
    if (statement->label)
        ir_goto(builder, statement->label->instr);
    else
        ir_break(builder, statement->exit);
    lower_statement(lowering, statement->body);
    ir_end(builder, statement->exit);
}

static void lower_return(Lowering *lowering, const Statement *statement) {
    const Frame *frame = lowering->frame;
    if (statement->expr && !frame->function->returned)
        carrier_fill(lowering, &frame->result, statement->expr);
    IrBuilder *builder = lower_at(lowering, statement->place);
    if (frame->exit)
        ir_break(builder, frame->exit);
    else
        ir_return(builder);
}

void lower_statement(Lowering *lowering, Statement *statement) {
    IrBuilder *builder = &lowering->builder;
    lower_enter(lowering, statement->place);
    switch (statement->kind) {
    case STATEMENT_BLOCK:
        for (Statement *inner = statement->body; inner; inner = inner->next)
            lower_statement(lowering, inner);
        break;
    case STATEMENT_EXPRESSION: lower_discarded(lowering, statement->expr); break;
    case STATEMENT_DECLARE: lower_declare(lowering, statement); break;
    case STATEMENT_IF: lower_if(lowering, statement); break;
    case STATEMENT_LOOP: lower_loop(lowering, statement); break;
    case STATEMENT_SWITCH: lower_switch(lowering, statement); break;
    case STATEMENT_LABEL: ir_label_place(builder, statement->label->instr); break;
    case STATEMENT_GOTO: ir_goto(builder, statement->label->instr); break;
    case STATEMENT_BREAK: ir_break(builder, statement->target->exit); break;
    case STATEMENT_CONTINUE: ir_break(builder, statement->target->round); break;
    case STATEMENT_RETURN: lower_return(lowering, statement); break;
    }
    lower_leave(lowering);
}
