/* The keeper is made by vfork, which copies nothing of a large host and holds up only the calling
 * thread. It runs in the host's memory, where a killed thread may have left a lock held. So from
 * `keep` down nothing may allocate, lock or format: it notes numbers, and keeper_run words them. */
#include "backend/cpu/native/keeper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGEST_FILE = CACHE_LARGEST_ENTRY,
    LOG_SIZE = 1024,
    /* Only a little lower: the kernel that waits for this compiler may be filling every core. */
    NICENESS = 2,
    WATCH_NANOSECONDS = 5 * 1000 * 1000,
};

static const char SOURCE_NAME[] = "kernel.c", LIBRARY_NAME[] = "kernel.so", PATTERN[] = "XXXXXX";

const char *const keeper_flags[] = {"-pipe",      "-fPIC", "-shared",   "-nostartfiles", "-o",
                                    LIBRARY_NAME, "-xc",   SOURCE_NAME, "-lm",           NULL};

typedef enum {
    ENDING_UNKNOWN, /* the keeper itself was killed */
    ENDING_NO_FILES,
    ENDING_NOT_STARTED,
    ENDING_STOPPED,
    ENDING_OVERRAN,
    ENDING_KILLED,
    ENDING_EXITED,
} Ending;

/* In shared pages, because valgrind, sanitizers and emulators turn vfork into fork. */
struct Keeper {
    atomic_bool must_stop;
    Ending ending;
    int detail; /* the errno, signal or exit status that goes with the ending */
    char log[LOG_SIZE];
    size_t size;
    char library[LARGEST_FILE];
};

static void push_copy(Arena *arena, CompilerCommand *command, const char *argument) {
    LIST_PUSH(arena, &command->arguments, arena_string(arena, argument, strlen(argument)));
}

static void copy_environment(Arena *arena, CompilerCommand *command) {
    static const char prefix[] = "TMPDIR=";
    const char *root = secure_getenv("TMPDIR");
    char *own = arena_format(arena, "%s%s/lua-gpu-%s", prefix, root && *root == '/' ? root : "/tmp",
                             PATTERN);
    command->folder = own + strlen(prefix);
    LIST_PUSH(arena, &command->environment, own);
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, prefix, strlen(prefix)) != 0)
            LIST_PUSH(arena, &command->environment,
                      arena_string(arena, *variable, strlen(*variable)));
    LIST_PUSH(arena, &command->environment, NULL);
}

CompilerCommand keeper_command(Arena *arena, const HostCompiler *compiler, const char *source,
                               const char *const *flags) {
    CompilerCommand command = {.compiler = compiler,
                               .source = arena_string(arena, source, strlen(source))};
    push_copy(arena, &command, compiler->path);
    for (; *flags; flags++)
        push_copy(arena, &command, *flags);
    for (flags = keeper_flags; *flags; flags++)
        push_copy(arena, &command, *flags);
    LIST_PUSH(arena, &command.arguments, NULL);
    copy_environment(arena, &command);
    return command;
}

Keeper *keeper_create(void) {
    void *pages = mmap(NULL, sizeof(Keeper), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void keeper_destroy(Keeper *keeper) {
    if (keeper)
        munmap(keeper, sizeof *keeper);
}

void keeper_stop(Keeper *keeper) {
    keeper->must_stop = true;
}

static void end_with(Keeper *keeper, Ending ending, int detail) {
    keeper->ending = ending;
    keeper->detail = detail;
}

static void close_descriptor(int listing, const char *name, void *unused) {
    (void)unused;
    int descriptor = (int)strtol(name, NULL, 10);
    if (descriptor != listing)
        close(descriptor);
}

/* Afterwards there is only an empty input, and a file in memory for both outputs. */
static bool replace_descriptors(void) {
    int listing = open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
    if (listing < 0)
        return false;
    file_each_name(listing, close_descriptor, NULL);
    close(listing);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO && memfd_create("log", 0) == STDOUT_FILENO &&
           dup(STDOUT_FILENO) == STDERR_FILENO;
}

static void lower_limit(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most)
        setrlimit(resource, &(struct rlimit){most, limit.rlim_max});
}

static bool leave_host(void) {
    setpgid(0, 0); /* out of reach of a signal to the host's group */
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "gpu-keeper");
    prctl(PR_SET_PDEATHSIG, SIGCHLD); /* the host's death wakes `watch` as the compiler's does */
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* the compiler's orphans become ours to wait for */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    lower_limit(RLIMIT_FSIZE, LARGEST_FILE);
    lower_limit(RLIMIT_CORE, 0);
    umask(S_IRWXG | S_IRWXO);
    return replace_descriptors();
}

static bool write_source(const char *source) {
    int file = open(SOURCE_NAME, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 && file_write(file, source, strlen(source)) && close(file) == 0;
}

/* Gives 0 or an errno. */
static int spawn(const CompilerCommand *command, pid_t *compiler) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int problem = posix_spawn(compiler, command->compiler->path, NULL, &attributes,
                              (char *const *)command->arguments.items,
                              (char *const *)command->environment.items);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

/* It leaves the compiler unreaped, so that its group's number cannot pass to another. */
static void watch(Keeper *keeper, pid_t compiler, pid_t host, double deadline) {
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    while (keeper->ending == ENDING_UNKNOWN) {
        sigtimedwait(&child_ended, NULL, &(struct timespec){.tv_nsec = WATCH_NANOSECONDS});
        siginfo_t end = {0};
        waitid(P_PID, (id_t)compiler, &end, WEXITED | WNOHANG | WNOWAIT);
        if (end.si_pid)
            end_with(keeper, end.si_code == CLD_EXITED ? ENDING_EXITED : ENDING_KILLED,
                     end.si_status);
        else if (keeper->must_stop || getppid() != host)
            end_with(keeper, ENDING_STOPPED, 0);
        else if (clock_seconds() > deadline)
            end_with(keeper, ENDING_OVERRAN, 0);
    }
}

static void compile(Keeper *keeper, const CompilerCommand *command, pid_t host) {
    pid_t compiler;
    int problem = spawn(command, &compiler);
    if (problem) {
        end_with(keeper, ENDING_NOT_STARTED, problem);
        return;
    }
    watch(keeper, compiler, host, clock_seconds() + command->compiler->time_limit);
    kill(-compiler, SIGKILL);
    while (waitpid(-compiler, NULL, 0) > 0)
        continue;
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    file_read(STDOUT_FILENO, keeper->log, sizeof keeper->log - 1);
    int library = open(LIBRARY_NAME, O_RDONLY | O_NONBLOCK);
    if (library >= 0)
        keeper->size = file_read(library, keeper->library, sizeof keeper->library);
}

static void remove_tree(int parent, const char *name, void *unused) {
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder >= 0) {
        file_each_name(folder, remove_tree, unused);
        close(folder);
    }
    unlinkat(parent, name, folder >= 0 ? AT_REMOVEDIR : 0);
}

/* Inlined, its variables would overwrite those of the thread that waits in vfork. */
__attribute__((noinline)) static void keep(Keeper *keeper, const CompilerCommand *command,
                                           pid_t host) {
    if (!leave_host()) {
        end_with(keeper, ENDING_NOT_STARTED, errno);
        return;
    }
    /* A forked child may be running a command that its parent had begun. */
    memcpy(strchr(command->folder, '\0') - strlen(PATTERN), PATTERN, sizeof PATTERN);
    if (!mkdtemp(command->folder)) {
        end_with(keeper, ENDING_NO_FILES, errno);
        return;
    }
    if (chdir(command->folder) == 0 && write_source(command->source))
        compile(keeper, command, host);
    else
        end_with(keeper, ENDING_NO_FILES, errno);
    remove_tree(AT_FDCWD, command->folder, NULL);
}

static void explain(const Keeper *keeper, const CompilerCommand *command, Error *error) {
    const ErrorKind kind = ERROR_DRIVER;
    int detail = keeper->detail;
    switch (keeper->ending) {
    case ENDING_UNKNOWN:
    case ENDING_STOPPED: error_set(error, kind, "was stopped"); break;
    case ENDING_NO_FILES:
        error_set(error, kind, "has no place for its files in %.*s: %s",
                  (int)(strrchr(command->folder, '/') - command->folder), command->folder,
                  strerror(detail));
        break;
    case ENDING_NOT_STARTED:
        error_set(error, kind, "could not be started: %s", strerror(detail));
        break;
    case ENDING_OVERRAN:
        error_set(error, kind, "timed out after %g s", command->compiler->time_limit);
        break;
    case ENDING_KILLED: error_set(error, kind, "failed with signal %d", detail); break;
    case ENDING_EXITED:
        if (detail)
            error_set(error, kind, "failed with exit status %d", detail);
        else
            error_set(error, kind, "wrote no library");
        break;
    }
    int length = (int)strlen(keeper->log);
    while (length && keeper->log[length - 1] == '\n')
        length--;
    error_set(error, kind, "the C compiler %s %s%s%.*s", command->compiler->path, error->message,
              length ? ":\n" : "", length, keeper->log);
}

const char *keeper_run(Keeper *keeper, const CompilerCommand *command, size_t *size, Error *error) {
    pid_t host = getpid();
    pid_t process = vfork();
    if (process == 0) {
        keep(keeper, command, host); /* NOLINT(clang-analyzer-unix.Vfork): see the top */
        _exit(0);
    }
    if (process < 0)
        end_with(keeper, ENDING_NOT_STARTED, errno);
    else
        waitpid(process, NULL, 0); /* the host may have reaped it, which loses nothing */
    *size = keeper->size;
    if (keeper->ending == ENDING_EXITED && !keeper->detail && keeper->size)
        return keeper->library;
    explain(keeper, command, error);
    return NULL;
}
