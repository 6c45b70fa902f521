#include "backend/cpu/sizes.h"

#include "ir/fold.h"
#include "ir/pass/bounds.h"

#include <string.h>

enum { LARGEST_SIZE = 32, MAX_SEARCH_DEPTH = 4 };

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

Sizes sizes_find(const IrKernel *kernel) {
    Sizes sizes = {0};
    IR_WALK (instr, &kernel->body) {
        const IrInstr *owner = instr->list->owner;
        if (instr->op == IR_MUL || ir_op_divides(instr->op))
            add_parameters_behind(&sizes, instr, 0);
        else if (instr->op == IR_CHECK && instr->check.kind == IR_FAULT_SUBSCRIPT &&
                 ir_is_const(instr->args[1]))
            add_parameters_behind(&sizes, instr->args[2], 0);
        else if (kernel->is_lua && ir_op_has(instr->op, IR_ACCESS))
            add_parameters_behind(&sizes, instr->args[0], 0); /* a stride, for the subscript 2 */
        else if (owner && owner->op == IR_LOOP && bounds_is_guard(instr))
            add_parameters_behind(&sizes, instr->args[0], 0);
    }
    return sizes;
}

SizeSet sizes_choose(Sizes *sizes, const Launch *launch) {
    SizeSet set = {{0}};
    for (uint32_t i = 0; i < sizes->count; i++) {
        IrScalar scalar = launch->scalars[sizes->parameters[i]->slot];
        uint64_t value = sizes->parameters[i]->type == IR_I64 ? scalar.bits : scalar.u32;
        set.values[i] = value <= LARGEST_SIZE ? (uint8_t)value : 0;
    }
    for (uint32_t i = 0; i < sizes->seen_count; i++)
        if (memcmp(&sizes->seen[i], &set, sizeof set) == 0)
            return set;
    if (sizes->seen_count == MAX_SIZE_SETS)
        return (SizeSet){{0}};
    return sizes->seen[sizes->seen_count++] = set;
}

void sizes_fix(IrKernel *kernel, const Sizes *sizes, const SizeSet *set) {
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    for (uint32_t i = 0; i < sizes->count; i++) {
        const IrInstr *parameter = sizes->parameters[i];
        if (set->values[i])
            ir_replace(ir_parameter(&b, parameter->type, parameter->slot),
                       ir_int(&b, parameter->type, set->values[i]));
    }
}
