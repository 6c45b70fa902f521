/* action.h: the loop that computes one operator or conversion. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_ACTION_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_ACTION_H

#include "runtime/fuse/loops/loops.h"

typedef struct {
    MapLoop *loop; /* NULL for a function of the math library */
    bool is_reversed;
    const FloatLoops *floats;
    LibraryCall call;
} Action;

typedef struct {
    Operator op;
    int count;
    Dtype operands[MOST_OPERATOR_OPERANDS], result;
    const IrScalar *last_scalar; /* if the last operand is one */
} Operation;

/* False if there is none. */
bool action_choose(Action *action, const Loops *loops, const Operation *operation);

/* As a MapLoop. The last operand stands in for any that the operator lacks. */
static inline void action_run(const Action *action, void *results, const void *xs, const void *ys,
                              const void *zs, int64_t count) {
    if (!action->loop)
        action->floats->call(&action->call, results, xs, ys, count);
    else
        action->loop(results, action->is_reversed ? ys : xs, action->is_reversed ? xs : ys, zs,
                     count);
}

/* NULL if there is none. */
MapLoop *loop_of_operator(const Loops *loops, Operator op, Dtype dtype);

#endif
