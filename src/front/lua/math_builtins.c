/* math_builtins.c: the math library. */
#include "front/lua/lowering.h"

#include <limits.h>
#include <math.h>

/* `detail` is the operation. */
static void lower_function(Lowering *lowering, Call *call) {
    ValueKind kind = call_kind(lowering, call, VALUE_FLOAT);
    IrInstr *x = call_argument(lowering, call, 0, kind);
    call_give_scalar(lowering, call, kind, ir_op1(&lowering->b, (IrOp)call->builtin->detail, x));
}

static void lower_atan(Lowering *lowering, Call *call) {
    if (call->arguments.count == 1) {
        lower_function(lowering, call);
        return;
    }
    ValueKind kind = call_kind(lowering, call, VALUE_FLOAT);
    IrInstr *y = call_argument(lowering, call, 0, kind),
            *x = call_argument(lowering, call, 1, kind);
    call_give_scalar(lowering, call, kind, ir_op2(&lowering->b, IR_ATAN2, y, x));
}

static void lower_log(Lowering *lowering, Call *call) {
    if (call->arguments.count == 1) {
        lower_function(lowering, call);
        return;
    }
    IrBuilder *b = &lowering->b;
    ValueKind kind = call_kind(lowering, call, VALUE_FLOAT);
    IrInstr *x = call_argument(lowering, call, 0, kind),
            *base = call_argument(lowering, call, 1, kind);
    IrInstr *natural = ir_op1(b, IR_LOG, x);
    IrInstr *result = ir_op2(b, IR_FDIV, natural, ir_op1(b, IR_LOG, base));
    for (int special = 0; special < 2; special++) {
        IrInstr *is_special = ir_op2(b, IR_FEQ, base, ir_float(b, x->type, special ? 10 : 2));
        result =
            ir_op3(b, IR_SELECT, is_special, ir_op1(b, special ? IR_LOG10 : IR_LOG2, x), result);
    }
    call_give_scalar(lowering, call, kind, result);
}

/* `detail` is whether it gives degrees. */
static void lower_angle(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    ValueKind kind = call_kind(lowering, call, VALUE_FLOAT);
    IrInstr *x = call_argument(lowering, call, 0, kind);
    double factor = call->builtin->detail ? 180 / M_PI : M_PI / 180;
    call_give_scalar(lowering, call, kind, ir_op2(b, IR_FMUL, x, ir_float(b, x->type, factor)));
}

static void lower_abs(Lowering *lowering, Call *call) {
    ValueKind kind = call_kind(lowering, call, VALUE_INTEGER);
    call_give_scalar(
        lowering, call, kind,
        number_operate(&lowering->b, OPERATOR_ABS, call->arguments.items[0]->scalar, NULL));
}

/* `detail` is the operation. */
static void lower_rounding(Lowering *lowering, Call *call) {
    ValueKind kind = call_kind(lowering, call, VALUE_INTEGER);
    IrInstr *x = call->arguments.items[0]->scalar;
    call_give_scalar(lowering, call, VALUE_INTEGER,
                     kind == VALUE_INTEGER ? x
                                           : ir_op1(&lowering->b, (IrOp)call->builtin->detail, x));
}

static void lower_modf(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    const Value *x = call->arguments.items[0], *fraction = value_float(lowering, 0);
    lower_rounding(lowering, call);
    const Value *whole = call->results.items[0];
    if (x->kind != VALUE_INTEGER) {
        IrInstr *is_whole = ir_op2(b, IR_FEQ, x->scalar, whole->scalar);
        fraction = value_new(lowering, x->kind,
                             ir_op3(b, IR_SELECT, is_whole, ir_float(b, x->scalar->type, 0),
                                    ir_op2(b, IR_FSUB, x->scalar, whole->scalar)));
    }
    call->results = values_new(lowering, 2);
    call->results.items[0] = whole;
    call->results.items[1] = fraction;
}

static void lower_fmod(Lowering *lowering, Call *call) {
    ValueKind kind = call_kind(lowering, call, VALUE_INTEGER);
    IrInstr *x = call_argument(lowering, call, 0, kind),
            *y = call_argument(lowering, call, 1, kind);
    call_give_scalar(lowering, call, kind, number_operate(&lowering->b, OPERATOR_FMOD, x, y));
}

/* `detail` is whether it gives the greatest. With a NaN, the earlier argument stays. */
static void lower_extreme(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    bool greatest = call->builtin->detail;
    ValueKind kind = call_kind(lowering, call, VALUE_INTEGER);
    IrInstr *best = call_argument(lowering, call, 0, kind);
    for (int i = 1; i < call->arguments.count; i++) {
        IrInstr *next = call_argument(lowering, call, i, kind);
        if (kind == VALUE_INTEGER) {
            best = ir_op2(b, greatest ? IR_SMAX : IR_SMIN, best, next);
            continue;
        }
        IrInstr *is_better = ir_op2(b, IR_FLT, greatest ? best : next, greatest ? next : best);
        best = ir_op3(b, IR_SELECT, is_better, next, best);
    }
    call_give_scalar(lowering, call, kind, best);
}

static void lower_tointeger(Lowering *lowering, Call *call) {
    call_kind(lowering, call, VALUE_INTEGER);
    const Value *x = call->arguments.items[0];
    Value *result = value_new(lowering, VALUE_INTEGER, value_convert(lowering, x, VALUE_INTEGER));
    if (x->scalar->type != IR_I64)
        result->present = float_is_integer(lowering, x->scalar);
    call_give(lowering, call, result);
}

static void lower_type(Lowering *lowering, Call *call) {
    const Value *x = call->arguments.items[0];
    value_require(lowering, x);
    call_give(lowering, call,
              kind_is_number(x->kind)
                  ? value_string(lowering, x->kind == VALUE_INTEGER ? "integer" : "float")
                  : value_nil(lowering));
}

static void lower_ult(Lowering *lowering, Call *call) {
    IrInstr *x = call_argument(lowering, call, 0, VALUE_INTEGER);
    IrInstr *y = call_argument(lowering, call, 1, VALUE_INTEGER);
    call_give_scalar(lowering, call, VALUE_BOOLEAN, ir_op2(&lowering->b, IR_ULT, x, y));
}

static void lower_ldexp(Lowering *lowering, Call *call) {
    ValueKind kind = kind_of_both(call->arguments.items[0]->kind, VALUE_FLOAT);
    call_kind(lowering, call, kind);
    IrInstr *x = call_argument(lowering, call, 0, kind);
    call_give_scalar(lowering, call, kind,
                     float_scale(&lowering->b, x, call_argument(lowering, call, 1, VALUE_INTEGER)));
}

static void refuse_random(Lowering *lowering, Call *call) {
    lua_refuse(lowering, "%s keeps a state, which threads cannot share: use gpu.random(seed, i)",
               call->builtin->name);
}

const Builtin math_builtins[] = {
    {"math.abs", lower_abs, 1, 1, 0},
    {"math.acos", lower_function, 1, 1, IR_ACOS},
    {"math.asin", lower_function, 1, 1, IR_ASIN},
    {"math.atan", lower_atan, 1, 2, IR_ATAN},
    {"math.ceil", lower_rounding, 1, 1, IR_CEIL},
    {"math.cos", lower_function, 1, 1, IR_COS},
    {"math.deg", lower_angle, 1, 1, true},
    {"math.exp", lower_function, 1, 1, IR_EXP},
    {"math.floor", lower_rounding, 1, 1, IR_FLOOR},
    {"math.fmod", lower_fmod, 2, 2, 0},
    {"math.log", lower_log, 1, 2, IR_LOG},
    {"math.max", lower_extreme, 1, INT_MAX, true},
    {"math.min", lower_extreme, 1, INT_MAX, false},
    {"math.modf", lower_modf, 1, 1, IR_TRUNC},
    {"math.rad", lower_angle, 1, 1, false},
    {"math.random", refuse_random, 0, INT_MAX, 0},
    {"math.randomseed", refuse_random, 0, INT_MAX, 0},
    {"math.sin", lower_function, 1, 1, IR_SIN},
    {"math.sqrt", lower_function, 1, 1, IR_SQRT},
    {"math.tan", lower_function, 1, 1, IR_TAN},
    {"math.tointeger", lower_tointeger, 1, 1, 0},
    {"math.type", lower_type, 1, 1, 0},
    {"math.ult", lower_ult, 2, 2, 0},
    /* Only a Lua that was built with LUA_COMPAT_5_3 has these. */
    {"math.cosh", lower_function, 1, 1, IR_COSH},
    {"math.ldexp", lower_ldexp, 2, 2, 0},
    {"math.log10", lower_function, 1, 1, IR_LOG10},
    {"math.pow", call_lower_power, 2, 2, 0},
    {"math.sinh", lower_function, 1, 1, IR_SINH},
    {"math.tanh", lower_function, 1, 1, IR_TANH},
    {0},
};
