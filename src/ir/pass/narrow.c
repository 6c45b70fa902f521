/* A failed CHECK does not stop a GPU thread, so nothing is ever assumed from one. */
#include "ir/fold.h"
#include "ir/pass/bounds.h"

typedef struct {
    IrKernel *kernel;
    Bounds bounds;
    bool changed;
} Narrower;

static bool fits_32_bits(Narrower *narrower, const IrInstr *value) {
    return range_within(bounds_of(&narrower->bounds, value), range_of_type(IR_I32));
}

static bool is_natural(Narrower *narrower, const IrInstr *value) {
    return bounds_of(&narrower->bounds, value).low >= 0;
}

/* The operation that does the same on operands that are not negative, but is cheaper or better
 * understood by other passes. */
static IrOp on_naturals(IrOp op) {
    switch (op) {
    case IR_SDIV: return IR_UDIV;
    case IR_SREM: return IR_UREM;
    case IR_ULT: return IR_SLT;
    case IR_ULE: return IR_SLE;
    case IR_UMIN: return IR_SMIN;
    case IR_UMAX: return IR_SMAX;
    case IR_ZEXT: return IR_SEXT;
    case IR_U32_TO_F32: return IR_I32_TO_F32;
    case IR_U32_TO_F64: return IR_I32_TO_F64;
    case IR_U64_TO_F32: return IR_I64_TO_F32;
    case IR_U64_TO_F64: return IR_I64_TO_F64;
    default: return op;
    }
}

/* Whether a 64-bit operation gives the same in 32 bits, with no work to narrow its operands. */
static bool narrows(Narrower *narrower, const IrInstr *instr) {
    if (instr->type != IR_I64 || !ir_op_has(instr->op, IR_INTEGERS) || instr->arg_count != 2 ||
        !fits_32_bits(narrower, instr))
        return false;
    const IrInstr *x = instr->args[0], *y = instr->args[1];
    for (int i = 0; i < 2; i++)
        if (!(instr->args[i]->op == IR_SEXT || ir_is_const(instr->args[i])) ||
            !fits_32_bits(narrower, instr->args[i]))
            return false;
    bool short_shift = range_within(bounds_of(&narrower->bounds, y), (Range){0, 31});
    switch (instr->op) {
    case IR_SMULHI:
    case IR_UMULHI: return false;
    case IR_SHL:
    case IR_SSHR: return short_shift;
    case IR_USHR: return short_shift && is_natural(narrower, x);
    case IR_UDIV:
    case IR_UREM: return is_natural(narrower, x) && is_natural(narrower, y);
    default: return true;
    }
}

static IrInstr *narrow_operation(Narrower *narrower, IrBuilder *b, const IrInstr *instr) {
    IrInstr *x = ir_op1(b, IR_WRAP, instr->args[0]);
    IrInstr *narrow = ir_op2(b, instr->op, x, ir_op1(b, IR_WRAP, instr->args[1]));
    IrInstr *wide = ir_op1(b, IR_SEXT, narrow);
    if (!ir_is_const(wide))
        *(Bound *)table_at(&narrower->bounds.of_value, wide->id) =
            (Bound){bounds_of(&narrower->bounds, instr), true};
    return wide;
}

static void narrow_pure(Narrower *narrower, IrInstr *instr) {
    if (on_naturals(instr->op) != instr->op && is_natural(narrower, instr->args[0]) &&
        is_natural(narrower, instr->args[instr->arg_count - 1])) {
        instr->op = on_naturals(instr->op);
        narrower->changed = true;
    }
    if (!ir_type_is_integer(instr->type) && instr->type != IR_BOOL)
        return;
    IrBuilder b = ir_builder_before(narrower->kernel, instr);
    Range range = bounds_of(&narrower->bounds, instr);
    if (range.low == range.high)
        ir_replace(instr, ir_int(&b, instr->type, range.low));
    else if (narrows(narrower, instr))
        ir_replace(instr, narrow_operation(narrower, &b, instr));
    narrower->changed |= instr->replacement != NULL;
}

static void narrow_access(Narrower *narrower, IrInstr *instr) {
    IrAccess *access = &instr->access;
    IrInstr *index = instr->args[0];
    Range range = bounds_of(&narrower->bounds, index);
    if (access->object->binding < 0) {
        int64_t count = (int64_t)(access->object->size / dtype_info[access->dtype].size);
        access->in_bounds |= range.low >= 0 && range.high < count &&
                             range.high * access->scale + access->displacement < count;
    }
    if (index->type != IR_I64)
        return;
    if (index->op == IR_SEXT || index->op == IR_ZEXT ||
        (ir_is_const(index) && fits_32_bits(narrower, index))) {
        IrBuilder b = ir_builder_before(narrower->kernel, instr);
        access->is_unsigned = index->op == IR_ZEXT;
        instr->args[0] = ir_op1(&b, IR_WRAP, index);
        narrower->changed = true;
    }
}

/* An earlier branch may have settled the very condition that this one tests. */
static void settle_condition(Narrower *narrower, IrInstr *instr) {
    Range range = bounds_of(&narrower->bounds, instr->args[0]);
    if (range.low != range.high || ir_is_const(instr->args[0]))
        return;
    IrBuilder b = ir_builder_before(narrower->kernel, instr);
    instr->args[0] = ir_int(&b, IR_BOOL, range.low);
    narrower->changed = true;
}

static void narrow_list(Narrower *narrower, IrList *list, const IrInstr *condition, bool truth) {
    size_t mark = narrower->bounds.assumptions.count;
    if (condition)
        bounds_assume(&narrower->bounds, condition, truth);
    IR_EACH (instr, list) {
        ir_update_args(instr);
        if (instr->op == IR_IF || instr->op == IR_SELECT)
            settle_condition(narrower, instr);
        bounds_visit(&narrower->bounds, instr);
        if (ir_op_has(instr->op, IR_PURE)) {
            narrow_pure(narrower, instr);
        } else if (ir_op_has(instr->op, IR_ACCESS)) {
            narrow_access(narrower, instr);
        } else if (ir_op_has(instr->op, IR_NESTS)) {
            const IrInstr *tested = instr->op == IR_IF ? instr->args[0] : NULL;
            narrow_list(narrower, &instr->body, tested, true);
            narrow_list(narrower, &instr->otherwise, tested, false);
            if (bounds_is_guard(instr))
                bounds_assume(&narrower->bounds, tested, false);
        }
    }
    bounds_retract(&narrower->bounds, mark);
}

bool pass_narrow(IrKernel *kernel, Arena *scratch) {
    Narrower narrower = {kernel, bounds_start(kernel, scratch), false};
    narrow_list(&narrower, &kernel->body, NULL, false);
    return narrower.changed;
}
