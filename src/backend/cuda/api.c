#include "backend/cuda/api.h"

#include "base/library.h"

CudaApi cuda_api;

#define AS_SYMBOL(name, version, ...) {#name version, offsetof(CudaApi, name)},
static const LibrarySymbol symbols[] = {CUDA_FUNCTIONS(AS_SYMBOL)};

bool cuda_api_load(Error *error) {
    static const char *const names[] = {"libcuda.so.1"};
    Library library;
    if (!library_open(&library, names, COUNT_OF(names), error))
        return error_set(error, ERROR_MISSING, "no NVIDIA driver was found (%s)", error->message);
    const char *timer = "cuEventElapsedTime_v2";
    LibrarySymbol elapsed = {library_find(&library, timer) ? timer : "cuEventElapsedTime",
                             offsetof(CudaApi, cuEventElapsedTime)};
    return library_bind(&library, symbols, COUNT_OF(symbols), &cuda_api, error) &&
           library_bind(&library, &elapsed, 1, &cuda_api, error);
}

bool cuda_succeeded(CudaResult result, const char *call, Error *error) {
    if (result == 0)
        return true;
    if (result == CUDA_STUB_LIBRARY)
        return error_set(
            error, ERROR_MISSING,
            "the libcuda.so.1 that was found is the CUDA toolkit's stub, not a driver");
    const char *name = NULL, *text = NULL;
    cuda_api.cuGetErrorName(result, &name);
    cuda_api.cuGetErrorString(result, &text);
    ErrorKind kind = result == CUDA_OUT_OF_MEMORY ? ERROR_MEMORY
                     : result == CUDA_NO_DEVICE   ? ERROR_MISSING
                     : result == CUDA_INVALID_PTX ? ERROR_SOURCE
                                                  : ERROR_DRIVER;
    return error_set(error, kind, "%s failed with %s (%d): %s", call, name ? name : "an error",
                     result, text ? text : "the driver does not say what that is");
}

bool cuda_is_sticky(CudaResult result) {
    /* From cuda.h: a contained error; a bad address; a timeout; an assert; the hardware's other
     * exceptions; leaked tensor memory; an MPS client that was ended; another device's error. */
    return result == 226 || result == 700 || result == 702 || result == 710 ||
           (result >= 714 && result <= 719) || result == 721 || result == 810 || result == 911;
}
