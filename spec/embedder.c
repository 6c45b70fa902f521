/* A Lua module that lets specs make the calls of lua_gpu.h. Its memory has exactly the size asked
 * for, so that a sanitizer sees any access beyond it. */
#include <dlpack/dlpack.h>
#include <lauxlib.h>
#include <lua_gpu.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = LUAGPU_MAX_RANK + 1 };

typedef struct {
    DLManagedTensor tensor;
    int64_t shape[MOST_AXES], strides[MOST_AXES];
    char *bytes;
    size_t size;
} Memory;

static int deletions;

static int failure(lua_State *L) {
    luaL_pushfail(L);
    lua_insert(L, -2);
    return 2;
}

static int push_pointer(lua_State *L, void *pointer) {
    if (!pointer)
        return failure(L);
    lua_pushlightuserdata(L, pointer);
    return 1;
}

static int read_list(lua_State *L, int index, int64_t *list) {
    int count = 0;
    for (; count < MOST_AXES && lua_geti(L, index, count + 1) != LUA_TNIL; lua_pop(L, 1))
        list[count++] = lua_tointeger(L, -1);
    return count;
}

static void push_list(lua_State *L, const int64_t *list, int count) {
    lua_newtable(L);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, list[i]);
        lua_seti(L, -2, i + 1);
    }
}

static double number_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    double number = lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static int allocate(lua_State *L) {
    Memory *memory = calloc(1, sizeof *memory);
    const char *bytes = luaL_checklstring(L, 1, &memory->size);
    memory->bytes = memory->size ? memcpy(malloc(memory->size), bytes, memory->size) : NULL;
    return push_pointer(L, memory);
}

static int peek(lua_State *L) {
    const Memory *memory = lua_touserdata(L, 1);
    lua_pushlstring(L, memory->bytes, memory->size);
    return 1;
}

static int poke(lua_State *L) {
    const Memory *memory = lua_touserdata(L, 1);
    memcpy(memory->bytes, lua_tostring(L, 2), lua_rawlen(L, 2));
    return 0;
}

static int release(lua_State *L) {
    Memory *memory = lua_touserdata(L, 1);
    free(memory->bytes);
    free(memory);
    return 0;
}

/* (memory, dtype, shape[, offset]) gives the array and the loan. */
static int lend(lua_State *L) {
    Memory *memory = lua_touserdata(L, 1);
    uintptr_t data = (uintptr_t)memory->bytes + (uintptr_t)luaL_optinteger(L, 4, 0);
    const char *dtype = lua_tostring(L, 2);
    int rank = read_list(L, 3, memory->shape);
    LuaGpuLoan *loan = luagpu_lend(L, (void *)data, dtype, rank, memory->shape);
    return loan ? 1 + push_pointer(L, loan) : failure(L);
}

static int reclaim(lua_State *L) {
    luagpu_reclaim(lua_touserdata(L, 1));
    return 0;
}

static int wait_for_loan(lua_State *L) {
    if (!luagpu_wait(L, lua_touserdata(L, 1)))
        return failure(L);
    lua_pushboolean(L, lua_gettop(L) == 1);
    return 1;
}

static int limit(lua_State *L) {
#define FIELD(name) .name = number_field(L, 1, #name)
    luagpu_limit(L, &(LuaGpuLimits){FIELD(memory), FIELD(timeout), FIELD(threads),
                                    FIELD(checked_only), FIELD(no_files), FIELD(no_compiler),
                                    FIELD(allow_untimed_devices)});
    return 0;
}

static int view(lua_State *L) {
    LuaGpuView shown;
    if (!luagpu_view(L, -1, &shown))
        return failure(L);
    lua_pushlstring(L, shown.data, shown.bytes);
    lua_pushstring(L, shown.dtype);
    push_list(L, shown.shape, shown.rank);
    return 3;
}

static int ready(lua_State *L) {
    lua_pushboolean(L, luagpu_ready(L, 1));
    return 1;
}

static void delete_memory(DLManagedTensor *tensor) {
    free(((Memory *)tensor)->bytes);
    free(tensor);
    deletions++;
}

/* (memory, fields) gives a tensor that owns the memory. */
static int make_tensor(lua_State *L) {
    Memory *memory = lua_touserdata(L, 1);
    DLTensor *tensor = &memory->tensor.dl_tensor;
    *tensor = (DLTensor){.data = memory->bytes,
                         .device.device_type = number_field(L, 2, "device"),
                         .dtype = {number_field(L, 2, "code"), number_field(L, 2, "bits"), 1},
                         .shape = memory->shape,
                         .byte_offset = number_field(L, 2, "byte_offset")};
    lua_getfield(L, 2, "shape");
    tensor->ndim = read_list(L, lua_gettop(L), memory->shape);
    if (lua_getfield(L, 2, "strides") != LUA_TNIL)
        read_list(L, lua_gettop(L), tensor->strides = memory->strides);
    memory->tensor.deleter = delete_memory;
    return push_pointer(L, &memory->tensor);
}

static int count_deletions(lua_State *L) {
    lua_pushinteger(L, deletions);
    return 1;
}

static int describe(lua_State *L) {
    const DLTensor *tensor = &((DLManagedTensor *)lua_touserdata(L, 1))->dl_tensor;
    lua_pushinteger(L, tensor->device.device_type);
    lua_pushinteger(L, tensor->dtype.code);
    lua_pushinteger(L, tensor->dtype.bits);
    push_list(L, tensor->shape, tensor->ndim);
    push_list(L, tensor->strides, tensor->ndim);
    return 5;
}

static int to_dlpack(lua_State *L) {
    return push_pointer(L, luagpu_to_dlpack(L, 1));
}

static int from_dlpack(lua_State *L) {
    return luagpu_from_dlpack(L, lua_touserdata(L, 1)) ? 1 : failure(L);
}

static void *delete_tensor(void *tensor) {
    ((DLManagedTensor *)tensor)->deleter(tensor);
    return NULL;
}

static int delete_on_another_thread(lua_State *L) {
    pthread_t thread;
    pthread_create(&thread, NULL, delete_tensor, lua_touserdata(L, 1));
    pthread_join(thread, NULL);
    return 0;
}

int luaopen_embedder(lua_State *L);

/* (source[, pointer]) runs the source in a new state, which it then closes. The source is given
 * this module and the pointer, and may return a pointer or a string. */
static int in_new_state(lua_State *L) {
    const char *source = luaL_checkstring(L, 1);
    lua_State *other = luaL_newstate();
    luaL_openlibs(other);
    luaL_getsubtable(other, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(other, luaopen_gpu);
    lua_setfield(other, -2, "gpu");
    int status = luaL_loadstring(other, source);
    if (status == LUA_OK) {
        luaopen_embedder(other);
        lua_pushlightuserdata(other, lua_touserdata(L, 2));
        status = lua_pcall(other, 2, 1, 0);
    }
    if (lua_islightuserdata(other, -1))
        lua_pushlightuserdata(L, lua_touserdata(other, -1));
    else
        lua_pushstring(L, lua_tostring(other, -1));
    lua_close(other);
    return status == LUA_OK ? 1 : lua_error(L);
}

int luaopen_embedder(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"allocate", allocate},
        {"peek", peek},
        {"poke", poke},
        {"release", release},
        {"lend", lend},
        {"reclaim", reclaim},
        {"wait", wait_for_loan},
        {"limit", limit},
        {"view", view},
        {"ready", ready},
        {"tensor", make_tensor},
        {"deletions", count_deletions},
        {"describe", describe},
        {"to_dlpack", to_dlpack},
        {"from_dlpack", from_dlpack},
        {"delete", delete_on_another_thread},
        {"in_new_state", in_new_state},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
