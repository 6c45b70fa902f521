#include "base/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A long line is shown only this far to each side of the caret. */
enum { CONTEXT = 120 };

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static bool continues_character(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

bool source_error(Error *error, ErrorKind kind, SourcePlace place, const char *message) {
    const SourceFile *file = place.file;
    if (!file)
        return error_set(error, kind, "%s", message);
    if (!file->text)
        return error_set(error, kind, "%s:%u: %s", file->name, place.line, message);

    const char *at = file->text + place.offset, *start = at, *end = at;
    unsigned column = 1;
    for (; start > file->text && !ends_line(start[-1]); start--)
        column += !continues_character(start[-1]);
    if (at - start > CONTEXT)
        start = at - CONTEXT;
    while (end < file->text + file->length && end - at < CONTEXT && !ends_line(*end))
        end++;

    /* Tabs are kept, so that the caret lines up however wide they are shown. */
    char indent[CONTEXT + 1] = {0}, *next = indent;
    for (const char *c = start; c < at; c++)
        if (!continues_character(*c))
            *next++ = *c == '\t' ? '\t' : ' ';
    return error_set(error, kind, "%s:%u:%u: %s\n%.*s\n%s^", file->name, place.line, column,
                     message, (int)(end - start), start, indent);
}

void source_fail(Arena *arena, SourcePlace place, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_SOURCE, format, arguments);
    va_end(arguments);
    source_error(&error, ERROR_SOURCE, place, error.message);
    arena_fail(arena, ERROR_SOURCE, "%s", error.message);
}

SourceFile source_read(Arena *arena, const char *path, SourcePlace place) {
    struct stat status;
    if (stat(path, &status) != 0)
        source_fail(arena, place, "cannot read '%s': %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        source_fail(arena, place, "'%s' is not a regular file", path);
    char *text = ARENA_ARRAY(arena, char, (size_t)status.st_size + 1);
    SourceFile file = {.name = arena_string(arena, path, strlen(path)), .text = text};

    FILE *stream = fopen(path, "rbe");
    int problem = stream ? 0 : errno;
    if (stream) {
        file.length = fread(text, 1, (size_t)status.st_size, stream);
        problem = ferror(stream) ? errno : 0;
        fclose(stream);
    }
    if (problem)
        source_fail(arena, place, "cannot read '%s': %s", path, strerror(problem));
    return file;
}
