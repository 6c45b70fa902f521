/* prelude_masks.h: follows prelude.h. A vector's BOOL is a mask register with AVX-512, and
 * elsewhere a vector whose lanes are all ones or zero. */

/* clang-format off */
#define all(x) (bits(x) == (1U << LANES) - 1)

#if VECTOR_BYTES == 64
typedef uint16_t BOOL;

#define ON_MASKS(instruction, x, y) \
    ({ BOOL z_; __asm__(instruction " %2, %1, %0" : "=k"(z_) : "k"((BOOL)(x)), "k"((BOOL)(y))); z_; })
#define AND_BOOL(x, y) ON_MASKS("kandw", x, y)
#define OR_BOOL(x, y) ON_MASKS("korw", x, y)
#define XOR_BOOL(x, y) ON_MASKS("kxorw", x, y)
#define without(x, y) ON_MASKS("kandnw", y, x)
INLINE BOOL NOT_BOOL(BOOL x) { __asm__("knotw %1, %0" : "=k"(x) : "k"(x)); return x; }
INLINE int any(BOOL x) { int is; __asm__("kortestw %1, %1" : "=@ccnz"(is) : "k"(x)); return is; }
#define bits(x) ((uint64_t)(x))
#define splat_BOOL(x) ((BOOL)-(x))
#define load_BOOL(at, lane) (((const BOOL *)(at))[(lane) / LANES])
#define store_BOOL(at, lane, x) (((BOOL *)(at))[(lane) / LANES] = (x))

INLINE BOOL high_half(BOOL x) { __asm__("kshiftrw $8, %1, %0" : "=k"(x) : "k"(x)); return x; }
#define BLEND(instruction, on, x, y) \
    ({ __typeof__(x) z_; \
       __asm__(instruction " %2, %1, %0%{%3%}" : "=v"(z_) : "v"(y), "vm"(x), "Yk"((BOOL)(on))); z_; })
INLINE I32 SELECT_I32(BOOL on, I32 x, I32 y) { return BLEND("vpblendmd", on, x, y); }
INLINE I64 SELECT_I64(BOOL on, I64 x, I64 y) {
    return (I64){BLEND("vpblendmq", on, x.low, y.low), BLEND("vpblendmq", high_half(on), x.high, y.high)};
}

#define COMPARE(instruction, x, y) \
    ({ BOOL z_; __asm__(instruction " %2, %1, %0" : "=k"(z_) : "v"(x), "vm"(y)); z_; })
#define COMPARE_WIDE(instruction, x, y) \
    ({ __typeof__(x) x_ = (x), y_ = (y); \
       BOOL low_ = COMPARE(instruction, x_.low, y_.low), high_ = COMPARE(instruction, x_.high, y_.high); \
       ON_MASKS("kunpckbw", high_, low_); })
#define lanes_with(x, wanted_bits) COMPARE("vptestmd", x, wanted_bits)
#define lanes_of(on) ((BOOL)(on))
#define EQ_I32(x, y) COMPARE("vpcmpeqd", x, y)
#define NE_I32(x, y) COMPARE("vpcmpneqd", x, y)
#define SLT_I32(x, y) COMPARE("vpcmpltd", x, y)
#define SLE_I32(x, y) COMPARE("vpcmpled", x, y)
#define ULT_I32(x, y) COMPARE("vpcmpltud", x, y)
#define ULE_I32(x, y) COMPARE("vpcmpleud", x, y)
#define EQ_I64(x, y) COMPARE_WIDE("vpcmpeqq", x, y)
#define NE_I64(x, y) COMPARE_WIDE("vpcmpneqq", x, y)
#define SLT_I64(x, y) COMPARE_WIDE("vpcmpltq", x, y)
#define SLE_I64(x, y) COMPARE_WIDE("vpcmpleq", x, y)
#define ULT_I64(x, y) COMPARE_WIDE("vpcmpltuq", x, y)
#define ULE_I64(x, y) COMPARE_WIDE("vpcmpleuq", x, y)
#define FEQ_F32(x, y) COMPARE("vcmpeqps", x, y)
#define FNE_F32(x, y) COMPARE("vcmpneqps", x, y)
#define FLT_F32(x, y) COMPARE("vcmpltps", x, y)
#define FLE_F32(x, y) COMPARE("vcmpleps", x, y)
#define FEQ_F64(x, y) COMPARE_WIDE("vcmpeqpd", x, y)
#define FNE_F64(x, y) COMPARE_WIDE("vcmpneqpd", x, y)
#define FLT_F64(x, y) COMPARE_WIDE("vcmpltpd", x, y)
#define FLE_F64(x, y) COMPARE_WIDE("vcmplepd", x, y)

#define PUT(instruction, Element, count, at, on, x) \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(*(Element(*)[count])(at)) : "v"(x), "Yk"((BOOL)(on)))
INLINE void put_run_8(void *at, BOOL on, I32 x) { PUT("vpmovdb", uint8_t, 16, at, on, x); }
INLINE void put_run_16(void *at, BOOL on, I32 x) { PUT("vpmovdw", uint16_t, 16, at, on, x); }
INLINE void put_run_32(void *at, BOOL on, I32 x) { PUT("vmovdqu32", uint32_t, 16, at, on, x); }
INLINE void put_run_64(void *at, BOOL on, I64 x) {
    PUT("vmovdqu64", uint64_t, 8, at, on, x.low);
    PUT("vmovdqu64", uint64_t, 8, (uint64_t *)at + 8, high_half(on), x.high);
}
#else
typedef I32 BOOL;

#define AND_BOOL(x, y) ((x) & (y))
#define OR_BOOL(x, y) ((x) | (y))
#define XOR_BOOL(x, y) ((x) ^ (y))
#define NOT_BOOL(x) (~(x))
#define without(x, y) ((x) & ~(y))
#define splat_BOOL(x) splat_I32(-(x))
#define BIT(i, unused) (1U << (i))
#if VECTOR_BYTES == 32
#define bits(x) ((uint64_t)(unsigned)__builtin_ia32_movmskps256((F32)(x)))
#elif defined __x86_64__
#define bits(x) ((uint64_t)(unsigned)__builtin_ia32_movmskps((F32)(x)))
#else
INLINE uint64_t bits(BOOL x) { x &= MAKE_I32(BIT, 0); return x[0] | x[1] | x[2] | x[3]; }
#endif
#define any(x) (bits(x) != 0)
INLINE BOOL lanes_with(I32 x, I32 wanted_bit) { return (BOOL)((x & wanted_bit) == wanted_bit); }
#define lanes_of(on) lanes_with(splat_I32(on), MAKE_I32(BIT, 0))
#define load_BOOL(at, lane) lanes_of(((const uint8_t *)(at))[(lane) / 8] >> (lane) % 8)
#define store_BOOL(at, lane, x) store_bits(at, lane, LANES, (unsigned)bits(x))

INLINE I32 SELECT_I32(BOOL on, I32 x, I32 y) {
#if VECTOR_BYTES == 32
    return (I32)__builtin_ia32_blendvps256((F32)y, (F32)x, (F32)on);
#else
    return (x & on) | (y & ~on);
#endif
}
INLINE I64 SELECT_I64(BOOL on, I64 x, I64 y) {
    I64 wide = join_halves(on, on);
    return (I64){(half_I64)SELECT_I32((I32)wide.low, (I32)x.low, (I32)y.low),
                 (half_I64)SELECT_I32((I32)wide.high, (I32)x.high, (I32)y.high)};
}

#define DEFINE_PUT(size, type, whole) \
    static __attribute__((noinline, unused)) void put_some_##size(uint##size##_t *at, uint64_t on, \
                                                                  const s_##type *values) { \
        for (; on; on &= on - 1) \
            at[__builtin_ctzll(on)] = (uint##size##_t)values[__builtin_ctzll(on)]; \
    } \
    INLINE void put_run_##size(void *at, BOOL on, type x) { \
        typedef VECTOR(uint##size##_t, LANES * size / 8) Elements; \
        s_##type values[LANES]; \
        if (LIKELY(all(on))) { \
            whole; \
        } else if (any(on)) { \
            store_##type(values, 0, x); \
            put_some_##size(at, bits(on), values); \
        } \
    }
DEFINE_PUT(8, I32, UNALIGNED(Elements, at) = __builtin_convertvector(x, Elements))
DEFINE_PUT(16, I32, UNALIGNED(Elements, at) = __builtin_convertvector(x, Elements))
#if VECTOR_BYTES == 32
INLINE void put_run_32(void *at, BOOL on, I32 x) {
    if (LIKELY(all(on)))
        store_I32(at, 0, x);
    else
        __asm__("vpmaskmovd %1, %2, %0" : "+m"(*(uint32_t(*)[LANES])at) : "x"(x), "x"(on));
}
#else
DEFINE_PUT(32, I32, store_I32(at, 0, x))
#endif
DEFINE_PUT(64, I64, store_I64(at, 0, x))
#endif

#define SELECT_F32(on, x, y) ((F32)SELECT_I32(on, (I32)(x), (I32)(y)))
#define SELECT_F64(on, x, y) BITS_F64_I64(SELECT_I64(on, F64_BITS_F64(x), F64_BITS_F64(y)))
#define SELECT_BOOL(on, x, y) OR_BOOL(AND_BOOL(on, x), without(y, on))
#define s_SELECT_BOOL(on, x, y) ((on) ? (x) : (y))
/* clang-format on */
