/* prelude_math.c: the built-in functions that the dialects share. */
#include "front/c/builtin/prelude.h"

#define PI "(T)3.14159265358979323846"
#define TWO_OVER_ROOT_PI "(T)1.12837916709551257390"
#define ROOT_TWO "(T)1.41421356237309504880"
/* Whether r, made from x, is above it. An integer may round up to just past its own range. */
#define ROUNDED_UP "((T)r > x || (T)0.5f == 0 && r >= 2 * (R)(HIGHEST / 2 + 1))"

/* clang-format off */
const PreludeRow prelude_math[] = {
    {FLOATS, "bool isnan(T x) { return x != x; }"},
    {FLOATS, "bool isinf(T x) { return fabs(x) == INFINITY; }"},
    {FLOATS, "bool isfinite(T x) { return fabs(x) < INFINITY; }"},
    {FLOATS, "bool isnormal(T x) {"
             "  return (fabs(x) >= two_to(x, 1 - BIAS)) & (fabs(x) < INFINITY); }"},
    {FLOATS, "bool signbit(T x) { return __bit_cast(S, x) < 0; }"},
    {FLOATS, "bool isgreater(T x, T y) { return x > y; }"},
    {FLOATS, "bool isgreaterequal(T x, T y) { return x >= y; }"},
    {FLOATS, "bool isless(T x, T y) { return x < y; }"},
    {FLOATS, "bool islessequal(T x, T y) { return x <= y; }"},
    {FLOATS, "bool islessgreater(T x, T y) { return (x < y) | (x > y); }"},
    {FLOATS, "bool isunordered(T x, T y) { return (x != x) | (y != y); }"},

    {FLOATS, "T fdim(T x, T y) { return x <= y ? 0 : x - y; }"},
    {FLOATS, "T nearbyint(T x) { return rint(x); }"},
    {FLOATS, "long lrint(T x) { return rint(x); }"},
    {FLOATS, "long llrint(T x) { return rint(x); }"},
    {FLOATS, "long lround(T x) { return round(x); }"},
    {FLOATS, "long llround(T x) { return round(x); }"},
    {FLOATS, "T modf(T x, T *whole) {"
             "  *whole = trunc(x);"
             "  return copysign(isinf(x) ? 0 : x - trunc(x), x); }"},
    {FLOATS, "T remquo(T x, T y, int *quotient) {"
             "  T size = fabs(y), rest = fmod(fabs(x), 128 * size);"
             "  int low = (int)rint(rest / size - remainder(rest, size) / size) & 127;"
             "  *quotient = signbit(x) == signbit(y) ? low : -low;"
             "  return remainder(x, y); }"},

    {FLOATS, "T frexp(T x, int *exponent) {"
             "  U mask = (U)(2 * BIAS + 1) << MANTISSA;"
             "  int lift = isnormal(x) ? 0 : 64;"
             "  U bits = __bit_cast(U, x * two_to(x, lift));"
             "  bool is_plain = x != 0 && isfinite(x);"
             "  *exponent = is_plain ? (int)((bits & mask) >> MANTISSA) - (BIAS - 1) - lift : 0;"
             "  return is_plain ? __bit_cast(T, bits & ~mask | (U)(BIAS - 1) << MANTISSA) : x; }"},
    /* The fraction is scaled in two steps, of which only the second can round. */
    {FLOATS, "T ldexp(T x, int n) {"
             "  int own; T fraction = frexp(x, &own);"
             "  int total = clamp(own + clamp(n, -4 * BIAS, 4 * BIAS), -BIAS - 64, BIAS + 2);"
             "  return fraction * two_to(x, total / 2) * two_to(x, total - total / 2); }"},
    {FLOATS, "T scalbn(T x, int n) { return ldexp(x, n); }"},
    {FLOATS, "T scalbln(T x, long n) { return ldexp(x, (int)clamp(n, -65536L, 65536L)); }"},
    {FLOATS, "T logb(T x) {"
             "  int exponent; frexp(x, &exponent);"
             "  return x == 0 ? -INFINITY : isfinite(x) ? (T)(exponent - 1) : x * x; }"},

    {FLOATS, "void sincos(T x, T *sine, T *cosine) { *sine = sin(x); *cosine = cos(x); }"},
    {FLOATS, "void sincospi(T x, T *sine, T *cosine) { *sine = sinpi(x); *cosine = cospi(x); }"},
    {FLOATS, "T sinpi(T x) {"
             "  T turn = x - 2 * rint(x / 2);"
             "  T near = fabs(turn) > 0.5f ? 1 - fabs(turn) : fabs(turn);"
             "  return copysign(sin(" PI " * near), near == 0 ? x : turn); }"},
    {FLOATS, "T cospi(T x) {"
             "  T turn = fabs(x - 2 * rint(x / 2));"
             "  return sin(" PI " * (0.5f - turn)); }"},

    {FLOATS, "T rcbrt(T x) { return 1 / cbrt(x); }"},
    {FLOATS, "T rhypot(T x, T y) { return 1 / hypot(x, y); }"},
    {FLOATS, "T norm3d(T x, T y, T z) { return hypot(hypot(x, y), z); }"},
    {FLOATS, "T norm4d(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }"},
    {FLOATS, "T rnorm3d(T x, T y, T z) { return 1 / norm3d(x, y, z); }"},
    {FLOATS, "T rnorm4d(T x, T y, T z, T w) { return 1 / norm4d(x, y, z, w); }"},

    /* In the left tail, the error of dividing by the root of 2 is put back by the derivative. */
    {FLOATS, "T normcdf(T x) {"
             "  T factor = " ROOT_TWO " / 2;"
             "  T rest = BITS == 32 ? 1.2101617e-8f : (T)-4.8336466567264565e-17;"
             "  T z = -x * factor, lost = fma(-x, factor, -z) - x * rest;"
             "  return erfc(z) / 2 * (z > 1 && z < 30 ? 1 - 2 * z * lost : 1); }"},
    {FLOATS, "T normcdfinv(T p) { return -" ROOT_TWO " * erfcinv(2 * p); }"},
    {FLOATS, "T erfinv(T y) {"
             "  return fabs(y) <= 0.5f ? erfinv_middle(y)"
             "                         : copysign(erfcinv_tail(1 - fabs(y)), y); }"},
    {FLOATS, "T erfcinv(T y) {"
             "  T size = fabs(1 - y) < 0.5f ? erfinv_middle(1 - y)"
             "                              : erfcinv_tail(y < 1 ? y : 2 - y);"
             "  return copysign(size, 1 - y); }"},
    /* Where erfc would underflow, its continued fraction takes over. */
    {FLOATS, "T erfcx(T x) {"
             "  T square = x * x, fraction = x;"
             "  if (x < -30) return INFINITY;"
             "  if (x < 8) return exp(square) * erfc(x) * (1 + fma(x, x, -square));"
             "  for (int k = 16; k > 0; k--) fraction = x + k * 0.5f / fraction;"
             "  return " TWO_OVER_ROOT_PI " / 2 / fraction; }"},
    {0},
};

const PreludeRow prelude_common[] = {
    {INTEGERS, "T min(T x, T y) { return SIGNED ? __ir_smin(x, y) : __ir_umin(x, y); }"},
    {INTEGERS, "T max(T x, T y) { return SIGNED ? __ir_smax(x, y) : __ir_umax(x, y); }"},
    {FLOATS, "T min(T x, T y) { return fmin(x, y); }"},
    {FLOATS, "T max(T x, T y) { return fmax(x, y); }"},

    {NOT_GENERIC, "long __builtin_expect(long value, long likely) { return value; }"},
    {NOT_GENERIC, "void __builtin_assume(bool fact) {}"},
    {NOT_GENERIC, "void __builtin_unreachable() {}"},
    {0},
};

const PreludeRow prelude_geometry[] = {
    {NUMBERS, "T clamp(T x, T low, T high) { return min(max(x, low), high); }"},
    {FLOATS, "T lerp(T x, T y, T amount) { return x + (y - x) * amount; }"},
    {FLOATS, "T saturate(T x) { return clamp(x, 0, 1); }"},
    {FLOATS, "T smoothstep(T low, T high, T x) {"
             "  T t = saturate((x - low) / (high - low));"
             "  return t * t * (3 - 2 * t); }"},
    {FLOATS | WIDTH_1, "E dot(T a, T b) { return a * b; }"},
    {FLOATS | WIDTH_2, "E dot(T a, T b) { return a.x * b.x + a.y * b.y; }"},
    {FLOATS | WIDTH_3, "E dot(T a, T b) { return a.x * b.x + a.y * b.y + a.z * b.z; }"},
    {FLOATS | WIDTH_4, "E dot(T a, T b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }"},
    {FLOATS | WIDTH_3 | WIDTH_4,
     "T cross(T a, T b) {"
     "  return (T){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }"},
    {FLOATS | WIDTH_TO_4, "E length(T v) { E scale = safe_scale(v); T w = v * scale;"
                          "  return sqrt(dot(w, w)) * (1 / scale); }"},
    {FLOATS | WIDTH_TO_4, "T normalize(T v) { T w = v * safe_scale(v); E square = dot(w, w);"
                          "  return square == 0 ? v : w / sqrt(square); }"},
    {0},
};

const PreludeRow prelude_private[] = {
    {FLOATS, "T two_to(T like, int n) { return __bit_cast(T, (U)(n + BIAS) << MANTISSA); }"},
    /* A power of two that keeps the squares of a vector's components in range. */
    {FLOATS | WIDTH_TO_4,
     "E safe_scale(T v) {"
     "  E square = dot(v, v);"
     "  return square < two_to(square, 30 - BIAS) ? two_to(square, BIAS * 3 / 4)"
     "       : square == INFINITY ? two_to(square, -BIAS * 3 / 4) : 1; }"},
    {FLOATS, "int exponent_or(T x, int for_nan) { return x != x ? for_nan : (int)logb(x); }"},

    /* A first guess, then Halley's iteration. The tail's is Abramowitz and Stegun's 26.2.22. */
    {FLOATS, "T erfinv_middle(T y) {"
             "  T x = y * (0.886f + 0.27f * y * y);"
             "  for (int i = 0; i < BITS / 32 + 1; i++) {"
             "    T miss = erf(x) - y;"
             "    x -= miss / (" TWO_OVER_ROOT_PI " * exp(-x * x) + x * miss); }"
             "  return y == 0 ? y : x; }"},
    {FLOATS, "T erfcinv_tail(T y) {"
             "  T t = sqrt(1.3862944f - 2 * log(y));"
             "  T x = (t - (2.30753f + 0.27061f * t) / (1 + t * (0.99229f + 0.04481f * t)))"
             "        / " ROOT_TWO ";"
             "  for (int i = 0; i < BITS / 32 + 1; i++) {"
             "    T miss = erfc(x) - y;"
             "    if (miss != 0) x += miss / (" TWO_OVER_ROOT_PI " * exp(-x * x) - x * miss); }"
             "  return y == 0 ? INFINITY : x; }"},

    /* Directed rounding: r is the nearest result, and `lost` has the sign of what it lacks. That is
     * found on fractions, where nothing underflows. */
    {FLOATS, "T redirect(T r, T lost, int rounding) {"
             "  T goal = rounding == 1 ? 0 : rounding == 2 ? INFINITY : -INFINITY;"
             "  return lost > 0 && goal > r || lost < 0 && goal < r ? nextafter(r, goal) : r; }"},
    {FLOATS, "T sum_toward(T x, T y, int rounding) {"
             "  T r = rounding == 3 ? -(-x - y) : x + y;"
             "  T lost = fabs(x) < fabs(y) ? x - (r - y) : y - (r - x);"
             "  return redirect(r, lost, rounding); }"},
    {FLOATS, "T quotient_toward(T x, T y, int rounding) {"
             "  int over, under; T a = frexp(x, &over), b = frexp(y, &under), r = x / y;"
             "  return redirect(r, fma(-ldexp(r, under - over), b, a) * b, rounding); }"},
    {FLOATS, "T directed_add(T x, T y) { return sum_toward(x, y, ROUNDING); }"},
    {FLOATS, "T directed_sub(T x, T y) { return sum_toward(x, -y, ROUNDING); }"},
    {FLOATS, "T directed_div(T x, T y) { return quotient_toward(x, y, ROUNDING); }"},
    {FLOATS, "T directed_rcp(T x) { return quotient_toward((T)1, x, ROUNDING); }"},
    {FLOATS, "T directed_mul(T x, T y) {"
             "  int left, right; T a = frexp(x, &left), b = frexp(y, &right), r = x * y;"
             "  return redirect(r, fma(a, b, -ldexp(r, -left - right)), ROUNDING); }"},
    {FLOATS, "T directed_sqrt(T x) {"
             "  int own; frexp(x, &own);"
             "  T r = sqrt(x), root = ldexp(r, -own / 2);"
             "  return redirect(r, fma(-root, root, ldexp(x, -own / 2 * 2)), ROUNDING); }"},

    /* Conversions to an integer R. Floats saturate in any case. */
    {INTEGERS, "R to_integer_sat(T x) {"
               "  bool is_signed = (R)-1 < 0;"
               "  ulong top = ~0UL >> (64 - 8 * sizeof(R) + is_signed);"
               "  T low = SIGNED && is_signed ? max((long)LOWEST, (long)~top) : 0;"
               "  return clamp(x, low, (T)min((ulong)HIGHEST, top)); }"},
    {INTEGERS, "R to_integer(T x) { return x; }"},
    {FLOATS, "R to_integer_rtz(T x) { return x; }"},
    {FLOATS, "R to_integer_rte(T x) { return rint(x); }"},
    {FLOATS, "R to_integer_rtp(T x) { return ceil(x); }"},
    {FLOATS, "R to_integer_rtn(T x) { return floor(x); }"},

    /* Conversions to a float R. */
    {NUMBERS, "R to_float_rte(T x) { return x; }"},
    {NUMBERS, "R to_float_rtp(T x) { R r = x; return (T)r < x ? nextafter(r, INFINITY) : r; }"},
    {NUMBERS, "R to_float_rtn(T x) {"
              "  R r = x;"
              "  return " ROUNDED_UP " ? nextafter(r, -INFINITY) : r; }"},
    {NUMBERS, "R to_float_rtz(T x) {"
              "  R r = x;"
              "  return (x < 0 ? (T)r < x : " ROUNDED_UP ") ? nextafter(r, 0) : r; }"},

    {1 << DTYPE_U16, "float half_to_float(T bits) {"
                  "  uint size = bits & 0x7fff;"
                  "  float x = size < 0x400 ? size * 0x1p-24f"
                  "          : __bit_cast(float, (size << 13) + (size < 0x7c00 ? 112 << 23 : 224 << 23));"
                  "  return bits & 0x8000 ? -x : x; }"},
    /* To a 16-bit float with `kept` bits of mantissa; `rounding` is numbered as ROUNDING is. */
    {FLOATS, "ushort to_16_bits(T x, int kept, int rounding) {"
             "  U size = __bit_cast(U, fabs(x));"
             "  int bias = (1 << 14 - kept) - 1, infinite = 0x7fff >> kept << kept;"
             "  int stored = size >> MANTISSA, exponent = max(stored, 1) - BIAS + bias;"
             "  U digits = size - ((U)(max(stored, 1) - 1) << MANTISSA);"
             "  int dropped = min(MANTISSA - kept + max(1 - exponent, 0), MANTISSA + 2);"
             "  U rest = digits & ((U)1 << dropped) - 1, middle = (U)1 << dropped - 1;"
             "  int low = (max(exponent, 1) - 1 << kept) + (int)(digits >> dropped);"
             "  bool is_outward = rounding == (x < 0 ? 3 : 2);"
             "  int rounded = low + (rounding == 0 ? rest + (low & 1) > middle : is_outward & rest != 0);"
             "  int largest = infinite - (rounding != 0 & !is_outward & isfinite(x));"
             "  return x != x ? 0x7fff : min(rounded, largest) | (__bit_cast(S, x) < 0) << 15; }"},
    {1 << DTYPE_U16 | WIDTH_1, "R load_halves(size_t i, const T *p) {"
                        "  return half_to_float(*(const H *)(p + i * STEP)); }"},
    {FLOATS | WIDTH_ANY, "void store_halves(T v, size_t i, ushort *p) {"
                         "  *(H *)(p + i * STEP) = to_16_bits(v, 10, ROUNDING); }"},
    {ANY_TYPE, "void copy_together(T *to, const T *from, size_t count, size_t to_step,"
               " size_t from_step) {"
               "  uint threads = blockDim.x * blockDim.y * blockDim.z;"
               "  __barrier();"
               "  for (size_t i = get_local_linear_id(); i < count; i += threads)"
               "    to[i * to_step] = from[i * from_step]; }"},
    {NUMBERS | WIDTH_2, "E pick_lane(T v, uint i) { return i & 1 ? v.y : v.x; }"},
    {NUMBERS | WIDTH_EVEN, "E pick_lane(T v, uint i) {"
                           "  return pick_lane(i & 1 ? v.odd : v.even, i >> 1); }"},
    {NUMBERS | WIDTH_1, "R load_lanes(size_t i, const T *p) { return *(const R *)(p + i * N); }"},
    {NUMBERS | WIDTH_1, "void store_lanes(R v, size_t i, T *p) { *(R *)(p + i * N) = v; }"},
    {0},
};
/* clang-format on */
