#include "runtime/fuse/formula.h"

#include "runtime/kernel.h"

#include <stdlib.h>
#include <string.h>

/* An expression that keeps being recomputed is evaluated in the end. That comes sooner for one
 * inside another, since a loop that keeps extending a chain would need ever new kernels. */
enum { USE_AS_WHOLE = 1, USE_AS_PART = 4, MOST_USES = 8 };

enum { NO_TERM = -1 };

typedef struct {
    Formula *formula;
    Buffer *obstacle; /* what has to be evaluated first; NULL if the formula was just too large */
    int seen_count;
    struct {
        Layout layout;
        int term;
    } seen[MOST_TERMS];
} Flattener;

int formula_add_access(Formula *formula, const Layout *layout, Dtype dtype) {
    Access *access = &formula->accesses[formula->access_count];
    access->layout = *layout;
    access->dtype = dtype;
    access->count = 0;
    return formula->access_count++;
}

int formula_add_array(Formula *formula, const Array *array) {
    Access *access = &formula->accesses[formula->access_count];
    layout_set(&access->layout, array, &formula->shape);
    access->dtype = array->dtype;
    access->count = 0;
    return formula->access_count++;
}

int formula_add_span(Formula *formula, const Array *array) {
    Binding span = array_span(array);
    uint64_t size = dtype_info[array->dtype].size;
    formula->accesses[formula->access_count] =
        (Access){{array->buffer, (int64_t)(span.offset / size), {0}},
                 array->dtype,
                 (int64_t)(span.size / size)};
    return formula->access_count++;
}

int formula_add_call(Formula *formula, const Callee *callee) {
    const IrSignature *signature = &callee->module->kernels[0].ir->signature;
    if (formula->call_count == MOST_CALLS ||
        formula->scalar_count + signature->scalar_count > MOST_FORMULA_SCALARS ||
        formula->binding_count + signature->binding_count > MOST_FORMULA_BINDINGS)
        return -1;
    formula->calls[formula->call_count] =
        (FormulaCall){callee->module, formula->scalar_count, formula->binding_count};
    for (uint32_t i = 0; i < signature->scalar_count; i++)
        formula->scalars[formula->scalar_count++] = callee->scalars[i];
    for (uint32_t i = 0; i < signature->binding_count; i++)
        formula->bindings[formula->binding_count++] =
            callee->bindings ? callee->bindings[i] : (Binding){0};
    return formula->call_count++;
}

static int add_term(Formula *formula, Operator op, Dtype dtype, int index, const int *operands,
                    int count) {
    if (formula->term_count == MOST_TERMS ||
        (size_t)formula->operand_count + (size_t)count > COUNT_OF(formula->operands))
        return NO_TERM;
    formula->terms[formula->term_count] =
        (Term){op, dtype, (uint16_t)index, (uint16_t)formula->operand_count, (uint16_t)count};
    for (int i = 0; i < count; i++)
        formula->operands[formula->operand_count++] = (uint8_t)operands[i];
    return formula->term_count++;
}

static int add_conversion(Formula *formula, int term, Dtype dtype) {
    if (term == NO_TERM || formula->terms[term].dtype == dtype)
        return term;
    return add_term(formula, TERM_CONVERT, dtype, 0, &term, 1);
}

static int add_scalar(Formula *formula, const Operand *operand) {
    if (formula->scalar_count == MOST_FORMULA_SCALARS)
        return NO_TERM;
    formula->scalars[formula->scalar_count] = operand->scalar;
    return add_term(formula, TERM_SCALAR, operand->dtype, (int)formula->scalar_count++, NULL, 0);
}

/* Whether a view of an expression's elements is all of them, as they stand. */
static bool is_whole(const Layout *view, const Shape *shape, const Shape *own) {
    return !view->offset && shape_equals(shape, own) && layout_is_contiguous(view, shape);
}

/* Finds the layout of `operand`, which is over `own`, as `view` sees it. The view moves the
 * operand's positions by fixed steps, which is right if none of them ever carries into the next. */
static bool compose(const Layout *view, const Shape *shape, const Layout *operand, const Shape *own,
                    Layout *result) {
    *result = (Layout){operand->buffer, operand->offset, {0}};
    int64_t unit = 1;
    for (int axis = own->rank - 1; axis >= 0;) {
        int64_t length = own->lengths[axis], stride = operand->strides[axis];
        for (axis--; axis >= 0; length *= own->lengths[axis--]) {
            if (length == 1)
                stride = operand->strides[axis];
            else if (own->lengths[axis] > 1 && operand->strides[axis] != stride * length)
                break;
        }
        int64_t start = view->offset / unit % length, low = start, high = start;
        result->offset += start * stride;
        for (int i = 0; i < shape->rank; i++) {
            int64_t step = (view->offset + view->strides[i]) / unit % length - start, reach;
            if (__builtin_mul_overflow(step, shape->lengths[i] - 1, &reach) ||
                llabs(reach) >= length)
                return false;
            *(reach < 0 ? &low : &high) += reach;
            result->strides[i] += step * stride;
        }
        if (low < 0 || high >= length)
            return false;
        unit *= length;
    }
    return true;
}

static bool is_overused(const Buffer *buffer) {
    const Device *device = buffer->device;
    return buffer->pending->uses >= MOST_USES &&
           device->pool.used + 2 * buffer->size < pool_limit(device) / 2;
}

/* So that it is evaluated in one kernel, and not part by part. */
static void forget_uses(const Buffer *buffer) {
    Expression *expression = buffer ? buffer->pending : NULL;
    if (!expression || !expression->uses)
        return;
    expression->uses = 0;
    for (int i = 0; i < expression->count; i++)
        forget_uses(expression->operands[i].layout.buffer);
}

static int add_layout(Flattener *flattener, const Layout *layout, Dtype dtype);

static int add_expression(Flattener *flattener, const Layout *view) {
    Formula *formula = flattener->formula;
    const Expression *expression = view->buffer->pending;
    bool as_it_stands = is_whole(view, &formula->shape, &expression->shape);
    int operands[MOST_OPERANDS];
    if (is_overused(view->buffer)) {
        forget_uses(view->buffer);
        view->buffer->is_iterated |= view->buffer->reader_count > 0;
        flattener->obstacle = view->buffer;
        return NO_TERM;
    }
    for (int i = 0; i < expression->count; i++) {
        const Operand *operand = &expression->operands[i];
        Layout composed;
        int term = NO_TERM;
        if (!operand->layout.buffer)
            term = add_scalar(formula, operand);
        else if (as_it_stands)
            term = add_layout(flattener, &operand->layout, operand->dtype);
        else if (compose(view, &formula->shape, &operand->layout, &expression->shape, &composed))
            term = add_layout(flattener, &composed, operand->dtype);
        else
            flattener->obstacle = view->buffer;
        operands[i] = add_conversion(formula, term, operand->converted);
        if (operands[i] == NO_TERM)
            return NO_TERM;
    }
    formula->may_fault |= expression->may_fault;
    int call = expression->op == TERM_CALL ? formula_add_call(formula, &expression->callee) : 0;
    return call < 0 ? NO_TERM
                    : add_term(formula, expression->op, expression->dtype, call, operands,
                               expression->count);
}

static bool is_same_layout(const Layout *layout, const Layout *other, int rank) {
    bool is_same = layout->buffer == other->buffer && layout->offset == other->offset;
    for (int axis = 0; is_same && axis < rank; axis++)
        is_same = layout->strides[axis] == other->strides[axis];
    return is_same;
}

static int add_layout(Flattener *flattener, const Layout *layout, Dtype dtype) {
    Formula *formula = flattener->formula;
    for (int i = 0; i < flattener->seen_count; i++)
        if (is_same_layout(&flattener->seen[i].layout, layout, formula->shape.rank))
            return flattener->seen[i].term;
    int term = NO_TERM;
    if (layout->buffer->pending)
        term = add_expression(flattener, layout);
    else if (formula->access_count < MOST_INPUTS)
        term = add_term(formula, TERM_ACCESS, dtype, formula_add_access(formula, layout, dtype),
                        NULL, 0);
    if (term != NO_TERM) {
        flattener->seen[flattener->seen_count].layout = *layout;
        flattener->seen[flattener->seen_count++].term = term;
    }
    return term;
}

static void count_uses(const Flattener *flattener, const Buffer *whole) {
    uint64_t visit = ++whole->device->runtime->visits;
    for (int i = 0; i < flattener->seen_count; i++) {
        const Buffer *buffer = flattener->seen[i].layout.buffer;
        if (buffer->pending && buffer->pending->visit != visit) {
            buffer->pending->visit = visit;
            buffer->pending->uses += buffer == whole ? USE_AS_WHOLE : USE_AS_PART;
        }
    }
}

static Buffer *deepest_operand(const Expression *expression) {
    Buffer *deepest = NULL;
    for (int i = 0; i < expression->count; i++) {
        Buffer *buffer = expression->operands[i].layout.buffer;
        if (buffer && buffer->pending &&
            (!deepest || buffer->pending->depth > deepest->pending->depth))
            deepest = buffer;
    }
    return deepest;
}

static void start(Formula *formula, Device *device, const Shape *shape) {
    memset(formula, 0, offsetof(Formula, terms));
    formula->device = device;
    formula->shape = *shape;
}

void formula_of_scalar(Formula *formula, const Array *like, IrScalar scalar) {
    start(formula, array_device(like), &like->shape);
    formula->results[0] = add_scalar(formula, &(Operand){.dtype = like->dtype, .scalar = scalar});
}

typedef struct {
    const Source *sources;
    int count;
    const Shape *shape;
    FormulaUser *use;
    const void *context;
} Request;

/* What to evaluate when the formula grew too large at this source. */
static Buffer *part_to_cut(const Request *request, int position) {
    Buffer *buffer = request->sources[position].array->buffer;
    if (!position)
        return deepest_operand(buffer->pending);
    return buffer->pending ? buffer : request->sources[0].array->buffer;
}

/* Apart from its caller, so that its large frame is gone while an obstacle is evaluated. */
__attribute__((noinline)) static bool attempt(const Request *request, Buffer **obstacle,
                                              Error *error) {
    Formula formula;
    start(&formula, array_device(request->sources[0].array), request->shape);
    Flattener flattener;
    flattener.formula = &formula;
    flattener.obstacle = NULL;
    flattener.seen_count = 0;
    for (int i = 0; i < request->count; i++) {
        const Source *source = &request->sources[i];
        Layout layout;
        layout_set(&layout, source->array, request->shape);
        int term = add_layout(&flattener, &layout, source->array->dtype);
        formula.results[i] = add_conversion(&formula, term, source->dtype);
        if (formula.results[i] == NO_TERM) {
            *obstacle = flattener.obstacle ? flattener.obstacle : part_to_cut(request, i);
            return !*obstacle &&
                   error_set(error, ERROR_USAGE, "the function reads too many numbers or arrays");
        }
    }
    *obstacle = NULL;
    count_uses(&flattener, request->sources[0].array->buffer);
    return request->use(&formula, request->context, error);
}

bool formula_of(const Source *sources, int count, const Shape *shape, FormulaUser *use,
                const void *context, Error *error) {
    Request request = {sources, count, shape, use, context};
    for (Buffer *obstacle; !attempt(&request, &obstacle, error);)
        if (!obstacle || !expression_evaluate(obstacle, error))
            return false;
    return true;
}

bool formula_is_light(const Formula *formula) {
    enum { MOST_LIGHT_TERMS = 6 };
    for (const Term *term = formula->terms; term < formula->terms + formula->term_count; term++)
        if (term->op == TERM_CALL ||
            (term->op < OPERATOR_COUNT && ir_op_has(operator_info[term->op].on_floats, IR_LIBRARY)))
            return false;
    return formula->term_count <= MOST_LIGHT_TERMS;
}

static void swap(int64_t *items, int first, int second) {
    int64_t held = items[first];
    items[first] = items[second];
    items[second] = held;
}

void formula_swap_axes(Formula *formula, int first, int second) {
    swap(formula->shape.lengths, first, second);
    for (int i = 0; i < formula->access_count; i++)
        swap(formula->accesses[i].layout.strides, first, second);
}

void formula_move_axis_last(Formula *formula, int axis) {
    for (; axis + 1 < formula->shape.rank; axis++)
        formula_swap_axes(formula, axis, axis + 1);
}

static void drop_axis(Formula *formula, int axis) {
    formula_move_axis_last(formula, axis);
    formula->shape.rank--;
}

static bool continues_axis(const Formula *formula, int axis) {
    for (int i = 0; i < formula->access_count; i++) {
        const int64_t *strides = formula->accesses[i].layout.strides;
        if (strides[axis - 1] != strides[axis] * formula->shape.lengths[axis])
            return false;
    }
    return true;
}

/* An axis along which the guide stands still goes first. */
static uint64_t sort_key(const Formula *formula, int guide, int axis) {
    return (uint64_t)llabs(formula->accesses[guide].layout.strides[axis]) - 1;
}

void formula_simplify(Formula *formula, int axes, int least, int guide) {
    Shape *shape = &formula->shape;
    int others = shape->rank - axes;
    if (axes == 1 && least <= 1 && shape->lengths[0] > 1)
        return;
    for (int axis = axes - 1; axis >= 0; axis--)
        if (shape->lengths[axis] == 1)
            drop_axis(formula, axis);
    for (int sorted = 1; guide >= 0 && sorted < shape->rank - others; sorted++)
        for (int axis = sorted;
             axis > 0 && sort_key(formula, guide, axis - 1) < sort_key(formula, guide, axis);
             axis--)
            formula_swap_axes(formula, axis - 1, axis);
    for (int axis = shape->rank - others - 1; axis > 0; axis--)
        if (continues_axis(formula, axis)) {
            shape->lengths[axis] *= shape->lengths[axis - 1];
            drop_axis(formula, axis - 1);
        }
    while (shape->rank - others < least) {
        shape->lengths[shape->rank] = 1;
        for (int i = 0; i < formula->access_count; i++)
            formula->accesses[i].layout.strides[shape->rank] = 0;
        for (int axis = shape->rank++; axis > 0; axis--)
            formula_swap_axes(formula, axis - 1, axis);
    }
}
