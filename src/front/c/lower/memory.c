/* memory.c: loads, stores and copies of every type. */
#include "front/c/lower/lowering.h"

/* A larger array is copied by a loop. */
enum { MAX_UNROLLED_BYTES = 256 };

IrInstr *lower_offset(Lowering *lowering, IrInstr *pointer, uint64_t bytes) {
    IrBuilder *builder = &lowering->builder;
    return bytes ? ir_advance(builder, pointer, ir_int(builder, IR_I64, (int64_t)bytes), 1)
                 : pointer;
}

static IrInstr *lane_address(Lowering *lowering, Location location, unsigned lane) {
    return lower_offset(lowering, location.pointer,
                        (location.lanes ? location.lanes[lane] : lane) *
                            dtype_info[location.type->dtype].size);
}

/* The unsigned integer that holds a bit-field. */
static Location unit_of(Lowering *lowering, Location field) {
    const Type *unit = type_scalar(dtype_integer(dtype_info[field.bits.unit].size, false));
    return (Location){.pointer = field.pointer,
                      .type = type_qualified(lowering->arena, unit, field.type->qualifiers)};
}

static Value load_bits(Lowering *lowering, Location field) {
    IrBuilder *builder = &lowering->builder;
    Location unit = unit_of(lowering, field);
    IrInstr *bits = ir_convert(builder, lower_load(lowering, unit)[0], unit.type->dtype, DTYPE_U64);
    bits = ir_op2(builder, IR_SHL, bits,
                  ir_int(builder, IR_I64, 64 - field.bits.shift - field.bits.width));
    bits = ir_op2(builder, dtype_info[field.bits.unit].is_signed ? IR_SSHR : IR_USHR, bits,
                  ir_int(builder, IR_I64, 64 - field.bits.width));
    return value_of(lowering, ir_convert(builder, bits, DTYPE_U64, field.type->dtype));
}

static void store_bits(Lowering *lowering, Location field, IrInstr *value) {
    IrBuilder *builder = &lowering->builder;
    Location unit = unit_of(lowering, field);
    IrInstr *old = ir_convert(builder, lower_load(lowering, unit)[0], unit.type->dtype, DTYPE_U64);
    uint64_t mask = UINT64_MAX >> (64 - field.bits.width) << field.bits.shift;
    value = ir_op2(builder, IR_SHL, ir_convert(builder, value, field.type->dtype, DTYPE_U64),
                   ir_int(builder, IR_I64, field.bits.shift));
    IrInstr *both = ir_op2(builder, IR_OR,
                           ir_op2(builder, IR_AND, old, ir_int(builder, IR_I64, (int64_t)~mask)),
                           ir_op2(builder, IR_AND, value, ir_int(builder, IR_I64, (int64_t)mask)));
    lower_store(lowering, unit,
                value_of(lowering, ir_convert(builder, both, DTYPE_U64, unit.type->dtype)));
}

Value lower_load(Lowering *lowering, Location location) {
    const Type *type = location.type;
    if (location.bits.width)
        return load_bits(lowering, location);
    if (type_is_aggregate(type))
        return value_of(lowering, location.pointer);
    Value value = value_create(lowering, type_lanes(type));
    for (unsigned i = 0; i < type_lanes(type); i++) {
        IrInstr *pointer = lane_address(lowering, location, i);
        value[i] = lowering->evaluation ? evaluate_load(lowering, type->dtype, pointer)
                                        : ir_load(&lowering->builder, type->dtype, pointer,
                                                  type->qualifiers & QUALIFIER_VOLATILE);
    }
    return value;
}

static Value zero_value(Lowering *lowering, const Type *type) {
    Value value = value_create(lowering, type_lanes(type));
    for (unsigned i = 0; i < type_lanes(type); i++)
        value[i] = ir_int(&lowering->builder, dtype_info[type->dtype].value, 0);
    return value;
}

/* With no `source`, it fills with zeros. */
static void copy(Lowering *lowering, const Type *type, IrInstr *target, IrInstr *source);

static void copy_part(Lowering *lowering, const Type *type, IrInstr *target, IrInstr *source,
                      uint64_t offset) {
    copy(lowering, type, lower_offset(lowering, target, offset),
         source ? lower_offset(lowering, source, offset) : NULL);
}

/* A pass over an array's elements. */
typedef struct {
    const Type *array;
    IrInstr *target, *source;
    const Expr *value; /* that each is made by, if there is no source; or NULL for zeros */
} Sweep;

static void sweep_element(Lowering *lowering, const Sweep *sweep, IrInstr *index) {
    IrBuilder *builder = &lowering->builder;
    const Type *element = sweep->array->element;
    IrInstr *target = ir_advance(builder, sweep->target, index, type_size(element));
    if (sweep->value)
        lower_initialize(lowering, target, sweep->value);
    else
        copy(lowering, element, target,
             sweep->source ? ir_advance(builder, sweep->source, index, type_size(element)) : NULL);
}

static void sweep_array(Lowering *lowering, const Sweep *sweep) {
    IrBuilder *builder = &lowering->builder;
    const Type *array = sweep->array;
    if (type_size(array) <= MAX_UNROLLED_BYTES || lowering->evaluation) {
        for (uint64_t i = 0; i < array->count; i++)
            sweep_element(lowering, sweep, ir_int(builder, IR_I64, (int64_t)i));
        return;
    }
    IrVariable *counter = ir_variable_create(builder->kernel, IR_I64, "copied");
    ir_set(builder, counter, ir_int(builder, IR_I64, 0));
    IrInstr *loop = ir_begin_loop(builder);
    IrInstr *index = ir_get(builder, counter);
    IrInstr *count = ir_int(builder, IR_I64, (int64_t)array->count);
    IrInstr *finished = ir_begin_if(builder, ir_op2(builder, IR_SLE, count, index));
    ir_break(builder, loop);
    ir_end(builder, finished);
    sweep_element(lowering, sweep, index);
    ir_set(builder, counter, ir_op2(builder, IR_ADD, index, ir_int(builder, IR_I64, 1)));
    ir_end(builder, loop);
}

/* An array that covers all of a union, whichever member is in use. */
static const Type *as_words(Lowering *lowering, const Type *type) {
    unsigned dtypes = type_dtypes(type);
    uint64_t alignment = type_alignment(type);
    Dtype word = dtype_integer(alignment < sizeof(uint32_t) ? alignment : sizeof(uint32_t), false);
    if (__builtin_popcount(dtypes) == 1 && dtypes != 1U << DTYPE_POINTER)
        word = (Dtype)__builtin_ctz(dtypes);
    else if (dtypes & (1U << DTYPE_I64 | 1U << DTYPE_U64 | 1U << DTYPE_F64 | 1U << DTYPE_POINTER))
        word = DTYPE_U64;
    return type_array(lowering->arena, type_scalar(word), type_size(type) / dtype_info[word].size);
}

static void copy(Lowering *lowering, const Type *type, IrInstr *target, IrInstr *source) {
    lower_enter(lowering, lowering->builder.place);
    if (type->record && type->record->is_union)
        type = as_words(lowering, type);
    if (type->record) {
        LIST_EACH (member, &type->record->members)
            copy_part(lowering, member->bits.width ? type_scalar(member->bits.unit) : member->type,
                      target, source, member->offset);
    } else if (type->kind == TYPE_ARRAY) {
        sweep_array(lowering, &(Sweep){type, target, source, NULL});
    } else {
        lower_store(lowering, (Location){.pointer = target, .type = type},
                    source ? lower_load(lowering, (Location){.pointer = source, .type = type})
                           : zero_value(lowering, type));
    }
    lower_leave(lowering);
}

void lower_store(Lowering *lowering, Location location, Value value) {
    const Type *type = location.type;
    if (location.bits.width) {
        store_bits(lowering, location, value[0]);
        return;
    }
    if (type_is_aggregate(type)) {
        copy(lowering, type, location.pointer, value[0]);
        return;
    }
    for (unsigned i = 0; i < type_lanes(type); i++) {
        IrInstr *pointer = lane_address(lowering, location, i);
        if (lowering->evaluation)
            evaluate_store(lowering, type->dtype, pointer, value[i]);
        else
            ir_store(&lowering->builder, type->dtype, pointer, value[i],
                     type->qualifiers & QUALIFIER_VOLATILE);
    }
}

static bool is_made_in_place(const Lowering *lowering, const Expr *expr) {
    if (expr->kind == EXPR_CALL || expr->kind == EXPR_CONDITIONAL)
        return knows_its_address(expr->type) && !lowering->evaluation;
    return expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_CONSTRUCT ||
           expr->kind == EXPR_REPEAT;
}

void lower_initialize(Lowering *lowering, IrInstr *pointer, const Expr *expr) {
    if (expr->kind == EXPR_BITS) {
        lower_store(lowering,
                    (Location){.pointer = pointer, .type = expr->type, .bits = expr->bits},
                    lower_value(lowering, expr->operands[0]));
        return;
    }
    if (!is_made_in_place(lowering, expr)) {
        lower_store(lowering, (Location){.pointer = pointer, .type = expr->type},
                    lower_value(lowering, expr));
        return;
    }
    lower_enter(lowering, expr->place);
    if (expr->kind == EXPR_CALL) {
        lower_call(lowering, expr, pointer);
    } else if (expr->kind == EXPR_CONDITIONAL) {
        lower_conditional(lowering, expr, pointer);
    } else if (expr->kind == EXPR_REPEAT) {
        sweep_array(lowering, &(Sweep){expr->type, pointer, NULL, expr->operands[0]});
    } else if (expr->kind == EXPR_CONSTRUCT) {
        if (expr->clears)
            copy(lowering, expr->type, pointer, NULL);
        lower_construction(lowering, pointer, expr);
    } else {
        if (expr->has_gaps)
            copy(lowering, expr->type, pointer, NULL);
        for (uint32_t i = 0; i < expr->operand_count; i++)
            lower_initialize(lowering, lower_offset(lowering, pointer, expr->offsets[i]),
                             expr->operands[i]);
    }
    lower_leave(lowering);
}

Carrier carrier_create(Lowering *lowering, const Type *type, IrInstr *memory) {
    Carrier carrier = {.type = type};
    if (type_is_aggregate(type)) {
        carrier.memory = memory ? memory : lower_temporary(lowering, type);
    } else if (type->kind != TYPE_VOID) {
        carrier.lanes = ARENA_ARRAY(lowering->arena, IrVariable *, type_lanes(type));
        for (unsigned i = 0; i < type_lanes(type); i++)
            carrier.lanes[i] =
                ir_variable_create(lowering->builder.kernel, dtype_info[type->dtype].value, NULL);
    }
    return carrier;
}

void carrier_set(Lowering *lowering, const Carrier *carrier, Value value) {
    if (carrier->memory)
        copy(lowering, carrier->type, carrier->memory, value[0]);
    for (unsigned i = 0; carrier->lanes && i < type_lanes(carrier->type); i++)
        ir_set(&lowering->builder, carrier->lanes[i], value[i]);
}

void carrier_fill(Lowering *lowering, const Carrier *carrier, const Expr *expr) {
    if (carrier->memory)
        lower_initialize(lowering, carrier->memory, expr);
    else
        carrier_set(lowering, carrier, lower_value(lowering, expr));
}

Value carrier_get(Lowering *lowering, const Carrier *carrier) {
    if (!carrier->lanes)
        return carrier->memory ? value_of(lowering, carrier->memory) : NULL;
    Value value = value_create(lowering, type_lanes(carrier->type));
    for (unsigned i = 0; i < type_lanes(carrier->type); i++)
        value[i] = ir_get(&lowering->builder, carrier->lanes[i]);
    return value;
}
