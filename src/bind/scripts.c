#include "bind/scripts.h"

#include "base/embed.h"
#include "bind/private/private.h"

#include <string.h>

#define AS_DATA(id, name) EMBED_FILE(script_##name, "lua/gpu/" #name ".lua")
SCRIPTS(AS_DATA)

#define AS_ENTRY(id, name) [SCRIPT_##id] = {SCRIPT_PREFIX #name, script_##name},
static const struct { const char *chunk_name, *text; } scripts[] = {SCRIPTS(AS_ENTRY)};

const char *script_text(Script script) {
    return scripts[script].text;
}

void script_push(lua_State *L, Script script) {
    const char *text = scripts[script].text;
    state_push_cache(L);
    if (lua_rawgetp(L, -1, text) == LUA_TNIL) {
        lua_pop(L, 1);
        if (luaL_loadbufferx(L, text, strlen(text), scripts[script].chunk_name, "t") != LUA_OK)
            lua_error(L);
        state_push_module(L);
        private_push(L);
        lua_call(L, 2, 1);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, text);
    }
    lua_remove(L, -2);
}

int script_import(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (!strcmp(scripts[i].chunk_name + strlen(SCRIPT_PREFIX), name)) {
            script_push(L, (Script)i);
            return 1;
        }
    return luaL_argerror(L, 1, "no such script");
}
