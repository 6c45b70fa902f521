/* names.c: names with qualifiers and template arguments, and the names of operators. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"

bool starts_name(const Token *token) {
    return is_identifier(token) || keyword_of(token) == PUNCTUATOR_SCOPE ||
           keyword_of(token) == KEYWORD_DECLTYPE;
}

static const Token *parse_operator_name(Parser *parser, SourcePlace place, const Type **result) {
    if (at(parser, KEYWORD_DELETE) || is_word(parser->token, "new"))
        fail_not_covered(parser, place, "allocations in device code");
    if (parser->token->kind == TOKEN_STRING) {
        const char *quotes = text_of(advance(parser));
        return make_name(
            parser,
            arena_format(parser->arena, "operator%s%s", quotes, text_of(expect_name(parser))),
            place);
    }
    if (parser->token->kind != TOKEN_PUNCTUATOR) {
        *result = parse_conversion_type(parser);
        return make_name(parser, CONVERSION_NAME, place);
    }
    const Token *sign = parse_operator(parser);
    const char *closer = opens_group(sign) ? text_of(advance(parser)) : "";
    return make_name(parser, arena_format(parser->arena, "operator%s%s", text_of(sign), closer),
                     place);
}

const Token *parse_last_word(Parser *parser, const Type **result) {
    SourcePlace place = parser->token->place;
    if (accept_token(parser, KEYWORD_OPERATOR))
        return parse_operator_name(parser, place, result);
    if (!is_cuda(parser) || !accept_token(parser, '~'))
        return expect_name(parser);
    expect_name(parser);
    if (at(parser, '<'))
        parser->token = after_angles(parser, parser->token);
    return make_name(parser, DESTRUCTOR_NAME, place);
}

bool reaches_builtins(const Parser *parser, const Scope *qualifier, const Token *word) {
    const void *key[] = {qualifier, word->spelling};
    return !qualifier || qualifier == parser->global || strcmp(qualifier->prefix, "std::") == 0 ||
           map_get(&parser->used_builtins, key, sizeof key);
}

static const Symbol *find_qualified(Parser *parser, Scope *qualifier, const Token *word) {
    const Symbol *symbol = scope_find_in(parser, qualifier, word->spelling);
    if (!symbol && library_load(parser, word))
        symbol = scope_find_in(parser, qualifier, word->spelling);
    return symbol || !reaches_builtins(parser, qualifier, word)
               ? symbol
               : builtin_symbol(parser, parser->language, word);
}

Template *template_of(const Symbol *symbol) {
    if (symbol && symbol->kind == SYMBOL_TEMPLATE)
        return symbol->template;
    /* Inside a class, its name stands for the class, and for the template that gave it. */
    const Record *record = symbol && symbol->kind == SYMBOL_TYPE ? symbol->type->record : NULL;
    return record && record->instance && symbol->scope == record->scope ? record->instance->template
                                                                        : NULL;
}

/* Before `::`, a variable or function does not hide a type or namespace. */
static const Symbol *look_past_values(Parser *parser, const Symbol *symbol, const Token *word) {
    Scope *scope = parser->scope;
    const Symbol *found = symbol;
    while (found && found->kind != SYMBOL_TYPE && found->kind != SYMBOL_NAMESPACE &&
           found->kind != SYMBOL_SKIPPED && found->scope && found->scope->parent &&
           scope_is_inside(parser->scope, found->scope)) {
        parser->scope = found->scope->parent;
        found = scope_find(parser, word);
    }
    parser->scope = scope;
    return found ? found : symbol;
}

static void parse_step(Parser *parser, Name *name) {
    if (name->qualifier)
        accept_token(parser, KEYWORD_TEMPLATE);
    name->token = parse_last_word(parser, &(const Type *){NULL});
    name->symbol = name->qualifier ? find_qualified(parser, name->qualifier, name->token)
                                   : scope_find(parser, name->token);
    if (at(parser, PUNCTUATOR_SCOPE) && !name->qualifier)
        name->symbol = look_past_values(parser, name->symbol, name->token);
    if (name->symbol && name->symbol->kind == SYMBOL_SKIPPED)
        fail_because(parser, name->symbol->failure, text_of(name->token), name->token->place);
    if (at(parser, '<') && template_of(name->symbol))
        name->symbol = parse_instance(parser, template_of(name->symbol));
}

static Scope *scope_named(Parser *parser, const Name *name) {
    const Symbol *symbol = name->symbol;
    if (symbol && symbol->kind == SYMBOL_NAMESPACE)
        return symbol->space;
    if (!symbol || symbol->kind != SYMBOL_TYPE)
        fail_unknown_name(parser, name, "namespace or class");
    if (symbol->type->enumeration)
        return symbol->type->enumeration->scope;
    if (!symbol->type->record)
        FAIL(parser, name->token->place, "'%s' is not a class, so '::' cannot follow it",
             TYPE_NAME(parser, symbol->type));
    complete_type(parser, symbol->type, name->token->place);
    if (!symbol->type->record->alignment)
        require_complete(parser, symbol->type, name->token->place, "the name before '::'");
    return symbol->type->record->scope;
}

static Name parse_new_name(Parser *parser) {
    Name name = {.token = parser->token};
    if (at(parser, KEYWORD_DECLTYPE)) {
        Symbol symbol = {.kind = SYMBOL_TYPE, .type = parse_typeof(parser)};
        name.symbol = arena_copy(parser->arena, &symbol, sizeof symbol);
    } else {
        name.qualifier = accept_token(parser, PUNCTUATOR_SCOPE) ? parser->global : NULL;
        parse_step(parser, &name);
    }
    while (accept_token(parser, PUNCTUATOR_SCOPE)) {
        name.qualifier = scope_named(parser, &name);
        parse_step(parser, &name);
    }
    name.end = parser->token;
    return name;
}

Name parse_name(Parser *parser) {
    const Token *start = parser->token;
    if (parser->last_name.start != start || parser->last_name.scope != parser->scope) {
        nest(parser);
        Name name = parse_new_name(parser);
        unnest(parser);
        parser->last_name.name = name;
        parser->last_name.start = start;
        parser->last_name.scope = parser->scope;
    }
    parser->token = parser->last_name.name.end;
    return parser->last_name.name;
}

Name peek_name(Parser *parser, const Token *token) {
    const Token *next = parser->token;
    parser->token = token;
    Name name = parse_name(parser);
    parser->token = next;
    return name;
}

const Token *after_qualifier(Parser *parser, const Token *token) {
    if (!is_identifier(token))
        return NULL;
    bool has_arguments = keyword_of(token + 1) == '<' && token->spelling->names_template;
    const Token *next = has_arguments ? after_angles(parser, token + 1) : token + 1;
    return keyword_of(next) == PUNCTUATOR_SCOPE ? next + 1 : NULL;
}

Scope *parse_qualifier(Parser *parser) {
    Name name = {.qualifier = accept_token(parser, PUNCTUATOR_SCOPE) ? parser->global : NULL};
    while (after_qualifier(parser, parser->token)) {
        parse_step(parser, &name);
        name.qualifier = scope_named(parser, &name);
        advance(parser);
    }
    return name.qualifier;
}

const Type *parse_named_class(Parser *parser) {
    Name name = parse_name(parser);
    if (!name.symbol || name.symbol->kind != SYMBOL_TYPE)
        fail_unknown_name(parser, &name, "type");
    return name.symbol->type;
}
