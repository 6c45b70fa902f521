/* devices.h: device objects, and the module's functions for devices and settings. */
#ifndef LUAGPU_BIND_DEVICES_H
#define LUAGPU_BIND_DEVICES_H

#include "bind/state.h"

void devices_open(lua_State *L);

/* A device is always the same object. */
void push_device(lua_State *L, Device *device);

/* A device or its name. */
Device *check_device(lua_State *L, int index);

Device *default_device(lua_State *L);
Device *host_device(lua_State *L);

#endif
