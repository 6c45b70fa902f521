/* expressions.c: the grammar of operators. */
#include "front/c/parse/parser.h"

static Expr *parse_unary(Parser *parser);

ExprList parse_arguments(Parser *parser) {
    ExprList arguments = {0};
    expect(parser, '(');
    if (accept_token(parser, ')'))
        return arguments;
    do
        LIST_PUSH(parser->arena, &arguments, parse_assignment(parser));
    while (accept_token(parser, ','));
    if (!accept_token(parser, ')'))
        fail_expected(parser, "',' or ')'");
    return arguments;
}

static Expr *parse_postfix(Parser *parser, Expr *expr) {
    for (;;) {
        const Token *sign = parser->token;
        if (accept_token(parser, '[')) {
            expr = make_subscript(parser, expr, parse_expression(parser));
            expect(parser, ']');
        } else if (accept_token(parser, '.')) {
            expr = make_member(parser, expr, expect_name(parser));
        } else if (accept_token(parser, PUNCTUATOR_ARROW)) {
            if (expr->type->kind == TYPE_RECORD || expr->type->kind == TYPE_VECTOR)
                FAIL(parser, sign->place, "'%s' is not a pointer; use '.' to reach its members",
                     TYPE_NAME(parser, expr->type));
            expr = make_dereference(parser, decay(parser, expr), expr->place);
            expr = make_member(parser, expr, expect_name(parser));
        } else if (at(parser, PUNCTUATOR_INCREMENT) || at(parser, PUNCTUATOR_DECREMENT)) {
            expr = make_increment(parser, advance(parser), expr, true);
        } else if (at(parser, '(')) {
            FAIL(parser, sign->place, "only a function can be called, but this is '%s'",
                 TYPE_NAME(parser, expr->type));
        } else {
            return expr;
        }
    }
}

/* At `(type)`, and not at an expression in parentheses such as `(float(x) * 2)`. */
static bool at_parenthesized_type(Parser *parser) {
    const Token *first = peek(parser);
    if (!at(parser, '(') || !starts_declaration(parser, first))
        return false;
    if (keyword_of(first) & (GROUP_TYPE_FORM | GROUP_ATTRIBUTE))
        return true;
    if (keyword_of(first + 1) != '(')
        return keyword_of(first + 1) != '{';
    int inner = keyword_of(first + 2);
    return (inner == '*' || inner == '&') && keyword_of(first + 3) == ')';
}

static const Type *parse_parenthesized_type(Parser *parser) {
    expect(parser, '(');
    const Type *type = parse_type_name(parser);
    expect(parser, ')');
    return type;
}

/* A cast, a compound literal, or one of OpenCL's vector literals. */
static Expr *parse_cast(Parser *parser) {
    SourcePlace place = parser->token->place;
    const Type *type = parse_parenthesized_type(parser);
    if (at(parser, '{'))
        return parse_postfix(parser, parse_initializer(parser, type));
    if (type->kind == TYPE_VECTOR && !is_cuda(parser) && at(parser, '(') &&
        !at_parenthesized_type(parser))
        return parse_postfix(parser, make_vector(parser, type, parse_arguments(parser), place));
    return convert_explicitly(parser, parse_unary(parser), type, place);
}

static Expr *parse_type_query(Parser *parser) {
    const Token *keyword = advance(parser);
    const Type *type =
        at_parenthesized_type(parser) && keyword_of(after_group(parser, parser->token)) != '{'
            ? parse_parenthesized_type(parser)
            : parse_unary(parser)->type;
    if (type->kind == TYPE_REFERENCE)
        type = type->element;
    require_complete(parser, type, keyword->place, "the operand");
    if (keyword_of(keyword) == KEYWORD_VEC_STEP)
        return make_integer(parser, type_scalar(DTYPE_I32),
                            type_lanes(type) == 3 ? 4 : type_lanes(type), keyword->place);
    uint64_t bytes = keyword_of(keyword) == KEYWORD_SIZEOF ? type_size(type) : type_alignment(type);
    return make_integer(parser, type_scalar(DTYPE_U64), (int64_t)bytes, keyword->place);
}

static Expr *parse_prefixed(Parser *parser) {
    const Token *sign = parser->token;
    switch (keyword_of(sign)) {
    case '+':
    case '-':
    case '~':
    case '!':
    case '*':
    case '&': advance(parser); return make_unary(parser, sign, parse_unary(parser));
    case PUNCTUATOR_INCREMENT:
    case PUNCTUATOR_DECREMENT:
        advance(parser);
        return make_increment(parser, sign, parse_unary(parser), false);
    case KEYWORD_SIZEOF:
    case KEYWORD_ALIGNOF:
    case KEYWORD_VEC_STEP: return parse_type_query(parser);
    default:
        return at_parenthesized_type(parser) ? parse_cast(parser)
                                             : parse_postfix(parser, parse_primary(parser));
    }
}

static Expr *parse_unary(Parser *parser) {
    nest(parser);
    Expr *expr = parse_prefixed(parser);
    unnest(parser);
    return expr;
}

/* 0 for a token that is no binary operator. */
static int precedence_of(const Token *token) {
    switch (keyword_of(token)) {
    case PUNCTUATOR_OR: return 1;
    case PUNCTUATOR_AND: return 2;
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case PUNCTUATOR_EQUAL:
    case PUNCTUATOR_NOT_EQUAL: return 6;
    case '<':
    case '>':
    case PUNCTUATOR_LESS_EQUAL:
    case PUNCTUATOR_GREATER_EQUAL: return 7;
    case PUNCTUATOR_SHIFT_LEFT:
    case PUNCTUATOR_SHIFT_RIGHT: return 8;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%': return 10;
    default: return 0;
    }
}

/* Takes the operators that bind more tightly than `floor`. */
static Expr *parse_binary(Parser *parser, int floor) {
    Expr *left = parse_unary(parser);
    while (precedence_of(parser->token) > floor) {
        const Token *sign = advance(parser);
        left = make_binary(parser, sign, left, parse_binary(parser, precedence_of(sign)));
    }
    return left;
}

Expr *parse_conditional(Parser *parser) {
    Expr *condition = parse_binary(parser, 0);
    if (!at(parser, '?'))
        return condition;
    SourcePlace place = advance(parser)->place;
    nest(parser);
    Expr *yes = parse_expression(parser);
    expect(parser, ':');
    Expr *no = is_cuda(parser) ? parse_assignment(parser) : parse_conditional(parser);
    unnest(parser);
    return make_conditional(parser, place, condition, yes, no);
}

Expr *parse_assignment(Parser *parser) {
    Expr *target = parse_conditional(parser);
    if (!at(parser, '=') && !(keyword_of(parser->token) & ASSIGNING))
        return target;
    const Token *sign = advance(parser);
    nest(parser);
    Expr *value = is_cuda(parser) && at(parser, '{') ? parse_initializer(parser, target->type)
                                                     : parse_assignment(parser);
    unnest(parser);
    return make_assignment(parser, sign, target, value);
}

Expr *parse_expression(Parser *parser) {
    Expr *expr = parse_assignment(parser);
    if (!at(parser, ','))
        return expr;
    ExprList parts = {0};
    LIST_PUSH(parser->arena, &parts, expr);
    while (accept_token(parser, ',')) {
        expr = decay(parser, parse_assignment(parser));
        LIST_PUSH(parser->arena, &parts, expr);
    }
    return make_node(parser, EXPR_SEQUENCE, expr->type, expr->place, parts.count, parts.items);
}
