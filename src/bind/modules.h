/* modules.h: gpu.kernel, gpu.module and gpu.loadfile, which compile source. */
#ifndef LUAGPU_BIND_MODULES_H
#define LUAGPU_BIND_MODULES_H

#include "bind/state.h"

void modules_open(lua_State *L);

#endif
