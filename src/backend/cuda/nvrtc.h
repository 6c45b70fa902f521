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

/* Adds the library and the options that `build` would get. False when there is no memory. */
bool compiler_identify(const Compiler *compiler, const Build *build, CacheKey *key);

/* The binary is the kernel's mangled name, a zero, then a CUBIN or PTX. The caller frees it, after
 * a failure too. */
bool compiler_run(const Compiler *compiler, const Build *build, Binary *binary, Error *error);

#endif
