/* make.h: the calls that make a new array. All of them take the same options. */
#ifndef LUAGPU_BIND_MAKE_H
#define LUAGPU_BIND_MAKE_H

#include "bind/state.h"

void make_open(lua_State *L);

/* The methods a:clone([options]), a:astype(dtype or options) and a:to(device[, options]). */
int make_clone(lua_State *L);
int make_astype(lua_State *L);
int make_to(lua_State *L);

#endif
