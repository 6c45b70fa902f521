/* Most functions that are folded have the form f(total, x) = total OP g(x), with an associative OP.
 * The IR shows whether one has. Then g(x) is f(identity, x), and the fold is a map and a reduction.
 */
#include "runtime/fuse/fold.h"

#include "runtime/copy.h"
#include "runtime/element.h"
#include "runtime/function.h"
#include "runtime/fuse/steps.h"

/* Beside the reductions, what a value may be to the total. */
enum { FORM_FREE = REDUCE_FOLD + 1, FORM_TOTAL, FORM_OTHER = REDUCE_FOLD };

enum { MOST_VISITS = 2000 };

typedef struct {
    const IrObject *total;
    int visits;
} Search;

static int combine(int first, int second) {
    return first == FORM_TOTAL || first == second ? second
           : second == FORM_TOTAL                 ? first
                                                  : FORM_OTHER;
}

static int reduction_of(IrOp op) {
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_FADD:
    case IR_FSUB: return REDUCE_SUM;
    case IR_MUL:
    case IR_FMUL: return REDUCE_PROD;
    case IR_SMIN:
    case IR_FMIN: return REDUCE_MIN;
    case IR_SMAX:
    case IR_FMAX: return REDUCE_MAX;
    case IR_AND: return REDUCE_AND;
    case IR_OR: return REDUCE_OR;
    case IR_XOR: return REDUCE_XOR;
    default: return FORM_OTHER;
    }
}

/* For a SELECT between two values by which is the less. */
static int extreme_of(const IrInstr *select) {
    const IrInstr *test = select->args[0];
    if (test->op != IR_SLT && test->op != IR_SLE && test->op != IR_FLT && test->op != IR_FLE)
        return FORM_OTHER;
    for (int less = 0; less < 2; less++)
        if (select->args[1] == test->args[less] && select->args[2] == test->args[!less])
            return less ? REDUCE_MAX : REDUCE_MIN;
    return FORM_OTHER;
}

static int form_of(Search *search, const IrInstr *value) {
    if (ir_op_has(value->op, IR_LEAF))
        return FORM_FREE;
    if (value->op == IR_LOAD && !value->access.object->name)
        return value->access.object == search->total ? FORM_TOTAL : FORM_FREE;
    if (!ir_op_has(value->op, IR_PURE) || ++search->visits > MOST_VISITS)
        return FORM_OTHER;
    int forms[3] = {FORM_FREE, FORM_FREE, FORM_FREE}, bound = 0;
    for (uint32_t i = 0; i < value->arg_count; i++)
        bound += (forms[i] = form_of(search, value->args[i])) != FORM_FREE;
    if (!bound)
        return FORM_FREE;
    if (value->op == IR_SELECT && forms[0] == FORM_FREE)
        return bound == 2 ? combine(forms[1], forms[2]) : FORM_OTHER;
    if (value->op == IR_SELECT)
        return bound == 2 ? combine(forms[forms[1] == FORM_FREE ? 2 : 1], extreme_of(value))
                          : FORM_OTHER;
    bool subtracts = value->op == IR_SUB || value->op == IR_FSUB;
    if (bound > 1 || (subtracts && forms[0] == FORM_FREE))
        return FORM_OTHER;
    return combine(forms[forms[0] == FORM_FREE], reduction_of(value->op));
}

/* The function's own kernel reads each argument from an object with no name, the total first, and
 * ends by storing its result. */
static Reduction find_reduction(const Fold *fold) {
    const IrKernel *kernel = fold->callee.module->kernels->ir;
    const LuaProgram *program = function_program(fold->callee.module);
    const IrInstr *store = kernel->body.last;
    Search search = {0};
    LIST_EACH (object, &kernel->objects)
        if (!search.total && !(*object)->name)
            search.total = *object;
    if (!program->is_pure || program->result_dtype != fold->total || !store ||
        store->op != IR_STORE)
        return REDUCE_FOLD;
    int form = form_of(&search, store->args[1]);
    return form < REDUCE_FOLD ? (Reduction)form : REDUCE_FOLD;
}

/* Whether g(x) is x: the function joins its two arguments as they are, but for widening. */
static bool joins_arguments(const Fold *fold) {
    const IrInstr *value = fold->callee.module->kernels->ir->body.last->args[1];
    if (value->op == IR_SUB || value->op == IR_FSUB || value->arg_count != 2)
        return false;
    for (int i = 0; i < 2; i++) {
        const IrInstr *side = value->args[i];
        side = side->op == IR_SEXT || side->op == IR_ZEXT || side->op == IR_FWIDEN ? side->args[0]
                                                                                   : side;
        if (side->op != IR_LOAD || side->access.object->name)
            return false;
    }
    return true;
}

static const Array *step_parts(Steps *steps, const Array *source, const Fold *fold,
                               Reduction reduction) {
    if (joins_arguments(fold))
        return step_convert(steps, source, fold->total);
    /* Where taking the initial value in again changes nothing, it serves as the identity. */
    IrScalar identity = fold->initial;
    if (reduction == REDUCE_SUM || reduction == REDUCE_PROD || reduction == REDUCE_XOR)
        element_from_integer(fold->total, reduction == REDUCE_PROD, &identity);
    Argument arguments[] = {
        of_array(step_element(steps, array_device(source), fold->total, identity)),
        of_array(source)};
    return STEP(steps, made, expression_call(made, &fold->callee, arguments, 2, steps->error));
}

static bool map_and_reduce(Array *result, const Array *source, const Fold *fold,
                           Reduction reduction, Error *error) {
    Steps steps;
    steps_start(&steps, error);
    Array *whole =
        step_reduce(&steps, step_parts(&steps, source, fold, reduction), reduction, ALL_AXES);
    Argument initial = {.scalar = {fold->total, true, fold->initial}};
    return steps_finish(
        &steps, result,
        step_binary(&steps, reduction_operator(reduction), initial, of_array(whole)));
}

static bool fold_as_typed(Array *result, const Array *source, const Fold *fold, Error *error) {
    Reduction reduction = find_reduction(fold);
    if (reduction == REDUCE_FOLD)
        return reduce_with(result, source, fold, error);
    if (!map_and_reduce(result, source, fold, reduction, error))
        return false;
    if (fold->total != DTYPE_F64 || (reduction != REDUCE_MIN && reduction != REDUCE_MAX))
        return true;
    /* What a comparison makes of a NaN depends on the order. */
    IrScalar total;
    bool has_total = array_get(result, 0, &total, error);
    if (has_total && !isnan(total.f64))
        return true;
    array_release(result);
    return has_total && reduce_with(result, source, fold, error);
}

bool array_fold(Array *result, const Array *source, const Fold *fold, Error *error) {
    Steps steps;
    steps_start(&steps, error);
    if (fold->regroups)
        source = step_convert(&steps, source, fold->total);
    return steps_finish(&steps, result,
                        STEP(&steps, made, fold_as_typed(made, source, fold, error)));
}
