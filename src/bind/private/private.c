#include "bind/private/private.h"

#include "base/file.h"
#include "base/replace.h"
#include "bind/handles.h"
#include "bind/scripts.h"
#include "bind/spelling.h"
#include "runtime/rank.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_OPTIONS = 31, USUAL_COLUMNS = 80 };

static int fail(lua_State *L) {
    raise_format(L, "%s", luaL_checkstring(L, 1));
}

static int expect(lua_State *L) {
    if (!lua_toboolean(L, 1))
        raise_expected(L, 4, luaL_checkstring(L, 2), luaL_checkstring(L, 3));
    return 0;
}

static int check_options(lua_State *L) {
    const char *names[MOST_OPTIONS + 1] = {0};
    int count = lua_gettop(L) - 1;
    luaL_argcheck(L, count >= 1 && count <= MOST_OPTIONS, 2, "too few or too many names");
    for (int i = 0; i < count; i++)
        names[i] = luaL_checkstring(L, i + 2);
    int fields = push_fields(L, 1, &(FieldNames){.what = "option", .names = names});
    lua_createtable(L, 0, count);
    for (int i = 0; i < count; i++) {
        lua_pushvalue(L, fields + i);
        lua_setfield(L, -2, names[i]);
    }
    return 1;
}

static int check_choice(lua_State *L) {
    luaL_checktype(L, 3, LUA_TTABLE);
    size_t count = lua_rawlen(L, 3);
    const char **names = lua_newuserdatauv(L, (count + 1) * sizeof *names, 0);
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 3, (lua_Integer)i + 1);
        names[i] = luaL_checkstring(L, -1);
    }
    names[count] = NULL;
    lua_pushstring(L, names[check_name(L, 1, luaL_checkstring(L, 2), names)]);
    return 1;
}

static int find_nearest(lua_State *L) {
    const char *word = luaL_checkstring(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    Nearest nearest = nearest_start(word, strlen(word) / 2);
    consider_keys(L, 2, &nearest);
    lua_pushstring(L, *nearest.name ? nearest.name : NULL);
    return 1;
}

/* Lua cannot size a table beforehand, and growing a row costs more than filling it. */
static int make_row(lua_State *L) {
    enum { NAMES = 1, COLUMNS, POINT, ROOM, ROW };
    luaL_checktype(L, NAMES, LUA_TTABLE);
    luaL_checktype(L, COLUMNS, LUA_TTABLE);
    lua_Integer point = luaL_checkinteger(L, POINT), count = (lua_Integer)lua_rawlen(L, NAMES);
    lua_settop(L, ROOM);
    lua_createtable(L, 0, (int)(count + (uint16_t)lua_tointeger(L, ROOM)));
    for (lua_Integer k = 1; k <= count; k++, lua_settop(L, ROW)) {
        lua_rawgeti(L, COLUMNS, k);
        lua_rawgeti(L, NAMES, k);
        lua_geti(L, ROW + 1, point);
        lua_rawset(L, ROW);
    }
    return 1;
}

static int annotations(lua_State *L) {
    lua_pushfstring(L, "%s%s", script_text(SCRIPT_META), script_text(SCRIPT_META_KERNEL));
    return 1;
}

static int is_array(lua_State *L) {
    lua_pushboolean(L, test_array(L, 1) != NULL);
    return 1;
}

static int terminal_columns(lua_State *L) {
    int stream = lua_toboolean(L, 1) ? STDERR_FILENO : STDOUT_FILENO;
    struct winsize size;
    if (ioctl(stream, TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(L, size.ws_col ? size.ws_col : USUAL_COLUMNS);
    return 1;
}

static int show_progress(lua_State *L) {
    fputs(luaL_checkstring(L, 1), stderr);
    return 0;
}

static int rank(lua_State *L) {
    Rank own = rank_of_process();
    lua_pushinteger(L, own.index);
    lua_pushinteger(L, own.count);
    lua_pushstring(L, own.launch);
    return 3;
}

typedef struct {
    const void *bytes;
    size_t size;
} Contents;

/* It reaches the disk before it takes the old file's place. */
static bool write_contents(int file, const void *context) {
    const Contents *contents = context;
    return file_write(file, contents->bytes, contents->size) && fdatasync(file) == 0;
}

bool replace_contents(const char *path, const void *bytes, size_t size, Error *error) {
    return file_replace(path, write_contents, &(Contents){bytes, size}, error) ||
           error_set(error, error->kind, "cannot write '%s': %s", path, error->message);
}

static int check_path(lua_State *L) {
    const char *what = luaL_checkstring(L, 1);
    check_files_allowed(L, what);
    check_text(L, 2, what);
    return 0;
}

static int write_file(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    check_files_allowed(L, "writing a file");
    Error error;
    if (!replace_contents(check_text(L, 1, "the path"), bytes, size, &error))
        raise_error(L, &error);
    return 0;
}

static void add_functions(lua_State *L, const luaL_Reg *functions) {
    lua_pushvalue(L, lua_upvalueindex(1));
    luaL_setfuncs(L, functions, 1);
}

void *private_object_push(lua_State *L, const char *class, const luaL_Reg *methods, size_t size) {
    if (luaL_getmetatable(L, class) == LUA_TNIL) {
        lua_newtable(L);
        lua_replace(L, -2);
        add_functions(L, methods);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, class);
    }
    void *object = lua_newuserdatauv(L, size, 0);
    lua_insert(L, -2);
    lua_setmetatable(L, -2);
    return object;
}

void private_push(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"annotations", annotations},
        {"check_choice", check_choice},
        {"check_options", check_options},
        {"check_path", check_path},
        {"expect", expect},
        {"fail", fail},
        {"import", script_import},
        {"is_array", is_array},
        {"make_row", make_row},
        {"nearest", find_nearest},
        {"rank", rank},
        {"show_progress", show_progress},
        {"terminal_columns", terminal_columns},
        {"write_file", write_file},
        {NULL, NULL},
    };
    static const luaL_Reg *const parts[] = {functions,       cell_functions,   journal_functions,
                                            timer_functions, canvas_functions, use_functions};
    state_push_cache(L);
    if (lua_rawgetp(L, -1, functions) == LUA_TNIL) {
        lua_newtable(L);
        lua_replace(L, -2);
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            add_functions(L, parts[i]);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, functions);
    }
    lua_remove(L, -2);
}
