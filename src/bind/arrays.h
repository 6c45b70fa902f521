/* arrays.h: the class of arrays. */
#ifndef LUAGPU_BIND_ARRAYS_H
#define LUAGPU_BIND_ARRAYS_H

#include "bind/state.h"

void arrays_open(lua_State *L);

#endif
