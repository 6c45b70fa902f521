/* reducer.h: the arithmetic of each reduction, as IR.
 *
 * A reduction carries a state of one or two values. The second of argmin and argmax is the
 * position. That of a careful sum is what rounding has lost, so that a long one does not drift. */
#ifndef LUAGPU_RUNTIME_FUSE_REDUCER_H
#define LUAGPU_RUNTIME_FUSE_REDUCER_H

#include "runtime/fuse/expression.h"

/* clang-format off */
#define REDUCTIONS(X) \
    X(SUM, "sum") X(MEAN, "mean") X(PROD, "prod") X(MIN, "min") X(MAX, "max") \
    X(ARGMIN, "argmin") X(ARGMAX, "argmax") X(ANY, "any") X(ALL, "all")

#define AS_ENUM(id, name) REDUCE_##id,
typedef enum {
    REDUCTIONS(AS_ENUM)
    REDUCTION_COUNT,
    /* Only a:reduce asks for these. */
    REDUCE_AND = REDUCTION_COUNT,
    REDUCE_OR,
    REDUCE_XOR,
    REDUCE_FOLD,
} Reduction;
#undef AS_ENUM
/* clang-format on */

extern const char *const reduction_names[REDUCTION_COUNT];

static inline const char *reduction_name(Reduction reduction) {
    return reduction < REDUCTION_COUNT ? reduction_names[reduction] : "reduce";
}

enum { MOST_STATE_VALUES = 2 };

typedef struct {
    Reduction reduction;
    int count;
    Dtype dtypes[MOST_STATE_VALUES], result;
    bool is_careful;
} Reducer;

/* A pass reduces a formula's last axis. The formula's last scalar is a mean's count or a fold's
 * initial value, and its last accesses are the outputs. */
typedef struct {
    const Reducer *reducer;
    int block;             /* the threads that share a row, or 0 if each has a column */
    int64_t chunk, chunks; /* its length, and how many the axis has */
    bool has_second;       /* the access before the outputs gives each state's second value */
    bool is_last;
} PassPlan;

typedef struct {
    IrInstr *values[MOST_STATE_VALUES];
} ReducerState;

/* A state that goes round a loop. */
typedef struct {
    int count;
    IrVariable *variables[MOST_STATE_VALUES];
} ReducerVariables;

ReducerVariables reducer_variables(IrBuilder *b, const Reducer *reducer);
ReducerState reducer_get(IrBuilder *b, const ReducerVariables *held);
void reducer_set(IrBuilder *b, const ReducerVariables *held, ReducerState state);

/* For elements of `dtype`, which are converted to the first of its types. `is_long` says that a
 * position may not fit in 32 bits. */
Reducer reducer_for(Reduction reduction, Dtype dtype, bool is_long);

/* The careful form of a float sum, for one thread's own use. Any other is given back as it is. */
Reducer reducer_with_care(Reducer reducer);

/* A state of the careful form, as one of the plain form. */
ReducerState reducer_settle(IrBuilder *b, const Reducer *careful, ReducerState state);

static inline bool reduction_finds_position(Reduction reduction) {
    return reduction == REDUCE_ARGMIN || reduction == REDUCE_ARGMAX;
}

/* What joins two values. */
Operator reduction_operator(Reduction reduction);

/* The state that changes nothing that it is merged with. */
ReducerState reducer_identity(IrBuilder *b, const Reducer *reducer);
IrScalar reducer_identity_value(const Reducer *reducer); /* its first */

/* A careful sum takes a plain `next`. `is_later` promises that its position is not before that of
 * `state`. */
ReducerState reducer_merge(IrBuilder *b, const Reducer *reducer, ReducerState state,
                           ReducerState next, bool is_later);

/* `count` is how many elements there were, for a mean, in the type of the result. */
IrInstr *reducer_finish(IrBuilder *b, const Reducer *reducer, ReducerState state, IrInstr *count);

#endif
