/* cached.h: a driver's build, by way of the cache. */
#ifndef LUAGPU_BACKEND_OFFLOAD_CACHED_H
#define LUAGPU_BACKEND_OFFLOAD_CACHED_H

#include "backend/offload/queue.h"

/* As Driver's `build`. `cache_folder` may be NULL. */
bool cached_build(Queue *queue, const Build *build, const char *cache_folder, Function *function,
                  Error *error);

#endif
