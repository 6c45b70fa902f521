/* bodies.c: parsing a function's body. That waits until the whole source is declared, unless its
 * result's type or value is wanted sooner. */
#include "front/c/cxx/cxx.h"

static Variable *declare_parameter(Parser *parser, const Parameter *parameter, Function *function) {
    const char *name = parameter->name ? text_of(parameter->name) : "unnamed";
    Variable *variable = make_variable(parser, name, parameter->place, parameter->type);
    if (parameter->name && !parameter->is_packed)
        scope_declare(parser, parameter->name, SYMBOL_VARIABLE)->variable = variable;
    if (parameter->type->variant == VARIANT_HALF)
        fail_not_covered(parser, parameter->place, "parameters that are half-precision floats");
    if (function) {
        require_complete(parser, parameter->type, parameter->place, "this parameter");
        if (function->is_kernel && parameter->type->dtype == DTYPE_POINTER)
            complete_type(parser, parameter->type->element, parameter->place);
        LIST_PUSH(parser->arena, &function->parameters, variable);
    }
    return variable;
}

void declare_parameters(Parser *parser, const Type *signature, Function *function) {
    Pack *pack = ARENA_NEW(parser->arena, Pack);
    if (signature->pack)
        scope_declare(parser, signature->pack, SYMBOL_PACK)->pack = pack;
    for (uint64_t i = 0; i < signature->count; i++) {
        Variable *variable = declare_parameter(parser, &signature->parameters[i], function);
        if (signature->parameters[i].is_packed)
            LIST_PUSH(parser->arena, &pack->elements,
                      (Symbol){.kind = SYMBOL_VARIABLE, .variable = variable});
    }
}

void set_result_type(Parser *parser, Function *function, const Type *result) {
    Type *type = type_copy(parser->arena, function->type);
    type->element = result;
    function->type = type;
}

static Statement *parse_statements(Parser *parser, Function *function) {
    SourcePlace place = function->name->place;
    const Type *result = function->type->element;
    if (result->kind != TYPE_VOID && !type_is_deduced(result))
        require_complete(parser, result, place, "the result");
    scope_open(parser);
    if (function->self) {
        const char *name = function->self->record->is_closure ? CLOSURE_NAME : "this";
        declare_parameter(parser,
                          &(Parameter){.name = make_name(parser, name, place),
                                       .place = place,
                                       .type = type_pointer(parser->arena, function->self)},
                          function);
    }
    declare_parameters(parser, function->type, function);
    Statement *block = make_statement(parser, STATEMENT_BLOCK, place), **end = &block->body;
    if (function->is_constructor || function->is_implicit)
        end = append(end, parse_member_initializers(parser, function));
    if (!function->is_implicit && !(function->is_kernel && parser->wants_signatures))
        *end = parse_block(parser)->body;
    return block;
}

void parse_body(Parser *parser, Function *function) {
    if (function->failure)
        fail_again(parser, function->failure);
    if (function->is_parsed)
        return;
    find_definition(parser, function);
    if (!function->body_start && !function->is_implicit)
        return;
    function->is_parsed = true;
    LIST_PUSH(parser->arena, &parser->unfinished, &function->failure);
    Bookmark bookmark = detour(
        parser, function->is_implicit ? function->name : function->body_start, function->scope);
    Body body = {.function = function};
    parser->body = &body;
    parser->origin = function->origin;

    Statement *block = parse_statements(parser, function);
    LIST_EACH (label, &function->labels)
        if (!(*label)->is_placed)
            FAIL(parser, (*label)->mention->place, "there is no label '%s' in this function",
                 text_of((*label)->mention));
    if (type_is_deduced(function->type->element))
        set_result_type(parser, function, &type_void);
    function->body = block;
    parser->unfinished.count--;
    resume(parser, bookmark);
}

void need_function(Parser *parser, Function *function, SourcePlace use) {
    if (function->is_library && !function->is_parsed && !function->template)
        function->origin = make_origin(parser, NULL, use);
    if (function->is_constexpr || type_is_deduced(function->type->element))
        parse_body(parser, function);
    if (type_is_deduced(function->type->element))
        FAIL(parser, use, "'%s' is used before a 'return' has shown the type of its result",
             function->title);
    if (parser->body && !function->is_builtin)
        LIST_PUSH(parser->arena, &parser->body->function->callees, function);
}

size_t begin_unevaluated(const Parser *parser) {
    return parser->body ? parser->body->function->callees.count : 0;
}

void end_unevaluated(Parser *parser, size_t mark) {
    if (parser->body)
        parser->body->function->callees.count = mark;
}

/* A failure may be recovered from, so no function is marked as ready until all of them are. */
void parse_with_callees(Parser *parser, Function *function) {
    FunctionList waiting = {0};
    size_t visit = ++parser->visit;
    LIST_PUSH(parser->arena, &waiting, function);
    for (size_t i = 0; i < waiting.count; i++) {
        Function *next = waiting.items[i];
        if (next->is_ready || next->visit == visit)
            continue;
        next->visit = visit;
        spend(parser, 1 + next->callees.count);
        parse_body(parser, next);
        LIST_EACH (callee, &next->callees)
            LIST_PUSH(parser->arena, &waiting, *callee);
    }
    LIST_EACH (each, &waiting)
        (*each)->is_ready = true;
}

static void parse_idle_body(Parser *parser, void *function) {
    parse_body(parser, function);
}

void check_idle_functions(Parser *parser) {
    for (size_t i = 0; i < parser->definitions.count; i++) {
        Function *function = parser->definitions.items[i];
        SourcePlace place = function->name->place;
        if (function->is_parsed || place.file != parser->main_file)
            continue;
        const char *error = attempt(parser, parse_idle_body, function);
        if (error && !can_wait(parser, place))
            fail_again(parser, error);
    }
}
