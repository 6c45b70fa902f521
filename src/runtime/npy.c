#include "runtime/npy.h"

#include "base/file.h"
#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void swap_bytes(void *elements, size_t count, size_t size) {
#define SWAP_EACH(bits)                                                                 \
    for (uint##bits##_t *each = elements; size * 8 == (bits) && count; each++, count--) \
    *each = __builtin_bswap##bits(*each)
    SWAP_EACH(16);
    SWAP_EACH(32);
    SWAP_EACH(64);
}

/* Last first, since the floats overwrite the halves. */
static void widen_halves(void *elements, size_t count) {
    while (count--) {
        uint16_t half = ((const uint16_t *)elements)[count];
        uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
        IrScalar single = {.u32 = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction
                                                                                           << 13};
        if (!exponent)
            single.f32 = (float)fraction * 0x1p-24F;
        ((uint32_t *)elements)[count] = single.u32 | (uint32_t)(half >> 15) << 31;
    }
}

static void decode(const NpyHeader *header, uint8_t *elements, size_t count) {
    if (header->is_big_endian)
        swap_bytes(elements, count, header->stored_size);
    if (header->stored_size < dtype_info[header->dtype].size)
        widen_halves(elements, count);
    if (header->dtype == DTYPE_BOOL) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            elements[i] = elements[i] != 0;
    }
}

static bool read_header(int file, uint64_t file_size, NpyHeader *header, Error *error) {
    size_t size = file_size < NPY_MOST_HEADER_BYTES ? file_size : NPY_MOST_HEADER_BYTES;
    char *bytes = malloc(size + 1);
    bool parsed = bytes ? npy_parse(bytes, file_read(file, bytes, size), header, error)
                        : error_no_memory(error);
    free(bytes);
    return parsed;
}

static bool read_array(Array *result, Device *host, int file, Error *error) {
    struct stat facts;
    NpyHeader header = {0};
    if (fstat(file, &facts) != 0)
        return error_from_errno(error);
    if (!S_ISREG(facts.st_mode))
        return error_set(error, ERROR_USAGE, "it is %s",
                         S_ISDIR(facts.st_mode) ? "a directory" : "not a regular file");
    if (!read_header(file, (uint64_t)facts.st_size, &header, error))
        return false;
    uint64_t count = (uint64_t)shape_size(&header.shape), needed = count * header.stored_size;
    uint64_t present = (uint64_t)facts.st_size - header.size;
    if (needed > present)
        return error_set(error, ERROR_USAGE,
                         "it is truncated: shape %s needs %" PRIu64
                         " bytes of data, and it has %" PRIu64,
                         shape_text(&header.shape).text, needed, present);
    if (!array_create(result, host, header.dtype, &header.shape, error))
        return false;
    for (int64_t axis = 0, stride = 1; header.is_fortran && axis < header.shape.rank; axis++) {
        result->strides[axis] = stride;
        stride *= header.shape.lengths[axis];
    }
    void *elements = result->buffer->memory.handle;
    errno = 0;
    if (lseek(file, (off_t)header.size, SEEK_SET) < 0 ||
        file_read(file, elements, needed) != needed)
        return errno ? error_from_errno(error)
                     : error_set(error, ERROR_USAGE, "it was truncated while being read");
    decode(&header, elements, count);
    return true;
}

bool npy_load(Array *result, Device *host, const char *path, Error *error) {
    /* Opening a pipe must not wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_from_errno(error);
    result->buffer = NULL;
    bool loaded = read_array(result, host, file, error);
    if (!loaded)
        array_release(result);
    close(file);
    return loaded;
}

/* Version 1 of the format, padded as NumPy pads it. */
static bool write_array(int file, const void *context) {
    const Array *array = context;
    enum { TEXT_START = 10, ALIGNMENT = 64 };
    char header[sizeof(ShapeText) + 3 * ALIGNMENT] = "\x93NUMPY\x01";
    const DtypeInfo *info = &dtype_info[array->dtype];
    ShapeText shape = shape_text(&array->shape);
    int length =
        snprintf(header + TEXT_START, sizeof header - TEXT_START,
                 "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%.*s%s), }",
                 info->size > 1 ? '<' : '|', info->name[0], info->size, (int)strlen(shape.text) - 2,
                 shape.text + 1, array->shape.rank == 1 ? "," : "");
    size_t end = TEXT_START + (size_t)length, size = round_up(end + 1, ALIGNMENT);
    memset(header + end, ' ', size - end);
    header[size - 1] = '\n';
    memcpy(header + TEXT_START - 2, &(uint16_t){(uint16_t)(size - TEXT_START)}, 2);
    return file_write(file, header, size) &&
           (!array_bytes(array) ||
            file_write(file, array_host_address(array, array->offset), array_bytes(array)));
}

bool npy_save(const Array *array, const char *path, Error *error) {
    return file_replace(path, write_array, array, error);
}
