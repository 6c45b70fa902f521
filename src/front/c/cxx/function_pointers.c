/* function_pointers.c: functions as values. A pointer to one is its number among those taken. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"

Expr *point_to_function(Parser *parser, Function *function, SourcePlace place) {
    need_function(parser, function, place);
    if (!function->number) {
        LIST_PUSH(parser->arena, &parser->output->pointed_to, function);
        function->number = (uint32_t)parser->output->pointed_to.count;
    }
    return make_integer(parser, type_pointer(parser->arena, function->type), function->number,
                        place);
}

Function *function_pointed_to(const Parser *parser, const Expr *constant) {
    const FunctionList *all = &parser->output->pointed_to;
    uint64_t index = constant->constant.bits - 1;
    return index < all->count && type_identical(all->items[index]->type, constant->type->element)
               ? all->items[index]
               : NULL;
}

/* Those that need no parameter types to be told apart from templates. */
static FunctionList find_complete(Parser *parser, FunctionList functions, const Call *call) {
    FunctionList found = {0};
    LIST_EACH (candidate, &functions) {
        Function *function = call->wants_template ? NULL : *candidate;
        if (!(*candidate)->type)
            function = instance_for_call(parser, *candidate, call, call->arguments, &(int){0},
                                         &(const char *){NULL});
        if (function)
            LIST_PUSH(parser->arena, &found, function);
    }
    return found;
}

/* The built-in as it is for these arguments, or NULL. */
static Function *builtin_for(Parser *parser, const Name *name, ExprList arguments) {
    const Builtin *builtin = builtin_named(parser, name);
    const Expr *call = builtin && builtin->kind == BUILTIN_PRELUDE
                           ? builtin_call(parser, builtin, name->token, arguments, false)
                           : NULL;
    return call && call->kind == EXPR_CALL ? call->function : NULL;
}

/* One such as sqrtf, whose name shows the type of all its parameters; or NULL. */
static Function *fixed_builtin(Parser *parser, const Name *name) {
    enum { MOST_PARAMETERS = 4 };
    const Type *type = name->symbol ? NULL : builtin_named(parser, name)->fixed;
    ExprList arguments = {0};
    Function *function = NULL;
    while (type && !function && arguments.count < MOST_PARAMETERS) {
        LIST_PUSH(parser->arena, &arguments, make_placeholder(parser, type, name->token->place));
        function = builtin_for(parser, name, arguments);
    }
    return function;
}

/* A built-in that stands alone, or among operators, is a call that lost its parentheses. */
static bool may_be_passed(const Parser *parser, const Name *name) {
    int before = keyword_of(name->token - 1), next = keyword_of(parser->token);
    return is_cuda(parser) &&
           (name->symbol || next == ',' || next == ')' || next == '}' ||
            (next == ';' && before != ';' && before != '{' && before != '}' && before != ')'));
}

Expr *make_function_pointer(Parser *parser, const Name *name) {
    SourcePlace place = name->token->place;
    if (!may_be_passed(parser, name))
        fail_uncalled(parser, name);
    Overloaded overloaded = {*name, {.name = name->token, .wants_template = at(parser, '<')}};
    if (overloaded.call.wants_template)
        overloaded.call.given = parse_template_arguments(parser);
    FunctionList all = {0};
    add_overloads(parser, &all, name->symbol);
    FunctionList found = find_complete(parser, all, &overloaded.call);
    if (all.count && all.items[0]->is_kernel)
        fail_not_covered(parser, place, "launches from device code");
    LIST_EACH (function, &found)
        if ((*function)->self)
            fail_as(parser, found.count == 1 ? FAILURE_UNKNOWN_TRAIT : FAILURE_NOT_COVERED, place,
                    "pointers to methods are not supported by this compiler");
    bool is_alone = overloaded.call.wants_template || all.count == 1;
    if (found.count == 1 && is_alone)
        return point_to_function(parser, found.items[0], place);
    Function *fixed = fixed_builtin(parser, name);
    if (fixed)
        return point_to_function(parser, fixed, place);
    Expr *expr = make_node(parser, EXPR_OVERLOADED, &type_void, place, 0, NULL);
    expr->overloaded = arena_copy(parser->arena, &overloaded, sizeof overloaded);
    return expr;
}

Function *overload_of_type(Parser *parser, const Expr *overloaded, const Type *pointer) {
    if (pointer->kind != TYPE_FUNCTION_POINTER)
        return NULL;
    const Type *signature = pointer->element;
    const Name *name = &overloaded->overloaded->name;
    Call call = overloaded->overloaded->call;
    call.arguments = parameter_stand_ins(parser, signature, overloaded->place);
    FunctionList all = {0};
    add_overloads(parser, &all, name->symbol);
    Function *function = choose_overload(parser, all, &call).function;
    if (function && !function->self && type_identical(function->type, signature))
        return function;
    function = builtin_for(parser, name, call.arguments);
    return function && type_identical(function->type, signature) ? function : NULL;
}
