#include "bind/closures.h"

#include "bind/values.h"

#include <ctype.h>

enum { KEPT_CODES = 256 };

/* Their addresses are keys in the state's cache. */
static const char by_closure, by_dump, kept_codes;

/* `mode` is the table's __mode, or NULL. */
static void push_cached_table(lua_State *L, const void *key, const char *mode) {
    state_push_cache(L);
    if (lua_rawgetp(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        lua_pushstring(L, mode);
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, key);
    }
    lua_remove(L, -2);
}

void codes_push(lua_State *L) {
    push_cached_table(L, &by_closure, "k");
}

typedef struct {
    luaL_Buffer buffer;
    bool is_started;
} Dump;

/* The buffer needs the top of the stack, where lua_dump wants the function until it has begun. */
static int write_piece(lua_State *L, const void *piece, size_t size, void *context) {
    Dump *dump = context;
    if (!dump->is_started)
        luaL_buffinit(L, &dump->buffer);
    dump->is_started = true;
    luaL_addlstring(&dump->buffer, piece, size);
    return 0;
}

static void push_dump(lua_State *L, int function) {
    Dump dump = {.is_started = false};
    lua_pushvalue(L, function);
    lua_dump(L, write_piece, &dump, false);
    luaL_pushresult(&dump.buffer);
    lua_remove(L, -2);
}

static void push_code_of_dump(lua_State *L, int dump) {
    push_cached_table(L, &by_dump, "v");
    lua_pushvalue(L, dump);
    if (lua_rawget(L, -2) != LUA_TNIL)
        return;
    *(Code *)lua_newuserdatauv(L, sizeof(Code), CODE_VARIANTS) = (Code){0};
    lua_pushvalue(L, dump);
    lua_setiuservalue(L, -2, CODE_DUMP);
    lua_newtable(L);
    lua_setiuservalue(L, -2, CODE_VARIANTS);
    lua_pushvalue(L, dump);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
}

Code *code_push(lua_State *L, int codes, int function) {
    lua_pushvalue(L, function);
    if (lua_rawget(L, codes) == LUA_TNIL) {
        int result = lua_gettop(L);
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        push_dump(L, function);
        push_code_of_dump(L, result + 1);
        lua_copy(L, -1, result);
        lua_pushvalue(L, function);
        lua_pushvalue(L, result);
        lua_rawset(L, codes);
        lua_settop(L, result);
    }
    return lua_touserdata(L, -1);
}

/* The table is a ring, and its item 0 counts what has been put in. */
void code_keep(lua_State *L, int code) {
    push_cached_table(L, &kept_codes, NULL);
    lua_rawgeti(L, -1, 0);
    lua_Integer count = lua_tointeger(L, -1);
    lua_pushinteger(L, count + 1);
    lua_rawseti(L, -3, 0);
    lua_pushvalue(L, code);
    lua_rawseti(L, -3, count % KEPT_CODES + 1);
    lua_pop(L, 2);
}

static const char *after_byte_order_mark(const char *source) {
    return strncmp(source, "\xEF\xBB\xBF", 3) == 0 ? source + 3 : source;
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n\f\v");
}

static const char *after_name(const char *text) {
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return text;
}

/* No C source starts with `--`, `function(` or `function name(`. */
bool is_lua_source(const char *source) {
    const char *start = after_spaces(after_byte_order_mark(source)), *end = after_name(start);
    size_t length = (size_t)(end - start);
    if (strncmp(start, "function", length) == 0 && length == strlen("function"))
        return *after_spaces(after_name(after_spaces(end))) == '(';
    return strncmp(start, "--", 2) == 0 || strncmp(start, "return function", 15) == 0 ||
           strncmp(start, "local function", 14) == 0;
}

static void push_environment(lua_State *L, int defines) {
    static const char *const globals[] = {"assert", "error", "ipairs", "math",
                                          "pairs",  "print", "select", "type"};
    lua_newtable(L);
    state_push_module(L);
    lua_setfield(L, -2, "gpu");
    for (size_t i = 0; i < COUNT_OF(globals); i++) {
        lua_getglobal(L, globals[i]);
        lua_setfield(L, -2, globals[i]);
    }
    if (lua_isnil(L, defines))
        return;
    for (lua_pushnil(L); lua_next(L, defines); lua_rawset(L, -4)) {
        check_text(L, -2, "a define's name");
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
}

/* The source is an expression or else a chunk, which may just define one global function. */
static void push_chunk(lua_State *L, int source) {
    static const char name[] = "=<source>";
    const char *text = after_byte_order_mark(check_text(L, source, "a kernel's source"));
    const char *expression = lua_pushfstring(L, "return %s", text);
    if (luaL_loadbufferx(L, expression, strlen(expression), name, "t") == LUA_OK)
        return;
    int as_expression = lua_gettop(L);
    if (luaL_loadbufferx(L, text, strlen(text), name, "t") == LUA_OK)
        return;
    /* The reading that got further has the better message. */
    if (strstr(lua_tostring(L, -1), "<name> expected near '('"))
        lua_settop(L, as_expression);
    lua_error(L);
}

/* The __newindex of a chunk's globals: it notes each function that is defined. */
static int note_definition(lua_State *L) {
    if (lua_isfunction(L, 3))
        lua_copy(L, 3, lua_upvalueindex(1));
    lua_rawset(L, 1);
    return 0;
}

void push_function_from_source(lua_State *L, int source, int defines) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushnil(L);
    lua_pushcclosure(L, note_definition, 1);
    int noter = lua_gettop(L);
    push_chunk(L, source);
    push_environment(L, defines);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, noter);
    lua_setfield(L, -2, "__newindex");
    lua_setmetatable(L, -2);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    if (lua_isnil(L, -1))
        lua_getupvalue(L, noter, 1);
    if (!lua_isfunction(L, -1) || lua_iscfunction(L, -1))
        raise_format(L, "a Lua kernel's source must give a function, as \"function(a) ... end\" "
                        "does");
}
