/* ranges.c: `for` over a range, and structured bindings. */
#include "front/c/cxx/cxx.h"

bool at_structured_binding(const Parser *parser, const Specifiers *specifiers) {
    const Token *token =
        at(parser, '&') || at(parser, PUNCTUATOR_AND) ? peek(parser) : parser->token;
    return specifiers->type->kind == TYPE_AUTO && keyword_of(token) == '[' && parser->body;
}

static Expr *part_of(Parser *parser, Expr *whole, size_t position, const Token *name) {
    const Type *type = whole->type;
    /* A class that only wraps an array, as std::array does, stands for that. */
    if (type->record && type->record->scope->is_library && type->record->members.count == 1)
        return part_of(parser, make_field(parser, whole, type->record->members.items), position,
                       name);
    /* A std::tuple is its first element and a tuple of the rest. */
    if (type->record && type->record->scope->is_library && is_word(type->record->tag, "tuple") &&
        position && type->record->members.count)
        return part_of(parser, make_field(parser, whole, &type->record->members.items[1]),
                       position - 1, name);
    if (position >= (type->record ? type->record->members.count : type->count))
        FAIL(parser, name->place, "'%s' has no part left for '%s'", TYPE_NAME(parser, type),
             text_of(name));
    if (type->record)
        return make_field(parser, whole, &type->record->members.items[position]);
    return make_subscript(
        parser, whole,
        make_integer(parser, type_scalar(DTYPE_I32), (int64_t)position, name->place));
}

Statement *parse_structured_binding(Parser *parser, const Specifiers *specifiers, Expr *value) {
    const Type *pattern = specifiers->type;
    if (!at(parser, '['))
        pattern = type_reference(parser->arena, pattern, keyword_of(advance(parser)) != '&');
    LIST(const Token *) names = {0};
    expect(parser, '[');
    do
        LIST_PUSH(parser->arena, &names, expect_name(parser));
    while (accept_token(parser, ','));
    expect(parser, ']');
    if (!value) {
        expect(parser, '=');
        value = parse_assignment(parser);
    }
    Statement *first = NULL, **end = &first;
    if (value->type->kind == TYPE_ARRAY && pattern->kind != TYPE_REFERENCE) {
        Variable *copy = make_variable(parser, "temporary", value->place, value->type);
        first = make_declaration(parser, copy, value);
        end = &first->next;
        value = make_use(parser, copy, value->place);
    } else {
        value = hold(parser, &end, pattern, value);
    }
    for (size_t i = 0; i < names.count; i++) {
        Expr *part = part_of(parser, value, i, names.items[i]);
        Variable *variable = make_variable(parser, text_of(names.items[i]), names.items[i]->place,
                                           type_reference(parser->arena, part->type, false));
        scope_declare(parser, names.items[i], SYMBOL_VARIABLE)->variable = variable;
        end = append(end,
                     make_declaration(parser, variable, make_address(parser, part, part->place)));
    }
    return first;
}

/* The colon of a `for` over a range, or NULL. */
static const Token *find_colon(Parser *parser) {
    const Token *token = parser->token;
    for (; token->kind != TOKEN_END;
         token = opens_group(token) ? after_group(parser, token) : token + 1)
        if (keyword_of(token) == ':' || keyword_of(token) == ';' || keyword_of(token) == '=' ||
            keyword_of(token) == '?' || keyword_of(token) == ')')
            break;
    return keyword_of(token) == ':' ? token : NULL;
}

bool at_range_for(Parser *parser) {
    return is_cuda(parser) && find_colon(parser);
}

static Expr *parse_range(Parser *parser) {
    SourcePlace place = parser->token->place;
    if (!at(parser, '{'))
        return parse_expression(parser);
    ExprList values = parse_arguments(parser);
    if (!values.count)
        FAIL(parser, place, "a range needs at least one value");
    const Type *element = deduce_auto(parser, &type_auto, values.items[0]);
    return make_aggregate(parser, make_array_type(parser, element, values.count, place), values,
                          place);
}

/* A method, or else a function from the class's own namespace. */
static Expr *call_on_range(Parser *parser, Expr *range, const char *name) {
    Call call = {.name = make_name(parser, name, range->place), .arguments = {&range, 1, 0}};
    FunctionList functions = {0};
    if (!find_methods(parser, range->type, name).count)
        add_associated(parser, &functions, call.name, range->type);
    return functions.count ? call_best(parser, functions, &call)
                           : call_method(parser, range, name, (ExprList){0});
}

static Statement *parse_element_declaration(Parser *parser, Expr *element) {
    Specifiers specifiers = parse_specifiers(parser);
    if (at_structured_binding(parser, &specifiers))
        return parse_structured_binding(parser, &specifiers, element);
    Declarator declarator = parse_declarator(parser, &specifiers);
    const Type *type = type_is_deduced(declarator.type)
                           ? deduce_auto(parser, declarator.type, element)
                           : declarator.type;
    Variable *variable = make_variable(parser, text_of(declarator.name), declarator.place, type);
    scope_declare(parser, declarator.name, SYMBOL_VARIABLE)->variable = variable;
    return make_declaration(parser, variable,
                            convert_implicitly(parser, element, type, "for the loop's variable"));
}

Statement *parse_range_for(Parser *parser, Statement *loop) {
    const Token *declaration = parser->token;
    Statement *first = NULL, **end = &first;
    parser->token = find_colon(parser) + 1;
    Expr *range =
        hold(parser, &end, type_reference(parser->arena, &type_auto, true), parse_range(parser));
    expect(parser, ')');
    const Token *body = parser->token;
    SourcePlace place = range->place;

    Expr *cursor, *limit, *element;
    if (range->type->kind == TYPE_ARRAY && range->type->count) {
        const Type *index = type_scalar(range->type->count > INT32_MAX ? DTYPE_I64 : DTYPE_I32);
        cursor = hold(parser, &end, &type_auto, make_integer(parser, index, 0, place));
        limit = make_integer(parser, index, (int64_t)range->type->count, place);
        element = make_subscript(parser, range, cursor);
    } else if (range->type->record) {
        cursor = hold(parser, &end, &type_auto, call_on_range(parser, range, "begin"));
        limit = hold(parser, &end, &type_auto, call_on_range(parser, range, "end"));
        element = make_unary(parser, make_name(parser, "*", place), cursor);
    } else {
        FAIL(parser, place, "a range must be an array, or have begin() and end(), but this is '%s'",
             TYPE_NAME(parser, range->type));
    }
    const char *test = range->type->record ? "!=" : "<";
    loop->expr = convert_to_condition(
        parser, make_binary(parser, make_name(parser, test, place), cursor, limit));
    loop->step = make_increment(parser, make_name(parser, "++", place), cursor, false);

    parser->token = declaration;
    Statement *declared = parse_element_declaration(parser, element);
    expect(parser, ':');
    parser->token = body;
    parse_breakable_body(parser, loop);
    Statement *rest = loop->body->body;
    append(append(&loop->body->body, declared), rest);
    append(end, loop);
    return first;
}
