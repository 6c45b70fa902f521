/* expressions.c: the grammar of operators. */
#include "front/c/cxx/cxx.h"

Expr *parse_braces(Parser *parser) {
    Expr *braces = make_node(parser, EXPR_BRACES, &type_void, parser->token->place, 0, NULL);
    braces->braces = parser->token;
    parser->token = after_group(parser, parser->token);
    return braces;
}

static Expr *parse_argument(Parser *parser) {
    return at(parser, '{') && is_cuda(parser) ? parse_braces(parser) : parse_assignment(parser);
}

ExprList parse_arguments(Parser *parser) {
    ExprList arguments = {0};
    bool in_angles = parser->in_angles;
    char closer = accept_token(parser, '{') ? '}' : ')';
    if (closer == ')')
        expect(parser, '(');
    parser->in_angles = false;
    for (bool has_more = !at(parser, closer); has_more;
         has_more = accept_token(parser, ',') && !at(parser, '}'))
        for (Expansion item = expansion_at(parser, false); expansion_next(parser, &item);)
            LIST_PUSH(parser->arena, &arguments, parse_argument(parser));
    if (!accept_token(parser, closer))
        fail_expected(parser, closer == ')' ? "',' or ')'" : "',' or '}'");
    parser->in_angles = in_angles;
    return arguments;
}

static Expr *follow_arrow(Parser *parser, const Token *sign, Expr *expr) {
    for (; find_methods(parser, expr->type, "operator->").count; spend(parser, 1000))
        expr = call_method(parser, expr, "operator->", (ExprList){0});
    if (expr->type->kind == TYPE_RECORD || expr->type->kind == TYPE_VECTOR)
        FAIL(parser, sign->place, "'%s' is not a pointer; use '.' to reach its members",
             TYPE_NAME(parser, expr->type));
    return make_dereference(parser, decay(parser, expr), expr->place);
}

static Expr *parse_postfix(Parser *parser, Expr *expr) {
    for (;;) {
        const Token *sign = parser->token;
        if (accept_token(parser, '[')) {
            expr = make_subscript(parser, expr, parse_expression(parser));
            expect(parser, ']');
        } else if (accept_token(parser, '.')) {
            expr = parse_member_access(parser, expr);
        } else if (accept_token(parser, PUNCTUATOR_ARROW)) {
            expr = parse_member_access(parser, follow_arrow(parser, sign, expr));
        } else if (at(parser, PUNCTUATOR_INCREMENT) || at(parser, PUNCTUATOR_DECREMENT)) {
            expr = make_increment(parser, advance(parser), expr, true);
        } else if (at(parser, '(')) {
            expr = parse_indirect_call(parser, expr);
        } else {
            return expr;
        }
    }
}

/* At `(type)`, and not at an expression in parentheses such as `(float(x) * 2)`. */
static bool at_parenthesized_type(Parser *parser) {
    return at(parser, '(') && !at_fold(parser) && starts_type(parser, peek(parser));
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
        return parse_postfix(parser, parse_typed_list(parser, type));
    if (type->kind == TYPE_VECTOR && !is_cuda(parser) && at(parser, '(') &&
        !at_parenthesized_type(parser))
        return parse_postfix(parser, make_vector(parser, type, parse_arguments(parser), place));
    return convert_explicitly(parser, parse_unary(parser), type, place);
}

static Expr *parse_type_query(Parser *parser) {
    const Token *keyword = advance(parser);
    if (at(parser, PUNCTUATOR_ELLIPSIS))
        return parse_pack_size(parser);
    size_t mark = begin_unevaluated(parser);
    const Type *type =
        at_parenthesized_type(parser) && keyword_of(after_group(parser, parser->token)) != '{'
            ? parse_parenthesized_type(parser)
            : parse_unary(parser)->type;
    end_unevaluated(parser, mark);
    type = type_referred(type);
    require_complete(parser, type, keyword->place, "the operand");
    refuse_long_double(parser, type, keyword->place);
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
    case KEYWORD_NOEXCEPT: return parse_noexcept(parser);
    case KEYWORD_SIZEOF:
    case KEYWORD_ALIGNOF:
    case KEYWORD_VEC_STEP: return parse_type_query(parser);
    default:
        return at_parenthesized_type(parser) ? parse_cast(parser)
                                             : parse_postfix(parser, parse_primary(parser));
    }
}

Expr *parse_unary(Parser *parser) {
    nest(parser);
    Expr *expr = parse_prefixed(parser);
    unnest(parser);
    return expr;
}

const Token *parse_operator(Parser *parser) {
    const Token *sign = advance(parser);
    if (!sign->starts_shift)
        return sign;
    advance(parser);
    return make_name(parser, ">>", sign->place);
}

/* 0 for a token that is no binary operator. */
static int precedence_of(const Token *token) {
    switch (token->starts_shift ? PUNCTUATOR_SHIFT_RIGHT : keyword_of(token)) {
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

bool is_binary_operator(const Token *token) {
    return precedence_of(token) > 0;
}

static int precedence_at(const Parser *parser) {
    return parser->in_angles && at(parser, '>') ? 0 : precedence_of(parser->token);
}

/* Takes the operators that bind more tightly than `floor`. */
static Expr *parse_binary(Parser *parser, int floor) {
    Expr *left = parse_unary(parser);
    for (int precedence; (precedence = precedence_at(parser)) > floor;) {
        const Token *sign = parse_operator(parser);
        left = make_binary(parser, sign, left, parse_binary(parser, precedence));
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
    Expr *value = parse_argument(parser);
    unnest(parser);
    return make_assignment(parser, sign, target, value);
}

Expr *make_sequence(Parser *parser, ExprList parts) {
    Expr **last = &parts.items[parts.count - 1];
    *last = decay(parser, *last);
    Expr *sequence =
        make_node(parser, EXPR_SEQUENCE, (*last)->type, (*last)->place, parts.count, parts.items);
    sequence->is_place = is_cuda(parser) && !is_temporary(*last);
    return sequence;
}

Expr *parse_expression(Parser *parser) {
    bool in_angles = parser->in_angles;
    parser->in_angles = false;
    Expr *expr = parse_assignment(parser);
    if (at(parser, ',')) {
        ExprList parts = {0};
        LIST_PUSH(parser->arena, &parts, expr);
        while (at(parser, ',')) {
            const Token *sign = advance(parser);
            Expr *next = parse_assignment(parser), **last = &parts.items[parts.count - 1];
            Expr *call = call_operator(parser, sign, *last, next);
            if (call)
                *last = call;
            else
                LIST_PUSH(parser->arena, &parts, next);
        }
        expr = make_sequence(parser, parts);
    }
    parser->in_angles = in_angles;
    return expr;
}
