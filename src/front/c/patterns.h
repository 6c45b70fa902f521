/* patterns.h: lists of names with wildcards. */
#ifndef LUAGPU_FRONT_C_PATTERNS_H
#define LUAGPU_FRONT_C_PATTERNS_H

#include <stdbool.h>

/* `patterns` are for fnmatch, with blanks between them, and each is under 32 characters. */
bool matches_any(const char *patterns, const char *name);

#endif
