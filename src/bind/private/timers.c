/* timers.c: stopwatches and profiles. */
#include "bind/private/private.h"
#include "runtime/profile.h"
#include "runtime/stopwatch.h"

#define STOPWATCH "gpu.stopwatch"
#define PROFILER "gpu.profiler"

static void *check_self(lua_State *L, const char *class) {
    state_get(L);
    return luaL_checkudata(L, 1, class);
}

static int handle_start(lua_State *L) {
    Error error;
    if (!stopwatch_start(check_self(L, STOPWATCH), lua_toboolean(L, 2), &error))
        raise_error(L, &error);
    return 0;
}

static int handle_stop(lua_State *L) {
    Lap lap;
    Error error;
    if (!stopwatch_stop(check_self(L, STOPWATCH), &lap, &error))
        raise_error(L, &error);
    lua_pushnumber(L, lap.seconds);
    lua_pushboolean(L, lap.is_by_device);
    lua_pushboolean(L, lap.had_loose);
    return 3;
}

static int handle_reset(lua_State *L) {
    stopwatch_reset(check_self(L, STOPWATCH));
    return 0;
}

static int new_stopwatch(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"__close", handle_reset}, {"__gc", handle_reset}, {"start", handle_start},
        {"stop", handle_stop},     {NULL, NULL},
    };
    Runtime *runtime = state_runtime(L);
    Stopwatch *stopwatch = private_object_push(L, STOPWATCH, methods, sizeof *stopwatch);
    *stopwatch = (Stopwatch){.runtime = runtime};
    return 1;
}

static int handle_finish(lua_State *L) {
    Profile *profile = check_self(L, PROFILER);
    profile_stop(profile);
    lua_pushinteger(L, (lua_Integer)profile->count);
    lua_pushinteger(L, (lua_Integer)profile->dropped);
    return 2;
}

static int handle_span(lua_State *L) {
    static const char *const kinds[] = {
        [SPAN_KERNEL] = "kernel", [SPAN_COPY] = "copy", [SPAN_COMPILE] = "compile"};
    const Profile *profile = check_self(L, PROFILER);
    lua_Integer position = luaL_checkinteger(L, 2);
    luaL_argcheck(L, position >= 1 && (size_t)position <= profile->count, 2, "out of range");
    Span span = profile->spans[position - 1];
    lua_pushstring(L, kinds[span.kind]);
    lua_pushstring(L, span.name);
    lua_pushstring(L, span.device ? span.device->id : NULL);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)span.stream);
    lua_pushnumber(L, span.start);
    lua_pushnumber(L, span.seconds);
    lua_pushinteger(L, (lua_Integer)span.bytes);
    return 7;
}

static int handle_free(lua_State *L) {
    profile_free(check_self(L, PROFILER));
    return 0;
}

static int new_profiler(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"__close", handle_free}, {"__gc", handle_free}, {"finish", handle_finish},
        {"span", handle_span},    {NULL, NULL},
    };
    Runtime *runtime = state_runtime(L);
    if (runtime->profile)
        raise_format(L, "gpu.profile cannot be called inside another profile");
    profile_start(private_object_push(L, PROFILER, methods, sizeof(Profile)), runtime);
    return 1;
}

const luaL_Reg timer_functions[] = {
    {"profiler", new_profiler}, {"stopwatch", new_stopwatch}, {NULL, NULL}};
