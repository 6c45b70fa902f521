#include "base/library.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNIQUE_NAME_SIZE = 192 };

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

/* The loader takes two libraries of one name for the same, and descriptors' numbers are reused. So
 * the name also spells out the file's inode, which is unique while it is loaded, in steps that lead
 * nowhere: "./" for a one and "/" for a zero. It has our process's number in place of "self", which
 * a debugger would take to mean itself. */
static bool name_uniquely(int file, char name[static UNIQUE_NAME_SIZE]) {
    struct stat status;
    char process[16] = "";
    if (fstat(file, &status) != 0 || readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    char *end = name + sprintf(name, "/proc/%s/fd/", process);
    for (ino_t bits = status.st_ino; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "./" : "/");
    sprintf(end, "%d", file);
    return true;
}

bool library_open_bytes(Library *library, const void *bytes, size_t size, Error *error) {
    char name[UNIQUE_NAME_SIZE];
    int file = memfd_create("lua-gpu", MFD_CLOEXEC);
    bool is_open = file >= 0 && file_write(file, bytes, size) && name_uniquely(file, name)
                       ? library_open(library, &(const char *){name}, 1, error)
                       : error_set(error, ERROR_MISSING, "%s", strerror(errno));
    if (file >= 0)
        close(file);
    return is_open;
}

void *library_find(const Library *library, const char *symbol) {
    return dlsym(library->handle, symbol);
}

bool library_bind(const Library *library, const LibrarySymbol *symbols, size_t count, void *table,
                  Error *error) {
    for (size_t i = 0; i < count; i++) {
        void *address = library_find(library, symbols[i].name);
        if (!address)
            return error_set(error, ERROR_MISSING, "%s has no function %s", library->name,
                             symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return true;
}
