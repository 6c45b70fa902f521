/* private.h: the C functions that only the scripts of lua/gpu/ are given, and that
 * lua/gpu/private.lua describes. A host may have left out `io` and `os`, so these are the scripts'
 * only way to files and the terminal, and they apply its limits. */
#ifndef LUAGPU_BIND_PRIVATE_PRIVATE_H
#define LUAGPU_BIND_PRIVATE_PRIVATE_H

#include "bind/values.h"

/* Pushes their table, which is made on first use. */
void private_push(lua_State *L);

/* Each file's part of that table. */
extern const luaL_Reg cell_functions[], journal_functions[], timer_functions[], canvas_functions[],
    use_functions[];

/* A class whose metatable is made on first use, and holds its methods too. The caller initialises
 * the object before anything else can raise. */
void *private_object_push(lua_State *L, const char *class, const luaL_Reg *methods, size_t size);

/* As file_replace, with an error that names the path. The caller has checked that it may. */
bool replace_contents(const char *path, const void *bytes, size_t size, Error *error);

#endif
