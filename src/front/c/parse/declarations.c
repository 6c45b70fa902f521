/* declarations.c: the declarations that list variables, functions and typedefs. */
#include "front/c/cxx/cxx.h"

void parse_static_assert(Parser *parser) {
    SourcePlace place = advance(parser)->place;
    expect(parser, '(');
    Expr *condition = convert_to_condition(parser, parse_conditional(parser));
    size_t length = 0;
    const char *message = accept_token(parser, ',') ? parse_string(parser, &length) : "";
    expect(parser, ')');
    expect(parser, ';');
    if (!require_integer_constant(parser, condition, "the condition of a static assertion"))
        FAIL(parser, place, "static assertion failed%s%s", length ? ": " : "", message);
}

void declare_typedef(Parser *parser, const Declarator *declarator) {
    const Type *type = declarator->type;
    if (declarator->attributes.alignment > type_alignment(type)) {
        Type *aligned = type_copy(parser->arena, type);
        aligned->alignment = declarator->attributes.alignment;
        type = aligned;
    }
    /* The library makes `__half` from a template, which messages and kernels' names must not show.
     */
    bool is_disguised =
        parser->scope == parser->library && type->record && strchr(type->record->name, '<');
    if (is_disguised || (type->record && !type->record->tag))
        type->record->name = text_of(declarator->name);
    const Symbol *earlier = scope_find_here(parser, parser->scope, declarator->name->spelling);
    if (!earlier || earlier->kind != SYMBOL_TYPE || !type_same(earlier->type, type))
        scope_declare(parser, declarator->name, SYMBOL_TYPE)->type = type;
}

/* A kernel may use the host's constants, and no other variable of its. */
static bool is_host_variable(const Parser *parser, unsigned flags, const Type *type) {
    return is_cuda(parser) && !parser->body &&
           !(flags & (SPECIFIERS_ON_DEVICE | SPECIFIER_CONSTEXPR)) &&
           !(type->qualifiers & QUALIFIER_CONST);
}

static Statement *declare_object(Parser *parser, unsigned flags, const Declarator *declarator) {
    if (flags & SPECIFIER_TYPEDEF) {
        declare_typedef(parser, declarator);
    } else if (is_host_variable(parser, flags, declarator->type)) {
        note_skipped(parser, declarator->name,
                     "is a host variable; pass it as an argument, or declare it __device__, "
                     "__constant__ or const");
        parser->token = end_of_item(parser, parser->token, false);
    } else {
        return declare_variable(parser, flags, declarator);
    }
    return NULL;
}

static Statement *parse_declarators(Parser *parser, const Specifiers *specifiers) {
    Statement *first = NULL, **end = &first;
    Scope *scope = parser->scope;
    bool has_body = false;
    do {
        Declarator declarator = parse_declarator(parser, specifiers);
        if (declarator.type->kind == TYPE_FUNCTION && !(specifiers->flags & SPECIFIER_TYPEDEF))
            has_body = declare_function(parser, specifiers, &declarator);
        else
            end = append(end, declare_object(parser, specifiers->flags, &declarator));
        parser->scope = scope;
    } while (!has_body && accept_token(parser, ','));
    if (!has_body)
        expect(parser, ';');
    return first;
}

Statement *parse_declaration(Parser *parser) {
    if (at(parser, KEYWORD_STATIC_ASSERT)) {
        parse_static_assert(parser);
        return NULL;
    }
    if (at(parser, KEYWORD_USING)) {
        parse_using(parser);
        return NULL;
    }
    Specifiers specifiers = parse_specifiers(parser);
    const Record *record = specifiers.type->record;
    if (at_structured_binding(parser, &specifiers)) {
        Statement *chain = parse_structured_binding(parser, &specifiers, NULL);
        expect(parser, ';');
        return chain;
    }
    if (!accept_token(parser, ';'))
        return parse_declarators(parser, &specifiers);
    bool is_anonymous = record && record->is_union && !record->tag && parser->body;
    return is_anonymous ? declare_anonymous_union(parser, &specifiers) : NULL;
}
