/* math_builtins.c: the math library. */
#include "front/lua/lowering.h"

#include <limits.h>
#include <math.h>

static const char *purpose_of(Lowering *lowering, const Call *call) {
    return arena_format(lowering->round.arena, "call %s with", call->builtin->name);
}

/* Requires numbers, and gives the kind that they share, which is at least `least`. */
static ValueKind kind_of_arguments(Lowering *lowering, const Call *call, ValueKind least) {
    for (int i = 0; i < call->arguments.count; i++) {
        value_require_number(lowering, call->arguments.items[i], purpose_of(lowering, call));
        least = kind_of_both(least, call->arguments.items[i]->kind);
    }
    return least;
}

static IrInstr *argument_as(Lowering *lowering, const Call *call, int position, ValueKind kind) {
    const Value *argument = call->arguments.items[position];
    return kind == VALUE_INTEGER ? value_as_integer(lowering, argument, purpose_of(lowering, call))
                                 : value_convert(lowering, argument, kind);
}

static void give(Lowering *lowering, Call *call, ValueKind kind, IrInstr *scalar) {
    call_give(lowering, call, value_new(lowering, kind, scalar));
}

/* `detail` is the operation. */
static void lower_function(Lowering *lowering, Call *call) {
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_FLOAT);
    IrOp op = (IrOp)call->builtin->detail;
    IrInstr *x = argument_as(lowering, call, 0, kind);
    give(lowering, call, kind,
         ir_op_info[op].operands == 1
             ? ir_op1(&lowering->b, op, x)
             : ir_op2(&lowering->b, op, x, argument_as(lowering, call, 1, kind)));
}

static void lower_atan(Lowering *lowering, Call *call) {
    if (call->arguments.count == 1) {
        lower_function(lowering, call);
        return;
    }
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_FLOAT);
    IrInstr *y = argument_as(lowering, call, 0, kind), *x = argument_as(lowering, call, 1, kind);
    give(lowering, call, kind, ir_op2(&lowering->b, IR_ATAN2, y, x));
}

static void lower_log(Lowering *lowering, Call *call) {
    if (call->arguments.count == 1) {
        lower_function(lowering, call);
        return;
    }
    IrBuilder *b = &lowering->b;
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_FLOAT);
    IrInstr *x = argument_as(lowering, call, 0, kind), *base = argument_as(lowering, call, 1, kind);
    IrInstr *natural = ir_op1(b, IR_LOG, x);
    IrInstr *result = ir_op2(b, IR_FDIV, natural, ir_op1(b, IR_LOG, base));
    for (int special = 0; special < 2; special++) {
        IrInstr *is_special = ir_op2(b, IR_FEQ, base, ir_float(b, x->type, special ? 10 : 2));
        result =
            ir_op3(b, IR_SELECT, is_special, ir_op1(b, special ? IR_LOG10 : IR_LOG2, x), result);
    }
    give(lowering, call, kind, result);
}

/* `detail` is whether it gives degrees. */
static void lower_angle(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_FLOAT);
    IrInstr *x = argument_as(lowering, call, 0, kind);
    double factor = call->builtin->detail ? 180 / M_PI : M_PI / 180;
    give(lowering, call, kind, ir_op2(b, IR_FMUL, x, ir_float(b, x->type, factor)));
}

static void lower_abs(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_INTEGER);
    IrInstr *x = call->arguments.items[0]->scalar;
    give(lowering, call, kind,
         x->type == IR_I64 ? ir_op2(b, IR_SMAX, x, ir_op2(b, IR_SUB, ir_int(b, IR_I64, 0), x))
                           : ir_op1(b, IR_FABS, x));
}

/* `detail` is the operation. */
static void lower_rounding(Lowering *lowering, Call *call) {
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_INTEGER);
    IrInstr *x = call->arguments.items[0]->scalar;
    give(lowering, call, VALUE_INTEGER,
         kind == VALUE_INTEGER ? x : ir_op1(&lowering->b, (IrOp)call->builtin->detail, x));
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
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_INTEGER);
    IrInstr *x = argument_as(lowering, call, 0, kind), *y = argument_as(lowering, call, 1, kind);
    give(lowering, call, kind,
         ir_op2(&lowering->b, kind == VALUE_INTEGER ? IR_SREM : IR_FMOD, x, y));
}

/* `detail` is whether it gives the greatest. With a NaN, the earlier argument stays. */
static void lower_extreme(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    bool greatest = call->builtin->detail;
    ValueKind kind = kind_of_arguments(lowering, call, VALUE_INTEGER);
    IrInstr *best = argument_as(lowering, call, 0, kind);
    for (int i = 1; i < call->arguments.count; i++) {
        IrInstr *next = argument_as(lowering, call, i, kind);
        if (kind == VALUE_INTEGER) {
            best = ir_op2(b, greatest ? IR_SMAX : IR_SMIN, best, next);
            continue;
        }
        IrInstr *is_better = ir_op2(b, IR_FLT, greatest ? best : next, greatest ? next : best);
        best = ir_op3(b, IR_SELECT, is_better, next, best);
    }
    give(lowering, call, kind, best);
}

static void lower_tointeger(Lowering *lowering, Call *call) {
    kind_of_arguments(lowering, call, VALUE_INTEGER);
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
    IrInstr *x = argument_as(lowering, call, 0, VALUE_INTEGER);
    IrInstr *y = argument_as(lowering, call, 1, VALUE_INTEGER);
    give(lowering, call, VALUE_BOOLEAN, ir_op2(&lowering->b, IR_ULT, x, y));
}

static void lower_pow(Lowering *lowering, Call *call) {
    const Value **arguments = call->arguments.items;
    call_give(lowering, call,
              value_arithmetic(lowering, ARITHMETIC_POWER, arguments[0], arguments[1]));
}

static void lower_ldexp(Lowering *lowering, Call *call) {
    ValueKind kind = kind_of_both(call->arguments.items[0]->kind, VALUE_FLOAT);
    kind_of_arguments(lowering, call, kind);
    IrInstr *x = argument_as(lowering, call, 0, kind);
    give(lowering, call, kind,
         float_scale(&lowering->b, x, argument_as(lowering, call, 1, VALUE_INTEGER)));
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
    {"math.pow", lower_pow, 2, 2, 0},
    {"math.sinh", lower_function, 1, 1, IR_SINH},
    {"math.tanh", lower_function, 1, 1, IR_TANH},
    {0},
};

#define AS_BUILTIN(id, name, operands, ...) \
    {"gpu." #name, lower_function, operands, operands, IR_##id},
const Builtin real_builtins[] = {
    {"gpu.atan", lower_atan, 1, 2, IR_ATAN},
    {"gpu.copysign", lower_function, 2, 2, IR_COPYSIGN},
    {"gpu.gamma", lower_function, 1, 1, IR_TGAMMA},
    {"gpu.rsqrt", lower_function, 1, 1, IR_RSQRT},
    {"gpu.sqrt", lower_function, 1, 1, IR_SQRT},
    IR_LIBRARY_OPS(AS_BUILTIN) /* of which those that arrays have are found */
    {0},
};
