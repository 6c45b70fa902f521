/* prelude.h: the start of every kernel's C source. It is embedded as text, and built by the user's
 * compiler with VECTOR_BYTES and LANES defined. It includes nothing, because <immintrin.h> alone
 * takes longer to compile than a kernel; x86 instructions are written as assembly instead.
 *
 * Each operation is named OP_TYPE for a vector of LANES lanes, and s_OP_TYPE for one lane. One that
 * is not a macro here is made from its `meaning` in the op table, by one of the DEFINE_ macros. */

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;

#define INLINE static inline __attribute__((always_inline, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define VECTOR(Element, bytes) __typeof__(Element __attribute__((vector_size(bytes))))
#define F(function) _Generic((T)0, float : __builtin_##function##f, default : __builtin_##function)

/* A 64-bit type takes two hardware vectors, its halves. */
typedef uint32_t s_I32, I32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t s_I64, half_I64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float s_F32, F32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double s_F64, half_F64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Signed32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t Signed64 __attribute__((vector_size(VECTOR_BYTES)));
typedef struct {
    half_I64 low, high;
} I64;
typedef struct {
    half_F64 low, high;
} F64;
typedef uint32_t s_BOOL;

/* clang-format off */
#if LANES == 16
#define LOW_LANES(X, ...) \
    X(0, __VA_ARGS__), X(1, __VA_ARGS__), X(2, __VA_ARGS__), X(3, __VA_ARGS__), \
    X(4, __VA_ARGS__), X(5, __VA_ARGS__), X(6, __VA_ARGS__), X(7, __VA_ARGS__)
#define HIGH_LANES(X, ...) \
    X(8, __VA_ARGS__), X(9, __VA_ARGS__), X(10, __VA_ARGS__), X(11, __VA_ARGS__), \
    X(12, __VA_ARGS__), X(13, __VA_ARGS__), X(14, __VA_ARGS__), X(15, __VA_ARGS__)
#elif LANES == 8
#define LOW_LANES(X, ...) X(0, __VA_ARGS__), X(1, __VA_ARGS__), X(2, __VA_ARGS__), X(3, __VA_ARGS__)
#define HIGH_LANES(X, ...) X(4, __VA_ARGS__), X(5, __VA_ARGS__), X(6, __VA_ARGS__), X(7, __VA_ARGS__)
#else
#define LOW_LANES(X, ...) X(0, __VA_ARGS__), X(1, __VA_ARGS__)
#define HIGH_LANES(X, ...) X(2, __VA_ARGS__), X(3, __VA_ARGS__)
#endif
#define ALL_LANES(...) LOW_LANES(__VA_ARGS__), HIGH_LANES(__VA_ARGS__)

/* A value whose lane i is X(i, ...). */
#define MAKE_I32(...) ((I32){ALL_LANES(__VA_ARGS__)})
#define MAKE_F32(...) ((F32){ALL_LANES(__VA_ARGS__)})
#define MAKE_I64(...) ((I64){{LOW_LANES(__VA_ARGS__)}, {HIGH_LANES(__VA_ARGS__)}})
#define MAKE_F64(...) ((F64){{LOW_LANES(__VA_ARGS__)}, {HIGH_LANES(__VA_ARGS__)}})
#define SAME(i, value) (value)
#define COUNTING(i, first) ((first) + (i))
#define STRIDED(i, elements, stride) (elements)[(i) * (int64_t)(stride)]
#define INDEXED(i, elements, indices, scale) (elements)[(uint64_t)(indices)[i] * (scale)]

#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (I32){__VA_ARGS__})
#endif

#define UNALIGNED(Type, address) \
    (((struct __attribute__((packed, may_alias)) { Type value; } *)(address))->value)

#define DEFINE_TYPE(type) \
    INLINE type splat_##type(s_##type x) { return MAKE_##type(SAME, x); } \
    INLINE s_##type s_splat_##type(s_##type x) { return x; } \
    INLINE s_##type s_load_##type(const char *at, uint64_t lane) { \
        return ((const s_##type *)at)[lane]; \
    } \
    INLINE void s_store_##type(char *at, uint64_t lane, s_##type x) { ((s_##type *)at)[lane] = x; } \
    INLINE s_##type s_SELECT_##type(s_BOOL on, s_##type x, s_##type y) { return on ? x : y; }
#define DEFINE_NARROW(type) \
    DEFINE_TYPE(type) \
    INLINE type load_##type(const void *at, uint64_t lane) { \
        return UNALIGNED(type, (const s_##type *)at + lane); \
    } \
    INLINE void store_##type(void *at, uint64_t lane, type x) { \
        UNALIGNED(type, (s_##type *)at + lane) = x; \
    }
#define DEFINE_WIDE(type) \
    DEFINE_TYPE(type) \
    INLINE type load_##type(const void *at, uint64_t lane) { \
        const s_##type *first = (const s_##type *)at + lane; \
        return (type){UNALIGNED(half_##type, first), UNALIGNED(half_##type, first + LANES / 2)}; \
    } \
    INLINE void store_##type(void *at, uint64_t lane, type x) { \
        UNALIGNED(half_##type, (s_##type *)at + lane) = x.low; \
        UNALIGNED(half_##type, (s_##type *)at + lane + LANES / 2) = x.high; \
    }
DEFINE_NARROW(I32) DEFINE_NARROW(F32) DEFINE_WIDE(I64) DEFINE_WIDE(F64)

/* Bitcasts. */
#define DEFINE_BITCAST(name, from, to, vector) \
    INLINE to name##_##from(from x) { return vector; } \
    INLINE s_##to s_##name##_##from(s_##from x) { \
        return (union { s_##from before; s_##to after; }){x}.after; \
    }
DEFINE_BITCAST(F32_BITS, F32, I32, (I32)x)
DEFINE_BITCAST(BITS_F32, I32, F32, (F32)x)
DEFINE_BITCAST(F64_BITS, F64, I64, ((I64){(half_I64)x.low, (half_I64)x.high}))
DEFINE_BITCAST(BITS_F64, I64, F64, ((F64){(half_F64)x.low, (half_F64)x.high}))

/* Operations from their meanings. OPERANDS_n(X, ...) names the operands. */
#define OPERANDS_1(X, ...) X(a, __VA_ARGS__)
#define OPERANDS_2(X, ...) X(a, __VA_ARGS__), X(b, __VA_ARGS__)
#define OPERANDS_3(X, ...) X(a, __VA_ARGS__), X(b, __VA_ARGS__), X(c, __VA_ARGS__)
#define DECLARED(name, Type) Type name
#define FIELD(name, field) name.field
#define ELEMENT(name, type, i) ((const s_##type *)&name)[i]
#define SCALAR_I32 typedef s_I32 T; typedef int32_t S; typedef uint64_t WIDE_T; typedef int64_t WIDE_S
#define SCALAR_I64 typedef s_I64 T; typedef int64_t S; typedef __uint128_t WIDE_T; typedef __int128_t WIDE_S
#define SCALAR_F32 typedef float T
#define SCALAR_F64 typedef double T

#define DEFINE_SCALAR(op, type, result, count, ...) \
    INLINE s_##result s_##op##_##type(OPERANDS_##count(DECLARED, s_##type)) { \
        SCALAR_##type; \
        enum { BITS = 8 * sizeof(T) }; \
        return (s_##result)(__VA_ARGS__); \
    }

/* For a meaning that holds for single lanes only. */
#define DEFINE_LANEWISE(op, type, result, count, ...) \
    INLINE result op##_##type(OPERANDS_##count(DECLARED, type)) { \
        result lanes; \
        _Pragma("omp simd") for (int i = 0; i < LANES; i++) \
            ((s_##result *)&lanes)[i] = s_##op##_##type(OPERANDS_##count(ELEMENT, type, i)); \
        return lanes; \
    }

/* For one that C's vector extensions understand. */
#define DEFINE_ON(name, Type, Result, Signed, bits, count, ...) \
    INLINE Result name(OPERANDS_##count(DECLARED, Type)) { \
        typedef Type T; \
        typedef Signed S; \
        enum { BITS = bits }; \
        return (Result)(__VA_ARGS__); \
    }
#define DEFINE_WHOLE_32(op, type, result, ...) DEFINE_ON(op##_##type, type, result, Signed32, 32, __VA_ARGS__)
#define DEFINE_WHOLE_64(op, type, result, count, ...) \
    DEFINE_ON(half_##op##_##type, half_##type, half_##type, Signed64, 64, count, __VA_ARGS__) \
    INLINE type op##_##type(OPERANDS_##count(DECLARED, type)) { \
        return (type){half_##op##_##type(OPERANDS_##count(FIELD, low)), \
                      half_##op##_##type(OPERANDS_##count(FIELD, high))}; \
    }
#define DEFINE_TEST_32 DEFINE_WHOLE_32
#define DEFINE_TEST_64(op, type, result, count, ...) \
    DEFINE_ON(half_##op##_##type, half_##type, I32, Signed64, 64, count, __VA_ARGS__) \
    INLINE BOOL op##_##type(type a, type b) { \
        return low_halves(half_##op##_##type(a.low, b.low), half_##op##_##type(a.high, b.high)); \
    }

#define TWICE(i, offset) (2 * (i) + (offset))
#define PAIRED(i, first) (first) + (i), LANES + (first) + (i)
INLINE I32 low_halves(I32 x, I32 y) { return SHUFFLE(x, y, ALL_LANES(TWICE, 0)); }
INLINE I64 join_halves(I32 low, I32 high) {
    return (I64){(half_I64)SHUFFLE(low, high, LOW_LANES(PAIRED, 0)),
                 (half_I64)SHUFFLE(low, high, HIGH_LANES(PAIRED, 0))};
}
#define WRAP_I64(x) ({ I64 x_ = (x); low_halves((I32)x_.low, (I32)x_.high); })
#define ZEXT_I32(x) join_halves(x, (I32){0})
#define SEXT_I32(x) ({ I32 x_ = (x); join_halves(x_, (I32)((Signed32)x_ >> 31)); })
#define I32_TO_F32_I32(x) __builtin_convertvector((Signed32)(x), F32)
#define FABS_F32(x) ((F32)((I32)(x) & 0x7FFFFFFF))
#define COPYSIGN_F32(x, y) ((F32)(((I32)(x) & 0x7FFFFFFF) | ((I32)(y) & 0x80000000)))

/* One lane's masks. */
#define s_AND_BOOL(x, y) ((x) & (y))
#define s_OR_BOOL(x, y) ((x) | (y))
#define s_XOR_BOOL(x, y) ((x) ^ (y))
#define s_NOT_BOOL(x) ((x) ^ 1)
#define s_without(x, y) ((x) & ~(y))
#define s_any(x) (x)
#define s_bits(x) ((uint64_t)(x))
#define s_splat_BOOL(x) (x)
#define s_load_BOOL(at, lane) (((const uint8_t *)(at))[(lane) / 8] >> (lane) % 8 & 1)
INLINE void store_bits(char *at, uint64_t lane, unsigned count, unsigned on) {
    uint8_t *byte = (uint8_t *)at + lane / 8;
    *byte = (uint8_t)((*byte & ~(((1U << count) - 1) << lane % 8)) | on << lane % 8);
}
#define s_store_BOOL(at, lane, x) store_bits(at, lane, 1, x)
/* clang-format on */
