/* journals.c: a sweep's file, as runtime/journal.h keeps it. */
#include "base/file.h"
#include "bind/private/private.h"
#include "runtime/journal.h"

#include <unistd.h>

#define CLASS "gpu.journal"

enum { TAIL_SIZE = 32, PAUSE_MICROSECONDS = 5000 };

static Journal *check_self(lua_State *L) {
    return luaL_checkudata(L, 1, CLASS);
}

static _Noreturn void raise_unusable(lua_State *L, const char *path, const Error *error) {
    raise_format(L, "cannot keep a sweep in '%s': %s", path, error->message);
}

static int finish(lua_State *L, bool succeeded, const Error *error) {
    if (!succeeded)
        raise_unusable(L, check_self(L)->path, error);
    return 0;
}

static int handle_lock(lua_State *L) {
    Error error;
    return finish(L, journal_lock(check_self(L), &error), &error);
}

static int handle_unlock(lua_State *L) {
    journal_unlock(check_self(L));
    return 0;
}

static int handle_read(lua_State *L) {
    check_files_allowed(L, "gpu.sweep's output");
    Journal *journal = check_self(L);
    size_t size;
    Error error;
    finish(L, journal_reopen(journal, &size, &error), &error);
    luaL_Buffer text;
    if (file_read(journal->file, luaL_buffinitsize(L, &text, size), size) != size)
        finish(L, error_set(&error, ERROR_USAGE, "it could not be read to its end"), &error);
    luaL_pushresultsize(&text, size);
    return 1;
}

static int handle_is_as_left(lua_State *L) {
    lua_pushboolean(L, journal_is_as_left(check_self(L)));
    return 1;
}

static int handle_tail(lua_State *L) {
    char bytes[TAIL_SIZE];
    lua_pushlstring(L, bytes, journal_tail(check_self(L), bytes, sizeof bytes));
    return 1;
}

static int handle_append(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    Error error;
    return finish(L, journal_append(check_self(L), bytes, size, &error), &error);
}

static int handle_replace(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    check_files_allowed(L, "gpu.sweep's output");
    Error error;
    if (!replace_contents(check_self(L)->path, bytes, size, &error))
        raise_error(L, &error);
    return finish(L, journal_reopen(check_self(L), &size, &error), &error);
}

static int handle_truncate(lua_State *L) {
    size_t size = (size_t)check_count(L, 2, "the size");
    Error error;
    return finish(L, journal_truncate(check_self(L), size, &error), &error);
}

static int handle_wait(lua_State *L) {
    journal_rest(check_self(L));
    bool has_workers = journal_has_workers(check_self(L));
    if (has_workers)
        usleep(PAUSE_MICROSECONDS);
    lua_pushboolean(L, !has_workers);
    return 1;
}

static int handle_close(lua_State *L) {
    journal_close(check_self(L));
    return 0;
}

static int open_journal(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"__close", handle_close},         {"__gc", handle_close}, {"append", handle_append},
        {"is_as_left", handle_is_as_left}, {"lock", handle_lock},  {"read", handle_read},
        {"replace", handle_replace},       {"tail", handle_tail},  {"truncate", handle_truncate},
        {"unlock", handle_unlock},         {"wait", handle_wait},  {NULL, NULL},
    };
    check_files_allowed(L, "gpu.sweep's output");
    const char *path = check_text(L, 1, "output");
    Rank rank = lua_toboolean(L, 2) ? rank_of_process() : (Rank){.count = 1};
    Journal *journal = private_object_push(L, CLASS, methods, sizeof *journal);
    Error error;
    if (!journal_open(journal, path, &rank, &error)) {
        journal_close(journal);
        raise_unusable(L, path, &error);
    }
    return 1;
}

const luaL_Reg journal_functions[] = {{"open_journal", open_journal}, {NULL, NULL}};
