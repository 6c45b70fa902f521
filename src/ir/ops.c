#include "ir/ops.h"

#include "ir/meaning.h"

/* clang-format off */
#define AS_INTEGER(id, name, count, ...) [IR_##id] = {name, IR_PURE | IR_INTEGERS, count, 0, 0},
#define AS_INTEGER_TEST(id, name, count, ...) \
    [IR_##id] = {name, IR_PURE | IR_INTEGERS | IR_TESTS, count, 0, 0},
#define AS_FLOAT(id, name, count, ...) [IR_##id] = {name, IR_PURE | IR_FLOATS, count, 0, 0},
#define AS_FLOAT_TEST(id, name, count, ...) \
    [IR_##id] = {name, IR_PURE | IR_FLOATS | IR_TESTS, count, 0, 0},
#define AS_LIBRARY(id, function, count, ...) \
    [IR_##id] = {#function, IR_PURE | IR_FLOATS | IR_LIBRARY, count, 0, 0},
#define AS_CONVERSION(id, name, from, to, ...) \
    [IR_##id] = {name, IR_PURE | IR_CONVERTS, 1, IR_##from, IR_##to},
#define AS_BITCAST(id, name, from, to, ...) \
    [IR_##id] = {name, IR_PURE | IR_CONVERTS | IR_BITCAST, 1, IR_##from, IR_##to},
#define AS_OTHER(id, name, traits) [IR_##id] = {name, traits, 0, 0, 0},

const IrOpInfo ir_op_info[IR_OP_COUNT] = {
    IR_INTEGER_OPS(AS_INTEGER) IR_INTEGER_TESTS(AS_INTEGER_TEST)
    IR_FLOAT_OPS(AS_FLOAT) IR_FLOAT_TESTS(AS_FLOAT_TEST) IR_LIBRARY_OPS(AS_LIBRARY)
    IR_CONVERSIONS(AS_CONVERSION) IR_BITCASTS(AS_BITCAST) IR_OTHER_OPS(AS_OTHER)
};

#define AS_NAME(id, name) name,
const char *const ir_atomic_names[IR_ATOMIC_COUNT] = {IR_ATOMICS(AS_NAME)};

#define AS_CASE(id, name, count, meaning, ...) case IR_##id: *value = (meaning); break;
#define AS_TEST_CASE(id, name, count, meaning, ...) case IR_##id: result.bits = (meaning); break;

#define DEFINE_EVALUATOR(type, OPS, TESTS) \
    static IrScalar evaluate_##type(IrOp op, const IrScalar operands[3]) { \
        DECLARE_##type; \
        T a = operands[0].MEMBER_##type, b = operands[1].MEMBER_##type; \
        T c MAYBE_UNUSED = operands[2].MEMBER_##type; \
        IrScalar result = {0}; \
        T *value = &result.MEMBER_##type; \
        switch (op) { \
            OPS(AS_CASE) \
            TESTS(AS_TEST_CASE) \
        default: break; \
        } \
        return result; \
    }

DEFINE_EVALUATOR(I32, IR_INTEGER_OPS, IR_INTEGER_TESTS)
DEFINE_EVALUATOR(I64, IR_INTEGER_OPS, IR_INTEGER_TESTS)
DEFINE_EVALUATOR(F32, IR_FLOAT_OPS, IR_FLOAT_TESTS)
DEFINE_EVALUATOR(F64, IR_FLOAT_OPS, IR_FLOAT_TESTS)

#define AS_CONVERSION_CASE(id, name, from, to, meaning, ...) \
    case IR_##id: { \
        typedef Held##from T; \
        T a = operand.MEMBER_##from; \
        result.MEMBER_##to = (Held##to)(meaning); \
        return result; \
    }

static IrScalar convert(IrOp op, IrScalar operand) {
    IrScalar result = {0};
    switch (op) {
        IR_CONVERSIONS(AS_CONVERSION_CASE)
    default: return operand;
    }
}
/* clang-format on */

IrScalar ir_evaluate(IrOp op, IrType type, const IrScalar operands[3]) {
    if (op == IR_NOT)
        return (IrScalar){.bits = !operands[0].bits};
    if (ir_op_has(op, IR_CONVERTS))
        return convert(op, operands[0]);
    switch (type) {
    case IR_I64: return evaluate_I64(op, operands);
    case IR_F32: return evaluate_F32(op, operands);
    case IR_F64: return evaluate_F64(op, operands);
    default: return evaluate_I32(op, operands);
    }
}
