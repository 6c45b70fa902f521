/* Rounding keeps order, so these operations take their extremes at their operands' extremes. */
#include "ir/pass/float_range.h"

#include <math.h>

enum { MAX_DEPTH = 6 };

/* Room for a device that flushes denormals, or whose division and roots are a few ulp out. */
static const double TINY = 0x1p-100, SLACK = 0x1p-18;

/* Its ends are finite, and it holds no NaN. */
typedef struct {
    double low, high;
} Interval;

static bool keeps_order(IrOp op) {
    static const IrOp ops[] = {
        IR_FADD,    IR_FSUB,       IR_FMUL,       IR_FDIV,       IR_FMA,       IR_FNEG,
        IR_SQRT,    IR_FLOOR,      IR_CEIL,       IR_TRUNC,      IR_RINT,      IR_FWIDEN,
        IR_FNARROW, IR_I32_TO_F32, IR_I32_TO_F64, IR_I64_TO_F32, IR_I64_TO_F64};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (op == ops[i])
            return true;
    return false;
}

static double as_double(IrType type, IrScalar scalar) {
    return type == IR_F32 ? scalar.f32 : scalar.f64;
}

static IrScalar as_scalar(IrType type, double number) {
    IrScalar scalar = {0};
    if (type == IR_F32)
        scalar.f32 = (float)number;
    else
        scalar.f64 = number;
    return scalar;
}

static bool find_interval(Bounds *bounds, const IrInstr *value, int depth, Interval *interval);

static bool find_ends(Bounds *bounds, IrInstr *operand, int depth, IrScalar ends[2]) {
    operand = ir_current(operand);
    if (ir_type_is_integer(operand->type)) {
        Range range = bounds_of(bounds, operand);
        uint64_t mask = operand->type == IR_I32 ? UINT32_MAX : UINT64_MAX;
        ends[0].bits = (uint64_t)range.low & mask;
        ends[1].bits = (uint64_t)range.high & mask;
        return true;
    }
    Interval interval;
    if (!find_interval(bounds, operand, depth, &interval))
        return false;
    ends[0] = as_scalar(operand->type, interval.low);
    ends[1] = as_scalar(operand->type, interval.high);
    return true;
}

static bool find_interval(Bounds *bounds, const IrInstr *value, int depth, Interval *interval) {
    if (ir_is_const(value)) {
        interval->low = interval->high = as_double(value->type, value->constant);
        return isfinite(interval->low) && (interval->low == 0 || fabs(interval->low) > TINY);
    }
    IrScalar ends[3][2] = {{{0}}};
    if (depth == MAX_DEPTH || !keeps_order(value->op))
        return false;
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!find_ends(bounds, value->args[i], depth + 1, ends[i]))
            return false;
    if (value->op == IR_FDIV &&
        !(as_double(value->type, ends[1][0]) > 0 || as_double(value->type, ends[1][1]) < 0))
        return false;

    *interval = (Interval){INFINITY, -INFINITY};
    for (unsigned corner = 0; corner < 1U << value->arg_count; corner++) {
        IrScalar operands[] = {ends[0][corner & 1], ends[1][corner >> 1 & 1], ends[2][corner >> 2]};
        double result =
            as_double(value->type, ir_evaluate(value->op, value->args[0]->type, operands));
        if (!(fabs(result) < 1 / TINY))
            return false;
        double slack = value->op == IR_FDIV || value->op == IR_SQRT ? SLACK * fabs(result) : 0;
        slack = fabs(result) < TINY ? fabs(result) : slack;
        *interval =
            (Interval){fmin(interval->low, result - slack), fmax(interval->high, result + slack)};
    }
    return true;
}

bool float_range_applies(const IrInstr *instr) {
    IrOp op = instr->op;
    return op == IR_FLT || op == IR_FLE || op == IR_F32_TO_I32 || op == IR_F64_TO_I32 ||
           op == IR_F32_TO_I64 || op == IR_F64_TO_I64;
}

Range float_range_of_result(Bounds *bounds, const IrInstr *instr) {
    IrScalar ends[2][2] = {{{0}}};
    for (uint32_t i = 0; i < instr->arg_count; i++)
        if (bounds->kernel->fast_math || !find_ends(bounds, instr->args[i], 0, ends[i]))
            return range_of_type(instr->type);
    int64_t results[2];
    for (int end = 0; end < 2; end++) {
        bool own = instr->type == IR_BOOL ? !end : end;
        IrScalar result =
            ir_evaluate(instr->op, instr->args[0]->type, (IrScalar[3]){ends[0][own], ends[1][end]});
        results[end] = instr->type == IR_I64 ? result.i64 : result.i32;
    }
    return (Range){results[0], results[1]};
}
