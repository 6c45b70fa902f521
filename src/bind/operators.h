/* operators.h: arithmetic on arrays, the functions of elements, and gpu.map. */
#ifndef LUAGPU_BIND_OPERATORS_H
#define LUAGPU_BIND_OPERATORS_H

#include "bind/handles.h"
#include "runtime/function.h"
#include "runtime/fuse/expression.h"

void operators_open(lua_State *L);

/* An array, or a table, which it replaces with an array on `device`. `what` names it in an error.
 */
Array *check_array_or_table(lua_State *L, int index, Device *device, const char *what);

/* Reads arrays, tables and Lua values for the operation `name`. If none is an array, the first
 * becomes one. */
void read_operands(lua_State *L, const char *name, int first, int count, Argument *operands);

/* Compiles the function at `function` for the `count` arguments from `first` on, and readies the
 * arrays that it captures, which must be on `device`. What it pushes keeps the result valid. */
Callee push_callee(lua_State *L, int function, int first, int count, const char *name,
                   const Device *device, Inputs *inputs);

/* What the C function at `index` does, if it is one such as gpu.sin; otherwise NULL. */
const OperatorInfo *operator_of_function(lua_State *L, int index);

/* Kernels know it by its address. */
int gpu_clip(lua_State *L);

#endif
