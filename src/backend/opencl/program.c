#include "backend/opencl/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The caller frees it. NULL when there is no memory. */
static char *build_options(const OpenclDevice *device, const Build *source) {
    char *options = NULL;
    size_t length;
    FILE *text = open_memstream(&options, &length);
    if (!text)
        return NULL;
    fputs("-w", text);
    /* -cl-fast-relaxed-math would also assume that there is no NaN or infinity. */
    if (source->fast_math)
        fputs(" -cl-unsafe-math-optimizations", text);
    else if (!source->as_written && device->can_round_division)
        fputs(" -cl-fp32-correctly-rounded-divide-sqrt", text);
    for (size_t i = 0; i < source->include_count; i++)
        fprintf(text, " -I %s", source->include_folders[i]);
    fclose(text);
    return options;
}

static bool add_log(const OpenclDevice *device, cl_program program, Error *error) {
    size_t size = 0;
    opencl_api.clGetProgramBuildInfo(program, device->handle, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log && opencl_api.clGetProgramBuildInfo(program, device->handle, CL_PROGRAM_BUILD_LOG, size,
                                                log, NULL) == CL_SUCCESS)
        error_set(error, error->kind, "%s\n%s", error->message, log);
    free(log);
    return false;
}

static bool compile(const OpenclDevice *device, const Build *source, cl_program program,
                    Error *error) {
    char *options = build_options(device, source);
    if (!options)
        return error_no_memory(error);
    bool built = OPENCL_CALL(clBuildProgram, program, 1, &device->handle, options, NULL, NULL);
    free(options);
    return built || add_log(device, program, error);
}

static bool read_limits(const OpenclDevice *device, Function *function, Error *error) {
    size_t threads;
    cl_ulong fixed_shared;
    if (!OPENCL_CALL(clGetKernelWorkGroupInfo, function->entry, device->handle,
                     CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL) ||
        !OPENCL_CALL(clGetKernelWorkGroupInfo, function->entry, device->handle,
                     CL_KERNEL_LOCAL_MEM_SIZE, sizeof fixed_shared, &fixed_shared, NULL))
        return false;
    uint64_t most = device->accelerator.hardware.max_shared;
    if (fixed_shared > most)
        return error_set(error, ERROR_USAGE,
                         "it needs %" PRIu64 " bytes of shared memory, and a block has %" PRIu64,
                         (uint64_t)fixed_shared, most);
    function->max_threads = (uint32_t)threads;
    function->max_dynamic_shared = most - fixed_shared;
    return true;
}

/* With its own cache off, PoCL unpacks every copy of a binary into one folder, which the first
 * program to be released deletes. The others then abort the process. */
static bool can_share_binaries(const OpenclDevice *device) {
    const char *own_cache = getenv("POCL_KERNEL_CACHE");
    return !device->is_pocl || !own_cache || *own_cache == '1';
}

bool opencl_identify(const OpenclDevice *device, const Build *source, CacheKey *key) {
    char *options = can_share_binaries(device) ? build_options(device, source) : NULL;
    if (!options)
        return false;
    const char *more_options = getenv("POCL_EXTRA_BUILD_FLAGS");
    cache_key_add_texts(key, (const char *[]){options, more_options, NULL});
    cache_key_add_processor(key);
    free(options);
    return true;
}

/* A program that was made from a binary has to be built too. */
static bool finish_function(const OpenclDevice *device, const Build *source, Function *function,
                            Error *error) {
    cl_int result;
    if (!compile(device, source, function->module, error))
        return false;
    function->entry = opencl_api.clCreateKernel(function->module, source->entry, &result);
    return opencl_succeeded(result, "clCreateKernel", error) &&
           read_limits(device, function, error);
}

/* PoCL packs files from its own cache, each as a name and a 32-bit length. If another process is
 * just then replacing the bitcode, that is packed as empty, and loading it aborts the process. */
static bool is_whole(const OpenclDevice *device, const char *bytes, size_t size) {
    static const char empty_bitcode[] = "/program.bc\0\0\0\0";
    return !device->is_pocl || !memmem(bytes, size, empty_bitcode, sizeof empty_bitcode - 1);
}

static void fetch_binary(const OpenclDevice *device, cl_program program, Binary *binary) {
    size_t size = 0;
    opencl_api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    binary->bytes = size ? malloc(size) : NULL;
    if (binary->bytes &&
        opencl_api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary->bytes,
                                    &binary->bytes, NULL) == CL_SUCCESS &&
        is_whole(device, binary->bytes, size))
        binary->size = size;
}

bool opencl_build(const OpenclDevice *device, const Build *source, Function *function,
                  Binary *binary, Error *error) {
    const char *text = source->text;
    cl_int result;
    function->module =
        opencl_api.clCreateProgramWithSource(device->context, 1, &text, NULL, &result);
    if (!opencl_succeeded(result, "clCreateProgramWithSource", error) ||
        !finish_function(device, source, function, error))
        return false;
    if (binary)
        fetch_binary(device, function->module, binary);
    return true;
}

bool opencl_load(const OpenclDevice *device, const Build *source, Binary binary, Function *function,
                 Error *error) {
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    cl_int result;
    function->module = opencl_api.clCreateProgramWithBinary(device->context, 1, &device->handle,
                                                            &binary.size, &bytes, NULL, &result);
    return opencl_succeeded(result, "clCreateProgramWithBinary", error) &&
           finish_function(device, source, function, error);
}

void opencl_unload(Function *function) {
    if (function->entry)
        opencl_api.clReleaseKernel(function->entry);
    opencl_api.clReleaseProgram(function->module);
}
