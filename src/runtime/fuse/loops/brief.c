#include "runtime/fuse/loops/brief.h"

#include "backend/cpu/float_mode.h"
#include "runtime/fuse/loops/action.h"

enum { MOST_ELEMENTS = 1024 };

/* There is then no stream to wait for, and no profile to tell. */
static const Loops *loops_if_brief(const Device *device, int64_t size) {
    const Runtime *runtime = device->runtime;
    return size <= MOST_ELEMENTS && !runtime->tracked && !runtime->profile ? loops_for(device, size)
                                                                           : NULL;
}

/* NULL unless it is an array in memory that can be read as it stands. */
static const void *elements_of(const Operand *operand, const Shape *shape) {
    const Layout *layout = &operand->layout;
    if (layout->buffer->pending || operand->dtype != operand->converted ||
        !layout_is_contiguous(layout, shape))
        return NULL;
    return (char *)layout->buffer->memory.handle +
           layout->offset * (int64_t)dtype_info[operand->dtype].size;
}

bool brief_evaluate(const Array *to, const Expression *expression) {
    int64_t size = shape_size(&to->shape);
    const Loops *loops = loops_if_brief(array_device(to), size);
    if (!loops || expression->op == TERM_CALL)
        return false;
    Operation operation = {expression->op, expression->count, .result = expression->dtype};
    const void *operands[MOST_OPERATOR_OPERANDS];
    _Alignas(64) IrScalar repeated[MOST_OPERATOR_OPERANDS][MOST_ELEMENTS];
    for (int i = 0; i < MOST_OPERATOR_OPERANDS; i++) {
        const Operand *operand = &expression->operands[lesser(i, expression->count - 1)];
        operation.operands[i] = operand->converted;
        operation.last_scalar = operand->layout.buffer ? NULL : &operand->scalar;
        if (i && i >= expression->count) {
            operands[i] = operands[i - 1];
        } else if (operation.last_scalar) {
            loops->moves[dtype_info[operand->dtype].size](&(Grid){(char *)repeated[i], 0, 1},
                                                          &(Grid){(char *)&operand->scalar, 0, 0},
                                                          1, size);
            operands[i] = repeated[i];
        } else if (!(operands[i] = elements_of(operand, &to->shape))) {
            return false;
        }
    }
    Action action;
    if (!action_choose(&action, loops, &operation))
        return false;
    FloatMode mode = float_mode_enter();
    action_run(&action, to->buffer->memory.handle, operands[0], operands[1], operands[2], size);
    float_mode_leave(mode);
    return true;
}

static Grid grid_of(const Array *array) {
    int last = array->shape.rank - 1;
    return (Grid){array_host_address(array, array->offset), last ? array->strides[0] : 0,
                  array->strides[last]};
}

bool brief_copy(const Array *to, const Array *from) {
    const Shape *shape = &to->shape;
    const Loops *loops = loops_if_brief(array_device(to), shape_size(shape));
    if (!loops || from->buffer->pending || to->dtype != from->dtype || shape->rank < 1 ||
        shape->rank > 2 || !shape_equals(shape, &from->shape))
        return false;
    Grid target = grid_of(to), source = grid_of(from);
    loops->moves[dtype_info[to->dtype].size](&target, &source,
                                             shape->rank == 2 ? shape->lengths[0] : 1,
                                             shape->lengths[shape->rank - 1]);
    return true;
}
