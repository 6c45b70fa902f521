/* geometry.h: from the shape, grid and block that a caller asks for to those that a device runs. */
#ifndef LUAGPU_RUNTIME_GEOMETRY_H
#define LUAGPU_RUNTIME_GEOMETRY_H

#include "runtime/array.h"

/* Lengths along x, y and z, of which the caller named the first `rank`; the others are 1. A rank
 * of 0 means that it was not given. */
typedef struct {
    uint32_t rank;
    uint64_t along[3];
} Extent;

/* A launch needs `threads` or `grid`, and not both. */
typedef struct {
    Extent threads, grid, block;
    uint64_t shared;       /* bytes for `extern __shared__` */
    Shape shape;           /* what config_set_shape was given */
    double timeout;        /* 0 for the setting's */
    bool is_ahead;         /* it only builds, and what the rest leaves out is taken to be typical */
    Stream *const *stream; /* if given; by the time of the launch it may hold NULL, for closed */
} LaunchConfig;

/* One thread for each element: the last axis along x, the next along y, and the rest along z. */
void config_set_shape(LaunchConfig *config, const Shape *shape);

static inline bool config_says_how_many(const LaunchConfig *config) {
    return config->threads.rank || config->grid.rank;
}

/* Turns the reason in `error` why a kernel's shape cannot be worked out into advice. Returns false.
 */
bool config_ask_for_shape(const char *kernel, Error *error);

/* What limits the geometry of one kernel on one device. */
typedef struct {
    const IrKernel *kernel;
    const Device *device;
    uint32_t block_limit; /* threads */
    /* Along such an axis the kernel would notice a grid that was rounded up. */
    bool needs_exact_grid[3];
} GeometryRules;

/* Fills the launch's grid, block, rank, clipped and extent. An empty launch gets a grid with a 0.
 */
bool geometry_plan(const GeometryRules *rules, const LaunchConfig *config, Launch *launch,
                   Error *error);

#endif
