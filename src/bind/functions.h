/* functions.h: the class of kernels that are Lua functions. */
#ifndef LUAGPU_BIND_FUNCTIONS_H
#define LUAGPU_BIND_FUNCTIONS_H

#include "bind/state.h"
#include "front/lua/compile.h"

void functions_open(lua_State *L);

/* `function` is the stack index of a Lua function. Of the options it takes the name, which it
 * copies, and checked, fast_math and single. */
void push_function_kernel(lua_State *L, int function, const LuaOptions *options);

#endif
