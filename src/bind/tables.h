/* tables.h: nested Lua tables to and from arrays. */
#ifndef LUAGPU_BIND_TABLES_H
#define LUAGPU_BIND_TABLES_H

#include "bind/handles.h"

/* Pushes a new array on the host, from a nested table or a single element. When `dtype` is NULL
 * the elements decide it. */
Array *push_array_from_table(lua_State *L, int index, const Dtype *dtype);

/* For an array with no axes it pushes the one element. */
void push_table_from_array(lua_State *L, Array *array);

#endif
