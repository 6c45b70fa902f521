/* replace.h: writing a whole file, so that a reader or a crash meets the old one or the new one. */
#ifndef LUAGPU_BASE_REPLACE_H
#define LUAGPU_BASE_REPLACE_H

#include "base/error.h"

/* False, with errno set, unless all is written. */
typedef bool FileWriter(int file, const void *context);

/* Follows links, and keeps the old file's owner and rights. The error does not name the path. */
bool file_replace(const char *path, FileWriter *write, const void *context, Error *error);

#endif
