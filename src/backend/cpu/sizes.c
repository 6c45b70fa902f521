#include "backend/cpu/sizes.h"

#include "ir/fold.h"
#include "ir/pass/bounds.h"

#include <string.h>

enum { LARGEST_SIZE = 32, LARGEST_MODEST = 1 << 15, MAX_SEARCH_DEPTH = 4 };

/* What a SizeSet holds, other than a size itself. SAME_AS has an earlier position added. */
enum { UNKNOWN, MODEST = LARGEST_SIZE + 1, POSITIVE, SAME_AS };

static void add_parameters_behind(Sizes *sizes, const IrInstr *value, int depth) {
    if (!ir_type_is_integer(value->type) && value->type != IR_BOOL)
        return;
    if (ir_op_has(value->op, IR_PURE) && depth < MAX_SEARCH_DEPTH)
        for (uint32_t i = 0; i < value->arg_count; i++)
            add_parameters_behind(sizes, value->args[i], depth + 1);
    if (value->op != IR_PARAMETER || value->type == IR_BOOL || sizes->count == MAX_SIZES)
        return;
    for (uint32_t i = 0; i < sizes->count; i++)
        if (sizes->parameters[i] == value)
            return;
    sizes->parameters[sizes->count++] = value;
}

/* A Lua kernel takes in 32 bits just its lengths, its strides and what its indices follow from. */
static void add_index_parameters(Sizes *sizes, const IrInstr *instr) {
    for (uint32_t i = 0; i < instr->arg_count; i++)
        if (instr->args[i]->op == IR_PARAMETER && instr->args[i]->type == IR_I32)
            add_parameters_behind(sizes, instr->args[i], 0);
}

Sizes sizes_find(const IrKernel *kernel) {
    Sizes sizes = {.takes_classes = kernel->scalar_ranges != NULL};
    IR_WALK (instr, &kernel->body) {
        const IrInstr *owner = instr->list->owner;
        if (sizes.takes_classes)
            add_index_parameters(&sizes, instr);
        if (instr->op == IR_MUL || ir_op_divides(instr->op))
            add_parameters_behind(&sizes, instr, 0);
        else if (owner && owner->op == IR_LOOP && bounds_is_guard(instr))
            add_parameters_behind(&sizes, instr->args[0], 0);
    }
    return sizes;
}

static uint8_t class_of(const Sizes *sizes, const uint64_t *values, uint32_t position) {
    uint64_t value = values[position];
    if (value <= LARGEST_SIZE)
        return (uint8_t)value;
    if (!sizes->takes_classes || value > INT32_MAX)
        return UNKNOWN;
    for (uint32_t i = 0; i < position; i++)
        if (values[i] == value && sizes->parameters[i]->type == sizes->parameters[position]->type)
            return (uint8_t)(SAME_AS + i);
    return value <= LARGEST_MODEST ? MODEST : POSITIVE;
}

SizeSet sizes_choose(Sizes *sizes, const Launch *launch) {
    SizeSet set = {{0}};
    uint64_t values[MAX_SIZES];
    for (uint32_t i = 0; i < sizes->count; i++) {
        IrScalar scalar = launch->scalars[sizes->parameters[i]->slot];
        values[i] = sizes->parameters[i]->type == IR_I64 ? scalar.bits : scalar.u32;
        set.values[i] = class_of(sizes, values, i);
    }
    for (uint32_t i = 0; i < sizes->seen_count; i++)
        if (memcmp(&sizes->seen[i], &set, sizeof set) == 0)
            return set;
    for (uint32_t i = 0; i < sizes->count; i++) {
        bool has_changed = sizes->seen_count && sizes->common.values[i] != set.values[i];
        sizes->common.values[i] = has_changed ? UNKNOWN : set.values[i];
    }
    if (sizes->seen_count == MAX_SIZE_SETS)
        return sizes->common;
    return sizes->seen[sizes->seen_count++] = set;
}

static void confine(IrKernel *kernel, uint32_t slot, int64_t high) {
    IrRange *ranges = arena_copy(kernel->arena, kernel->scalar_ranges,
                                 kernel->signature.scalar_count * sizeof *ranges);
    ranges[slot] = (IrRange){LARGEST_SIZE + 1, high < ranges[slot].high ? high : ranges[slot].high};
    kernel->scalar_ranges = ranges;
}

void sizes_fix(IrKernel *kernel, const Sizes *sizes, const SizeSet *set) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    for (uint32_t i = 0; i < sizes->count; i++) {
        IrType type = sizes->parameters[i]->type;
        uint32_t slot = sizes->parameters[i]->slot, value = set->values[i];
        if (value >= SAME_AS)
            ir_replace(ir_parameter(&b, type, slot),
                       ir_parameter(&b, type, sizes->parameters[value - SAME_AS]->slot));
        else if (value >= MODEST)
            confine(kernel, slot, value == MODEST ? LARGEST_MODEST : INT32_MAX);
        else if (value != UNKNOWN)
            ir_replace(ir_parameter(&b, type, slot), ir_int(&b, type, value));
    }
}
