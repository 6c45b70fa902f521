/* deduce.c: finding a template's arguments from the types that it is used with.
 *
 * A pattern is a type that was parsed with each parameter bound to a numbered `auto`. What is found
 * here is only a proposal: the declaration is then parsed with it, and must still suit.
 *
 * A rank counts what the patterns demand, so that of two templates the more specialised has the
 * higher one. */
#include "front/c/cxx/cxx.h"

typedef struct {
    Parser *parser;
    const Template *template;
    SymbolList found;
    bool *is_given;
    int rank;
    int tie_rank; /* for `const T &`, which demands more than `T &` but no more than `T` */
    bool disagrees;
} Deduction;

static Scope *pattern_scope(Parser *parser, const Template *template) {
    Scope *scope = scope_create(parser, SCOPE_TEMPLATE, template->scope);
    scope->is_pattern = true;
    for (size_t i = 0; i < template->parameters.count; i++) {
        const Token *name = template->parameters.items[i].name;
        if (name)
            scope_declare_in(parser, scope, name, SYMBOL_TYPE)->type =
                type_copy(parser->arena, &(Type){.kind = TYPE_AUTO, .count = i + 1});
    }
    return scope;
}

static bool agree(Parser *parser, Symbol *left, Symbol *right) {
    if (left->kind != right->kind)
        return false;
    if (left->kind == SYMBOL_VALUE)
        return require_integer_constant(parser, left->value, "this") ==
               require_integer_constant(parser, right->value, "this");
    return left->kind != SYMBOL_TYPE || type_same(left->type, right->type);
}

static void propose(Deduction *deduction, const Type *placeholder, Symbol actual) {
    if (placeholder->count == 0 || placeholder->count > deduction->found.count ||
        deduction->is_given[placeholder->count - 1])
        return;
    Symbol *found = &deduction->found.items[placeholder->count - 1];
    Arena *arena = deduction->parser->arena;
    if (deduction->template->parameters.items[placeholder->count - 1].is_pack) {
        if (found->kind == SYMBOL_SKIPPED)
            *found = (Symbol){.kind = SYMBOL_PACK, .pack = ARENA_NEW(arena, Pack)};
        LIST_PUSH(arena, &found->pack->elements, actual);
    } else if (found->kind == SYMBOL_SKIPPED) {
        *found = actual;
    } else {
        deduction->rank++;
        deduction->disagrees |= !agree(deduction->parser, found, &actual);
    }
}

static void match_type(Deduction *deduction, const Type *pattern, const Type *actual);

static bool names_pack(const Deduction *deduction, const Symbol *pattern) {
    const Type *type = pattern->kind == SYMBOL_TYPE ? pattern->type : &type_void;
    return type->kind == TYPE_AUTO && type->count && type->count <= deduction->found.count &&
           deduction->template->parameters.items[type->count - 1].is_pack;
}

static void match_arguments(Deduction *deduction, SymbolList patterns, SymbolList actuals) {
    bool ends_in_pack =
        patterns.count && names_pack(deduction, &patterns.items[patterns.count - 1]);
    deduction->rank += !ends_in_pack + (int)patterns.count - ends_in_pack;
    for (size_t i = 0; i < actuals.count && (i < patterns.count || ends_in_pack); i++) {
        const Symbol *pattern = &patterns.items[i < patterns.count ? i : patterns.count - 1];
        if (pattern->kind != SYMBOL_TYPE)
            deduction->rank++;
        else if (actuals.items[i].kind == SYMBOL_TYPE)
            match_type(deduction, pattern->type, actuals.items[i].type);
        else if (pattern->type->kind == TYPE_AUTO)
            propose(deduction, pattern->type, actuals.items[i]);
    }
}

/* The class itself, or the base of it, that comes from the template; or NULL. */
static const Instance *instance_among_bases(Parser *parser, const Type *type,
                                            const Template *template) {
    if (!type->record)
        return NULL;
    if (type->record->instance && type->record->instance->template == template)
        return type->record->instance;
    complete_type(parser, type, parser->token->place);
    LIST_EACH (member, &type->record->members) {
        spend(parser, 1);
        const Instance *instance =
            member->is_base ? instance_among_bases(parser, member->type, template) : NULL;
        if (instance)
            return instance;
    }
    return NULL;
}

static void match_type(Deduction *deduction, const Type *pattern, const Type *actual) {
    Parser *parser = deduction->parser;
    spend(parser, 10);
    nest(parser);
    deduction->rank += __builtin_popcount(pattern->qualifiers) + (pattern->kind != TYPE_AUTO);
    const Instance *wanted = pattern->record ? pattern->record->instance : NULL;
    if (pattern->kind == TYPE_AUTO) {
        deduction->disagrees |= pattern->qualifiers && actual->kind == TYPE_REFERENCE;
        const Type *rest = type_qualified(parser->arena, type_unqualified(parser->arena, actual),
                                          actual->qualifiers & ~pattern->qualifiers);
        propose(deduction, pattern, (Symbol){.kind = SYMBOL_TYPE, .type = rest});
    } else if (wanted) {
        const Instance *instance = instance_among_bases(parser, actual, wanted->template);
        if (instance)
            match_arguments(deduction, wanted->arguments, instance->arguments);
    } else if (pattern->kind == actual->kind && pattern->element) {
        if (pattern->bound)
            propose(deduction, pattern->bound,
                    (Symbol){.kind = SYMBOL_VALUE,
                             .value = make_integer(parser, type_scalar(DTYPE_U64),
                                                   (int64_t)actual->count, parser->token->place)});
        for (uint64_t i = 0;
             pattern->kind == TYPE_FUNCTION && i < pattern->count && i < actual->count; i++)
            match_type(deduction, pattern->parameters[i].type, actual->parameters[i].type);
        match_type(deduction, pattern->element, actual->element);
    }
    unnest(parser);
}

static void match_list(Deduction *deduction, const Type *pattern, const Token *brace) {
    Parser *parser = deduction->parser;
    const Token *next = parser->token;
    parser->token = brace;
    ExprList values = parse_arguments(parser);
    parser->token = next;
    LIST_EACH (value, &values)
        if (!is_untyped(*value))
            match_type(deduction, pattern, decayed_type(parser, declared_type(*value)));
}

static void match_argument(Deduction *deduction, const Type *pattern, const Expr *argument) {
    Arena *arena = deduction->parser->arena;
    const Type *target = type_referred(pattern);
    if (is_untyped(argument)) {
        if (argument->kind == EXPR_BRACES && list_element(target))
            match_list(deduction, list_element(target), argument->braces);
        return;
    }
    if (pattern->kind != TYPE_REFERENCE) {
        match_type(deduction, type_unqualified(arena, pattern),
                   decayed_type(deduction->parser, declared_type(argument)));
        return;
    }
    bool forwards =
        pattern->variant == VARIANT_RVALUE && target->kind == TYPE_AUTO && !target->qualifiers;
    bool is_lasting = !is_temporary(argument);
    deduction->rank -= __builtin_popcount(target->qualifiers);
    deduction->tie_rank +=
        __builtin_popcount(target->qualifiers) + (pattern->variant != VARIANT_RVALUE);
    match_type(deduction, target,
               forwards && is_lasting ? type_reference(arena, argument->type, false)
                                      : declared_type(argument));
}

static void parse_conversion_pattern(Parser *parser, void *result) {
    while (parser->token->kind != TOKEN_END && keyword_of(advance(parser)) != KEYWORD_OPERATOR)
        continue;
    ((Parameter *)result)->type = parse_conversion_type(parser);
}

/* A conversion is deduced from the type that is wanted, as if that were its argument. */
static void read_conversion_pattern(Parser *parser, Template *template) {
    Parameter wanted = {.type = &type_auto};
    Bookmark bookmark = detour(parser, template->outline.start, pattern_scope(parser, template));
    attempt(parser, parse_conversion_pattern, &wanted);
    LIST_PUSH(parser->arena, &template->patterns, wanted);
    resume(parser, bookmark);
}

static void read_parameter_patterns(Parser *parser, Template *template) {
    Bookmark bookmark =
        detour(parser, template->outline.parameters + 1, pattern_scope(parser, template));
    for (bool has_more = !at(parser, ')'); has_more; has_more = accept_token(parser, ',')) {
        const Token *end = end_of_item(parser, parser->token, false);
        Parameter parameter;
        if (attempt_parameter(parser, &parameter))
            parameter = (Parameter){.type = &type_auto,
                                    .is_packed = keyword_of(end - 1) == PUNCTUATOR_ELLIPSIS ||
                                                 keyword_of(end - 2) == PUNCTUATOR_ELLIPSIS};
        else
            end = end_of_item(parser, parser->token, false);
        LIST_PUSH(parser->arena, &template->patterns, parameter);
        parser->token = end;
    }
    resume(parser, bookmark);
}

static Deduction start_deduction(Parser *parser, const Template *template, SymbolList found) {
    Deduction deduction = {.parser = parser,
                           .template = template,
                           .found = found,
                           .is_given = ARENA_ARRAY(parser->arena, bool, found.count)};
    for (size_t i = 0; i < found.count; i++)
        deduction.is_given[i] = found.items[i].kind != SYMBOL_SKIPPED;
    return deduction;
}

int deduce_from_call(Parser *parser, Template *template, ExprList arguments, SymbolList found) {
    if (!template->has_patterns) {
        template->has_patterns = true;
        (is_word(template->outline.name, CONVERSION_NAME)
             ? read_conversion_pattern
             : read_parameter_patterns)(parser, template);
    }
    Deduction deduction = start_deduction(parser, template, found);
    size_t count = template->patterns.count;
    bool ends_in_pack = count && template->patterns.items[count - 1].is_packed;
    for (size_t i = 0; i < arguments.count && (i < count || ends_in_pack); i++)
        match_argument(&deduction, template->patterns.items[i < count ? i : count - 1].type,
                       arguments.items[i]);
    int tie_ranks = 3 * (int)arguments.count + 1;
    return deduction.disagrees
               ? -1
               : (2 * deduction.rank + !ends_in_pack) * tie_ranks + deduction.tie_rank;
}

int deduce_specialization(Parser *parser, const Template *specialization, SymbolList arguments,
                          SymbolList found) {
    Bookmark bookmark =
        detour(parser, specialization->outline.arguments, pattern_scope(parser, specialization));
    SymbolList patterns = parse_template_arguments(parser);
    resume(parser, bookmark);
    Deduction deduction = start_deduction(parser, specialization, found);
    match_arguments(&deduction, patterns, arguments);
    return deduction.disagrees ? -1 : deduction.rank;
}
