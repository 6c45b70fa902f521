/* prelude_access.h: follows prelude_steps.h, with what loads and stores need. */

/* clang-format off */
#define get_run_uint32_t(at) load_I32(at, 0)
#define get_run_uint64_t(at) load_I64(at, 0)

/* How many indices have `reach` more after them that are in bounds too. */
#define ROOM(limit, reach) ((limit) > (uint64_t)(reach) ? (limit) - (reach) : 0)
#define LIMIT_I32(limit) ((limit) >> 32 ? 0xFFFFFFFF : (s_I32)(limit))
#define LIMIT_I64(limit) (limit)
#define EITHER(x, y) ((x) || (y))

/* A lane's index. One that is known to be near its object may be negative, and cannot wrap. */
#define SIGNED_I32(x) (int64_t)(int32_t)(x)
#define SIGNED_I64(x) (int64_t)(x)
#define ANY_START(type, uniform, pattern) (s_##type)((uniform) + (pattern))
#define NEAR_START(type, uniform, pattern) (SIGNED_##type(uniform) + SIGNED_##type(pattern))

/* Whether any index from `before` below `at` to `after` above it is out of bounds. */
#define OUTSIDE_I32(at, before, after, limit) ((at) < (before) || (at) + (after) >= (limit))
#define OUTSIDE_I64(at, before, after, limit) ((at) - (before) >= ROOM(limit, (before) + (after)))

/* A history holds an index as it was the last time that its region ran, and as it is now. */
#define MOVED(type, history, now) SIGNED_##type((((uint64_t *)(history))[1] = (now)) - *(uint64_t *)(history))
#define moved_I32(...) MOVED(I32, __VA_ARGS__)
#define moved_I64(...) MOVED(I64, __VA_ARGS__)
#define remember(history) (*(uint64_t *)(history) = ((uint64_t *)(history))[1])

/* A scattered access's history. Shortcuts that keep failing are tried less and less often. */
typedef struct { uint8_t pause, failures; } Luck;
INLINE int is_worth_trying(Luck *luck) { return !luck->pause || !--luck->pause; }
INLINE void note_failure(Luck *luck) { luck->pause = (luck->failures = 2 * luck->failures + 1) / 8; }
#define SUCCEEDED luck->failures = 0; break;

/* A loop that sweeps through memory goes on from there, or the threads after it do. */
enum { SWEEP_AHEAD = 8192 };

#define BACKWARD(i, unused) (LANES - 1 - (i))
#define BACKWARD_PAIR(i, unused) LANES - 2 - 2 * (i), LANES - 1 - 2 * (i)
INLINE I32 reversed_I32(I32 x) { return SHUFFLE(x, x, ALL_LANES(BACKWARD, 0)); }
INLINE I64 reversed_I64(I64 x) {
    return (I64){(half_I64)SHUFFLE((I32)x.high, (I32)x.high, LOW_LANES(BACKWARD_PAIR, 0)),
                 (half_I64)SHUFFLE((I32)x.low, (I32)x.low, LOW_LANES(BACKWARD_PAIR, 0))};
}
INLINE void split_halves(I64 x, I32 *low, I32 *high) {
    *low = WRAP_I64(x);
    *high = SHUFFLE((I32)x.low, (I32)x.high, ALL_LANES(TWICE, 1));
}

#define AS_STORED(Element, x) \
    ({ int spare_ = 32 - 8 * sizeof(Element); \
       (Element)-1 < 0 ? (I32)((Signed32)((x) << spare_) >> spare_) : (x) << spare_ >> spare_; })

/* The lanes of vector k, among `words` in memory, that belong to records whose lane is on. */
#define OWNER_BIT(i, words, k) (1U << ((k) * LANES + (i)) / (words))
#define spread(on, words, k) lanes_with(splat_I32(bits(on)), MAKE_I32(OWNER_BIT, words, k))

/* A vector whose lane i is the element X(i, ...). Gather instructions are slower than this. */
#define COLLECT_int8_t MAKE_I32
#define COLLECT_uint8_t MAKE_I32
#define COLLECT_int16_t MAKE_I32
#define COLLECT_uint16_t MAKE_I32
#if VECTOR_BYTES == 64
#define SHIFT_IN(i, instruction, last, X, ...) \
    ({ __asm__(instruction ", %0, %0" : "+v"(z_) : "m"(X((last) - (i), __VA_ARGS__))); 0; })
#define SHIFTED_IN(Type, lanes, ...) ({ Type z_ = {0}; lanes(SHIFT_IN, __VA_ARGS__); z_; })
#define COLLECT_uint32_t(...) SHIFTED_IN(I32, ALL_LANES, "valignd $15, %1%{1to16%}", 15, __VA_ARGS__)
#define COLLECT_HALF(...) SHIFTED_IN(half_I64, LOW_LANES, "valignq $7, %1%{1to8%}", __VA_ARGS__)
#define COLLECT_uint64_t(...) ((I64){COLLECT_HALF(7, __VA_ARGS__), COLLECT_HALF(15, __VA_ARGS__)})

/* Picking from NEARBY bytes. They may run past the end of a shorter array, but not off its page. */
enum { NEARBY = 4 * VECTOR_BYTES, PAGE = 4096 };
INLINE int64_t last_nearby_start(const char *base, uint64_t size) {
    if (size < NEARBY)
        return (uint64_t)base % PAGE <= PAGE - NEARBY ? 0 : -1;
    return size >> 31 ? -1 : (int64_t)size - NEARBY;
}
INLINE uint32_t nearby_start(uint32_t first, uint32_t last, uint32_t element_size) {
    uint32_t behind = element_size == 8 ? 64 : 96, start = first < behind ? 0 : first - behind;
    return start < last ? start : last;
}
INLINE I32 pick_uint32_t(const char *at, I32 bytes) {
    I32 low = load_I32(at, 0), high = load_I32(at, 2 * LANES), words = bytes >> 2;
    __asm__("vpermt2d %2, %1, %0" : "+v"(low) : "v"(words), "vm"(load_I32(at, LANES)));
    __asm__("vpermt2d %2, %1, %0" : "+v"(high) : "v"(words), "vm"(load_I32(at, 3 * LANES)));
    return SELECT_I32(lanes_with(words, splat_I32(2 * LANES)), high, low);
}
#define pick_uint64_t(at, bytes) join_halves(pick_uint32_t(at, bytes), pick_uint32_t(at, (bytes) + 4))
#define PICK_PART(Type, size, at, bytes) \
    ((I32)((Type)(pick_uint32_t(at, bytes) << (~(bytes) & (4 - (size))) * 8) >> (32 - 8 * (size))))
#define pick_uint8_t(...) PICK_PART(I32, 1, __VA_ARGS__)
#define pick_int8_t(...) PICK_PART(Signed32, 1, __VA_ARGS__)
#define pick_uint16_t(...) PICK_PART(I32, 2, __VA_ARGS__)
#define pick_int16_t(...) PICK_PART(Signed32, 2, __VA_ARGS__)
#else
#define COLLECT_uint32_t MAKE_I32
#define COLLECT_uint64_t MAKE_I64
#endif

/* The barrier keeps lanes in memory: extracting them from a vector is slower. */
#define INDICES(type, name, x) s_##type name[LANES]; store_##type(name, 0, x); __asm__("" : "+m"(name))
#define STORED(i, X, ...) (X(i, __VA_ARGS__) = values_[i])
#define SCATTER(type, on, x, ...) \
    do { \
        INDICES(type, values_, x); \
        if (all(on)) \
            (void)(ALL_LANES(STORED, __VA_ARGS__)); \
        else \
            for (uint64_t left_ = bits(on); left_; left_ &= left_ - 1) \
                STORED(__builtin_ctzll(left_), __VA_ARGS__); \
    } while (0)
#define scatter_evenly(type, first, stride, on, x) SCATTER(type, on, x, STRIDED, first, stride)
#define scatter(type, elements, scale, indices, on, x) \
    do { \
        INDICES(I32, at_, indices); \
        SCATTER(type, on, x, INDEXED, elements, at_, scale); \
    } while (0)

/* A store that goes round the caches saves reading the memory that it overwrites. */
#if VECTOR_BYTES >= 32
#define STREAM(at, x) __asm__("vmovntdq %1, %0" : "=m"(*(I32 *)(at)) : "v"(x))
#define STREAM_RUN(size, at, on, x, whole) \
    do { \
        char *at_ = (char *)(at); \
        if (streams && (uint64_t)at_ % VECTOR_BYTES == 0 && all(on)) { whole; } \
        else put_run_##size(at_, on, x); \
    } while (0)
#define stream_run_32(at, on, x) STREAM_RUN(32, at, on, x, STREAM(at_, x))
#define stream_run_64(at, on, x) \
    STREAM_RUN(64, at, on, x, STREAM(at_, (x).low); STREAM(at_ + VECTOR_BYTES, (x).high))
#else
#define stream_run_32 put_run_32
#define stream_run_64 put_run_64
#endif
/* clang-format on */
