/* state.h: the library's part of one Lua state, its classes of userdata, and raising errors.
 *
 * Every C function that we give to Lua has the State as its first upvalue.
 *
 * A Lua call that allocates may raise or run finalisers, and reading a user's table may run its
 * metamethods. Either may free any array. So a userdata is made before what it will own, and an
 * array is checked after the last such call before its use. */
#ifndef LUAGPU_BIND_STATE_H
#define LUAGPU_BIND_STATE_H

#include "runtime/runtime.h"

#include <lauxlib.h>
#include <lua.h>

#if LUA_VERSION_NUM != 504
#error "lua-gpu needs the headers of Lua 5.4"
#endif

typedef enum {
    CLASS_ARRAY,
    CLASS_DEVICE,
    CLASS_KERNEL,
    CLASS_FUNCTION,
    CLASS_MODULE,
    CLASS_STREAM,
    CLASS_EVENT,
    CLASS_COUNT
} Class;

/* A userdata that lasts until lua_close, where it is finalised after all that was made from it. */
typedef struct {
    Runtime runtime;
    const void *metatables[CLASS_COUNT];
    bool is_closed;
    /* For collect_young: what it has been told of since it ran, and the time that it may spend. */
    uint64_t young_bytes;
    double young_seconds;
    int least_heap; /* in KiB, after a step since the last full collection; or 0 */
} State;

/* How the chunks of lua/gpu/ are named. */
#define SCRIPT_PREFIX "=gpu."

_Noreturn void raise_error(lua_State *L, const Error *error);
_Noreturn void raise_format(lua_State *L, const char *format, ...) PRINTF_LIKE(2, 3);

static inline State *state_get(lua_State *L) {
    State *state = lua_touserdata(L, lua_upvalueindex(1));
    if (state->is_closed)
        raise_format(L, "gpu cannot be used any more: the Lua state is closing");
    return state;
}

static inline Runtime *state_runtime(lua_State *L) {
    return &state_get(L)->runtime;
}

/* Comes before anything that reads or writes a file for a script. `what` is as "gpu.load". */
static inline void check_files_allowed(lua_State *L, const char *what) {
    if (state_runtime(L)->settings.limits.no_files)
        raise_format(L, "%s is not allowed: the host has set the limit no_files", what);
}

/* These two are for a host, and need no upvalue. The first pushes nil before the module is open. */
void state_push(lua_State *L);
void state_limit(lua_State *L, const Limits *limits);

/* Pushes a table in which anything may be kept for the life of the state. */
void state_push_cache(lua_State *L);

/* Pushes the table that `require` gave. */
void state_push_module(lua_State *L);

typedef struct {
    const char *name;
    /* Any may be NULL. A property is called with the object, and gives the field's value. */
    const luaL_Reg *metamethods, *methods, *properties;
} ClassDefinition;

/* For luaopen_gpu, with the module's table atop the stack. The last two expect the State above it.
 */
void state_push_new(lua_State *L);
void state_add_functions(lua_State *L, const luaL_Reg *functions);
void state_add_class(lua_State *L, Class class, const ClassDefinition *definition);

/* Each adds the function atop the stack to a class, and pops it. The State is at index `state`. */
void state_set_method(lua_State *L, int state, Class class, const char *name);
void state_set_metamethod(lua_State *L, int state, Class class, const char *name);

/* The __index of a class that has none of its own. One that has may end by calling it. */
int object_index(lua_State *L);

/* The caller initialises it before anything else can raise. */
void *object_push_new(lua_State *L, Class class, size_t size, int user_values);

/* NULL if the value is not of the class. */
static inline void *object_test(lua_State *L, const State *state, int index, Class class) {
    void *object = lua_touserdata(L, index);
    if (!object || !lua_getmetatable(L, index))
        return NULL;
    bool matches = lua_topointer(L, -1) == state->metatables[class];
    lua_pop(L, 1);
    return matches ? object : NULL;
}

void *object_check(lua_State *L, int index, Class class);

#endif
