#include "backend/cpu/batch.h"

#include "ir/passes.h"
#include "ir/warps.h"

enum {
    /* Enough to make dispatch cheap, while a typical kernel's registers stay in the L1 cache. */
    USUAL_LANES = 512,
    FEWEST_LANES = 64,
    TILE_WIDTH = 16, /* so that both a row and a column fill whole cache lines */
    BATCHES_PER_THREAD = 4,
    MANY_THREADS = 1 << 15,
    MANY_LIGHT = 1 << 18,
    MANY_LOOPING = 1 << 11,
    PRIVATE_BYTES_PER_BATCH = 256 << 10,
};

/* A volatile access, or the numbering of a block's threads through its rows. */
static bool joins_rows(const IrInstr *instr) {
    for (int side = 0; (instr->op == IR_MUL || instr->op == IR_SHL) && side < 2; side++)
        if (instr->args[side]->op == IR_THREAD_ID && instr->args[side]->axis)
            return true;
    return ir_op_has(instr->op, IR_ACCESS) && instr->access.is_volatile;
}

KernelTraits kernel_traits(Arena *scratch, const IrKernel *kernel) {
    KernelTraits traits = {.uses_block = kernel->uses_block || kernel->sanitized};
    IR_WALK (instr, &kernel->body) {
        traits.has_loops |= instr->op == IR_LOOP;
        traits.joins_rows |= joins_rows(instr);
    }
    traits.waits = traits.has_loops && ir_find_waiting_loops(scratch, kernel);
    traits.is_in_step = !traits.uses_block && ir_relies_on_step(scratch, kernel);
    if (!traits.uses_block && !traits.waits)
        find_preferred_axis(kernel, &traits);
    LIST_EACH (object, &kernel->objects)
        if ((*object)->space == IR_SPACE_PRIVATE && (*object)->alignment)
            traits.private_bytes += (*object)->size;
    return traits;
}

/* Smaller batches give every core its share of a launch that has few threads with much to do. */
static uint32_t lanes_wanted(const KernelTraits *traits, const Launch *launch, double threads) {
    double sharers = traits->has_loops && launch->threads > 1 ? launch->threads : 0;
    bool is_light = !traits->has_loops;
    uint32_t lanes =
        is_light && (threads >= MANY_LIGHT || threads <= MAX_LANES) ? MAX_LANES : USUAL_LANES;
    while (lanes > FEWEST_LANES && (threads < sharers * BATCHES_PER_THREAD * lanes ||
                                    traits->private_bytes * lanes > PRIVATE_BYTES_PER_BATCH))
        lanes /= 2;
    return lanes;
}

/* In a block of short rows that is more than a warp, plain accesses between rows are races. */
static WarpLayout warp_layout(const KernelTraits *traits, const Launch *launch, bool is_exchanged) {
    if (launch->clipped || (!traits->uses_block && !traits->is_in_step))
        return WARPS_IGNORED;
    if (traits->waits)
        return WARPS_IN_TURNS;
    uint32_t width = launch->block[is_exchanged];
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    bool has_whole_rows = width == threads && IR_WARP_SIZE % width == 0;
    if (traits->uses_block || (!is_exchanged && (width % IR_WARP_SIZE == 0 || has_whole_rows)))
        return WARPS_ALIGNED;
    return threads <= IR_WARP_SIZE || width >= IR_WARP_SIZE || traits->joins_rows ? WARPS_SCATTERED
                                                                                  : WARPS_IGNORED;
}

static uint32_t size_along(uint32_t block, uint64_t extent, uint32_t room, uint32_t unit) {
    uint32_t size = block;
    while (size % (2 * unit) == 0 && (size > room || size / 2 >= extent))
        size /= 2;
    if (size == block)
        while (2 * size <= room && size < extent)
            size *= 2;
    return size;
}

static void size_free_batch(BatchShape *shape, const KernelTraits *traits, const Launch *launch,
                            uint32_t room) {
    bool keeps_blocks = shape->warps == WARPS_SCATTERED;
    if (keeps_blocks)
        room /= launch->block[1] * launch->block[2];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t block = launch->block[axis], unit = keeps_blocks ? block : 1, most = room;
        if (!axis && traits->transposes && launch_extent(launch, 1) >= TILE_WIDTH)
            most = room < TILE_WIDTH ? room : TILE_WIDTH;
        if (!axis && shape->warps == WARPS_ALIGNED)
            unit = IR_WARP_SIZE;
        uint32_t size = size_along(block, launch_extent(launch, axis), most, unit);
        if (axis > 0 && size > room)
            size = unit;
        if (size > 1)
            room = size < room ? room / size : 1;
        shape->size[axis] = size;
    }
}

BatchShape batch_shape(const KernelTraits *traits, const Launch *launch, bool is_exchanged) {
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)launch_extent(launch, axis);
    BatchShape shape = {.is_small_grid = true,
                        .is_large = threads >= (traits->has_loops ? MANY_LOOPING : MANY_THREADS),
                        .is_exchanged = is_exchanged,
                        .warps = warp_layout(traits, launch, is_exchanged)};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t block = launch->block[axis];
        shape.block[axis] = block;
        shape.size[axis] = traits->waits ? 1 : block;
        shape.is_small_grid &= (uint64_t)launch->grid[axis] * block <= SMALL_GRID - MAX_LANES;
    }
    if (!traits->waits && !traits->uses_block)
        size_free_batch(&shape, traits, launch, lanes_wanted(traits, launch, threads));
    return shape;
}
