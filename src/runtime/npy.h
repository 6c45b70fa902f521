/* npy.h: NumPy's .npy files. */
#ifndef LUAGPU_RUNTIME_NPY_H
#define LUAGPU_RUNTIME_NPY_H

#include "runtime/array.h"

typedef struct {
    Dtype dtype;
    size_t stored_size; /* of an element in the file: 2 for an f32 that is stored as a float16 */
    bool is_big_endian, is_fortran;
    Shape shape;
    size_t size; /* of the header */
} NpyHeader;

/* `bytes` are the start of a file: all of it, or enough for the longest header that is accepted. */
enum { NPY_MOST_HEADER_BYTES = 1 << 17 };
bool npy_parse(const char *bytes, size_t size, NpyHeader *header, Error *error);

/* Makes `result` an array on `host`. That of a file in Fortran order is a transposed view. */
bool npy_load(Array *result, Device *host, const char *path, Error *error);

/* The array is on the host, contiguous and evaluated. A failure leaves an old file as it was. */
bool npy_save(const Array *array, const char *path, Error *error);

#endif
