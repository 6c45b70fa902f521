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

/* The questions about one device. After a failure each answer is 0 or empty. */
typedef struct {
    OpenclDevice *device;
    cl_int result;
} Inquiry;

static void ask(Inquiry *inquiry, cl_device_info which, size_t size, void *answer, size_t *needed) {
    if (inquiry->result == CL_SUCCESS)
        inquiry->result =
            opencl_api.clGetDeviceInfo(inquiry->device->handle, which, size, answer, needed);
}

static uint64_t number(Inquiry *inquiry, cl_device_info which) {
    uint64_t value = 0;
    ask(inquiry, which, sizeof value, &value, NULL);
    return value;
}

/* The caller frees it. NULL when there is no memory. */
static char *string(Inquiry *inquiry, cl_device_info which) {
    size_t size = 0;
    ask(inquiry, which, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    if (text)
        ask(inquiry, which, size, text, NULL);
    else
        inquiry->result = CL_OUT_OF_HOST_MEMORY;
    return text;
}

static void copy_string(Inquiry *inquiry, cl_device_info which, char *to, size_t size) {
    char *text = string(inquiry, which);
    snprintf(to, size, "%s", text ? text : "");
    free(text);
}

static bool mentions(Inquiry *inquiry, cl_device_info which, const char *words) {
    char *text = string(inquiry, which);
    bool found = text && strstr(text, words);
    free(text);
    return found;
}

static bool has_extension(Inquiry *inquiry, const char *name) {
    return mentions(inquiry, CL_DEVICE_EXTENSIONS, name);
}

/* In the embedded profile, 64-bit integers and rounding to the nearest are optional. */
static bool is_suitable(Inquiry *inquiry) {
    char version[sizeof "OpenCL 1.2"];
    copy_string(inquiry, CL_DEVICE_VERSION, version, sizeof version);
    return strcmp(version, "OpenCL 1.2") >= 0 && number(inquiry, CL_DEVICE_AVAILABLE) &&
           number(inquiry, CL_DEVICE_COMPILER_AVAILABLE) &&
           number(inquiry, CL_DEVICE_ENDIAN_LITTLE) &&
           (number(inquiry, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_ROUND_TO_NEAREST) &&
           (mentions(inquiry, CL_DEVICE_PROFILE, "FULL_PROFILE") ||
            has_extension(inquiry, "cles_khr_int64"));
}

static uint32_t at_most_a_block(uint64_t threads) {
    return threads < IR_MAX_BLOCK_THREADS ? (uint32_t)threads : IR_MAX_BLOCK_THREADS;
}

static void read_limits(Inquiry *inquiry) {
    Accelerator *accelerator = &inquiry->device->accelerator;
    Hardware *hardware = &accelerator->hardware;
    hardware->compute_units = (uint32_t)number(inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    hardware->total_memory = number(inquiry, CL_DEVICE_GLOBAL_MEM_SIZE);
    hardware->max_allocation = number(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    hardware->max_shared = number(inquiry, CL_DEVICE_LOCAL_MEM_SIZE);
    hardware->max_threads = at_most_a_block(number(inquiry, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    size_t sizes[MAX_AXES] = {0};
    ask(inquiry, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    for (int axis = 0; axis < 3; axis++) {
        hardware->max_block[axis] = at_most_a_block(sizes[axis]);
        accelerator->max_grid[axis] = axis > 0 && hardware->is_gpu ? MAX_GPU_GRID : INT32_MAX;
    }
}

static void describe(Inquiry *inquiry, const char *platform) {
    OpenclDevice *device = inquiry->device;
    Accelerator *accelerator = &device->accelerator;
    Hardware *hardware = &accelerator->hardware;
    uint64_t type = number(inquiry, CL_DEVICE_TYPE);
    bool is_cpu = type & CL_DEVICE_TYPE_CPU;
    hardware->backend = &opencl_backend;
    hardware->is_gpu = type & CL_DEVICE_TYPE_GPU;
    copy_string(inquiry, CL_DEVICE_NAME, hardware->name, sizeof hardware->name);
    read_limits(inquiry);

    char version[96], driver[48];
    copy_string(inquiry, CL_DEVICE_VERSION, version, sizeof version);
    copy_string(inquiry, CL_DRIVER_VERSION, driver, sizeof driver);
    snprintf(hardware->details, sizeof hardware->details, "%.95s, %s, driver %s", platform, version,
             driver);

    uint64_t floats = number(inquiry, CL_DEVICE_SINGLE_FP_CONFIG);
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
        .max_argument_bytes = number(inquiry, CL_DEVICE_MAX_PARAMETER_SIZE),
        .has_double = has_extension(inquiry, "cl_khr_fp64"),
        .has_wide_atomics = has_extension(inquiry, "cl_khr_int64_base_atomics"),
        .has_all_wide_atomics = has_extension(inquiry, "cl_khr_int64_extended_atomics"),
        .runs_threads_in_turn = is_cpu,
        /* PoCL 3.1 miscompiles or hangs on some kernels with several conditional barriers. */
        .needs_straight_barriers = is_pocl,
        /* It aborts if its optimiser merges two branches' reads of different ids or sizes. */
        .needs_positions_first = is_pocl,
    };
}

static void add_device(Catalog *catalog, OpenclDevice found, const char *platform, Error *error) {
    Inquiry inquiry = {&found, CL_SUCCESS};
    bool suits = is_suitable(&inquiry);
    if (suits)
        describe(&inquiry, platform);
    if (!opencl_succeeded(inquiry.result, "clGetDeviceInfo", error) || !suits)
        return;
    OpenclDevice *device = malloc(sizeof *device);
    if (!device) {
        error_no_memory(error);
        return;
    }
    *device = found;
    catalog->devices[catalog->count++] = &device->accelerator.hardware;
}

/* A platform or device that fails leaves its reason, and is passed over: the others may be fine. */
static void add_devices(Catalog *catalog, cl_platform_id platform, Error *error) {
    cl_device_id handles[MAX_ACCELERATORS];
    cl_uint count = 0;
    char name[1024];
    cl_int result =
        opencl_api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_ACCELERATORS, handles, &count);
    if (result == CL_DEVICE_NOT_FOUND || !opencl_succeeded(result, "clGetDeviceIDs", error) ||
        !OPENCL_CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name, name, NULL))
        return;
    for (cl_uint i = 0; i < count && i < MAX_ACCELERATORS && catalog->count < MAX_ACCELERATORS;
         i++) {
        OpenclDevice found = {
            .platform = platform, .handle = handles[i], .lock = PTHREAD_MUTEX_INITIALIZER};
        add_device(catalog, found, name, error);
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
    error_set(error, ERROR_MISSING,
              "no OpenCL driver has a device with a compiler for OpenCL 1.2 or later, and 64-bit "
              "integers");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        add_devices(catalog, platforms[i], error);
    return catalog->count > 0;
}

static bool list(Hardware *const **devices, int *count, Error *error) {
    static Catalog catalog = {.lock = PTHREAD_MUTEX_INITIALIZER, .discover = discover};
    return offload_list(&catalog, devices, count, error);
}

const Backend opencl_backend = {.name = "opencl", .list = list, OFFLOAD_FUNCTIONS};
