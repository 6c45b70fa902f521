/* nearest.h: finding the name that a misspelt word was meant to be. */
#ifndef LUAGPU_BASE_NEAREST_H
#define LUAGPU_BASE_NEAREST_H

#include <stddef.h>

/* Longer words and names are never matched. */
enum { NEAREST_LONGEST = 63 };

typedef struct {
    const char *word;
    size_t distance;                /* a name must be nearer than this to be taken */
    char name[NEAREST_LONGEST + 1]; /* the first of the nearest so far, or "" */
} Nearest;

/* `edits` is how many characters may be added, dropped, changed or swapped with the next. A letter
 * in the other case costs nothing. */
Nearest nearest_start(const char *word, size_t edits);
void nearest_consider(Nearest *nearest, const char *name, size_t length);

#endif
