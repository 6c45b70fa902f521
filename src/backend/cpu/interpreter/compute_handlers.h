/* The pure operations, made from the rows of ops.h. See group.h. */
#include "ir/meaning.h"

/* clang-format off */

/* Each calls X(form, is_scalar, ...) for every form of that many operands. */
#define FORMS_1(X, ...) X(0, 0, __VA_ARGS__) X(1, 1, __VA_ARGS__)
#define FORMS_2(X, ...) \
    X(0, 0, __VA_ARGS__) X(1, 0, __VA_ARGS__) X(2, 0, __VA_ARGS__) X(3, 1, __VA_ARGS__)
#define FORMS_3(X, ...) \
    X(0, 0, __VA_ARGS__) X(1, 0, __VA_ARGS__) X(2, 0, __VA_ARGS__) X(3, 0, __VA_ARGS__) \
    X(4, 0, __VA_ARGS__) X(5, 0, __VA_ARGS__) X(6, 0, __VA_ARGS__) X(7, 1, __VA_ARGS__)

/* A uniform operand is read once, before any result is written. */
#define FIND_OPERANDS \
    const T *as = AT(op->args[0]), *bs = AT(op->args[1]), *cs = AT(op->args[2]); \
    const T a0 = *as, b0 = *bs, c0 = *cs

#define WITH_OPERANDS(form, lane, meaning) \
    ({ \
        T a = (form) & 1 ? a0 : as[lane]; \
        T b MAYBE_UNUSED = (form) & 2 ? b0 : bs[lane]; \
        T c MAYBE_UNUSED = (form) & 4 ? c0 : cs[lane]; \
        meaning; \
    })

#define DEFINE_OPERATION(form, is_scalar, id, type, Result, meaning) \
    static inline void id##_##type##_##form##_in_lane(const Op *op, Frame *frame, size_t lane) { \
        DECLARE_##type; \
        FIND_OPERANDS; \
        ((Result *)AT(op->result))[lane] = (Result)WITH_OPERANDS(form, lane, meaning); \
    } \
    HANDLER(id##_##type##_##form) { \
        DECLARE_##type; \
        FIND_OPERANDS; \
        Result *out = AT(op->result); \
        if (IR_##id == IR_RSQRT && sizeof(T) == 4 && estimate_roots(op, frame, is_scalar)) \
            return op + 1; \
        if (is_scalar) \
            id##_##type##_##form##_in_lane(op, frame, 0); \
        else if (DIVIDES(IR_##id)) \
            return divide_lanes(op, frame, IR_##id, sizeof(T), form, id##_##type##_##form##_in_lane); \
        else \
            EACH_GROUP(lane) \
                EACH_IN_GROUP(i) \
                    out[lane + i] = (Result)WITH_OPERANDS(form, lane + i, meaning); \
        return op + 1; \
    }

#define DEFINE_TEST(form, is_scalar, id, type, meaning) \
    HANDLER(id##_##type##_##form) { \
        DECLARE_##type; \
        FIND_OPERANDS; \
        Bits *out = AT(op->result); \
        if (is_scalar) \
            *(uint32_t *)out = WITH_OPERANDS(7, 0, meaning); \
        else \
            EACH_GROUP(lane) \
                out->groups[lane / GROUP] = \
                    (uint16_t)LANES_WHERE(i, WITH_OPERANDS(form, lane + i, meaning)); \
        return op + 1; \
    }

#define AS_OPERATIONS(narrow, wide, id, count, meaning) \
    FORMS_##count(DEFINE_OPERATION, id, narrow, T, meaning) \
    FORMS_##count(DEFINE_OPERATION, id, wide, T, meaning)
#define AS_TESTS(narrow, wide, id, meaning) \
    FORMS_2(DEFINE_TEST, id, narrow, meaning) FORMS_2(DEFINE_TEST, id, wide, meaning)

#define AS_INTEGER_OP(id, name, count, meaning, ...) AS_OPERATIONS(I32, I64, id, count, meaning)
#define AS_FLOAT_OP(id, name, count, meaning, ...) AS_OPERATIONS(F32, F64, id, count, meaning)
#define AS_INTEGER_TEST(id, name, count, meaning, ...) AS_TESTS(I32, I64, id, meaning)
#define AS_FLOAT_TEST(id, name, count, meaning, ...) AS_TESTS(F32, F64, id, meaning)
#define AS_CONVERSION(id, name, from, to, meaning, ...) \
    FORMS_1(DEFINE_OPERATION, id, from, Held##to, meaning)

IR_INTEGER_OPS(AS_INTEGER_OP)
IR_INTEGER_TESTS(AS_INTEGER_TEST)
IR_FLOAT_OPS(AS_FLOAT_OP)
IR_FLOAT_TESTS(AS_FLOAT_TEST)
IR_CONVERSIONS(AS_CONVERSION)

/* A BOOL's word, whichever form it has. */
#define WORD_OF(position, is_uniform) \
    ((is_uniform) ? -(uint64_t)*(const uint32_t *)AT(op->args[position]) \
                  : ((const Bits *)AT(op->args[position]))->words[word])

#define DEFINE_LOGIC(form, is_scalar, id, meaning) \
    HANDLER(id##_BOOL_##form) { \
        if (is_scalar) { \
            size_t word = 0; \
            uint64_t a = WORD_OF(0, true), b MAYBE_UNUSED = WORD_OF(1, true); \
            *(uint32_t *)AT(op->result) = (meaning) & 1; \
        } else { \
            EACH_WORD(word, frame) { \
                uint64_t a = WORD_OF(0, (form) & 1), b MAYBE_UNUSED = WORD_OF(1, (form) & 2); \
                ((Bits *)AT(op->result))->words[word] = meaning; \
            } \
        } \
        return op + 1; \
    }

FORMS_2(DEFINE_LOGIC, AND, a & b)
FORMS_2(DEFINE_LOGIC, OR, a | b)
FORMS_2(DEFINE_LOGIC, XOR, a ^ b)
FORMS_1(DEFINE_LOGIC, NOT, ~a)
/* clang-format on */

/* A group of one value, to stand in for a uniform operand. */
typedef union {
    uint32_t narrow[GROUP];
    uint64_t wide[GROUP];
} Splat;

INLINE void fill_splat(Splat *splat, const void *value, size_t size) {
    EACH_IN_GROUP (i) {
        if (size == 8)
            splat->wide[i] = *(const uint64_t *)value;
        else
            splat->narrow[i] = *(const uint32_t *)value;
    }
}

INLINE const void *group_of(const void *values, const Splat *splat, size_t lane, size_t size) {
    return splat ? (const void *)splat : (const char *)values + lane * size;
}

/* result = bits ? x : y. NULL bits copy x everywhere. */
INLINE void blend_lanes(Frame *frame, void *result, const Bits *bits, const void *x, const void *y,
                        size_t size, unsigned form) {
    Splat x_splat, y_splat;
    fill_splat(&x_splat, x, size);
    fill_splat(&y_splat, y, size);
    EACH_GROUP (lane)
        choose((char *)result + lane * size, bits ? bits->groups[lane / GROUP] : WHOLE_GROUP,
               group_of(x, form & 1 ? &x_splat : NULL, lane, size),
               group_of(y, form & 2 ? &y_splat : NULL, lane, size), size);
}

INLINE const Op *select_lanes(const Op *op, Frame *frame, size_t size, unsigned form) {
    void *result = AT(op->result);
    const void *x = AT(op->args[1]), *y = AT(op->args[2]);
    if (!(form & 1))
        blend_lanes(frame, result, AT(op->args[0]), x, y, size, form >> 1);
    else if (form == FORM_COUNT - 1)
        memcpy(result, *(const uint32_t *)AT(op->args[0]) ? x : y, size);
    else if (*(const uint32_t *)AT(op->args[0]))
        blend_lanes(frame, result, NULL, x, x, size, form & 2 ? 3 : 0);
    else
        blend_lanes(frame, result, NULL, y, y, size, form & 4 ? 3 : 0);
    return op + 1;
}

INLINE const Op *copy_lanes(const Op *op, Frame *frame, size_t size, bool splats, bool blends) {
    void *result = AT(op->result);
    const Bits *bits = &frame->mask->on;
    blend_lanes(frame, result, blends ? bits : NULL, AT(op->args[0]), result, size, splats);
    return op + 1;
}

INLINE const Op *copy_scalar(const Op *op, Frame *frame, size_t size) {
    memcpy(AT(op->result), AT(op->args[0]), size);
    return op + 1;
}

INLINE const Op *copy_bits(const Op *op, Frame *frame, bool splats, bool blends) {
    Bits *result = AT(op->result);
    EACH_WORD (word, frame) {
        uint64_t taken = blends ? frame->mask->on.words[word] : UINT64_MAX;
        result->words[word] = (WORD_OF(0, splats) & taken) | (result->words[word] & ~taken);
    }
    return op + 1;
}

/* clang-format off */
#define DEFINE_SELECT(form, is_scalar, type) \
    HANDLER(SELECT_##type##_##form) { return select_lanes(op, frame, sizeof(Held##type), form); }
FORMS_3(DEFINE_SELECT, I32)
FORMS_3(DEFINE_SELECT, I64)

#define DEFINE_COPIES(name, function, ...) \
    HANDLER(copy_##name) { return function(__VA_ARGS__, false, false); } \
    HANDLER(blend_##name) { return function(__VA_ARGS__, false, true); } \
    HANDLER(splat_##name) { return function(__VA_ARGS__, true, false); } \
    HANDLER(blend_splat_##name) { return function(__VA_ARGS__, true, true); }
DEFINE_COPIES(32, copy_lanes, op, frame, 4)
DEFINE_COPIES(64, copy_lanes, op, frame, 8)
DEFINE_COPIES(bool, copy_bits, op, frame)
HANDLER(copy_scalar_32) { return copy_scalar(op, frame, 4); }
HANDLER(copy_scalar_64) { return copy_scalar(op, frame, 8); }

#define AS_ENTRY(form, is_scalar, id, type) \
    [IR_##id][sizeof(Held##type) == 8][form] = id##_##type##_##form,
#define AS_INTEGER_ENTRIES(id, name, count, ...) \
    FORMS_##count(AS_ENTRY, id, I32) FORMS_##count(AS_ENTRY, id, I64)
#define AS_FLOAT_ENTRIES(id, name, count, ...) \
    FORMS_##count(AS_ENTRY, id, F32) FORMS_##count(AS_ENTRY, id, F64)
#define AS_CONVERSION_ENTRIES(id, name, from, ...) FORMS_1(AS_ENTRY, id, from)
#define AS_LOGIC_ENTRY(form, is_scalar, id) [IR_##id][form] = id##_BOOL_##form,
#define COPY_ENTRIES(name) {copy_##name, blend_##name}, {splat_##name, blend_splat_##name}

#define COMPUTE_HANDLERS \
    .compute = {IR_INTEGER_OPS(AS_INTEGER_ENTRIES) IR_INTEGER_TESTS(AS_INTEGER_ENTRIES) \
                IR_FLOAT_OPS(AS_FLOAT_ENTRIES) IR_FLOAT_TESTS(AS_FLOAT_ENTRIES) \
                IR_CONVERSIONS(AS_CONVERSION_ENTRIES) AS_INTEGER_ENTRIES(SELECT, "", 3, )}, \
    .logic = {FORMS_2(AS_LOGIC_ENTRY, AND) FORMS_2(AS_LOGIC_ENTRY, OR) \
              FORMS_2(AS_LOGIC_ENTRY, XOR) FORMS_1(AS_LOGIC_ENTRY, NOT)}, \
    .copy = {{COPY_ENTRIES(32), {copy_scalar_32}}, {COPY_ENTRIES(64), {copy_scalar_64}}}, \
    .copy_bits = {COPY_ENTRIES(bool)}
/* clang-format on */
