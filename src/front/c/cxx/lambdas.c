/* lambdas.c: a lambda is an object of a class of its own, whose fields are what it captures. */
#include "front/c/cxx/cxx.h"

typedef enum { CAPTURE_NOTHING, CAPTURE_COPY, CAPTURE_REFERENCE } Capture;

typedef struct {
    const Type *type;
    ExprList values;
    Capture fallback;
} Closure;

static void capture(Parser *parser, Closure *closure, const Token *name, Expr *value, Capture how) {
    if (record_find(closure->type->record, name->spelling))
        return;
    const Type *type = how == CAPTURE_REFERENCE && !is_word(name, "this")
                           ? type_reference(parser->arena, value->type, false)
                           : type_unqualified(parser->arena, value->type);
    add_member(parser, closure->type,
               &(Declarator){.name = name, .place = name->place, .type = type}, (Member){0});
    LIST_PUSH(parser->arena, &closure->values,
              type->kind == TYPE_ARRAY ? value
                                       : convert_implicitly(parser, value, type, "in a capture"));
}

/* Whether the name stands for something that a lambda can reach only by capturing it. */
static bool needs_capture(const Symbol *symbol) {
    if (symbol && symbol->kind == SYMBOL_FIELD)
        return symbol->scope->type->record->is_closure;
    return symbol && symbol->kind == SYMBOL_VARIABLE &&
           symbol->variable->storage == STORAGE_PRIVATE && !symbol->variable->constant;
}

static void capture_name(Parser *parser, Closure *closure, const Token *name, Capture how) {
    const Symbol *symbol = name->spelling->is_declared ? scope_find(parser, name) : NULL;
    if (needs_capture(symbol) && is_within_reach(parser, symbol))
        capture(parser, closure, name, use_symbol(parser, symbol, name), how);
}

static void parse_capture(Parser *parser, Closure *closure) {
    if (accept_token(parser, '=')) {
        closure->fallback = CAPTURE_COPY;
        return;
    }
    Capture how = accept_token(parser, '&') ? CAPTURE_REFERENCE : CAPTURE_COPY;
    if (how == CAPTURE_REFERENCE && !is_identifier(parser->token)) {
        closure->fallback = how;
        return;
    }
    if (at(parser, '*'))
        fail_not_covered(parser, parser->token->place, "captures of '*this'");
    const Token *name = expect_name(parser);
    if (accept_token(parser, '='))
        capture(parser, closure, name, decay(parser, parse_assignment(parser)), how);
    else if (scope_find(parser, name))
        capture_name(parser, closure, name, how);
    else
        fail_unknown(parser, name, "name");
}

/* Takes all that the body's words could mean. One that turns out to be unused costs nothing. */
static void capture_mentioned(Parser *parser, Closure *closure, const Token *token,
                              const Token *end) {
    capture_name(parser, closure, make_name(parser, "this", token->place), CAPTURE_COPY);
    spend(parser, (size_t)(end - token));
    for (; token < end; token++) {
        int before = keyword_of(token - 1);
        if (is_identifier(token) && before != '.' && before != PUNCTUATOR_ARROW &&
            before != PUNCTUATOR_SCOPE)
            capture_name(parser, closure, token, closure->fallback);
    }
}

bool has_auto_parameter(const Type *signature) {
    for (uint64_t i = 0; i < signature->count; i++)
        if (type_is_deduced(signature->parameters[i].type))
            return true;
    return false;
}

static const Type *parse_lambda_signature(Parser *parser) {
    while (keyword_of(parser->token) & GROUP_SPECIFIER)
        advance(parser);
    if (at(parser, '<'))
        fail_not_covered(parser, parser->token->place, "lambdas with template parameters");
    bool is_mutable = false;
    Type signature = {.kind = TYPE_FUNCTION, .element = &type_auto};
    if (at(parser, '(')) {
        const Token *after = after_group(parser, parser->token);
        signature = *parse_parameters(parser, &type_auto);
        for (; after < parser->token; after++)
            is_mutable |= specifier_of(after) == SPECIFIER_MUTABLE;
    }
    signature.qualifiers = is_mutable ? 0 : QUALIFIER_CONST;
    return type_copy(parser->arena, &signature);
}

Expr *parse_lambda(Parser *parser) {
    SourcePlace place = advance(parser)->place;
    Closure closure = {.type = create_record(parser, "lambda", NULL, parser->scope)};
    Record *record = closure.type->record;
    record->is_closure = true;
    for (bool has_more = !at(parser, ']'); has_more; has_more = accept_token(parser, ','))
        parse_capture(parser, &closure);
    expect(parser, ']');
    const Type *signature = parse_lambda_signature(parser);
    if (!at(parser, '{'))
        fail_expected(parser, "'{'");
    if (closure.fallback && parser->body)
        capture_mentioned(parser, &closure, parser->token, after_group(parser, parser->token));
    record_finish(record, 1);

    parser->scope = record->scope;
    Function *function = make_function(
        parser, record->scope, SPECIFIER_CONSTEXPR,
        &(Declarator){.name = make_name(parser, "operator()", place), .type = signature});
    function->title = "lambda";
    add_function(parser, function);
    define_function(parser, function, signature);
    scope_close(parser);
    if (!has_auto_parameter(signature))
        parse_body(parser, function);

    uint64_t *offsets = ARENA_ARRAY(parser->arena, uint64_t, record->members.count);
    LIST_EACH (member, &record->members)
        offsets[member->position] = member->offset;
    Expr *object = make_node(parser, EXPR_AGGREGATE, closure.type, place, closure.values.count,
                             closure.values.items);
    object->offsets = offsets;
    return object;
}

Function *lambda_as_function(Parser *parser, const Type *closure, const Type *pointer) {
    Record *record = closure->record;
    if (!record || !record->is_closure || record->members.count ||
        pointer->kind != TYPE_FUNCTION_POINTER)
        return NULL;
    const Function *method = find_methods(parser, closure, "operator()").items[0];
    Type *signature = type_copy(parser->arena, method->type);
    signature->qualifiers = 0;
    if (!type_identical(signature, pointer->element))
        return NULL;
    Function *function =
        make_function(parser, record->scope, SPECIFIER_STATIC | SPECIFIER_CONSTEXPR,
                      &(Declarator){.name = method->name, .type = signature});
    function->title = method->title;
    function->scope = method->scope;
    function->body_start = method->body_start;
    return function;
}

Function *version_for_call(Parser *parser, Function *function, ExprList arguments) {
    if (!has_auto_parameter(function->type))
        return function;
    if (arguments.count != function->type->count)
        return NULL;
    Type *signature = type_copy(parser->arena, function->type);
    Parameter *parameters =
        arena_copy(parser->arena, signature->parameters, arguments.count * sizeof *parameters);
    for (size_t i = 0; i < arguments.count; i++)
        if (type_is_deduced(parameters[i].type))
            parameters[i].type = deduce_auto(parser, parameters[i].type, arguments.items[i]);
    signature->parameters = parameters;

    const char *key = arguments_key(
        parser, (SymbolList){&(Symbol){.kind = SYMBOL_TYPE, .type = signature}, 1, 0});
    void **known = map_place(parser->arena, &function->versions, key, strlen(key));
    if (!*known) {
        Function *version = *known = arena_copy(parser->arena, function, sizeof *function);
        version->type = signature;
        version->origin = make_origin(parser, function->title, arguments.items[0]->place);
    }
    return *known;
}
