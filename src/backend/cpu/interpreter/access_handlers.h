/* Loads and stores. Each is checked, in the cheapest way that its indices allow: once for the
 * batch when they follow a regular pattern, else once for each group, else lane by lane.
 * See group.h. */
#include "backend/cpu/plan.h"

enum {
    SPARSE_GROUP = 3, /* so few lanes go faster one by one */
    PREFETCH_BYTES = 2048,
};

/* What is fixed in each handler, so that the compiler makes separate code for it. */
typedef struct {
    Move move;
    bool wide_index, stores;
} Mode;

/* What a handler works from. Lanes' values have 32 or 64 bits, whatever the elements have. */
typedef struct {
    Window window;
    uint64_t uniform;    /* the index's uniform part, extended to 64 bits */
    const void *varying; /* and the rest */
    char *values;        /* the register that is loaded or stored */
    size_t lane_mask;    /* 0 when `values` is a single group that serves for all */
} Transfer;

INLINE size_t element_size(Mode mode) {
    return mode.move <= MOVE_U8 ? 1 : mode.move <= MOVE_U16 ? 2 : mode.move == MOVE_32 ? 4 : 8;
}

INLINE size_t value_size(Mode mode) {
    return mode.move == MOVE_64 ? 8 : 4;
}

INLINE void *values_at(const Transfer *transfer, Mode mode, size_t lane) {
    return transfer->values + (lane & transfer->lane_mask) * value_size(mode);
}

INLINE void load_element(void *values, size_t lane, const void *base, size_t index, Mode mode) {
    uint32_t *narrow = values;
    switch (mode.move) {
    case MOVE_I8: narrow[lane] = (uint32_t)(int32_t)((const int8_t *)base)[index]; break;
    case MOVE_U8: narrow[lane] = ((const uint8_t *)base)[index]; break;
    case MOVE_I16: narrow[lane] = (uint32_t)((const int16_t *)base)[index]; break;
    case MOVE_U16: narrow[lane] = ((const uint16_t *)base)[index]; break;
    case MOVE_32: narrow[lane] = ((const uint32_t *)base)[index]; break;
    default: ((uint64_t *)values)[lane] = ((const uint64_t *)base)[index];
    }
}

INLINE void store_element(const void *values, size_t lane, void *base, size_t index, Mode mode) {
    const uint32_t *narrow = values;
    switch (element_size(mode)) {
    case 1: ((uint8_t *)base)[index] = (uint8_t)narrow[lane]; break;
    case 2: ((uint16_t *)base)[index] = (uint16_t)narrow[lane]; break;
    case 4: ((uint32_t *)base)[index] = narrow[lane]; break;
    default: ((uint64_t *)base)[index] = ((const uint64_t *)values)[lane];
    }
}

INLINE void move_element(void *values, size_t lane, void *base, size_t index, Mode mode) {
    if (mode.stores)
        store_element(values, lane, base, index, mode);
    else
        load_element(values, lane, base, index, mode);
}

/* Moves a group to or from consecutive elements, all of which are in bounds. */
INLINE void move_run(void *values, char *elements, unsigned on, Mode mode) {
    if (!mode.stores || on == WHOLE_GROUP) {
        EACH_IN_GROUP (i)
            move_element(values, i, elements, i, mode);
        return;
    }
    Splat narrowed;
    EACH_IN_GROUP (i)
        store_element(values, i, &narrowed, i, mode);
    store_where(elements, on, &narrowed, element_size(mode));
}

INLINE void load_repeated(void *values, const void *base, size_t index, Mode mode) {
    uint64_t value;
    load_element(&value, 0, base, index, mode);
    fill_splat(values, &value, value_size(mode));
}

/* Moves a group to or from any elements. Even the lanes that are off have indices in bounds. */
INLINE void move_scattered(void *values, const Window *window, const uint32_t indices[GROUP],
                           unsigned on, Mode mode) {
    char *base = window->base;
    if (!mode.stores && mode.move == MOVE_32 &&
        load_nearby(values, (const uint32_t *)base, window->count, indices))
        return;
    /* The barrier keeps the compiler from extracting each index from a vector, which is slower. */
    __asm__("" : "+m"(*(uint32_t(*)[GROUP])indices));
    if (on == WHOLE_GROUP || !mode.stores) {
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++) {
            move_element(values, i, base, indices[i], mode);
            __asm__("" ::: "memory");
        }
    } else {
        EACH_LANE_OF (i, 0, on)
            move_element(values, i, base, indices[i], mode);
    }
}

INLINE uint64_t index_in_lane(const Transfer *transfer, Mode mode, size_t lane) {
    if (mode.wide_index)
        return transfer->uniform + ((const uint64_t *)transfer->varying)[lane];
    return (uint32_t)transfer->uniform + ((const uint32_t *)transfer->varying)[lane];
}

/* For an object of fewer than 2^31 elements. False, with nothing done, if any is out of bounds. */
INLINE bool move_group(const Transfer *transfer, Mode mode, size_t lane, unsigned on) {
    const Window *window = &transfer->window;
    uint32_t limit = (uint32_t)window->limit, indices[GROUP];
    unsigned outside =
        mode.wide_index
            ? LANES_WHERE(i, index_in_lane(transfer, mode, lane + i) >= limit)
            : LANES_WHERE(i, (uint32_t)index_in_lane(transfer, mode, lane + i) >= limit);
    if (outside & on)
        return false;
    uint32_t leader = (uint32_t)__builtin_ctz(on);
    uint32_t anchor = (uint32_t)index_in_lane(transfer, mode, lane + leader) * window->scale;
    uint32_t start = anchor - leader;
    EACH_IN_GROUP (i)
        indices[i] = (uint32_t)index_in_lane(transfer, mode, lane + i) * window->scale;

    void *values = values_at(transfer, mode, lane);
    if (!(on & LANES_WHERE(i, indices[i] != start + (uint32_t)i)) &&
        (uint64_t)start + GROUP <= window->count) {
        move_run(values, window->base + start * element_size(mode), on, mode);
    } else if (!mode.stores && !(on & LANES_WHERE(i, indices[i] != anchor))) {
        load_repeated(values, window->base, anchor, mode);
    } else {
        Splat anchors;
        fill_splat(&anchors, &anchor, sizeof anchor);
        choose(indices, on, indices, &anchors, sizeof anchor);
        move_scattered(values, window, indices, on, mode);
    }
    return true;
}

INLINE const Op *move_varying(const Op *op, Frame *frame, const Transfer *transfer, Mode mode) {
    const Window *window = &transfer->window;
    EACH_GROUP (first) {
        unsigned on = lanes_on(frame, first);
        if (__builtin_popcount(on) > SPARSE_GROUP && window->count <= INT32_MAX &&
            move_group(transfer, mode, first, on))
            continue;
        EACH_LANE_OF (i, 0, on) {
            uint64_t index = index_in_lane(transfer, mode, first + i);
            if (index >= window->limit)
                return machine_fault(op, frame, first + i);
            move_element(values_at(transfer, mode, first), i, window->base, index * window->scale,
                         mode);
        }
    }
    return op + 1;
}

/* Whether the uniform part plus anything from `low` to `high` is in bounds. */
INLINE bool spans_inside(const Transfer *transfer, uint64_t low, uint64_t high) {
    uint64_t first = transfer->uniform + low, limit = transfer->window.limit;
    return first < limit && high - low < limit - first;
}

/* The last group may hang over the array's end, in lanes that are off. */
INLINE bool move_line(Frame *frame, const Transfer *transfer, Mode mode, uint64_t offset) {
    size_t last_group = frame->end - GROUP, end = frame->end;
    unsigned last_on = lanes_on(frame, last_group);
    if (!spans_inside(transfer, offset + frame->first, offset + end - 1)) {
        end = last_group;
        if (!last_on || !spans_inside(transfer, offset + frame->first,
                                      offset + end + 31 - (size_t)__builtin_clz(last_on)))
            return false;
    }
    size_t size = element_size(mode);
    uintptr_t elements = (uintptr_t)transfer->window.base + (transfer->uniform + offset) * size;
    bool all_on = !mode.stores || is_dense(frame);
    if (end == last_group)
        EACH_LANE_OF (i, 0, last_on)
            move_element(values_at(transfer, mode, end), i, (char *)(elements + end * size), i,
                         mode);
    for (size_t lane = frame->first; lane < end; lane += GROUP) {
        char *run = (char *)(elements + lane * size);
        /* The next batch's, so that memory stays busy while this one computes. */
        __builtin_prefetch(run + PREFETCH_BYTES);
        move_run(values_at(transfer, mode, lane), run, all_on ? WHOLE_GROUP : lanes_on(frame, lane),
                 mode);
    }
    return true;
}

/* Within each group the elements lie `stride` apart, and all are in bounds. */
INLINE void move_spaced(Frame *frame, const Transfer *transfer, Mode mode, int64_t stride) {
    const Window *window = &transfer->window;
    size_t step = (size_t)stride * element_size(mode);
    EACH_GROUP (lane) {
        char *at =
            window->base + index_in_lane(transfer, mode, lane) * window->scale * element_size(mode);
        void *values = values_at(transfer, mode, lane);
        unsigned on = lanes_on(frame, lane);
        if (on != WHOLE_GROUP) {
            EACH_LANE_OF (i, 0, on)
                move_element(values, i, (char *)((uintptr_t)at + i * step), 0, mode);
            continue;
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++) {
            move_element(values, i, (char *)((uintptr_t)at + i * step), 0, mode);
            __asm__("" ::: "memory");
        }
    }
}

/* False, with nothing done, when the facts do not help. */
INLINE bool move_pattern(Frame *frame, const Transfer *transfer, Mode mode,
                         const PatternFacts *facts) {
    const Window *window = &transfer->window;
    if (frame->swap_count || facts->stride == IRREGULAR)
        return false;
    if (facts->is_even && facts->stride == 1 && window->scale == 1)
        return move_line(frame, transfer, mode, (uint64_t)facts->first);
    if (!spans_inside(transfer, (uint64_t)facts->low, (uint64_t)facts->high))
        return false;
    if (facts->stride == 0 && !mode.stores) {
        EACH_GROUP (lane)
            load_repeated(values_at(transfer, mode, lane), window->base,
                          index_in_lane(transfer, mode, lane) * window->scale, mode);
        return true;
    }
    if (facts->stride != 1 || window->scale != 1) {
        move_spaced(frame, transfer, mode, facts->stride * window->scale);
        return true;
    }
    EACH_GROUP (lane)
        move_run(values_at(transfer, mode, lane),
                 window->base + index_in_lane(transfer, mode, lane) * element_size(mode),
                 lanes_on(frame, lane), mode);
    return true;
}

/* When every lane stores to one element, the last one's value stays. */
INLINE const Op *move_uniform(const Op *op, Frame *frame, Mode mode) {
    const Window *window = AT(op->window);
    const void *uniform = AT(op->args[ACCESS_UNIFORM]);
    uint64_t index = mode.wide_index ? *(const uint64_t *)uniform : *(const uint32_t *)uniform;
    if (index >= window->limit)
        return machine_fault(op, frame, 0);
    size_t lane = 0;
    if (mode.stores && op->details->operands.items[ACCESS_OPERANDS].varies)
        lane = frame->end - GROUP + 31 - (size_t)__builtin_clz(lanes_on(frame, frame->end - GROUP));
    move_element(AT(mode.stores ? op->args[ACCESS_OPERANDS] : op->result), lane, window->base,
                 index * window->scale, mode);
    return op + 1;
}

INLINE const Op *move_lanes(const Op *op, Frame *frame, Mode mode, IndexForm form) {
    const void *uniform = AT(op->args[ACCESS_UNIFORM]);
    Transfer transfer = {.window = *(const Window *)AT(op->window),
                         .uniform = mode.wide_index ? *(const uint64_t *)uniform
                                                    : (uint64_t) * (const int32_t *)uniform,
                         .varying = AT(op->args[ACCESS_VARYING]),
                         .values = AT(mode.stores ? op->args[ACCESS_OPERANDS] : op->result),
                         .lane_mask = SIZE_MAX};
    Splat splat;
    if (mode.stores && !op->details->operands.items[ACCESS_OPERANDS].varies) {
        fill_splat(&splat, transfer.values, value_size(mode));
        transfer.values = (char *)&splat;
        transfer.lane_mask = 0;
    }
    if (form == INDEX_VARYING)
        return move_varying(op, frame, &transfer, mode);
    return move_pattern(frame, &transfer, mode, AT(op->args[ACCESS_FACTS])) ? op + 1 : NULL;
}

/* clang-format off */
#define DEFINE_ACCESSES(name, move, wide_index, stores) \
    HANDLER(name##_uniform) { return move_uniform(op, frame, (Mode){move, wide_index, stores}); } \
    __attribute__((noinline)) HANDLER(name##_varying) { \
        return move_lanes(op, frame, (Mode){move, wide_index, stores}, INDEX_VARYING); \
    } \
    HANDLER(name##_pattern) { \
        const Op *next = move_lanes(op, frame, (Mode){move, wide_index, stores}, INDEX_PATTERN); \
        return next ? next : name##_varying(op, frame); \
    }

#define DEFINE_LOADS(move) \
    DEFINE_ACCESSES(load_##move, MOVE_##move, false, false) \
    DEFINE_ACCESSES(wide_load_##move, MOVE_##move, true, false)
#define DEFINE_STORES(move) \
    DEFINE_ACCESSES(store_##move, MOVE_##move, false, true) \
    DEFINE_ACCESSES(wide_store_##move, MOVE_##move, true, true)

DEFINE_LOADS(I8) DEFINE_LOADS(U8) DEFINE_LOADS(I16) DEFINE_LOADS(U16) DEFINE_LOADS(32)
DEFINE_LOADS(64)
DEFINE_STORES(U8) DEFINE_STORES(U16) DEFINE_STORES(32) DEFINE_STORES(64)

#define ACCESS_FORMS(name) {name##_uniform, name##_pattern, name##_varying}
#define ACCESSES(name) {ACCESS_FORMS(name), ACCESS_FORMS(wide_##name)}

#define ACCESS_HANDLERS \
    .load = {ACCESSES(load_I8), ACCESSES(load_U8), ACCESSES(load_I16), ACCESSES(load_U16), \
             ACCESSES(load_32), ACCESSES(load_64)}, \
    .store = {ACCESSES(store_U8), ACCESSES(store_U8), ACCESSES(store_U16), ACCESSES(store_U16), \
              ACCESSES(store_32), ACCESSES(store_64)}
    /* clang-format on */
