#include "ir/pass/halve.h"

IrInstr *halve_instr(IrBuilder *b, const IrInstr *instr) {
    if (instr->op == IR_GET) {
        instr->variable->type = IR_I32;
        return ir_get(b, instr->variable);
    }
    IrInstr *x = ir_op1(b, IR_WRAP, instr->args[instr->arg_count - 2]);
    IrInstr *y = ir_op1(b, IR_WRAP, instr->args[instr->arg_count - 1]);
    IrInstr *half = instr->op == IR_SELECT ? ir_op3(b, IR_SELECT, instr->args[0], x, y)
                                           : ir_op2(b, instr->op, x, y);
    if (half->list && !half->name)
        half->name = instr->name;
    return half;
}

void halve_finish(IrKernel *kernel) {
    IR_WALK (instr, &kernel->body) {
        ir_update_args(instr);
        if (instr->op == IR_SET && instr->args[0]->type != instr->variable->type) {
            IrBuilder b = ir_builder_before(kernel, instr);
            instr->args[0] = ir_op1(&b, IR_WRAP, instr->args[0]);
        }
    }
}

/* Whether the low half of its result follows from the low halves of its operands. */
static bool works_by_halves(const IrInstr *instr) {
    if (instr->type != IR_I64)
        return false;
    switch (instr->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
    case IR_GET: return true;
    case IR_SHL: return ir_is_const(instr->args[1]) && instr->args[1]->constant.bits < 32;
    default: return false;
    }
}

static bool masks_off_high_half(const IrInstr *instr) {
    return instr->op == IR_AND && ir_is_const(instr->args[1]) &&
           instr->args[1]->constant.bits <= UINT32_MAX;
}

typedef LIST(IrInstr *) Instrs;

typedef struct {
    Arena *scratch;
    bool *is_read;    /* by id: its high half is */
    Instrs *assigned; /* by variable */
    Instrs pending;
} Demand;

static void read_whole(Demand *demand, IrInstr *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!works_by_halves(values[i]) || demand->is_read[values[i]->id])
            continue;
        demand->is_read[values[i]->id] = true;
        LIST_PUSH(demand->scratch, &demand->pending, values[i]);
    }
}

static const bool *find_read_halves(const IrKernel *kernel, Arena *scratch) {
    Demand demand = {.scratch = scratch,
                     .is_read = ARENA_ARRAY(scratch, bool, kernel->instr_count),
                     .assigned = ARENA_ARRAY(scratch, Instrs, kernel->variable_count)};
    IR_WALK (instr, &kernel->body) {
        if (instr->op == IR_SET)
            LIST_PUSH(scratch, &demand.assigned[instr->variable->id], instr->args[0]);
        else if (instr->op != IR_WRAP && !works_by_halves(instr))
            read_whole(&demand, instr->args, instr->arg_count);
    }
    while (demand.pending.count) {
        const IrInstr *instr = demand.pending.items[--demand.pending.count];
        if (instr->op == IR_GET) {
            const Instrs *assigned = &demand.assigned[instr->variable->id];
            read_whole(&demand, assigned->items, assigned->count);
        } else if (!masks_off_high_half(instr)) {
            read_whole(&demand, instr->args, instr->arg_count);
        }
    }
    return demand.is_read;
}

bool halve_unread(IrKernel *kernel, Arena *scratch) {
    const bool *is_read = find_read_halves(kernel, scratch);
    Instrs unread = {0};
    IR_WALK (instr, &kernel->body)
        if (works_by_halves(instr) && !is_read[instr->id])
            LIST_PUSH(scratch, &unread, instr);
    LIST_EACH (entry, &unread) {
        IrBuilder b = ir_builder_before(kernel, *entry);
        ir_update_args(*entry);
        IrInstr *half = halve_instr(&b, *entry);
        ir_replace(*entry, ir_op1(&b, IR_SEXT, half));
    }
    halve_finish(kernel);
    return unread.count > 0;
}
