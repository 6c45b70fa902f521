/* variants.h: finds or compiles the program of a Lua function that suits a call, and reads the
 * call's arguments and captured values for it. */
#ifndef LUAGPU_BIND_VARIANTS_H
#define LUAGPU_BIND_VARIANTS_H

#include "bind/state.h"
#include "runtime/function.h"

/* Absolute stack indices. options.argument_count arguments lie from `first_argument` on. */
typedef struct {
    int function, code, codes; /* see closures.h */
    int first_argument;
    LuaOptions options;
} FunctionCall;

/* Fills `inputs`. What it pushes keeps them and the module from the collector. */
Module *variant_push(lua_State *L, const FunctionCall *call, Inputs *inputs);

#endif
