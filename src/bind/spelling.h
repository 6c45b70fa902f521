/* spelling.h: what to say of a name that the module or an object lacks. */
#ifndef LUAGPU_BIND_SPELLING_H
#define LUAGPU_BIND_SPELLING_H

#include "base/nearest.h"
#include "bind/state.h"

/* Considers each of a table's keys that is a string. */
void consider_keys(lua_State *L, int table, Nearest *nearest);

/* Raises if a key that `table` lacks is all but one that it has, or is what NumPy, CuPy or Numba
 * calls something here. Any other may be read as nil. */
void refuse_misspelling(lua_State *L, int key, int table, const char *owner);

#endif
