/* backend.h: the one function table behind which each kind of device lives.
 *
 * Devices belong to the process, and any thread may call into one at any time. The work of one
 * queue happens in the order of the calls. Nothing here touches Lua or exits. */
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
    uint32_t vector_bytes; /* cpu: of the instruction set in use */
    uint64_t total_memory, max_allocation, max_shared;
    uint64_t least_cleared; /* if not 0, an allocation of this size or more starts as zeros */
    uint32_t max_threads, max_block[3];
} Hardware;

/* An allocation: a host address on `cpu`, and the driver's handle elsewhere. */
typedef struct {
    void *handle;
    struct Usage *usage; /* the runtime's record of it, which a back end ignores */
} Memory;

/* The bytes that an object stands for. A shared object has only a size. An empty array has a size
 * of 0, and may have a NULL handle. */
typedef struct {
    Memory memory;
    uint64_t offset, size;
} Binding;

/* For a back end that has host_memory. */
static inline char *binding_address(Binding binding) {
    return (char *)binding.memory.handle + binding.offset;
}

/* A program's source, prepared for one main queue and the side queues beside it. */
typedef struct Program Program;

typedef struct {
    const IrKernel *kernel; /* outlives the program, as the rest does */
    /* Set when the device is to build this source as it was written, with no checks. */
    const SourceUnit *as_written;
    bool only_as_written; /* the kernel's IR has nothing but its signature */
    const IrModule *module;
} ProgramSource;

/* When the CPU runs a kernel as machine code: once that pays, never, or from the first launch. */
typedef enum { NATIVE_AUTO, NATIVE_NEVER, NATIVE_ALWAYS } NativeMode;

/* Asks whether the user wants running work stopped. Any thread may ask, at any time. */
typedef struct {
    bool (*is_due)(void *context); /* NULL for never */
    void *context;
} Interruption;

static inline bool interruption_is_due(Interruption interruption) {
    return interruption.is_due && interruption.is_due(interruption.context);
}

typedef struct {
    uint32_t grid[3], block[3]; /* none is 0; the grid's are below 2^31 */
    uint32_t rank;              /* how many axes the caller named, from 1 to 3 */
    /* When `clipped`, a thread runs only if its position in the whole grid is below `extent`.
     * Never set for a kernel that uses_block. */
    bool clipped;
    uint64_t extent[3];

    const IrScalar *scalars;
    const Binding *bindings;
    bool is_ahead;        /* the user asks for its build now; the two above may then be NULL */
    bool variables_shown; /* the caller can reach the module's variables, and change constants */

    uint32_t threads;          /* cpu: how many may work on it */
    bool static_schedule;      /* cpu */
    NativeMode native;         /* cpu */
    double timeout;            /* cpu: in seconds, or 0 */
    Interruption interruption; /* cpu */
    /* An absolute path, or NULL for no cache. It is valid only during the call. */
    const char *cache_folder;
    _Atomic uint64_t *built_bytes; /* or NULL; see launch_note_built */
} Launch;

/* How many threads run along an axis. */
static inline uint64_t launch_extent(const Launch *launch, int axis) {
    return launch->clipped ? launch->extent[axis]
                           : (uint64_t)launch->grid[axis] * launch->block[axis];
}

/* Tells the runtime of host memory that the program has taken for this launch, and will keep. */
static inline void launch_note_built(const Launch *launch, uint64_t bytes) {
    if (launch->built_bytes)
        *launch->built_bytes += bytes;
}

/* One of the calling Lua state's lines of work on a device. It holds the first fault and the
 * output of the launches made through it, so states never see each other's. A state has one main
 * queue for a device, and any number of side queues, which never make their caller wait for their
 * work. They all belong to one thread at a time. */
typedef struct Queue Queue;

/* A place in a queue: all the work that it had been given when the mark was made. */
typedef struct Mark Mark;

/* The time, by a device's own clock, at which a queue got to some place. It outlives the queue. */
typedef struct Stamp Stamp;

/* Of one queue, at a time. */
enum { MOST_MARKS = 4096 };

typedef enum {
    MARK_PENDING,
    MARK_REACHED,
    MARK_PRINTED, /* reached, and `wait` has output to write */
    MARK_FAILED,  /* reached, or never will be, and `wait` has the error */
} MarkState;

/* It counts in elements. The pitch is from one row to the next or, if transposed, one column. */
typedef struct {
    Memory memory;
    uint64_t offset;
    int64_t pitch;
    bool is_transposed;
} Matrix;

/* result = left * right, in f32 or f64. The result is not transposed, and overlaps neither. */
typedef struct {
    bool is_double;
    int rows, columns, inner;
    Matrix left, right, result;
    uint32_t threads;          /* cpu */
    double started, timeout;   /* cpu: in seconds, and the second may be 0 for none */
    Interruption interruption; /* cpu */
} MatrixProduct;

/* Rows of 32- or 64-bit keys in the host's memory, to be sorted with NaNs last. Given `order`, that
 * gets their positions from 1, with equal keys in their old order, and the keys are spoilt. */
typedef struct {
    Dtype dtype;
    void *keys;
    int64_t *order;
    size_t rows, length; /* neither is 0 */
    uint32_t threads;
    double timeout; /* as in Launch */
    Interruption interruption;
} SortRequest;

struct Backend {
    const char *name;

    /* Loads the driver on first use. Gives the devices, or returns false with the reason why there
     * are none. */
    bool (*list)(Hardware *const **devices, int *count, Error *error);

    /* Given a main queue, which must outlive it, this opens a side queue. Closing waits for the
     * queue's work, and forgets its fault. */
    Queue *(*open_queue)(Hardware *device, Queue *main, Error *error);
    void (*close_queue)(Queue *queue);

    /* `size` is not 0, and the contents are undefined. Fails with ERROR_MEMORY when the device is
     * full. Releasing is safe while the work of this queue still uses the memory. */
    bool (*allocate)(Queue *queue, uint64_t size, Memory *memory, Error *error);
    void (*release)(Queue *queue, Memory memory, uint64_t size);

    /* Sizes are not 0. When upload returns, `from` may be freed. Download waits, as `wait` does.
     * The two sides of a copy do not overlap. Fill repeats a pattern of 1, 2, 4 or 8 bytes.
     * A side queue takes only `copy`. */
    bool (*upload)(Queue *queue, Binding to, const void *from, Error *error);
    bool (*download)(Queue *queue, void *to, Binding from, Error *error);
    bool (*copy)(Queue *queue, Binding to, Binding from, Error *error);
    bool (*fill)(Queue *queue, Binding to, const void *pattern, size_t pattern_size, Error *error);

    /* A program may be built in several variants, each when a launch first needs it; `prepare`
     * builds the one for `launch` without running it. Destroying a program
     * is safe while its launches are on the main queue, and their faults and output are still
     * reported. */
    Program *(*create_program)(Queue *queue, const ProgramSource *source, Error *error);
    void (*destroy_program)(Program *program);
    bool (*prepare)(Program *program, const Launch *launch, Error *error);
    /* Optional: the most threads that a block of this program can have. */
    bool (*block_limit)(Program *program, const char *cache_folder, uint32_t *threads,
                        Error *error);

    /* A fault (ERROR_FAULT) comes from the launch or from the queue's next call that waits, once.
     */
    bool (*launch)(Queue *queue, Program *program, const Launch *launch, Error *error);
    bool (*wait)(Queue *queue, Error *error);

    /* A queue's marks are released in order, and before it is closed. Polling never blocks.
     * Awaiting returns once the mark is reached, or sooner where work can be cancelled. */
    Mark *(*mark)(Queue *queue, Error *error);
    MarkState (*poll)(Mark *mark);
    void (*await)(Mark *mark);
    void (*release_mark)(Mark *mark);
    /* Makes the queue's later work wait for a mark of the same device. */
    bool (*follow)(Queue *queue, Mark *mark, Error *error);
    /* Optional: stops the work that a side queue has been given so far. */
    void (*cancel)(Queue *queue);

    /* Without host_memory. The last two take the device's main queue. Measuring waits for both
     * stamps, and fails if the driver keeps no times. */
    Stamp *(*stamp)(Queue *queue, Error *error);
    bool (*seconds_between)(Queue *queue, Stamp *from, Stamp *to, double *seconds, Error *error);
    void (*release_stamp)(Queue *queue, Stamp *stamp);

    /* Without host_memory: host memory that the device can copy to and from by itself, and those
     * copies, which only queue the work. */
    void *(*pin)(Queue *queue, size_t size, Error *error);
    void (*unpin)(Queue *queue, void *pinned);
    bool (*send)(Queue *queue, Binding to, const void *pinned, Error *error);
    bool (*fetch)(Queue *queue, void *pinned, Binding from, Error *error);

    /* Whether the device's own BLAS can be opened, for `multiply` on this main queue. */
    bool (*has_blas)(Queue *queue);
    bool (*multiply)(Queue *queue, const MatrixProduct *product, Error *error);
    /* Optional, with host_memory. */
    bool (*sort)(const SortRequest *request, Error *error);

    /* Optional: a line for gpu.info() on how things stand now. */
    void (*describe)(char *text, size_t size);

    bool host_memory; /* handles are host addresses, and the main queue does its work at once */
};

extern const Backend cpu_backend, cuda_backend, opencl_backend;

#endif
