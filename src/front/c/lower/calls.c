/* calls.c: inlining. */
#include "front/c/lower/lowering.h"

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

Value lower_body(Lowering *lowering, Function *function) {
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
        frame.result = carrier_create(lowering, result_type);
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

static Value inline_function(Lowering *lowering, Function *function, const Value *arguments) {
    bool in_builtin = lowering->in_builtin;
    lowering->in_builtin = function->is_builtin;
    for (uint64_t i = 0; i < function->type->count; i++)
        lower_define(lowering, function->parameters[i], arguments[i]);
    Value result = lower_body(lowering, function);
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
            scalars[i] = type->kind != TYPE_POINTER
                             ? &arguments[i][lane]
                             : value_of(lowering, lower_offset(lowering, arguments[i][0],
                                                               lane * type_size(type->element)));
        }
        result[lane] = inline_function(lowering, call->function, scalars)[0];
    }
    return result;
}

static void check_can_inline(Lowering *lowering, const Expr *call) {
    const Function *function = call->function;
    const char *name = function->name->spelling->text;
    if (!function->body)
        source_fail(lowering->arena, call->place, "'%s' is declared, but never defined", name);
    if (function->is_being_inlined)
        source_fail(lowering->arena, call->place,
                    "recursion is not supported, and this calls '%s' from within itself; write it "
                    "as a loop",
                    name);
    if (function->return_count == 0 && call->type->kind != TYPE_VOID && call != lowering->discarded)
        source_fail(lowering->arena, call->place,
                    "the result of '%s' is used, but it has no 'return' statement", name);
}

Value lower_call(Lowering *lowering, const Expr *call) {
    check_can_inline(lowering, call);
    const Value *arguments = lower_operands(lowering, call);
    return call->kind == EXPR_CALL ? inline_function(lowering, call->function, arguments)
                                   : inline_per_lane(lowering, call, arguments);
}
