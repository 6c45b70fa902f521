#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* A group that cannot be kept gives its rights to no other. */
static void copy_rights(int file, const struct stat *old) {
    bool keeps_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    fchmod(file, old->st_mode & (keeps_group ? 0777 : 0707));
}

/* `old` describes the file that is there, if one is. */
static bool swap_in(const char *path, const struct stat *old, FileWriter *write,
                    const void *context, Error *error) {
    const char *slash = strrchr(path, '/');
    char draft[PATH_MAX + 32];
    uint64_t tag;
    if (getrandom(&tag, sizeof tag, 0) < 0)
        return error_from_errno(error);
    snprintf(draft, sizeof draft, "%.*s.%016" PRIx64 ".tmp", slash ? (int)(slash + 1 - path) : 0,
             path, tag);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (file < 0)
        return error_from_errno(error);
    if (old)
        copy_rights(file, old);
    bool written = write(file, context) || error_from_errno(error);
    written = (close(file) == 0 || !written || error_from_errno(error)) && written;
    if (written && (rename(draft, path) == 0 || error_from_errno(error)))
        return true;
    unlink(draft);
    return false;
}

bool file_replace(const char *path, FileWriter *write, const void *context, Error *error) {
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? swap_in(path, NULL, write, context, error)
                               : error_from_errno(error);
    if (!S_ISREG(old.st_mode))
        return error_set(error, ERROR_USAGE, "it is %s",
                         S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    char target[PATH_MAX];
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 || !realpath(path, target))
        return error_from_errno(error);
    return swap_in(target, &old, write, context, error);
}
