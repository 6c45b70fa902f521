/* activation.h: one inlined call of a Lua function, while its bytecode is followed. */
#ifndef LUAGPU_FRONT_LUA_ACTIVATION_H
#define LUAGPU_FRONT_LUA_ACTIVATION_H

#include "front/lua/lowering.h"

/* What is kept for each instruction. */
typedef struct {
    Meeting meeting;
    LoopHead *loop;     /* that starts here */
    LoopHead *for_loop; /* that this FORPREP begins, unless it is unrolled */
} Junction;

struct Activation {
    Lowering *lowering;
    Activation *caller;
    int depth;
    const void *site; /* stands for this call, in every round */
    const LuaInput *function;
    const Prototype *prototype;
    const Call *call;

    int position; /* of the instruction being lowered */
    Values registers;
    /* The values from a call or `...` that gave all it had. They belong from register `top` on. */
    Values open;
    int top;
    Junction *junctions;
    int awaited_junctions; /* that have been jumped to, but not yet arrived at */
    Meeting returns;
};

/* function.c */

/* Refuses a register whose paths disagree. */
const Value *register_read(Activation *activation, int slot);
void register_write(Activation *activation, int slot, const Value *value);
/* Writes `count` registers, padding with nil; for ALL_RESULTS, as many as there are values. */
void registers_write(Activation *activation, int first, Values values, int count);
/* Those from `first` on are dead, and need not be carried through branches. */
void registers_drop(Activation *activation, int first);
const Value *activation_constant(Activation *activation, int index);
void activation_require(Activation *activation, bool holds);

/* instructions.c: those that go on to the next instruction */

void instruction_lower(Activation *activation, Bytecode code);
/* For a comparison or a test: what must equal its `k` for the jump after it to be taken. */
IrInstr *instruction_condition(Activation *activation, Bytecode code);
/* The operands of a CALL or RETURN, whose B says how many. */
Values instruction_operands(Activation *activation, int first, int b);
/* `call` says which results are wanted. */
Values instruction_call(Activation *activation, Bytecode code, Call call);

#endif
