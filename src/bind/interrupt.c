#include "bind/interrupt.h"

#include <signal.h>

static bool is_sigint_default(void) {
    struct sigaction action;
    return sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

/* Lua lets a hook be set at any moment, from a signal handler, so it can be read at any too. */
static bool is_due(void *main_thread) {
    enum { AT_ONCE = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT };
    return (lua_gethookmask(main_thread) & AT_ONCE) == AT_ONCE &&
           lua_gethookcount(main_thread) == 1 && is_sigint_default();
}

Interruption interruption_for(lua_State *L) {
    if (is_sigint_default())
        return (Interruption){0};
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main_thread = lua_tothread(L, -1);
    lua_pop(L, 1);
    return (Interruption){is_due, main_thread};
}

void interruption_take(Interruption interruption) {
    if (interruption_is_due(interruption))
        lua_sethook(interruption.context, NULL, 0, 0);
}
