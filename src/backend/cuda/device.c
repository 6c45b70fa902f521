#include "backend/cuda/device.h"

#include "backend/offload/offload.h"

#include <stdio.h>
#include <stdlib.h>

/* The least that any driver and GPU allow. */
enum { MAX_ARGUMENT_BYTES = 4096 };

/* Gives 0 and keeps the first failure in `result`. */
static uint32_t attribute(const CudaDevice *device, int which, CudaResult *result) {
    int value = 0;
    if (*result == 0)
        *result = cuda_api.cuDeviceGetAttribute(&value, which, device->handle);
    return (uint32_t)value;
}

static bool read_limits(CudaDevice *device, int *capability, Error *error) {
    Hardware *hardware = &device->accelerator.hardware;
    CudaResult result = 0;
    hardware->compute_units = attribute(device, CUDA_DEVICE_MULTIPROCESSORS, &result);
    hardware->max_threads = attribute(device, CUDA_DEVICE_MAX_THREADS, &result);
    for (int axis = 0; axis < 3; axis++) {
        hardware->max_block[axis] = attribute(device, CUDA_DEVICE_MAX_BLOCK_X + axis, &result);
        device->accelerator.max_grid[axis] =
            attribute(device, CUDA_DEVICE_MAX_GRID_X + axis, &result);
    }
    uint32_t usual = attribute(device, CUDA_DEVICE_MAX_SHARED, &result);
    uint32_t on_request = attribute(device, CUDA_DEVICE_MAX_SHARED_OPT_IN, &result);
    hardware->max_shared = on_request > usual ? on_request : usual;
    *capability = 10 * (int)attribute(device, CUDA_DEVICE_CAPABILITY_MAJOR, &result);
    *capability += (int)attribute(device, CUDA_DEVICE_CAPABILITY_MINOR, &result);
    return cuda_succeeded(result, "cuDeviceGetAttribute", error);
}

static bool describe(CudaDevice *device, int ordinal, int driver_version, Error *error) {
    Hardware *hardware = &device->accelerator.hardware;
    size_t memory;
    int capability;
    if (!cuda_succeeded(cuda_api.cuDeviceGet(&device->handle, ordinal), "cuDeviceGet", error) ||
        !cuda_succeeded(
            cuda_api.cuDeviceGetName(hardware->name, sizeof hardware->name - 1, device->handle),
            "cuDeviceGetName", error) ||
        !cuda_succeeded(cuda_api.cuDeviceTotalMem(&memory, device->handle), "cuDeviceTotalMem",
                        error) ||
        !read_limits(device, &capability, error))
        return false;
    hardware->backend = &cuda_backend;
    hardware->is_gpu = hardware->rounds_correctly = true;
    hardware->total_memory = hardware->max_allocation = memory;

    Compiler *compiler = &device->compiler;
    char compiler_name[32] = "no NVRTC";
    if (compiler_find(compiler, capability, driver_version, &device->no_compiler))
        snprintf(compiler_name, sizeof compiler_name, "NVRTC %d.%d", compiler->major,
                 compiler->minor);
    snprintf(hardware->details, sizeof hardware->details,
             "compute capability %d.%d, CUDA %d.%d driver, %s", capability / 10, capability % 10,
             driver_version / 1000, driver_version % 1000 / 10, compiler_name);
    device->accelerator.driver = &cuda_driver;
    device->accelerator.target = (EmitTarget){
        .language = LANGUAGE_CUDA,
        .max_argument_bytes = MAX_ARGUMENT_BYTES,
        .has_double = true,
        .has_wide_atomics = true,
        .has_all_wide_atomics = compiler->architecture >= 60,
    };
    return true;
}

/* GPUs that cannot compile keep their numbers, but are listed only beside one that can. */
static bool describe_all(CudaDevice *devices, int count, int driver_version, Error *error) {
    bool any_compiles = false;
    for (int i = 0; i < count; i++) {
        if (!describe(&devices[i], i, driver_version, error))
            return false;
        any_compiles |= devices[i].compiler.nvrtc != NULL;
    }
    if (!any_compiles)
        *error = devices[0].no_compiler;
    return any_compiles;
}

static bool discover(Catalog *catalog, Error *error) {
    int version, count;
    if (!cuda_api_load(error) || !cuda_succeeded(cuda_api.cuInit(0), "cuInit", error) ||
        !cuda_succeeded(cuda_api.cuDriverGetVersion(&version), "cuDriverGetVersion", error) ||
        !cuda_succeeded(cuda_api.cuDeviceGetCount(&count), "cuDeviceGetCount", error))
        return false;
    if (count < 1)
        return error_set(error, ERROR_MISSING, "the NVIDIA driver shows no GPU");
    if (count > MAX_ACCELERATORS)
        count = MAX_ACCELERATORS;
    CudaDevice *devices = calloc((size_t)count, sizeof *devices);
    if (!devices)
        return error_no_memory(error);
    if (!describe_all(devices, count, version, error)) {
        free(devices);
        return false;
    }
    for (int i = 0; i < count; i++)
        catalog->devices[catalog->count++] = &devices[i].accelerator.hardware;
    return true;
}

static bool list(Hardware *const **devices, int *count, Error *error) {
    static Catalog catalog = {.lock = PTHREAD_MUTEX_INITIALIZER, .discover = discover};
    return offload_list(&catalog, devices, count, error);
}

const Backend cuda_backend = {.name = "cuda", .list = list, OFFLOAD_FUNCTIONS};
