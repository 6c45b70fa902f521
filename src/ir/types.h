/* types.h: the types of elements in memory, and of values in the IR. */
#ifndef LUAGPU_IR_TYPES_H
#define LUAGPU_IR_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Values have no signedness (operations do), and none is narrower than 32 bits. */
typedef enum { IR_VOID, IR_BOOL, IR_I32, IR_I64, IR_F32, IR_F64, IR_POINTER, IR_TYPE_COUNT } IrType;

/*    id    name    C type    value    signed */
/* clang-format off */
#define DTYPES(X) \
    X(BOOL, "bool", uint8_t,  IR_BOOL, false) \
    X(I8,   "i8",   int8_t,   IR_I32,  true) \
    X(U8,   "u8",   uint8_t,  IR_I32,  false) \
    X(I16,  "i16",  int16_t,  IR_I32,  true) \
    X(U16,  "u16",  uint16_t, IR_I32,  false) \
    X(I32,  "i32",  int32_t,  IR_I32,  true) \
    X(U32,  "u32",  uint32_t, IR_I32,  false) \
    X(I64,  "i64",  int64_t,  IR_I64,  true) \
    X(U64,  "u64",  uint64_t, IR_I64,  false) \
    X(F32,  "f32",  float,    IR_F32,  true) \
    X(F64,  "f64",  double,   IR_F64,  true)

#define AS_ENUM(id, ...) DTYPE_##id,
typedef enum {
    DTYPES(AS_ENUM)
    DTYPE_COUNT,
    DTYPE_POINTER = DTYPE_COUNT, /* a pointer kept in memory; never an array's element type */
} Dtype;
#undef AS_ENUM
/* clang-format on */

typedef struct {
    const char *name;
    size_t size;
    IrType value; /* what a load of it gives; narrow integers are extended */
    bool is_signed;
} DtypeInfo;

extern const DtypeInfo dtype_info[DTYPE_COUNT + 1];
extern const char *const ir_type_names[IR_TYPE_COUNT];

/* A value of any type. A 32-bit one fills the low half of `bits`, and the high half is zero; a
 * bool is 0 or 1. */
typedef union {
    uint64_t bits;
    int64_t i64;
    uint32_t u32;
    int32_t i32;
    double f64;
    float f32;
} IrScalar;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "devices and IrScalar are little-endian");

static inline bool ir_type_is_float(IrType type) {
    return type == IR_F32 || type == IR_F64;
}

static inline bool ir_type_is_integer(IrType type) {
    return type == IR_I32 || type == IR_I64;
}

static inline bool ir_type_is_wide(IrType type) {
    return type == IR_I64 || type == IR_F64 || type == IR_POINTER;
}

/* The value that a load of `dtype` from `memory` gives. */
IrScalar dtype_read(Dtype dtype, const void *memory);

static inline bool dtype_is_float(Dtype dtype) {
    return dtype == DTYPE_F32 || dtype == DTYPE_F64;
}

#endif
