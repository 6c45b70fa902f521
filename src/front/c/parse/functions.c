/* functions.c: declaring functions, and noting where their bodies are. */
#include "front/c/cxx/cxx.h"

enum { MAX_OVERLOADS = 256 };

static void check_kernel(Parser *parser, const Declarator *declarator) {
    const Type *type = declarator->type;
    if (type->element->kind != TYPE_VOID)
        FAIL(parser, declarator->place,
             "a kernel must return void; write its results through a pointer parameter");
    for (uint64_t i = 0; i < type->count; i++) {
        const Parameter *parameter = &type->parameters[i];
        if (!is_cuda(parser) && parameter->type->kind == TYPE_POINTER &&
            !(parameter->type->element->qualifiers & QUALIFIERS_SPACE))
            FAIL(parser, parameter->place,
                 "a kernel's pointer parameter must be __global, __local or __constant");
    }
}

Scope *home_of(Scope *scope, unsigned flags) {
    while (scope->kind == SCOPE_TEMPLATE)
        scope = scope->parent;
    return scope->kind == SCOPE_CLASS && !(flags & SPECIFIER_FRIEND)
               ? scope
               : scope_around(scope, SCOPE_NAMESPACE);
}

static void take_specifiers(Function *function, unsigned flags, const Attributes *attributes) {
    function->is_kernel |= (flags & SPECIFIER_KERNEL) != 0;
    function->is_constexpr |= (flags & SPECIFIER_CONSTEXPR) != 0;
    function->is_explicit |= (flags & SPECIFIER_EXPLICIT) != 0;
    if (attributes->required_block[0])
        memcpy(function->required_block, attributes->required_block,
               sizeof function->required_block);
}

Function *make_function(Parser *parser, Scope *home, unsigned flags, const Declarator *declarator) {
    const Type *type = declarator->type;
    Function *function = ARENA_NEW(parser->arena, Function);
    *function = (Function){.name = declarator->name,
                           .title = qualified_title(parser, home, declarator->name),
                           .type = type,
                           .is_constructor = is_word(declarator->name, CONSTRUCTOR_NAME),
                           .is_library = parser->scope->is_library,
                           .home = home,
                           .scope = parser->scope,
                           .declared_in = parser->scope,
                           .declared_at = parser->token,
                           .origin = parser->origin};
    if (function->is_constructor)
        function->title = home->type->record->name;
    if (type && home->kind == SCOPE_CLASS && !(flags & SPECIFIER_STATIC))
        function->self = type_qualified(parser->arena, home->type, type->qualifiers);
    if (type && flags & SPECIFIER_KERNEL)
        check_kernel(parser, declarator);
    take_specifiers(function, flags, &declarator->attributes);
    return function;
}

void add_function(Parser *parser, Function *function) {
    const Token *name = function->name;
    Symbol *symbol = scope_find_here(parser, function->home, name->spelling);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        symbol = scope_declare_in(parser, function->home, name, SYMBOL_FUNCTION);
    if (symbol->functions.count == MAX_OVERLOADS)
        fail_as(parser, FAILURE_LIMIT, name->place, "a name may have at most %d overloads",
                MAX_OVERLOADS);
    LIST_PUSH(parser->arena, &symbol->functions, function);
    Spelling *spelling = name->spelling;
    if (!function->type)
        spelling->names_library_function =
            function->is_library && (spelling->names_library_function || !spelling->names_template);
    spelling->names_template |= !function->type;
    parser->last_name.start = NULL;
    if (function->is_kernel)
        LIST_PUSH(parser->arena, &parser->kernels, function);
}

/* The earlier declaration of the same function, or NULL. */
static Function *find_earlier(Parser *parser, const Function *function) {
    const Token *name = function->name;
    const Symbol *symbol = scope_find_here(parser, function->home, name->spelling);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return NULL;
    LIST_EACH (other, &symbol->functions) {
        const Type *type = (*other)->type;
        if (!type || (*other)->home != function->home || (*other)->inherited)
            continue;
        bool is_same = type_identical_parameters(type, function->type);
        if (is_same && type_identical(type->element, function->type->element))
            return *other;
        if ((is_same && !is_word(name, CONVERSION_NAME)) ||
            (function->is_kernel && !is_cuda(parser)))
            FAIL(parser, name->place, "'%s' was declared with a different type on line %u",
                 text_of(name), (*other)->name->place.line);
    }
    return NULL;
}

/* The definition names the parameters, while default arguments may come from a prototype. */
static const Type *merge_defaults(Parser *parser, const Type *definition, const Type *earlier) {
    Parameter *parameters =
        arena_copy(parser->arena, definition->parameters, definition->count * sizeof *parameters);
    for (uint64_t i = 0; i < definition->count; i++)
        if (!parameters[i].fallback)
            parameters[i].fallback = earlier->parameters[i].fallback;
    Type *type = type_copy(parser->arena, definition);
    type->parameters = parameters;
    return type;
}

static void parse_special_definition(Parser *parser, Function *function) {
    if (accept_token(parser, KEYWORD_DELETE))
        function->is_deleted = true;
    else if (function->self && accept_token(parser, KEYWORD_DEFAULT))
        function->is_implicit = function->is_constexpr = true;
    else
        fail_expected(parser, "'delete' or 'default'");
}

bool define_function(Parser *parser, Function *function, const Type *type) {
    if (is_cuda(parser) && accept_token(parser, '='))
        parse_special_definition(parser, function);
    if (!at(parser, '{') && !(function->is_constructor && at(parser, ':')))
        return false;
    function->type = merge_defaults(parser, type, function->type);
    function->scope = parser->scope;
    function->body_start = parser->token;
    function->is_deleted = false;
    parser->token = after_body(parser, parser->token);
    return true;
}

bool declare_function(Parser *parser, const Specifiers *specifiers, const Declarator *declarator) {
    unsigned flags = specifiers->flags;
    if (parser->body && at(parser, '{'))
        FAIL(parser, declarator->place,
             "a function cannot be defined inside another; is a '}' missing before it?");
    Function *function = make_function(parser, home_of(parser->scope, flags), flags, declarator);
    Function *earlier = find_earlier(parser, function);
    if (!earlier) {
        add_function(parser, function);
        bool is_device_code = !is_cuda(parser) || flags & SPECIFIERS_ON_DEVICE;
        if (is_device_code && !parser->scope->is_templated && !has_auto_parameter(function->type))
            LIST_PUSH(parser->arena, &parser->definitions, function);
        return define_function(parser, function, declarator->type);
    }
    if (earlier->body_start && at(parser, '{'))
        FAIL(parser, declarator->place, "'%s' is already defined, on line %u", earlier->title,
             earlier->name->place.line);
    if (function->is_kernel && !earlier->is_kernel)
        LIST_PUSH(parser->arena, &parser->kernels, earlier);
    if (at(parser, '{'))
        earlier->name = declarator->name;
    take_specifiers(earlier, flags, &declarator->attributes);
    return define_function(parser, earlier, declarator->type);
}
