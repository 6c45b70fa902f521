/* declarators.c: the pointers, arrays and parameter lists around a declared name. */
#include "front/c/parse/parser.h"

enum { MAX_TYPE_DEPTH = 64, MAX_TYPE_GIGABYTES = 64 };

static const uint64_t max_type_size = (uint64_t)MAX_TYPE_GIGABYTES << 30;

void require_complete(Parser *parser, const Type *type, SourcePlace place, const char *what) {
    if (type_is_complete(type))
        return;
    if (type->record && type->record->tag)
        fail_if_skipped(parser, type->record->tag->spelling, place);
    FAIL(parser, place, "%s has the type '%s', whose size is not known", what,
         TYPE_NAME(parser, type));
}

static _Noreturn void fail_too_large(Parser *parser, SourcePlace place) {
    FAIL(parser, place, "this type is too large: the limit is %d GB", MAX_TYPE_GIGABYTES);
}

void check_type_limits(Parser *parser, const Type *type, SourcePlace place) {
    if (type_depth(type) > MAX_TYPE_DEPTH)
        FAIL(parser, place, "this type is nested too deeply: the limit is %d levels",
             MAX_TYPE_DEPTH);
    if (type_size(type) > max_type_size)
        fail_too_large(parser, place);
}

const Type *make_array_type(Parser *parser, const Type *element, uint64_t count,
                            SourcePlace place) {
    require_complete(parser, element, place, "the array's element");
    if (element->kind == TYPE_REFERENCE)
        FAIL(parser, place, "an array cannot hold references");
    if (count > max_type_size / type_size(element))
        fail_too_large(parser, place);
    const Type *type = type_array(parser->arena, element, count);
    check_type_limits(parser, type, place);
    return type;
}

static Declarator parse_declarator_as(Parser *parser, const Specifiers *specifiers,
                                      bool is_parameter);

static Parameter parse_parameter(Parser *parser) {
    if (at(parser, PUNCTUATOR_ELLIPSIS))
        fail_not_covered(parser, parser->token->place, "variadic functions");
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator_as(parser, &specifiers, true);
    Parameter parameter = {declarator.name, declarator.place, declarator.type, NULL};
    if (parameter.type->kind == TYPE_FUNCTION)
        fail_not_covered(parser, parameter.place, "function pointers");
    if (parameter.type->kind == TYPE_ARRAY)
        parameter.type = decayed_type(parser, parameter.type);
    if (is_cuda(parser) && accept_token(parser, '='))
        parameter.fallback = parse_initializer(parser, parameter.type);
    return parameter;
}

static const Type *parse_parameters(Parser *parser, const Type *result) {
    LIST(Parameter) parameters = {0};
    SourcePlace place = advance(parser)->place;
    if (result->kind == TYPE_ARRAY)
        FAIL(parser, place, "a function cannot return an array; wrap it in a struct");
    if (at(parser, KEYWORD_VOID) && keyword_of(peek(parser)) == ')')
        advance(parser);
    if (!at(parser, ')')) {
        do
            LIST_PUSH(parser->arena, &parameters, parse_parameter(parser));
        while (accept_token(parser, ','));
    }
    if (!accept_token(parser, ')'))
        fail_expected(parser, "',' or ')'");
    accept_token(parser, KEYWORD_NOEXCEPT);
    return type_copy(parser->arena, &(Type){.kind = TYPE_FUNCTION,
                                            .depth = result->depth + 1,
                                            .count = parameters.count,
                                            .element = result,
                                            .parameters = parameters.items});
}

/* Tells `f(int x)` from the initialiser in `int x(5)`. */
static bool at_parameters(Parser *parser) {
    if (!at(parser, '('))
        return false;
    const Token *first = peek(parser);
    return !parser->body || keyword_of(first) == ')' || starts_declaration(parser, first);
}

static uint64_t parse_array_size(Parser *parser) {
    Expr *size = parse_conditional(parser);
    int64_t count = require_integer_constant(parser, size, "an array's size");
    if (count < 1)
        FAIL(parser, size->place, "an array's size must be at least 1, but this is %lld",
             (long long)count);
    return (uint64_t)count;
}

/* A parameter's first size means nothing, and need not be constant. */
static const Type *parse_suffixes(Parser *parser, const Type *type, bool skips_size) {
    if (at_parameters(parser))
        return parse_parameters(parser, type);
    if (!at(parser, '[') || keyword_of(peek(parser)) == '[')
        return type;
    SourcePlace place = parser->token->place;
    uint64_t count = 0;
    if (skips_size || keyword_of(peek(parser)) == ']') {
        parser->token = after_group(parser, parser->token);
    } else {
        advance(parser);
        count = parse_array_size(parser);
        expect(parser, ']');
    }
    nest(parser);
    type = make_array_type(parser, parse_suffixes(parser, type, false), count, place);
    unnest(parser);
    return type;
}

static const Type *parse_pointers(Parser *parser, const Type *type, Attributes *attributes) {
    while (at(parser, '*') ||
           (is_cuda(parser) && (at(parser, '&') || at(parser, PUNCTUATOR_AND)))) {
        const Token *sign = advance(parser);
        if (type->kind == TYPE_FUNCTION)
            fail_not_covered(parser, sign->place, "function pointers");
        if (type->kind == TYPE_REFERENCE && keyword_of(sign) == '*')
            FAIL(parser, sign->place, "a pointer cannot point to a reference");
        type = keyword_of(sign) == '*' ? type_pointer(parser->arena, type)
                                       : type_reference(parser->arena, type);
        check_type_limits(parser, type, sign->place);
        while (keyword_of(parser->token) & GROUP_QUALIFIER)
            type = type_qualified(parser->arena, type,
                                  (unsigned)keyword_of(advance(parser)) & GROUP_MEMBER);
        parse_attributes(parser, attributes);
    }
    return type;
}

static const Token *parse_declared_name(Parser *parser) {
    if (is_identifier(parser->token))
        return advance(parser);
    if (!at(parser, KEYWORD_OPERATOR))
        return NULL;
    SourcePlace place = advance(parser)->place;
    if (parser->token->kind != TOKEN_PUNCTUATOR || at(parser, '(') || at(parser, '['))
        fail_not_covered(parser, place, "operators of this kind");
    return make_name(parser, arena_format(parser->arena, "operator%s", text_of(advance(parser))),
                     place);
}

/* Adds to declarator->type. What follows parentheses applies before what is inside them. */
static void parse_around_name(Parser *parser, Declarator *declarator, bool is_parameter) {
    declarator->type = parse_pointers(parser, declarator->type, &declarator->attributes);
    int inner = keyword_of(peek(parser));
    if (!at(parser, '(') || (inner != '*' && inner != '&' && inner != '(')) {
        declarator->place = parser->token->place;
        declarator->name = parse_declared_name(parser);
        declarator->type = parse_suffixes(parser, declarator->type, is_parameter);
        return;
    }
    const Token *opening = parser->token;
    nest(parser);
    parser->token = after_group(parser, opening);
    declarator->type = parse_suffixes(parser, declarator->type, false);
    const Token *end = parser->token;
    parser->token = opening + 1;
    parse_around_name(parser, declarator, is_parameter);
    expect(parser, ')');
    parser->token = end;
    unnest(parser);
}

static Declarator parse_declarator_as(Parser *parser, const Specifiers *specifiers,
                                      bool is_parameter) {
    Declarator declarator = {.type = specifiers->type, .attributes = specifiers->attributes};
    nest(parser);
    parse_around_name(parser, &declarator, is_parameter);
    parse_attributes(parser, &declarator.attributes);
    unnest(parser);
    return declarator;
}

Declarator parse_declarator(Parser *parser, const Specifiers *specifiers) {
    Declarator declarator = parse_declarator_as(parser, specifiers, false);
    if (!declarator.name)
        fail_expected(parser, "a name");
    return declarator;
}

const Type *parse_type_name(Parser *parser) {
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator_as(parser, &specifiers, false);
    if (declarator.name)
        FAIL(parser, declarator.place, "expected only a type here, but found the name '%s'",
             text_of(declarator.name));
    return declarator.type;
}
