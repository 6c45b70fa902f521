/* error.h: how failure travels upward. Only the binding layer turns one into a Lua error. */
#ifndef LUAGPU_BASE_ERROR_H
#define LUAGPU_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    ERROR_USAGE,   /* a wrong argument, shape or setting */
    ERROR_SOURCE,  /* a mistake in a kernel's source, or a construct that is not covered */
    ERROR_MEMORY,  /* worth a collection and a second try */
    ERROR_MISSING, /* no such driver, library or device */
    ERROR_DRIVER,  /* a driver call failed */
    ERROR_FAULT,   /* a kernel faulted */
    ERROR_TIMEOUT, /* a launch was stopped for taking too long */
    ERROR_INTERRUPTED,
    ERROR_INTERNAL,
} ErrorKind;

enum { ERROR_MESSAGE_SIZE = 2048 };

/* Lives on the caller's stack and owns nothing, so raising past it leaks nothing. */
typedef struct {
    ErrorKind kind;
    char message[ERROR_MESSAGE_SIZE];
} Error;

/* Always returns false, for `return error_set(...)`. An argument may be error->message itself. */
bool error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
bool error_set_list(Error *error, ErrorKind kind, const char *format, va_list arguments);

/* The error for a failed malloc. Returns false. */
bool error_no_memory(Error *error);

/* The error for a failed call on a user's file, in the system's words. Returns false. */
bool error_from_errno(Error *error);

/* The error for Ctrl-C, in the words of Lua's own interpreter. Returns false. */
bool error_interrupted(Error *error);

/* The error for work that was stopped after `seconds`. Returns false. */
bool error_timed_out(Error *error, const char *kernel, double seconds);

#endif
