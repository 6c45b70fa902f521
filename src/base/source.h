/* source.h: places in a kernel's source, and messages that point at them. */
#ifndef LUAGPU_BASE_SOURCE_H
#define LUAGPU_BASE_SOURCE_H

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    const char *name;
    const char *text; /* NULL when only line numbers are known */
    size_t length;
} SourceFile;

typedef struct {
    const SourceFile *file; /* NULL for code that has no source */
    uint32_t line;          /* from 1, as the user counts them */
    uint32_t offset;        /* of the first character, in file->text */
} SourcePlace;

typedef struct {
    const char *name; /* may end in a parameter list, as "SQUARE(x)" does */
    const char *value;
} SourceDefine;

/* C source as the user gave it, with all that is needed to compile it. */
typedef struct {
    SourceFile file;
    const char *folder; /* searched first by #include "...", or NULL */
    LIST(SourceDefine) defines;
    LIST(const char *) include_folders;
    bool no_files; /* no header may be looked for */
} SourceUnit;

/* Sets `error` to "name:line:column: message", then the line itself and a caret. Returns false.
 * `message` may be error->message. */
bool source_error(Error *error, ErrorKind kind, SourcePlace place, const char *message);

/* The same, as the failure of `arena`, with the kind ERROR_SOURCE. */
_Noreturn void source_fail(Arena *arena, SourcePlace place, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The whole of a regular file. A failure is blamed on `place`. */
SourceFile source_read(Arena *arena, const char *path, SourcePlace place);

#endif
