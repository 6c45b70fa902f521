/* operator.h: the operators and functions of elements, which array expressions and Lua kernels
 * share. */
#ifndef LUAGPU_FRONT_OPERATOR_H
#define LUAGPU_FRONT_OPERATOR_H

#include "ir/build.h"

/* The type that an operator works in, given the one that its operands promote to. */
typedef enum {
    RULE_KEEP,       /* that type */
    RULE_WIDEN,      /* that type, but i32 for a narrower integer */
    RULE_NUMBER,     /* the same, and bool is refused */
    RULE_COUNT,      /* the same, and bool counts as an integer */
    RULE_BITS,       /* that type, and floats are refused */
    RULE_SHIFT,      /* as RULE_COUNT, and floats are refused */
    RULE_REAL,       /* the narrowest float that holds it */
    RULE_QUOTIENT,   /* that type if it is a float, and otherwise f64 */
    RULE_COMPARISON, /* that type, and the result is bool */
} TypeRule;

/* Those with a name are functions of that name in Lua. The last column is the IR's operation on
 * floats, or CONST when operator.c has more to say.
 *    id            name        operands, rule */
/* clang-format off */
#define OPERATORS(X) \
    X(ADD,          "+",        2, WIDEN,      FADD) \
    X(SUBTRACT,     "-",        2, NUMBER,     FSUB) \
    X(MULTIPLY,     "*",        2, WIDEN,      FMUL) \
    X(DIVIDE,       "/",        2, QUOTIENT,   FDIV) \
    X(FLOOR_DIVIDE, "//",       2, COUNT,      CONST) \
    X(MODULO,       "%",        2, COUNT,      CONST) \
    X(POWER,        "^",        2, COUNT,      POW) \
    X(SQUARE,       "^",        1, COUNT,      CONST) \
    X(CUBE,         "^",        1, COUNT,      CONST) \
    X(NEGATE,       "-",        1, NUMBER,     FNEG) \
    X(AND,          "&",        2, BITS,       CONST) \
    X(OR,           "|",        2, BITS,       CONST) \
    X(XOR,          "~",        2, BITS,       CONST) \
    X(INVERT,       "~",        1, BITS,       CONST) \
    X(SHIFT_LEFT,   "<<",       2, SHIFT,      CONST) \
    X(SHIFT_RIGHT,  ">>",       2, SHIFT,      CONST) \
    X(SHORT_SHIFT_LEFT,  "<<",  2, SHIFT,      CONST) \
    X(SHORT_SHIFT_RIGHT, ">>",  2, SHIFT,      CONST) \
    X(LT,           "lt",       2, COMPARISON, CONST) \
    X(LE,           "le",       2, COMPARISON, CONST) \
    X(GT,           "gt",       2, COMPARISON, CONST) \
    X(GE,           "ge",       2, COMPARISON, CONST) \
    X(EQ,           "eq",       2, COMPARISON, CONST) \
    X(NE,           "ne",       2, COMPARISON, CONST) \
    X(ISNAN,        "isnan",    1, COMPARISON, CONST) \
    X(ISINF,        "isinf",    1, COMPARISON, CONST) \
    X(ISFINITE,     "isfinite", 1, COMPARISON, CONST) \
    X(WHERE,        "where",    3, KEEP,       CONST) \
    X(MIN,          "min",      2, KEEP,       CONST) \
    X(MAX,          "max",      2, KEEP,       CONST) \
    X(ABS,          "abs",      1, WIDEN,      FABS) \
    X(SIGN,         "sign",     1, KEEP,       CONST) \
    X(FLOOR,        "floor",    1, KEEP,       FLOOR) \
    X(CEIL,         "ceil",     1, KEEP,       CEIL) \
    X(TRUNC,        "trunc",    1, KEEP,       TRUNC) \
    X(ROUND,        "round",    1, KEEP,       RINT) \
    X(FMOD,         "fmod",     2, COUNT,      CONST) \
    X(COPYSIGN,     "copysign", 2, REAL,       COPYSIGN) \
    X(SQRT,         "sqrt",     1, REAL,       SQRT) \
    X(RSQRT,        "rsqrt",    1, REAL,       RSQRT) \
    X(CBRT,         "cbrt",     1, REAL,       CBRT) \
    X(HYPOT,        "hypot",    2, REAL,       HYPOT) \
    X(EXP,          "exp",      1, REAL,       EXP) \
    X(EXP2,         "exp2",     1, REAL,       EXP2) \
    X(EXPM1,        "expm1",    1, REAL,       EXPM1) \
    X(LOG,          "log",      1, REAL,       LOG) \
    X(LOG2,         "log2",     1, REAL,       LOG2) \
    X(LOG10,        "log10",    1, REAL,       LOG10) \
    X(LOG1P,        "log1p",    1, REAL,       LOG1P) \
    X(SIN,          "sin",      1, REAL,       SIN) \
    X(COS,          "cos",      1, REAL,       COS) \
    X(TAN,          "tan",      1, REAL,       TAN) \
    X(ASIN,         "asin",     1, REAL,       ASIN) \
    X(ACOS,         "acos",     1, REAL,       ACOS) \
    X(ATAN,         "atan",     1, REAL,       ATAN) \
    X(ATAN2,        "atan2",    2, REAL,       ATAN2) \
    X(SINH,         "sinh",     1, REAL,       SINH) \
    X(COSH,         "cosh",     1, REAL,       COSH) \
    X(TANH,         "tanh",     1, REAL,       TANH) \
    X(ASINH,        "asinh",    1, REAL,       ASINH) \
    X(ACOSH,        "acosh",    1, REAL,       ACOSH) \
    X(ATANH,        "atanh",    1, REAL,       ATANH) \
    X(ERF,          "erf",      1, REAL,       ERF) \
    X(ERFC,         "erfc",     1, REAL,       ERFC) \
    X(GAMMA,        "gamma",    1, REAL,       TGAMMA) \
    X(LGAMMA,       "lgamma",   1, REAL,       LGAMMA)

#define AS_ENUM(id, ...) OPERATOR_##id,
typedef enum {
    OPERATORS(AS_ENUM)
    OPERATOR_COUNT,
    /* The other kinds of term in a formula. */
    TERM_CONVERT = OPERATOR_COUNT,
    TERM_CALL,
    TERM_ACCESS,
    TERM_SCALAR,
} Operator;
#undef AS_ENUM
/* clang-format on */

enum { FIRST_NAMED_OPERATOR = OPERATOR_LT, MOST_OPERATOR_OPERANDS = 3 };

typedef struct {
    const char *name;
    int operands;
    TypeRule rule;
    IrOp on_floats;
} OperatorInfo;

extern const OperatorInfo operator_info[OPERATOR_COUNT];

/* The operands have the types that the operator's rule calls for. A shift's count is an i64. */
IrInstr *operator_build(IrBuilder *b, Operator op, const Dtype *dtypes, IrInstr *const *values);

#endif
