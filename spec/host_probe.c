/* A Lua module that lets specs act as a host program: signals, float mode, threads and fork. */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <lauxlib.h>
#include <locale.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_THREADS = 8 };

/* A text that changes whenever a handler, its stack, the rounding mode or the locale does. */
static int host_state(lua_State *L) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    lua_pushfstring(L, "%d %s %p", fegetround(), setlocale(LC_ALL, NULL), stack.ss_sp);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        lua_pushfstring(L, " %p", (void *)action.sa_handler);
        lua_concat(L, 2);
    }
    return 1;
}

static int round_upward(lua_State *L) {
    (void)L;
    fesetround(FE_UPWARD);
    return 0;
}

static void ignore(int number) {
    (void)number;
}

static int handle_interrupt(lua_State *L) {
    (void)L;
    signal(SIGINT, ignore);
    return 0;
}

static int ignore_children(lua_State *L) {
    (void)L;
    signal(SIGCHLD, SIG_IGN);
    return 0;
}

static void reap(int number) {
    (void)number;
    int saved = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

static int reap_children(lua_State *L) {
    (void)L;
    signal(SIGCHLD, reap);
    return 0;
}

static void *run_state(void *source) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    int failed = luaL_dostring(L, source);
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed ? source : NULL;
}

/* Runs the source in that many new states at once. */
static int run_in_threads(lua_State *L) {
    lua_Integer count = luaL_checkinteger(L, 1), failures = 0;
    const char *source = luaL_checkstring(L, 2);
    luaL_argcheck(L, count <= MAX_THREADS, 1, "too many");
    pthread_t threads[MAX_THREADS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run_state, (void *)source);
    for (int i = 0; i < count; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        failures += failed != NULL;
    }
    return failures ? luaL_error(L, "a thread failed") : 0;
}

/* Gives nothing in the child. The parent waits, and gets the child's status. */
static int fork_and_wait(lua_State *L) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        return 0;
    int status = -1;
    waitpid(child, &status, 0);
    lua_pushinteger(L, status);
    return 1;
}

/* Gives this thread's CUDA context, after making device 0's primary one current if asked, and
 * whether that one is in use. */
static int cuda_context(lua_State *L) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
    int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
    int (*get_state)(int, unsigned *, int *) = dlsym(driver, "cuDevicePrimaryCtxGetState");
    unsigned flags;
    int is_active;
    if ((lua_toboolean(L, 1) && (retain(&context, 0) || set_current(context))) ||
        get_current(&context) || get_state(0, &flags, &is_active))
        return luaL_error(L, "a CUDA call failed");
    lua_pushinteger(L, (lua_Integer)(uintptr_t)context);
    lua_pushboolean(L, is_active);
    return 2;
}

int luaopen_probe(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"host_state", host_state},
        {"round_upward", round_upward},
        {"handle_interrupt", handle_interrupt},
        {"ignore_children", ignore_children},
        {"reap_children", reap_children},
        {"run_in_threads", run_in_threads},
        {"fork", fork_and_wait},
        {"cuda_context", cuda_context},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
