/* guards.h: what the branches that lead to an instruction say of the threads there. */
#ifndef LUAGPU_IR_STEP_GUARDS_H
#define LUAGPU_IR_STEP_GUARDS_H

#include "ir/step/sums.h"

/* The value of a TERM_LANE stays below `limit`. */
typedef struct LaneBound {
    const IrInstr *lane;
    Sum limit;
    const struct LaneBound *outer;
} LaneBound;

typedef struct {
    const IrInstr *sole; /* a test that only one thread of each warp passes, or NULL */
    bool is_sole_in_block;
    bool is_uneven; /* they are in a loop that each leaves when its own data says so */
    const LaneBound *bounds;
} Guards;

/* By id. */
const Guards *guards_find(Arena *arena, const IrKernel *kernel, const Origins *origins);

/* Whether the same one thread of each warp passes both. */
static inline bool guards_choose_one(const Guards *one, const Guards *other) {
    return one->sole && other->sole && one->sole->args[0] == other->sole->args[0] &&
           one->sole->args[1] == other->sole->args[1];
}

#endif
