#include "bind/tools.h"

#include "bind/scripts.h"
#include "bind/spelling.h"

/* clang-format off */
#define TOOLS(X) \
    X(SWEEP, sweep) X(BENCH, bench) X(PROFILE, profile) X(TUNE, tune) X(PLOT, plot) \
    X(IMSHOW, imshow) X(HELP, help)
/* clang-format on */

static int return_all(lua_State *L, int status, lua_KContext context) {
    (void)status, (void)context;
    return lua_gettop(L);
}

/* The user's functions that the script calls may yield. */
static int call_script(lua_State *L, Script script) {
    state_get(L);
    script_push(L, script);
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_all);
    return lua_gettop(L);
}

#define AS_FUNCTION(id, name)               \
    static int gpu_##name(lua_State *L) {   \
        return call_script(L, SCRIPT_##id); \
    }
TOOLS(AS_FUNCTION)

static int module_index(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    refuse_misspelling(L, 2, 1, "gpu");
    return 0;
}

void tools_open(lua_State *L) {
#define AS_ENTRY(id, name) {#name, gpu_##name},
    static const luaL_Reg functions[] = {TOOLS(AS_ENTRY){NULL, NULL}};
    state_add_functions(L, functions);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, module_index, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -3);
}
