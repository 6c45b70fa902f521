#include "base/error.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

bool error_set_list(Error *error, ErrorKind kind, const char *format, va_list arguments) {
    char message[ERROR_MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
    error->kind = kind;
    return false;
}

bool error_set(Error *error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool error_no_memory(Error *error) {
    return error_set(error, ERROR_MEMORY, "out of host memory");
}

bool error_from_errno(Error *error) {
    return error_set(error, ERROR_USAGE, "%m");
}

bool error_interrupted(Error *error) {
    return error_set(error, ERROR_INTERRUPTED, "interrupted!");
}

bool error_timed_out(Error *error, const char *kernel, double seconds) {
    char amount[32];
    plain_format(amount, sizeof amount, "%g", seconds);
    return error_set(error, ERROR_TIMEOUT,
                     "kernel '%.200s' timed out: it was stopped at its timeout of %s s", kernel,
                     amount);
}
