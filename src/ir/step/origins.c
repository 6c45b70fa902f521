#include "ir/step/origins.h"

static bool widen(Origin *origin, Origin other) {
    Origin before = *origin;
    origin->spread = other.spread > before.spread ? other.spread : before.spread;
    origin->is_data |= other.is_data;
    return origin->spread != before.spread || origin->is_data != before.is_data;
}

Origin origin_of(const Origins *origins, const IrInstr *value) {
    if (value->op == IR_THREAD_ID)
        return (Origin){value->axis ? SPREAD_WARPS : SPREAD_LANES, false};
    return ir_op_has(value->op, IR_LEAF) ? (Origin){0} : origins->values[value->id];
}

static bool drops_low_bits(const IrInstr *instr) {
    switch (instr->op) {
    case IR_USHR:
    case IR_SSHR:
    case IR_SDIV:
    case IR_UDIV:
    case IR_FLOORDIV:
    case IR_BALLOT: return true;
    case IR_AND: return ir_is_const(instr->args[1]) && !(instr->args[1]->constant.bits & 1);
    default: return false;
    }
}

static Origin derive(const Origins *origins, const IrInstr *instr) {
    if (instr->op == IR_GET)
        return origins->variables[instr->variable->id].origin;
    if (instr->op == IR_ATOMIC ||
        (instr->op == IR_LOAD && instr->access.object->space == IR_SPACE_PRIVATE))
        return (Origin){SPREAD_LANES, true};
    Origin origin = {0};
    for (uint32_t i = instr->op == IR_SHUFFLE; i < instr->arg_count; i++)
        widen(&origin, origin_of(origins, instr->args[i]));
    if (instr->op == IR_SHUFFLE)
        widen(&origin, (Origin){SPREAD_WARPS, true});
    origin.is_data |= origin.spread && instr->op == IR_LOAD;
    if (origin.spread && drops_low_bits(instr))
        origin.spread = SPREAD_WARPS;
    return origin;
}

Origins origins_find(Arena *arena, const IrKernel *kernel) {
    Origins origins = {ARENA_ARRAY(arena, Origin, kernel->instr_count),
                       ARENA_ARRAY(arena, VariableOrigin, kernel->variable_count)};
    for (bool changed = true; changed;) {
        changed = false;
        IR_WALK (instr, &kernel->body) {
            Origin origin = origins.values[instr->id] = derive(&origins, instr);
            if (instr->op != IR_SET)
                continue;
            VariableOrigin *variable = &origins.variables[instr->variable->id];
            variable->first_set = variable->first_set ? variable->first_set : instr;
            variable->last_set = instr;
            changed |= widen(&variable->origin, origin);
        }
    }
    return origins;
}
