/* interrupt.h: Ctrl-C, as Lua's own interpreter delivers it.
 *
 * Its handler puts SIGINT back to the default, and sets a hook on the main thread that fires at
 * once, whatever Lua does next. A debugger or a profiler does not do both. */
#ifndef LUAGPU_BIND_INTERRUPT_H
#define LUAGPU_BIND_INTERRUPT_H

#include "backend/backend.h"

#include <lua.h>

/* One that is never due, unless the host is handling SIGINT now. */
Interruption interruption_for(lua_State *L);

/* Removes the hook, for a caller that is about to raise the error in its place. */
void interruption_take(Interruption interruption);

#endif
