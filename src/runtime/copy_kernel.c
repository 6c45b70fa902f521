#include "runtime/copy_kernel.h"

#include "ir/build.h"
#include "ir/passes.h"
#include "runtime/kernel.h"

#include <string.h>

enum { TARGET, SOURCE, SIDES };

/* The scalars. Axes count from the last, as a launch's x, y and z do. */
enum {
    SLOT_STARTS = 0,
    SLOT_LENGTHS = SLOT_STARTS + SIDES,
    SLOTS_PER_AXIS = 1 + SIDES, /* its length, then each side's stride */
    SLOT_COUNT = SLOT_LENGTHS + IR_MAX_RANK * SLOTS_PER_AXIS,
};

static uint32_t length_slot(int axis) {
    return SLOT_LENGTHS + (uint32_t)axis * SLOTS_PER_AXIS;
}

static uint32_t stride_slot(int axis, int side) {
    return length_slot(axis) + 1 + (uint32_t)side;
}

/* What is fixed when the kernel is built. It has no padding, so memcmp compares two. */
typedef struct {
    uint8_t dtypes[SIDES];
    bool is_dense[SIDES]; /* its last stride is 1 */
    bool is_wide;         /* an index may not fit in 32 bits */
    uint8_t axes;         /* 3, or IR_MAX_RANK when z stands for several */
} Variant;

struct CopyKernel {
    struct CopyKernel *next;
    Variant variant;
    Kernel *kernel;
};

static IrInstr *grid_position(IrBuilder *b, uint32_t axis, Dtype index_dtype) {
    static const IrOp parts[] = {IR_BLOCK_ID, IR_BLOCK_DIM, IR_THREAD_ID};
    IrInstr *values[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        values[i] = ir_convert(b, ir_position(b, parts[i], axis), DTYPE_I32, index_dtype);
    return ir_op2(b, IR_ADD, ir_op2(b, IR_MUL, values[0], values[1]), values[2]);
}

static void build_positions(IrBuilder *b, const Variant *variant, Dtype index_dtype,
                            IrInstr **positions) {
    for (uint32_t axis = 0; axis < 3; axis++)
        positions[axis] = grid_position(b, axis, index_dtype);
    for (int axis = 2; axis + 1 < variant->axes; axis++) {
        IrInstr *length = ir_parameter(b, dtype_info[index_dtype].value, length_slot(axis));
        positions[axis + 1] = ir_op2(b, IR_UDIV, positions[axis], length);
        positions[axis] = ir_op2(b, IR_UREM, positions[axis], length);
    }
}

static IrInstr *build_pointer(IrBuilder *b, const Variant *variant, Dtype index_dtype,
                              IrInstr *const *positions, int side) {
    IrType type = dtype_info[index_dtype].value;
    IrInstr *index = ir_parameter(b, type, SLOT_STARTS + (uint32_t)side);
    for (int axis = variant->axes - 1; axis >= 0; axis--) {
        IrInstr *stride = axis == 0 && variant->is_dense[side]
                              ? ir_int(b, type, 1)
                              : ir_parameter(b, type, stride_slot(axis, side));
        index = ir_op2(b, IR_ADD, index, ir_op2(b, IR_MUL, positions[axis], stride));
    }
    IrObject *object =
        ir_object_create(b->kernel, IR_SPACE_GLOBAL, side == TARGET ? "to" : "from", b->place);
    object->binding = side;
    object->element_size = dtype_info[variant->dtypes[side]].size;
    return ir_advance(b, ir_address(b, object), ir_convert(b, index, index_dtype, DTYPE_I64),
                      object->element_size);
}

static IrKernel *build_kernel(Arena *arena, const Variant *variant) {
    IrKernel *kernel = ir_kernel_create(arena, "copy_elements", (SourcePlace){0});
    kernel->signature = (IrSignature){
        .scalar_count = length_slot(variant->axes), .binding_count = SIDES, .dynamic_shared = -1};
    kernel->checked = false;

    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    Dtype index_dtype = variant->is_wide ? DTYPE_I64 : DTYPE_I32;
    Dtype to = variant->dtypes[TARGET], from = variant->dtypes[SOURCE];
    IrInstr *positions[IR_MAX_RANK];
    build_positions(&b, variant, index_dtype, positions);
    IrInstr *target = build_pointer(&b, variant, index_dtype, positions, TARGET);
    IrInstr *source = build_pointer(&b, variant, index_dtype, positions, SOURCE);
    ir_store(&b, to, target, ir_convert(&b, ir_load(&b, from, source, false), from, to), false);
    ir_optimize(kernel);
    return kernel;
}

static IrModule *build_module(Module *module, void *context) {
    struct CopyKernel **entry = context;
    *entry = arena_copy(&module->arena, *entry, sizeof **entry);
    IrModule *ir = ARENA_NEW(&module->arena, IrModule);
    LIST_PUSH(&module->arena, &ir->kernels, build_kernel(&module->arena, &(*entry)->variant));
    return ir;
}

/* Each entry lies in its own module, which lasts until the runtime closes. */
static Kernel *find_kernel(Runtime *runtime, const Variant *variant, Error *error) {
    for (struct CopyKernel *entry = runtime->copy_kernels; entry; entry = entry->next)
        if (!memcmp(&entry->variant, variant, sizeof *variant))
            return entry->kernel;
    struct CopyKernel *entry = &(struct CopyKernel){runtime->copy_kernels, *variant, NULL};
    Module *module = module_build(runtime, build_module, &entry, error);
    if (!module)
        return NULL;
    entry->kernel = &module->kernels[0];
    runtime->copy_kernels = entry;
    return entry->kernel;
}

/* A copy that converts nothing needs only the size, so types of one size share a kernel. */
static Dtype bits_dtype(Dtype dtype) {
    static const Dtype by_size[] = {
        [1] = DTYPE_U8, [2] = DTYPE_U16, [4] = DTYPE_U32, [8] = DTYPE_U64};
    return by_size[dtype_info[dtype].size];
}

static IrScalar index_scalar(const Variant *variant, int64_t value) {
    return (IrScalar){.bits = variant->is_wide ? (uint64_t)value : (uint32_t)value};
}

bool copy_kernel_run(const Array *to, const Array *from, Error *error) {
    const Array *arrays[SIDES] = {[TARGET] = to, [SOURCE] = from};
    int rank = to->shape.rank;
    Variant variant = {.axes = rank <= 3 ? 3 : IR_MAX_RANK};
    Binding bindings[SIDES];
    for (int side = 0; side < SIDES; side++) {
        Dtype dtype = arrays[side]->dtype;
        bindings[side] = array_span(arrays[side]);
        variant.dtypes[side] = to->dtype == from->dtype ? bits_dtype(dtype) : dtype;
        variant.is_dense[side] = rank == 0 || arrays[side]->strides[rank - 1] == 1;
        variant.is_wide |= bindings[side].size / dtype_info[dtype].size > INT32_MAX / 2;
    }

    IrScalar scalars[SLOT_COUNT] = {0};
    for (int axis = 0; axis < variant.axes; axis++)
        scalars[length_slot(axis)] =
            index_scalar(&variant, axis < rank ? to->shape.lengths[rank - 1 - axis] : 1);
    for (int side = 0; side < SIDES; side++) {
        const Array *array = arrays[side];
        int64_t lowest = (int64_t)(bindings[side].offset / dtype_info[array->dtype].size);
        scalars[SLOT_STARTS + side] = index_scalar(&variant, array->offset - lowest);
        for (int axis = 0; axis < rank; axis++)
            scalars[stride_slot(axis, side)] =
                index_scalar(&variant, array->strides[rank - 1 - axis]);
    }

    Device *device = array_device(to);
    Kernel *kernel = find_kernel(device->runtime, &variant, error);
    LaunchConfig config = {0};
    config_set_shape(&config, &to->shape);
    return kernel && kernel_launch(kernel, device, &config, scalars, bindings, error);
}
