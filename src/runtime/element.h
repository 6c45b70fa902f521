/* element.h: numbers on the host becoming elements. A float type rounds; nothing else is lost. */
#ifndef LUAGPU_RUNTIME_ELEMENT_H
#define LUAGPU_RUNTIME_ELEMENT_H

#include "ir/types.h"

#include <math.h>
#include <string.h>

/* Each gives false when `dtype` cannot hold the number. Lua's integers have no unsigned twin, so
 * a negative one stands for the u64 with the same bits, as it does in string.pack. */
static inline bool element_from_integer(Dtype dtype, int64_t number, IrScalar *element) {
    element->bits = (uint32_t)number;
    switch (dtype) {
    case DTYPE_BOOL: return number == 0 || number == 1;
    case DTYPE_I8: return number >= INT8_MIN && number <= INT8_MAX;
    case DTYPE_U8: return number >= 0 && number <= UINT8_MAX;
    case DTYPE_I16: return number >= INT16_MIN && number <= INT16_MAX;
    case DTYPE_U16: return number >= 0 && number <= UINT16_MAX;
    case DTYPE_I32: return number >= INT32_MIN && number <= INT32_MAX;
    case DTYPE_U32: return number >= 0 && number <= UINT32_MAX;
    case DTYPE_F32: element->f32 = (float)number; return true;
    case DTYPE_F64: element->f64 = (double)number; return true;
    default: element->i64 = number; return true;
    }
}

static inline bool element_from_float(Dtype dtype, double number, IrScalar *element) {
    element->bits = 0;
    if (dtype == DTYPE_F64) {
        element->f64 = number;
        return true;
    }
    if (dtype == DTYPE_F32) {
        element->f32 = (float)number;
        return !isinf(element->f32) || isinf(number);
    }
    if (dtype == DTYPE_U64) {
        if (!(number >= 0 && number < 0x1p64))
            return false;
        element->bits = (uint64_t)number;
        return (double)element->bits == number;
    }
    return number >= -0x1p63 && number < 0x1p63 && (double)(int64_t)number == number &&
           element_from_integer(dtype, (int64_t)number, element);
}

/* Constant sizes make each copy one instruction. */
static inline void element_store(void *memory, size_t size, IrScalar element) {
    switch (size) {
    case 1: memcpy(memory, &element, 1); break;
    case 2: memcpy(memory, &element, 2); break;
    case 4: memcpy(memory, &element, 4); break;
    default: memcpy(memory, &element, 8); break;
    }
}

#endif
