/* namespaces.c: namespaces, `using`, and finding functions by their arguments. */
#include "front/c/cxx/cxx.h"

bool at_namespace(const Parser *parser) {
    return at(parser, KEYWORD_NAMESPACE) ||
           (is_word(parser->token, "inline") && keyword_of(peek(parser)) == KEYWORD_NAMESPACE);
}

static void import(Parser *parser, Scope *scope, Scope *other) {
    LIST_EACH (known, &scope->imports)
        if (*known == other)
            return;
    spend(parser, scope->imports.count);
    LIST_PUSH(parser->arena, &scope->imports, other);
    parser->last_name.start = NULL;
}

static Scope *open_namespace(Parser *parser, const Token *name) {
    const Symbol *earlier = scope_find_here(parser, parser->scope, name->spelling);
    if (earlier && earlier->kind == SYMBOL_NAMESPACE)
        return earlier->space;
    Scope *space = scope_create(parser, SCOPE_NAMESPACE, parser->scope);
    space->name = name->spelling;
    space->prefix =
        arena_format(parser->arena, "%s::", qualified_title(parser, parser->scope, name));
    /* The source may add to one of the library's. */
    const Symbol *standard = parser->scope == parser->global ? scope_find(parser, name) : NULL;
    if (standard && standard->kind == SYMBOL_NAMESPACE && standard->space->is_library)
        import(parser, space, standard->space);
    scope_declare(parser, name, SYMBOL_NAMESPACE)->space = space;
    return space;
}

static void parse_namespace_alias(Parser *parser, void *context) {
    (void)context;
    const Token *alias = expect_name(parser);
    expect(parser, '=');
    Name name = parse_name(parser);
    if (!name.symbol || name.symbol->kind != SYMBOL_NAMESPACE)
        fail_unknown_name(parser, &name, "namespace");
    expect(parser, ';');
    const Symbol *earlier = scope_find_here(parser, parser->scope, alias->spelling);
    if (!earlier || earlier->kind != SYMBOL_NAMESPACE || earlier->space != name.symbol->space)
        scope_bind(parser, alias, name.symbol);
}

void parse_namespace(Parser *parser) {
    bool is_inline = keyword_of(advance(parser)) != KEYWORD_NAMESPACE;
    if (is_inline)
        advance(parser);
    if (keyword_of(peek(parser)) == '=' || parser->body) {
        Outline outline = outline_declaration(parser, parser->token);
        if (parser->body)
            parse_namespace_alias(parser, NULL);
        else
            parse_or_skip(parser, &outline, parse_namespace_alias, NULL);
        return;
    }
    Scope *outer = parser->scope;
    unsigned levels = 0;
    do {
        nest(parser);
        levels++;
        parser->scope = open_namespace(parser, expect_name(parser));
    } while (accept_token(parser, PUNCTUATOR_SCOPE));
    if (is_inline)
        import(parser, outer, parser->scope);
    parse_attributes(parser, &(Attributes){0});
    expect(parser, '{');
    parse_declarations(parser);
    expect(parser, '}');
    while (levels--)
        unnest(parser);
    parser->scope = outer;
}

/* One that is not known is the host's, and none of its names can be used anyway. */
static void parse_using_directive(Parser *parser) {
    const Token *start = parser->token;
    Scope *scope = NULL;
    accept_token(parser, PUNCTUATOR_SCOPE);
    do {
        bool is_first = parser->token <= start + 1;
        const Token *word = expect_name(parser);
        const Symbol *symbol = is_first ? scope_find(parser, word)
                               : scope  ? scope_find_in(parser, scope, word->spelling)
                                        : NULL;
        scope = symbol && symbol->kind == SYMBOL_NAMESPACE ? symbol->space : NULL;
    } while (accept_token(parser, PUNCTUATOR_SCOPE));
    if (!scope)
        return;
    import(parser, parser->scope, scope);
    const Scope *key[] = {parser->scope, scope};
    void **first = map_place(parser->arena, &parser->directives, key, sizeof key);
    *first = *first ? *first : (void *)start;
}

/* As `Base::Base` does, even if Base is only another name for the class. */
static bool names_constructors(const Name *name) {
    const Scope *owner = name->qualifier;
    const Token *word = name->end - 1;
    return owner->type && (word->spelling == owner->name || word->spelling == word[-2].spelling);
}

static void parse_using_declaration(Parser *parser) {
    accept_token(parser, KEYWORD_TYPENAME);
    Name name = parse_name(parser);
    if (!name.qualifier)
        fail_expected(parser, "'=' or '::'");
    if (parser->scope->type && names_constructors(&name)) {
        inherit_constructors(parser, parser->scope->type, name.qualifier->type);
        return;
    }
    if (reaches_builtins(parser, name.qualifier, name.token)) {
        const void *key[] = {parser->scope, name.token->spelling};
        *map_place(parser->arena, &parser->used_builtins, key, sizeof key) = parser->scope;
        if (!name.symbol)
            return;
    }
    if (!name.symbol)
        fail_unknown_name(parser, &name, "name");

    Symbol *own = scope_find_here(parser, parser->scope, name.token->spelling);
    if (own && own->kind == SYMBOL_FUNCTION)
        add_overloads(parser, &own->functions, name.symbol);
    else if (!own && name.symbol->kind != SYMBOL_FIELD)
        scope_bind(parser, name.token, name.symbol);
}

void parse_using(Parser *parser) {
    advance(parser);
    if (accept_token(parser, KEYWORD_NAMESPACE)) {
        parse_using_directive(parser);
    } else if (keyword_of(peek(parser)) == '=') {
        Declarator alias = {.name = expect_name(parser)};
        advance(parser);
        alias.type = parse_type_name(parser);
        declare_typedef(parser, &alias);
    } else {
        parse_using_declaration(parser);
    }
    expect(parser, ';');
}

Scope *associated_scope(const Parser *parser, const Type *type) {
    while (type->element && type->kind != TYPE_VECTOR)
        type = type->element;
    return type->record                ? type->record->scope
           : type->enumeration         ? type->enumeration->scope
           : type->kind == TYPE_VECTOR ? parser->global
                                       : NULL;
}

static void add_neighbours(Parser *parser, FunctionList *functions, const Token *name,
                           Scope *scope) {
    spend(parser, 1);
    add_overloads(parser, functions,
                  scope_find_here(parser, scope_around(scope, SCOPE_NAMESPACE), name->spelling));
}

void add_associated(Parser *parser, FunctionList *functions, const Token *name, const Type *type) {
    Scope *scope = associated_scope(parser, type);
    if (!scope || !name->spelling->is_declared || parser->prelude == parser)
        return;
    if (scope->type)
        complete_type(parser, scope->type, name->place); /* it may have friends */
    add_neighbours(parser, functions, name, scope);
    const Instance *instance = scope->type ? scope->type->record->instance : NULL;
    for (size_t i = 0; instance && i < instance->arguments.count; i++) {
        const Symbol *argument = &instance->arguments.items[i];
        Scope *home =
            argument->kind == SYMBOL_TYPE ? associated_scope(parser, argument->type) : NULL;
        if (home)
            add_neighbours(parser, functions, name, home);
    }
    LIST_EACH (base, &scope->imports)
        if ((*base)->type)
            add_associated(parser, functions, name, (*base)->type);
}
