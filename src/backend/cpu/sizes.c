#include "backend/cpu/sizes.h"

#include "ir/fold.h"
#include "ir/pass/bounds.h"

#include <string.h>

enum { LARGEST_SIZE = 32, LARGEST_MODEST = 1 << 15, MAX_SEARCH_DEPTH = 4 };

/* What a SizeSet holds, other than a size itself. WIDTH has a count of bits added, and SAME_AS an
 * earlier position. */
enum { UNKNOWN, MODEST = LARGEST_SIZE + 1, POSITIVE, WIDTH, SAME_AS = WIDTH + 32 };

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

/* As `(rows + y * width)[x]` does. */
static bool widens_a_part(const IrInstr *index, int depth) {
    if (index->type != IR_I64 || !ir_op_has(index->op, IR_PURE) || depth > MAX_SEARCH_DEPTH)
        return false;
    bool widens = (index->op == IR_SEXT || index->op == IR_ZEXT) && index->args[0]->list;
    for (uint32_t i = 0; i < index->arg_count; i++)
        widens |= widens_a_part(index->args[i], depth + 1);
    return widens;
}

Sizes sizes_find(const IrKernel *kernel) {
    Sizes sizes = {.takes_classes = kernel->scalar_ranges != NULL};
    IR_WALK (instr, &kernel->body) {
        const IrInstr *owner = instr->list->owner;
        if (sizes.takes_classes)
            add_index_parameters(&sizes, instr);
        if (!kernel->is_lua && ir_op_has(instr->op, IR_ACCESS) &&
            widens_a_part(instr->args[0], 0)) {
            sizes.takes_widths = true;
            add_parameters_behind(&sizes, instr->args[0], 0);
        }
        if (instr->op == IR_MUL || ir_op_divides(instr->op))
            add_parameters_behind(&sizes, instr, 0);
        else if (owner && owner->op == IR_LOOP && bounds_is_guard(instr))
            add_parameters_behind(&sizes, instr->args[0], 0);
    }
    return sizes;
}

static uint8_t width_of(uint64_t value) {
    return value > INT32_MAX ? UNKNOWN
                             : (uint8_t)(WIDTH + (value ? 64 - __builtin_clzll(value) : 0));
}

static IrRange range_of_width(uint32_t class) {
    int64_t end = (int64_t)1 << (class - WIDTH);
    return (IrRange){end / 2, end - 1};
}

static uint8_t class_of(const Sizes *sizes, const uint64_t *values, uint32_t position) {
    uint64_t value = values[position];
    if (value && value <= LARGEST_SIZE)
        return (uint8_t)value;
    if (sizes->takes_widths)
        return width_of(value);
    if (!sizes->takes_classes || !value || value > INT32_MAX)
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
    for (int axis = 0; axis < 3 && sizes->takes_widths; axis++)
        set.values[MAX_SIZES + axis] = width_of(launch->grid[axis]);
    for (uint32_t i = 0; i < sizes->seen_count; i++)
        if (memcmp(&sizes->seen[i], &set, sizeof set) == 0)
            return set;
    for (size_t i = 0; i < sizeof set.values; i++) {
        bool has_changed = sizes->seen_count && sizes->common.values[i] != set.values[i];
        sizes->common.values[i] = has_changed ? UNKNOWN : set.values[i];
    }
    if (sizes->seen_count == MAX_SIZE_SETS)
        return sizes->common;
    return sizes->seen[sizes->seen_count++] = set;
}

static IrRange *copy_ranges(const IrKernel *kernel) {
    IrRange *ranges = ARENA_ARRAY(kernel->arena, IrRange, kernel->signature.scalar_count);
    for (uint32_t slot = 0; slot < kernel->signature.scalar_count; slot++)
        ranges[slot] =
            kernel->scalar_ranges ? kernel->scalar_ranges[slot] : (IrRange){INT64_MIN, INT64_MAX};
    return ranges;
}

static void confine(IrRange *range, int64_t high) {
    *range = (IrRange){LARGEST_SIZE + 1, high < range->high ? high : range->high};
}

void sizes_fix(IrKernel *kernel, const Sizes *sizes, const SizeSet *set) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    IrRange *ranges = copy_ranges(kernel);
    if (sizes->takes_classes || sizes->takes_widths)
        kernel->scalar_ranges = ranges;
    for (int axis = 0; axis < 3; axis++)
        if (set->values[MAX_SIZES + axis])
            kernel->max_grid[axis] = (uint32_t)range_of_width(set->values[MAX_SIZES + axis]).high;
    for (uint32_t i = 0; i < sizes->count; i++) {
        IrType type = sizes->parameters[i]->type;
        uint32_t slot = sizes->parameters[i]->slot, value = set->values[i];
        if (value >= SAME_AS)
            ir_replace(ir_parameter(&b, type, slot),
                       ir_parameter(&b, type, sizes->parameters[value - SAME_AS]->slot));
        else if (value >= WIDTH)
            ranges[slot] = range_of_width(value);
        else if (value >= MODEST)
            confine(&ranges[slot], value == MODEST ? LARGEST_MODEST : INT32_MAX);
        else if (value != UNKNOWN)
            ir_replace(ir_parameter(&b, type, slot), ir_int(&b, type, value));
    }
}
