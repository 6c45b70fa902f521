/* prelude_steps.h: follows prelude_x86.h, with operations that are built from the earlier ones. */

/* clang-format off */
/* These follow from others. */
#define FABS_F64(x) \
    ({ I64 raw_ = F64_BITS_F64(x); BITS_F64_I64((I64){raw_.low << 1 >> 1, raw_.high << 1 >> 1}); })
#if VECTOR_BYTES >= 32
#define EXTREME(instruction, x, y) \
    ({ F32 a_ = (x), b_ = (y); SELECT_F32(FNE_F32(a_, a_), b_, X86_2(F32, instruction, b_, a_)); })
#define FMIN_F32(x, y) EXTREME("vminps", x, y)
#define FMAX_F32(x, y) EXTREME("vmaxps", x, y)
#else
#define FMIN_F32(x, y) PICK(F32, FLT_F32(b_, a_), x, y)
#define FMAX_F32(x, y) PICK(F32, FLT_F32(a_, b_), x, y)
#endif
#define FMIN_F64(x, y) PICK(F64, FLT_F64(b_, a_), x, y)
#define FMAX_F64(x, y) PICK(F64, FLT_F64(a_, b_), x, y)
#define PICK(type, takes_second, x, y) \
    ({ type a_ = (x), b_ = (y); SELECT_##type(OR_BOOL(takes_second, FNE_##type(a_, a_)), b_, a_); })
#if VECTOR_BYTES >= 32
#define F32_TO_I32_F32(x) \
    ({ F32 a_ = (x); \
       I32 whole_ = SELECT_I32(FNE_F32(a_, a_), (I32){0}, X86_1(I32, "vcvttps2dq", a_)); \
       SELECT_I32(FLE_F32(splat_F32(0x1p31F), a_), splat_I32(0x7FFFFFFF), whole_); })
#else
#define F32_TO_I32_F32(x) \
    ({ F32 a_ = (x); \
       BOOL high_ = FLE_F32(splat_F32(0x1p31F), a_), usual_ = FLT_F32(FABS_F32(a_), splat_F32(0x1p31F)); \
       I32 whole_ = (I32)__builtin_convertvector(SELECT_F32(usual_, a_, (F32){0}), Signed32); \
       whole_ = SELECT_I32(FLE_F32(a_, splat_F32(-0x1p31F)), splat_I32(0x80000000), whole_); \
       SELECT_I32(high_, splat_I32(0x7FFFFFFF), whole_); })
#endif

#if VECTOR_BYTES >= 32
#define NIBBLE_BITS(i, unused) (0x02010100 + (((i) & 1) + ((i) >> 1 & 1)) * 0x01010101)
INLINE I32 bits_in_bytes(I32 x) {
    I32 table = MAKE_I32(NIBBLE_BITS, 0);
    return X86_2(I32, "vpshufb", table, x & 0x0F0F0F0F) + X86_2(I32, "vpshufb", table, x >> 4 & 0x0F0F0F0F);
}
#define POPCOUNT_I32(x) (bits_in_bytes(x) * 0x01010101 >> 24)
#define BITS_IN_HALF(x) X86_2(half_I64, "vpsadbw", bits_in_bytes((I32)(x)), (I32){0})
#define POPCOUNT_I64(x) ({ I64 x_ = (x); (I64){BITS_IN_HALF(x_.low), BITS_IN_HALF(x_.high)}; })
#endif

#if VECTOR_BYTES == 32
/* AVX2 cannot convert 64-bit integers, so they pass through the low bits of doubles. */
INLINE half_F64 from_halves(half_I64 x, uint64_t sign) {
    half_F64 high = (half_F64)((x ^ sign) >> 32 | 0x4530000000000000);
    return high - (0x1p84 + 0x1p52 + (double)sign) + (half_F64)((x & 0xFFFFFFFF) | 0x4330000000000000);
}
#define FROM_HALVES(x, sign) ({ I64 x_ = (x); (F64){from_halves(x_.low, sign), from_halves(x_.high, sign)}; })
#define I64_TO_F64_I64(x) FROM_HALVES(x, 1UL << 63)
#define U64_TO_F64_I64(x) FROM_HALVES(x, 0)
#define WHOLE_PART(x) ((half_I64)((x) + 0x1.8p52) - 0x4338000000000000)
#define F64_TO_I64_F64(x) \
    ({ F64 whole_ = TRUNC_F64(x); \
       I64 integers_ = {WHOLE_PART(whole_.low), WHOLE_PART(whole_.high)}; \
       if (UNLIKELY(!all(FLT_F64(FABS_F64(whole_), splat_F64(0x1p51))))) \
           for (int i_ = 0; i_ < LANES; i_++) \
               ((s_I64 *)&integers_)[i_] = s_F64_TO_I64_F64(((s_F64 *)&whole_)[i_]); \
       integers_; })
#endif

/* Division of 32-bit integers, as the interpreter does it: by doubles. */
INLINE F64 as_doubles(I32 x, int is_signed) {
    F64 wide = I32_TO_F64_I32(is_signed ? x : x ^ 0x80000000);
    return is_signed ? wide : (F64){wide.low + 0x1p31, wide.high + 0x1p31};
}
INLINE I32 quotient(I32 x, I32 y, int is_signed) {
    F64 top = as_doubles(x, is_signed), bottom = as_doubles(y, is_signed);
    return truncated(((F64){top.low / bottom.low, top.high / bottom.high}));
}
INLINE I32 quotient_by_one(I32 x, s_I32 y, int is_signed) {
    double reciprocal = (1 + 0x1p-40) / (is_signed ? (double)(int32_t)y : (double)y);
    F64 top = as_doubles(x, is_signed);
    return truncated(((F64){top.low * reciprocal, top.high * reciprocal}));
}

/* Division of 64-bit integers below 2^50. Adding 2^52 rounds a double and puts it in the low bits. */
INLINE I64 too_large_to_divide(I64 x, I64 y) {
    return (I64){(x.low | (y.low - 1)) >> 50, (x.high | (y.high - 1)) >> 50};
}
INLINE half_I64 divide_half(half_I64 x, half_I64 y, int is_quotient) {
    const uint64_t bias = 0x4330000000000000;
    half_F64 top = (half_F64)(x | bias) - 0x1p52, bottom = (half_F64)(y | bias) - 0x1p52;
    half_F64 nearest = top * (1 / bottom) + 0x1p52, left = top - (nearest - 0x1p52) * bottom;
    half_I64 is_over = (half_I64)left >> 63;
    return is_quotient ? (half_I64)nearest - bias - is_over
                       : (half_I64)(left + (half_F64)((half_I64)bottom & -is_over) + 0x1p52) - bias;
}
INLINE I64 divide_small(I64 x, I64 y, int is_quotient) {
    return (I64){divide_half(x.low, y.low, is_quotient), divide_half(x.high, y.high, is_quotient)};
}
#define BY_HALVES(Type, x, operator, y) \
    ({ I64 x_ = (x); (I64){(half_I64)((Type)x_.low operator y), (half_I64)((Type)x_.high operator y)}; })

/* Without the instruction, the built-in would call libgcc, which is not linked. */
INLINE int count_bits(uint64_t x) {
#ifdef __POPCNT__
    return __builtin_popcountll(x);
#else
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return (int)(((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
#endif
}
#define __builtin_popcountll count_bits /* for the meaning of POPCOUNT */

#define CALL(Type, function, count, x, y) \
    ((count) == 1 ? ((Type(*)(Type))(function))(x) : ((Type(*)(Type, Type))(function))(x, y))
#define CALL_F32(...) CALL(F32, __VA_ARGS__)
#define CALL_F64(function, count, x, y) \
    ((F64){CALL(half_F64, function, count, (x).low, (y).low), \
           CALL(half_F64, function, count, (x).high, (y).high)})

typedef struct NativeCall {
    _Bool (*interpret)(struct NativeCall *, uint64_t, uint64_t, uint64_t, const uint64_t *, uint64_t);
    const char *ops;
    _Bool has_faulted;
} NativeCall;
/* clang-format on */
