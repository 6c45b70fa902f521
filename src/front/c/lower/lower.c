#include "front/c/lower/lowering.h"

enum { MAX_DEPTH = 1000, MAX_STEPS = 2000000 };

void lower_enter(Lowering *lowering, SourcePlace place) {
    place = lower_at(lowering, place)->place;
    if (++lowering->depth > MAX_DEPTH)
        source_fail(lowering->arena, place,
                    "this is nested too deeply: the limit is %d expressions, statements and "
                    "calls inside one another",
                    MAX_DEPTH);
    if (++lowering->steps > MAX_STEPS)
        source_fail(lowering->arena, place,
                    "the kernel is too large: with its calls inlined, it passes the limit of %d "
                    "expressions and statements",
                    MAX_STEPS);
}

void lower_leave(Lowering *lowering) {
    lowering->depth--;
}

IrBuilder *lower_at(Lowering *lowering, SourcePlace place) {
    if (!lowering->in_builtin)
        lowering->builder.place = place;
    return &lowering->builder;
}

Value value_create(Lowering *lowering, unsigned lanes) {
    return ARENA_ARRAY(lowering->arena, IrInstr *, lanes);
}

Value value_of(Lowering *lowering, IrInstr *instr) {
    Value value = value_create(lowering, 1);
    value[0] = instr;
    return value;
}

bool lower_constant(Output *output, const Expr *expr, IrScalar lanes[MAX_LANES]) {
    if (expr->kind == EXPR_CONSTANT) {
        lanes[0] = expr->constant;
        return true;
    }
    if (!expr->is_constant || type_is_aggregate(expr->type) || expr->type->kind == TYPE_VOID)
        return false;
    if (!output->folder)
        output->folder = ir_kernel_create(output->scratch, "constants", expr->place);
    Lowering lowering = {.output = output,
                         .arena = output->scratch,
                         .builder = ir_builder_at_end(output->folder, &output->folder->body)};
    const IrInstr *last = output->folder->body.last;
    Value value = lower_value(&lowering, expr);
    for (unsigned i = 0; i < type_lanes(expr->type); i++) {
        if (!ir_is_const(value[i]))
            return false;
        lanes[i] = value[i]->constant;
    }
    /* Whatever was left to run, such as an assertion, would be lost. */
    return output->folder->body.last == last;
}
