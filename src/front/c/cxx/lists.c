/* lists.c: std::initializer_list, which points to a temporary array of the values in braces. */
#include "front/c/cxx/cxx.h"

const Type *list_element(const Type *type) {
    const Record *record = type->record;
    bool is_list = record && record->instance && record->scope->is_library &&
                   is_word(record->tag, "initializer_list");
    return is_list ? record->instance->arguments.items[0].type : NULL;
}

Expr *parse_initializer_list(Parser *parser, const Type *type) {
    SourcePlace place = parser->token->place;
    ExprList values = parse_arguments(parser);
    if (!values.count)
        return make_zero(parser, type, place);
    LIST_EACH (value, &values)
        *value = convert_implicitly(parser, *value, list_element(type), "in a list");
    const Type *array = make_array_type(parser, list_element(type), values.count, place);
    Expr *parts[] = {decay(parser, make_aggregate(parser, array, values, place)),
                     make_integer(parser, type_scalar(DTYPE_U64), (int64_t)values.count, place)};
    return make_aggregate(parser, type, (ExprList){parts, COUNT_OF(parts), 0}, place);
}

static bool takes_list(const Function *constructor) {
    const Type *signature = constructor->type;
    if (signature)
        return signature->count && list_element(type_referred(signature->parameters[0].type));
    const Token *token = constructor->template->outline.parameters + 1;
    while (token->kind == TOKEN_NAME || keyword_of(token) == PUNCTUATOR_SCOPE)
        token++;
    return is_word(token - 1, "initializer_list");
}

/* A constructor that takes the whole list comes before all others. */
Expr *parse_constructor_list(Parser *parser, const Type *type) {
    const Token *brace = parser->token;
    FunctionList constructors = find_methods(parser, type, CONSTRUCTOR_NAME), takers = {0};
    LIST_EACH (constructor, &constructors)
        if (takes_list(*constructor) && brace->span != 1)
            LIST_PUSH(parser->arena, &takers, *constructor);
    if (takers.count) {
        Expr *braces = parse_braces(parser);
        Call call = {.name = make_name(parser, type->record->name, brace->place),
                     .arguments = {&braces, 1, 0}};
        Choice choice = choose_overload(parser, takers, &call);
        if (choice.function)
            return call_choice(parser, takers, choice, &call);
        parser->token = brace;
    }
    return construct(parser, type, parse_arguments(parser), brace->place);
}
