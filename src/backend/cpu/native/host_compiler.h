/* host_compiler.h: which C compiler this process uses. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_HOST_COMPILER_H
#define LUAGPU_BACKEND_CPU_NATIVE_HOST_COMPILER_H

#include "backend/cache.h"
#include "base/error.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX]; /* absolute, with its links kept: a compiler may act on its own name */
    CacheKey key;        /* of the compiler and the processor */
    double time_limit;   /* seconds for one run */
} HostCompiler;

/* Looks once for the whole process, and starts nothing. NULL, with the reason, if there is none. */
const HostCompiler *host_compiler(Error *error);

#endif
