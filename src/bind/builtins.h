/* builtins.h: gpu.index and the other functions for Lua kernels, and recognising them. */
#ifndef LUAGPU_BIND_BUILTINS_H
#define LUAGPU_BIND_BUILTINS_H

#include "bind/state.h"
#include "front/lua/builtins.h"

void builtins_open(lua_State *L);

/* What tells the C function at `index` from those that do something else. */
const void *c_function_identity(lua_State *L, int index);

/* NULL if kernels do not know it. */
const Builtin *find_builtin(lua_State *L, const void *identity);

#endif
