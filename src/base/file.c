#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t file_read(int file, void *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = read(file, (char *)bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool file_write(int file, const void *bytes, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)lseek(file, 0, SEEK_CUR) + size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* opendir would allocate. */
void file_each_name(int folder, void (*visit)(int folder, const char *name, void *context),
                    void *context) {
    _Alignas(struct dirent64) char records[4096];
    for (long size; (size = syscall(SYS_getdents64, folder, records, sizeof records)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *record = (const struct dirent64 *)(records + at);
            if (strcmp(record->d_name, ".") != 0 && strcmp(record->d_name, "..") != 0)
                visit(folder, record->d_name, context);
            at += record->d_reclen;
        }
}
