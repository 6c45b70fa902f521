/* program.h: building kernels with an OpenCL driver's compiler. The calls are as in Driver. */
#ifndef LUAGPU_BACKEND_OPENCL_PROGRAM_H
#define LUAGPU_BACKEND_OPENCL_PROGRAM_H

#include "backend/opencl/device.h"

bool opencl_identify(const OpenclDevice *device, const Build *source, CacheKey *key);
bool opencl_build(const OpenclDevice *device, const Build *source, Function *function,
                  Binary *binary, Error *error);
bool opencl_load(const OpenclDevice *device, const Build *source, Binary binary, Function *function,
                 Error *error);
void opencl_unload(Function *function);

#endif
