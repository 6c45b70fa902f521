/* backend.h: the one function table behind which each kind of device lives.
 *
 * Devices belong to the process, and any thread may call into one at any time. Work on a device
 * happens in the order of the calls. Nothing here touches Lua or exits. */
#ifndef LUAGPU_BACKEND_BACKEND_H
#define LUAGPU_BACKEND_BACKEND_H

#include "ir/ir.h"

typedef struct Backend Backend;

/* A back end's own record of a device starts with this. It lives as long as the process. */
typedef struct {
    const Backend *backend;
    int index; /* among its back end's devices */
    char name[128];
    char details[256]; /* versions and the like, for gpu.info() */
    bool is_gpu;
    bool rounds_correctly; /* float division and sqrt do, and denormals are kept */
    uint32_t compute_units;
    uint64_t total_memory, max_allocation, max_shared;
    uint32_t max_threads, max_block[3];
} Hardware;

/* An allocation: a host address on `cpu`, and the driver's handle elsewhere. */
typedef struct {
    void *handle;
} Memory;

/* The bytes that an object stands for. A shared object has only a size. An empty array has a size
 * of 0, and may have a NULL handle. */
typedef struct {
    Memory memory;
    uint64_t offset, size;
} Binding;

/* A program's source, prepared for one device. It belongs to one thread at a time. */
typedef struct Program Program;

typedef struct {
    const IrKernel *kernel; /* outlives the program, as the rest does */
    /* Set when the device is to build this source as it was written, with no checks. */
    const SourceUnit *as_written;
    const IrModule *module;
} ProgramSource;

/* When the CPU runs a kernel as machine code: once that pays, never, or from the first launch. */
typedef enum { NATIVE_AUTO, NATIVE_NEVER, NATIVE_ALWAYS } NativeMode;

typedef struct {
    uint32_t grid[3], block[3]; /* none is 0; the grid's are below 2^31 */
    uint32_t rank;              /* how many axes the caller named, from 1 to 3 */
    /* When `clipped`, a thread runs only if its position in the whole grid is below `extent`.
     * Never set for a kernel that uses_block. */
    bool clipped;
    uint64_t extent[3];

    const IrScalar *scalars;
    const Binding *bindings;
    bool variables_shown; /* the caller can reach the module's variables, and change constants */

    uint32_t threads;     /* cpu: how many may work on it */
    bool static_schedule; /* cpu */
    NativeMode native;    /* cpu */
    /* An absolute path, or NULL for no cache. It is valid only during the call. */
    const char *cache_folder;
} Launch;

/* One of the calling Lua state's lines of work on a device. It holds the first fault and the
 * output of the launches made through it, so states never see each other's. It belongs to one
 * thread at a time. */
typedef struct Queue Queue;

struct Backend {
    const char *name;

    /* Loads the driver on first use. Gives the devices, or returns false with the reason why there
     * are none. */
    bool (*list)(Hardware *const **devices, int *count, Error *error);

    /* Closing waits for the queue's work, and forgets its fault. */
    Queue *(*open_queue)(Hardware *device, Error *error);
    void (*close_queue)(Queue *queue);

    /* `size` is not 0, and the contents are undefined. Fails with ERROR_MEMORY when the device is
     * full. Releasing is safe while queued work still uses the memory. */
    bool (*allocate)(Queue *queue, uint64_t size, Memory *memory, Error *error);
    void (*release)(Queue *queue, Memory memory, uint64_t size);

    /* Sizes are not 0. When upload returns, `from` may be freed. Download waits, as `wait` does.
     * The two sides of a copy do not overlap. Fill repeats a pattern of 1, 2, 4 or 8 bytes. */
    bool (*upload)(Queue *queue, Binding to, const void *from, Error *error);
    bool (*download)(Queue *queue, void *to, Binding from, Error *error);
    bool (*copy)(Queue *queue, Binding to, Binding from, Error *error);
    bool (*fill)(Queue *queue, Binding to, const void *pattern, size_t pattern_size, Error *error);

    /* A program may be built in several variants, each when a launch first needs it; `prepare`
     * builds the one for `launch` ahead, and ignores its scalars and bindings. Destroying a program
     * is safe while its launches are queued, and their faults and output are still reported. */
    Program *(*create_program)(Queue *queue, const ProgramSource *source, Error *error);
    void (*destroy_program)(Program *program);
    bool (*prepare)(Program *program, const Launch *launch, Error *error);
    /* Optional: the most threads that a block of this program can have. */
    bool (*block_limit)(Program *program, const char *cache_folder, uint32_t *threads,
                        Error *error);

    /* Runs on the queue that the program was made for, which outlives it. A fault (ERROR_FAULT)
     * comes from the launch or from the next call that waits, once. */
    bool (*launch)(Program *program, const Launch *launch, Error *error);
    bool (*wait)(Queue *queue, Error *error);

    /* Optional: a line for gpu.info() on how things stand now. */
    void (*describe)(char *text, size_t size);

    bool host_memory; /* handles are host addresses, and every call is done when it returns */
};

extern const Backend cpu_backend, cuda_backend, opencl_backend;

#endif
