/* primary.c: literals, names, and the other expressions that operators start from. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"
#include "front/c/literal.h"

#include <string.h>

static Expr *make_string(Parser *parser, const char *text, size_t length, SourcePlace place) {
    const Type *character = type_qualified(parser->arena, &type_char, QUALIFIER_CONST);
    Variable *variable = make_variable(parser, "a string literal", place,
                                       type_array(parser->arena, character, length + 1));
    variable->storage = STORAGE_MODULE;
    variable->initial = text;
    variable->is_read_only = variable->is_string = variable->is_known = true;
    return make_use(parser, variable, place);
}

static Expr *make_literal(Parser *parser, const Token *token) {
    Literal literal = literal_value(parser->arena, token);
    const Type *type = type_scalar(literal.dtype);
    if (is_cuda(parser) && token->kind == TOKEN_CHARACTER)
        type = literal.value.i32 == (int8_t)literal.value.i32 ? &type_char : type;
    else if (is_cuda(parser) && strcasestr(text_of(token), literal.dtype == DTYPE_F64 ? "l" : "ll"))
        type = type_variant(parser->arena, type, VARIANT_LONG_LONG);
    return make_constant(parser, type, literal.value, token->place);
}

/* As in 1.5_km. */
static Expr *call_literal_operator(Parser *parser, const Token *token, const char *suffix) {
    Arena *arena = parser->arena;
    Token number = *token;
    number.spelling =
        spelling_of(parser->spellings, text_of(token), (size_t)(suffix - text_of(token)));
    Expr *value = make_literal(parser, &number);
    const Type *widest = type_scalar(dtype_is_float(value->type->dtype) ? DTYPE_F64 : DTYPE_U64);
    value = convert(parser, value, type_variant(arena, widest, VARIANT_LONG_LONG));
    Call call = {.name =
                     make_name(parser, arena_format(arena, "operator\"\"%s", suffix), token->place),
                 .arguments = {&value, 1, 0}};
    FunctionList functions = {0};
    add_overloads(parser, &functions, scope_find(parser, call.name));
    if (!functions.count) {
        fail_if_skipped(parser, call.name->spelling, token->place);
        FAIL(parser, token->place, "invalid number '%.100s'", text_of(token));
    }
    return call_best(parser, functions, &call);
}

static Expr *parse_literal(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_STRING) {
        size_t length;
        const char *text = parse_string(parser, &length);
        return make_string(parser, text, length, token->place);
    }
    advance(parser);
    const char *suffix = token->kind == TOKEN_NUMBER ? strchr(text_of(token), '_') : NULL;
    return suffix ? call_literal_operator(parser, token, suffix) : make_literal(parser, token);
}

static Expr *parse_named_cast(Parser *parser) {
    bool reinterprets = is_word(parser->token, "reinterpret_cast");
    SourcePlace place = advance(parser)->place;
    expect(parser, '<');
    const Type *type = parse_type_name(parser);
    expect(parser, '>');
    expect(parser, '(');
    Expr *operand = parse_expression(parser);
    expect(parser, ')');
    /* Going by way of bytes keeps the address where a base class would move it. */
    const Type *bytes = type_pointer(parser->arena, &type_char);
    if (reinterprets && type->kind == TYPE_REFERENCE && operand->type->record)
        operand = make_dereference(
            parser, convert(parser, make_address(parser, operand, place), bytes), place);
    else if (reinterprets && operand->type->kind == TYPE_POINTER && operand->type->element->record)
        operand = convert(parser, operand, bytes);
    return convert_explicitly(parser, operand, type, place);
}

/* As in `float(x)` and `Point{1, 2}`. */
static Expr *parse_functional_cast(Parser *parser) {
    const Token *first = parser->token;
    const Type *type =
        starts_name(first) ? parse_named_class(parser) : parse_specifiers(parser).type;
    if (at(parser, '{'))
        return parse_typed_list(parser, type);
    if (!at(parser, '('))
        FAIL(parser, first->place, "expected an expression, but '%s' begins a type",
             text_of(first));
    return parse_construction(parser, type);
}

static Expr *parse_offsetof(Parser *parser, const Token *name) {
    expect(parser, '(');
    const Type *type = parse_type_name(parser);
    Expr *member = make_placeholder(parser, type, name->place);
    uint64_t offset = 0;
    expect(parser, ',');
    do {
        member = make_member(parser, member, expect_name(parser));
        while (member->type->kind == TYPE_ARRAY && accept_token(parser, '[')) {
            int64_t index =
                require_integer_constant(parser, parse_expression(parser), "a subscript here");
            member =
                make_slot(parser, member,
                          &(Member){.type = member->type->element,
                                    .offset = (uint64_t)index * type_size(member->type->element)});
            expect(parser, ']');
        }
    } while (accept_token(parser, '.'));
    for (; member->kind == EXPR_MEMBER || member->kind == EXPR_SWIZZLE;
         member = member->operands[0])
        offset += member->kind == EXPR_MEMBER ? member->offset
                                              : member->lanes[0] * type_size(member->type);
    expect(parser, ')');
    return make_integer(parser, type_scalar(DTYPE_U64), (int64_t)offset, name->place);
}

static Expr *parse_function_like(Parser *parser, const Name *name) {
    const Token *word = name->token;
    if (name->symbol || !reaches_builtins(parser, name->qualifier, word))
        return parse_call(parser, name);
    if (is_word(word, "printf"))
        return parse_printf(parser, word);
    if (is_word(word, "assert"))
        return parse_assert(parser, word);
    if (is_word(word, "offsetof"))
        return parse_offsetof(parser, word);
    if (is_word(word, "new") && is_cuda(parser))
        return parse_placement(parser, word);
    Expr *intrinsic =
        parser->prelude == parser ? parse_intrinsic(parser, word) : parse_trait(parser, word);
    return intrinsic ? intrinsic : parse_call(parser, name);
}

bool is_within_reach(const Parser *parser, const Symbol *symbol) {
    const Variable *variable = symbol->kind == SYMBOL_VARIABLE ? symbol->variable : NULL;
    return !variable || variable->storage != STORAGE_PRIVATE || !variable->owner || !parser->body ||
           variable->owner == parser->body->function;
}

static Expr *use_variable(Parser *parser, const Symbol *symbol, const Token *name) {
    if (symbol->variable->failure)
        fail_because(parser, symbol->variable->failure, text_of(name), name->place);
    if (is_within_reach(parser, symbol))
        return make_use(parser, symbol->variable, name->place);
    if (!symbol->variable->constant)
        FAIL(parser, name->place, "'%s' belongs to another function; a lambda must capture it",
             text_of(name));
    return symbol->variable->constant;
}

Expr *use_symbol(Parser *parser, const Symbol *symbol, const Token *name) {
    switch (symbol->kind) {
    case SYMBOL_VARIABLE: return use_variable(parser, symbol, name);
    case SYMBOL_FIELD: return use_field(parser, symbol, name);
    case SYMBOL_SKIPPED: fail_because(parser, symbol->failure, text_of(name), name->place);
    case SYMBOL_VALUE: {
        Expr *expr = arena_copy(parser->arena, symbol->value, sizeof *expr);
        expr->place = name->place;
        return expr;
    }
    default: fail_unknown_name(parser, &(Name){.token = name, .symbol = symbol}, "value");
    }
}

static bool at_call(Parser *parser, const Name *name) {
    bool has_arguments =
        at(parser, '<') && (!name->symbol || name->token->spelling->names_template);
    return keyword_of(has_arguments ? after_angles(parser, parser->token) : parser->token) == '(';
}

static Expr *parse_named_value(Parser *parser) {
    Name name = parse_name(parser);
    const Token *word = name.token;
    if (name.symbol && name.symbol->kind != SYMBOL_FUNCTION)
        return use_symbol(parser, name.symbol, word);
    if (at_call(parser, &name))
        return parse_function_like(parser, &name);
    if (name.symbol || builtin_named(parser, &name))
        return make_function_pointer(parser, &name);
    bool names_function = is_word(word, "__func__") || is_word(word, "__FUNCTION__") ||
                          is_word(word, "__PRETTY_FUNCTION__");
    if (!names_function || !parser->body)
        fail_unknown_name(parser, &name, "name");
    const Spelling *function = parser->body->function->name->spelling;
    return make_string(parser, function->text, function->length, word->place);
}

static Expr *parse_parenthesized(Parser *parser) {
    if (at_fold(parser))
        return parse_fold(parser);
    advance(parser);
    Expr *expr = at(parser, '{') && parser->body ? parse_statement_expression(parser)
                                                 : parse_expression(parser);
    expect(parser, ')');
    expr = arena_copy(parser->arena, expr, sizeof *expr);
    expr->is_parenthesized = true;
    return expr;
}

Expr *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_CHARACTER ||
        token->kind == TOKEN_STRING)
        return parse_literal(parser);
    if (starts_declaration(parser, token))
        return parse_functional_cast(parser);
    if (starts_name(token) || at(parser, KEYWORD_OPERATOR))
        return parse_named_value(parser);
    switch (keyword_of(token)) {
    case '(': return parse_parenthesized(parser);

    case KEYWORD_NAMED_CAST: return parse_named_cast(parser);
    case KEYWORD_TRUE:
    case KEYWORD_FALSE:
        return make_integer(parser, type_scalar(DTYPE_BOOL),
                            keyword_of(advance(parser)) == KEYWORD_TRUE, token->place);
    case KEYWORD_NULLPTR:
        return make_integer(
            parser,
            type_variant(parser->arena, type_pointer(parser->arena, &type_void), VARIANT_NULLPTR),
            0, advance(parser)->place);
    default:
        if (at(parser, '[') && is_cuda(parser))
            return parse_lambda(parser);
        fail_expected(parser, "an expression");
    }
}
