/* device.h: a GPU as the CUDA driver shows it. */
#ifndef LUAGPU_BACKEND_CUDA_DEVICE_H
#define LUAGPU_BACKEND_CUDA_DEVICE_H

#include "backend/cuda/api.h"
#include "backend/cuda/nvrtc.h"

#include <stdatomic.h>

typedef struct {
    Accelerator accelerator;
    int handle;
    Compiler compiler;
    Error no_compiler;     /* why, when there is none */
    atomic_int first_loss; /* the sticky error that ended its use, or 0 */
} CudaDevice;

extern const Driver cuda_driver;

#endif
