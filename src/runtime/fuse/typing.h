/* typing.h: the types in which an expression's operators work. */
#ifndef LUAGPU_RUNTIME_FUSE_TYPING_H
#define LUAGPU_RUNTIME_FUSE_TYPING_H

#include "front/operator.h"

/* NumPy's: the narrowest type that holds both, or else f64. */
Dtype dtype_promote(Dtype first, Dtype second);

/* One operand, as its type is worked out. A Lua value is a bool, an i64 or an f64 that takes the
 * type of the arrays it meets, if they are of its kind or a higher one. */
typedef struct {
    Dtype dtype;
    bool is_scalar;
    IrScalar value;
} OperandType;

typedef struct {
    Operator op;                            /* perhaps a cheaper one, with fewer operands */
    Dtype operands[MOST_OPERATOR_OPERANDS]; /* what each is converted to first */
    Dtype result;
    bool may_fault;
} Typing;

/* Also converts each scalar's value to its type in typing->operands. */
bool operator_type(Operator op, OperandType *operands, Typing *typing, Error *error);

#endif
