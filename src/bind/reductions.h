/* reductions.h: sums, extremes, statistics and folds. */
#ifndef LUAGPU_BIND_REDUCTIONS_H
#define LUAGPU_BIND_REDUCTIONS_H

#include "bind/handles.h"
#include "runtime/fuse/reduce.h"

void reductions_open(lua_State *L);

/* An axis of the shape, from 0. Lua's count from 1, or back from -1. Nil gives ALL_AXES. */
int check_axis(lua_State *L, int index, const Shape *shape);

/* The whole of a call such as a:sum([axis]). */
int reduce_argument(lua_State *L, Reduction reduction);

/* These go around making a result. One that `is_value`, and so becomes its only element, needs no
 * handle: it is made in `own`, and nothing may raise between its making and the second call. */
Array *place_for_result(lua_State *L, const Array *source, bool is_value, Array *own);
int finish_result(lua_State *L, bool is_value, Array *result);

#endif
