/* variables.c: where a variable lives, and what it starts as. */
#include "front/c/cxx/cxx.h"

/* A constant table larger than this is kept once for the module, not built by each thread. */
enum { MAX_PRIVATE_TABLE_BYTES = 32 };

Variable *make_variable(Parser *parser, const char *name, SourcePlace place, const Type *type) {
    Variable *variable = ARENA_NEW(parser->arena, Variable);
    variable->name = keep_text(parser, name);
    variable->place = place;
    variable->type = type;
    variable->owner = parser->body ? parser->body->function : NULL;
    return variable;
}

static Storage storage_of(const Parser *parser, unsigned flags, const Type *type) {
    if (flags & SPECIFIER_SHARED || type->qualifiers & QUALIFIER_LOCAL)
        return flags & SPECIFIER_EXTERN ? STORAGE_DYNAMIC_SHARED : STORAGE_SHARED;
    bool outlives_threads = flags & (SPECIFIER_STATIC | SPECIFIER_EXTERN | SPECIFIER_CONSTANT) ||
                            type->qualifiers & QUALIFIER_CONSTANT;
    return !parser->body || outlives_threads ? STORAGE_MODULE : STORAGE_PRIVATE;
}

static bool is_unchanging(const Type *type) {
    const Record *record = type_innermost(type)->record;
    return type->qualifiers & QUALIFIERS_READ_ONLY && !(record && record->has_mutable);
}

static bool is_shared(const Variable *variable) {
    return variable->storage == STORAGE_SHARED || variable->storage == STORAGE_DYNAMIC_SHARED;
}

/* The variable that an earlier declaration of the same name made, or NULL. */
static Variable *find_earlier(Parser *parser, Scope *home, unsigned flags, const Token *name) {
    bool is_extern = flags & SPECIFIER_EXTERN;
    bool looks_outside = is_extern && parser->body && !(flags & SPECIFIER_SHARED);
    const Symbol *symbol = scope_find_here(
        parser, looks_outside ? scope_around(home, SCOPE_NAMESPACE) : home, name->spelling);
    if (!symbol || symbol->kind != SYMBOL_VARIABLE || symbol->variable->storage != STORAGE_MODULE)
        return NULL;
    return symbol->variable->is_extern || is_extern ? symbol->variable : NULL;
}

static Variable *introduce_variable(Parser *parser, Scope *home, unsigned flags,
                                    const Declarator *declarator) {
    const Token *name = declarator->name;
    const Type *type = declarator->type;
    if (flags & SPECIFIER_KERNEL)
        FAIL(parser, name->place, "'%s' is marked as a kernel, but it is not a function",
             text_of(name));
    if (type->variant == VARIANT_HALF)
        fail_not_covered(parser, name->place, "variables that are half-precision floats");
    if (type->qualifiers & QUALIFIER_GLOBAL && parser->body && !(flags & SPECIFIER_STATIC))
        FAIL(parser, name->place, "a function's variable cannot be __global, but may point there");
    Variable *variable =
        make_variable(parser, parser->body ? text_of(name) : qualified_title(parser, home, name),
                      name->place, type);
    variable->storage = storage_of(parser, flags, type);
    variable->is_public = home->kind == SCOPE_NAMESPACE && variable->storage == STORAGE_MODULE &&
                          (!is_cuda(parser) || flags & SPECIFIERS_ON_DEVICE);
    scope_declare_in(parser, home, name, SYMBOL_VARIABLE)->variable = variable;
    return variable;
}

static Expr *parse_deduced_initializer(Parser *parser, Variable *variable) {
    ExprList values = {0};
    if (at(parser, '(') || at(parser, '{'))
        values = parse_arguments(parser);
    else if (accept_token(parser, '='))
        LIST_PUSH(parser->arena, &values, parse_assignment(parser));
    if (values.count != 1)
        FAIL(parser, variable->place, "'%s' is 'auto', so it needs one value to take its type from",
             variable->name);
    variable->type = deduce_auto(parser, variable->type, values.items[0]);
    return convert_implicitly(parser, values.items[0], variable->type, "in an initialiser");
}

/* NULL if it has none. */
static Expr *parse_variable_initializer(Parser *parser, Variable *variable) {
    if (type_is_deduced(variable->type))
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

static void initialize_module_variable(Parser *parser, Variable *variable, Expr *value) {
    const Expr *unknown = NULL;
    variable->initial = constant_bytes(parser, value, &unknown);
    variable->is_known = !unknown && variable->type->qualifiers & QUALIFIER_CONST &&
                         is_unchanging(variable->type) &&
                         !(variable->type->qualifiers & QUALIFIER_VOLATILE);
    if (!unknown)
        return;
    if (!(type_dtypes(unknown->type) & 1U << DTYPE_POINTER))
        FAIL(parser, unknown->place, "the initialiser of '%s' must be known at compile time",
             variable->name);
    if (!variable->is_read_only || !is_fixed_address(value))
        fail_not_covered(parser, unknown->place,
                         "addresses in the initialisers of variables that may change");
    /* Addresses differ from launch to launch, so each use makes the value anew. */
    Symbol *symbol = scope_find_here(parser, parser->scope,
                                     make_name(parser, variable->name, variable->place)->spelling);
    if (!symbol)
        fail_not_covered(parser, unknown->place, "addresses in the initialisers of such variables");
    symbol->kind = SYMBOL_VALUE;
    symbol->value = value;
    variable->is_public = false;
}

static void note_constant_aggregate(Parser *parser, Variable *variable, const Expr *value) {
    if (!type_is_aggregate(variable->type) || !value->is_constant ||
        type_dtypes(variable->type) & 1U << DTYPE_POINTER)
        return;
    const Expr *unknown = NULL;
    variable->initial = constant_bytes(parser, value, &unknown);
    variable->is_known = !unknown;
    if (!unknown && variable->type->kind == TYPE_ARRAY &&
        type_size(variable->type) > MAX_PRIVATE_TABLE_BYTES)
        variable->storage = STORAGE_MODULE;
}

static void initialize(Parser *parser, Variable *variable, Expr *value) {
    unsigned qualifiers = variable->type->qualifiers;
    bool is_fixed = is_unchanging(variable->type) && !(qualifiers & QUALIFIER_VOLATILE);
    if (is_shared(variable))
        FAIL(parser, variable->place,
             "'%s' is shared by a block's threads, so it cannot have an initialiser; assign to it, "
             "then wait at a barrier",
             variable->name);
    if (is_fixed)
        variable->constant = fold(parser, value);
    if (variable->storage == STORAGE_MODULE)
        initialize_module_variable(parser, variable, value);
    else if (is_fixed)
        note_constant_aggregate(parser, variable, value);
}

Statement *make_declaration(Parser *parser, Variable *variable, Expr *value) {
    refuse_destructor(parser, variable->type, variable->place);
    Statement *statement = make_statement(parser, STATEMENT_DECLARE, variable->place);
    statement->variable = variable;
    statement->expr = value;
    return statement;
}

Expr *hold(Parser *parser, Statement ***end, const Type *pattern, Expr *value) {
    Variable *variable =
        make_variable(parser, "temporary", value->place, deduce_auto(parser, pattern, value));
    value = convert_implicitly(parser, value, variable->type, "in an initialiser");
    *end = append(*end, make_declaration(parser, variable, value));
    return make_use(parser, variable, value->place);
}

Statement *declare_variable(Parser *parser, unsigned flags, const Declarator *declarator) {
    Scope *home = declarator->qualifier ? declarator->qualifier : parser->scope;
    Variable *variable = find_earlier(parser, home, flags, declarator->name);
    if (variable && (!variable->is_extern || parser->body)) {
        if (!at(parser, ';') && !at(parser, ','))
            FAIL(parser, declarator->place, "'%s' is already defined", variable->name);
        return NULL;
    }
    variable = variable ? variable : introduce_variable(parser, home, flags, declarator);
    variable->type = type_qualified(parser->arena, declarator->type,
                                    flags & SPECIFIER_CONSTEXPR ? QUALIFIER_CONST : 0);
    variable->is_read_only = flags & SPECIFIER_CONSTANT || is_unchanging(variable->type);
    variable->is_extern = true; /* so that a use in its own initialiser is noticed */
    LIST_PUSH(parser->arena, &parser->unfinished, &variable->failure);
    Expr *value = parse_variable_initializer(parser, variable);
    variable->is_extern =
        !value && (flags & SPECIFIER_EXTERN || parser->scope->kind == SCOPE_CLASS);
    if (!variable->is_extern)
        require_complete(parser, variable->type, variable->place, "this variable");
    if (!value && !variable->is_extern && !is_shared(variable))
        value = default_value(parser, variable->type, variable->place);
    if (value)
        initialize(parser, variable, value);
    else if (variable->type->kind == TYPE_REFERENCE)
        FAIL(parser, variable->place, "the reference '%s' needs an initialiser", variable->name);
    parser->unfinished.count--;
    if (variable->is_public && !variable->is_extern)
        lower_global(parser->output, variable);
    return variable->storage == STORAGE_PRIVATE ? make_declaration(parser, variable, value) : NULL;
}

Statement *declare_anonymous_union(Parser *parser, const Specifiers *specifiers) {
    SourcePlace place = parser->token[-1].place;
    Variable *variable = make_variable(parser, "union", place, specifiers->type);
    variable->storage = storage_of(parser, specifiers->flags, variable->type);
    for (const Symbol *field = variable->type->record->scope->last; field;
         field = field->previous) {
        if (field->kind != SYMBOL_FIELD)
            continue;
        const Token *name = make_name(parser, field->name->text, place);
        Expr *member = make_member(parser, make_use(parser, variable, place), name);
        scope_declare(parser, name, SYMBOL_VALUE)->value = member;
    }
    return variable->storage == STORAGE_PRIVATE ? make_declaration(parser, variable, NULL) : NULL;
}
