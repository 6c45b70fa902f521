/* npy_header.c: a header is a magic string, a version, a length, and a Python dict as text. */
#include "runtime/npy.h"

#include <string.h>

typedef struct {
    const char *next, *end;
} Cursor;

enum { LONGEST_WORD = 32 };

static void skip_spaces(Cursor *cursor) {
    while (cursor->next < cursor->end && *cursor->next && strchr(" \t\r\n", *cursor->next))
        cursor->next++;
}

static bool accept(Cursor *cursor, const char *text) {
    skip_spaces(cursor);
    size_t length = strlen(text);
    if ((size_t)(cursor->end - cursor->next) < length || memcmp(cursor->next, text, length) != 0)
        return false;
    cursor->next += length;
    return true;
}

static bool read_word(Cursor *cursor, char word[LONGEST_WORD]) {
    if (!accept(cursor, "'") && !accept(cursor, "\""))
        return false;
    char quote = cursor->next[-1];
    for (size_t length = 0; length < LONGEST_WORD && cursor->next < cursor->end; length++) {
        char next = *cursor->next++;
        word[length] = next == quote ? '\0' : next;
        if (next == quote || next < ' ' || next > '~')
            return next == quote;
    }
    return false;
}

static bool malformed(const char *part, Error *error) {
    return error_set(error, ERROR_USAGE, "its header is malformed: %s cannot be read", part);
}

static bool refuse_type(const char *code, const char *written, Error *error) {
    static const char *const kinds[] = {"ccomplex numbers", "OPython objects", "Ustrings",
                                        "Sstrings",         "Mdates",          "mtime spans",
                                        "Vraw records",     "flong doubles"};
    const char *kind = "elements of an unknown type";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i][0] == code[0])
            kind = kinds[i] + 1;
    return error_set(error, ERROR_USAGE, "it holds %s (dtype '%s'), which are not supported", kind,
                     written);
}

static bool read_type(Cursor *cursor, NpyHeader *header, Error *error) {
    char word[LONGEST_WORD];
    if (accept(cursor, "[") || accept(cursor, "("))
        return error_set(
            error, ERROR_USAGE,
            "it holds a structured dtype, which is not supported: save each field apart");
    if (!read_word(cursor, word))
        return malformed("the dtype", error);
    header->is_big_endian = word[0] == '>';
    const char *code = word + (*word && strchr("<>|=", *word));
    bool is_half = !strcmp(code, "f2");
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        const DtypeInfo *info = &dtype_info[dtype];
        char own[] = {info->name[0], (char)('0' + info->size), '\0'};
        if (is_half ? dtype == DTYPE_F32 : !strcmp(code, own)) {
            header->dtype = dtype;
            header->stored_size = is_half ? 2 : info->size;
            return true;
        }
    }
    return refuse_type(code, word, error);
}

static bool read_length(Cursor *cursor, int64_t *length) {
    bool is_negative = accept(cursor, "-");
    const char *start = cursor->next;
    for (*length = 0; cursor->next < cursor->end && *cursor->next >= '0' && *cursor->next <= '9';
         cursor->next++)
        *length = *length < INT64_MAX / 10 ? *length * 10 + (*cursor->next - '0') : INT64_MAX;
    *length = is_negative ? -*length : *length;
    bool has_digits = cursor->next > start;
    accept(cursor, "L"); /* from Python 2 */
    return has_digits;
}

static bool read_shape(Cursor *cursor, NpyHeader *header, Error *error) {
    Shape *shape = &header->shape;
    if (!accept(cursor, "("))
        return malformed("the shape", error);
    for (shape->rank = 0; !accept(cursor, ")");) {
        bool is_apart = !shape->rank || accept(cursor, ",");
        if (accept(cursor, ")"))
            break;
        if (shape->rank == IR_MAX_RANK)
            return error_set(error, ERROR_USAGE, "it has more than %d axes", IR_MAX_RANK);
        if (!is_apart || !read_length(cursor, &shape->lengths[shape->rank++]))
            return malformed("the shape", error);
    }
    return shape_check(shape, error);
}

static bool read_order(Cursor *cursor, NpyHeader *header, Error *error) {
    header->is_fortran = accept(cursor, "True");
    return header->is_fortran || accept(cursor, "False") || malformed("fortran_order", error);
}

static bool read_fields(Cursor *cursor, NpyHeader *header, Error *error) {
    static const struct {
        const char *name;
        bool (*read)(Cursor *cursor, NpyHeader *header, Error *error);
    } fields[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};
    unsigned seen = 0;
    if (!accept(cursor, "{"))
        return malformed("its start", error);
    while (!accept(cursor, "}")) {
        char key[LONGEST_WORD];
        size_t field = 0;
        if (!read_word(cursor, key) || !accept(cursor, ":"))
            return malformed("a key", error);
        while (strcmp(key, fields[field].name) != 0)
            if (++field == COUNT_OF(fields))
                return error_set(error, ERROR_USAGE, "its header has the unknown key '%s'", key);
        if (!fields[field].read(cursor, header, error))
            return false;
        seen |= 1U << field;
        accept(cursor, ",");
    }
    for (size_t field = 0; field < COUNT_OF(fields); field++)
        if (!(seen >> field & 1))
            return error_set(error, ERROR_USAGE, "its header lacks '%s'", fields[field].name);
    return true;
}

static bool starts_with(const char *bytes, size_t size, const char *start) {
    return size >= strlen(start) && !memcmp(bytes, start, strlen(start));
}

static const char *what_else(const char *bytes, size_t size) {
    if (starts_with(bytes, size, "PK"))
        return "it is a zip archive, as an .npz file is: unzip it, and load each .npy file";
    if (starts_with(bytes, size, "\x1F\x8B"))
        return "it is compressed with gzip: decompress it first";
    return size ? "it is not a .npy file: it lacks NumPy's magic string" : "it is empty";
}

bool npy_parse(const char *bytes, size_t size, NpyHeader *header, Error *error) {
    enum { VERSION = 6, LENGTH = 8 };
    if (!starts_with(bytes, size, "\x93NUMPY"))
        return error_set(error, ERROR_USAGE, "%s", what_else(bytes, size));
    uint8_t version = size > VERSION ? (uint8_t)bytes[VERSION] : 1;
    if (version < 1 || version > 3)
        return error_set(error, ERROR_USAGE,
                         "it has version %d of the format, and only 1 to 3 are supported", version);
    size_t start = LENGTH + (version == 1 ? 2 : 4);
    uint32_t length = 0;
    if (size >= start)
        memcpy(&length, bytes + LENGTH, start - LENGTH);
    *header = (NpyHeader){.size = start + length};
    if (header->size > NPY_MOST_HEADER_BYTES)
        return error_set(error, ERROR_USAGE, "its header claims to be %s long",
                         size_text(length).text);
    if (header->size > size)
        return error_set(error, ERROR_USAGE, "it is truncated, within its header");
    return read_fields(&(Cursor){bytes + start, bytes + header->size}, header, error);
}
