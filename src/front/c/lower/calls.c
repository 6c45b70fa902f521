/* calls.c: inlining. */
#include "front/c/lower/lowering.h"

#include <string.h>

/* The statement that ends a function, if that is its only `return`. */
static const Statement *only_return(const Function *function) {
    const Statement *last = function->body->body;
    while (last && last->next)
        last = last->next;
    return function->return_count == 1 && last && last->kind == STATEMENT_RETURN ? last : NULL;
}

/* With one way out, a result needs no variable, and a constant one stays a constant. */
static Value lower_straight_body(Lowering *lowering, const Function *function,
                                 const Statement *last) {
    for (Statement *statement = function->body->body; statement != last;
         statement = statement->next)
        lower_statement(lowering, statement);
    return last->expr ? lower_value(lowering, last->expr) : NULL;
}

Value lower_body(Lowering *lowering, Function *function, IrInstr *destination) {
    IrBuilder *builder = &lowering->builder;
    const Type *result_type = function->type->element;
    const Statement *last = only_return(function);
    bool has_labels = function->labels.count > 0, is_entry = function == lowering->entry;
    Frame frame = {.function = function}, *caller = lowering->frame;
    Value result = NULL;

    lowering->frame = &frame;
    function->is_being_inlined = true;
    if (last && !has_labels && !type_is_aggregate(result_type)) {
        result = lower_straight_body(lowering, function, last);
    } else {
        bool needs_block = has_labels || (!is_entry && function->return_count > 0);
        IrInstr *block = needs_block ? ir_begin_block(builder) : NULL;
        frame.exit = is_entry ? NULL : block;
        frame.result = carrier_create(lowering, result_type, destination);
        LIST_EACH (label, &function->labels)
            (*label)->instr = ir_label_create(builder);
        lower_statement(lowering, function->body);
        if (block)
            ir_end(builder, block);
        result = carrier_get(lowering, &frame.result);
    }
    function->is_being_inlined = false;
    lowering->frame = caller;
    return result;
}

static Value inline_function(Lowering *lowering, Function *function, const Value *arguments,
                             IrInstr *destination) {
    if (lowering->evaluation)
        return evaluate_call(lowering, function, arguments);
    bool in_builtin = lowering->in_builtin;
    lowering->in_builtin = function->is_builtin || function->is_library;
    for (size_t i = 0; i < function->parameters.count; i++)
        lower_define(lowering, function->parameters.items[i], arguments[i]);
    Value result = lower_body(lowering, function, destination);
    lowering->in_builtin = in_builtin;
    return result;
}

static Value inline_per_lane(Lowering *lowering, const Expr *call, const Value *arguments) {
    const Type *signature = call->function->type;
    Value *scalars = ARENA_ARRAY(lowering->arena, Value, call->operand_count);
    Value result = value_create(lowering, type_lanes(call->type));
    for (unsigned lane = 0; lane < type_lanes(call->type); lane++) {
        for (uint32_t i = 0; i < call->operand_count; i++) {
            const Type *type = signature->parameters[i].type;
            scalars[i] = type->kind == TYPE_VECTOR ? arguments[i]
                         : type->kind != TYPE_POINTER
                             ? &arguments[i][lane]
                             : value_of(lowering, lower_offset(lowering, arguments[i][0],
                                                               lane * type_size(type->element)));
        }
        result[lane] = inline_function(lowering, call->function, scalars, NULL)[0];
    }
    return result;
}

static void check_can_inline(Lowering *lowering, const Expr *call, const Function *function) {
    const char *name = function->title;
    if (!function->body)
        source_fail(lowering->arena, call->place, "'%s' is declared, but never defined", name);
    if (function->is_being_inlined && !lowering->evaluation) {
        *lowering->output->is_past_limit = false;
        source_fail(lowering->arena, call->place,
                    "recursion is not supported, and this calls '%s' from within itself; write it "
                    "as a loop",
                    name);
    }
    if (function->return_count == 0 && function->type->element->kind != TYPE_VOID &&
        call != lowering->discarded)
        source_fail(lowering->arena, call->place,
                    "the result of '%s' is used, but it has no 'return' statement", name);
}

/* Only running it can end a constexpr function's recursion. NULL if its result is not known. */
static Value fold_call(Lowering *lowering, const Expr *call) {
    IrScalar lanes[MAX_LANES];
    if (lowering->evaluation || !call->function->is_constexpr ||
        !lower_constant(lowering->output, call, lanes))
        return NULL;
    Value value = value_create(lowering, type_lanes(call->type));
    for (unsigned i = 0; i < type_lanes(call->type); i++)
        value[i] = ir_const(&lowering->builder, dtype_info[call->type->dtype].value, lanes[i]);
    return value;
}

Value lower_call(Lowering *lowering, const Expr *call, IrInstr *destination) {
    Value known = fold_call(lowering, call);
    if (known)
        return known;
    check_can_inline(lowering, call, call->function);
    const Value *arguments = lower_operands(lowering, call);
    return call->kind == EXPR_CALL
               ? inline_function(lowering, call->function, arguments, destination)
               : inline_per_lane(lowering, call, arguments);
}

void lower_construction(Lowering *lowering, IrInstr *pointer, const Expr *call) {
    check_can_inline(lowering, call, call->function);
    Value *arguments = ARENA_ARRAY(lowering->arena, Value, call->operand_count + 1);
    arguments[0] = value_of(lowering, pointer);
    memcpy(arguments + 1, lower_operands(lowering, call), call->operand_count * sizeof(Value));
    inline_function(lowering, call->function, arguments, NULL);
}

/* It becomes a choice among all the functions of its type whose addresses are taken. */
Value lower_indirect_call(Lowering *lowering, const Expr *call) {
    if (lowering->evaluation)
        evaluation_stop(lowering);
    const Value *operands = lower_operands(lowering, call);
    IrBuilder *builder = &lowering->builder;
    Carrier result = carrier_create(lowering, call->type, NULL);
    IrInstr *number = operands[0][0], *choice = ir_begin_block(builder);
    LIST_EACH (each, &lowering->output->pointed_to) {
        Function *function = *each;
        IrInstr *matches =
            ir_op2(builder, IR_EQ, number, ir_int(builder, IR_I64, function->number));
        if (!type_same(function->type, call->operands[0]->type->element) ||
            (ir_is_const(matches) && !matches->constant.bits))
            continue;
        check_can_inline(lowering, call, function);
        IrInstr *branch = ir_begin_if(builder, matches);
        carrier_set(lowering, &result, inline_function(lowering, function, operands + 1, NULL));
        ir_break(builder, choice);
        ir_end(builder, branch);
    }
    ir_check(lower_at(lowering, call->place), ir_int(builder, IR_BOOL, false),
             (IrCheck){.kind = IR_FAULT_ASSERT,
                       .text = "the pointer that is called points to a function"});
    ir_end(builder, choice);
    return carrier_get(lowering, &result);
}
