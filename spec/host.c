/* host.c: runs a Lua script in ways that the stock interpreter cannot. The script returns a
 * function, which is called with 1, 2 and so on.
 *
 *   host reopen N script    a new state for each call
 *   host move N script      one state, with each call and then lua_close on a new thread
 *   host parallel N script  a state and a thread for each call, all at once */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *script;
    int number;
    lua_State *L;
    pthread_t thread;
} Call;

static void check(lua_State *L, int status) {
    if (status != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
        exit(1);
    }
}

static void *open_state(void *context) {
    Call *call = context;
    call->L = luaL_newstate();
    luaL_openlibs(call->L);
    check(call->L, luaL_dofile(call->L, call->script));
    return NULL;
}

static void *make_call(void *context) {
    Call *call = context;
    lua_pushvalue(call->L, 1);
    lua_pushinteger(call->L, call->number);
    check(call->L, lua_pcall(call->L, 1, 0, 0));
    return NULL;
}

static void *close_state(void *context) {
    lua_close(((Call *)context)->L);
    return NULL;
}

static void *call_in_new_state(void *call) {
    open_state(call);
    make_call(call);
    return close_state(call);
}

static void start(void *(*work)(void *), Call *call) {
    if (pthread_create(&call->thread, NULL, work, call) != 0)
        abort();
}

static void on_new_thread(void *(*work)(void *), Call *call) {
    start(work, call);
    pthread_join(call->thread, NULL);
}

static void move(const char *script, int count) {
    Call call = {.script = script};
    on_new_thread(open_state, &call);
    for (call.number = 1; call.number <= count; call.number++)
        on_new_thread(make_call, &call);
    on_new_thread(close_state, &call);
}

static void parallel(const char *script, int count) {
    Call calls[count];
    for (int i = 0; i < count; i++) {
        calls[i] = (Call){.script = script, .number = i + 1};
        start(call_in_new_state, &calls[i]);
    }
    for (int i = 0; i < count; i++)
        pthread_join(calls[i].thread, NULL);
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    int calls = atoi(words[2]);
    if (!strcmp(words[1], "move"))
        move(words[3], calls);
    else if (!strcmp(words[1], "parallel"))
        parallel(words[3], calls);
    else
        for (int i = 1; i <= calls; i++)
            call_in_new_state(&(Call){.script = words[3], .number = i});
    return 0;
}
