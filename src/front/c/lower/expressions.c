/* expressions.c: the value or the location of each kind of expression. */
#include "front/c/lower/lowering.h"

IrInstr *lower_scalar(Lowering *lowering, const Expr *expr) {
    return lower_value(lowering, expr)[0];
}

Value *lower_operands(Lowering *lowering, const Expr *expr) {
    bool is_discarded = lowering->discarded == expr;
    Value *values = ARENA_ARRAY(lowering->arena, Value, expr->operand_count);
    for (uint32_t done = 0; done < expr->operand_count; done++) {
        uint32_t i = (expr->first + done) % expr->operand_count;
        if (expr->kind == EXPR_SEQUENCE && (i + 1 < expr->operand_count || is_discarded))
            lowering->discarded = expr->operands[i];
        values[i] = lower_value(lowering, expr->operands[i]);
    }
    lower_at(lowering, expr->place);
    return values;
}

/* A variable that the host can change stands for its initialiser only where C needs a constant. */
static bool stands_for_constant(const Lowering *lowering, const Variable *variable) {
    return variable->constant &&
           (variable->type->qualifiers & QUALIFIER_CONST || lowering->evaluation);
}

static bool stands_for_value(const Lowering *lowering, const Variable *variable) {
    return variable->value && !lowering->evaluation;
}

static bool is_in_memory(const Lowering *lowering, const Expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return !stands_for_value(lowering, expr->variable) &&
               !stands_for_constant(lowering, expr->variable);
    return expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_MEMBER;
}

static IrInstr *copy_to_temporary(Lowering *lowering, const Expr *expr) {
    IrInstr *temporary = lower_temporary(lowering, expr->type);
    lower_initialize(lowering, temporary, expr);
    return temporary;
}

static IrInstr *lower_address(Lowering *lowering, const Expr *expr);
static Value lower_choice(Lowering *lowering, const Expr *expr, bool wants_place,
                          IrInstr *destination);
static Value lower_store_of(Lowering *lowering, const Expr *expr, Location *target);

/* For what only C++ makes an lvalue. */
static Location locate_place(Lowering *lowering, const Expr *expr) {
    Location location = {.type = expr->type};
    if (expr->kind == EXPR_CONDITIONAL) {
        location.pointer = lower_choice(lowering, expr, true, NULL)[0];
    } else if (expr->kind == EXPR_SEQUENCE) {
        for (uint32_t i = 0; i + 1 < expr->operand_count; i++)
            lower_value(lowering, expr->operands[i]);
        location.pointer = lower_address(lowering, expr->operands[expr->operand_count - 1]);
    } else {
        lower_store_of(lowering, expr, &location);
    }
    return location;
}

static Location locate(Lowering *lowering, const Expr *expr) {
    lower_enter(lowering, expr->place);
    Location location = {.type = expr->type};
    if (expr->is_place) {
        location = locate_place(lowering, expr);
        if (location.lanes)
            location =
                (Location){.pointer = lower_offset(lowering, location.pointer,
                                                   location.lanes[0] * type_size(expr->type)),
                           .type = expr->type};
    } else if (expr->kind == EXPR_VARIABLE && !stands_for_value(lowering, expr->variable)) {
        location.pointer = lower_variable_address(lowering, expr->variable);
    } else if (expr->kind == EXPR_DEREFERENCE) {
        location.pointer = lower_scalar(lowering, expr->operands[0]);
    } else if (expr->kind == EXPR_MEMBER) {
        IrInstr *whole = locate(lowering, expr->operands[0]).pointer;
        location.pointer = lower_offset(lowering, whole, expr->offset);
        location.bits = expr->bits;
    } else if (expr->kind == EXPR_SWIZZLE) {
        location.pointer = locate(lowering, expr->operands[0]).pointer;
        location.lanes = expr->lanes;
    } else if (type_is_aggregate(expr->type)) {
        location.pointer = lower_scalar(lowering, expr);
    } else {
        location.pointer = copy_to_temporary(lowering, expr);
    }
    lower_at(lowering, expr->place);
    lower_leave(lowering);
    return location;
}

static IrInstr *lower_address(Lowering *lowering, const Expr *expr) {
    if (expr->kind == EXPR_SWIZZLE && expr->type->kind == TYPE_VECTOR)
        return copy_to_temporary(lowering, expr);
    Location location = locate(lowering, expr);
    uint64_t offset = location.lanes ? location.lanes[0] * type_size(expr->type) : 0;
    return lower_offset(lowering, location.pointer, offset);
}

static Value lower_variable(Lowering *lowering, const Expr *expr) {
    if (is_in_memory(lowering, expr))
        return lower_load(lowering, locate(lowering, expr));
    if (expr->variable->constant)
        return lower_value(lowering, expr->variable->constant);
    return expr->variable->value;
}

static Value lower_swizzle(Lowering *lowering, const Expr *expr) {
    const Expr *vector = expr->operands[0];
    if (is_in_memory(lowering, vector))
        return lower_load(lowering, locate(lowering, expr));
    Value whole = lower_value(lowering, vector);
    Value value = value_create(lowering, type_lanes(expr->type));
    /* The upper half of a three-lane vector ends in a lane that has no defined value. */
    for (unsigned i = 0; i < type_lanes(expr->type); i++)
        value[i] = whole[expr->lanes[i] % type_lanes(vector->type)];
    return value;
}

static Value lower_vector(Lowering *lowering, const Expr *expr) {
    Value *parts = lower_operands(lowering, expr);
    Value value = value_create(lowering, type_lanes(expr->type));
    unsigned filled = 0;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        for (unsigned lane = 0; lane < type_lanes(expr->operands[i]->type); lane++)
            value[filled++] = parts[i][lane];
    return value;
}

static void carry_side(Lowering *lowering, const Carrier *result, const Expr *side,
                       bool wants_place) {
    if (wants_place)
        carrier_set(lowering, result, value_of(lowering, lower_address(lowering, side)));
    else
        carrier_fill(lowering, result, side);
}

static Value lower_choice(Lowering *lowering, const Expr *expr, bool wants_place,
                          IrInstr *destination) {
    IrInstr *condition = lower_scalar(lowering, expr->operands[0]);
    if (ir_is_const(condition)) {
        const Expr *side = expr->operands[condition->constant.bits ? 1 : 2];
        if (destination)
            lower_initialize(lowering, destination, side);
        return destination   ? value_of(lowering, destination)
               : wants_place ? value_of(lowering, lower_address(lowering, side))
                             : lower_value(lowering, side);
    }
    if (lowering->evaluation)
        evaluation_stop(lowering);
    Carrier result = carrier_create(
        lowering, wants_place ? type_pointer(lowering->arena, expr->type) : expr->type,
        destination);
    IrBuilder *builder = lower_at(lowering, expr->place);
    IrInstr *branch = ir_begin_if(builder, condition);
    carry_side(lowering, &result, expr->operands[1], wants_place);
    ir_begin_otherwise(builder, branch);
    carry_side(lowering, &result, expr->operands[2], wants_place);
    ir_end(builder, branch);
    return carrier_get(lowering, &result);
}

Value lower_conditional(Lowering *lowering, const Expr *expr, IrInstr *destination) {
    return lower_choice(lowering, expr, false, destination);
}

static Value lower_statements(Lowering *lowering, const Expr *expr) {
    (lowering->evaluation ? evaluate_statement : lower_statement)(lowering, expr->statements);
    return expr->operand_count ? lower_value(lowering, expr->operands[0]) : NULL;
}

/* An assignment of any kind. It also says where it stored. */
static Value lower_store_of(Lowering *lowering, const Expr *expr, Location *target) {
    if (expr->kind == EXPR_ASSIGN) {
        Value value = lower_value(lowering, expr->operands[1]);
        *target = locate(lowering, expr->operands[0]);
        lower_store(lowering, *target, value);
        return target->bits.width ? lower_load(lowering, *target) : value;
    }
    Update update = {.target = expr->operands[0]}, *outer = lowering->update;
    lowering->update = &update;
    Value value = lower_value(lowering, expr->operands[1]);
    lowering->update = outer;
    *target = update.location;
    lower_at(lowering, expr->operands[0]->place);
    lower_store(lowering, update.location, value);
    if (expr->kind == EXPR_POST_UPDATE)
        return update.old_value;
    return target->bits.width ? lower_load(lowering, *target) : value;
}

static Value lower_old_value(Lowering *lowering) {
    Update *update = lowering->update;
    update->location = locate(lowering, update->target);
    return update->old_value = lower_load(lowering, update->location);
}

static void lower_print(Lowering *lowering, const Expr *expr, const Value *operands) {
    LIST(IrInstr *) values = {0};
    for (uint32_t i = 0; i < expr->operand_count; i++)
        for (unsigned lane = 0; lane < type_lanes(expr->operands[i]->type); lane++)
            LIST_PUSH(lowering->arena, &values, operands[i][lane]);
    ir_print(&lowering->builder, expr->text, (uint32_t)values.count, values.items);
}

/* For the kinds that evaluate all their operands, and then are one call of the builder. */
static IrInstr *lower_instruction(Lowering *lowering, const Expr *expr) {
    Value *operands = lower_operands(lowering, expr);
    IrBuilder *builder = &lowering->builder;
    const Type *type = expr->type;
    if (lowering->evaluation && expr->kind != EXPR_CONSTANT && expr->kind != EXPR_ADVANCE) {
        if (expr->kind != EXPR_ASSERT || !ir_is_const(operands[0][0]) ||
            !operands[0][0]->constant.bits)
            evaluation_stop(lowering);
        return NULL;
    }
    switch (expr->kind) {
    case EXPR_CONSTANT: return ir_const(builder, dtype_info[type->dtype].value, expr->constant);
    case EXPR_POSITION: return ir_position(builder, expr->op, expr->axis);
    case EXPR_ADVANCE:
        return ir_advance(builder, operands[0][0], operands[1][0], type_size(type->element));
    case EXPR_ATOMIC:
        return ir_atomic(builder, expr->atomic, type->dtype, operands[0][0], operands[1][0],
                         expr->operand_count > 2 ? operands[2][0] : NULL);
    case EXPR_VOTE: return ir_vote(builder, operands[0][0]);
    case EXPR_SHUFFLE:
        return ir_shuffle(builder, expr->shuffle, operands[0][0], operands[1][0], operands[2][0]);
    case EXPR_CLOCK: return ir_clock(builder);
    case EXPR_BALLOT: return ir_ballot(builder, operands[0][0]);
    case EXPR_WARP_SYNC: ir_warp_sync(builder); break;
    case EXPR_WARP_MASK: ir_warp_mask(builder, operands[0][0]); break;
    case EXPR_BARRIER: ir_barrier(builder); break;
    case EXPR_FENCE: ir_fence(builder); break;
    case EXPR_PRINT: lower_print(lowering, expr, operands); break;
    default:
        ir_check(builder, operands[0][0], (IrCheck){.kind = IR_FAULT_ASSERT, .text = expr->text});
    }
    return NULL;
}

static Value lower_by_kind(Lowering *lowering, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_VARIABLE: return lower_variable(lowering, expr);
    case EXPR_DEREFERENCE:
    case EXPR_MEMBER: return lower_load(lowering, locate(lowering, expr));
    case EXPR_SWIZZLE: return lower_swizzle(lowering, expr);
    case EXPR_ADDRESS: return value_of(lowering, lower_address(lowering, expr->operands[0]));
    case EXPR_CONVERT:
    case EXPR_OPERATION: return lower_arithmetic(lowering, expr);
    case EXPR_BIT_CAST: return lower_bit_cast(lowering, expr);
    case EXPR_VECTOR: return lower_vector(lowering, expr);
    case EXPR_CONSTRUCT:
    case EXPR_REPEAT:
    case EXPR_AGGREGATE: return value_of(lowering, copy_to_temporary(lowering, expr));
    case EXPR_CONDITIONAL: return lower_conditional(lowering, expr, NULL);
    case EXPR_STATEMENTS: return lower_statements(lowering, expr);
    case EXPR_SEQUENCE: return lower_operands(lowering, expr)[expr->operand_count - 1];
    case EXPR_ASSIGN:
    case EXPR_UPDATE:
    case EXPR_POST_UPDATE: return lower_store_of(lowering, expr, &(Location){0});
    case EXPR_INITIALIZE:
        lower_initialize(lowering, lower_address(lowering, expr->operands[0]), expr->operands[1]);
        return NULL;
    case EXPR_CALL_INDIRECT: return lower_indirect_call(lowering, expr);
    case EXPR_PLACEHOLDER:
        source_fail(lowering->arena, expr->place,
                    "this is a member, and there is no object here for it to belong to");
    case EXPR_BRACES:
        source_fail(lowering->arena, expr->place, "a list in braces cannot be used here");
    case EXPR_OVERLOADED:
        source_fail(lowering->arena, expr->place, "this is a function, so it must be called");
    case EXPR_OLD_VALUE: return lower_old_value(lowering);
    case EXPR_CALL:
    case EXPR_CALL_PER_LANE: return lower_call(lowering, expr, NULL);
    default: return value_of(lowering, lower_instruction(lowering, expr));
    }
}

Value lower_value(Lowering *lowering, const Expr *expr) {
    lower_enter(lowering, expr->place);
    Value value = lower_by_kind(lowering, expr);
    lower_leave(lowering);
    return value;
}
