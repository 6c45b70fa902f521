/* prelude_opencl.c: the built-in functions of OpenCL C. */
#include "front/c/builtin/prelude.h"

/* Only the axis that is asked for is read, once `d` is known. */
#define ALONG(position, beyond)                                                       \
    "{ return d == 0 ? " position ".x : d == 1 ? " position ".y : d == 2 ? " position \
    ".z : " beyond "; }"

/* clang-format off */
const PreludeRow prelude_opencl[] = {
    {NOT_GENERIC, "size_t get_global_id(uint d) {"
                  "  return get_group_id(d) * get_local_size(d) + get_local_id(d); }"},
    {NOT_GENERIC, "size_t get_local_id(uint d) " ALONG("threadIdx", "0")},
    {NOT_GENERIC, "size_t get_group_id(uint d) " ALONG("blockIdx", "0")},
    {NOT_GENERIC, "size_t get_local_size(uint d) " ALONG("blockDim", "1")},
    {NOT_GENERIC, "size_t get_num_groups(uint d) " ALONG("gridDim", "1")},
    {NOT_GENERIC, "size_t get_global_size(uint d) {"
                  "  return get_num_groups(d) * get_local_size(d); }"},
    {NOT_GENERIC, "size_t get_global_offset(uint d) { return 0; }"},
    {NOT_GENERIC, "uint get_work_dim() { return __rank; }"},
    {NOT_GENERIC, "size_t get_local_linear_id() {"
                  "  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x"
                  "         + threadIdx.x; }"},
    {NOT_GENERIC, "size_t get_global_linear_id() {"
                  "  return (get_global_id(2) * get_global_size(1) + get_global_id(1))"
                  "         * get_global_size(0) + get_global_id(0); }"},

    {NOT_GENERIC, "void barrier(uint flags) { __barrier(); }"},
    {NOT_GENERIC, "void mem_fence(uint flags) { __fence(); }"},
    {NOT_GENERIC, "int work_group_all(int holds) { return __syncthreads_and(holds); }"},
    {NOT_GENERIC, "int work_group_any(int holds) { return __syncthreads_or(holds); }"},
    {ANY_TYPE, "void prefetch(const T *p, size_t count) {}"},
    {ANY_TYPE, "event_t async_work_group_copy(T *to, const T *from, size_t count, event_t event) {"
               "  copy_together(to, from, count, 1, 1); return event; }"},
    {ANY_TYPE | INTO_LOCAL, "event_t async_work_group_strided_copy(T *to, const T *from, size_t count,"
                            " size_t stride, event_t event) {"
                            "  copy_together(to, from, count, 1, stride); return event; }"},
    {ANY_TYPE, "event_t async_work_group_strided_copy(T *to, const T *from, size_t count,"
               " size_t stride, event_t event) {"
               "  copy_together(to, from, count, stride, 1); return event; }"},
    {NOT_GENERIC, "void wait_group_events(int count, event_t *events) { __barrier(); }"},

    {WORDS | FLOATS, "T atomic_add(T *p, T value) { return __atomic_add(p, value); }"},
    {WORDS | FLOATS, "T atomic_sub(T *p, T value) { return __atomic_add(p, -value); }"},
    {WORDS | FLOATS, "T atomic_xchg(T *p, T value) { return __atomic_exchange(p, value); }"},
    {WORDS | FLOATS, "T atomic_min(T *p, T value) { return __atomic_min(p, value); }"},
    {WORDS | FLOATS, "T atomic_max(T *p, T value) { return __atomic_max(p, value); }"},
    {WORDS, "T atomic_inc(T *p) { return __atomic_add(p, 1); }"},
    {WORDS, "T atomic_dec(T *p) { return __atomic_add(p, -1); }"},
    {WORDS, "T atomic_and(T *p, T value) { return __atomic_and(p, value); }"},
    {WORDS, "T atomic_or(T *p, T value) { return __atomic_or(p, value); }"},
    {WORDS, "T atomic_xor(T *p, T value) { return __atomic_xor(p, value); }"},
    {WORDS, "T atomic_cmpxchg(T *p, T expected, T value) {"
            "  return __atomic_cas(p, expected, value); }"},
    {WORDS | FLOATS, "T atomic_load(const T *p) { return *(const volatile T *)p; }"},
    {WORDS | FLOATS, "void atomic_store(T *p, T value) { __atomic_exchange(p, value); }"},
    {WORDS | FLOATS, "bool atomic_compare_exchange_strong(T *p, T *expected, T value) {"
                     "  U wanted = __bit_cast(U, *expected);"
                     "  U found = __atomic_cas((U *)p, wanted, __bit_cast(U, value));"
                     "  *expected = __bit_cast(T, found);"
                     "  return found == wanted; }"},

    {FLOATS, "T mad(T x, T y, T z) { return x * y + z; }"},
    {FLOATS, "T sincos(T x, T *cosine) { *cosine = cos(x); return sin(x); }"},
    {FLOATS, "T tanpi(T x) { return sinpi(x) / cospi(x); }"},
    {FLOATS, "T asinpi(T x) { return asin(x) / (T)3.14159265358979323846; }"},
    {FLOATS, "T acospi(T x) { return acos(x) / (T)3.14159265358979323846; }"},
    {FLOATS, "T atanpi(T x) { return atan(x) / (T)3.14159265358979323846; }"},
    {FLOATS, "T atan2pi(T y, T x) { return atan2(y, x) / (T)3.14159265358979323846; }"},
    {FLOATS, "T pown(T x, int n) { return copysign(pow(fabs(x), (T)n), n & 1 ? x : 1); }"},
    {FLOATS, "T powr(T x, T y) {"
             "  bool is_undefined = x < 0 || isunordered(x, y) || x == 1 && isinf(y)"
             "                      || y == 0 && (x == 0 || isinf(x));"
             "  return is_undefined ? NAN : pow(fabs(x), y); }"},
    /* What rounding took from 1 / n is put back by the derivative. */
    {FLOATS, "T rootn(T x, int n) {"
             "  T power = 1 / (T)n, lost = fma(-power, (T)n, 1) / n, root = pow(fabs(x), power);"
             "  if (isnormal(root)) root += root * (lost * log(fabs(x)));"
             "  return n & 1 ? copysign(root, x) : n == 0 || x < 0 ? NAN : root; }"},
    {FLOATS, "T fract(T x, T *whole) {"
             "  *whole = floor(x);"
             "  return x != x || x == 0 ? x : isinf(x) ? copysign(0, x)"
             "       : fmin(x - floor(x), 1 - two_to(x, -MANTISSA - 1)); }"},
    {FLOATS, "T lgamma_r(T x, int *sign) {"
             "  *sign = x <= 0 && x == floor(x) ? 0 : x < 0 && fmod(floor(x), 2) != 0 ? -1 : 1;"
             "  return lgamma(x); }"},
    {FLOATS, "T maxmag(T x, T y) {"
             "  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }"},
    {FLOATS, "T minmag(T x, T y) {"
             "  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }"},
    {FLOATS, "int ilogb(T x) { return exponent_or(x, 2147483647); }"},
    {INTS, "float nan(T code) { return NAN; }"},
    {LONGS, "double nan(T code) { return NAN; }"},

    {FLOATS, "T degrees(T x) { return x * (T)57.2957795130823208768; }"},
    {FLOATS, "T radians(T x) { return x * (T)0.0174532925199432957692; }"},
    {FLOATS, "T mix(T x, T y, T amount) { return lerp(x, y, amount); }"},
    {FLOATS, "T step(T edge, T x) { return x < edge ? 0 : 1; }"},
    {FLOATS, "T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }"},
    {FLOATS | WIDTH_TO_4, "E distance(T a, T b) { return length(a - b); }"},
    {FLOATS | WIDTH_TO_4, "E fast_length(T v) { return sqrt(dot(v, v)); }"},
    {FLOATS | WIDTH_TO_4, "E fast_distance(T a, T b) { return fast_length(a - b); }"},
    {FLOATS | WIDTH_TO_4, "T fast_normalize(T v) {"
                          "  E square = dot(v, v);"
                          "  return square == 0 ? v : v * rsqrt(square); }"},

    {INTEGERS, "U abs(T x) { return SIGNED ? max(x, (T)-x) : x; }"},
    {INTEGERS, "U abs_diff(T x, T y) { return max(x, y) - min(x, y); }"},
    {INTEGERS, "T add_sat(T x, T y) {"
               "  return y < 0 ? max(x, (T)(LOWEST - y)) + y : min(x, (T)(HIGHEST - y)) + y; }"},
    {INTEGERS, "T sub_sat(T x, T y) {"
               "  return y < 0 ? min(x, (T)(HIGHEST + y)) - y : max(x, (T)(LOWEST + y)) - y; }"},
    {INTEGERS, "T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }"},
    {INTEGERS, "T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }"},
    {INTEGERS, "T clz(T x) { return __ir_clz((U)x) - (BITS < 32 ? 32 - BITS : 0); }"},
    {INTEGERS, "T ctz(T x) { return popcount((T)(~x & x - 1)); }"},
    {INTEGERS, "T popcount(T x) { return __ir_popcount((U)x); }"},
    {INTEGERS, "T rotate(T x, T n) { return (U)x << (n & BITS - 1) | (U)x >> (-n & BITS - 1); }"},
    {BYTES | SHORTS, "T mul_hi(T x, T y) { return x * y >> BITS; }"},
    {WORDS, "T mul_hi(T x, T y) { return SIGNED ? __ir_smulhi(x, y) : __ir_umulhi(x, y); }"},
    {INTEGERS, "T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }"},
    {INTEGERS, "T mad_sat(T x, T y, T z) {"
               "  U low = x * y + z;"
               "  T high = mul_hi(x, y) + (low < (U)z) - (z < 0);"
               "  return high == ((T)low < 0 ? (T)-1 : (T)0) ? (T)low"
               "       : high < 0 ? LOWEST : HIGHEST; }"},
    {WORDS, "T mul24(T x, T y) { return x * y; }"},
    {WORDS, "T mad24(T x, T y, T z) { return x * y + z; }"},
    {1 << DTYPE_I8, "short upsample(T high, U low) { return high << 8 | low; }"},
    {1 << DTYPE_U8, "ushort upsample(T high, U low) { return high << 8 | low; }"},
    {1 << DTYPE_I16, "int upsample(T high, U low) { return high << 16 | low; }"},
    {1 << DTYPE_U16, "uint upsample(T high, U low) { return high << 16 | low; }"},
    {1 << DTYPE_I32, "long upsample(T high, U low) { return (long)high << 32 | low; }"},
    {1 << DTYPE_U32, "ulong upsample(T high, U low) { return (ulong)high << 32 | low; }"},

    {FLOATS, "bool isequal(T x, T y) { return x == y; }"},
    {FLOATS, "bool isnotequal(T x, T y) { return x != y; }"},
    {FLOATS, "bool isordered(T x, T y) { return !isunordered(x, y); }"},
    {INTEGERS | WIDTH_1, "int any(T x) { return (S)x < 0; }"},
    {INTEGERS | WIDTH_3, "int any(T x) { return any(x.xy | x.z); }"},
    {INTEGERS | WIDTH_EVEN, "int any(T x) { return any(x.lo | x.hi); }"},
    {INTEGERS | WIDTH_ANY, "int all(T x) { return !any(~x); }"},
    {NUMBERS, "T bitselect(T x, T y, T mask) {"
              "  U bits = __bit_cast(U, mask);"
              "  return __bit_cast(T, (U)(__bit_cast(U, x) & ~bits | __bit_cast(U, y) & bits)); }"},
    {NUMBERS | WIDTH_1, "T select(T x, T y, bool choice) { return choice ? y : x; }"},
    {NUMBERS | WIDTH_ANY, "T select(T x, T y, S choice) { return choice ? y : x; }"},
    {NUMBERS | WIDTH_ANY, "T select(T x, T y, U choice) { return choice ? y : x; }"},
    {NUMBERS | WIDTH_EVEN | BY_MASK, "E shuffle(T x, uint lane) { return pick_lane(x, lane); }"},
    {NUMBERS | WIDTH_EVEN | BY_MASK, "E shuffle2(T x, T y, uint lane) {"
                                     "  return pick_lane(lane & vec_step(T) ? y : x, lane); }"},
    {0},
};
/* clang-format on */
