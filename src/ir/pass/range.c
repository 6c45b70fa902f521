#include "ir/pass/range.h"

typedef __int128_t Wide;

static Wide least(Wide first, Wide second) {
    return first < second ? first : second;
}

static Wide greatest(Wide first, Wide second) {
    return first > second ? first : second;
}

Range range_of_type(IrType type) {
    if (type == IR_BOOL)
        return (Range){0, 1};
    return type == IR_I32 ? (Range){INT32_MIN, INT32_MAX} : (Range){INT64_MIN, INT64_MAX};
}

/* A result that may wrap round could be anything. */
static Range unless_wrapped(IrType type, Wide low, Wide high) {
    Range all = range_of_type(type);
    return low < all.low || high > all.high ? all : (Range){(int64_t)low, (int64_t)high};
}

Range range_of_leaf(const IrKernel *kernel, const IrInstr *leaf) {
    switch (leaf->op) {
    case IR_CONST: return (Range){ir_const_value(leaf), ir_const_value(leaf)};
    case IR_THREAD_ID: return (Range){0, kernel->max_block[leaf->axis] - 1};
    case IR_LANE: return (Range){0, leaf->lanes - 1};
    case IR_BLOCK_DIM: return (Range){1, kernel->max_block[leaf->axis]};
    case IR_BLOCK_ID: return (Range){0, kernel->max_grid[leaf->axis] - 1};
    case IR_GRID_DIM: return (Range){1, kernel->max_grid[leaf->axis]};
    case IR_PARAMETER:
        if (kernel->scalar_ranges && ir_type_is_integer(leaf->type)) {
            IrRange given = kernel->scalar_ranges[leaf->slot];
            return unless_wrapped(leaf->type, given.low, given.high);
        }
        return range_of_type(leaf->type);
    default: return range_of_type(leaf->type);
    }
}

Range range_around(Range first, Range second) {
    return (Range){(int64_t)least(first.low, second.low),
                   (int64_t)greatest(first.high, second.high)};
}

Range range_in_both(Range first, Range second) {
    return (Range){first.low > second.low ? first.low : second.low,
                   first.high < second.high ? first.high : second.high};
}

bool range_within(Range inner, Range outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}

static Range product(IrType type, Range x, Wide low, Wide high) {
    Wide corners[4] = {x.low * low, x.low * high, x.high * low, x.high * high};
    return unless_wrapped(type, least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                          greatest(greatest(corners[0], corners[1]), //
                                   greatest(corners[2], corners[3])));
}

static Range shifted(IrOp op, IrType type, Range x, Range count) {
    int bits = type == IR_I64 ? 64 : 32;
    if (count.low != count.high || count.low < 1 || count.low >= bits)
        return op != IR_SHL && x.low >= 0 ? (Range){0, x.high} : range_of_type(type);
    if (op == IR_SHL)
        return product(type, x, (Wide)1 << count.low, (Wide)1 << count.low);
    if (op == IR_USHR && x.low < 0)
        return (Range){0, range_of_type(type).high >> (count.low - 1)};
    return (Range){x.low >> count.low, x.high >> count.low};
}

static Range bitwise(IrOp op, IrType type, Range x, Range y) {
    if (type == IR_BOOL && op != IR_XOR)
        return op == IR_AND ? (Range){x.low & y.low, x.high & y.high}
                            : (Range){x.low | y.low, x.high | y.high};
    if (op == IR_AND && (x.low >= 0 || y.low >= 0))
        return (Range){
            0, (int64_t)least(x.low >= 0 ? x.high : INT64_MAX, y.low >= 0 ? y.high : INT64_MAX)};
    Range both = range_around(x, y);
    uint64_t used = (uint64_t)greatest(both.high, -1 - (Wide)both.low) | 1;
    int64_t high = (int64_t)(UINT64_MAX >> __builtin_clzll(used));
    return (Range){both.low < 0 ? -1 - high : 0, high};
}

static Range divided(IrOp op, IrType type, Range x, Range y) {
    bool is_remainder = op == IR_SREM || op == IR_UREM;
    if (y.low > 0 && (op == IR_UREM || (is_remainder && x.low >= 0)))
        return (Range){0, (int64_t)least(y.high - 1, x.low >= 0 ? x.high : INT64_MAX)};
    if (y.low > 0 && op == IR_SREM)
        return (Range){1 - y.high, y.high - 1};
    if (x.low >= 0 && (y.low >= 0 || op != IR_SDIV))
        return (Range){0, y.low > 0 && !is_remainder ? x.high / y.low : x.high};
    if (op == IR_SREM || (op == IR_SDIV && y.low >= 0))
        return range_around(x, (Range){0, 0});
    Wide most = greatest(-(Wide)x.low, x.high);
    return op == IR_SDIV ? unless_wrapped(type, -most, most) : range_of_type(type);
}

static Range floored_quotient(IrType type, Range x, Range y) {
    Range truncated = divided(IR_SDIV, type, x, y);
    if (y.low <= 0)
        return range_around(truncated, (Range){-1, -1});
    return (Range){x.low < 0 ? (x.low + 1) / y.low - 1 : 0, x.high > 0 ? x.high / y.low : 0};
}

static Range floored_remainder(Range x, Range y) {
    Range range = {y.low < 0 ? y.low + 1 : 0, y.high > 0 ? y.high - 1 : 0};
    return y.low <= 0 && y.high >= 0 ? range_around(range, x) : range;
}

static Range square(IrType type, Range x) {
    Wide most = greatest(-(Wide)x.low, x.high),
         fewest = greatest(0, greatest(x.low, -(Wide)x.high));
    return unless_wrapped(type, fewest * fewest, most * most);
}

static Range truth(bool always, bool never) {
    return (Range){always, !never};
}

static Range compared(IrOp op, Range x, Range y) {
    bool same = x.low == x.high && y.low == y.high && x.low == y.low;
    bool apart = x.high < y.low || y.high < x.low;
    if ((op == IR_ULT || op == IR_ULE) && (x.low < 0 || y.low < 0))
        return range_of_type(IR_BOOL);
    switch (op) {
    case IR_EQ: return truth(same, apart);
    case IR_NE: return truth(apart, same);
    case IR_SLT:
    case IR_ULT: return truth(x.high < y.low, x.low >= y.high);
    default: return truth(x.high <= y.low, x.low > y.high);
    }
}

static Range loaded(Dtype dtype) {
    const DtypeInfo *info = &dtype_info[dtype];
    if (info->size >= 4)
        return range_of_type(info->value);
    int64_t count = 1 << (8 * info->size);
    return info->is_signed ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

static const IrInstr *unextended(const IrInstr *value) {
    return value->op == IR_SEXT ? value->args[0] : value;
}

/* Whether a product is a block's first thread or a grid's threads, along one axis. */
static bool counts_threads(const IrInstr *product) {
    for (int side = 0; side < 2; side++) {
        const IrInstr *size = unextended(product->args[side]);
        const IrInstr *blocks = unextended(product->args[!side]);
        if (size->op == IR_BLOCK_DIM && (blocks->op == IR_BLOCK_ID || blocks->op == IR_GRID_DIM) &&
            size->axis == blocks->axis)
            return true;
    }
    return false;
}

static Range multiplied(const IrKernel *kernel, const IrInstr *instr, Range x, Range y) {
    if (instr->args[0] == instr->args[1])
        return square(instr->type, x);
    Range range = product(instr->type, x, y.low, y.high), threads = {0, kernel->max_extent};
    bool is_capped = kernel->max_extent && counts_threads(instr) && !range_within(range, threads);
    return is_capped ? threads : range;
}

Range range_of_result(const IrKernel *kernel, const IrInstr *instr, const Range args[3]) {
    IrOp op = instr->op;
    IrType type = instr->type;
    Range x = args[0], y = args[1];
    if (ir_op_has(op, IR_INTEGERS) && ir_op_has(op, IR_TESTS))
        return compared(op, x, y);
    switch (op) {
    case IR_ADD: return unless_wrapped(type, (Wide)x.low + y.low, (Wide)x.high + y.high);
    case IR_SUB: return unless_wrapped(type, (Wide)x.low - y.high, (Wide)x.high - y.low);
    case IR_MUL: return multiplied(kernel, instr, x, y);
    case IR_SHL:
    case IR_SSHR:
    case IR_USHR: return shifted(op, type, x, y);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return bitwise(op, type, x, y);
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM: return divided(op, type, x, y);
    case IR_FLOORDIV: return floored_quotient(type, x, y);
    case IR_FLOORMOD: return floored_remainder(x, y);
    case IR_SMIN: return (Range){(int64_t)least(x.low, y.low), (int64_t)least(x.high, y.high)};
    case IR_SMAX:
        return (Range){(int64_t)greatest(x.low, y.low), (int64_t)greatest(x.high, y.high)};
    case IR_POPCOUNT:
    case IR_CLZ: return (Range){0, 64};
    case IR_SEXT: return x;
    case IR_ZEXT: return x.low >= 0 ? x : (Range){0, UINT32_MAX};
    case IR_WRAP: return unless_wrapped(type, x.low, x.high);
    case IR_NOT: return (Range){!x.high, !x.low};
    case IR_SELECT: return x.low ? y : x.high ? range_around(y, args[2]) : args[2];
    case IR_LOAD: return loaded(instr->access.dtype);
    default: return range_of_type(type);
    }
}
