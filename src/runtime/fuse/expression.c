#include "runtime/fuse/expression.h"

#include "runtime/function.h"
#include "runtime/fuse/elementwise.h"
#include "runtime/fuse/loops/brief.h"
#include "runtime/stopwatch.h"

#include <string.h>

enum {
    /* A longer chain is cut, so that time and memory stay flat however long it grows. */
    MOST_DEPTH = 48,
    /* An operand that is repeated this often over a result this large is computed beforehand. */
    MANY_REPEATS = 16,
    LARGE_SIZE = 1 << 14,
    LARGE_BYTES = 1 << 18,
};

void layout_set(Layout *layout, const Array *array, const Shape *shape) {
    *layout = (Layout){array->buffer, array->offset, {0}};
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.lengths[axis] != 1)
            layout->strides[axis + shape->rank - array->shape.rank] = array->strides[axis];
}

static bool join_shapes(Shape *shape, const Shape *other, Error *error) {
    if (shape_equals(shape, other))
        return true;
    Shape joint = shape->rank >= other->rank ? *shape : *other;
    const Shape *shorter = shape->rank >= other->rank ? other : shape;
    for (int axis = 0; axis < shorter->rank; axis++) {
        int64_t *length = &joint.lengths[axis + joint.rank - shorter->rank];
        if (*length == 1)
            *length = shorter->lengths[axis];
        else if (shorter->lengths[axis] != 1 && shorter->lengths[axis] != *length)
            return error_set(error, ERROR_USAGE, "cannot broadcast shapes %s and %s together",
                             shape_text(shape).text, shape_text(other).text);
    }
    *shape = joint;
    return shape_check(shape, error);
}

Device *expression_join(const Argument *arguments, int count, Shape *shape, Error *error) {
    const Array *first = NULL;
    for (int i = 0; i < count; i++) {
        const Array *array = arguments[i].array;
        if (!array)
            continue;
        if (!array->buffer || buffer_is_reclaimed(array->buffer)) {
            error_set(error, ERROR_USAGE,
                      array->buffer ? RECLAIMED_MESSAGE : "this array was freed");
            return NULL;
        }
        if (!first)
            *shape = (first = array)->shape;
        else if (!array_is_beside(first, array, error) || !join_shapes(shape, &array->shape, error))
            return NULL;
    }
    return first ? array_device(first) : NULL;
}

/* The memory that only expressions keep in use, below this one. */
static uint64_t orphaned_bytes(Expression *expression, uint64_t visit) {
    if (expression->visit == visit)
        return 0;
    expression->visit = visit;
    uint64_t bytes = 0;
    for (int i = 0; i < expression->count; i++) {
        const Buffer *buffer = expression->operands[i].layout.buffer;
        if (buffer && buffer->pending)
            bytes += orphaned_bytes(buffer->pending, visit);
        else if (buffer && buffer->references == buffer->reader_count)
            bytes += buffer->size / buffer->reader_count;
    }
    return bytes;
}

static bool is_better_evaluated(const Array *operand, int64_t result_size) {
    Buffer *buffer = operand->buffer;
    if (!buffer->pending)
        return false;
    buffer->is_iterated |= buffer->pending->depth >= MOST_DEPTH;
    /* In a loop, what has two readers would be computed again for each of the loop's results. */
    if (buffer->is_iterated && buffer->pending->depth >= (buffer->reader_count ? 1 : MOST_DEPTH))
        return true;
    if (result_size >= LARGE_SIZE && buffer->pending->op != TERM_CONVERT &&
        shape_size(&buffer->pending->shape) <= result_size / MANY_REPEATS)
        return true;
    return buffer->size >= LARGE_BYTES &&
           orphaned_bytes(buffer->pending, ++buffer->device->runtime->visits) > 2 * buffer->size;
}

static void attach(Buffer *reader, Operand *operand, const Array *array) {
    Expression *expression = reader->pending;
    Buffer *buffer = array->buffer;
    layout_set(&operand->layout, array, &expression->shape);
    operand->dtype = array->dtype;
    operand->reader = reader;
    ring_add_first(&buffer->readers, &operand->link);
    buffer->reader_count++;
    buffer->references++;
    reader->is_iterated |= buffer->is_iterated;
    if (buffer->pending && buffer->pending->depth >= expression->depth)
        expression->depth = buffer->pending->depth + 1;
}

void expression_drop(Expression *expression) {
    for (int i = 0; i < expression->count; i++) {
        Operand *operand = &expression->operands[i];
        if (!operand->layout.buffer)
            continue;
        ring_remove(&operand->link);
        operand->layout.buffer->reader_count--;
        buffer_release(operand->layout.buffer);
    }
    module_destroy(expression->callee.module);
}

typedef struct {
    Operator op;
    Dtype dtype;
    bool may_fault;
    int count;
    const Callee *callee;
    const OperandType *scalars; /* by operand */
} Model;

/* Gives whether its evaluation can wait. */
static bool fill_in(Buffer *buffer, const Model *model, const Shape *shape,
                    const Argument *arguments, const Dtype *converted) {
    Expression *expression = buffer->pending;
    expression->op = model->op;
    expression->dtype = model->dtype;
    expression->shape = *shape;
    expression->callee = model->callee ? *model->callee : (Callee){0};
    expression->may_fault = model->may_fault;
    expression->depth = 0;
    expression->uses = 0;
    expression->visit = 0;
    expression->count = model->count;
    bool can_wait = !model->may_fault;
    for (int i = 0; i < model->count; i++) {
        Operand *operand = &expression->operands[i];
        operand->layout.buffer = NULL;
        operand->dtype = operand->converted = converted[i];
        if (arguments[i].array) {
            attach(buffer, operand, arguments[i].array);
            can_wait &= !arguments[i].array->buffer->is_exposed;
        } else {
            operand->scalar = model->scalars[i].value;
        }
    }
    return can_wait;
}

static bool create(Array *result, const Model *model, const Argument *arguments,
                   const Dtype *converted, Error *error) {
    Shape shape = {0};
    Device *device = expression_join(arguments, model->count, &shape, error);
    if (!device)
        return false;
    int64_t size = shape_size(&shape);
    if (!size)
        return array_create(result, device, model->dtype, &shape, error);
    for (int i = 0; i < model->count; i++)
        if (arguments[i].array && is_better_evaluated(arguments[i].array, size) &&
            !expression_evaluate(arguments[i].array->buffer, error))
            return false;

    Module *module = model->callee ? model->callee->module : NULL;
    size_t captured = module ? module->kernels[0].ir->signature.scalar_count * sizeof(IrScalar) : 0;
    Buffer *buffer = buffer_create_pending(
        device, (uint64_t)size * dtype_info[model->dtype].size,
        sizeof(Expression) + (size_t)model->count * sizeof(Operand) + captured, error);
    if (!buffer)
        return false;
    bool can_wait = fill_in(buffer, model, &shape, arguments, converted);
    if (module) {
        module->holders++;
        buffer->pending->callee.scalars =
            memcpy(buffer->pending->operands + model->count, model->callee->scalars, captured);
    }
    array_lay_over(result, buffer, model->dtype, &shape);
    Stopwatch *stopwatch = device->runtime->stopwatch;
    if (can_wait ? !stopwatch || stopwatch_keep(stopwatch, buffer, error)
                 : expression_evaluate(buffer, error))
        return true;
    array_release(result);
    return false;
}

bool expression_apply(Array *result, Operator op, const Argument *arguments, Error *error) {
    OperandType types[MOST_OPERATOR_OPERANDS];
    int count = operator_info[op].operands;
    for (int i = 0; i < count; i++)
        types[i] = arguments[i].array ? (OperandType){.dtype = arguments[i].array->dtype}
                                      : arguments[i].scalar;
    Typing typing;
    if (!operator_type(op, types, &typing, error))
        return false;
    Model model = {typing.op, typing.result, typing.may_fault, operator_info[typing.op].operands,
                   NULL,      types};
    return create(result, &model, arguments, typing.operands, error);
}

bool expression_convert(Array *result, const Array *array, Dtype dtype, Error *error) {
    return create(result, &(Model){.op = TERM_CONVERT, .dtype = dtype, .count = 1},
                  &(Argument){.array = array}, &array->dtype, error);
}

bool expression_call(Array *result, const Callee *callee, const Argument *arguments, int count,
                     Error *error) {
    const LuaProgram *program = function_program(callee->module);
    Dtype dtypes[MOST_OPERANDS];
    for (int i = 0; i < count; i++)
        dtypes[i] = arguments[i].array->dtype;
    Model model = {TERM_CALL, program->result_dtype, !program->is_pure, count, callee, NULL};
    return create(result, &model, arguments, dtypes, error);
}

bool expression_evaluate(Buffer *buffer, Error *error) {
    Expression *expression = buffer->pending;
    Array source, target;
    array_lay_over(&source, buffer, expression->dtype, &expression->shape);
    expression->uses = 0;
    if (!array_create(&target, buffer->device, expression->dtype, &expression->shape, error) ||
        !(brief_evaluate(&target, expression) || elementwise_run(&target, &source, error))) {
        buffer_release(target.buffer);
        return false;
    }
    buffer_settle(buffer, target.buffer);
    expression_drop(expression);
    return true;
}
