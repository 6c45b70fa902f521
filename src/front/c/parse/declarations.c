/* declarations.c: variables, typedefs, and the declarations that list them. */
#include "front/c/parse/parser.h"

/* A constant table larger than this is kept once for the module, not built by each thread. */
enum { MAX_PRIVATE_TABLE_BYTES = 32 };

Variable *make_variable(Parser *parser, const char *name, SourcePlace place, const Type *type) {
    Variable *variable = ARENA_NEW(parser->arena, Variable);
    variable->name = keep_text(parser, name);
    variable->place = place;
    variable->type = type;
    return variable;
}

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

static void declare_typedef(Parser *parser, const Declarator *declarator) {
    const Type *type = declarator->type;
    if (declarator->attributes.alignment > type_alignment(type)) {
        Type *aligned = type_copy(parser->arena, type);
        aligned->alignment = declarator->attributes.alignment;
        type = aligned;
    }
    if (type->record && !type->record->tag)
        type->record->name = text_of(declarator->name);
    const Symbol *earlier = scope_find_here(parser, declarator->name->spelling);
    if (!earlier || earlier->kind != SYMBOL_TYPE || !type_same(earlier->type, type))
        scope_declare(parser, declarator->name, SYMBOL_TYPE)->type = type;
}

/* `using namespace` changes nothing, since no name from a namespace is known. */
static void parse_using(Parser *parser) {
    advance(parser);
    if (accept_token(parser, KEYWORD_NAMESPACE)) {
        do
            expect_name(parser);
        while (accept_token(parser, PUNCTUATOR_SCOPE));
    } else {
        Declarator alias = {.name = expect_name(parser)};
        expect(parser, '=');
        alias.type = parse_type_name(parser);
        declare_typedef(parser, &alias);
    }
    expect(parser, ';');
}

static Storage storage_of(const Parser *parser, unsigned flags, const Type *type) {
    if (flags & SPECIFIER_SHARED || type->qualifiers & QUALIFIER_LOCAL)
        return flags & SPECIFIER_EXTERN ? STORAGE_DYNAMIC_SHARED : STORAGE_SHARED;
    bool outlives_threads = flags & (SPECIFIER_STATIC | SPECIFIER_EXTERN | SPECIFIER_CONSTANT) ||
                            type->qualifiers & QUALIFIER_CONSTANT;
    return !parser->body || outlives_threads ? STORAGE_MODULE : STORAGE_PRIVATE;
}

static Variable *introduce_variable(Parser *parser, unsigned flags, const Declarator *declarator) {
    const Token *name = declarator->name;
    const Type *type = declarator->type;
    if (flags & SPECIFIER_KERNEL)
        FAIL(parser, name->place, "'%s' is marked as a kernel, but it is not a function",
             text_of(name));
    if (type->qualifiers & QUALIFIER_GLOBAL && parser->body && !(flags & SPECIFIER_STATIC))
        FAIL(parser, name->place, "a function's variable cannot be __global, but may point there");

    const Symbol *earlier = scope_find_here(parser, name->spelling);
    if (earlier && earlier->kind == SYMBOL_VARIABLE && earlier->variable->is_extern &&
        !parser->body) {
        earlier->variable->type = type;
        return earlier->variable;
    }
    Variable *variable = make_variable(parser, text_of(name), name->place, type);
    variable->storage = storage_of(parser, flags, type);
    variable->is_read_only = flags & SPECIFIER_CONSTANT || type->qualifiers & QUALIFIERS_READ_ONLY;
    variable->is_public = !parser->body && variable->storage == STORAGE_MODULE &&
                          (!is_cuda(parser) || flags & SPECIFIERS_ON_DEVICE);
    scope_declare(parser, name, SYMBOL_VARIABLE)->variable = variable;
    return variable;
}

static bool is_deduced(const Type *type) {
    while (type->dtype == DTYPE_POINTER)
        type = type->element;
    return type->kind == TYPE_AUTO;
}

/* `pattern` with its `auto` filled in, so that it suits `actual`. */
static const Type *deduce(Parser *parser, const Type *pattern, const Type *actual) {
    if (pattern->kind == TYPE_REFERENCE)
        return type_reference(parser->arena, deduce(parser, pattern->element, actual));
    if (pattern->kind == TYPE_POINTER && actual->kind == TYPE_POINTER)
        actual = type_pointer(parser->arena, deduce(parser, pattern->element, actual->element));
    return type_qualified(parser->arena, actual, pattern->qualifiers);
}

static Expr *parse_deduced_initializer(Parser *parser, Variable *variable) {
    expect(parser, '=');
    Expr *value = parse_assignment(parser);
    const Type *pattern = variable->type;
    variable->type =
        deduce(parser, pattern,
               pattern->kind == TYPE_REFERENCE ? value->type : decayed_type(parser, value->type));
    return convert_implicitly(parser, value, variable->type, "in an initialiser");
}

/* NULL if it has none. */
static Expr *parse_variable_initializer(Parser *parser, Variable *variable) {
    if (is_deduced(variable->type))
        return parse_deduced_initializer(parser, variable);
    if (variable->type->kind != TYPE_ARRAY)
        require_complete(parser, variable->type, variable->place, "this variable");
    if (is_cuda(parser) && at(parser, '('))
        return parse_construction(parser, variable->type);
    if (!accept_token(parser, '=') && !(is_cuda(parser) && at(parser, '{')))
        return NULL;
    Expr *value = parse_initializer(parser, variable->type);
    if (variable->type->kind == TYPE_ARRAY)
        variable->type = value->type;
    return value;
}

static void initialize_module_variable(Parser *parser, Variable *variable, const Expr *value) {
    const Expr *unknown = NULL;
    variable->initial = constant_bytes(parser, value, &unknown);
    if (unknown && unknown->type->dtype == DTYPE_POINTER)
        fail_not_covered(parser, unknown->place,
                         "addresses in the initialisers of module variables");
    if (unknown)
        FAIL(parser, unknown->place, "the initialiser of '%s' must be known at compile time",
             variable->name);
}

static void share_if_constant_table(Parser *parser, Variable *variable, const Expr *value) {
    if (variable->type->kind != TYPE_ARRAY || !variable->is_read_only || !value->is_constant ||
        type_size(variable->type) <= MAX_PRIVATE_TABLE_BYTES ||
        type_dtypes(variable->type) & 1U << DTYPE_POINTER)
        return;
    const Expr *unknown = NULL;
    variable->initial = constant_bytes(parser, value, &unknown);
    if (!unknown)
        variable->storage = STORAGE_MODULE;
}

static void initialize(Parser *parser, Variable *variable, const Expr *value) {
    unsigned qualifiers = variable->type->qualifiers;
    if (variable->storage == STORAGE_SHARED || variable->storage == STORAGE_DYNAMIC_SHARED)
        FAIL(parser, variable->place,
             "'%s' is shared by a block's threads, so it cannot have an initialiser; assign to it, "
             "then wait at a barrier",
             variable->name);
    if (qualifiers & QUALIFIERS_READ_ONLY && !(qualifiers & QUALIFIER_VOLATILE))
        variable->constant = fold(parser, value);
    if (variable->storage == STORAGE_MODULE)
        initialize_module_variable(parser, variable, value);
    else
        share_if_constant_table(parser, variable, value);
}

/* Gives the statement that starts its life, if it is private. */
static Statement *declare_variable(Parser *parser, unsigned flags, const Declarator *declarator) {
    Variable *variable = introduce_variable(parser, flags, declarator);
    variable->is_extern = true; /* so that a use in its own initialiser is noticed */
    Expr *value = parse_variable_initializer(parser, variable);
    variable->is_extern = flags & SPECIFIER_EXTERN && !value;
    if (!variable->is_extern)
        require_complete(parser, variable->type, variable->place, "this variable");
    if (value)
        initialize(parser, variable, value);
    else if (variable->type->kind == TYPE_REFERENCE)
        FAIL(parser, variable->place, "the reference '%s' needs an initialiser", variable->name);
    if (variable->is_public && !variable->is_extern)
        lower_global(parser->output, variable);
    if (variable->storage != STORAGE_PRIVATE)
        return NULL;
    Statement *statement = make_statement(parser, STATEMENT_DECLARE, variable->place);
    statement->variable = variable;
    statement->expr = value;
    return statement;
}

/* A kernel may use the host's constants, and no other variable of its. */
static bool is_host_variable(const Parser *parser, unsigned flags, const Type *type) {
    return is_cuda(parser) && !parser->body && !(flags & SPECIFIERS_ON_DEVICE) &&
           (!(type->qualifiers & QUALIFIER_CONST) || flags & SPECIFIER_EXTERN);
}

static void skip_host_variable(Parser *parser, const Token *name) {
    note_skipped(parser, name,
                 "is a host variable; pass it as an argument, or declare it __device__, "
                 "__constant__ or const",
                 NULL);
    while (!at(parser, ',') && !at(parser, ';') && parser->token->kind != TOKEN_END)
        parser->token =
            at(parser, '(') || at(parser, '{') ? after_group(parser, parser->token) : peek(parser);
}

static Statement *declare_object(Parser *parser, unsigned flags, Declarator *declarator) {
    if (flags & SPECIFIER_CONSTEXPR)
        declarator->type = type_qualified(parser->arena, declarator->type, QUALIFIER_CONST);
    if (flags & SPECIFIER_TYPEDEF)
        declare_typedef(parser, declarator);
    else if (is_host_variable(parser, flags, declarator->type))
        skip_host_variable(parser, declarator->name);
    else
        return declare_variable(parser, flags, declarator);
    return NULL;
}

static Statement *parse_declarators(Parser *parser, const Specifiers *specifiers) {
    Statement *first = NULL, **end = &first;
    do {
        Declarator declarator = parse_declarator(parser, specifiers);
        if (declarator.type->kind == TYPE_FUNCTION && !(specifiers->flags & SPECIFIER_TYPEDEF)) {
            bool has_body = at(parser, '{');
            declare_function(parser, specifiers, &declarator);
            if (has_body)
                return first;
        } else {
            *end = declare_object(parser, specifiers->flags, &declarator);
            end = *end ? &(*end)->next : end;
        }
    } while (accept_token(parser, ','));
    expect(parser, ';');
    return first;
}

Statement *parse_declaration(Parser *parser) {
    if (at(parser, KEYWORD_STATIC_ASSERT)) {
        parse_static_assert(parser);
    } else if (at(parser, KEYWORD_USING)) {
        parse_using(parser);
    } else {
        Specifiers specifiers = parse_specifiers(parser);
        if (!accept_token(parser, ';'))
            return parse_declarators(parser, &specifiers);
    }
    return NULL;
}
