/* construct.c: calling constructors, and what they do before their bodies. */
#include "front/c/cxx/cxx.h"

void refuse_destructor(Parser *parser, const Type *type, SourcePlace place) {
    const Record *record = type_innermost(type)->record;
    if (record && record->runs_to_end)
        fail_not_covered(parser, place,
                         arena_format(parser->arena,
                                      "destructors that do something, as that of '%s' does,",
                                      record->name));
}

static Expr *call_constructor(Parser *parser, const Type *type, ExprList arguments,
                              SourcePlace place) {
    Call call = {.name = make_name(parser, type->record->name, place), .arguments = arguments};
    FunctionList constructors = find_methods(parser, type, CONSTRUCTOR_NAME);
    if (!constructors.count) {
        if (type->record->tag)
            fail_if_skipped(parser, type->record->tag->spelling, place);
        FAIL(parser, place, "'%s' has no constructor; list its parts in braces",
             type->record->name);
    }
    return call_best(parser, constructors, &call);
}

void move_if_local(Parser *parser, Expr *result, const Type *type) {
    const Variable *variable = result->kind == EXPR_VARIABLE ? result->variable : NULL;
    if (!variable || variable->storage != STORAGE_PRIVATE || !variable->type->record)
        return;
    FunctionList constructors = find_methods(parser, type, CONSTRUCTOR_NAME);
    Call call = {.name = make_name(parser, CONSTRUCTOR_NAME, result->place),
                 .arguments = {&result, 1, 0},
                 .is_conversion = true};
    result->is_expiring = true;
    const Function *chosen = choose_overload(parser, constructors, &call).function;
    result->is_expiring = chosen && !chosen->is_deleted;
}

Expr *copy_object(Parser *parser, Expr *object) {
    if (!object->type->record->runs_to_copy || is_fresh(object) || parser->prelude == parser)
        return object;
    nest(parser);
    Expr *copy = call_constructor(parser, object->type, (ExprList){&object, 1, 0}, object->place);
    unnest(parser);
    return copy;
}

Expr *construct(Parser *parser, const Type *type, ExprList arguments, SourcePlace place) {
    require_complete(parser, type, place, "this value");
    if (arguments.count == 0)
        return make_zero(parser, type, place);
    if (arguments.count > 1)
        return call_constructor(parser, type, arguments, place);
    Expr *only = arguments.items[0];
    if (only->type->record == type->record)
        return copy_object(parser, only);
    Call call = {.name = make_name(parser, type->record->name, place), .arguments = arguments};
    FunctionList constructors = find_methods(parser, type, CONSTRUCTOR_NAME);
    Choice choice = choose_overload(parser, constructors, &call);
    if (choice.function && choice.worst < FIT_USER)
        return call_choice(parser, constructors, choice, &call);
    Expr *converted = call_conversion(parser, only, type);
    if (converted || standard_fit(parser, only, type) != FIT_NONE)
        return convert_implicitly(parser, converted ? converted : only, type, "");
    return call_constructor(parser, type, arguments, place);
}

Expr *default_value(Parser *parser, const Type *type, SourcePlace place) {
    if (!type_runs_to_start(type))
        return NULL;
    if (type->record)
        return call_constructor(parser, type, (ExprList){0}, place);
    Expr *element = default_value(parser, type->element, place);
    return make_node(parser, EXPR_REPEAT, type, place, 1, &element);
}

Expr *parse_member_default(Parser *parser, const Record *record, const Member *member) {
    if (!member->fallback)
        return NULL;
    Body *body = parser->body;
    const Function *function = body ? body->function : NULL;
    bool has_object = function && function->is_constructor && function->self->record == record;
    Bookmark bookmark =
        detour(parser, member->fallback, scope_create(parser, SCOPE_BLOCK, record->scope));
    parser->body = body;
    if (has_object)
        scope_declare(parser, make_name(parser, "this", member->fallback->place), SYMBOL_VARIABLE)
            ->variable = function->parameters.items[0];
    Expr *value = parse_initializer(parser, member->type);
    resume(parser, bookmark);
    return value;
}

void declare_implicit(Parser *parser, const Type *whole, const Token *name, const Type *source) {
    Arena *arena = parser->arena;
    Parameter other = {.place = name->place, .type = source};
    bool constructs = is_word(name, CONSTRUCTOR_NAME);
    Type signature = {.kind = TYPE_FUNCTION,
                      .count = source != NULL,
                      .parameters = arena_copy(arena, &other, sizeof other),
                      .element = constructs ? &type_void : type_reference(arena, whole, false)};
    Function *function =
        make_function(parser, whole->record->scope, SPECIFIER_CONSTEXPR,
                      &(Declarator){.name = name, .type = type_copy(arena, &signature)});
    function->is_implicit = true;
    add_function(parser, function);
}

void inherit_constructors(Parser *parser, const Type *whole, const Type *base) {
    FunctionList constructors = find_methods(parser, base, CONSTRUCTOR_NAME);
    whole->record->has_constructors = whole->record->runs_to_start = true;
    LIST_EACH (each, &constructors) {
        const Type *type = (*each)->type;
        if (!type ||
            (type->count == 1 && type_referred(type->parameters[0].type)->record == base->record))
            continue;
        Function *function = make_function(parser, whole->record->scope, 0,
                                           &(Declarator){.name = (*each)->name, .type = type});
        function->is_implicit = true;
        function->is_constexpr = (*each)->is_constexpr;
        function->is_explicit = (*each)->is_explicit;
        function->declared_in = (*each)->declared_in;
        function->inherited = *each;
        add_function(parser, function);
    }
}

static Statement *initialize_part(Parser *parser, Expr *target, Expr *value) {
    if (is_bit_field(target))
        value = convert(parser, value, target->type);
    return make_expression_statement(
        parser, make_node(parser, is_bit_field(target) ? EXPR_ASSIGN : EXPR_INITIALIZE, &type_void,
                          value->place, 2, (Expr *[]){target, value}));
}

Expr *parse_placement(Parser *parser, const Token *word) {
    SourcePlace place = word->place;
    if (!parser->body || starts_type(parser, peek(parser)))
        fail_if_not_covered(parser, word);
    ExprList where = parse_arguments(parser);
    const Type *type = parse_conversion_type(parser);
    if (where.count != 1 || at(parser, '[') || type->kind == TYPE_REFERENCE ||
        decayed_type(parser, where.items[0]->type)->kind != TYPE_POINTER)
        fail_if_not_covered(parser, word);
    Statement *first = NULL, **end = &first;
    Expr *address = convert(parser, where.items[0], type_pointer(parser->arena, &type_char));
    address =
        hold(parser, &end, &type_auto, convert(parser, address, type_pointer(parser->arena, type)));
    Expr *object = make_dereference(parser, address, place);
    Expr *value = at(parser, '{')   ? parse_initializer(parser, type)
                  : at(parser, '(') ? parse_construction(parser, type)
                                    : default_value(parser, type, place);
    if (value)
        append(end, initialize_part(parser, object, value));
    return make_statement_expression(parser, first, address, place);
}

/* Gives the new end of the chain. */
static Statement **copy_part(Parser *parser, Statement **end, Expr *target, Expr *source,
                             bool assigns) {
    const Record *record = type_innermost(target->type)->record;
    SourcePlace place = target->place;
    if (!record || !(assigns ? record->runs_to_assign : record->runs_to_copy))
        return append(end, initialize_part(parser, target, source));
    if (target->type->record)
        return append(end, assigns
                               ? make_expression_statement(
                                     parser, make_assignment(parser, make_name(parser, "=", place),
                                                             target, source))
                               : initialize_part(parser, target, copy_object(parser, source)));
    for (uint64_t i = 0; i < target->type->count; i++) {
        Expr *index = make_integer(parser, type_scalar(DTYPE_I64), (int64_t)i, place);
        spend(parser, 100);
        Expr *element = make_subscript(parser, source, index);
        element->is_expiring = is_temporary(source);
        end = copy_part(parser, end, make_subscript(parser, target, index), element, assigns);
    }
    return end;
}

static Statement *copy_members(Parser *parser, Function *function, Expr *object) {
    Statement *first = NULL, **end = &first;
    Expr *other = make_use(parser, function->parameters.items[1], object->place);
    other->is_expiring = function->parameters.items[1]->type->variant == VARIANT_RVALUE;
    LIST_EACH (member, &object->type->record->members)
        end = copy_part(parser, end, make_slot(parser, object, member),
                        make_slot(parser, other, member), !function->is_constructor);
    if (function->type->element->kind == TYPE_REFERENCE) {
        *end = make_statement(parser, STATEMENT_RETURN, object->place);
        (*end)->expr = make_address(parser, object, object->place);
        function->return_count++;
    }
    return first;
}

/* An item of the list after a constructor's colon. */
typedef struct {
    Member member;
    Expr *value;
} Given;

static Member parse_initialized_part(Parser *parser, const Type *whole) {
    const Member *field =
        is_identifier(parser->token) ? record_find(whole->record, parser->token->spelling) : NULL;
    if (field) {
        advance(parser);
        return *field;
    }
    SourcePlace place = parser->token->place;
    const Type *type = parse_named_class(parser);
    if (type->record == whole->record)
        return (Member){.type = whole, .position = SIZE_MAX};
    LIST_EACH (member, &whole->record->members)
        if (member->is_base && member->type->record == type->record)
            return *member;
    FAIL(parser, place, "'%s' is not a base of '%s'", TYPE_NAME(parser, type), whole->record->name);
}

static Given parse_given(Parser *parser, const Type *whole) {
    Member member = parse_initialized_part(parser, whole);
    return (Given){member, at(parser, '{') ? parse_initializer(parser, member.type)
                                           : parse_construction(parser, member.type)};
}

static Given pass_to_base(Parser *parser, const Function *function) {
    SourcePlace place = function->name->place;
    ExprList arguments = {0}, passed = {0};
    for (size_t i = 1; i < function->parameters.count; i++) {
        Expr *argument = make_use(parser, function->parameters.items[i], place);
        argument->is_expiring = function->parameters.items[i]->type->variant == VARIANT_RVALUE;
        LIST_PUSH(parser->arena, &arguments, argument);
    }
    pass_arguments(parser, function->inherited, arguments, place, &passed);
    LIST_EACH (member, &function->self->record->members)
        if (member->is_base && member->type->record == function->inherited->self->record)
            return (Given){*member, make_call(parser, function->inherited, passed, place)};
    FAIL(parser, place, "only a direct base's constructors can be inherited");
}

Statement *parse_member_initializers(Parser *parser, Function *function) {
    SourcePlace place = function->name->place;
    Expr *object = object_for(parser, function->home, place);
    if (function->is_implicit && function->type->count == 1 && !function->inherited)
        return copy_members(parser, function, object);

    LIST(Given) given = {0};
    if (function->inherited)
        LIST_PUSH(parser->arena, &given, pass_to_base(parser, function));
    if (!function->is_implicit && accept_token(parser, ':')) {
        do
            for (Expansion item = expansion_at(parser, false); expansion_next(parser, &item);)
                LIST_PUSH(parser->arena, &given, parse_given(parser, function->self));
        while (accept_token(parser, ','));
        if (!at(parser, '{'))
            fail_expected(parser, "',' or '{'");
        if (given.count && given.items[0].member.position == SIZE_MAX)
            return initialize_part(parser, object, given.items[0].value);
    }
    /* Members start in the order of their declarations, whatever the list's. */
    const Record *record = function->self->record;
    Statement *first = NULL, **end = &first;
    LIST_EACH (member, &record->members) {
        Statement **start = end;
        spend(parser, given.count);
        LIST_EACH (item, &given)
            if (item->member.position == member->position)
                end = append(end, initialize_part(parser, make_slot(parser, object, &item->member),
                                                  item->value));
        if (end != start || (record->is_union && given.count))
            continue;
        Expr *value = parse_member_default(parser, record, member);
        if (!value && !record->is_union)
            value = default_value(parser, member->type, place);
        if (value)
            end = append(end, initialize_part(parser, make_slot(parser, object, member), value));
    }
    return first;
}
