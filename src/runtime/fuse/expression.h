/* expression.h: arrays whose elements are not computed until something needs them.
 *
 * Such an array is like any other, views and all, but its buffer is pending: it has an expression
 * in place of memory. The operands are other buffers, each of which lists its readers, so that an
 * expression keeps its meaning when one is written (see hazard.h). */
#ifndef LUAGPU_RUNTIME_FUSE_EXPRESSION_H
#define LUAGPU_RUNTIME_FUSE_EXPRESSION_H

#include "runtime/fuse/typing.h"
#include "runtime/module.h"

enum { MOST_OPERANDS = 16 };

/* Where each element of some shape lies in a buffer. An axis of length 1 has a stride of 0. */
typedef struct {
    Buffer *buffer;
    int64_t offset, strides[IR_MAX_RANK];
} Layout;

/* `array` must be one that can be broadcast to `shape`. */
void layout_set(Layout *layout, const Array *array, const Shape *shape);

static inline Layout layout_of(const Array *array, const Shape *shape) {
    Layout layout;
    layout_set(&layout, array, shape);
    return layout;
}

static inline bool layout_is_contiguous(const Layout *layout, const Shape *shape) {
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; stride *= shape->lengths[axis--])
        if (shape->lengths[axis] > 1 && layout->strides[axis] != stride)
            return false;
    return true;
}

typedef struct {
    Layout layout; /* over the expression's shape; a scalar has no buffer */
    Dtype dtype, converted;
    IrScalar scalar;
    Buffer *reader; /* the expression's */
    Ring link;      /* in layout.buffer->readers */
} Operand;

/* A compiled Lua function of elements, and the values that it captured. */
typedef struct {
    Module *module;
    const IrScalar *scalars;
    const Binding *bindings; /* only one that is evaluated at once has any */
} Callee;

struct Expression {
    Operator op;
    Dtype dtype;
    Shape shape;
    Callee callee; /* TERM_CALL */
    bool may_fault;
    int depth;
    unsigned uses;  /* how much it has been recomputed as a part of other work */
    uint64_t visit; /* for walks that must see it only once */
    int count;
    Operand operands[];
};

/* An array, or else a Lua value. */
typedef struct {
    const Array *array;
    OperandType scalar;
} Argument;

/* Gives the arrays' one device, and the shape that they broadcast to. Fails if one was freed. */
Device *expression_join(const Argument *arguments, int count, Shape *shape, Error *error);

/* Each makes `result` a new array, on the device of its array arguments, of which there is at least
 * one. What can fault is evaluated at once. */
bool expression_apply(Array *result, Operator op, const Argument *arguments, Error *error);
bool expression_convert(Array *result, const Array *array, Dtype dtype, Error *error);
bool expression_call(Array *result, const Callee *callee, const Argument *arguments, int count,
                     Error *error);

/* Gives a pending buffer its memory and its elements. */
bool expression_evaluate(Buffer *buffer, Error *error);

/* For buffer.c: lets go of the operands. */
void expression_drop(Expression *expression);

#endif
