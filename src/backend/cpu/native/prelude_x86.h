/* prelude_x86.h: follows prelude_masks.h, with what AVX2 and AVX-512 do in an instruction or two.
 * Each must give the bits of its `meaning` in the op table. */

/* clang-format off */
#if VECTOR_BYTES >= 32
typedef VECTOR(uint32_t, VECTOR_BYTES / 2) Narrow;

#define X86_1(Result, instruction, x) \
    ({ Result z_; __asm__(instruction " %1, %0" : "=v"(z_) : "v"(x)); z_; })
#define X86_2(Result, instruction, x, y) \
    ({ Result z_; __asm__(instruction " %2, %1, %0" : "=v"(z_) : "v"(x), "vm"(y)); z_; })
#define WIDE_1(type, instruction, x) \
    ({ __auto_type x_ = (x); \
       (type){X86_1(half_##type, instruction, x_.low), X86_1(half_##type, instruction, x_.high)}; })
#define WIDE_2(type, instruction, x, y) \
    ({ type x_ = (x), y_ = (y); \
       (type){X86_2(half_##type, instruction, x_.low, y_.low), \
              X86_2(half_##type, instruction, x_.high, y_.high)}; })

#if VECTOR_BYTES == 64
#define ROUNDING "vrndscale"
#define EXTRACT "vextracti32x8 $1,"
#define INSERT "vinserti32x8 $1, %2, %g1, %0"
#define FUSED(Type, suffix, x, y, z) ((Type)__builtin_ia32_vfmadd##suffix##512_mask(x, y, z, -1, 4))
#define SMIN_I64(x, y) WIDE_2(I64, "vpminsq", x, y)
#define SMAX_I64(x, y) WIDE_2(I64, "vpmaxsq", x, y)
#define CLZ_I32(x) X86_1(I32, "vplzcntd", x)
#define CLZ_I64(x) WIDE_1(I64, "vplzcntq", x)
#define U32_TO_F32_I32(x) X86_1(F32, "vcvtudq2ps", x)
#define I64_TO_F64_I64(x) WIDE_1(F64, "vcvtqq2pd", x)
#define U64_TO_F64_I64(x) WIDE_1(F64, "vcvtuqq2pd", x)
#define I64_TO_F32_I64(x) ((F32)NARROWED("vcvtqq2ps", x))
#else
#define ROUNDING "vround"
#define EXTRACT "vextracti128 $1,"
#define INSERT "vinserti128 $1, %2, %t1, %0"
#define FUSED(Type, suffix, x, y, z) ((Type)__builtin_ia32_vfmadd##suffix##256(x, y, z))
#define U32_TO_F32_I32(x) \
    ({ I32 u_ = (x); FMA_F32(I32_TO_F32_I32(u_ >> 16), splat_F32(65536), I32_TO_F32_I32(u_ & 65535)); })
#endif

INLINE Narrow lower_lanes(I32 x) { return (Narrow){LOW_LANES(STRIDED, x, 1)}; }
INLINE I32 join_lanes(Narrow low, Narrow high) {
    I32 whole;
    __asm__(INSERT : "=v"(whole) : "v"(low), "v"(high));
    return whole;
}
#define WIDENED(type, instruction, x) \
    ({ I32 x_ = (I32)(x); \
       Narrow upper_ = X86_1(Narrow, EXTRACT, x_); \
       (type){X86_1(half_##type, instruction, lower_lanes(x_)), X86_1(half_##type, instruction, upper_)}; })
#define NARROWED(instruction, x) \
    ({ __auto_type x_ = (x); \
       join_lanes(X86_1(Narrow, instruction, x_.low), X86_1(Narrow, instruction, x_.high)); })

#define SMIN_I32(x, y) X86_2(I32, "vpminsd", x, y)
#define SMAX_I32(x, y) X86_2(I32, "vpmaxsd", x, y)
#define UMIN_I32(x, y) X86_2(I32, "vpminud", x, y)
#define UMAX_I32(x, y) X86_2(I32, "vpmaxud", x, y)
#define FMA_F32(x, y, z) FUSED(F32, ps, x, y, z)
#define FMA_F64(x, y, z) \
    ({ F64 x_ = (x), y_ = (y), z_ = (z); \
       (F64){FUSED(half_F64, pd, x_.low, y_.low, z_.low), FUSED(half_F64, pd, x_.high, y_.high, z_.high)}; })
#define SQRT_F32(x) X86_1(F32, "vsqrtps", x)
#define SQRT_F64(x) WIDE_1(F64, "vsqrtpd", x)
#if VECTOR_BYTES == 64
INLINE F32 estimate_roots(F32 x) { /* as the interpreter's does */
    F32 y = X86_1(F32, "vrsqrt14ps", x), error = FMA_F32(x * y, y, splat_F32(-1));
    return (F32)__builtin_ia32_vfmaddps512_mask3(y * -0.5F, error, y, FEQ_F32(error, error), 4);
}
#define RSQRT_F32 estimate_roots
#define s_RSQRT_F32(x) estimate_roots(splat_F32(x))[0]
#else
#define RSQRT_F32(x) (1 / SQRT_F32(x))
#endif
#define RSQRT_F64(x) ({ F64 root_ = SQRT_F64(x); (F64){1 / root_.low, 1 / root_.high}; })
#define RINT_F32(x) X86_1(F32, ROUNDING "ps $8,", x)
#define FLOOR_F32(x) X86_1(F32, ROUNDING "ps $9,", x)
#define CEIL_F32(x) X86_1(F32, ROUNDING "ps $10,", x)
#define TRUNC_F32(x) X86_1(F32, ROUNDING "ps $11,", x)
#define RINT_F64(x) WIDE_1(F64, ROUNDING "pd $8,", x)
#define FLOOR_F64(x) WIDE_1(F64, ROUNDING "pd $9,", x)
#define CEIL_F64(x) WIDE_1(F64, ROUNDING "pd $10,", x)
#define TRUNC_F64(x) WIDE_1(F64, ROUNDING "pd $11,", x)
#define FWIDEN_F32(x) WIDENED(F64, "vcvtps2pd", x)
#define FNARROW_F64(x) ((F32)NARROWED("vcvtpd2ps", x))
#define I32_TO_F64_I32(x) WIDENED(F64, "vcvtdq2pd", x)
#define truncated(x) NARROWED("vcvttpd2dq", x)

#define EXTENDED(instruction, Element, at) \
    ({ I32 z_; __asm__(instruction " %1, %0" : "=v"(z_) : "m"(*(const Element(*)[LANES])(at))); z_; })
#define get_run_int8_t(at) EXTENDED("vpmovsxbd", int8_t, at)
#define get_run_uint8_t(at) EXTENDED("vpmovzxbd", uint8_t, at)
#define get_run_int16_t(at) EXTENDED("vpmovsxwd", int16_t, at)
#define get_run_uint16_t(at) EXTENDED("vpmovzxwd", uint16_t, at)
#else
#define get_run_int8_t(at) MAKE_I32(STRIDED, at, 1)
#define get_run_uint8_t get_run_int8_t
#define get_run_int16_t get_run_int8_t
#define get_run_uint16_t get_run_int8_t
#define I32_TO_F64_I32(x) ({ Signed32 x_ = (Signed32)(x); MAKE_F64(STRIDED, x_, 1); })
#define truncated(x) \
    ({ F64 x_ = (x); (I32)(Signed32){(int)x_.low[0], (int)x_.low[1], (int)x_.high[0], (int)x_.high[1]}; })
#endif
/* clang-format on */
