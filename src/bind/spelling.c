#include "bind/spelling.h"

#include <string.h>

/* clang-format off */
static const struct { const char *owner, *names, *instead; } foreign_names[] = {
    {"gpu", "float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool "
            "i8 i16 i32 i64 u8 u16 u32 u64", "a dtype is a string, such as \"f32\" or \"i64\""},
    {"gpu", "empty device_array",       "write gpu.zeros(shape, dtype)"},
    {"gpu", "zeros_like empty_like",    "write gpu.zeros(a.shape, a.dtype)"},
    {"gpu", "ones_like",                "write gpu.ones(a.shape, a.dtype)"},
    {"gpu", "full_like",                "write gpu.full(a.shape, value, a.dtype)"},
    {"gpu", "asarray to_device",        "write gpu.array(table), or a:to(device)"},
    {"gpu", "arange",                   "write gpu.range(first, last), which includes both"},
    {"gpu", "maximum minimum",          "write gpu.max(a, b) or gpu.min(a, b)"},
    {"gpu", "concatenate vstack hstack", "write gpu.concat({ a, b }, axis)"},
    {"gpu", "reshape transpose",        "it is a method of arrays"},
    {"gpu", "pi inf",                   "write math.pi or math.huge"},
    {"gpu", "hist",                     "write gpu.plot(a:histogram(bins))"},
    {"gpu", "jit RawKernel",            "write gpu.kernel(function or source)"},
    {"gpu", "fuse vectorize ElementwiseKernel", "write gpu.map(fn, a, ...)"},
    {"gpu", "grid",                     "write gpu.index()"},
    {"gpu", "syncthreads sync_threads", "write gpu.barrier()"},
    {"gpu", "atomic",                   "write gpu.atomic_add(a, i, v) and the like"},
    {"gpu.array", "copy",               "write a:clone()"},
    {"gpu.array", "get copy_to_host",   "write a:to \"cpu\", or a:totable()"},
    {"gpu.array", "tolist",             "write a:totable()"},
    {"gpu.array", "flatten ravel",      "write a:clone():reshape(-1)"},
    {"gpu.array", "fill",               "write a:assign(value)"},
    {"gpu.array", "map",                "write gpu.map(fn, a, ...)"},
    {"gpu.array", "T",                  "write a:transpose()"},
};
/* clang-format on */

void consider_keys(lua_State *L, int table, Nearest *nearest) {
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        if (lua_type(L, -2) == LUA_TSTRING)
            nearest_consider(nearest, lua_tostring(L, -2), lua_rawlen(L, -2));
}

static bool is_among(const char *word, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
    }
    return false;
}

void refuse_misspelling(lua_State *L, int key, int table, const char *owner) {
    enum { SHORTEST = 4, SHORTEST_WITH_TWO_SLIPS = 7 };
    if (strcmp(owner, "gpu.kernel") == 0 &&
        (lua_istable(L, key) || lua_type(L, key) == LUA_TNUMBER))
        raise_format(
            L,
            "a kernel takes no subscript: write kernel:launch({ grid = ..., block = ... }, ...)");
    const char *word = lua_type(L, key) == LUA_TSTRING ? lua_tostring(L, key) : "";
    for (size_t i = 0; i < COUNT_OF(foreign_names); i++)
        if (strcmp(owner, foreign_names[i].owner) == 0 && is_among(word, foreign_names[i].names))
            raise_format(L, "%s has no '%s': %s", owner, word, foreign_names[i].instead);
    size_t length = strlen(word);
    if (length < SHORTEST || *word == '_')
        return;
    Nearest nearest = nearest_start(word, length < SHORTEST_WITH_TWO_SLIPS ? 1 : 2);
    consider_keys(L, table, &nearest);
    if (*nearest.name)
        raise_format(L, "%s has no '%s' (did you mean '%s'?)", owner, word, nearest.name);
}
