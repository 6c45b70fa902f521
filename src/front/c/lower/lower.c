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
