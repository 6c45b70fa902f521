/* reduce.h: reductions of an array or an expression, along one axis or all. */
#ifndef LUAGPU_RUNTIME_FUSE_REDUCE_H
#define LUAGPU_RUNTIME_FUSE_REDUCE_H

#include "runtime/fuse/reducer.h"

enum { ALL_AXES = -1 };

/* Makes `result` a new array that lacks the axis. Positions in it count from 1. */
bool reduce(Array *result, const Array *source, Reduction reduction, int axis, Error *error);

/* A Lua function of a total so far and an element. */
typedef struct {
    Callee callee;
    Dtype total;
    IrScalar initial;
    /* The function is associative, and elements have the total's type, so parts may be folded
     * apart. */
    bool regroups;
} Fold;

/* Folds all the elements, of which there is at least one, in order. `result` has no axes. */
bool reduce_with(Array *result, const Array *source, const Fold *fold, Error *error);

#endif
