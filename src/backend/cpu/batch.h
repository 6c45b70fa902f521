/* batch.h: how a launch's threads are cut into batches, whose threads run together as SIMD lanes.
 *
 * A batch is a box in the grid of all threads, with x running fastest through its lanes. It is
 * exactly one block when the kernel's threads cooperate, or it is sanitized. Otherwise blocks mean
 * nothing, and it takes in as many as make a long row. */
#ifndef LUAGPU_BACKEND_CPU_BATCH_H
#define LUAGPU_BACKEND_CPU_BATCH_H

#include "backend/backend.h"

enum { MAX_LANES = IR_MAX_BLOCK_THREADS };

/* What a kernel's code says about how to run it. */
typedef struct {
    bool uses_block;
    bool has_loops;
    bool joins_rows; /* it may mean a block's rows to form warps */
    bool is_in_step; /* it does not use its block, but a warp's threads may meet in memory */
    bool waits;      /* a thread may spin until another changes memory, so they must take turns */
    bool prefers_y;  /* it is threads along y that use neighbouring elements */
    bool transposes; /* it is those along x for some accesses, and along y for others */
    uint64_t private_bytes;
} KernelTraits;

KernelTraits kernel_traits(Arena *scratch, const IrKernel *kernel);

typedef enum {
    WARPS_IGNORED,
    WARPS_ALIGNED,   /* each lies within an aligned IR_WARP_SIZE lanes */
    WARPS_SCATTERED, /* each lies within a batch */
    WARPS_IN_TURNS,  /* a batch is one thread */
} WarpLayout;

/* What a compiled variant of a kernel assumes. It has no padding, so memcmp compares two. */
typedef struct {
    uint32_t block[3];
    uint32_t size[3];       /* along each axis, a multiple or a divisor of the block's size */
    uint32_t is_small_grid; /* every thread's position in the grid is below SMALL_GRID */
    uint32_t is_large;      /* the launch has enough threads to repay more work on its code */
    uint32_t is_exchanged;  /* x and y have changed places, in the launch and in all of the above */
    WarpLayout warps;
} BatchShape;

enum { SMALL_GRID = 1 << 30 };

BatchShape batch_shape(const KernelTraits *traits, const Launch *launch, bool is_exchanged);

void find_preferred_axis(const IrKernel *kernel, KernelTraits *traits);
void exchange_kernel_axes(IrKernel *kernel);

#define EXCHANGE_AXES(sizes)              \
    do {                                  \
        __auto_type along_x = (sizes)[0]; \
        (sizes)[0] = (sizes)[1];          \
        (sizes)[1] = along_x;             \
    } while (0)

static inline uint32_t batch_lanes(const BatchShape *shape) {
    return shape->size[0] * shape->size[1] * shape->size[2];
}

#endif
