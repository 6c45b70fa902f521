#include "ir/build.h"

#include "ir/fold.h"

IrBuilder ir_builder_at_end(IrKernel *kernel, IrList *list) {
    return (IrBuilder){kernel, list, NULL, list->owner ? list->owner->place : kernel->place};
}

IrBuilder ir_builder_before(IrKernel *kernel, IrInstr *instr) {
    return (IrBuilder){kernel, instr->list, instr, instr->place};
}

IrInstr *ir_emit(IrBuilder *b, IrOp op, IrType type, uint32_t arg_count, IrInstr *const *args) {
    IrInstr *instr = ir_instr_create(b->kernel, op, type, arg_count);
    for (uint32_t i = 0; i < arg_count; i++)
        instr->args[i] = args[i];
    instr->place = b->place;
    ir_insert(b->list, b->before, instr);
    return instr;
}

IrInstr *ir_const(IrBuilder *b, IrType type, IrScalar value) {
    if (!ir_type_is_wide(type))
        value.bits = type == IR_BOOL ? value.u32 != 0 : value.u32;
    return ir_leaf(b->kernel, IR_CONST, type, value);
}

IrInstr *ir_int(IrBuilder *b, IrType type, int64_t value) {
    if (ir_type_is_float(type))
        return ir_float(b, type, (double)value);
    return ir_const(b, type, (IrScalar){.i64 = type == IR_BOOL ? value != 0 : value});
}

IrInstr *ir_float(IrBuilder *b, IrType type, double value) {
    IrScalar scalar = {.f64 = value};
    if (type == IR_F32)
        scalar.f32 = (float)value;
    return ir_const(b, type, scalar);
}

IrInstr *ir_parameter(IrBuilder *b, IrType type, uint32_t slot) {
    return ir_leaf(b->kernel, IR_PARAMETER, type, (IrScalar){.bits = slot});
}

IrInstr *ir_position(IrBuilder *b, IrOp op, uint32_t axis) {
    return ir_leaf(b->kernel, op, IR_I32, (IrScalar){.bits = axis});
}

IrInstr *ir_address(IrBuilder *b, IrObject *object) {
    return ir_leaf(b->kernel, IR_ADDRESS, IR_POINTER, (IrScalar){.bits = (uintptr_t)object});
}

IrInstr *ir_base(IrBuilder *b, IrObject *object) {
    return ir_leaf(b->kernel, IR_BASE, IR_I64, (IrScalar){.bits = (uintptr_t)object});
}

IrType ir_result_type(IrOp op, IrInstr *const *args) {
    if (ir_op_has(op, IR_TESTS))
        return IR_BOOL;
    if (ir_op_has(op, IR_CONVERTS))
        return ir_op_info[op].to;
    if (op == IR_DISTANCE || op == IR_POINTER_BITS)
        return IR_I64;
    return op == IR_BITS_POINTER ? IR_POINTER : args[op == IR_SELECT]->type;
}

static IrInstr *pure(IrBuilder *b, IrOp op, uint32_t count, IrInstr **args) {
    IrInstr *folded = ir_fold(b, op, count, args);
    return folded ? folded : ir_emit(b, op, ir_result_type(op, args), count, args);
}

IrInstr *ir_op1(IrBuilder *b, IrOp op, IrInstr *x) {
    return pure(b, op, 1, (IrInstr *[3]){x});
}

IrInstr *ir_op2(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y) {
    return pure(b, op, 2, (IrInstr *[3]){x, y});
}

IrInstr *ir_op3(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y, IrInstr *z) {
    return pure(b, op, 3, (IrInstr *[3]){x, y, z});
}

static IrInstr *wrap_to_narrow(IrBuilder *b, IrInstr *value, const DtypeInfo *to) {
    int bits = 8 * (int)to->size;
    if (!to->is_signed)
        return ir_op2(b, IR_AND, value, ir_int(b, IR_I32, (1 << bits) - 1));
    IrInstr *spare = ir_int(b, IR_I32, 32 - bits);
    return ir_op2(b, IR_SSHR, ir_op2(b, IR_SHL, value, spare), spare);
}

static IrInstr *integer_to_integer(IrBuilder *b, IrInstr *value, const DtypeInfo *from,
                                   const DtypeInfo *to) {
    if (from->value != to->value)
        value = ir_op1(b,
                       to->value == IR_I32 ? IR_WRAP
                       : from->is_signed   ? IR_SEXT
                                           : IR_ZEXT,
                       value);
    bool fits = from->size < to->size && (to->is_signed || !from->is_signed);
    return to->size >= 4 || fits ? value : wrap_to_narrow(b, value, to);
}

static IrInstr *integer_to_float(IrBuilder *b, IrInstr *value, const DtypeInfo *from, IrType to) {
    static const IrOp ops[2][2][2] = {
        {{IR_U32_TO_F32, IR_U32_TO_F64}, {IR_U64_TO_F32, IR_U64_TO_F64}},
        {{IR_I32_TO_F32, IR_I32_TO_F64}, {IR_I64_TO_F32, IR_I64_TO_F64}}};
    bool is_signed = from->is_signed || from->size < 4;
    return ir_op1(b, ops[is_signed][from->value == IR_I64][to == IR_F64], value);
}

static IrInstr *float_to_integer(IrBuilder *b, IrInstr *value, const DtypeInfo *to) {
    static const IrOp ops[2][2][2] = {
        {{IR_F32_TO_U32, IR_F64_TO_U32}, {IR_F32_TO_U64, IR_F64_TO_U64}},
        {{IR_F32_TO_I32, IR_F64_TO_I32}, {IR_F32_TO_I64, IR_F64_TO_I64}}};
    bool is_signed = to->is_signed || to->size < 4;
    value = ir_op1(b, ops[is_signed][to->value == IR_I64][value->type == IR_F64], value);
    if (to->size >= 4)
        return value;
    int high = (1 << (8 * to->size - to->is_signed)) - 1;
    value = ir_op2(b, IR_SMAX, value, ir_int(b, IR_I32, to->is_signed ? -high - 1 : 0));
    return ir_op2(b, IR_SMIN, value, ir_int(b, IR_I32, high));
}

IrInstr *ir_convert(IrBuilder *b, IrInstr *value, Dtype from, Dtype to) {
    if (from == to)
        return value;
    if (from == DTYPE_POINTER)
        return ir_convert(b, ir_op1(b, IR_POINTER_BITS, value), DTYPE_U64, to);
    if (to == DTYPE_POINTER)
        return ir_op1(b, IR_BITS_POINTER, ir_convert(b, value, from, DTYPE_U64));

    const DtypeInfo *source = &dtype_info[from], *target = &dtype_info[to];
    bool from_float = ir_type_is_float(source->value), to_float = ir_type_is_float(target->value);
    if (from == DTYPE_BOOL)
        return ir_op3(b, IR_SELECT, value, ir_int(b, target->value, 1),
                      ir_int(b, target->value, 0));
    if (to == DTYPE_BOOL)
        return ir_op2(b, from_float ? IR_FNE : IR_NE, value, ir_int(b, value->type, 0));
    if (from_float && to_float)
        return ir_op1(b, to == DTYPE_F64 ? IR_FWIDEN : IR_FNARROW, value);
    if (from_float)
        return float_to_integer(b, value, target);
    return to_float ? integer_to_float(b, value, source, target->value)
                    : integer_to_integer(b, value, source, target);
}

IrInstr *ir_advance(IrBuilder *b, IrInstr *pointer, IrInstr *count, uint64_t stride) {
    if (stride == 0)
        return pointer;
    IrInstr *advanced = pure(b, IR_ADVANCE, 2, (IrInstr *[3]){pointer, count});
    if (advanced != pointer)
        advanced->stride = stride;
    return advanced;
}

IrInstr *ir_load(IrBuilder *b, Dtype dtype, IrInstr *pointer, bool is_volatile) {
    IrInstr *load = ir_emit(b, IR_LOAD, dtype_info[dtype].value, 1, &pointer);
    load->access = (IrAccess){.dtype = dtype, .is_volatile = is_volatile};
    return load;
}

void ir_store(IrBuilder *b, Dtype dtype, IrInstr *pointer, IrInstr *value, bool is_volatile) {
    IrInstr *store = ir_emit(b, IR_STORE, IR_VOID, 2, (IrInstr *[]){pointer, value});
    store->access = (IrAccess){.dtype = dtype, .is_volatile = is_volatile};
}

IrInstr *ir_atomic(IrBuilder *b, IrAtomic atomic, Dtype dtype, IrInstr *pointer, IrInstr *first,
                   IrInstr *second) {
    IrInstr *instr = ir_emit(b, IR_ATOMIC, dtype_info[dtype].value, atomic == IR_ATOMIC_CAS ? 3 : 2,
                             (IrInstr *[]){pointer, first, second});
    instr->access = (IrAccess){.dtype = dtype, .atomic = atomic};
    return instr;
}

IrInstr *ir_get(IrBuilder *b, IrVariable *variable) {
    IrInstr *get = ir_emit(b, IR_GET, variable->type, 0, NULL);
    get->variable = variable;
    get->name = variable->name;
    return get;
}

void ir_set(IrBuilder *b, IrVariable *variable, IrInstr *value) {
    ir_emit(b, IR_SET, IR_VOID, 1, &value)->variable = variable;
}

void ir_barrier(IrBuilder *b) {
    ir_emit(b, IR_BARRIER, IR_VOID, 0, NULL);
}

IrInstr *ir_vote(IrBuilder *b, IrInstr *condition) {
    return ir_emit(b, IR_VOTE, IR_I32, 1, &condition);
}

IrInstr *ir_clock(IrBuilder *b) {
    return ir_emit(b, IR_CLOCK, IR_I64, 0, NULL);
}

void ir_fence(IrBuilder *b) {
    ir_emit(b, IR_FENCE, IR_VOID, 0, NULL);
}

void ir_check(IrBuilder *b, IrInstr *holds, IrCheck check) {
    if (!ir_is_const(holds) || !holds->constant.bits)
        ir_emit(b, IR_CHECK, IR_VOID, 1, &holds)->check = check;
}

void ir_print(IrBuilder *b, const char *format, uint32_t count, IrInstr *const *values) {
    ir_emit(b, IR_PRINT, IR_VOID, count, values)->print.format = format;
}

static IrInstr *begin(IrBuilder *b, IrOp op, uint32_t arg_count, IrInstr *const *args) {
    if (ir_depth(b->list) >= IR_MAX_NESTING)
        source_fail(b->kernel->arena, b->place,
                    "branches, loops and calls are nested more than %d deep", IR_MAX_NESTING);
    IrInstr *construct = ir_emit(b, op, IR_VOID, arg_count, args);
    b->list = &construct->body;
    b->before = NULL;
    return construct;
}

IrInstr *ir_begin_block(IrBuilder *b) {
    return begin(b, IR_BLOCK, 0, NULL);
}

IrInstr *ir_begin_loop(IrBuilder *b) {
    return begin(b, IR_LOOP, 0, NULL);
}

IrInstr *ir_begin_if(IrBuilder *b, IrInstr *condition) {
    return begin(b, IR_IF, 1, &condition);
}

void ir_begin_otherwise(IrBuilder *b, IrInstr *branch) {
    b->list = &branch->otherwise;
    b->before = NULL;
}

void ir_end(IrBuilder *b, IrInstr *construct) {
    b->list = construct->list;
    b->before = construct->next;
}

void ir_break(IrBuilder *b, IrInstr *block_or_loop) {
    ir_emit(b, IR_BREAK, IR_VOID, 0, NULL)->target = block_or_loop;
}

void ir_return(IrBuilder *b) {
    ir_emit(b, IR_RETURN, IR_VOID, 0, NULL);
}

IrInstr *ir_label_create(IrBuilder *b) {
    return ir_instr_create(b->kernel, IR_LABEL, IR_VOID, 0);
}

void ir_label_place(IrBuilder *b, IrInstr *label) {
    label->place = b->place;
    ir_insert(b->list, b->before, label);
}

void ir_goto(IrBuilder *b, IrInstr *label) {
    ir_emit(b, IR_GOTO, IR_VOID, 0, NULL)->target = label;
}
