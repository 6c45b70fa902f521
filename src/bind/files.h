/* files.h: gpu.load and a:save. */
#ifndef LUAGPU_BIND_FILES_H
#define LUAGPU_BIND_FILES_H

#include "bind/state.h"

void files_open(lua_State *L);

#endif
