/* views.h: the methods of an array that give another over the same memory. */
#ifndef LUAGPU_BIND_VIEWS_H
#define LUAGPU_BIND_VIEWS_H

#include <lua.h>

int view_slice(lua_State *L);
int view_reshape(lua_State *L);
int view_transpose(lua_State *L);

#endif
