#include "runtime/geometry.h"

#include <inttypes.h>

enum { WARP = 32, TILE = 16, USUAL_BLOCK = 256 };

static const char axis_names[] = "xyz";

void config_set_shape(LaunchConfig *config, const Shape *shape) {
    config->shape = *shape;
    Extent *threads = &config->threads;
    *threads = (Extent){.rank = 1, .along = {1, 1, 1}};
    for (int i = 0; i < shape->rank; i++) {
        uint32_t axis = i < 2 ? (uint32_t)i : 2;
        threads->along[axis] *= (uint64_t)shape->lengths[shape->rank - 1 - i];
        threads->rank = axis + 1;
    }
}

bool config_ask_for_shape(const char *kernel, Error *error) {
    return error_set(error, ERROR_USAGE,
                     "cannot tell how many threads kernel '%s' needs, since %s: give a shape, as "
                     "in kernel:launch({ shape = ... }, ...)",
                     kernel, error->message);
}

static uint64_t blocks_to_cover(uint64_t threads, uint32_t block) {
    return threads <= block ? threads != 0 : (threads + block - 1) / block;
}

static uint32_t power_of_two_to_cover(uint64_t threads, uint32_t limit) {
    if (threads <= 1 || limit <= 1)
        return 1;
    uint32_t most = 1U << (31 - __builtin_clz(limit));
    return threads >= most ? most : 2U << (31 - __builtin_clz((uint32_t)threads - 1));
}

/* Powers of two keep the number of block shapes small, and devices specialise on each. */
static void choose_block(const GeometryRules *rules, const Extent *threads, uint32_t block[3]) {
    const uint32_t *max_block = rules->device->hardware->max_block;
    uint32_t limit = rules->block_limit < USUAL_BLOCK ? rules->block_limit : USUAL_BLOCK;
    uint32_t room = limit;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t length = threads->along[axis];
        uint32_t most = axis == 0 && rules->kernel->crosses ? TILE : max_block[axis];
        block[axis] = power_of_two_to_cover(length, room < most ? room : most);
        /* With many rows, idle threads at the end of each would add up. */
        while (threads->rank > 1 && block[axis] > WARP &&
               (-length & (block[axis] - 1)) > length / 8)
            block[axis] /= 2;
        /* Short rows are taken whole, so that a block's threads touch memory without gaps. */
        if ((uint32_t)axis + 1 < threads->rank && length && length < WARP && length < block[axis])
            block[axis] = (uint32_t)length;
        room = block[axis] > 1 ? room / block[axis] : room;
    }
    for (; block[0] * block[1] * block[2] < WARP && room > 1 && 2 * block[0] <= max_block[0];
         room /= 2)
        block[0] *= 2;
}

static bool take_block(const GeometryRules *rules, const Extent *given, uint32_t block[3],
                       Error *error) {
    const Device *device = rules->device;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t most = device->hardware->max_block[axis];
        if (given->along[axis] < 1 || given->along[axis] > most)
            return error_set(error, ERROR_USAGE,
                             "a block on %s has from 1 to %u threads along %c, not %" PRIu64,
                             device->id, most, axis_names[axis], given->along[axis]);
        block[axis] = (uint32_t)given->along[axis];
    }
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    if (threads > rules->block_limit)
        return error_set(error, ERROR_USAGE,
                         "a block of this kernel on %s has at most %u threads, not %" PRIu64,
                         device->id, rules->block_limit, threads);
    return true;
}

static bool take_required_block(const GeometryRules *rules, const Extent *given, uint32_t block[3],
                                Error *error) {
    const uint32_t *required = rules->kernel->signature.required_block;
    for (int axis = 0; given->rank && axis < 3; axis++)
        if (given->along[axis] != required[axis])
            return error_set(error, ERROR_USAGE,
                             "its reqd_work_group_size needs a block of {%u, %u, %u}", required[0],
                             required[1], required[2]);
    return take_block(rules, &(Extent){3, {required[0], required[1], required[2]}}, block, error);
}

static bool plan_block(const GeometryRules *rules, const LaunchConfig *config, uint32_t block[3],
                       Error *error) {
    if (rules->kernel->signature.required_block[0])
        return take_required_block(rules, &config->block, block, error);
    if (config->block.rank)
        return take_block(rules, &config->block, block, error);
    if (rules->kernel->uses_block)
        return error_set(error, ERROR_USAGE,
                         "it uses shared memory or barriers, so it needs a block, as in "
                         "kernel:launch({ shape = n, block = 256 }, ...)");
    if (config->grid.rank)
        return error_set(error, ERROR_USAGE,
                         "a grid needs a block too; or give a shape, for one thread per element");
    choose_block(rules, &config->threads, block);
    return true;
}

static uint32_t largest_divisor(uint64_t number, uint32_t limit) {
    uint32_t divisor = number && number < limit ? (uint32_t)number : limit;
    while (number % divisor != 0)
        divisor--;
    return divisor;
}

/* Makes exactly the threads that were asked for run, whatever the block. */
static void fit_to_threads(const GeometryRules *rules, const Extent *threads, Launch *launch) {
    bool block_is_free = !rules->kernel->signature.required_block[0];
    for (int axis = 0; axis < 3; axis++) {
        uint64_t length = threads->along[axis];
        if (rules->needs_exact_grid[axis] && block_is_free)
            launch->block[axis] = largest_divisor(length, launch->block[axis]);
        launch->extent[axis] = length;
        launch->clipped |=
            blocks_to_cover(length, launch->block[axis]) * launch->block[axis] != length;
    }
}

bool geometry_plan(const GeometryRules *rules, const LaunchConfig *config, Launch *launch,
                   Error *error) {
    if (!plan_block(rules, config, launch->block, error))
        return false;
    const Extent *asked = config->grid.rank ? &config->grid : &config->threads;
    launch->rank = asked->rank > config->block.rank ? asked->rank : config->block.rank;
    launch->clipped = false;
    if (!config->grid.rank && !rules->kernel->uses_block)
        fit_to_threads(rules, asked, launch);
    for (int axis = 0; axis < 3; axis++) {
        uint64_t blocks = config->grid.rank
                              ? asked->along[axis]
                              : blocks_to_cover(asked->along[axis], launch->block[axis]);
        if (blocks > INT32_MAX)
            return error_set(error, ERROR_USAGE,
                             "a grid has at most %d blocks along %c, and this one needs %" PRIu64,
                             INT32_MAX, axis_names[axis], blocks);
        launch->grid[axis] = (uint32_t)blocks;
    }
    return true;
}
