/* ops.h: the one place that knows an operation. The verifier, the constant folder, the source
 * printer and the CPU interpreter are all made from these rows.
 *
 * A `meaning` is a C expression in the operands a, b and c, which have type T. For integers T is
 * unsigned, S is its signed twin and BITS its width; for floats, F(sqrt) is sqrtf or sqrt. Every
 * operation is total: none traps, and none is undefined.
 *
 * In a spelling, $0 to $2 are the operands, $T the result's type (integers are unsigned), $S the
 * operands' signed type, $M the operands' width less one, $f an "f" for 32-bit floats, $l an "ll"
 * and $w a "64" for 64-bit integers, and @name a helper function that the printer defines. */
#ifndef LUAGPU_IR_OPS_H
#define LUAGPU_IR_OPS_H

#include "ir/types.h"

/* clang-format off */

/* I32 or I64, giving the same type. AND, OR and XOR also take BOOL.
 *    id       name      operands, meaning / CUDA C, OpenCL C */
#define IR_INTEGER_OPS(X) \
    X(ADD,     "add",     2, a + b, "$0 + $1", "$0 + $1") \
    X(SUB,     "sub",     2, a - b, "$0 - $1", "$0 - $1") \
    X(MUL,     "mul",     2, a * b, "$0 * $1", "$0 * $1") \
    X(SDIV,    "sdiv",    2, b == 0 ? 0 : (S)b == -1 ? -a : (T)((S)a / (S)b), \
      "@sdiv($0, $1)", "@sdiv($0, $1)") \
    X(SREM,    "srem",    2, b == 0 ? a : (S)b == -1 ? 0 : (T)((S)a % (S)b), \
      "@srem($0, $1)", "@srem($0, $1)") \
    X(FLOORDIV, "floordiv", 2, b == 0 ? 0 : (S)b == -1 ? -a \
      : (T)((S)a / (S)b) - ((S)a % (S)b != 0 && (S)(a ^ b) < 0), \
      "@floordiv($0, $1)", "@floordiv($0, $1)") \
    X(FLOORMOD, "floormod", 2, b == 0 ? a : (S)b == -1 ? 0 \
      : (T)((S)a % (S)b) + ((S)a % (S)b != 0 && (S)(a ^ b) < 0 ? b : 0), \
      "@floormod($0, $1)", "@floormod($0, $1)") \
    X(UDIV,    "udiv",    2, b == 0 ? 0 : a / b, "@udiv($0, $1)", "@udiv($0, $1)") \
    X(UREM,    "urem",    2, b == 0 ? a : a % b, "@urem($0, $1)", "@urem($0, $1)") \
    X(AND,     "and",     2, a & b, "$0 & $1", "$0 & $1") \
    X(OR,      "or",      2, a | b, "$0 | $1", "$0 | $1") \
    X(XOR,     "xor",     2, a ^ b, "$0 ^ $1", "$0 ^ $1") \
    X(SHL,     "shl",     2, a << (b & (BITS - 1)), "$0 << ($1 & $M)", "$0 << $1") \
    X(USHR,    "ushr",    2, a >> (b & (BITS - 1)), "$0 >> ($1 & $M)", "$0 >> $1") \
    X(SSHR,    "sshr",    2, (T)((S)a >> (b & (BITS - 1))), \
      "($T)(($S)$0 >> ($1 & $M))", "($T)(($S)$0 >> $1)") \
    X(SMIN,    "smin",    2, (S)a < (S)b ? a : b, \
      "($T)min(($S)$0, ($S)$1)", "($T)min(($S)$0, ($S)$1)") \
    X(SMAX,    "smax",    2, (S)a > (S)b ? a : b, \
      "($T)max(($S)$0, ($S)$1)", "($T)max(($S)$0, ($S)$1)") \
    X(UMIN,    "umin",    2, a < b ? a : b, "min($0, $1)", "min($0, $1)") \
    X(UMAX,    "umax",    2, a > b ? a : b, "max($0, $1)", "max($0, $1)") \
    X(SMULHI,  "smulhi",  2, (T)((WIDE_S)(S)a * (S)b >> BITS), \
      "($T)__mul$whi(($S)$0, ($S)$1)", "($T)mul_hi(($S)$0, ($S)$1)") \
    X(UMULHI,  "umulhi",  2, (T)((WIDE_T)a * b >> BITS), "__umul$whi($0, $1)", "mul_hi($0, $1)") \
    X(POPCOUNT, "popcount", 1, (T)__builtin_popcountll(a), "($T)__popc$l($0)", "popcount($0)") \
    X(CLZ,     "clz",     1, a ? (T)__builtin_clzll(a) - (64 - BITS) : BITS, \
      "($T)__clz$l(($S)$0)", "clz($0)")

/* I32 or I64, giving BOOL. */
#define IR_INTEGER_TESTS(X) \
    X(EQ,      "eq",      2, a == b, "$0 == $1", "$0 == $1") \
    X(NE,      "ne",      2, a != b, "$0 != $1", "$0 != $1") \
    X(SLT,     "slt",     2, (S)a < (S)b, "($S)$0 < ($S)$1", "($S)$0 < ($S)$1") \
    X(SLE,     "sle",     2, (S)a <= (S)b, "($S)$0 <= ($S)$1", "($S)$0 <= ($S)$1") \
    X(ULT,     "ult",     2, a < b, "$0 < $1", "$0 < $1") \
    X(ULE,     "ule",     2, a <= b, "$0 <= $1", "$0 <= $1")

/* F32 or F64, giving the same type. All but RSQRT round correctly, and only FMA is fused. */
#define IR_FLOAT_OPS(X) \
    X(FADD,    "fadd",    2, a + b, "$0 + $1", "$0 + $1") \
    X(FSUB,    "fsub",    2, a - b, "$0 - $1", "$0 - $1") \
    X(FMUL,    "fmul",    2, a * b, "$0 * $1", "$0 * $1") \
    X(FDIV,    "fdiv",    2, a / b, "$0 / $1", "$0 / $1") \
    X(FMA,     "fma",     3, F(fma)(a, b, c), "fma$f($0, $1, $2)", "fma($0, $1, $2)") \
    X(FNEG,    "fneg",    1, -a, "-$0", "-$0") \
    X(FABS,    "fabs",    1, F(fabs)(a), "fabs$f($0)", "fabs($0)") \
    X(FMIN,    "fmin",    2, ((b < a) | (a != a)) ? b : a, "@fmin($0, $1)", "@fmin($0, $1)") \
    X(FMAX,    "fmax",    2, ((b > a) | (a != a)) ? b : a, "@fmax($0, $1)", "@fmax($0, $1)") \
    X(COPYSIGN, "copysign", 2, F(copysign)(a, b), "copysign$f($0, $1)", "copysign($0, $1)") \
    X(SQRT,    "sqrt",    1, F(sqrt)(a), "sqrt$f($0)", "sqrt($0)") \
    X(RSQRT,   "rsqrt",   1, 1 / F(sqrt)(a), "rsqrt$f($0)", "rsqrt($0)") \
    X(FLOOR,   "floor",   1, F(floor)(a), "floor$f($0)", "floor($0)") \
    X(CEIL,    "ceil",    1, F(ceil)(a), "ceil$f($0)", "ceil($0)") \
    X(TRUNC,   "trunc",   1, F(trunc)(a), "trunc$f($0)", "trunc($0)") \
    X(RINT,    "rint",    1, F(rint)(a), "rint$f($0)", "rint($0)") \
    X(ROUND,   "round",   1, F(round)(a), "round$f($0)", "round($0)")

/* F32 or F64, giving BOOL. */
#define IR_FLOAT_TESTS(X) \
    X(FEQ,     "feq",     2, a == b, "$0 == $1", "$0 == $1") \
    X(FNE,     "fne",     2, a != b, "$0 != $1", "$0 != $1") \
    X(FLT,     "flt",     2, a < b, "$0 < $1", "$0 < $1") \
    X(FLE,     "fle",     2, a <= b, "$0 <= $1", "$0 <= $1")

/* F32 or F64, giving the same type: the C library's function of that name, which every device
 * has, to within a few ulp. Only POW is folded, since the host's result may not be the device's.
 * On the CPU it is SLEEF's, or with "mvec" glibc's where that has one, since it is much faster.
 *    id       function   operands, SLEEF's accuracy suffix for f32 and for f64 */
#define IR_LIBRARY_OPS(X) \
    X(SIN,     sin,       1, "u35", "u35") \
    X(COS,     cos,       1, "u35", "u35") \
    X(TAN,     tan,       1, "u35", "u35") \
    X(ASIN,    asin,      1, "u35", "u35") \
    X(ACOS,    acos,      1, "u35", "u35") \
    X(ATAN,    atan,      1, "u35", "u35") \
    X(ATAN2,   atan2,     2, "u35", "u35") \
    X(SINH,    sinh,      1, "u35", "u10") \
    X(COSH,    cosh,      1, "u35", "u10") \
    X(TANH,    tanh,      1, "mvec", "mvec") \
    X(ASINH,   asinh,     1, "u10", "u10") \
    X(ACOSH,   acosh,     1, "u10", "u10") \
    X(ATANH,   atanh,     1, "u10", "u10") \
    X(EXP,     exp,       1, "u10", "u10") \
    X(EXP2,    exp2,      1, "u10", "u10") \
    X(EXP10,   exp10,     1, "u10", "u10") \
    X(EXPM1,   expm1,     1, "u10", "u10") \
    X(LOG,     log,       1, "u35", "u10") \
    X(LOG2,    log2,      1, "u10", "u10") \
    X(LOG10,   log10,     1, "u10", "u10") \
    X(LOG1P,   log1p,     1, "u10", "u10") \
    X(POW,     pow,       2, "u10", "u10") \
    X(CBRT,    cbrt,      1, "u10", "u10") \
    X(HYPOT,   hypot,     2, "u05", "u05") \
    X(ERF,     erf,       1, "mvec", "mvec") \
    X(ERFC,    erfc,      1, "u15", "u15") \
    X(TGAMMA,  tgamma,    1, "u10", "u10") \
    X(LGAMMA,  lgamma,    1, "u10", "u10") \
    X(FMOD,    fmod,      2, "", "") \
    X(REMAINDER, remainder, 2, "", "") \
    X(NEXTAFTER, nextafter, 2, "", "")

/* A float becomes an integer by truncating and saturating, and NaN becomes 0. */
#define IR_SATURATE(Integer, low, high) \
    (a != a ? 0 : a <= (T)(low) ? (low) : a >= (T)(high) ? (high) : (Integer)a)

/*    id          name          from  to    meaning / CUDA C, OpenCL C */
#define IR_CONVERSIONS(X) \
    X(SEXT,       "sext",       I32,  I64,  (int32_t)a, "($T)($S)$0", "($T)($S)$0") \
    X(ZEXT,       "zext",       I32,  I64,  a, "($T)$0", "($T)$0") \
    X(WRAP,       "wrap",       I64,  I32,  a, "($T)$0", "($T)$0") \
    X(FWIDEN,     "fwiden",     F32,  F64,  a, "($T)$0", "($T)$0") \
    X(FNARROW,    "fnarrow",    F64,  F32,  a, "($T)$0", "($T)$0") \
    X(I32_TO_F32, "i32_to_f32", I32,  F32,  (int32_t)a, "($T)($S)$0", "($T)($S)$0") \
    X(I32_TO_F64, "i32_to_f64", I32,  F64,  (int32_t)a, "($T)($S)$0", "($T)($S)$0") \
    X(I64_TO_F32, "i64_to_f32", I64,  F32,  (int64_t)a, "($T)($S)$0", "($T)($S)$0") \
    X(I64_TO_F64, "i64_to_f64", I64,  F64,  (int64_t)a, "($T)($S)$0", "($T)($S)$0") \
    X(U32_TO_F32, "u32_to_f32", I32,  F32,  a, "($T)$0", "($T)$0") \
    X(U32_TO_F64, "u32_to_f64", I32,  F64,  a, "($T)$0", "($T)$0") \
    X(U64_TO_F32, "u64_to_f32", I64,  F32,  a, "($T)$0", "($T)$0") \
    X(U64_TO_F64, "u64_to_f64", I64,  F64,  a, "($T)$0", "($T)$0") \
    X(F32_TO_I32, "f32_to_i32", F32,  I32,  IR_SATURATE(int32_t, INT32_MIN, INT32_MAX), \
      "$0 == $0 ? ($T)__float2int_rz($0) : 0", "($T)convert_int_sat($0)") \
    X(F64_TO_I32, "f64_to_i32", F64,  I32,  IR_SATURATE(int32_t, INT32_MIN, INT32_MAX), \
      "$0 == $0 ? ($T)__double2int_rz($0) : 0", "($T)convert_int_sat($0)") \
    X(F32_TO_I64, "f32_to_i64", F32,  I64,  IR_SATURATE(int64_t, INT64_MIN, INT64_MAX), \
      "$0 == $0 ? ($T)__float2ll_rz($0) : 0", "($T)convert_long_sat($0)") \
    X(F64_TO_I64, "f64_to_i64", F64,  I64,  IR_SATURATE(int64_t, INT64_MIN, INT64_MAX), \
      "$0 == $0 ? ($T)__double2ll_rz($0) : 0", "($T)convert_long_sat($0)") \
    X(F32_TO_U32, "f32_to_u32", F32,  I32,  IR_SATURATE(uint32_t, 0, UINT32_MAX), \
      "$0 == $0 ? __float2uint_rz($0) : 0", "convert_uint_sat($0)") \
    X(F64_TO_U32, "f64_to_u32", F64,  I32,  IR_SATURATE(uint32_t, 0, UINT32_MAX), \
      "$0 == $0 ? __double2uint_rz($0) : 0", "convert_uint_sat($0)") \
    X(F32_TO_U64, "f32_to_u64", F32,  I64,  IR_SATURATE(uint64_t, 0, UINT64_MAX), \
      "$0 == $0 ? __float2ull_rz($0) : 0", "convert_ulong_sat($0)") \
    X(F64_TO_U64, "f64_to_u64", F64,  I64,  IR_SATURATE(uint64_t, 0, UINT64_MAX), \
      "$0 == $0 ? __double2ull_rz($0) : 0", "convert_ulong_sat($0)")

/* The same bits as another type.
 *    id          name          from  to    CUDA C, OpenCL C */
#define IR_BITCASTS(X) \
    X(F32_BITS,   "f32_bits",   F32,  I32,  "__float_as_uint($0)", "as_uint($0)") \
    X(F64_BITS,   "f64_bits",   F64,  I64,  "($T)__double_as_longlong($0)", "as_ulong($0)") \
    X(BITS_F32,   "bits_f32",   I32,  F32,  "__uint_as_float($0)", "as_float($0)") \
    X(BITS_F64,   "bits_f64",   I64,  F64,  "__longlong_as_double(($S)$0)", "as_double($0)")

/* Operations with rules of their own. build.h says what each takes and gives.
 *    id            name            traits */
#define IR_OTHER_OPS(X) \
    X(CONST,        "const",        IR_LEAF) \
    X(PARAMETER,    "parameter",    IR_LEAF) \
    X(THREAD_ID,    "thread_id",    IR_LEAF) \
    X(BLOCK_ID,     "block_id",     IR_LEAF) \
    X(BLOCK_DIM,    "block_dim",    IR_LEAF) \
    X(GRID_DIM,     "grid_dim",     IR_LEAF) \
    X(RANK,         "rank",         IR_LEAF) \
    X(LANE,         "lane",         IR_LEAF) \
    X(BASE,         "base",         IR_LEAF) \
    X(ADDRESS,      "address",      IR_LEAF) \
    X(NOT,          "not",          IR_PURE) \
    X(SELECT,       "select",       IR_PURE) \
    X(ADVANCE,      "advance",      IR_PURE) \
    X(DISTANCE,     "distance",     IR_PURE) \
    X(POINTER_BITS, "pointer_bits", IR_PURE) \
    X(BITS_POINTER, "bits_pointer", IR_PURE) \
    X(GET,          "get",          0) \
    X(SET,          "set",          0) \
    X(LOAD,         "load",         IR_ACCESS) \
    X(STORE,        "store",        IR_ACCESS | IR_EFFECT) \
    X(ATOMIC,       "atomic",       IR_ACCESS | IR_EFFECT) \
    X(BARRIER,      "barrier",      IR_EFFECT) \
    X(VOTE,         "vote",         IR_EFFECT) \
    X(SHUFFLE,      "shuffle",      IR_EFFECT | IR_WARP) \
    X(BALLOT,       "ballot",       IR_EFFECT | IR_WARP) \
    X(WARP_SYNC,    "warp_sync",    IR_EFFECT | IR_WARP) \
    X(WARP_MASK,    "warp_mask",    IR_EFFECT) \
    X(FENCE,        "fence",        IR_EFFECT) \
    X(CLOCK,        "clock",        IR_EFFECT) \
    X(CHECK,        "check",        IR_EFFECT) \
    X(PRINT,        "print",        IR_EFFECT) \
    X(BLOCK,        "block",        IR_NESTS) \
    X(LOOP,         "loop",         IR_NESTS) \
    X(IF,           "if",           IR_NESTS) \
    X(BREAK,        "break",        IR_JUMPS) \
    X(RETURN,       "return",       IR_JUMPS) \
    X(LABEL,        "label",        0) \
    X(GOTO,         "goto",         IR_JUMPS)

/* What an atomic stores, given the old value a and the operands b and c. ADD and EXCHANGE also
 * take floats, and so do MIN and MAX, which follow the element type's signedness.
 *    id         name */
#define IR_ATOMICS(X) \
    X(ADD,       "add")       /* a + b */ \
    X(MIN,       "min")       \
    X(MAX,       "max")       \
    X(AND,       "and")       \
    X(OR,        "or")        \
    X(XOR,       "xor")       \
    X(EXCHANGE,  "exchange")  /* b */ \
    X(CAS,       "cas")       /* a == b ? c : a */ \
    X(INCREMENT, "increment") /* a >= b ? 0 : a + 1, for u32 */ \
    X(DECREMENT, "decrement") /* a == 0 || a > b ? b : a - 1, for u32 */

#define AS_ENUM(id, ...) IR_##id,
typedef enum {
    IR_INTEGER_OPS(AS_ENUM) IR_INTEGER_TESTS(AS_ENUM) IR_FLOAT_OPS(AS_ENUM) IR_FLOAT_TESTS(AS_ENUM)
    IR_LIBRARY_OPS(AS_ENUM) IR_CONVERSIONS(AS_ENUM) IR_BITCASTS(AS_ENUM) IR_OTHER_OPS(AS_ENUM)
    IR_OP_COUNT
} IrOp;
#undef AS_ENUM

#define AS_ENUM(id, ...) IR_ATOMIC_##id,
typedef enum { IR_ATOMICS(AS_ENUM) IR_ATOMIC_COUNT } IrAtomic;
#undef AS_ENUM

/* clang-format on */

enum {
    IR_PURE = 1 << 0,     /* depends on its operands alone */
    IR_LEAF = 1 << 1,     /* has no operands, belongs to no list and is in scope everywhere */
    IR_EFFECT = 1 << 2,   /* must run, though its value is unused */
    IR_ACCESS = 1 << 3,   /* uses instr->access */
    IR_NESTS = 1 << 4,    /* has a body */
    IR_JUMPS = 1 << 5,    /* never reaches the next instruction */
    IR_INTEGERS = 1 << 6, /* a row of the integer tables */
    IR_FLOATS = 1 << 7,   /* a row of the float or library tables */
    IR_TESTS = 1 << 8,    /* gives BOOL */
    IR_LIBRARY = 1 << 9,
    IR_CONVERTS = 1 << 10, /* takes `from` and gives `to` */
    IR_BITCAST = 1 << 11,
    IR_WARP = 1 << 12, /* see warps.h */
};

typedef struct {
    const char *name;
    unsigned traits;
    unsigned operands; /* for all but IR_OTHER_OPS */
    IrType from, to;
} IrOpInfo;

extern const IrOpInfo ir_op_info[IR_OP_COUNT];
extern const char *const ir_atomic_names[IR_ATOMIC_COUNT];

static inline bool ir_op_has(IrOp op, unsigned traits) {
    return (ir_op_info[op].traits & traits) != 0;
}

/* The result of a table operation, other than a library one, or of NOT, on operands of `type`. */
IrScalar ir_evaluate(IrOp op, IrType type, const IrScalar operands[3]);

#endif
