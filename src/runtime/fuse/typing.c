/* typing.c: NumPy 2's type promotion, except that arithmetic widens narrow integers. */
#include "runtime/fuse/typing.h"
#include "base/text.h"
#include "runtime/element.h"

#include <inttypes.h>

static int kind_of(Dtype dtype) {
    return dtype == DTYPE_BOOL ? 0 : dtype_is_float(dtype) ? 2 : 1;
}

static bool holds(Dtype wide, Dtype narrow) {
    const DtypeInfo *outer = &dtype_info[wide], *inner = &dtype_info[narrow];
    if (wide == narrow || narrow == DTYPE_BOOL)
        return true;
    return kind_of(wide) >= kind_of(narrow) && outer->size > inner->size &&
           (outer->is_signed || !inner->is_signed);
}

Dtype dtype_promote(Dtype first, Dtype second) {
    Dtype dtype = first > second ? first : second;
    if (first == second || first == DTYPE_BOOL)
        return dtype;
    while (dtype < DTYPE_F64 && !(holds(dtype, first) && holds(dtype, second)))
        dtype++;
    return dtype;
}

static Dtype promote_all(const OperandType *operands, int count) {
    Dtype arrays = DTYPE_BOOL, scalars = DTYPE_BOOL;
    for (const OperandType *operand = operands; operand < operands + count; operand++) {
        Dtype *so_far = operand->is_scalar ? &scalars : &arrays;
        *so_far = dtype_promote(*so_far, operand->dtype);
    }
    return kind_of(scalars) > kind_of(arrays) ? scalars : arrays;
}

static Dtype working_type(TypeRule rule, Dtype dtype) {
    switch (rule) {
    case RULE_WIDEN: return dtype == DTYPE_BOOL || dtype >= DTYPE_I32 ? dtype : DTYPE_I32;
    case RULE_NUMBER:
    case RULE_COUNT:
    case RULE_SHIFT: return dtype >= DTYPE_I32 ? dtype : DTYPE_I32;
    case RULE_REAL: return dtype_promote(dtype, DTYPE_F32);
    case RULE_QUOTIENT: return dtype_is_float(dtype) ? dtype : DTYPE_F64;
    default: return dtype;
    }
}

static const char *type_words(const OperandType *operand) {
    static const char *const kinds[] = {"a boolean", "an integer", "a float"};
    return operand->is_scalar ? kinds[kind_of(operand->dtype)] : dtype_info[operand->dtype].name;
}

static bool refuse(Operator op, const OperandType *operands, const char *advice, Error *error) {
    bool is_binary = operator_info[op].operands == 2;
    return error_set(error, ERROR_USAGE, "cannot apply '%s' to %s%s%s: %s", operator_info[op].name,
                     type_words(&operands[0]), is_binary ? " and " : "",
                     is_binary ? type_words(&operands[1]) : "", advice);
}

/* As in Lua, bit operators take a float that has an integer's value. */
static void make_whole(OperandType *operand) {
    IrScalar whole;
    if (operand->is_scalar && operand->dtype == DTYPE_F64 &&
        element_from_float(DTYPE_I64, operand->value.f64, &whole))
        *operand = (OperandType){DTYPE_I64, true, whole};
}

static bool convert_scalar(OperandType *operand, Dtype dtype) {
    if (operand->dtype != DTYPE_F64)
        return element_from_integer(dtype, operand->value.i64, &operand->value);
    /* One that is too large for an f32 becomes infinite. */
    element_from_float(dtype, operand->value.f64, &operand->value);
    return true;
}

/* Integers compare by their values, even where no type holds both. */
static void type_comparison(const OperandType *operands, Typing *typing) {
    if (dtype_is_float(operands[0].dtype) || dtype_is_float(operands[1].dtype))
        return;
    bool is_exact = !dtype_is_float(typing->operands[0]);
    for (int side = 0; side < 2; side++) {
        OperandType trial = operands[side];
        is_exact &= !trial.is_scalar || convert_scalar(&trial, typing->operands[0]);
    }
    for (int side = 0; side < 2 && !is_exact; side++)
        typing->operands[side] = operands[side].dtype == DTYPE_U64 ? DTYPE_U64 : DTYPE_I64;
}

/* A negative power of an integer is a float, as in Lua. The commonest powers need no call. */
static Dtype type_power(const OperandType *exponent, Dtype dtype, Typing *typing) {
    if (!exponent->is_scalar) {
        typing->may_fault = !dtype_is_float(dtype) && dtype_info[exponent->dtype].is_signed;
        return dtype;
    }
    double value = exponent->dtype == DTYPE_F64 ? exponent->value.f64 : (double)exponent->value.i64;
    typing->op = value == 2     ? OPERATOR_SQUARE
                 : value == 3   ? OPERATOR_CUBE
                 : value == 0.5 ? OPERATOR_SQRT
                                : OPERATOR_POWER;
    return value < 0 && !dtype_is_float(dtype) ? DTYPE_F64 : dtype;
}

/* A shift is Lua's, of 64 bits, unless it is known to stay within the element. */
static void type_shift(const OperandType *count, Typing *typing) {
    if (count->is_scalar && count->value.bits < 8 * dtype_info[typing->result].size)
        typing->op = typing->op == OPERATOR_SHIFT_LEFT ? OPERATOR_SHORT_SHIFT_LEFT
                                                       : OPERATOR_SHORT_SHIFT_RIGHT;
    else
        typing->operands[1] = DTYPE_I64;
}

static bool divides(Operator op) {
    return op == OPERATOR_FLOOR_DIVIDE || op == OPERATOR_MODULO || op == OPERATOR_FMOD;
}

static bool convert_scalars(OperandType *operands, const Typing *typing, Error *error) {
    for (int i = 0; i < operator_info[typing->op].operands; i++) {
        int64_t given = operands[i].value.i64;
        if (operands[i].is_scalar && !convert_scalar(&operands[i], typing->operands[i]))
            return error_set(error, ERROR_USAGE,
                             "%" PRId64 " is out of range for %s, in which '%s' works here: "
                             "convert the array with astype()",
                             given, dtype_info[typing->operands[i]].name,
                             operator_info[typing->op].name);
    }
    return true;
}

/* The commonest case, which none of the rules below would change. */
static bool are_floats_alike(Operator op, const OperandType *operands) {
    const OperandType *last = &operands[operator_info[op].operands - 1];
    bool is_plain =
        operator_info[op].on_floats != IR_CONST || operator_info[op].rule == RULE_COMPARISON;
    return is_plain && dtype_is_float(operands->dtype) && last->dtype == operands->dtype &&
           !operands->is_scalar && !last->is_scalar;
}

bool operator_type(Operator op, OperandType *operands, Typing *typing, Error *error) {
    TypeRule rule = operator_info[op].rule;
    if (are_floats_alike(op, operands)) {
        *typing = (Typing){op,
                           {operands->dtype, operands->dtype},
                           rule == RULE_COMPARISON ? DTYPE_BOOL : operands->dtype,
                           false};
        return true;
    }
    int count = operator_info[op].operands, conditions = op == OPERATOR_WHERE;
    bool is_bitwise = rule == RULE_BITS || rule == RULE_SHIFT;
    for (int i = 0; i < count && is_bitwise; i++)
        make_whole(&operands[i]);
    Dtype dtype = promote_all(operands + conditions, count - conditions);
    if (is_bitwise && dtype_is_float(dtype))
        return refuse(op, operands, "it needs integers that one type can hold", error);
    if (rule == RULE_NUMBER && dtype == DTYPE_BOOL)
        return refuse(op, operands, "use '~', or convert with astype()", error);
    if (conditions && operands[0].is_scalar && operands[0].dtype != DTYPE_BOOL)
        return error_set(error, ERROR_USAGE, "where's condition must be an array or a boolean");

    *typing = (Typing){.op = op};
    dtype = working_type(rule, dtype);
    if (op == OPERATOR_POWER)
        dtype = type_power(&operands[1], dtype, typing);
    for (int i = 0; i < count; i++)
        typing->operands[i] = i < conditions ? DTYPE_BOOL : dtype;
    typing->result = rule == RULE_COMPARISON ? DTYPE_BOOL : dtype;
    if (rule == RULE_COMPARISON && count == 2)
        type_comparison(operands, typing);
    if (rule == RULE_SHIFT)
        type_shift(&operands[1], typing);
    if (divides(op) && !dtype_is_float(dtype)) {
        if (operands[1].is_scalar && !operands[1].value.bits)
            return error_set(error, ERROR_USAGE, "integer division by zero");
        typing->may_fault = !operands[1].is_scalar;
    }
    return convert_scalars(operands, typing, error);
}
