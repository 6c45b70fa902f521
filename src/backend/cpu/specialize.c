#include "backend/cpu/specialize.h"

#include "ir/build.h"
#include "ir/passes.h"
#include "ir/warps.h"

static IrInstr *lane(IrBuilder *b, const BatchShape *shape) {
    uint32_t lanes = batch_lanes(shape);
    return lanes == 1 ? ir_i32(b, 0) : ir_position(b, IR_LANE, lanes);
}

/* Lets the passes prove what follows from the block's size, while ids still mean what they say. */
static void fix_block(IrKernel *kernel, const BatchShape *shape) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    for (uint32_t axis = 0; axis < 3; axis++) {
        ir_replace(ir_position(&b, IR_BLOCK_DIM, axis), ir_i32(&b, shape->block[axis]));
        kernel->max_block[axis] = shape->block[axis];
        if (shape->is_small_grid && kernel->max_grid[axis] > SMALL_GRID / shape->block[axis])
            kernel->max_grid[axis] = SMALL_GRID / shape->block[axis];
    }
    ir_tidy(kernel);
}

/* The id of a lane's thread or block, from that of the batch's first lane. */
static IrInstr *id_in_batch(IrBuilder *b, const BatchShape *shape, IrInstr *first) {
    uint32_t axis = first->axis, size = shape->size[axis], block = shape->block[axis];
    bool is_block = first->op == IR_BLOCK_ID;
    if (size == 1 || (is_block && size <= block))
        return first;
    IrInstr *position = lane(b, shape);
    for (uint32_t faster = 0; faster < axis; faster++)
        position = ir_op2(b, IR_UDIV, position, ir_i32(b, shape->size[faster]));
    position = ir_op2(b, IR_UREM, position, ir_i32(b, size));
    if (is_block)
        return ir_op2(b, IR_ADD, first, ir_op2(b, IR_UDIV, position, ir_i32(b, block)));
    return size < block ? ir_op2(b, IR_ADD, first, position)
                        : ir_op2(b, IR_UREM, position, ir_i32(b, block));
}

static void place_lanes(IrKernel *kernel, const BatchShape *shape) {
    IrInstr *start = kernel->body.first, *ids[2][3] = {{0}};
    IrBuilder b = {kernel, &kernel->body, start, kernel->place};
    for (IrInstr *instr = start; instr; instr = ir_walk_next(instr, &kernel->body)) {
        for (uint32_t i = 0; i < instr->arg_count; i++) {
            IrInstr *arg = instr->args[i];
            if (arg->op != IR_THREAD_ID && arg->op != IR_BLOCK_ID)
                continue;
            IrInstr **id = &ids[arg->op == IR_BLOCK_ID][arg->axis];
            if (!*id)
                *id = id_in_batch(&b, shape, arg);
            instr->args[i] = *id;
        }
    }
}

static void check_private_access(IrBuilder *b, const IrInstr *instr) {
    const IrAccess *access = &instr->access;
    IrInstr *written = arena_copy(b->kernel->arena, instr, sizeof *instr);
    written->access.object = arena_copy(b->kernel->arena, access->object, sizeof(IrObject));
    IrInstr *index = instr->args[0];
    uint64_t limit = ir_index_limit(access, access->object->size);
    IrInstr *inside = ir_op2(b, IR_ULT, index, ir_int(b, index->type, (int64_t)limit));
    ir_emit(b, IR_CHECK, IR_VOID, 2, (IrInstr *[]){inside, index})->check =
        (IrCheck){.kind = IR_FAULT_BOUNDS, .access = written};
}

/* Lanes take turns by the object's widest element, so that when all use one index, the access is
 * to one contiguous stretch. */
static void interleave_access(IrBuilder *b, IrInstr *instr, const BatchShape *shape) {
    IrAccess *access = &instr->access;
    int64_t per_turn = access->object->alignment / (int64_t)dtype_info[access->dtype].size;
    IrInstr *index = instr->args[0];
    if (index->type == IR_I64)
        index = ir_op1(b, IR_WRAP, index);
    index = ir_op2(b, IR_MUL, index, ir_i32(b, access->scale));
    index = ir_op2(b, IR_ADD, index, ir_i32(b, access->displacement));

    IrInstr *turn = ir_op2(b, IR_AND, index, ir_i32(b, -per_turn));
    IrInstr *within = ir_op2(b, IR_AND, index, ir_i32(b, per_turn - 1));
    turn = ir_op2(b, IR_ADD, ir_op2(b, IR_MUL, turn, ir_i32(b, batch_lanes(shape))), within);
    instr->args[0] =
        ir_op2(b, IR_ADD, turn, ir_op2(b, IR_MUL, lane(b, shape), ir_i32(b, per_turn)));
    access->scale = 1;
    access->displacement = 0;
}

static void interleave_private_objects(IrKernel *kernel, const BatchShape *shape) {
    IR_WALK (instr, &kernel->body) {
        if (!ir_op_has(instr->op, IR_ACCESS) || instr->access.object->space != IR_SPACE_PRIVATE)
            continue;
        IrBuilder b = ir_builder_before(kernel, instr);
        if (!instr->access.in_bounds)
            check_private_access(&b, instr);
        interleave_access(&b, instr, shape);
    }
    LIST_EACH (entry, &kernel->objects) {
        IrObject *object = *entry;
        if (object->space == IR_SPACE_PRIVATE && object->alignment)
            object->size = round_up(object->size, object->alignment) * batch_lanes(shape);
    }
}

IrKernel *specialize(Arena *arena, const IrKernel *kernel, const BatchShape *shape,
                     const Sizes *sizes, const SizeSet *fixed) {
    IrKernel *copy = ir_kernel_clone(arena, kernel);
    /* Syncs hide races from the sanitizer, and a whole block runs in step anyway. */
    if (copy->sanitized ? shape->warps == WARPS_IN_TURNS : shape->warps != WARPS_IGNORED)
        ir_keep_warps_in_step(copy);
    if (shape->is_exchanged)
        exchange_kernel_axes(copy);
    copy->converges_warps = shape->warps == WARPS_IN_TURNS;
    sizes_fix(copy, sizes, fixed);
    speed_up_float_remainders(copy);
    fix_block(copy, shape);
    if (shape->is_large)
        ir_run_pass(copy, reshape_loops);
    if (copy->uses_block || copy->converges_warps)
        ir_converge_barriers(copy, true);
    place_lanes(copy, shape);
    interleave_private_objects(copy, shape);
    ir_run_pass(copy, separate_patterns);
    avoid_division(copy);
    ir_tidy(copy);
    /* Last, since tidying would join them again. */
    ir_run_pass(copy, split_guards);
    return copy;
}
