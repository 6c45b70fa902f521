/* arithmetic.c: operations and conversions, lane by lane. */
#include "front/c/lower/lowering.h"

enum { MAX_OPERANDS = 3 };

static IrInstr *shift_out(IrBuilder *builder, IrOp op, IrInstr *value, IrInstr *count) {
    IrInstr *most = ir_int(builder, value->type, value->type == IR_I64 ? 63 : 31);
    if (op == IR_SSHR)
        return ir_op2(builder, op, value, ir_op2(builder, IR_UMIN, count, most));
    return ir_op3(builder, IR_SELECT, ir_op2(builder, IR_ULE, count, most),
                  ir_op2(builder, op, value, count), ir_int(builder, value->type, 0));
}

static IrInstr *operate_on_lane(IrBuilder *builder, const Expr *expr, const Value *operands,
                                unsigned lane) {
    IrInstr *result;
    if (expr->shifts_out)
        result = shift_out(builder, expr->op, operands[0][lane], operands[1][lane]);
    else if (expr->operand_count == 1)
        result = ir_op1(builder, expr->op, operands[0][lane]);
    else if (expr->operand_count == 2)
        result = ir_op2(builder, expr->op, operands[0][lane], operands[1][lane]);
    else
        result = ir_op3(builder, expr->op, operands[0][lane], operands[1][lane], operands[2][lane]);

    /* A vector's narrow lanes are not promoted, so they wrap. */
    Dtype dtype = expr->type->dtype;
    return result->type == IR_I32 ? ir_convert(builder, result, dtype_promoted(dtype), dtype)
                                  : result;
}

/* Finishes `expr`, given the value of the operand that is evaluated first. */
static Value finish(Lowering *lowering, const Expr *expr, Value first) {
    if (expr->type->kind == TYPE_VOID)
        return first;
    Value operands[MAX_OPERANDS] = {first, first, first};
    for (uint32_t i = 1; i < expr->operand_count; i++) {
        uint32_t next = (expr->first + i) % expr->operand_count;
        operands[next] = lower_value(lowering, expr->operands[next]);
    }
    IrBuilder *builder = lower_at(lowering, expr->place);
    const Type *from = expr->operands[0]->type;
    Value value = value_create(lowering, type_lanes(expr->type));
    for (unsigned i = 0; i < type_lanes(expr->type); i++) {
        if (expr->kind == EXPR_OPERATION)
            value[i] = operate_on_lane(builder, expr, operands, i);
        else if (i < type_lanes(from))
            value[i] = ir_convert(builder, first[i], from->dtype, expr->type->dtype);
        else
            value[i] = value[0];
    }
    return value;
}

/* A long sum is a deep tree, so the first operands are followed by a loop. */
Value lower_arithmetic(Lowering *lowering, const Expr *expr) {
    LIST(const Expr *) chain = {0};
    while (expr->kind == EXPR_OPERATION || expr->kind == EXPR_CONVERT) {
        LIST_PUSH(lowering->arena, &chain, expr);
        expr = expr->operands[expr->first];
    }
    lowering->steps += chain.count;
    Value value = lower_value(lowering, expr);
    while (chain.count > 0)
        value = finish(lowering, chain.items[--chain.count], value);
    return value;
}

static IrInstr *bit_cast_lane(IrBuilder *builder, IrInstr *lane, Dtype from, Dtype to) {
    if (dtype_is_float(from) == dtype_is_float(to))
        return ir_convert(builder, lane, from, to);
    if (dtype_is_float(from))
        return ir_op1(builder, from == DTYPE_F32 ? IR_F32_BITS : IR_F64_BITS, lane);
    return ir_op1(builder, to == DTYPE_F32 ? IR_BITS_F32 : IR_BITS_F64, lane);
}

/* The lane of type `to` that starts `offset` bytes into `source`, whose lanes are of type `from`.
 */
static IrInstr *gather_bits(IrBuilder *builder, Value source, const Type *from, Dtype to,
                            size_t offset) {
    size_t from_size = dtype_info[from->dtype].size, to_size = dtype_info[to].size;
    Dtype piece = dtype_integer(from_size, false);
    Dtype word = dtype_promoted(dtype_integer(from_size > to_size ? from_size : to_size, false));
    IrType word_type = dtype_info[word].value;
    IrInstr *bits = ir_int(builder, word_type, 0);
    for (size_t done = 0; done < to_size; done += from_size) {
        size_t lane = (offset + done) / from_size;
        if (lane >= type_lanes(from))
            break; /* the padding of a three-lane vector */
        IrInstr *part = bit_cast_lane(builder, source[lane], from->dtype, piece);
        part = ir_convert(builder, part, piece, word);
        part = ir_op2(builder, IR_USHR, part,
                      ir_int(builder, word_type, (int64_t)(offset % from_size * 8)));
        part = ir_op2(builder, IR_SHL, part, ir_int(builder, word_type, (int64_t)done * 8));
        bits = ir_op2(builder, IR_OR, bits, part);
    }
    Dtype whole = dtype_integer(to_size, false);
    return bit_cast_lane(builder, ir_convert(builder, bits, word, whole), whole, to);
}

Value lower_bit_cast(Lowering *lowering, const Expr *expr) {
    const Type *from = expr->operands[0]->type;
    Dtype to = expr->type->dtype;
    Value source = lower_value(lowering, expr->operands[0]);
    IrBuilder *builder = lower_at(lowering, expr->place);
    Value value = value_create(lowering, type_lanes(expr->type));
    for (unsigned i = 0; i < type_lanes(expr->type); i++) {
        if (dtype_info[from->dtype].size == dtype_info[to].size && i < type_lanes(from))
            value[i] = bit_cast_lane(builder, source[i], from->dtype, to);
        else
            value[i] = gather_bits(builder, source, from, to, i * dtype_info[to].size);
    }
    return value;
}
