/* prelude.h: built-in functions, written in the kernel language.
 *
 * A definition is generic in T, which is deduced from the parameters `T x` and `T *p`. It may use:
 *   S, U          the signed and unsigned integers of T's size and shape
 *   E             the type of T's lanes
 *   R, N          the result type that the function's name gives, and R's lanes
 *   H, STEP       for vload_half and vstore_half: N ushorts, and their stride
 *   ROUNDING      the mode that the name gives: 0 to the nearest, 1 toward zero, 2 up, 3 down
 *   BITS, SIGNED  about E
 *   LOWEST, HIGHEST   an integer E's range
 *   MANTISSA, BIAS    a float E's stored mantissa bits and exponent bias
 *   __ir_NAME(...), __atomic_NAME(...)   the IR's operations and atomics, by their names
 *   __barrier(), __vote(condition), __fence(), __clock(), __rank, __bit_cast(type, value)
 *   __shuffle_MODE(value, operand, width), __warp_ballot(condition), __warp_sync()
 * A result of type bool becomes whatever the dialect's comparisons give. */
#ifndef LUAGPU_FRONT_C_BUILTIN_PRELUDE_H
#define LUAGPU_FRONT_C_BUILTIN_PRELUDE_H

#include "ir/types.h"

/* What T may be. With no WIDTH_ it is a scalar, and the function applies to each lane of vectors.
 */
enum {
    NOT_GENERIC = 0,
    FLOATS = 1 << DTYPE_F32 | 1 << DTYPE_F64,
    BYTES = 1 << DTYPE_I8 | 1 << DTYPE_U8,
    SHORTS = 1 << DTYPE_I16 | 1 << DTYPE_U16,
    INTS = 1 << DTYPE_I32 | 1 << DTYPE_U32,
    LONGS = 1 << DTYPE_I64 | 1 << DTYPE_U64,
    WORDS = INTS | LONGS,
    INTEGERS = BYTES | SHORTS | WORDS,
    NUMBERS = INTEGERS | FLOATS,

    WIDTH_SHIFT = 11,
    WIDTH_1 = 1 << (WIDTH_SHIFT + 1),
    WIDTH_2 = 1 << (WIDTH_SHIFT + 2),
    WIDTH_3 = 1 << (WIDTH_SHIFT + 3),
    WIDTH_4 = 1 << (WIDTH_SHIFT + 4),
    WIDTH_EVEN = WIDTH_2 | WIDTH_4 | 1 << (WIDTH_SHIFT + 8) | 1 << (WIDTH_SHIFT + 16),
    WIDTH_TO_4 = WIDTH_1 | WIDTH_2 | WIDTH_3 | WIDTH_4,
    WIDTH_ANY = WIDTH_TO_4 | WIDTH_EVEN,

    ANY_TYPE = 1 << 28,   /* structs and pointers too */
    INTO_LOCAL = 1 << 29, /* the first argument must point to __local memory */
    BY_MASK = 1 << 30,    /* it is applied to each lane of the last argument alone */
};

typedef struct {
    unsigned accepts;
    const char *definition; /* NULL ends a table */
} PreludeRow;

/* In both dialects, also with the suffix f. The IR's own math functions need no rows. */
extern const PreludeRow prelude_math[];
/* In both dialects. */
extern const PreludeRow prelude_common[];
extern const PreludeRow prelude_cuda[];
extern const PreludeRow prelude_warps[];
extern const PreludeRow prelude_opencl[];
/* OpenCL's, which CUDA sources get from helper_math.h. */
extern const PreludeRow prelude_geometry[];
/* For other rows, and for the names that functions.c takes apart. */
extern const PreludeRow prelude_private[];

#endif
