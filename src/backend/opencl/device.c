#include "backend/opencl/device.h"

#include "backend/offload/offload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 32,
    MAX_AXES = 16,
    /* OpenCL states no limit for y and z, but a GPU may have CUDA's. */
    MAX_GPU_GRID = 65535,
    /* Half of a thread's usual stack. */
    CPU_BLOCK_STACK = 4 << 20,
};

/* A fact that the driver will not give reads as 0. */
static uint64_t number(const OpenclDevice *device, cl_device_info which) {
    uint64_t value = 0;
    opencl_api.clGetDeviceInfo(device->handle, which, sizeof value, &value, NULL);
    return value;
}

/* The caller frees it. NULL when there is no memory. */
static char *string(const OpenclDevice *device, cl_device_info which) {
    size_t size = 0;
    opencl_api.clGetDeviceInfo(device->handle, which, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    if (text)
        opencl_api.clGetDeviceInfo(device->handle, which, size, text, NULL);
    return text;
}

static void copy_string(const OpenclDevice *device, cl_device_info which, char *to, size_t size) {
    char *text = string(device, which);
    snprintf(to, size, "%s", text ? text : "");
    free(text);
}

static bool has_extension(const OpenclDevice *device, const char *name) {
    char *extensions = string(device, CL_DEVICE_EXTENSIONS);
    bool found = extensions && strstr(extensions, name);
    free(extensions);
    return found;
}

static bool is_suitable(const OpenclDevice *device) {
    char version[32];
    copy_string(device, CL_DEVICE_VERSION, version, sizeof version);
    bool is_old =
        strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0;
    return !is_old && number(device, CL_DEVICE_AVAILABLE) &&
           number(device, CL_DEVICE_COMPILER_AVAILABLE) && number(device, CL_DEVICE_ENDIAN_LITTLE);
}

static uint32_t at_most_a_block(uint64_t threads) {
    return threads < IR_MAX_BLOCK_THREADS ? (uint32_t)threads : IR_MAX_BLOCK_THREADS;
}

static void read_limits(OpenclDevice *device) {
    Accelerator *accelerator = &device->accelerator;
    Hardware *hardware = &accelerator->hardware;
    hardware->compute_units = (uint32_t)number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    hardware->total_memory = number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    hardware->max_allocation = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    hardware->max_shared = number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    hardware->max_threads = at_most_a_block(number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    size_t sizes[MAX_AXES] = {0};
    opencl_api.clGetDeviceInfo(device->handle, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes,
                               NULL);
    for (int axis = 0; axis < 3; axis++) {
        hardware->max_block[axis] = at_most_a_block(sizes[axis]);
        accelerator->max_grid[axis] = axis > 0 && hardware->is_gpu ? MAX_GPU_GRID : INT32_MAX;
    }
}

static void describe(OpenclDevice *device) {
    Accelerator *accelerator = &device->accelerator;
    Hardware *hardware = &accelerator->hardware;
    uint64_t type = number(device, CL_DEVICE_TYPE);
    bool is_cpu = type & CL_DEVICE_TYPE_CPU;
    hardware->backend = &opencl_backend;
    hardware->is_gpu = type & CL_DEVICE_TYPE_GPU;
    copy_string(device, CL_DEVICE_NAME, hardware->name, sizeof hardware->name);
    read_limits(device);

    char platform[96] = "", version[96], driver[48];
    opencl_api.clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, sizeof platform - 1, platform,
                                 NULL);
    copy_string(device, CL_DEVICE_VERSION, version, sizeof version);
    copy_string(device, CL_DRIVER_VERSION, driver, sizeof driver);
    snprintf(hardware->details, sizeof hardware->details, "%s, %s, driver %s", platform, version,
             driver);

    uint64_t floats = number(device, CL_DEVICE_SINGLE_FP_CONFIG);
    device->can_round_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    hardware->rounds_correctly = device->can_round_division && (floats & CL_FP_DENORM);
    accelerator->driver = &opencl_driver;
    accelerator->limits_each_kernel = !is_cpu;
    bool is_pocl = device->is_pocl = strstr(platform, "Portable Computing Language");
    accelerator->compiles_when_run = is_cpu || is_pocl;
    accelerator->compiles_for_binary = is_pocl;
    accelerator->block_stack = is_cpu ? CPU_BLOCK_STACK : 0;
    accelerator->target = (EmitTarget){
        .language = LANGUAGE_OPENCL,
        .max_argument_bytes = number(device, CL_DEVICE_MAX_PARAMETER_SIZE),
        .has_double = has_extension(device, "cl_khr_fp64"),
        .has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics"),
        .has_all_wide_atomics = has_extension(device, "cl_khr_int64_extended_atomics"),
        /* PoCL 3.1 miscompiles or hangs on some kernels with several conditional barriers. */
        .needs_straight_barriers = is_pocl,
        /* It aborts if its optimiser merges two branches' reads of different ids or sizes. */
        .needs_positions_first = is_pocl,
    };
}

/* A platform that fails, or has no device, is passed over: the others may be fine. */
static void add_devices(Catalog *catalog, cl_platform_id platform) {
    cl_device_id handles[MAX_ACCELERATORS];
    cl_uint count = 0;
    if (opencl_api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_ACCELERATORS, handles, &count))
        return;
    for (cl_uint i = 0; i < count && i < MAX_ACCELERATORS; i++) {
        OpenclDevice found = {
            .platform = platform, .handle = handles[i], .lock = PTHREAD_MUTEX_INITIALIZER};
        if (catalog->count == MAX_ACCELERATORS || !is_suitable(&found))
            continue;
        OpenclDevice *device = malloc(sizeof *device);
        if (!device)
            continue;
        *device = found;
        describe(device);
        catalog->devices[catalog->count++] = &device->accelerator.hardware;
    }
}

static bool discover(Catalog *catalog, Error *error) {
    if (!opencl_api_load(error))
        return false;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int result = opencl_api.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (result == CL_PLATFORM_NOT_FOUND_KHR || (result == CL_SUCCESS && count == 0))
        return error_set(error, ERROR_MISSING, "the OpenCL loader found no driver");
    if (!opencl_succeeded(result, "clGetPlatformIDs", error))
        return false;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        add_devices(catalog, platforms[i]);
    return catalog->count > 0 ||
           error_set(error, ERROR_MISSING,
                     "no OpenCL driver has a device with a compiler for OpenCL 1.2 or later");
}

static bool list(Hardware *const **devices, int *count, Error *error) {
    static Catalog catalog = {.lock = PTHREAD_MUTEX_INITIALIZER, .discover = discover};
    return offload_list(&catalog, devices, count, error);
}

const Backend opencl_backend = {.name = "opencl", .list = list, OFFLOAD_FUNCTIONS};
