/* headers.h: the files that a driver's compiler may read for source that it gets as written. */
#ifndef LUAGPU_BACKEND_OFFLOAD_HEADERS_H
#define LUAGPU_BACKEND_OFFLOAD_HEADERS_H

#include "backend/offload/driver.h"

/* Adds their contents to the key. False when they cannot be told, as after `#include MACRO`. */
bool headers_add_to_key(CacheKey *key, const Build *build);

#endif
