/* declarators.c: the pointers, arrays and parameter lists around a declared name. */
#include "front/c/cxx/cxx.h"

enum { MAX_TYPE_DEPTH = 64, MAX_TYPE_GIGABYTES = 64 };

static const uint64_t max_type_size = (uint64_t)MAX_TYPE_GIGABYTES << 30;

void require_complete(Parser *parser, const Type *type, SourcePlace place, const char *what) {
    complete_type(parser, type, place);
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

void refuse_long_double(Parser *parser, const Type *type, SourcePlace place) {
    if (type->dtype == DTYPE_F64 && type->variant == VARIANT_LONG_LONG)
        fail_not_covered(parser, place,
                         "long doubles in arrays, structs and 'sizeof', or behind pointers,");
}

const Type *make_array_type(Parser *parser, const Type *element, uint64_t count,
                            SourcePlace place) {
    require_complete(parser, element, place, "the array's element");
    refuse_long_double(parser, element, place);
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

Parameter parse_parameter(Parser *parser) {
    if (at(parser, PUNCTUATOR_ELLIPSIS))
        fail_not_covered(parser, parser->token->place, "variadic functions");
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator_as(parser, &specifiers, true);
    Parameter parameter = {declarator.name, declarator.place, declarator.type, NULL,
                           declarator.is_pack};
    if (parameter.type->kind == TYPE_ARRAY || parameter.type->kind == TYPE_FUNCTION)
        parameter.type = decayed_type(parser, parameter.type);
    if (is_cuda(parser) && accept_token(parser, '=')) {
        parameter.fallback = parser->token;
        parser->token = end_of_item(parser, parser->token, false);
    }
    return parameter;
}

static void read_parameter(Parser *parser, void *result) {
    *(Parameter *)result = parse_parameter(parser);
}

const char *attempt_parameter(Parser *parser, Parameter *parameter) {
    return attempt(parser, read_parameter, parameter);
}

/* A launch can pass a pointer without knowing what it points to. */
static Parameter parse_parameter_loosely(Parser *parser) {
    Parameter parameter;
    const char *error = attempt_parameter(parser, &parameter);
    if (!error)
        return parameter;
    const Token *end = end_of_item(parser, parser->token, true);
    unsigned space = 0;
    parameter =
        (Parameter){.name = is_identifier(end - 1) ? end - 1 : NULL, .place = parser->token->place};
    for (; parser->token < end; advance(parser)) {
        space |= qualifier_of(parser->token) & QUALIFIERS_SPACE;
        if (at(parser, '*'))
            parameter.type =
                type_pointer(parser->arena, type_qualified(parser->arena, &type_void, space));
    }
    /* The count of a __local one needs the size. */
    if (!parameter.type || space & QUALIFIER_LOCAL)
        fail_again(parser, error);
    return parameter;
}

static const Type *parse_trailing_result(Parser *parser, const Type *signature) {
    scope_open(parser);
    declare_parameters(parser, signature, NULL);
    const Type *result = parse_type_name(parser);
    scope_close(parser);
    return result;
}

static void parse_after_parameters(Parser *parser, Type *signature) {
    for (;;) {
        const Token *token = parser->token;
        if (at(parser, KEYWORD_NOEXCEPT) || is_word(token, "throw"))
            signature->noexcept_at = token;
        bool is_hint =
            signature->noexcept_at == token || is_word(token, "final") ||
            is_word(token, "override") ||
            specifier_of(token) & (SPECIFIER_MUTABLE | SPECIFIER_CONSTEXPR | SPECIFIER_DEVICE);
        if (accept_token(parser, PUNCTUATOR_ARROW)) {
            signature->element = parse_trailing_result(parser, signature);
        } else if (accept_token(parser, PUNCTUATOR_AND)) {
            signature->variant = VARIANT_RVALUE;
        } else if (is_hint || at(parser, '&') || keyword_of(token) & GROUP_QUALIFIER) {
            signature->qualifiers |= qualifier_of(advance(parser));
            if (at(parser, '('))
                parser->token = after_group(parser, parser->token);
        } else if (keyword_of(token) & GROUP_ATTRIBUTE && opens_group(token + 1) &&
                   keyword_of(after_group(parser, token + 1)) == PUNCTUATOR_ARROW) {
            parse_attributes(parser, &(Attributes){0});
        } else {
            return;
        }
    }
}

const Type *parse_parameters(Parser *parser, const Type *result) {
    LIST(Parameter) parameters = {0};
    Type signature = {.kind = TYPE_FUNCTION, .depth = result->depth + 1, .element = result};
    SourcePlace place = advance(parser)->place;
    if (result->kind == TYPE_ARRAY)
        FAIL(parser, place, "a function cannot return an array; wrap it in a struct");
    if (at(parser, KEYWORD_VOID) && keyword_of(peek(parser)) == ')')
        advance(parser);
    for (bool has_more = !at(parser, ')'); has_more; has_more = accept_token(parser, ',')) {
        Expansion item = expansion_at(parser, false);
        if (item.end && is_identifier(item.end - 1))
            signature.pack = item.end - 1;
        while (expansion_next(parser, &item))
            LIST_PUSH(parser->arena, &parameters,
                      parser->wants_signatures ? parse_parameter_loosely(parser)
                                               : parse_parameter(parser));
    }
    if (!accept_token(parser, ')'))
        fail_expected(parser, "',' or ')'");
    signature.count = parameters.count;
    signature.parameters = parameters.items;
    LIST_EACH (parameter, &parameters)
        if (parameter->type->depth >= signature.depth)
            signature.depth = parameter->type->depth + 1;
    check_type_limits(parser, &signature, place);
    if (is_cuda(parser))
        parse_after_parameters(parser, &signature);
    return type_copy(parser->arena, &signature);
}

/* Tells `f(int x)` from the initialiser in `int x(5)`. */
static bool at_parameters(Parser *parser) {
    if (!at(parser, '('))
        return false;
    const Token *first = peek(parser);
    if (keyword_of(first) == ')' || !is_cuda(parser) || keyword_of(first) == '[')
        return true;
    if (!parser->body && starts_name(first) &&
        (expansion_from(parser, first, false).end || !peek_name(parser, first).symbol))
        return true;
    return keyword_of(first) == PUNCTUATOR_ELLIPSIS || starts_type(parser, first);
}

static uint64_t parse_array_size(Parser *parser) {
    Expr *size = parse_expression(parser);
    int64_t count = require_integer_constant(parser, size, "an array's size");
    /* GNU C's size of 0 is one that is not given. */
    if (count < 0)
        FAIL(parser, size->place, "an array's size must be at least 1, but this is %lld",
             (long long)count);
    return (uint64_t)count;
}

static const Type *parse_suffixes(Parser *parser, const Type *type, bool skips_size);

static const Type *parse_array_pattern(Parser *parser, const Type *element, bool skips_size) {
    const Token *size = peek(parser);
    bool is_deducible = !skips_size && is_identifier(size) && keyword_of(size + 1) == ']';
    const Symbol *symbol = is_deducible ? scope_find(parser, size) : NULL;
    parser->token = after_group(parser, parser->token);
    nest(parser);
    Type *array = type_copy(parser->arena,
                            type_array(parser->arena, parse_suffixes(parser, element, false), 0));
    unnest(parser);
    array->bound = symbol && symbol->kind == SYMBOL_TYPE ? symbol->type : NULL;
    return array;
}

/* A parameter's first size means nothing, and need not be constant. */
static const Type *parse_suffixes(Parser *parser, const Type *type, bool skips_size) {
    if (at_parameters(parser))
        return parse_parameters(parser, type);
    if (!at(parser, '[') || keyword_of(peek(parser)) == '[')
        return type;
    SourcePlace place = parser->token->place;
    if (parser->scope->is_pattern)
        return parse_array_pattern(parser, type, skips_size);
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
        if (type->kind == TYPE_FUNCTION && !is_cuda(parser))
            FAIL(parser, sign->place, "OpenCL C has no function pointers");
        if (type->kind == TYPE_REFERENCE && keyword_of(sign) == '*')
            FAIL(parser, sign->place, "a pointer cannot point to a reference");
        if (keyword_of(sign) == '*')
            refuse_long_double(parser, type, sign->place);
        type = keyword_of(sign) == '*'
                   ? type_pointer(parser->arena, type)
                   : type_reference(parser->arena, type, keyword_of(sign) != '&');
        check_type_limits(parser, type, sign->place);
        while (keyword_of(parser->token) & GROUP_QUALIFIER)
            type = type_qualified(parser->arena, type, qualifier_of(advance(parser)));
        parse_attributes(parser, attributes);
    }
    return type;
}

/* After `Class::name`, names are looked up as they are in the class. */
static void enter_qualifier(Parser *parser, Scope *qualifier) {
    Scope *outer = parser->scope;
    parser->scope = scope_create(parser, SCOPE_BLOCK, qualifier);
    if (outer->kind != SCOPE_TEMPLATE)
        return;
    LIST_PUSH(parser->arena, &parser->scope->imports, outer);
    parser->scope->has_packs |= outer->has_packs;
}

static bool is_constructor_name(const Parser *parser, const Declarator *declarator) {
    const Scope *home = declarator->qualifier ? declarator->qualifier : home_of(parser->scope, 0);
    const Token *tag = home->kind == SCOPE_CLASS ? home->type->record->tag : NULL;
    return tag && tag->spelling == declarator->name->spelling && at(parser, '(') && !parser->body;
}

static void parse_declared_name(Parser *parser, Declarator *declarator, bool is_parameter) {
    declarator->is_pack = accept_token(parser, PUNCTUATOR_ELLIPSIS);
    if (is_cuda(parser))
        declarator->qualifier = parse_qualifier(parser);
    if (declarator->qualifier && at(parser, '*'))
        fail_not_covered(parser, parser->token->place, "pointers to members");
    if (declarator->qualifier &&
        (is_parameter || parser->body || parser->scope->kind == SCOPE_CLASS))
        FAIL(parser, parser->token->place, "a name that is declared here cannot have a '::'");
    if (declarator->qualifier)
        enter_qualifier(parser, declarator->qualifier);
    declarator->place = parser->token->place;
    if (!is_identifier(parser->token) && !at(parser, KEYWORD_OPERATOR) && !at(parser, '~'))
        return;
    declarator->name = parse_last_word(parser, &declarator->type);
    if (at(parser, '<') && !parser->body) {
        declarator->arguments = parser->token;
        parser->token = after_angles(parser, parser->token);
    }
    if (is_cuda(parser) && is_constructor_name(parser, declarator))
        declarator->name = make_name(parser, CONSTRUCTOR_NAME, declarator->place);
}

/* At the parenthesis of `int (*p)[4]` or `int (max)(int)`, and not of a parameter list. */
static bool at_inner_declarator(Parser *parser) {
    const Token *inner = peek(parser);
    int keyword = keyword_of(inner);
    return at(parser, '(') && (keyword == '*' || keyword == '&' || keyword == '(' ||
                               (is_identifier(inner) && keyword_of(inner + 1) == ')' &&
                                !starts_declaration(parser, inner)));
}

/* Adds to declarator->type. What follows parentheses applies before what is inside them. */
static void parse_around_name(Parser *parser, Declarator *declarator, bool is_parameter) {
    declarator->type = parse_pointers(parser, declarator->type, &declarator->attributes);
    if (!at_inner_declarator(parser)) {
        parse_declared_name(parser, declarator, is_parameter);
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
    Scope *scope = parser->scope;
    Declarator declarator = parse_declarator_as(parser, &specifiers, false);
    parser->scope = scope;
    parser->token -= declarator.is_pack && !declarator.name; /* that belongs to the list */
    if (declarator.name)
        FAIL(parser, declarator.place, "expected only a type here, but found the name '%s'",
             text_of(declarator.name));
    return declarator.type;
}

const Type *parse_conversion_type(Parser *parser) {
    Specifiers specifiers = parse_specifiers(parser);
    return parse_pointers(parser, specifiers.type, &specifiers.attributes);
}

static const Type *fill_auto(Parser *parser, const Type *pattern, const Type *actual) {
    if (pattern->kind == TYPE_POINTER && actual->kind == TYPE_POINTER)
        actual = type_pointer(parser->arena, fill_auto(parser, pattern->element, actual->element));
    return type_qualified(parser->arena, actual, pattern->qualifiers);
}

const Type *deduce_auto(Parser *parser, const Type *pattern, const Expr *value) {
    if (value->kind == EXPR_BRACES)
        FAIL(parser, value->place, "'auto' cannot stand for a list in braces");
    if (value->kind == EXPR_OVERLOADED)
        fail_uncalled(parser, &value->overloaded->name);
    if (pattern->variant == VARIANT_DECLTYPE && is_declared_reference(value))
        return type_reference(parser->arena, value->type, value->is_expiring);
    if (pattern->kind != TYPE_REFERENCE)
        return fill_auto(parser, pattern, decayed_type(parser, declared_type(value)));
    return type_reference(parser->arena, fill_auto(parser, pattern->element, value->type),
                          pattern->variant == VARIANT_RVALUE && is_temporary(value));
}
