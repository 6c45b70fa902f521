/* functions.c: declaring functions, and parsing their bodies when they are wanted. */
#include "front/c/parse/parser.h"

#include <string.h>

enum { MAX_OVERLOADS = 256 };

static bool same_parameters(const Type *left, const Type *right) {
    if (left->count != right->count)
        return false;
    for (uint64_t i = 0; i < left->count; i++)
        if (!type_same(left->parameters[i].type, right->parameters[i].type))
            return false;
    return true;
}

static void check_kernel(Parser *parser, const Declarator *declarator) {
    const Type *type = declarator->type;
    if (type->element->kind != TYPE_VOID)
        FAIL(parser, declarator->place,
             "a kernel must return void; write its results through a pointer parameter");
    for (uint64_t i = 0; i < type->count; i++) {
        const Parameter *parameter = &type->parameters[i];
        if (parameter->type->kind == TYPE_REFERENCE)
            FAIL(parser, parameter->place,
                 "a kernel's parameter cannot be a reference; pass a value or a pointer");
        if (!is_cuda(parser) && parameter->type->kind == TYPE_POINTER &&
            !(parameter->type->element->qualifiers & QUALIFIERS_SPACE))
            FAIL(parser, parameter->place,
                 "a kernel's pointer parameter must be __global, __local or __constant");
    }
}

/* The earlier declaration of the same function, or a new one among the name's overloads. */
static Function *find_or_add(Parser *parser, const Declarator *declarator, bool is_kernel) {
    const Token *name = declarator->name;
    Symbol *symbol = name->spelling->symbol;
    if (!symbol || symbol->kind != SYMBOL_FUNCTION ||
        (!parser->body && symbol->scope < parser->scope))
        symbol = scope_declare(parser, name, SYMBOL_FUNCTION);

    Function **link = &symbol->function;
    for (unsigned count = 1; *link; link = &(*link)->next_overload, count++) {
        const Function *other = *link;
        bool is_same = same_parameters(other->type, declarator->type);
        if (is_same && type_same(other->type->element, declarator->type->element))
            return *link;
        if (is_same || (is_kernel && other->is_kernel))
            FAIL(parser, name->place, "'%s' was declared with a different type on line %u",
                 text_of(name), other->name->place.line);
        if (count == MAX_OVERLOADS)
            FAIL(parser, name->place, "a name may have at most %d overloads", MAX_OVERLOADS);
    }
    *link = ARENA_NEW(parser->arena, Function);
    **link = (Function){.name = name, .type = declarator->type};
    return *link;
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

static void define(Parser *parser, Function *function, const Declarator *declarator) {
    if (parser->body)
        FAIL(parser, declarator->place,
             "a function cannot be defined inside another; is a '}' missing before it?");
    if (function->body_start)
        FAIL(parser, declarator->place, "'%s' is already defined, on line %u",
             text_of(function->name), function->name->place.line);
    function->name = declarator->name;
    function->type = merge_defaults(parser, declarator->type, function->type);
    function->body_start = parser->token;
    parser->token = after_group(parser, parser->token);
    LIST_PUSH(parser->arena, &parser->definitions, function);
}

Function *declare_function(Parser *parser, const Specifiers *specifiers,
                           const Declarator *declarator) {
    unsigned flags = specifiers->flags;
    if (is_cuda(parser) && !(flags & (SPECIFIERS_ON_DEVICE | SPECIFIER_CONSTEXPR)) &&
        !at(parser, '{')) {
        note_host_function(parser, declarator->name);
        return NULL;
    }
    if (declarator->type->element->kind == TYPE_AUTO)
        fail_not_covered(parser, declarator->place, "functions that return 'auto'");
    if (flags & SPECIFIER_KERNEL)
        check_kernel(parser, declarator);

    Function *function = find_or_add(parser, declarator, flags & SPECIFIER_KERNEL);
    function->is_kernel |= (flags & SPECIFIER_KERNEL) != 0;
    function->is_device_code |= !is_cuda(parser) || flags & SPECIFIERS_ON_DEVICE;
    function->is_constexpr |= (flags & SPECIFIER_CONSTEXPR) != 0;
    if (declarator->attributes.required_block[0])
        memcpy(function->required_block, declarator->attributes.required_block,
               sizeof function->required_block);
    if (at(parser, '{'))
        define(parser, function, declarator);
    return function;
}

static void declare_parameters(Parser *parser, Function *function) {
    const Type *type = function->type;
    if (type->element->kind != TYPE_VOID)
        require_complete(parser, type->element, function->name->place, "the result");
    function->parameters = ARENA_ARRAY(parser->arena, Variable *, type->count);
    for (uint64_t i = 0; i < type->count; i++) {
        const Parameter *parameter = &type->parameters[i];
        require_complete(parser, parameter->type, parameter->place, "this parameter");
        const char *name = parameter->name ? text_of(parameter->name) : "unnamed";
        function->parameters[i] = make_variable(parser, name, parameter->place, parameter->type);
        if (parameter->name)
            scope_declare(parser, parameter->name, SYMBOL_VARIABLE)->variable =
                function->parameters[i];
    }
}

void parse_body(Parser *parser, Function *function) {
    if (!function->body_start || function->is_parsed)
        return;
    const Token *resume = parser->token;
    Body body = {.function = function}, *outer = parser->body;
    function->is_parsed = true;
    parser->body = &body;
    parser->token = function->body_start;

    size_t mark = scope_open(parser);
    declare_parameters(parser, function);
    Statement *block = parse_block(parser);
    scope_close(parser, mark);
    LIST_EACH (label, &function->labels)
        if (!(*label)->is_placed)
            FAIL(parser, (*label)->mention->place, "there is no label '%s' in this function",
                 text_of((*label)->mention));

    function->body = block;
    parser->body = outer;
    parser->token = resume;
}
