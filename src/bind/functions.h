/* functions.h: the class of kernels that are Lua functions. */
#ifndef LUAGPU_BIND_FUNCTIONS_H
#define LUAGPU_BIND_FUNCTIONS_H

#include "bind/state.h"
#include "runtime/function.h"

void functions_open(lua_State *L);

/* `function` is the stack index of a Lua function. Of the options it takes the name, which it
 * copies, and checked, fast_math and single. With no name, its file and line serve. */
void push_function_kernel(lua_State *L, int function, const LuaOptions *options);

/* Takes the stack of a call to kernel:launch, and gives what that would run. It fills `inputs`, and
 * pushes their values. */
const Kernel *function_fit(lua_State *L, Inputs *inputs);

/* Finds or compiles the program that lua_program_inline takes, for the Lua function at `function`
 * and the `count` arguments from `first` on, of which each array stands for one element. `name` is
 * for messages. It fills `inputs`, and pushes values that keep those and the module from the
 * collector. */
Module *push_element_function(lua_State *L, int function, int first, int count, const char *name,
                              Inputs *inputs);

#endif
