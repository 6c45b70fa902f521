#include "bind/builtins.h"

#include "bind/operators.h"
#include "bind/values.h"

#include <lualib.h>

typedef struct {
    const void *identity;
    const Builtin *builtin;
} KnownFunction;

static const char *short_name(const Builtin *builtin) {
    const char *dot = strchr(builtin->name, '.');
    return dot ? dot + 1 : builtin->name;
}

/* Its second upvalue is its Builtin. */
static int only_in_kernels(lua_State *L) {
    const Builtin *builtin = lua_touserdata(L, lua_upvalueindex(2));
    raise_format(L, "%s works only inside a kernel: pass the function to gpu.kernel, and call that",
                 builtin->name);
}

static lua_Number check_number(lua_State *L) {
    if (lua_type(L, 1) != LUA_TNUMBER)
        raise_expected(L, 1, "the value to convert", "a number");
    return lua_tonumber(L, 1);
}

static int gpu_f32(lua_State *L) {
    lua_pushnumber(L, lua_isinteger(L, 1) ? (float)lua_tointeger(L, 1) : (float)check_number(L));
    return 1;
}

static int gpu_f64(lua_State *L) {
    lua_pushnumber(L, check_number(L));
    return 1;
}

static int push_draw(lua_State *L, double draw(int64_t seed, int64_t first, int64_t second)) {
    lua_Integer seed = check_integer(L, 1, "the seed"), first = check_integer(L, 2, "a position");
    lua_pushnumber(L, draw(seed, first, lua_isnone(L, 3) ? 0 : check_integer(L, 3, "a position")));
    return 1;
}

static int gpu_random(lua_State *L) {
    return push_draw(L, random_uniform);
}

static int gpu_normal(lua_State *L) {
    return push_draw(L, random_normal);
}

static const luaL_Reg number_functions[] = {
    {"f32", gpu_f32},       {"f64", gpu_f64}, {"normal", gpu_normal},
    {"random", gpu_random}, {NULL, NULL},
};

void builtins_open(lua_State *L) {
    state_add_functions(L, number_functions);
    for (const Builtin *builtin = gpu_builtins; builtin->name; builtin++) {
        lua_pushvalue(L, -1);
        lua_pushlightuserdata(L, (void *)builtin);
        lua_pushcclosure(L, only_in_kernels, 2);
        lua_setfield(L, -3, short_name(builtin));
    }
}

const void *c_function_identity(lua_State *L, int index) {
    lua_CFunction function = lua_tocfunction(L, index);
    if (function != only_in_kernels) {
        const OperatorInfo *info = operator_of_function(L, index);
        return info ? (const void *)info : (const void *)function;
    }
    lua_getupvalue(L, index, 2);
    const void *builtin = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return builtin;
}

/* Adds to the table at index 1 those builtins that are in the table atop the stack. */
static void add_known(lua_State *L, const Builtin *builtins) {
    for (const Builtin *builtin = builtins; builtin->name; builtin++) {
        lua_getfield(L, -1, short_name(builtin));
        lua_pushlightuserdata(L, (void *)builtin);
        lua_rawsetp(L, 1, (const void *)lua_tocfunction(L, -2));
        lua_pop(L, 1);
    }
}

static int push_known(lua_State *L) {
    lua_newtable(L);
    luaL_requiref(L, LUA_GNAME, luaopen_base, false);
    add_known(L, base_builtins);
    luaL_requiref(L, LUA_MATHLIBNAME, luaopen_math, false);
    add_known(L, math_builtins);
    lua_newtable(L);
    luaL_setfuncs(L, number_functions, 0);
    add_known(L, number_builtins);
    lua_settop(L, 1);
    return 1;
}

/* A script may have changed `math`, so the real functions are found in a Lua state of their own. */
static bool list_known(KnownFunction *known) {
    lua_State *L = luaL_newstate();
    if (!L)
        return false;
    lua_pushcfunction(L, push_known);
    bool succeeded = lua_pcall(L, 0, 1, 0) == LUA_OK;
    for (lua_pushnil(L); succeeded && lua_next(L, 1); lua_pop(L, 1))
        *known++ = (KnownFunction){lua_touserdata(L, -2), lua_touserdata(L, -1)};
    lua_close(L);
    return succeeded;
}

static size_t count_of(const Builtin *builtins) {
    return builtins->name ? 1 + count_of(builtins + 1) : 0;
}

/* The list lasts as long as the state, and ends with a NULL builtin. */
static const KnownFunction *known_functions(lua_State *L) {
    state_push_cache(L);
    if (lua_rawgetp(L, -1, base_builtins) == LUA_TNIL) {
        size_t count =
            count_of(base_builtins) + count_of(math_builtins) + count_of(number_builtins);
        size_t size = (count + 1) * sizeof(KnownFunction);
        if (!list_known(memset(lua_newuserdatauv(L, size, 0), 0, size)))
            raise_format(L, "not enough memory");
        lua_rawsetp(L, -3, base_builtins);
        lua_pop(L, 1);
        lua_rawgetp(L, -1, base_builtins);
    }
    const KnownFunction *known = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return known;
}

const Builtin *find_builtin(lua_State *L, const void *identity) {
    for (int op = 0; op < OPERATOR_COUNT; op++)
        if (&operator_info[op] == identity)
            return operator_builtin((Operator)op);
    if (identity == (const void *)gpu_clip)
        return &clip_builtin;
    for (const Builtin *builtin = gpu_builtins; builtin->name; builtin++)
        if (builtin == identity)
            return builtin;
    const KnownFunction *known = known_functions(L);
    while (known->builtin && known->identity != identity)
        known++;
    return known->builtin;
}
