#include "backend/cpu/native/toolchain.h"

#include "backend/cpu/native/keeper.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/thread.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORKERS = 2,
    /* A compiler that has failed this often, and never worked, is left alone for a while. */
    HOPELESS_FAILURES = 3,
    REST_SECONDS = 60,
    LONGEST_EXIT_SECONDS = 1,
};

typedef enum { BUILD_QUEUED, BUILD_RUNNING, BUILD_DONE } BuildStage;

struct NativeBuild {
    NativeBuild *next;
    CacheKey key;      /* in the cache */
    CacheKey identity; /* in this process: the key and the cache's folder */
    unsigned users;    /* with none, a running build is its worker's to destroy */
    BuildStage stage;
    Library library;
    _Atomic(void *) function;
    char *failure;

    /* Only until it is done: */
    Arena arena;
    const char *symbol, *cache_folder;
    CompilerCommand command;
    Keeper *keeper; /* while the compiler runs */
};

/* The lock guards this, and every build but for what its worker reads. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    NativeBuild *builds; /* the latest first */
    unsigned workers;
    bool is_exiting;

    bool has_worked;
    unsigned failures; /* since the last success */
    double last_failure_time;
    Error last_failure;
} toolchain = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void take_lock(void) {
    pthread_mutex_lock(&toolchain.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&toolchain.lock);
}

/* A forked child has none of the workers, and the compilers that are running are not its own. */
static void enter_child(void) {
    pthread_cond_init(&toolchain.changed, NULL);
    toolchain.workers = 0;
    for (NativeBuild *build = toolchain.builds; build; build = build->next)
        if (build->stage == BUILD_RUNNING) {
            build->keeper = NULL; /* not unmapped: where vfork is fork, this child may be it */
            build->stage = BUILD_QUEUED;
        }
    unlock();
}

/* The keepers would tidy up anyway, but only just after whoever waits for this process has looked.
 */
static void stop_at_exit(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_EXIT_SECONDS;
    take_lock();
    toolchain.is_exiting = true;
    for (NativeBuild *build = toolchain.builds; build; build = build->next)
        if (build->keeper)
            keeper_stop(build->keeper);
    while (toolchain.workers &&
           pthread_cond_timedwait(&toolchain.changed, &toolchain.lock, &deadline) == 0)
        continue;
    unlock();
}

static void watch_process(void) {
    pthread_atfork(take_lock, unlock, enter_child);
    atexit(stop_at_exit);
}

static void lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    take_lock();
}

static NativeBuild *create_build(const HostCompiler *compiler, const NativeRequest *request) {
    NativeBuild *build = calloc(1, sizeof *build);
    if (!build)
        return NULL;
    build->users = 1;
    build->key = compiler->key;
    cache_key_add_text(&build->key, request->source);
    cache_key_add_text(&build->key, request->symbol);
    cache_key_add_texts(&build->key, request->flags);
    cache_key_add_texts(&build->key, keeper_flags);
    build->identity = build->key;
    cache_key_add_text(&build->identity, request->cache_folder ? request->cache_folder : "");
    return build;
}

static void add_build(NativeBuild *build) {
    build->next = toolchain.builds;
    toolchain.builds = build;
}

/* With the lock held. The build need not have been added. */
static void destroy_build(NativeBuild *build) {
    NativeBuild **link = &toolchain.builds;
    while (*link && *link != build)
        link = &(*link)->next;
    if (*link)
        *link = build->next;
    if (build->library.handle && !toolchain.is_exiting)
        dlclose(build->library.handle);
    arena_free(&build->arena);
    free(build->failure);
    free(build);
}

/* One more use of a build that is the same as `wanted`, and has worked or may yet. */
static NativeBuild *share_build(const NativeBuild *wanted, bool must_be_done) {
    for (NativeBuild *build = toolchain.builds; build; build = build->next)
        if (build->users && cache_keys_match(build->identity, wanted->identity) &&
            (build->function || (!must_be_done && build->stage != BUILD_DONE))) {
            build->users++;
            return build;
        }
    return NULL;
}

/* With the lock held, so that the host cannot fork while the loader is at work for us. */
static bool load(NativeBuild *build, const char *symbol, const char *bytes, size_t size,
                 Error *error) {
    if (toolchain.is_exiting)
        return error_set(error, ERROR_DRIVER, "the process is exiting");
    if (!library_open_bytes(&build->library, bytes, size, error))
        return error_set(error, ERROR_DRIVER, "cannot load what the C compiler wrote: %s",
                         error->message);
    build->function = library_find(&build->library, symbol);
    if (build->function)
        return true;
    dlclose(build->library.handle);
    build->library.handle = NULL;
    return error_set(error, ERROR_DRIVER, "what the C compiler wrote lacks '%s'", symbol);
}

/* This and `compile` are called with the lock held, and drop it for their slow parts. */
static bool load_from_cache(NativeBuild *build, const char *symbol, const char *cache_folder) {
    size_t size;
    Error ignored;
    unlock();
    char *bytes = cache_load(cache_folder, build->key, &size);
    lock();
    bool is_loaded = bytes && load(build, symbol, bytes, size, &ignored);
    free(bytes);
    return is_loaded;
}

static bool is_wanted(const NativeBuild *build) {
    return build->users && !toolchain.is_exiting;
}

static bool compile(NativeBuild *build, Error *error) {
    if (!is_wanted(build))
        return error_set(error, ERROR_DRIVER, "the build was stopped");
    if (!(build->keeper = keeper_create()))
        return error_no_memory(error);
    size_t size;
    unlock();
    const char *bytes = keeper_run(build->keeper, &build->command, &size, error);
    lock();
    bool is_loaded = bytes && load(build, build->symbol, bytes, size, error);
    if (is_loaded) {
        unlock();
        cache_store(build->cache_folder, build->key, bytes, size);
        lock();
    }
    keeper_destroy(build->keeper);
    build->keeper = NULL;
    return is_loaded;
}

static void run_build(NativeBuild *build) {
    Error error;
    build->stage = BUILD_RUNNING;
    if (build->function || load_from_cache(build, build->symbol, build->cache_folder) ||
        compile(build, &error)) {
        toolchain.has_worked = true;
        toolchain.failures = 0;
    } else if (is_wanted(build)) {
        build->failure = strdup(error.message);
        toolchain.failures++;
        toolchain.last_failure = error;
        toolchain.last_failure_time = clock_seconds();
    }
    build->stage = BUILD_DONE;
    arena_free(&build->arena);
    if (!build->users)
        destroy_build(build);
}

static NativeBuild *oldest_queued(void) {
    NativeBuild *oldest = NULL;
    for (NativeBuild *build = toolchain.builds; build; build = build->next)
        if (build->stage == BUILD_QUEUED)
            oldest = build;
    return oldest;
}

static void *work(void *unused) {
    lock();
    for (NativeBuild *build; (build = oldest_queued());) {
        run_build(build);
        pthread_cond_broadcast(&toolchain.changed);
    }
    toolchain.workers--;
    pthread_cond_broadcast(&toolchain.changed);
    unlock();
    return unused;
}

/* Sees to it that what is queued will be built. */
static bool find_worker(Error *error) {
    if (toolchain.workers < MOST_WORKERS && thread_start(work, NULL))
        toolchain.workers++;
    return toolchain.workers ||
           error_set(error, ERROR_DRIVER, "cannot start a thread to run the C compiler");
}

NativeBuild *native_build_find(const NativeRequest *request) {
    Error ignored;
    const HostCompiler *compiler = host_compiler(&ignored);
    NativeBuild *wanted = compiler ? create_build(compiler, request) : NULL;
    if (!wanted)
        return NULL;
    lock();
    NativeBuild *build = share_build(wanted, true);
    if (!build && load_from_cache(wanted, request->symbol, request->cache_folder)) {
        wanted->stage = BUILD_DONE;
        add_build(build = wanted);
    } else {
        destroy_build(wanted);
    }
    unlock();
    return build;
}

typedef struct {
    NativeBuild *build;
    const HostCompiler *compiler;
    const NativeRequest *request;
} Order;

static void copy_request(void *context) {
    const Order *order = context;
    const NativeRequest *request = order->request;
    NativeBuild *build = order->build;
    Arena *arena = &build->arena;
    build->command = keeper_command(arena, order->compiler, request->source, request->flags);
    build->symbol = arena_string(arena, request->symbol, strlen(request->symbol));
    if (request->cache_folder)
        build->cache_folder =
            arena_string(arena, request->cache_folder, strlen(request->cache_folder));
}

static bool is_worth_trying(Error *error) {
    if (toolchain.has_worked || toolchain.failures < HOPELESS_FAILURES ||
        clock_seconds() > toolchain.last_failure_time + REST_SECONDS)
        return true;
    *error = toolchain.last_failure;
    return false;
}

NativeBuild *native_build_start(const NativeRequest *request, Error *error) {
    const HostCompiler *compiler = host_compiler(error);
    if (!compiler)
        return NULL;
    NativeBuild *wanted = create_build(compiler, request);
    if (!wanted) {
        error_no_memory(error);
        return NULL;
    }
    lock();
    NativeBuild *build = share_build(wanted, false);
    if (!build && is_worth_trying(error) &&
        arena_try(&wanted->arena, copy_request, &(Order){wanted, compiler, request}, error) &&
        find_worker(error))
        add_build(build = wanted);
    else
        destroy_build(wanted);
    unlock();
    return build;
}

void *native_build_function(const NativeBuild *build) {
    return atomic_load_explicit(&build->function, memory_order_acquire);
}

bool native_build_wait(NativeBuild *build, Error *error) {
    lock();
    /* After a fork, a build may be queued with no worker to take it. */
    while (build->stage != BUILD_DONE && (toolchain.workers || find_worker(error)))
        pthread_cond_wait(&toolchain.changed, &toolchain.lock);
    if (build->stage == BUILD_DONE && !build->function)
        error_set(error, ERROR_DRIVER, "%s", build->failure ? build->failure : "it was stopped");
    unlock();
    return native_build_function(build) != NULL;
}

void native_build_release(NativeBuild *build) {
    if (!build)
        return;
    lock();
    if (--build->users == 0 && build->stage != BUILD_RUNNING)
        destroy_build(build);
    else if (!build->users && build->keeper)
        keeper_stop(build->keeper);
    unlock();
}

void native_describe(char *text, size_t size) {
    Error error;
    const HostCompiler *compiler = host_compiler(&error);
    lock();
    if (compiler && !toolchain.failures)
        snprintf(text, size, "native code by %s", compiler->path);
    else
        snprintf(text, size, "%s: %s",
                 toolchain.has_worked ? "a kernel stays in the interpreter" : "interpreter only",
                 compiler ? toolchain.last_failure.message : error.message);
    unlock();
    for (char *end = text; (end = strpbrk(end, "\r\n"));)
        *end = ' ';
}
