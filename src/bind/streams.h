/* streams.h: gpu.stream, and the classes of streams and events. */
#ifndef LUAGPU_BIND_STREAMS_H
#define LUAGPU_BIND_STREAMS_H

#include "bind/state.h"

void streams_open(lua_State *L);

/* Gives where a stream's handle keeps it. That place holds NULL once the stream is closed. */
Stream **check_stream(lua_State *L, int index);

#endif
