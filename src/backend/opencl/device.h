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
    bool can_round_division; /* its compiler takes the option that asks for it */
    bool is_pocl;

    pthread_mutex_t lock; /* for these two, which are made on first use and then kept */
    cl_context context;
    cl_command_queue idle_queue; /* a GPU's, on which pinning waits for nobody's work */
} OpenclDevice;

extern const Driver opencl_driver;

#endif
