/* map_template.h: the loops of operators and conversions. */

#define AS_TYPEDEF(id, name, Type, ...) typedef Type Element##id;
DTYPES(AS_TYPEDEF)

/* A bool that came from outside may be any byte. */
#define READ(id, elements)                                                               \
    (DTYPE_##id == DTYPE_BOOL ? (Element##id)(((const Element##id *)(elements))[i] != 0) \
                              : ((const Element##id *)(elements))[i])

/* `value` is an expression in a, b and the condition. Only a choice has three operands. */
#define DEFINE_MAP(name, from, to, operands, value)                                         \
    static void name(void *results, const void *xs, const void *ys, const void *zs,         \
                     int64_t count) {                                                       \
        typedef Element##from T;                                                            \
        _Pragma("omp simd") for (int64_t i = 0; i < count; i++) {                           \
            bool condition MAYBE_UNUSED = (operands) == 3 && READ(BOOL, xs);                \
            T a = READ(from, (operands) == 3 ? ys : xs);                                    \
            T b MAYBE_UNUSED = (operands) == 1 ? a : READ(from, (operands) == 3 ? zs : ys); \
            ((Element##to *)results)[i] = (Element##to)(value);                             \
        }                                                                                   \
    }

/* clang-format off */
/*      operator, its operands' type and its result's, how many, value */
#define OF_ANY_TYPE(X, id) \
    X(LT,       id, BOOL, 2, a < b) \
    X(LE,       id, BOOL, 2, a <= b) \
    X(MIN,      id, id,   2, ((b < a) | IS_NAN(b)) ? b : a) \
    X(MAX,      id, id,   2, ((a < b) | IS_NAN(b)) ? b : a)
#define BUT_FOR_SIGN(X, id) \
    X(EQ,       id, BOOL, 2, a == b) \
    X(NE,       id, BOOL, 2, a != b) \
    X(WHERE,    id, id,   3, condition ? a : b)
#define ON_BITS(X, id) \
    X(AND,      id, id,   2, a & b) \
    X(OR,       id, id,   2, a | b) \
    X(XOR,      id, id,   2, a ^ b) \
    X(INVERT,   id, id,   1, a ^ (T)(DTYPE_##id == DTYPE_BOOL ? 1 : -1))
#define ARITHMETIC(X, id) \
    X(ADD,      id, id,   2, a + b) \
    X(SUBTRACT, id, id,   2, a - b) \
    X(MULTIPLY, id, id,   2, a * b) \
    X(SQUARE,   id, id,   1, a * a) \
    X(CUBE,     id, id,   1, a * a * a) \
    X(NEGATE,   id, id,   1, -a)
#define ON_WIDE_INTEGERS(X, signed, unsigned) \
    ARITHMETIC(X, unsigned) \
    X(ABS,      signed,   signed,   1, a < 0 ? -(Element##unsigned)a : (Element##unsigned)a) \
    X(ABS,      unsigned, unsigned, 1, a) \
    X(SHORT_SHIFT_LEFT,  unsigned, unsigned, 2, a << b) \
    X(SHORT_SHIFT_RIGHT, unsigned, unsigned, 2, a >> b)
#define ON_FLOATS(X, id) \
    OF_ANY_TYPE(X, id) BUT_FOR_SIGN(X, id) ARITHMETIC(X, id) \
    X(DIVIDE,   id, id,   2, a / b) \
    X(FLOOR_DIVIDE, id, id, 2, F(floor)(a / b)) \
    X(ABS,      id, id,   1, F(fabs)(a)) \
    X(SQRT,     id, id,   1, F(sqrt)(a)) \
    X(FLOOR,    id, id,   1, F(floor)(a)) \
    X(CEIL,     id, id,   1, F(ceil)(a)) \
    X(TRUNC,    id, id,   1, F(trunc)(a)) \
    X(ROUND,    id, id,   1, F(rint)(a)) \
    X(ISNAN,    id, BOOL, 1, IS_NAN(a)) \
    X(SIGN,     id, id,   1, F(fabs)(a) > 0 ? F(copysign)(1, a) : F(fabs)(a)) \
    X(ISINF,    id, BOOL, 1, F(fabs)(a) == INFINITY) \
    X(ISFINITE, id, BOOL, 1, F(fabs)(a) < INFINITY)
#define ON_INTEGERS(X, signed, unsigned) \
    OF_ANY_TYPE(X, signed) OF_ANY_TYPE(X, unsigned) BUT_FOR_SIGN(X, unsigned) ON_BITS(X, unsigned) \
    X(SIGN,     signed,   signed,   1, (a > 0) - (a < 0)) \
    X(SIGN,     unsigned, unsigned, 1, a > 0)
#define OPERATOR_LOOPS(X) \
    OF_ANY_TYPE(X, BOOL) BUT_FOR_SIGN(X, BOOL) ON_BITS(X, BOOL) \
    X(ADD,      BOOL, BOOL, 2, a | b) \
    X(MULTIPLY, BOOL, BOOL, 2, a & b) \
    X(ABS,      BOOL, BOOL, 1, a) \
    ON_INTEGERS(X, I8, U8) ON_INTEGERS(X, I16, U16) ON_INTEGERS(X, I32, U32) \
    ON_INTEGERS(X, I64, U64) ON_WIDE_INTEGERS(X, I32, U32) ON_WIDE_INTEGERS(X, I64, U64) \
    X(SHORT_SHIFT_RIGHT, I32, I32, 2, a >> b) \
    ON_FLOATS(X, F32) ON_FLOATS(X, F64)

/*      from, to, value */
#define TO_ANY_KIND(X, id) X(id, BOOL, a != 0) X(id, F32, a) X(id, F64, a)
#define FROM_INTEGER(X, id) TO_ANY_KIND(X, id) X(id, U8, a) X(id, U16, a) X(id, U32, a) X(id, U64, a)
#define SATURATING(X, id, bits) \
    X(id, I##bits, IR_SATURATE(int##bits##_t, INT##bits##_MIN, INT##bits##_MAX)) \
    X(id, U##bits, IR_SATURATE(uint##bits##_t, 0, UINT##bits##_MAX))
#define FROM_FLOAT(X, id) \
    TO_ANY_KIND(X, id) SATURATING(X, id, 8) SATURATING(X, id, 16) SATURATING(X, id, 32) \
    SATURATING(X, id, 64)
#define CONVERSION_LOOPS(X) \
    FROM_INTEGER(X, BOOL) FROM_INTEGER(X, I8) FROM_INTEGER(X, U8) FROM_INTEGER(X, I16) \
    FROM_INTEGER(X, U16) FROM_INTEGER(X, I32) FROM_INTEGER(X, U32) FROM_INTEGER(X, I64) \
    FROM_INTEGER(X, U64) FROM_FLOAT(X, F32) FROM_FLOAT(X, F64)
/* clang-format on */

#define IS_NAN(x) _Generic((x), float : isnan((float)(x)), double : isnan((double)(x)), default : 0)

#define DEFINE_OPERATOR(op, id, ...) DEFINE_MAP(map_##op##_##id, id, __VA_ARGS__)
#define DEFINE_CONVERSION(from, to, value) DEFINE_MAP(convert_##from##_##to, from, to, 1, value)
/* NOLINTBEGIN(bugprone-signed-char-misuse): an i8 is a number */
OPERATOR_LOOPS(DEFINE_OPERATOR)
CONVERSION_LOOPS(DEFINE_CONVERSION)
/* NOLINTEND(bugprone-signed-char-misuse) */

#define AS_OPERATOR(op, id, ...) [OPERATOR_##op][DTYPE_##id] = map_##op##_##id,
#define AS_CONVERSION(from, to, value) [DTYPE_##from][DTYPE_##to] = convert_##from##_##to,
#define MAP_LOOPS                                                            \
    .operators = {OPERATOR_LOOPS(AS_OPERATOR) DIVISION_TYPES(AS_DIVISIONS)}, \
    .conversions = {CONVERSION_LOOPS(AS_CONVERSION)}
