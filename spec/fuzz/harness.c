/* The libFuzzer target. The script that LUA_GPU_FUZZ names returns a function that gets each input,
 * and perhaps one that changes an input. An error that escapes is a find, as is anything that a
 * sanitizer reports. */
#include <lauxlib.h>
#include <lua_gpu.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

static lua_State *L;

static void check(int status) {
    if (status == LUA_OK)
        return;
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    abort();
}

/* (dtype, bytes in an element, count) gives an array with nothing after it, so that a kernel's
 * access beyond it is caught. It lasts as long as the process. */
static int exact_array(lua_State *state) {
    static LuaGpuLoan *volatile loans[64];
    static size_t loan_count;
    int64_t count = luaL_checkinteger(state, 3);
    void *data = calloc((size_t)count, (size_t)luaL_checkinteger(state, 2));
    loans[loan_count] = luagpu_lend(state, data, luaL_checkstring(state, 1), 1, &count);
    return loans[loan_count++] ? 1 : lua_error(state);
}

int LLVMFuzzerInitialize(int *count, char ***words) {
    (void)count, (void)words;
    L = luaL_newstate();
    luaL_openlibs(L);
    luagpu_limit(L, &(LuaGpuLimits){.memory = 64 << 20,
                                    .timeout = 0.005,
                                    .threads = 1,
                                    .checked_only = 1,
                                    .no_compiler = 1});
    luaL_requiref(L, "gpu", luaopen_gpu, 0);
    lua_pop(L, 1);
    check(luaL_loadfile(L, getenv("LUA_GPU_FUZZ")));
    lua_pushcfunction(L, exact_array);
    check(lua_pcall(L, 1, 2, 0));
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
    if (lua_isnil(L, 2) || seed % 4 == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    lua_pushvalue(L, 2);
    lua_pushlstring(L, (const char *)bytes, size);
    lua_pushinteger(L, seed);
    check(lua_pcall(L, 2, 1, 0));
    size = lua_rawlen(L, -1) < most ? lua_rawlen(L, -1) : most;
    memcpy(bytes, lua_tostring(L, -1), size);
    lua_pop(L, 1);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    lua_pushvalue(L, 1);
    lua_pushlstring(L, (const char *)bytes, size);
    check(lua_pcall(L, 1, 0, 0));
    return 0;
}
