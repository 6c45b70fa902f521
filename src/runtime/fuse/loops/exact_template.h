/* exact_template.h: SearchLoops, and sums of integers. */

#define BOOL_KEY(bits, x) (((x) != 0) ^ flip)
#define INTEGER_KEY(bits, x) ((x) ^ flip)
#define FLOAT_KEY(bits, x)                                                        \
    ({                                                                            \
        int##bits##_t size = (x)&INT##bits##_MAX, sign = (x) >> ((bits)-1);       \
        int##bits##_t is_nan = (INFINITY_##bits - size) >> ((bits)-1);            \
        ((((size ^ sign) - sign) ^ flip) & ~is_nan) | (INT##bits##_MAX & is_nan); \
    })
#define INFINITY_32 0x7F800000
#define INFINITY_64 0x7FF0000000000000

/* clang-format off */
/*    id   bits, key,    a position in a stretch */
#define KEYS(X) \
    X(BOOL, 8,  BOOL_KEY,    int16_t) \
    X(I8,   8,  INTEGER_KEY, int16_t) \
    X(I16,  16, INTEGER_KEY, int16_t) \
    X(I32,  32, INTEGER_KEY, int32_t) \
    X(I64,  64, INTEGER_KEY, int64_t) \
    X(F32,  32, FLOAT_KEY,   int32_t) \
    X(F64,  64, FLOAT_KEY,   int64_t)

/*    id    element   partial sum */
#define SUMS(X) \
    X(BOOL, uint8_t,  uint16_t) \
    X(I8,   int8_t,   int32_t) \
    X(U8,   uint8_t,  int32_t) \
    X(I16,  int16_t,  int32_t) \
    X(U16,  uint16_t, int32_t) \
    X(I32,  int32_t,  int64_t) \
    X(U32,  uint32_t, int64_t) \
    X(I64,  uint64_t, uint64_t) \
    X(U64,  uint64_t, uint64_t)
/* clang-format on */

#define DEFINE_SEARCH(id, bits, KEY, Position)                                                    \
    static int64_t best_##id(const void *start, int64_t count, int64_t wide_flip) {               \
        const int##bits##_t *elements = start, flip = (int##bits##_t)wide_flip;                   \
        int##bits##_t best = INT##bits##_MIN;                                                     \
        for (int64_t i = 0; i < count; i++) {                                                     \
            int##bits##_t key = (int##bits##_t)KEY(bits, elements[i]);                            \
            best = key > best ? key : best;                                                       \
        }                                                                                         \
        return best;                                                                              \
    }                                                                                             \
    static int64_t find_##id(const void *start, int64_t count, int64_t wide_flip, int64_t best) { \
        const int##bits##_t *elements = start, flip = (int##bits##_t)wide_flip;                   \
        Position first = STRETCH_BYTES;                                                           \
        for (Position i = 0; i < (Position)count; i++) {                                          \
            bool differs = (int##bits##_t)KEY(bits, elements[i]) != (int##bits##_t)best;          \
            Position found = (Position)(i | (differs ? STRETCH_BYTES : 0));                       \
            first = found < first ? found : first;                                                \
        }                                                                                         \
        return first;                                                                             \
    }                                                                                             \
    static int64_t find_best_##id(const void *start, int64_t count, int64_t wide_flip) {          \
        const int##bits##_t *elements = start, flip = (int##bits##_t)wide_flip;                   \
        int64_t best = INT64_MIN, first = 0;                                                      \
        for (int64_t i = 0; i < count; i++) {                                                     \
            int64_t key = (int##bits##_t)KEY(bits, elements[i]);                                  \
            first = key > best ? i : first;                                                       \
            best = key > best ? key : best;                                                       \
        }                                                                                         \
        return first;                                                                             \
    }

#define DEFINE_SUM(id, Element, Sum)                                          \
    static uint64_t sum_##id(const void *start, int64_t count) {              \
        const Element *elements = start;                                      \
        Sum sum = 0;                                                          \
        for (int64_t i = 0; i < count; i++)                                   \
            sum += DTYPE_##id == DTYPE_BOOL ? elements[i] != 0 : elements[i]; \
        return (uint64_t)sum;                                                 \
    }

/* NOLINTBEGIN(bugprone-signed-char-misuse): an i8 is a number */
KEYS(DEFINE_SEARCH)
SUMS(DEFINE_SUM)
/* NOLINTEND(bugprone-signed-char-misuse) */

#define AS_SEARCH(id, ...) [DTYPE_##id] = {best_##id, find_##id, find_best_##id},
#define AS_SUM(id, ...) [DTYPE_##id] = sum_##id,
#define EXACT_LOOPS .searches = {KEYS(AS_SEARCH)}, .sums = {SUMS(AS_SUM)}
