#include "backend/opencl/api.h"

#include "base/library.h"

OpenclApi opencl_api;

#define AS_SYMBOL(name) {#name, offsetof(OpenclApi, name)},
static const LibrarySymbol symbols[] = {OPENCL_FUNCTIONS(AS_SYMBOL)};

bool opencl_api_load(Error *error) {
    static const char *const names[] = {"libOpenCL.so.1"};
    Library library;
    if (!library_open(&library, names, COUNT_OF(names), error))
        return error_set(error, ERROR_MISSING, "no OpenCL loader was found (%s)", error->message);
    return library_bind(&library, symbols, COUNT_OF(symbols), &opencl_api, error);
}

#define KNOWN(code, kind) \
    { #code, code, kind }

static const struct {
    const char *name;
    cl_int code;
    ErrorKind kind;
} known_errors[] = {
    KNOWN(CL_MEM_OBJECT_ALLOCATION_FAILURE, ERROR_MEMORY),
    KNOWN(CL_OUT_OF_HOST_MEMORY, ERROR_MEMORY),
    KNOWN(CL_INVALID_BUFFER_SIZE, ERROR_MEMORY),
    KNOWN(CL_BUILD_PROGRAM_FAILURE, ERROR_SOURCE),
    KNOWN(CL_INVALID_BUILD_OPTIONS, ERROR_SOURCE),
    KNOWN(CL_INVALID_KERNEL_NAME, ERROR_SOURCE),
    KNOWN(CL_OUT_OF_RESOURCES, ERROR_DRIVER),
    KNOWN(CL_DEVICE_NOT_AVAILABLE, ERROR_DRIVER),
    KNOWN(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ERROR_DRIVER),
    KNOWN(CL_INVALID_VALUE, ERROR_DRIVER),
    KNOWN(CL_INVALID_COMMAND_QUEUE, ERROR_DRIVER),
    KNOWN(CL_INVALID_ARG_SIZE, ERROR_DRIVER),
    KNOWN(CL_INVALID_KERNEL_ARGS, ERROR_DRIVER),
    KNOWN(CL_INVALID_WORK_GROUP_SIZE, ERROR_DRIVER),
    KNOWN(CL_INVALID_WORK_ITEM_SIZE, ERROR_DRIVER),
    KNOWN(CL_INVALID_GLOBAL_WORK_SIZE, ERROR_DRIVER),
};

bool opencl_succeeded(cl_int result, const char *call, Error *error) {
    if (result == CL_SUCCESS)
        return true;
    for (size_t i = 0; i < COUNT_OF(known_errors); i++)
        if (known_errors[i].code == result)
            return error_set(error, known_errors[i].kind, "%s failed with %s (%d)", call,
                             known_errors[i].name, result);
    return error_set(error, ERROR_DRIVER, "%s failed with OpenCL error %d", call, result);
}
