/* Stands in for libcublas: the calls that gpu.matmul makes, done on the host as cuBLAS documents
 * them. It says on stdout what it was asked. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    void *stream;
} Handle;

static void copy(const Handle *handle, const char *name, const void *to, const void *from,
                 size_t size) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start)(const void *, const void *, size_t, void *) = dlsym(driver, name);
    int (*finish)(void *) = dlsym(driver, "cuStreamSynchronize");
    if (start(to, from, size, handle->stream) || finish(handle->stream))
        abort();
}

static float *fetch(const Handle *handle, const float *matrix, int rows, int columns, int pitch) {
    size_t size = ((size_t)(columns - 1) * pitch + rows) * sizeof(float);
    float *elements = calloc(1, size);
    if (pitch < rows)
        abort();
    copy(handle, "cuMemcpyDtoHAsync_v2", elements, matrix, size);
    return elements;
}

int cublasCreate_v2(Handle **handle) {
    *handle = calloc(1, sizeof **handle);
    return 0;
}

int cublasDestroy_v2(Handle *handle) {
    free(handle);
    return 0;
}

int cublasSetStream_v2(Handle *handle, void *stream) {
    handle->stream = stream;
    return 0;
}

int cublasSgemm_v2(Handle *handle, int turns_a, int turns_b, int m, int n, int k,
                   const float *alpha, const float *device_a, int lda, const float *device_b,
                   int ldb, const float *beta, float *device_c, int ldc) {
    printf("sgemm %d %d\n", turns_a, turns_b);
    float *a = fetch(handle, device_a, turns_a ? k : m, turns_a ? m : k, lda);
    float *b = fetch(handle, device_b, turns_b ? n : k, turns_b ? k : n, ldb);
    float *c = fetch(handle, device_c, m, n, ldc);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            float sum = 0;
            for (int l = 0; l < k; l++)
                sum +=
                    a[turns_a ? l + i * lda : i + l * lda] * b[turns_b ? j + l * ldb : l + j * ldb];
            c[i + j * ldc] = *alpha * sum + (*beta ? *beta * c[i + j * ldc] : 0);
        }
    copy(handle, "cuMemcpyHtoDAsync_v2", device_c, c, ((size_t)(n - 1) * ldc + m) * sizeof(float));
    free(a), free(b), free(c);
    return 0;
}

int cublasDgemm_v2(void) {
    enum { NOT_SUPPORTED = 15 };
    return NOT_SUPPORTED;
}
