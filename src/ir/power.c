/* Folds powers that need no library call. */
#include "ir/fold.h"

#include <math.h>

enum { LEAST_MULTIPLIED_POWER = -2, MOST_MULTIPLIED_POWER = 4 };

/* With half an exponent, pow takes -0 for 0 and -infinity for infinity. */
static IrInstr *without_odd_signs(IrBuilder *b, IrInstr *x) {
    IrInstr *is_lowest = ir_op2(b, IR_FEQ, x, ir_float(b, x->type, -INFINITY));
    return ir_op3(b, IR_SELECT, is_lowest, ir_float(b, x->type, INFINITY),
                  ir_op2(b, IR_FADD, x, ir_float(b, x->type, 0)));
}

static IrInstr *inverse_if(IrBuilder *b, bool inverts, IrInstr *x) {
    return inverts ? ir_op2(b, IR_FDIV, ir_float(b, x->type, 1), x) : x;
}

/* Small multiples of a half are worked out by products and a root, to a few ulp. */
IrInstr *ir_fold_power(IrBuilder *b, IrInstr *x, IrInstr *y) {
    double exponent = ir_is_const(y) ? float_constant(y) : NAN;
    if (ir_is_const(x) && ir_is_const(y))
        return ir_float(b, x->type, pow(float_constant(x), exponent));
    if (!(exponent >= LEAST_MULTIPLIED_POWER && exponent <= MOST_MULTIPLIED_POWER) ||
        2 * exponent != floor(2 * exponent))
        return NULL;
    IrInstr *product = ir_float(b, x->type, 1);
    if (exponent != floor(exponent)) {
        x = without_odd_signs(b, x);
        product = inverse_if(b, exponent < 0, ir_op1(b, IR_SQRT, x));
    }
    IrInstr *factor = inverse_if(b, exponent < 0, x);
    for (int factors = 0; factors < (int)fabs(exponent); factors++)
        product = ir_op2(b, IR_FMUL, product, factor);
    return product;
}
