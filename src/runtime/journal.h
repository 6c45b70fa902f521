/* journal.h: a file that several processes add to, any of which may be killed.
 *
 * They agree through locks on a second, empty file, which the last to leave removes. The system
 * drops a dead process's locks. No error names the path. */
#ifndef LUAGPU_RUNTIME_JOURNAL_H
#define LUAGPU_RUNTIME_JOURNAL_H

#include "base/error.h"
#include "runtime/rank.h"

#include <limits.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
    int file, locks;      /* -1 when not open */
    struct stat identity; /* with the size that our own changes have given it */
    bool is_shared, spans_machines, has_appended;
    char path[PATH_MAX], locks_path[PATH_MAX + sizeof ".lock"];
} Journal;

/* Fails if the same rank, or a process that is no rank, is at work on it. A journal can be closed
 * whatever the outcome, and more than once. */
bool journal_open(Journal *journal, const char *path, const Rank *rank, Error *error);
void journal_close(Journal *journal);

/* The calls below belong between these two. */
bool journal_lock(Journal *journal, Error *error);
void journal_unlock(Journal *journal);

/* Opens whatever file now has the path, at its start. With none, `file` is -1 and the size 0. */
bool journal_reopen(Journal *journal, size_t *size, Error *error);

/* Whether it is plain that the last change to the file was our own append. */
bool journal_is_as_left(const Journal *journal);

/* Reads up to `size` of the last bytes, and gives their count: 0 if the file has been replaced. */
size_t journal_tail(Journal *journal, char *bytes, size_t size);

bool journal_append(Journal *journal, const char *bytes, size_t size, Error *error);
bool journal_truncate(Journal *journal, size_t size, Error *error);

/* These two need no lock. The first says that this process has done its work. */
void journal_rest(Journal *journal);
bool journal_has_workers(Journal *journal);

#endif
