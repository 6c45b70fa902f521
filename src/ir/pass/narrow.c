/* Uses integers' ranges to simplify tests, prove accesses and narrow to 32 bits. A failed CHECK
 * does not stop a GPU thread, so nothing is ever assumed from one. */
#include "ir/fold.h"
#include "ir/pass/bounds.h"
#include "ir/pass/halve.h"
#include "ir/saturate.h"

typedef struct {
    IrKernel *kernel;
    Bounds bounds;
    bool changed;
} Narrower;

/* Array expressions count as Lua too, but have no ranges. */
static bool is_from_lua_source(const IrKernel *kernel) {
    return kernel->is_lua && kernel->scalar_ranges;
}

static bool fits_32_bits(Narrower *narrower, const IrInstr *value) {
    return range_within(bounds_of(&narrower->bounds, value), range_of_type(IR_I32));
}

static bool fits_32_bits_unsigned(Narrower *narrower, const IrInstr *value) {
    return range_within(bounds_of(&narrower->bounds, value), (Range){0, UINT32_MAX});
}

static bool is_natural(Narrower *narrower, const IrInstr *value) {
    return bounds_of(&narrower->bounds, value).low >= 0;
}

/* The operation that does the same on operands that are not negative, but is cheaper or better
 * understood by other passes. */
static IrOp on_naturals(IrOp op) {
    switch (op) {
    case IR_FLOORDIV:
    case IR_SDIV: return IR_UDIV;
    case IR_FLOORMOD:
    case IR_SREM: return IR_UREM;
    case IR_SSHR: return IR_USHR;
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

/* Whether its low half is there for the taking. */
static bool wraps_freely(const IrInstr *value) {
    return value->op == IR_SEXT || value->op == IR_ZEXT || ir_op_has(value->op, IR_LEAF);
}

/* Whether the operation on its operands' low halves gives the low half of its result. */
static bool operands_narrow(Narrower *narrower, const IrInstr *instr) {
    if (instr->op == IR_GET)
        return true;
    if (instr->op != IR_SELECT && (!ir_op_has(instr->op, IR_INTEGERS) || instr->arg_count != 2))
        return false;
    const IrInstr *x = instr->args[instr->arg_count - 2], *y = instr->args[instr->arg_count - 1];
    if (!ir_op_divides(instr->op) && (!wraps_freely(x) || !wraps_freely(y)))
        return false;
    bool is_short = range_within(bounds_of(&narrower->bounds, y), (Range){0, 31});
    switch (instr->op) {
    case IR_SMULHI:
    case IR_UMULHI: return false;
    case IR_SHL: return is_short;
    case IR_SSHR: return is_short && fits_32_bits(narrower, x);
    case IR_USHR: return is_short && fits_32_bits_unsigned(narrower, x);
    case IR_SDIV:
    case IR_SREM:
    case IR_FLOORDIV:
    case IR_FLOORMOD:
    case IR_SMIN:
    case IR_SMAX: return fits_32_bits(narrower, x) && fits_32_bits(narrower, y);
    case IR_UDIV:
    case IR_UREM:
    case IR_UMIN:
    case IR_UMAX: return fits_32_bits_unsigned(narrower, x) && fits_32_bits_unsigned(narrower, y);
    default: return true;
    }
}

/* The same value, computed in 32 bits and extended; or NULL. */
static IrInstr *in_32_bits(Narrower *narrower, IrBuilder *b, const IrInstr *instr) {
    bool is_signed = fits_32_bits(narrower, instr);
    if (!(is_signed || fits_32_bits_unsigned(narrower, instr)) || !operands_narrow(narrower, instr))
        return NULL;
    Range range = bounds_of(&narrower->bounds, instr);
    IrInstr *half = halve_instr(b, instr);
    IrInstr *whole = ir_op1(b, is_signed ? IR_SEXT : IR_ZEXT, half);
    if (whole->list)
        bounds_set(&narrower->bounds, whole, range);
    return whole;
}

/* i + 2 <= n becomes i + 1 < n, whose sum is the one that the subscript i + 2 needs. */
static IrInstr *test_as_subscript(IrBuilder *b, IrOp op, Shifted x, Shifted y) {
    if (op == IR_SLE && x.offset > 1 && !y.offset)
        return ir_op2(b, IR_SLT, ir_op2(b, IR_ADD, x.base, ir_int(b, x.base->type, x.offset - 1)),
                      y.base);
    if (op == IR_SLT && y.offset > 1 && !x.offset)
        return ir_op2(b, IR_SLE, x.base,
                      ir_op2(b, IR_ADD, y.base, ir_int(b, y.base->type, y.offset - 1)));
    return NULL;
}

/* Counting from 1 makes tests such as i + 1 <= n, which is i < n. */
static IrInstr *test_without_offsets(Narrower *narrower, IrBuilder *b, const IrInstr *test) {
    Shifted x = bounds_split(&narrower->bounds, test->args[0]);
    Shifted y = bounds_split(&narrower->bounds, test->args[1]);
    int64_t difference = y.offset - x.offset, moved;
    if (!x.offset && !y.offset)
        return NULL;
    if (!difference || difference == (test->op == IR_SLT) - (test->op == IR_SLE))
        return ir_op2(b, !difference ? test->op : difference > 0 ? IR_SLE : IR_SLT, x.base, y.base);
    IrInstr **constant = ir_is_const(y.base) ? &y.base : &x.base;
    if (!ir_is_const(*constant))
        return test_as_subscript(b, test->op, x, y);
    if (__builtin_sub_overflow(ir_const_value(*constant), x.offset + y.offset, &moved) ||
        !range_within((Range){moved, moved}, range_of_type(x.base->type)))
        return NULL;
    *constant = ir_int(b, x.base->type, moved);
    return ir_op2(b, test->op, x.base, y.base);
}

static IrInstr *clamped_to_32_bits(IrBuilder *b, IrInstr *value) {
    value = ir_op2(b, IR_SMAX, value, ir_int(b, IR_I64, INT32_MIN));
    return ir_op2(b, IR_SMIN, value, ir_int(b, IR_I64, INT32_MAX));
}

static bool is_well_inside_32_bits(Narrower *narrower, const IrInstr *value) {
    return range_within(bounds_of(&narrower->bounds, value), (Range){INT32_MIN + 1, INT32_MAX - 1});
}

/* All divisors beyond a dividend's size give the same, and 64-bit division is slow. */
static void clamp_divisor(Narrower *narrower, IrBuilder *b, IrInstr *division) {
    IrInstr **args = division->args;
    bool is_unsigned = division->op == IR_UDIV || division->op == IR_UREM;
    if (division->op == IR_FLOORMOD || ir_is_const(args[1]) || fits_32_bits(narrower, args[1]) ||
        !is_well_inside_32_bits(narrower, args[0]) ||
        (is_unsigned && !(is_natural(narrower, args[0]) && is_natural(narrower, args[1]))))
        return;
    Range range = bounds_of(&narrower->bounds, args[1]);
    args[1] = clamped_to_32_bits(b, args[1]);
    bounds_set(&narrower->bounds, args[1], (Range){range.low < 0 ? INT32_MIN : 0, INT32_MAX});
    narrower->changed = true;
}

/* A parameter may be clamped to 32 bits, if what it is compared with never reaches their ends. */
static IrInstr *test_with_clamped_parameter(Narrower *narrower, IrBuilder *b, const IrInstr *test) {
    IrInstr *sides[] = {test->args[0], test->args[1]};
    bool wide = sides[1]->op == IR_PARAMETER;
    if (sides[wide]->op != IR_PARAMETER || sides[!wide]->op != IR_SEXT ||
        !is_well_inside_32_bits(narrower, sides[!wide]))
        return NULL;
    bool is_unsigned = test->op == IR_ULT || test->op == IR_ULE;
    if (is_unsigned && !is_natural(narrower, sides[!wide]))
        return NULL;
    sides[wide] = is_unsigned ? ir_op2(b, IR_UMIN, sides[wide], ir_int(b, IR_I64, INT32_MAX))
                              : clamped_to_32_bits(b, sides[wide]);
    sides[0] = ir_op1(b, IR_WRAP, sides[0]);
    return ir_op2(b, test->op, sides[0], ir_op1(b, IR_WRAP, sides[1]));
}

/* What the branches that lead here say of a condition, which may have been computed before them. */
static Range truth_here(Narrower *narrower, const IrInstr *test) {
    Bounds *bounds = &narrower->bounds;
    Range known = bounds_of(bounds, test);
    bool is_unsigned = test->op == IR_ULT || test->op == IR_ULE;
    if (known.low == known.high || !(is_unsigned || test->op == IR_SLT || test->op == IR_SLE))
        return known;
    IrInstr *x = ir_current(test->args[0]), *y = ir_current(test->args[1]);
    Range args[3] = {bounds_of(bounds, x), bounds_of(bounds, y)};
    if (is_unsigned && (args[0].low < 0 || args[1].low < 0))
        return known;
    int gap = test->op == IR_SLT || test->op == IR_ULT;
    if (bounds_are_ordered(bounds, x, y, gap))
        return (Range){1, 1};
    return bounds_are_ordered(bounds, y, x, !gap) ? (Range){0, 0}
                                                  : range_of_result(narrower->kernel, test, args);
}

static IrInstr *simpler_test(Narrower *narrower, IrBuilder *b, const IrInstr *test) {
    if (test->op == IR_ULT || test->op == IR_ULE)
        return test_with_clamped_parameter(narrower, b, test);
    Range truth = truth_here(narrower, test);
    if (truth.low == truth.high)
        return ir_int(b, IR_BOOL, truth.low);
    IrInstr *simpler = test_without_offsets(narrower, b, test);
    return simpler ? simpler : test_with_clamped_parameter(narrower, b, test);
}

/* What may stand for a pure operation or a GET, or NULL. */
static IrInstr *simpler_value(Narrower *narrower, IrBuilder *b, const IrInstr *instr) {
    if ((instr->op == IR_I64_TO_F32 || instr->op == IR_I64_TO_F64) && instr->args[0]->op == IR_ZEXT)
        return ir_op1(b, instr->type == IR_F32 ? IR_U32_TO_F32 : IR_U32_TO_F64,
                      instr->args[0]->args[0]);
    if (!ir_type_is_integer(instr->type) && instr->type != IR_BOOL)
        return NULL;
    Range range = bounds_of(&narrower->bounds, instr);
    if (range.low == range.high)
        return ir_int(b, instr->type, range.low);
    if (instr->op == IR_WRAP && is_from_lua_source(narrower->kernel))
        return ir_low_half(b, instr->args[0]);
    if ((instr->op == IR_F32_TO_I64 || instr->op == IR_F64_TO_I64) && fits_32_bits(narrower, instr))
        return ir_op1(
            b, IR_SEXT,
            ir_op1(b, instr->op == IR_F32_TO_I64 ? IR_F32_TO_I32 : IR_F64_TO_I32, instr->args[0]));
    if (ir_op_has(instr->op, IR_INTEGERS) && ir_op_has(instr->op, IR_TESTS))
        return simpler_test(narrower, b, instr);
    return instr->type == IR_I64 ? in_32_bits(narrower, b, instr) : NULL;
}

static bool is_unsaturated(Narrower *narrower, const IrInstr *value) {
    return range_within(bounds_of(&narrower->bounds, value),
                        (Range){1 - IR_SATURATED, IR_SATURATED - 1});
}

/* A Lua kernel has checked that each float which it converts has an
 * integer's value. How large that is matters little once it is clamped, or compared with something
 * small. */
static void saturate_operands(Narrower *narrower, IrBuilder *b, IrInstr *instr) {
    bool is_test = ir_op_has(instr->op, IR_INTEGERS) && ir_op_has(instr->op, IR_TESTS);
    if (!is_from_lua_source(narrower->kernel) ||
        !(is_test || instr->op == IR_SMIN || instr->op == IR_SMAX))
        return;
    for (int side = 0; side < 2; side++) {
        IrInstr *given = instr->args[side];
        if (is_unsaturated(narrower, is_test ? instr->args[!side] : instr))
            instr->args[side] = ir_saturate(b, given);
        narrower->changed |= instr->args[side] != given;
    }
}

static void narrow_value(Narrower *narrower, IrInstr *instr) {
    if (on_naturals(instr->op) != instr->op && is_natural(narrower, instr->args[0]) &&
        is_natural(narrower, instr->args[instr->arg_count - 1])) {
        instr->op = on_naturals(instr->op);
        narrower->changed = true;
    }
    IrBuilder b = ir_builder_before(narrower->kernel, instr);
    saturate_operands(narrower, &b, instr);
    if (ir_op_divides(instr->op))
        clamp_divisor(narrower, &b, instr);
    IrInstr *simpler = simpler_value(narrower, &b, instr);
    if (simpler)
        ir_replace(instr, simpler);
    narrower->changed |= simpler != NULL;
}

/* The index and the length that a fault would report. */
static void narrow_subscript(Narrower *narrower, IrInstr *check) {
    for (uint32_t i = 1; i < check->arg_count; i++) {
        narrower->changed |= check->args[i]->op == IR_SEXT;
        if (check->args[i]->op == IR_SEXT)
            check->args[i] = check->args[i]->args[0];
    }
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
    Range range = truth_here(narrower, instr->args[0]);
    if (range.low != range.high || ir_is_const(instr->args[0]))
        return;
    IrBuilder b = ir_builder_before(narrower->kernel, instr);
    instr->args[0] = ir_int(&b, IR_BOOL, range.low);
    narrower->changed = true;
}

static void narrow_instr(void *context, IrInstr *instr) {
    Narrower *narrower = context;
    if (instr->op == IR_IF || instr->op == IR_SELECT || instr->op == IR_CHECK)
        settle_condition(narrower, instr);
    if (ir_op_has(instr->op, IR_PURE) || instr->op == IR_GET)
        narrow_value(narrower, instr);
    else if (ir_op_has(instr->op, IR_ACCESS))
        narrow_access(narrower, instr);
    else if (instr->op == IR_CHECK && instr->check.kind == IR_FAULT_SUBSCRIPT)
        narrow_subscript(narrower, instr);
}

bool pass_narrow(IrKernel *kernel, Arena *scratch) {
    Narrower narrower = {kernel, bounds_start(kernel, scratch), false};
    bounds_walk(&narrower.bounds, narrow_instr, &narrower);
    halve_finish(kernel);
    return halve_unread(kernel, scratch) || narrower.changed;
}
