/* toolchain.h: turns C source into a loaded function, with the system's compiler and the cache. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_TOOLCHAIN_H
#define LUAGPU_BACKEND_CPU_NATIVE_TOOLCHAIN_H

#include "base/error.h"

#include <stddef.h>

typedef struct NativeBuild NativeBuild;

typedef struct {
    const char *source;       /* it includes nothing, and links to nothing but libm */
    const char *const *flags; /* ending in NULL: the optimisation and the target, fixed by us */
    const char *symbol;
    const char *cache_folder; /* or NULL */
} NativeRequest;

/* Gives a finished build if this process or the cache has one, and otherwise NULL. It starts no
 * compiler. */
NativeBuild *native_build_find(const NativeRequest *request);

/* Returns at once, and builds in the background. It copies the request. NULL, with the reason,
 * when nothing could be started, or when earlier failures show that it is no use. */
NativeBuild *native_build_start(const NativeRequest *request, Error *error);

/* The function, or NULL while it is being built and after a failure. One atomic load, which any
 * thread may make. */
void *native_build_function(const NativeBuild *build);

/* False, with the reason, when the build failed. */
bool native_build_wait(NativeBuild *build, Error *error);

/* Stops the build if it is still running, and unloads it. Accepts NULL, and never blocks. */
void native_build_release(NativeBuild *build);

/* One line for gpu.info(): the compiler in use, or why the interpreter is on its own. */
void native_describe(char *text, size_t size);

#endif
