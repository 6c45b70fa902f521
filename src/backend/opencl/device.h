/* device.h: a device as an OpenCL platform shows it. */
#ifndef LUAGPU_BACKEND_OPENCL_DEVICE_H
#define LUAGPU_BACKEND_OPENCL_DEVICE_H

#include "backend/offload/driver.h"
#include "backend/opencl/api.h"

#include <pthread.h>

typedef struct {
    Accelerator accelerator;
    cl_platform_id platform;
    cl_device_id handle;
    bool can_round_division, is_pocl; /* its compiler takes the option that asks for it */

    pthread_mutex_t lock; /* for `context`, which is made on first use and then kept */
    cl_context context;
} OpenclDevice;

extern const Driver opencl_driver;

#endif
