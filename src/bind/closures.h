/* closures.h: the code that Lua closures share, and the programs that were compiled from it. */
#ifndef LUAGPU_BIND_CLOSURES_H
#define LUAGPU_BIND_CLOSURES_H

#include "bind/state.h"

/* A userdata, of which there is one for each distinct dump. */
typedef struct {
    lua_Integer compilations;
} Code;

/* Its user values. The variants are a list of modules' owners, with the latest used first. */
enum { CODE_DUMP = 1, CODE_VARIANTS };

/* Pushes a table that code_push needs, which may be kept. */
void codes_push(lua_State *L);

/* `codes` and `function`, a Lua function, are absolute stack indices. */
Code *code_push(lua_State *L, int codes, int function);

/* Keeps the Code at `code` for a while, so that a later closure finds its variants. */
void code_keep(lua_State *L, int code);

/* Pushes the function that a string holds. Its globals are gpu, math, the basic functions that
 * kernels know, and the fields of the table at `defines`, which may be nil. */
void push_function_from_source(lua_State *L, int source, int defines);

/* Whether a kernel's source is plainly Lua. */
bool is_lua_source(const char *source);

#endif
