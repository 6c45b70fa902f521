/* driver.h: the little that CUDA and OpenCL each do in their own way. All that they share is built
 * on this, in the rest of this folder. */
#ifndef LUAGPU_BACKEND_OFFLOAD_DRIVER_H
#define LUAGPU_BACKEND_OFFLOAD_DRIVER_H

#include "backend/backend.h"
#include "backend/cache.h"
#include "emit/emit.h"

typedef struct Driver Driver;

/* A driver's own record of a device starts with this. */
typedef struct {
    Hardware hardware;
    const Driver *driver;
    EmitTarget target;
    uint32_t max_grid[3];
    /* How many threads a block can have is known only once its kernel is built. */
    bool limits_each_kernel;
    /* The driver compiles again, on threads of its own, when it meets a new shape of launch. */
    bool compiles_when_run;
    /* Asking the driver for a program's binary costs about as much as building it did. */
    bool compiles_for_binary;
    /* When not 0, the private arrays of a whole block share a stack of about this size. */
    uint64_t block_stack;
    unsigned generation; /* see host_generation */
} Accelerator;

/* The driver's line of work, in order. */
typedef struct Stream Stream;

typedef struct {
    const char *text, *entry;
    bool as_written; /* so the compiler keeps its own defaults */
    bool fast_math;
    const char *const *include_folders;
    size_t include_count;
} Build;

/* A built kernel, in a form that its driver can load in another process. */
typedef struct {
    char *bytes;
    size_t size;
} Binary;

typedef struct {
    void *module, *entry;
    uint32_t max_threads;
    uint64_t max_dynamic_shared;
} Function;

typedef struct {
    uint32_t grid[3], block[3], rank;
    uint64_t dynamic_shared;
    size_t parameter_count;
    void **values; /* NULL for a __local pointer, whose size is that of its memory */
    size_t *sizes;
} Dispatch;

/* Memory calls are as in Backend, but know nothing of faults. */
struct Driver {
    Stream *(*open)(Accelerator *device, Error *error);
    void (*close)(Stream *stream);

    bool (*allocate)(Stream *stream, uint64_t size, Memory *memory, Error *error);
    void (*release)(Stream *stream, Memory memory);
    void *(*pin)(Stream *stream, size_t size, Error *error);
    void (*unpin)(Stream *stream, void *pinned);
    /* One that does not wait needs pinned memory. */
    bool (*upload)(Stream *stream, Binding to, const void *from, bool waits, Error *error);
    bool (*download)(Stream *stream, void *to, Binding from, bool waits, Error *error);
    bool (*copy)(Stream *stream, Binding to, Binding from, Error *error);
    bool (*fill)(Stream *stream, Binding to, const void *pattern, size_t size, Error *error);
    bool (*finish)(Stream *stream, Error *error);

    /* An event is the driver's mark. Querying sets `is_reached`, after waiting if it `waits`. */
    void *(*record)(Stream *stream, bool is_timed, Error *error);
    bool (*query)(Stream *stream, void *event, bool waits, bool *is_reached, Error *error);
    bool (*follow)(Stream *stream, void *event, Error *error);
    void (*forget)(Stream *stream, void *event);
    /* Both are timed, and have been reached. */
    bool (*elapsed)(Stream *stream, void *from, void *to, double *seconds, Error *error);

    bool (*has_blas)(Stream *stream);
    bool (*multiply)(Stream *stream, const MatrixProduct *product, Error *error);

    /* Adds its compiler and the options that it would give it. False if it cannot. */
    bool (*identify)(Stream *stream, const Build *build, CacheKey *key);
    /* Building fails with ERROR_SOURCE when the compiler refuses the text. Given an empty `binary`,
     * it fills that if it can, for the caller to free. Once either call has set function->module,
     * the function must be unloaded even after a failure. */
    bool (*build)(Stream *stream, const Build *build, Function *function, Binary *binary,
                  Error *error);
    bool (*load)(Stream *stream, const Build *build, Binary binary, Function *function,
                 Error *error);
    void (*unload)(Stream *stream, Function *function);
    bool (*run)(Stream *stream, Function *function, const Dispatch *dispatch, Error *error);
};

#endif
