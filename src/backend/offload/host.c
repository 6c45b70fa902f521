#include "backend/offload/host.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

enum { MAX_HOST_OBJECTS = 2048 };

static struct {
    pthread_mutex_t lock;
    unsigned generation, open_guards;
    struct sigaction handlers[NSIG];
    /* The program and the libraries that it had before any driver, by load address. */
    ElfW(Addr) objects[MAX_HOST_OBJECTS];
    size_t object_count;
} host = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int note_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    (void)context;
    host.objects[host.object_count++] = object->dlpi_addr;
    return host.object_count == MAX_HOST_OBJECTS;
}

static void enter_child(void) {
    host.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    host.open_guards = 0;
    host.generation++;
}

static void start_watching(void) {
    dl_iterate_phdr(note_object, NULL);
    pthread_atfork(NULL, NULL, enter_child);
}

/* The host may change a handler on another thread at any time, so a change alone proves nothing. */
static bool may_be_drivers(const struct sigaction *action) {
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1((void *)action->sa_handler, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    for (size_t i = 0; i < host.object_count; i++)
        if (host.objects[i] == object->l_addr)
            return false;
    return true;
}

static void review_handlers(bool driver_has_run) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction current, *known = &host.handlers[number];
        if (sigaction(number, NULL, &current) != 0)
            continue;
        if (driver_has_run && current.sa_handler != known->sa_handler && may_be_drivers(&current))
            sigaction(number, known, NULL);
        else
            *known = current;
    }
}

void host_guard_begin(HostGuard *guard) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
    fegetenv(&guard->float_mode);
    fesetenv(FE_DFL_ENV);
    sigaltstack(NULL, &guard->signal_stack);
    pthread_mutex_lock(&host.lock);
    review_handlers(host.open_guards++ > 0);
    pthread_mutex_unlock(&host.lock);
}

static void restore_thread(const HostGuard *guard) {
    fesetenv(&guard->float_mode);
    sigaltstack(&guard->signal_stack, NULL);
}

void host_guard_defer(const HostGuard *guard, unsigned *open_guards) {
    restore_thread(guard);
    ++*open_guards;
}

void host_guards_close(unsigned *open_guards) {
    if (!*open_guards)
        return;
    pthread_mutex_lock(&host.lock);
    review_handlers(true);
    host.open_guards -= *open_guards;
    pthread_mutex_unlock(&host.lock);
    *open_guards = 0;
}

void host_guard_end(const HostGuard *guard) {
    host_guards_close(&(unsigned){1});
    restore_thread(guard);
}

unsigned host_generation(void) {
    return host.generation;
}
