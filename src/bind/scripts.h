/* scripts.h: the parts that are written in Lua, which gpu.so carries inside it. */
#ifndef LUAGPU_BIND_SCRIPTS_H
#define LUAGPU_BIND_SCRIPTS_H

#include "bind/state.h"

/* Each is the file of that name in lua/gpu/. */
#define SCRIPTS(X) X(FORMAT, format) X(INFO, info) X(RANDOM, random) X(SORT, sort)

#define AS_ENUM(id, name) SCRIPT_##id,
typedef enum { SCRIPTS(AS_ENUM) } Script;
#undef AS_ENUM

/* Pushes what the script returns. It runs on first use, once in each state, and is given the
 * module. */
void script_push(lua_State *L, Script script);

#endif
