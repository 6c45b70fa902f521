#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

bool library_open(Library *library, const char *const *names, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        library->handle = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        if (library->handle) {
            snprintf(library->name, sizeof library->name, "%s", names[i]);
            return true;
        }
        const char *reason = dlerror();
        if (i == 0)
            error_set(error, ERROR_MISSING, "%s", reason);
    }
    return false;
}

void *library_find(const Library *library, const char *symbol) {
    return dlsym(library->handle, symbol);
}

bool library_bind(const Library *library, const LibrarySymbol *symbols, size_t count, void *table,
                  Error *error) {
    for (size_t i = 0; i < count; i++) {
        void *address = library_find(library, symbols[i].name);
        if (!address && !symbols[i].optional)
            return error_set(error, ERROR_MISSING, "%s has no function %s", library->name,
                             symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return true;
}
