/* meaning.h: the names that a `meaning` in ops.h relies on, for code that turns rows into C. */
#ifndef LUAGPU_IR_MEANING_H
#define LUAGPU_IR_MEANING_H

#include "ir/ops.h"

#include <math.h>

/* How each type's values are held. */
typedef uint32_t HeldI32;
typedef uint64_t HeldI64;
typedef float HeldF32;
typedef double HeldF64;

/* The member of IrScalar that holds each. */
#define MEMBER_I32 u32
#define MEMBER_I64 bits
#define MEMBER_F32 f32
#define MEMBER_F64 f64

#define MAYBE_UNUSED __attribute__((unused))

#define DECLARE_INTEGER(Held, Signed, Wide, WideSigned) \
    typedef Held T;                                     \
    typedef Signed S MAYBE_UNUSED;                      \
    typedef Wide WIDE_T MAYBE_UNUSED;                   \
    typedef WideSigned WIDE_S MAYBE_UNUSED;             \
    enum { BITS = 8 * sizeof(T) }

/* Each declares T and its relatives in the enclosing block. */
#define DECLARE_I32 DECLARE_INTEGER(HeldI32, int32_t, uint64_t, int64_t)
#define DECLARE_I64 DECLARE_INTEGER(HeldI64, int64_t, __uint128_t, __int128_t)
#define DECLARE_F32 typedef HeldF32 T
#define DECLARE_F64 typedef HeldF64 T

#define F(function) _Generic((T)0, float : function##f, default : (function))

#endif
