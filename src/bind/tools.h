/* tools.h: the module's functions that are scripts, each loaded when it is first called, and
 * its answer to a misspelt name. */
#ifndef LUAGPU_BIND_TOOLS_H
#define LUAGPU_BIND_TOOLS_H

#include "bind/state.h"

void tools_open(lua_State *L);

#endif
