/* nvrtc.h: finds an NVRTC that suits a GPU and its driver, and compiles with it. */
#ifndef LUAGPU_BACKEND_CUDA_NVRTC_H
#define LUAGPU_BACKEND_CUDA_NVRTC_H

#include "backend/offload/driver.h"

typedef struct {
    const struct Nvrtc *nvrtc; /* NULL when none suits */
    int major, minor;          /* NVRTC's version */
    int architecture;          /* as in sm_75 */
    bool is_virtual;           /* it knows only older GPUs, so the driver finishes its PTX */
} Compiler;

/* `capability` is like 75, and `driver_version` like 12040. One thread at a time may call it. */
bool compiler_find(Compiler *compiler, int capability, int driver_version, Error *error);

/* The caller frees both, after a failure too. */
typedef struct {
    char *image; /* a CUBIN, or PTX */
    char *entry; /* the kernel's mangled name */
} Compiled;

bool compiler_run(const Compiler *compiler, const Build *build, Compiled *compiled, Error *error);

#endif
