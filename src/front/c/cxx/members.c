/* members.c: using the fields and methods of an object. */
#include "front/c/cxx/cxx.h"

Expr *select_field(Parser *parser, Expr *object, const Symbol *field) {
    const Type *owner = field->scope->type;
    return make_field(parser, convert_to_base(parser, object, owner),
                      record_find(owner->record, field->name));
}

/* Whether it only finds a place, with no call or change on the way. */
static bool is_plain_path(const Expr *expr) {
    for (; !expr->is_constant && expr->operand_count; expr = expr->operands[0]) {
        bool is_step = expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREFERENCE ||
                       expr->kind == EXPR_ADDRESS || expr->kind == EXPR_CONVERT;
        if (!is_step && !(expr->kind == EXPR_ADVANCE && expr->operands[1]->is_constant))
            return false;
    }
    return expr->kind != EXPR_CALL || expr->is_constant;
}

Expr *after_evaluating(Parser *parser, Expr *object, Expr *member) {
    if (is_plain_path(object))
        return member;
    if (member->type->kind == TYPE_ARRAY)
        return make_dereference(
            parser, after_evaluating(parser, object, make_address(parser, member, member->place)),
            member->place);
    Expr *parts[] = {make_address(parser, object, object->place), member};
    return make_sequence(parser, (ExprList){parts, COUNT_OF(parts), 0});
}

Expr *object_for(Parser *parser, const Scope *home, SourcePlace place) {
    const Token *name =
        make_name(parser, home->type->record->is_closure ? CLOSURE_NAME : "this", place);
    const Symbol *symbol = parser->body ? scope_find(parser, name) : NULL;
    if (!symbol || !is_within_reach(parser, symbol))
        return NULL;
    Expr *object = make_dereference(parser, use_symbol(parser, symbol, name), place);
    return base_distance(parser, object->type, home->type, &(uint64_t){0}) < 0 ? NULL : object;
}

/* With no object it may still be the operand of sizeof or decltype. */
Expr *use_field(Parser *parser, const Symbol *field, const Token *name) {
    Expr *object = object_for(parser, field->scope, name->place);
    return select_field(
        parser, object ? object : make_placeholder(parser, field->scope->type, name->place), field);
}

FunctionList find_methods(Parser *parser, const Type *type, const char *name) {
    if (!type->record || !is_cuda(parser) || parser->prelude == parser)
        return (FunctionList){0};
    complete_type(parser, type, parser->token->place);
    const Spelling *word = spelling_of(parser->spellings, name, strlen(name));
    bool is_inherited = strcmp(name, CONSTRUCTOR_NAME) != 0 && strcmp(name, "operator=") != 0;
    const Symbol *symbol = is_inherited ? scope_find_in(parser, type->record->scope, word)
                                        : scope_find_here(parser, type->record->scope, word);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return (FunctionList){0};
    return (FunctionList){symbol->functions.items, symbol->functions.count,
                          symbol->functions.count};
}

Expr *call_method(Parser *parser, Expr *object, const char *name, ExprList arguments) {
    Call call = {
        .name = make_name(parser, name, object->place), .object = object, .arguments = arguments};
    FunctionList methods = find_methods(parser, object->type, name);
    if (!methods.count)
        fail_unknown_member(parser, object->type, call.name);
    return call_best(parser, methods, &call);
}

Expr *parse_member_access(Parser *parser, Expr *object) {
    const Record *record = object->type->record;
    if (!record || !is_cuda(parser))
        return make_member(parser, object, expect_name(parser));
    complete_type(parser, object->type, parser->token->place);
    Scope *around = parser->scope, *scope = record->scope;
    if (after_qualifier(parser, parser->token)) {
        parser->scope = scope_create(parser, SCOPE_BLOCK, around);
        LIST_PUSH(parser->arena, &parser->scope->imports, scope);
        scope = parse_qualifier(parser);
        parser->scope = around;
        if (!scope->type || base_distance(parser, object->type, scope->type, &(uint64_t){0}) < 0)
            FAIL(parser, parser->token->place, "this is not a base of '%s'", record->name);
        object = convert_to_base(parser, object, scope->type);
    }
    accept_token(parser, KEYWORD_TEMPLATE);
    const Type *conversion = NULL;
    Call call = {.name = parse_last_word(parser, &conversion), .object = object};
    if (conversion) {
        parse_arguments(parser);
        return convert_explicitly(parser, object, conversion, call.name->place);
    }
    FunctionList methods = find_methods(parser, object->type, text_of(call.name));
    if (!methods.count)
        return make_member(parser, object, call.name);
    parse_call_arguments(parser, &call);
    return call_best(parser, methods, &call);
}
