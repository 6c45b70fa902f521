/* file.h: whole reads and writes on descriptors. Nothing here allocates or takes a lock. */
#ifndef LUAGPU_BASE_FILE_H
#define LUAGPU_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Reads until `size` bytes, the end or an error, and gives the count. */
size_t file_read(int file, void *bytes, size_t size);

/* False, with errno set, unless all is written. It never raises SIGXFSZ. */
bool file_write(int file, const void *bytes, size_t size);

/* Visits the names in an open folder, but for "." and "..". */
void file_each_name(int folder, void (*visit)(int folder, const char *name, void *context),
                    void *context);

#endif
