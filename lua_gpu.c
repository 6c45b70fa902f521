/* lua_gpu.c: assembles the module `gpu`. */
#include "lua_gpu.h"
#include "bind/algorithms.h"
#include "bind/arrays.h"
#include "bind/builtins.h"
#include "bind/devices.h"
#include "bind/files.h"
#include "bind/functions.h"
#include "bind/kernels.h"
#include "bind/make.h"
#include "bind/modules.h"
#include "bind/operators.h"
#include "bind/reductions.h"
#include "bind/streams.h"
#include "bind/tools.h"

enum { MODULE_FIELDS = 128 };

/* Its address is the module's key in the registry. */
static const char registry_key;

int luaopen_gpu(lua_State *L) {
    luaL_checkversion(L);
    /* A Lua state has one State however often it loads us, so that all its arrays go together. */
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &registry_key) == LUA_TTABLE)
        return 1;

    lua_createtable(L, 0, MODULE_FIELDS);
    state_push_new(L);
    devices_open(L);
    arrays_open(L);
    make_open(L);
    operators_open(L);
    reductions_open(L);
    algorithms_open(L);
    files_open(L);
    kernels_open(L);
    functions_open(L);
    builtins_open(L);
    modules_open(L);
    streams_open(L);
    tools_open(L);
    lua_pop(L, 1);
    lua_pushliteral(L, LUAGPU_VERSION);
    lua_setfield(L, -2, "version");

    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    return 1;
}
