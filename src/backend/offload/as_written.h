/* as_written.h: handing a device the user's own source, wherever that gives the right result. */
#ifndef LUAGPU_BACKEND_OFFLOAD_AS_WRITTEN_H
#define LUAGPU_BACKEND_OFFLOAD_AS_WRITTEN_H

#include "backend/offload/driver.h"

/* Fills `build`, unless no launch of the source as written would be right. It runs inside
 * arena_try. */
bool as_written_build(Arena *arena, const ProgramSource *source, Build *build);

/* Whether the source's own parameters can say all that this launch gives them. */
bool as_written_takes(const ProgramSource *source, const Launch *launch);

#endif
