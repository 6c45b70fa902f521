#include "script.h"

#include <lauxlib.h>
#include <lua_gpu.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LUA_BYTES = 64 << 20, ARRAY_BYTES = 256 << 20, INSTRUCTIONS_PER_LOOK = 1000 };

static const double LAUNCH_SECONDS = 0.5, CALL_SECONDS = 2;

/* Each version of the script has a state of its own, so a bad one leaves nothing behind. */
struct Script {
    lua_State *L; /* its stack holds the function for frames */
    const char *path;
    Particle *particles;
    size_t count;
    LuaGpuLoan *loan;
    size_t lua_bytes;
    double deadline;
};

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The module's limits cover its kernels and arrays. This and the hook cover Lua itself. */
static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    Script *script = context;
    size_t others = script->lua_bytes - (block ? old_size : 0);
    void *resized = NULL;
    if (!size)
        free(block);
    else if (size > LUA_BYTES - others || !(resized = realloc(block, size)))
        return NULL;
    script->lua_bytes = others + size;
    return resized;
}

static Script *script_of(lua_State *L) {
    void *script;
    lua_getallocf(L, &script);
    return script;
}

static void watch_the_clock(lua_State *L, lua_Debug *where) {
    (void)where;
    if (seconds_now() > script_of(L)->deadline)
        luaL_error(L, "the script timed out");
}

static bool report_failure(lua_State *L) {
    bool has_words = lua_type(L, -1) == LUA_TSTRING;
    fprintf(stderr, "game: %s\n", has_words ? lua_tostring(L, -1) : "the script failed");
    lua_pop(L, 1);
    return false;
}

static bool call(Script *script, int arguments, int results) {
    script->deadline = seconds_now() + CALL_SECONDS;
    return lua_pcall(script->L, arguments, results, 0) == LUA_OK || report_failure(script->L);
}

/* Nothing here reaches a file, catches the hook's error or makes a finaliser, which no hook sees.
 */
static void push_environment(lua_State *L) {
    static const char *const names[] = {"assert", "error",  "ipairs",   "math",     "pairs",
                                        "print",  "select", "tonumber", "tostring", "type"};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        lua_getglobal(L, names[i]);
        lua_setfield(L, -2, names[i]);
    }
}

static int start(lua_State *L) {
    Script *script = script_of(L);
    luaL_openlibs(L);
    luagpu_limit(
        L, &(LuaGpuLimits){
               .memory = ARRAY_BYTES, .timeout = LAUNCH_SECONDS, .checked_only = 1, .no_files = 1});
    if (luaL_loadfilex(L, script->path, "t") != LUA_OK)
        return lua_error(L);
    push_environment(L);
    lua_setupvalue(L, -2, 1);
    luaL_requiref(L, "gpu", luaopen_gpu, 0);
    int64_t shape[] = {(int64_t)script->count, sizeof(Particle) / sizeof(float)};
    script->loan = luagpu_lend(L, script->particles, "f32", 2, shape);
    if (!script->loan)
        return lua_error(L);
    lua_call(L, 2, 1);
    if (!lua_isfunction(L, -1))
        return luaL_error(L, "%s must return the function to call for each frame", script->path);
    return 1;
}

Script *script_load(const char *path, Particle *particles, size_t count) {
    Script *script = malloc(sizeof *script);
    if (script) {
        *script = (Script){.path = path, .particles = particles, .count = count};
        script->L = lua_newstate(allocate, script);
    }
    if (!script || !script->L) {
        fputs("game: out of memory\n", stderr);
        free(script);
        return NULL;
    }
    lua_sethook(script->L, watch_the_clock, LUA_MASKCOUNT | LUA_MASKRET, INSTRUCTIONS_PER_LOOK);
    lua_pushcfunction(script->L, start);
    if (call(script, 0, 1))
        return script;
    script_close(script);
    return NULL;
}

bool script_step(Script *script, const Moment *moment) {
    lua_State *L = script->L;
    lua_pushvalue(L, 1);
    lua_pushnumber(L, moment->time);
    lua_pushnumber(L, moment->dt);
    if (moment->is_pressed) {
        lua_pushnumber(L, moment->mouse_x);
        lua_pushnumber(L, moment->mouse_y);
    }
    /* The script may have left work on a stream, which must end before the particles are drawn. */
    return call(script, moment->is_pressed ? 4 : 2, 0) &&
           (luagpu_wait(L, script->loan) || report_failure(L));
}

void script_close(Script *script) {
    if (!script)
        return;
    luagpu_reclaim(script->loan);
    lua_close(script->L);
    free(script);
}
