/* prelude_cuda.c: the built-in functions of CUDA C. */
#include "front/c/builtin/prelude.h"

/* clang-format off */
const PreludeRow prelude_cuda[] = {
    {NOT_GENERIC, "void __syncthreads() { __barrier(); }"},
    {NOT_GENERIC, "int __syncthreads_count(int holds) { return __vote(holds); }"},
    {NOT_GENERIC, "int __syncthreads_and(int holds) { return __vote(!holds) == 0; }"},
    {NOT_GENERIC, "int __syncthreads_or(int holds) { return __vote(holds) != 0; }"},
    {NOT_GENERIC, "void __threadfence() { __fence(); }"},
    {NOT_GENERIC, "void __trap() { assert(!\"__trap() was called\"); }"},
    {NOT_GENERIC, "long clock() { return __clock(); }"},
    {NOT_GENERIC, "long long clock64() { return __clock(); }"},
    {NOT_GENERIC, "void __nanosleep(uint nanoseconds) {}"},

    {WORDS | FLOATS, "T atomicAdd(T *p, T value) { return __atomic_add(p, value); }"},
    {WORDS, "T atomicSub(T *p, T value) { return __atomic_add(p, -value); }"},
    {WORDS | FLOATS, "T atomicExch(T *p, T value) { return __atomic_exchange(p, value); }"},
    {WORDS | FLOATS, "T atomicMin(T *p, T value) { return __atomic_min(p, value); }"},
    {WORDS | FLOATS, "T atomicMax(T *p, T value) { return __atomic_max(p, value); }"},
    {WORDS, "T atomicAnd(T *p, T value) { return __atomic_and(p, value); }"},
    {WORDS, "T atomicOr(T *p, T value) { return __atomic_or(p, value); }"},
    {WORDS, "T atomicXor(T *p, T value) { return __atomic_xor(p, value); }"},
    {WORDS, "T atomicCAS(T *p, T expected, T value) { return __atomic_cas(p, expected, value); }"},
    {NOT_GENERIC, "ushort atomicCAS(ushort *p, ushort expected, ushort value) {"
                  "  uint is_high = (size_t)p / 2 % 2, shift = 16 * is_high;"
                  "  uint *word = (uint *)(p - is_high), found = __atomic_or(word, 0);"
                  "  for (uint seen = ~found; found != seen && (ushort)(found >> shift) == expected;) {"
                  "    seen = found;"
                  "    found = __atomic_cas(word, seen, seen ^ (expected ^ value) << shift); }"
                  "  return found >> shift; }"},
    {NOT_GENERIC, "uint atomicInc(uint *p, uint limit) { return __atomic_increment(p, limit); }"},
    {NOT_GENERIC, "uint atomicDec(uint *p, uint limit) { return __atomic_decrement(p, limit); }"},

    {NUMBERS, "T __nv_atomic_load_n(const T *p) { return *(const volatile T *)p; }"},
    {WORDS | FLOATS, "void __nv_atomic_store_n(T *p, T value) { __atomic_exchange(p, value); }"},
    {WORDS | FLOATS, "T __nv_atomic_fetch_add(T *p, T value) { return __atomic_add(p, value); }"},

    {NOT_GENERIC, "void *__builtin_assume_aligned(const void *p, size_t alignment) {"
                  "  return (void *)p; }"},
    {ANY_TYPE, "T __ldg(const T *p) { return *p; }"},
    {ANY_TYPE, "void __stwb(T *p, T value) { *p = value; }"},
    {NOT_GENERIC, "void *memcpy(void *to, const void *from, size_t size) {"
                  "  if (size == 4 && ((size_t)to | (size_t)from) % 4 == 0)"
                  "    *(uint *)to = *(const uint *)from;"
                  "  else"
                  "    for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];"
                  "  return to; }"},
    {NOT_GENERIC, "void *memset(void *to, int byte, size_t size) {"
                  "  for (size_t i = 0; i < size; i++) ((char *)to)[i] = byte;"
                  "  return to; }"},

    {INTEGERS, "T abs(T x) { return SIGNED ? max(x, (T)-x) : x; }"},
    {FLOATS, "T abs(T x) { return fabs(x); }"},
    {NOT_GENERIC, "long labs(long x) { return abs(x); }"},
    {NOT_GENERIC, "uint umin(uint x, uint y) { return min(x, y); }"},
    {NOT_GENERIC, "uint umax(uint x, uint y) { return max(x, y); }"},
    {NOT_GENERIC, "long llmin(long x, long y) { return min(x, y); }"},
    {NOT_GENERIC, "long llmax(long x, long y) { return max(x, y); }"},
    {NOT_GENERIC, "ulong ullmin(ulong x, ulong y) { return min(x, y); }"},
    {NOT_GENERIC, "ulong ullmax(ulong x, ulong y) { return max(x, y); }"},

    {NOT_GENERIC, "int __popc(uint x) { return popcount(x); }"},
    {NOT_GENERIC, "int __popcll(ulong x) { return popcount(x); }"},
    {NOT_GENERIC, "int __clz(uint x) { return clz(x); }"},
    {NOT_GENERIC, "int __clzll(ulong x) { return clz(x); }"},
    {NOT_GENERIC, "int __ffs(uint x) { return 32 - clz(x & -x); }"},
    {NOT_GENERIC, "int __ffsll(ulong x) { return 64 - clz(x & -x); }"},
    {NOT_GENERIC, "int __builtin_ctz(uint x) { return ctz(x); }"},
    {NOT_GENERIC, "int __builtin_ctzll(ulong x) { return ctz(x); }"},
    {NOT_GENERIC, "uint __builtin_bswap32(uint x) { return __byte_perm(x, 0, 0x0123); }"},
    {NOT_GENERIC, "ulong __builtin_bswap64(ulong x) {"
                  "  return (ulong)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }"},
    {NOT_GENERIC, "uint __fns(uint mask, uint base, int offset) {"
                  "  if (offset == 0) return mask >> base & 1 ? base : -1;"
                  "  int step = offset < 0 ? -1 : 1;"
                  "  for (uint at = base; at < 32; at += step)"
                  "    if (mask >> at & 1 && (offset -= step) == 0) return at;"
                  "  return -1; }"},
    {NOT_GENERIC, "uint __brev(uint x) {"
                  "  uint pairs = (x & 0x55555555) << 1 | x >> 1 & 0x55555555;"
                  "  uint nibbles = (pairs & 0x33333333) << 2 | pairs >> 2 & 0x33333333;"
                  "  uint bytes = (nibbles & 0x0f0f0f0f) << 4 | nibbles >> 4 & 0x0f0f0f0f;"
                  "  return rotate(bytes & 0x00ff00ff, 24u) | rotate(bytes & 0xff00ff00, 8u); }"},
    {NOT_GENERIC, "ulong __brevll(ulong x) { return (ulong)__brev(x) << 32 | __brev(x >> 32); }"},
    {NOT_GENERIC, "uint __byte_perm(uint x, uint y, uint picks) {"
                  "  ulong all = (ulong)y << 32 | x;"
                  "  return (uchar)(all >> (picks & 7) * 8)"
                  "       | (uchar)(all >> (picks >> 4 & 7) * 8) << 8"
                  "       | (uchar)(all >> (picks >> 8 & 7) * 8) << 16"
                  "       | (uchar)(all >> (picks >> 12 & 7) * 8) << 24; }"},
    {NOT_GENERIC, "uint __funnelshift_lc(uint low, uint high, uint n) {"
                  "  return ((ulong)high << 32 | low) << min(n, 32) >> 32; }"},
    {NOT_GENERIC, "uint __funnelshift_rc(uint low, uint high, uint n) {"
                  "  return ((ulong)high << 32 | low) >> min(n, 32); }"},
    {NOT_GENERIC, "uint __funnelshift_l(uint low, uint high, uint n) {"
                  "  return __funnelshift_lc(low, high, n & 31); }"},
    {NOT_GENERIC, "uint __funnelshift_r(uint low, uint high, uint n) {"
                  "  return __funnelshift_rc(low, high, n & 31); }"},
    {NOT_GENERIC, "int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }"},
    {NOT_GENERIC, "uint __umul24(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }"},
    {NOT_GENERIC, "int __mulhi(int x, int y) { return mul_hi(x, y); }"},
    {NOT_GENERIC, "uint __umulhi(uint x, uint y) { return mul_hi(x, y); }"},
    {NOT_GENERIC, "long __mul64hi(long x, long y) { return mul_hi(x, y); }"},
    {NOT_GENERIC, "ulong __umul64hi(ulong x, ulong y) { return mul_hi(x, y); }"},
    {NOT_GENERIC, "uint __sad(int x, int y, uint sum) { return abs_diff(x, y) + sum; }"},
    {NOT_GENERIC, "uint __usad(uint x, uint y, uint sum) { return abs_diff(x, y) + sum; }"},
    {NOT_GENERIC, "int __hadd(int x, int y) { return hadd(x, y); }"},
    {NOT_GENERIC, "int __rhadd(int x, int y) { return rhadd(x, y); }"},
    {NOT_GENERIC, "uint __uhadd(uint x, uint y) { return hadd(x, y); }"},
    {NOT_GENERIC, "uint __urhadd(uint x, uint y) { return rhadd(x, y); }"},
    {INTS, "T __dp2a_lo(T x, T y, T sum) {"
           "  return sum + (x << 16 >> 16) * (y << 24 >> 24) + (x >> 16) * (y << 16 >> 24); }"},
    {INTS, "T __dp2a_hi(T x, T y, T sum) { return __dp2a_lo(x, y >> 16, sum); }"},
    {INTS, "T __dp4a(T x, T y, T sum) {"
           "  return sum + (x << 24 >> 24) * (y << 24 >> 24) + (x << 16 >> 24) * (y << 16 >> 24)"
           "             + (x << 8 >> 24) * (y << 8 >> 24) + (x >> 24) * (y >> 24); }"},
    {NOT_GENERIC, "int __dp4a(char4 x, char4 y, int sum) {"
                  "  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }"},
    {NOT_GENERIC, "uint __dp4a(uchar4 x, uchar4 y, uint sum) {"
                  "  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }"},
    {NOT_GENERIC, "int __dp2a_lo(short2 x, char4 y, int sum) {"
                  "  return sum + x.x * y.x + x.y * y.y; }"},
    {NOT_GENERIC, "int __dp2a_hi(short2 x, char4 y, int sum) {"
                  "  return sum + x.x * y.z + x.y * y.w; }"},
    {NOT_GENERIC, "uint __dp2a_lo(ushort2 x, uchar4 y, uint sum) {"
                  "  return sum + x.x * y.x + x.y * y.y; }"},
    {NOT_GENERIC, "uint __dp2a_hi(ushort2 x, uchar4 y, uint sum) {"
                  "  return sum + x.x * y.z + x.y * y.w; }"},

    {NOT_GENERIC, "int __float_as_int(float x) { return __bit_cast(int, x); }"},
    {NOT_GENERIC, "uint __float_as_uint(float x) { return __bit_cast(uint, x); }"},
    {NOT_GENERIC, "float __int_as_float(int x) { return __bit_cast(float, x); }"},
    {NOT_GENERIC, "float __uint_as_float(uint x) { return __bit_cast(float, x); }"},
    {NOT_GENERIC, "long __double_as_longlong(double x) { return __bit_cast(long, x); }"},
    {NOT_GENERIC, "double __longlong_as_double(long x) { return __bit_cast(double, x); }"},
    {NOT_GENERIC, "int __double2hiint(double x) { return __bit_cast(long, x) >> 32; }"},
    {NOT_GENERIC, "int __double2loint(double x) { return __bit_cast(long, x); }"},
    {NOT_GENERIC, "double __hiloint2double(int high, uint low) {"
                  "  return __bit_cast(double, (long)high << 32 | low); }"},

    /* An operation inside a function is never fused with one outside it. */
    {NOT_GENERIC, "float __fadd_rn(float x, float y) { return x + y; }"},
    {NOT_GENERIC, "float __fsub_rn(float x, float y) { return x - y; }"},
    {NOT_GENERIC, "float __fmul_rn(float x, float y) { return x * y; }"},
    {NOT_GENERIC, "float __fdiv_rn(float x, float y) { return x / y; }"},
    {NOT_GENERIC, "float __frcp_rn(float x) { return 1 / x; }"},
    {NOT_GENERIC, "float __fsqrt_rn(float x) { return sqrt(x); }"},
    {NOT_GENERIC, "float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }"},
    {NOT_GENERIC, "float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }"},
    {NOT_GENERIC, "double __dadd_rn(double x, double y) { return x + y; }"},
    {NOT_GENERIC, "double __dsub_rn(double x, double y) { return x - y; }"},
    {NOT_GENERIC, "double __dmul_rn(double x, double y) { return x * y; }"},
    {NOT_GENERIC, "double __ddiv_rn(double x, double y) { return x / y; }"},
    {NOT_GENERIC, "double __drcp_rn(double x) { return 1 / x; }"},
    {NOT_GENERIC, "double __dsqrt_rn(double x) { return sqrt(x); }"},
    {NOT_GENERIC, "double __fma_rn(double x, double y, double z) { return fma(x, y, z); }"},
    {NOT_GENERIC, "float __saturatef(float x) { return saturate(x); }"},
    {NOT_GENERIC, "float nanf(const char *tag) { return NAN; }"},
    {NOT_GENERIC, "double nan(const char *tag) { return NAN; }"},
    {FLOATS, "int ilogb(T x) { return exponent_or(x, -2147483647 - 1); }"},
    {NOT_GENERIC, "int ilogbf(float x) { return ilogb(x); }"},
    /* For library/half.cuh. */
    {NOT_GENERIC, "float __half_bits_to_float(ushort bits) { return half_to_float(bits); }"},
    {FLOATS, "ushort __to_16_bits(T x, int kept, int rounding) {"
             "  return to_16_bits(x, kept, rounding); }"},
    {0},
};
/* clang-format on */
