#include "bind/state.h"

#include "bind/interrupt.h"
#include "bind/spelling.h"

#include <string.h>

/* The State's user values: each class's metatable, then these. */
enum { CACHE_VALUE = CLASS_COUNT + 1, MODULE_VALUE };

/* Their addresses are keys in the registry. */
static const char state_key, limits_key;

/* The level of the call that an error is blamed on. The parts that are written in Lua are passed
 * over, with the C functions around them. */
static int level_of_user(lua_State *L) {
    lua_Debug frame;
    bool is_inside = false;
    int level = 1;
    for (; lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame); level++) {
        bool is_ours = !strncmp(frame.source, SCRIPT_PREFIX, strlen(SCRIPT_PREFIX));
        if (!is_ours && !(is_inside && *frame.what == 'C'))
            break;
        is_inside = true;
    }
    return level;
}

void raise_error(lua_State *L, const Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        interruption_take(state_runtime(L)->interruption);
    luaL_checkstack(L, 2, NULL);
    luaL_where(L, level_of_user(L));
    /* A kernel's mistake may be on the very line that launches it, as at the prompt. */
    size_t length = lua_rawlen(L, -1);
    bool repeats_place = strncmp(error->message, lua_tostring(L, -1), length) == 0;
    lua_pushstring(L, error->message + (repeats_place ? length : 0));
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void raise_format(lua_State *L, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_USAGE, format, arguments);
    va_end(arguments);
    raise_error(L, &error);
}

static int state_close(lua_State *L) {
    State *state = state_get(L);
    state->is_closed = true;
    runtime_close(&state->runtime);
    return 0;
}

void state_push_new(lua_State *L) {
    State *state = lua_newuserdatauv(L, sizeof *state, MODULE_VALUE);
    *state = (State){0};
    Error error;
    if (!runtime_init(&state->runtime, &error))
        raise_error(L, &error);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &limits_key) == LUA_TUSERDATA)
        runtime_limit(&state->runtime, lua_touserdata(L, -1));
    lua_pop(L, 1);
    state->runtime.interruption = interruption_for(L);
    lua_newtable(L);
    lua_setiuservalue(L, -2, CACHE_VALUE);
    lua_pushvalue(L, -2);
    lua_setiuservalue(L, -2, MODULE_VALUE);

    lua_createtable(L, 0, 1);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, state_close, 1);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    /* The module's table is the user's to change, so it cannot be what keeps the State alive. */
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
}

void state_push(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
}

void state_limit(lua_State *L, const Limits *limits) {
    *(Limits *)lua_newuserdatauv(L, sizeof *limits, 0) = *limits;
    lua_rawsetp(L, LUA_REGISTRYINDEX, &limits_key);
    state_push(L);
    State *state = lua_touserdata(L, -1);
    if (state && !state->is_closed)
        runtime_limit(&state->runtime, limits);
    lua_pop(L, 1);
}

void state_push_cache(lua_State *L) {
    lua_getiuservalue(L, lua_upvalueindex(1), CACHE_VALUE);
}

void state_push_module(lua_State *L) {
    lua_getiuservalue(L, lua_upvalueindex(1), MODULE_VALUE);
}

void state_add_functions(lua_State *L, const luaL_Reg *functions) {
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    luaL_setfuncs(L, functions, 1);
    lua_pop(L, 1);
}

/* In the table of members a method is a function, and a property is a pointer to its luaL_Reg. */
static void push_members(lua_State *L, int state, const ClassDefinition *definition) {
    lua_newtable(L);
    if (definition->methods) {
        lua_pushvalue(L, state);
        luaL_setfuncs(L, definition->methods, 1);
    }
    for (const luaL_Reg *property = definition->properties; property && property->name;
         property++) {
        lua_pushlightuserdata(L, (void *)property);
        lua_setfield(L, -2, property->name);
    }
}

void state_add_class(lua_State *L, Class class, const ClassDefinition *definition) {
    int state = lua_gettop(L);
    lua_newtable(L);
    lua_pushstring(L, definition->name);
    lua_setfield(L, -2, "__name");

    /* Metamethods have the members as their second upvalue. */
    push_members(L, state, definition);
    const luaL_Reg *lists[] = {(const luaL_Reg[]){{"__index", object_index}, {NULL, NULL}},
                               definition->metamethods};
    for (size_t i = 0; i < COUNT_OF(lists) && lists[i]; i++) {
        lua_pushvalue(L, state + 1);
        lua_pushvalue(L, state);
        lua_pushvalue(L, state + 2);
        luaL_setfuncs(L, lists[i], 2);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);

    ((State *)lua_touserdata(L, state))->metatables[class] = lua_topointer(L, -1);
    lua_setiuservalue(L, state, (int)class + 1);
}

void state_set_method(lua_State *L, int state, Class class, const char *name) {
    lua_getiuservalue(L, state, (int)class + 1);
    lua_getfield(L, -1, "__index");
    lua_getupvalue(L, -1, 2);
    lua_pushvalue(L, -4);
    lua_setfield(L, -2, name);
    lua_pop(L, 4);
}

void state_set_metamethod(lua_State *L, int state, Class class, const char *name) {
    lua_getiuservalue(L, state, (int)class + 1);
    lua_insert(L, -2);
    lua_setfield(L, -2, name);
    lua_pop(L, 1);
}

int object_index(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, 2);
    int type = lua_rawget(L, lua_upvalueindex(2));
    if (type == LUA_TNIL && luaL_getmetafield(L, 1, "__name") == LUA_TSTRING) {
        refuse_misspelling(L, 2, lua_upvalueindex(2), lua_tostring(L, -1));
        lua_pushnil(L);
    }
    if (type != LUA_TLIGHTUSERDATA)
        return 1;
    const luaL_Reg *property = lua_touserdata(L, -1);
    return property->func(L);
}

static void push_metatable(lua_State *L, Class class) {
    lua_getiuservalue(L, lua_upvalueindex(1), (int)class + 1);
}

void *object_push_new(lua_State *L, Class class, size_t size, int user_values) {
    void *object = lua_newuserdatauv(L, size, user_values);
    push_metatable(L, class);
    lua_setmetatable(L, -2);
    return object;
}

void *object_check(lua_State *L, int index, Class class) {
    void *object = object_test(L, state_get(L), index, class);
    if (object)
        return object;
    lua_settop(L, index);
    push_metatable(L, class);
    lua_getfield(L, -1, "__name");
    luaL_typeerror(L, index, lua_tostring(L, -1));
    __builtin_unreachable();
}
