/* algorithms.h: scans, sorting, selecting, counting, joining and matrix products. */
#ifndef LUAGPU_BIND_ALGORITHMS_H
#define LUAGPU_BIND_ALGORITHMS_H

#include "bind/state.h"

void algorithms_open(lua_State *L);

#endif
