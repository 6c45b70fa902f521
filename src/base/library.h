/* library.h: shared libraries that are opened at run time, so that loading ours needs none. */
#ifndef LUAGPU_BASE_LIBRARY_H
#define LUAGPU_BASE_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

/* Once open, a library stays so for the life of the process: drivers leave threads running. */
typedef struct {
    void *handle;
    char name[512]; /* the name or path that opened it */
} Library;

/* One function pointer of a table. */
typedef struct {
    const char *name;
    size_t offset; /* of the pointer, within the table */
} LibrarySymbol;

/* Opens the first of `names` that loads. Otherwise fails with ERROR_MISSING and the loader's
 * reason for the first. */
bool library_open(Library *library, const char *const *names, size_t count, Error *error);

/* Loads a library from memory, so that no file need exist or be executable. The caller may dlclose
 * this one. */
bool library_open_bytes(Library *library, const void *bytes, size_t size, Error *error);

/* NULL when there is no such symbol. */
void *library_find(const Library *library, const char *symbol);

/* Fills `table`. Fails with ERROR_MISSING, naming the first symbol that is absent. */
bool library_bind(const Library *library, const LibrarySymbol *symbols, size_t count, void *table,
                  Error *error);

#endif
