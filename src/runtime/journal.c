#include "runtime/journal.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The bytes that are locked. All who are there share the second, and each worker has one of the
 * rest. These are POSIX locks, which network file systems honour and no child inherits. */
enum { WRITING, PRESENT, FIRST_WORKER, TO_THE_END = 0 };

enum { SPINS = 50 };

/* A process that was just killed takes a moment to let go. */
enum { ATTEMPTS = 100, MICROSECONDS_BETWEEN = 10000 };

static bool set_lock(const Journal *journal, int command, short type, off_t start, off_t length) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    while (fcntl(journal->locks, command, &lock) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static bool is_at(const char *path, const struct stat *identity) {
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == identity->st_ino &&
           now.st_dev == identity->st_dev;
}

static bool lock_error(Error *error) {
    return error_set(error, ERROR_USAGE, "ranks share it through locks, which failed here: %m");
}

static bool join(Journal *journal, Error *error) {
    for (;; close(journal->locks)) {
        struct stat identity;
        journal->locks = open(journal->locks_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (journal->locks < 0 || fstat(journal->locks, &identity) != 0)
            return error_from_errno(error);
        if (!set_lock(journal, F_SETLKW, F_RDLCK, PRESENT, 1))
            return !journal->is_shared || lock_error(error);
        if (is_at(journal->locks_path, &identity))
            return true;
    }
}

static bool start_work(const Journal *journal, const Rank *rank, Error *error) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++, usleep(MICROSECONDS_BETWEEN)) {
        if (set_lock(journal, F_SETLK, F_WRLCK, FIRST_WORKER + rank->index,
                     journal->is_shared ? 1 : TO_THE_END))
            return true;
        if (errno != EAGAIN && errno != EACCES)
            return !journal->is_shared || lock_error(error);
    }
    return error_set(error, ERROR_USAGE, "another run is writing to it");
}

/* The path is made absolute, so that every name for the file leads to the same locks. */
static bool resolve(Journal *journal, const char *path, Error *error) {
    struct stat facts;
    if (realpath(path, journal->path))
        return (stat(journal->path, &facts) == 0 && S_ISREG(facts.st_mode)) ||
               error_set(error, ERROR_USAGE, "it is not a regular file");
    char folder[PATH_MAX] = "";
    if (errno != ENOENT || !*path || (*path != '/' && !getcwd(folder, sizeof folder)))
        return error_from_errno(error);
    return snprintf(journal->path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) <
               PATH_MAX ||
           error_set(error, ERROR_USAGE, "%s", strerror(ENAMETOOLONG));
}

bool journal_open(Journal *journal, const char *path, const Rank *rank, Error *error) {
    *journal = (Journal){.file = -1,
                         .locks = -1,
                         .is_shared = rank->count > 1,
                         .spans_machines = rank->count > rank->local_count};
    if (!resolve(journal, path, error))
        return false;
    snprintf(journal->locks_path, sizeof journal->locks_path, "%s.lock", journal->path);
    if (!join(journal, error) || !start_work(journal, rank, error))
        return false;
    /* Ranks that are at rest may still rewrite the file, so a process on its own keeps them out. */
    if (!journal->is_shared)
        set_lock(journal, F_SETLKW, F_WRLCK, WRITING, 1);
    return true;
}

static void close_file(Journal *journal) {
    if (journal->file >= 0)
        close(journal->file);
    journal->file = -1;
}

void journal_close(Journal *journal) {
    close_file(journal);
    if (journal->locks < 0)
        return;
    set_lock(journal, F_SETLK, F_UNLCK, 0, TO_THE_END);
    bool is_last =
        set_lock(journal, F_SETLK, F_WRLCK, PRESENT, 1) || (errno != EAGAIN && errno != EACCES);
    struct stat identity;
    if (is_last && fstat(journal->locks, &identity) == 0 && identity.st_size == 0 &&
        is_at(journal->locks_path, &identity))
        unlink(journal->locks_path);
    close(journal->locks);
    journal->locks = -1;
}

bool journal_lock(Journal *journal, Error *error) {
    /* An append takes less time than going to sleep and waking would. */
    for (int spin = 0; journal->is_shared && !journal->spans_machines && spin < SPINS; spin++)
        if (set_lock(journal, F_SETLK, F_WRLCK, WRITING, 1))
            return true;
    return !journal->is_shared || set_lock(journal, F_SETLKW, F_WRLCK, WRITING, 1) ||
           lock_error(error);
}

void journal_unlock(Journal *journal) {
    if (journal->is_shared)
        set_lock(journal, F_SETLK, F_UNLCK, WRITING, 1);
}

bool journal_reopen(Journal *journal, size_t *size, Error *error) {
    close_file(journal);
    *size = 0;
    journal->has_appended = false;
    journal->file = open(journal->path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (journal->file < 0)
        return errno == ENOENT || error_from_errno(error);
    if (fstat(journal->file, &journal->identity) != 0)
        return error_from_errno(error);
    *size = (size_t)journal->identity.st_size;
    return true;
}

bool journal_is_as_left(const Journal *journal) {
    struct stat now;
    return !journal->is_shared && journal->has_appended && stat(journal->path, &now) == 0 &&
           now.st_ino == journal->identity.st_ino && now.st_size == journal->identity.st_size;
}

size_t journal_tail(Journal *journal, char *bytes, size_t size) {
    /* Only opening it again makes NFS show what other machines have done. */
    if (journal->spans_machines && journal->file >= 0) {
        int file = open(journal->path, O_RDONLY | O_CLOEXEC);
        if (file >= 0)
            close(file);
    }
    struct stat now;
    if (journal->file < 0 || stat(journal->path, &now) != 0 ||
        now.st_ino != journal->identity.st_ino)
        return 0;
    off_t end = now.st_size;
    ssize_t count = pread(journal->file, bytes, size, end > (off_t)size ? end - (off_t)size : 0);
    return count < 0 ? 0 : (size_t)count;
}

bool journal_append(Journal *journal, const char *bytes, size_t size, Error *error) {
    journal->identity.st_size += (off_t)size;
    journal->has_appended = true;
    /* The locks are on another file, so NFS would keep these bytes from other machines. It sends
     * them when any descriptor of the file is closed. */
    return (file_write(journal->file, bytes, size) &&
            (!journal->spans_machines || close(fcntl(journal->file, F_DUPFD_CLOEXEC, 0)) == 0)) ||
           error_from_errno(error);
}

bool journal_truncate(Journal *journal, size_t size, Error *error) {
    journal->identity.st_size = (off_t)size;
    return ftruncate(journal->file, (off_t)size) == 0 || error_from_errno(error);
}

void journal_rest(Journal *journal) {
    set_lock(journal, F_SETLK, F_UNLCK, FIRST_WORKER, TO_THE_END);
}

bool journal_has_workers(Journal *journal) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = FIRST_WORKER};
    return fcntl(journal->locks, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
