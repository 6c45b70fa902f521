/* failing HEAP MANNER SCRIPT: fails each allocation in turn while a new state runs the script.
 *
 * HEAP is `ours` or `lua`. In the MANNER `once` one allocation fails, and in `onward` so do all
 * that follow. The script may then raise an error for that, but must run properly afterwards in the
 * same state, and closing the state must give everything back. The linker sends the library's calls
 * to the __wrap_ functions. */
#include <errno.h>
#include <lauxlib.h>
#include <lua_gpu.h>
#include <lualib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum { HEAP_OURS, HEAP_LUA } Heap;

static Heap failing_heap;
static atomic_long attempts, first_failure, last_failure;
static atomic_long blocks, mapped_bytes;

static bool fails(Heap heap) {
    long number = heap == failing_heap ? ++attempts : 0;
    return number && number >= first_failure && number <= last_failure;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__real_aligned_alloc(size_t, size_t), __real_free(void *);
void *__real_mmap(void *, size_t, int, int, int, off_t);
int __real_munmap(void *, size_t);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

void *__wrap_malloc(size_t size) {
    return fails(HEAP_OURS) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails(HEAP_OURS) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return fails(HEAP_OURS) ? NULL : counted(__real_aligned_alloc(alignment, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block)
        return __wrap_malloc(size);
    return fails(HEAP_OURS) ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

void *__wrap_mmap(void *start, size_t size, int protection, int flags, int file, off_t offset) {
    if (fails(HEAP_OURS))
        return MAP_FAILED;
    mapped_bytes += (long)size;
    return __real_mmap(start, size, protection, flags, file, offset);
}

int __wrap_munmap(void *start, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(start, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *context) {
    return fails(HEAP_OURS) ? EAGAIN : __real_pthread_create(thread, attributes, run, context);
}

static void *allocate_for_lua(void *context, void *block, size_t old_size, size_t size) {
    (void)context;
    if (size)
        return (!block || size > old_size) && fails(HEAP_LUA) ? NULL : __real_realloc(block, size);
    __real_free(block);
    return NULL;
}

static _Noreturn void give_up(long number, const char *what, const char *detail) {
    printf("with allocation %ld failing, %s%s\n", number, what, detail);
    exit(1);
}

static int run_script(lua_State *L) {
    lua_settop(L, 1);
    luaL_requiref(L, "gpu", luaopen_gpu, 0);
    LuaGpuLoan **loan = lua_touserdata(L, lua_upvalueindex(1));
    static float lent[5];
    if (!(*loan = luagpu_lend(L, memset(lent, 0, sizeof lent), "f32", 1, (int64_t[]){5})))
        return lua_error(L);
    lua_call(L, 2, 0);
    return 0;
}

static const char *run(lua_State *L, LuaGpuLoan **loan) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, 1);
    int status = lua_pcall(L, 1, 0, 0);
    luagpu_reclaim(*loan);
    *loan = NULL;
    return status == LUA_OK ? NULL : lua_tostring(L, -1);
}

/* Work that was queued meanwhile may have failed too. */
static void forget_failures(lua_State *L) {
    (void)luaL_dostring(
        L, "local gpu = package.loaded.gpu while gpu and not pcall(gpu.synchronize) do end");
}

/* False if there were too few allocations for that one to fail. */
static bool try_failing(long number, long how_many, const char *script, long *errors) {
    lua_State *L = lua_newstate(allocate_for_lua, NULL);
    LuaGpuLoan *loan = NULL;
    luaL_openlibs(L);
    if (luaL_loadfile(L, script) != LUA_OK)
        give_up(number, "the script did not load: ", lua_tostring(L, -1));
    lua_pushlightuserdata(L, &loan);
    lua_pushcclosure(L, run_script, 1);

    attempts = 0;
    first_failure = number;
    last_failure = number + how_many - 1;
    const char *error = run(L, &loan);
    last_failure = 0;
    bool has_failed = attempts >= number;
    if (error && !strstr(error, "memory") && !strstr(error, "cannot start a thread") &&
        !strstr(error, "stack overflow"))
        give_up(number, "the error was: ", error);
    if (error) {
        ++*errors;
        forget_failures(L);
        if ((error = run(L, &loan)))
            give_up(number, "the next run failed: ", error);
    }
    lua_close(L);

    /* A stream's thread frees its queue as it ends. */
    for (int waits = 0; blocks || mapped_bytes; waits++) {
        if (waits == 30000)
            give_up(number, "memory leaked", "");
        usleep(1000);
    }
    return has_failed;
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    failing_heap = strcmp(words[1], "lua") ? HEAP_OURS : HEAP_LUA;
    /* Lua itself collects and tries once more. */
    long how_many = strcmp(words[2], "once") ? 1L << 40 : failing_heap == HEAP_LUA ? 2 : 1;
    long number = 1, errors = 0;
    while (try_failing(number, how_many, words[3], &errors))
        number++;
    printf("%ld allocations, %ld errors\n", number - 1, errors);
    return 0;
}
