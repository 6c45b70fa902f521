/* primary.c: literals, names, and the other expressions that operators start from. */
#include "front/c/builtin/builtin.h"
#include "front/c/literal.h"

#include <string.h>

Expr *make_string(Parser *parser, const char *text, size_t length, SourcePlace place) {
    const Type *character = type_qualified(parser->arena, &type_char, QUALIFIER_CONST);
    Variable *variable = make_variable(parser, "a string literal", place,
                                       type_array(parser->arena, character, length + 1));
    variable->storage = STORAGE_MODULE;
    variable->initial = text;
    variable->is_read_only = variable->is_string = true;
    return make_use(parser, variable, place);
}

static Expr *parse_literal(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_STRING) {
        size_t length;
        const char *text = parse_string(parser, &length);
        return make_string(parser, text, length, token->place);
    }
    Literal literal = literal_value(parser->arena, advance(parser));
    bool is_char = token->kind == TOKEN_CHARACTER && is_cuda(parser) &&
                   literal.value.i32 == (int8_t)literal.value.i32;
    return make_constant(parser, is_char ? &type_char : type_scalar(literal.dtype), literal.value,
                         token->place);
}

static Expr *parse_named_cast(Parser *parser) {
    SourcePlace place = advance(parser)->place;
    expect(parser, '<');
    const Type *type = parse_type_name(parser);
    expect(parser, '>');
    expect(parser, '(');
    Expr *operand = parse_expression(parser);
    expect(parser, ')');
    return convert_explicitly(parser, operand, type, place);
}

/* As in `float(x)` and `Point{1, 2}`. */
static Expr *parse_functional_cast(Parser *parser) {
    const Token *first = parser->token;
    const Type *type = parse_specifiers(parser).type;
    if (at(parser, '{'))
        return parse_initializer(parser, type);
    if (!at(parser, '('))
        FAIL(parser, first->place, "expected an expression, but '%s' begins a type",
             text_of(first));
    return parse_construction(parser, type);
}

static Expr *parse_offsetof(Parser *parser, const Token *name) {
    expect(parser, '(');
    const Type *type = parse_type_name(parser);
    Expr *member = make_node(parser, EXPR_OLD_VALUE, type, name->place, 0, NULL);
    uint64_t offset = 0;
    expect(parser, ',');
    do {
        member = make_member(parser, member, expect_name(parser));
        offset += member->kind == EXPR_MEMBER ? member->offset
                                              : member->lanes[0] * type_size(member->type);
    } while (accept_token(parser, '.'));
    expect(parser, ')');
    return make_integer(parser, type_scalar(DTYPE_U64), (int64_t)offset, name->place);
}

/* An enumerator may be named with its enum, and the math library with `std::` or `::`. */
static const Token *parse_qualified_name(Parser *parser) {
    accept_token(parser, PUNCTUATOR_SCOPE);
    const Token *name = expect_name(parser);
    if (!at(parser, PUNCTUATOR_SCOPE))
        return name;
    const Token *inner = peek(parser);
    const Token *whole = make_name(
        parser, arena_format(parser->arena, "%s::%s", text_of(name), text_of(inner)), name->place);
    bool is_standard = strcmp(text_of(name), "std") == 0 && is_identifier(inner) &&
                       builtin_find(parser, parser->language, text_of(inner));
    if (!is_standard && !scope_find(parser, whole)) {
        const Symbol *outer = scope_find(parser, name);
        if (outer && outer->kind == SYMBOL_TYPE)
            fail_unknown(parser, whole, "name");
        fail_not_covered(parser, name->place, "namespaces and qualified names");
    }
    parser->token = inner + 1;
    return is_standard ? inner : whole;
}

static Expr *parse_function_like(Parser *parser, const Token *name, const Symbol *symbol) {
    if (strcmp(text_of(name), "printf") == 0 && !symbol)
        return parse_printf(parser, name);
    if (strcmp(text_of(name), "assert") == 0 && !symbol)
        return parse_assert(parser, name);
    if (strcmp(text_of(name), "offsetof") == 0 && !symbol)
        return parse_offsetof(parser, name);
    Expr *intrinsic = parser->prelude == parser ? parse_intrinsic(parser, name) : NULL;
    return intrinsic ? intrinsic : parse_call(parser, name);
}

static Expr *parse_name(Parser *parser) {
    const Token *name = parse_qualified_name(parser);
    const Symbol *symbol = scope_find(parser, name);
    if (symbol && symbol->kind == SYMBOL_VARIABLE)
        return make_use(parser, symbol->variable, name->place);
    if (symbol && symbol->kind == SYMBOL_CONSTANT) {
        Expr *expr = arena_copy(parser->arena, symbol->constant, sizeof *expr);
        expr->place = name->place;
        return expr;
    }
    if (at(parser, '('))
        return parse_function_like(parser, name, symbol);
    if (symbol && at(parser, PUNCTUATOR_SHIFT_LEFT))
        fail_not_covered(parser, name->place, "launches from device code");
    if (symbol || builtin_find(parser, parser->language, text_of(name)))
        FAIL(parser, name->place,
             "'%s' is a function, so it must be called; function pointers are not supported",
             text_of(name));
    if (strcmp(text_of(name), "__func__") != 0 || !parser->body)
        fail_unknown(parser, name, "name");
    const Spelling *function = parser->body->function->name->spelling;
    return make_string(parser, function->text, function->length, name->place);
}

static Expr *parse_parenthesized(Parser *parser) {
    advance(parser);
    if (at(parser, '{'))
        fail_not_covered(parser, parser->token->place, "statements inside expressions");
    Expr *expr = parse_expression(parser);
    expect(parser, ')');
    return expr;
}

Expr *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_CHARACTER ||
        token->kind == TOKEN_STRING)
        return parse_literal(parser);
    if (starts_declaration(parser, token))
        return parse_functional_cast(parser);
    if (is_identifier(token))
        return parse_name(parser);
    switch (keyword_of(token)) {
    case '(': return parse_parenthesized(parser);
    case PUNCTUATOR_SCOPE: return parse_name(parser);
    case KEYWORD_NAMED_CAST: return parse_named_cast(parser);
    case KEYWORD_TRUE:
    case KEYWORD_FALSE:
        return make_integer(parser, type_scalar(DTYPE_BOOL),
                            keyword_of(advance(parser)) == KEYWORD_TRUE, token->place);
    case KEYWORD_NULLPTR:
        return make_integer(parser, type_pointer(parser->arena, &type_void), 0,
                            advance(parser)->place);
    default:
        if (at(parser, '[') && is_cuda(parser))
            fail_not_covered(parser, token->place, "lambdas");
        fail_expected(parser, "an expression");
    }
}
