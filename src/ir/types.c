#include "ir/types.h"

#include <string.h>

#define AS_INFO(id, name, Type, value, is_signed) {name, sizeof(Type), value, is_signed},
const DtypeInfo dtype_info[DTYPE_COUNT + 1] = {DTYPES(AS_INFO){"pointer", 8, IR_POINTER, false}};

const char *const ir_type_names[IR_TYPE_COUNT] = {"void", "bool", "i32",    "i64",
                                                  "f32",  "f64",  "pointer"};

IrScalar dtype_read(Dtype dtype, const void *memory) {
    IrScalar value = {0};
    memcpy(&value, memory, dtype_info[dtype].size);
    if (dtype == DTYPE_BOOL)
        value.bits = value.bits != 0;
    else if (dtype == DTYPE_I8)
        value.u32 = (value.u32 ^ 0x80) - 0x80;
    else if (dtype == DTYPE_I16)
        value.i32 = (int16_t)value.u32;
    return value;
}
