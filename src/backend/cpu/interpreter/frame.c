/* Readies a frame for a launch and for each batch, and says where one faulted. */
#include "backend/cpu/interpreter/code.h"
#include "backend/report.h"

#include <stdlib.h>
#include <string.h>

/* Shared objects whose size the launch gives follow the others, in the order of their ids. */
static size_t shared_offset(const Code *code, const Launch *launch, size_t object_id) {
    size_t offset = code->shared_size;
    for (size_t id = 0; id < object_id; id++) {
        const IrObject *object = code->kernel->objects.items[id];
        if (object->space == IR_SPACE_SHARED && object->binding >= 0)
            offset += round_up(launch->bindings[object->binding].size, CACHE_LINE);
    }
    return offset;
}

size_t code_shared_size(const Code *code, const Launch *launch) {
    return code->kernel->uses_block ? shared_offset(code, launch, code->kernel->objects.count) : 0;
}

static void turn_on_first(Frame *frame, const Code *code, uint32_t count) {
    Mask *mask = AT(code->masks);
    for (uint32_t word = 0; word < count / WORD_LANES; word++)
        mask->on.words[word] = UINT64_MAX;
    if (count % WORD_LANES)
        mask->on.words[count / WORD_LANES] = ((uint64_t)1 << count % WORD_LANES) - 1;
    mask->first = 0;
    mask->end = (uint32_t)round_up(count, GROUP);
    mask->count = count;
    use_mask(frame, mask);
    frame->swap_count = 0;
}

Frame *frame_create(const Code *code, size_t extra) {
    static const atomic_bool never;
    Frame *frame = aligned_alloc(CACHE_LINE, code->frame_size + extra + code->margin);
    if (!frame)
        return NULL;
    memset(frame, 0, code->frame_size + extra);
    frame->lanes = code->lanes;
    frame->swaps = AT(code->swaps);
    frame->kernel = code->kernel;
    frame->halt = &never;
    LIST_EACH (placed, &code->constants) {
        if (placed->instr->op == IR_CONST)
            *(IrScalar *)AT(placed->offset) = placed->instr->constant;
        else
            for (uint32_t lane = 0; lane < code->lanes; lane++)
                ((uint32_t *)AT(placed->offset))[lane] = lane;
    }
    turn_on_first(frame, code, code->lanes);
    frame_run(frame, code->stages[STAGE_ONCE]);
    return frame;
}

static char *start_of(const IrObject *object, Frame *frame, const Code *code, const Launch *launch,
                      char *shared) {
    if (object->space == IR_SPACE_GLOBAL) {
        const Binding *binding = &launch->bindings[object->binding];
        return (char *)((uintptr_t)binding->memory.handle + binding->offset);
    }
    if (object->space == IR_SPACE_PRIVATE)
        return AT(code->object_offsets[object->id]);
    return shared + (object->binding < 0 ? code->object_offsets[object->id]
                                         : shared_offset(code, launch, object->id));
}

static void open_window(Window *window, const IrInstr *instr, char *start, uint64_t size) {
    static const uint64_t nothing; /* for native code to read in lanes that are off */
    const IrAccess *access = &instr->access;
    size_t element_size = dtype_info[access->dtype].size;
    uint64_t limit = ir_index_limit(access, size),
             reach = (uint64_t)1 << (31 + access->is_unsigned);
    window->base = limit ? start + access->displacement * element_size : (char *)&nothing;
    window->limit = instr->args[0]->type == IR_I32 && limit > reach ? reach : limit;
    window->count = limit ? (size >> __builtin_ctzll(element_size)) - access->displacement : 0;
    window->object_size = size;
    window->scale = access->scale;
}

void frame_begin_launch(Frame *frame, const Code *code, const Launch *launch, char *shared) {
    bool is_repeat = frame->rank == launch->rank &&
                     !memcmp(frame->grid_dim, launch->grid, sizeof frame->grid_dim);
    memcpy(frame->grid_dim, launch->grid, sizeof frame->grid_dim);
    frame->rank = launch->rank;
    LIST_EACH (placed, &code->arguments) {
        const IrInstr *leaf = placed->instr;
        IrScalar *held = AT(placed->offset), given;
        if (leaf->op == IR_PARAMETER)
            given = launch->scalars[leaf->slot];
        else
            given.bits = (uintptr_t)start_of(leaf->object, frame, code, launch, shared);
        is_repeat &= held->bits == given.bits;
        *held = given;
    }
    LIST_EACH (placed, &code->windows) {
        const IrObject *object = placed->instr->access.object;
        open_window(AT(placed->offset), placed->instr,
                    start_of(object, frame, code, launch, shared),
                    object->binding < 0 ? object->size : launch->bindings[object->binding].size);
    }
    if (is_repeat)
        return;
    turn_on_first(frame, code, code->lanes);
    frame_run(frame, code->stages[STAGE_LAUNCH]);
}

/* For a batch that hangs over the edge of the launch. */
static void turn_on_box(Frame *frame, const Code *code, const uint32_t inside[3]) {
    const uint32_t *size = code->shape.size;
    turn_on_first(frame, code, code->lanes);
    Mask *mask = frame->mask;
    mask->on = (Bits){{0}};
    for (uint32_t z = 0; z < inside[2]; z++) {
        for (uint32_t y = 0; y < inside[1]; y++) {
            size_t first = (z * size[1] + y) * size[0], end = first + inside[0];
            for (size_t word = first / WORD_LANES; word * WORD_LANES < end; word++)
                mask->on.words[word] |= lanes_between(word, first, end);
        }
    }
    measure(mask, mask);
    use_mask(frame, mask);
}

void frame_begin_batch(Frame *frame, const Code *code, const Launch *launch,
                       const uint64_t origin[3]) {
    const BatchShape *shape = &code->shape;
    uint32_t inside[3];
    for (int axis = 0; axis < 3; axis++) {
        uint64_t left = launch_extent(launch, axis) - origin[axis];
        inside[axis] = left < shape->size[axis] ? (uint32_t)left : shape->size[axis];
        uint64_t block = origin[axis] ? origin[axis] / shape->block[axis] : 0;
        frame->block_id[axis] = (uint32_t)block;
        frame->thread_id[axis] = (uint32_t)(origin[axis] - block * shape->block[axis]);
    }
    bool has_whole_rows = inside[0] == shape->size[0] || inside[1] * inside[2] == 1;
    if (has_whole_rows && (inside[1] == shape->size[1] || inside[2] == 1))
        turn_on_first(frame, code, inside[0] * inside[1] * inside[2]);
    else
        turn_on_box(frame, code, inside);
}

static void locate_fault(const Frame *frame, const BatchShape *shape, Fault *fault) {
    uint32_t lane = frame->fault.lane;
    for (int axis = 0; axis < 3; lane /= shape->size[axis++]) {
        uint32_t thread = frame->thread_id[axis] + lane % shape->size[axis];
        fault->thread[axis] = thread % shape->block[axis];
        fault->block[axis] = frame->block_id[axis] + thread / shape->block[axis];
    }
    if (shape->is_exchanged) {
        EXCHANGE_AXES(fault->thread);
        EXCHANGE_AXES(fault->block);
    }
}

bool frame_report(const Frame *frame, const Code *code, Error *error) {
    const Op *op = frame->fault.op;
    const IrInstr *instr = op->details->instr;
    Fault fault = {
        .site = instr, .index = (int64_t)frame->fault.index, .size = frame->fault.length};
    if (instr->op != IR_CHECK) {
        fault.size = ((const Window *)((const char *)frame + op->window))->object_size;
    } else if (instr->check.access) {
        fault.site = instr->check.access;
        fault.size = fault.site->access.object->size;
    }
    if (fault.site->op != IR_CHECK) {
        bool is_signed_32 =
            instr->args[instr->op == IR_CHECK]->type == IR_I32 && !fault.site->access.is_unsigned;
        fault.index = is_signed_32 ? (int32_t)frame->fault.index : (int64_t)frame->fault.index;
    }
    locate_fault(frame, &code->shape, &fault);
    return report_fault(code->kernel, &fault, error);
}
