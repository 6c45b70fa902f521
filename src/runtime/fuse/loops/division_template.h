/* division_template.h: integer `//` and `%` by one positive number, which is the first of `ys`.
 *
 * It is Granlund and Montgomery's multiplication by a reciprocal that is rounded up. A negative
 * number is complemented before and after, which rounds down. */

#define DEFINE_DIVISION(name, id, bits, Wide, value)                                           \
    static void name(void *results, const void *xs, const void *ys, const void *zs,            \
                     int64_t count) {                                                          \
        (void)zs;                                                                              \
        typedef uint##bits##_t T;                                                              \
        T divisor = *(const T *)ys;                                                            \
        int width = divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0;                       \
        int first_shift = width > 0, last_shift = width - first_shift;                         \
        T factor = (T)(((((Wide)1 << width) - divisor) << (bits)) / divisor) + 1;              \
        for (int64_t i = 0; i < count; i++) {                                                  \
            T x = ((const T *)xs)[i];                                                          \
            T sign = DTYPE_##id == DTYPE_I##bits ? (T)((int##bits##_t)x >> ((bits)-1)) : 0;    \
            T high = (T)((Wide)(x ^ sign) * factor >> (bits));                                 \
            T quotient = ((high + (((x ^ sign) - high) >> first_shift)) >> last_shift) ^ sign; \
            ((T *)results)[i] = (value);                                                       \
        }                                                                                      \
    }

#define DIVISION_TYPES(X) \
    X(I32, 32, uint64_t) X(U32, 32, uint64_t) X(I64, 64, __uint128_t) X(U64, 64, __uint128_t)

#define DEFINE_DIVISIONS(id, ...)                           \
    DEFINE_DIVISION(divide_##id, id, __VA_ARGS__, quotient) \
    DEFINE_DIVISION(modulo_##id, id, __VA_ARGS__, x - quotient * divisor)
DIVISION_TYPES(DEFINE_DIVISIONS)

#define AS_DIVISIONS(id, ...) \
    [OPERATOR_FLOOR_DIVIDE][DTYPE_##id] = divide_##id, [OPERATOR_MODULO][DTYPE_##id] = modulo_##id,
