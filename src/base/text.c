#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t plain_locale;

static void open_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Affects this thread alone. Returns the locale to put back. */
static locale_t use_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_plain_locale);
    return uselocale(plain_locale);
}

static int plain_format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    locale_t host = use_plain_locale();
    int length = vsnprintf(buffer, size, format, arguments);
    uselocale(host);
    return length;
}

int plain_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = plain_format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

double plain_to_double(const char *string, char **end) {
    locale_t host = use_plain_locale();
    double value = strtod(string, end);
    uselocale(host);
    return value;
}

float plain_to_float(const char *string, char **end) {
    locale_t host = use_plain_locale();
    float value = strtof(string, end);
    uselocale(host);
    return value;
}

/* Makes room for `length` more characters and the terminator, and returns where they go. */
static char *extend(Text *text, size_t length) {
    if (text->length + length >= text->capacity) {
        size_t capacity = 2 * text->capacity + length + 1;
        char *chars = arena_allocate(text->arena, capacity, 1);
        text->chars = memcpy(chars, text_string(text), text->length);
        text->capacity = capacity;
    }
    char *added = text->chars + text->length;
    text->length += length;
    text->chars[text->length] = '\0';
    return added;
}

void text_add_chars(Text *text, const char *chars, size_t length) {
    if (length)
        memcpy(extend(text, length), chars, length);
}

void text_add(Text *text, const char *string) {
    text_add_chars(text, string, strlen(string));
}

void text_add_to_format(Text *format, const char *string) {
    for (; *string; string++)
        text_add_chars(format, *string == '%' ? "%%" : string, *string == '%' ? 2 : 1);
}

void text_format_list(Text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = plain_format_list(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        arena_fail(text->arena, ERROR_USAGE, "a formatted text is too long");
    plain_format_list(extend(text, (size_t)length), (size_t)length + 1, format, arguments);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->chars ? text->chars : "";
}

char *arena_format(Arena *arena, const char *format, ...) {
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text.chars;
}
