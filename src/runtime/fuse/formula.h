/* formula.h: all that one fused kernel computes for each element, as a flat list of terms. */
#ifndef LUAGPU_RUNTIME_FUSE_FORMULA_H
#define LUAGPU_RUNTIME_FUSE_FORMULA_H

#include "runtime/fuse/expression.h"

enum {
    MOST_TERMS = 200,
    MOST_INPUTS = 56,
    MOST_ACCESSES = MOST_INPUTS + 4, /* with a kernel's outputs */
    MOST_RESULTS = 2,
    MOST_EXTRAS = 3,
    MOST_CALLS = 32,
    /* What is left of a launch's scalars and bindings, after lengths and strides. */
    MOST_FORMULA_SCALARS = IR_MAX_SCALARS - (MOST_ACCESSES + 3) * (IR_MAX_RANK + 1),
    MOST_FORMULA_BINDINGS = IR_MAX_BINDINGS - MOST_ACCESSES,
};

/* It has no padding, and is a part of its kernel's key. */
typedef struct {
    uint8_t op, dtype; /* an Operator and a Dtype */
    uint16_t index;    /* of its access, its scalar's slot, or its call */
    uint16_t first_operand, operand_count;
} Term;

/* An access with no buffer gives the index itself. */
typedef struct {
    Layout layout;
    Dtype dtype;
    int64_t count; /* if not 0, it is so many elements side by side, which the kernel subscripts */
} Access;

typedef struct {
    Module *module;
    uint32_t first_slot, first_binding;
} FormulaCall;

/* Large, so it is never cleared or copied. */
typedef struct {
    Device *device;
    Shape shape;
    bool may_fault;
    int term_count, operand_count, access_count, call_count;
    uint32_t scalar_count, binding_count;
    int results[MOST_RESULTS];   /* terms */
    int64_t extras[MOST_EXTRAS]; /* lengths and the like, for a scheme's own use */
    Term terms[MOST_TERMS];
    uint8_t operands[MOST_OPERATOR_OPERANDS * MOST_TERMS]; /* earlier terms */
    Access accesses[MOST_ACCESSES];
    FormulaCall calls[MOST_CALLS];
    IrScalar scalars[IR_MAX_SCALARS];
    Binding bindings[IR_MAX_BINDINGS];
} Formula;

/* An array whose elements a kernel wants, converted to `dtype`. */
typedef struct {
    const Array *array;
    Dtype dtype;
} Source;

typedef bool FormulaUser(Formula *formula, const void *context, Error *error);

/* Gives `use` the formula of the sources' elements, broadcast to `shape`, which is not empty. Parts
 * that cannot or should not be fused are evaluated first. */
bool formula_of(const Source *sources, int count, const Shape *shape, FormulaUser *use,
                const void *context, Error *error);

static inline bool formula_with(const Array *source, const Shape *shape, Dtype dtype,
                                FormulaUser *use, const void *context, Error *error) {
    return formula_of(&(Source){source, dtype}, 1, shape, use, context, error);
}

/* The same value for each element of an array like this one. */
void formula_of_scalar(Formula *formula, const Array *like, IrScalar scalar);

/* Each gives the new one's position. */
int formula_add_access(Formula *formula, const Layout *layout, Dtype dtype);
int formula_add_array(Formula *formula, const Array *array);
/* All from the array's lowest element to its highest, for the kernel to subscript. */
int formula_add_span(Formula *formula, const Array *array);
/* -1 if its scalars or bindings do not fit. */
int formula_add_call(Formula *formula, const Callee *callee);

/* Whether a kernel can afford several copies of its code. */
bool formula_is_light(const Formula *formula);

void formula_swap_axes(Formula *formula, int first, int second);
void formula_move_axis_last(Formula *formula, int axis);

/* Of the first `axes` axes, drops those of length 1 and joins those that every access steps through
 * evenly, leaving at least `least`. With a `guide` that is not -1, they are first sorted so that
 * this access goes through memory in order. */
void formula_simplify(Formula *formula, int axes, int least, int guide);

#endif
