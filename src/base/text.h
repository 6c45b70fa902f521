/* text.h: strings built in an arena, and numbers read and written whatever the host's locale. */
#ifndef LUAGPU_BASE_TEXT_H
#define LUAGPU_BASE_TEXT_H

#include "base/arena.h"

/* Start one as `Text text = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    char *chars;
    size_t length, capacity;
} Text;

void text_add_chars(Text *text, const char *chars, size_t length);
void text_add(Text *text, const char *string);
/* Adds to a printf format what makes it print `string`. */
void text_add_to_format(Text *format, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_list(Text *text, const char *format, va_list arguments);
/* The terminated contents, valid until the next addition. */
const char *text_string(const Text *text);

char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* snprintf, strtod and strtof in the "C" locale. */
int plain_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
double plain_to_double(const char *string, char **end);
float plain_to_float(const char *string, char **end);

#endif
