/* definitions.c: function bodies that stand apart from their declarations: those outside their
 * class, those of templates that have a prototype, and explicit specialisations. Each is kept as
 * tokens, and is matched with a function when that is needed. */
#include "front/c/cxx/cxx.h"

typedef LIST(const Template *) Definitions;

/* The name of the class or namespace that the definition seems to be for. */
static const Spelling *owner_of(Parser *parser, const Outline *outline) {
    if (!outline->owner)
        return outline->is_qualified ? NULL : home_of(parser->scope, outline->flags)->name;
    const Symbol *symbol =
        outline->owner->spelling->is_declared ? scope_find(parser, outline->owner) : NULL;
    if (symbol && symbol->kind == SYMBOL_NAMESPACE)
        return symbol->space->name;
    return symbol && symbol->kind == SYMBOL_TYPE && symbol->type->record
               ? symbol->type->record->scope->name
               : outline->owner->spelling;
}

static bool is_specialization(const Template *definition) {
    return definition->has_header && !definition->parameters.count;
}

/* Specialisations are also filed by their first argument, so that a long list is not searched. */
typedef struct {
    const Spelling *owner, *name, *first_argument;
} Key;

static const Spelling *spell_first(Parser *parser, SymbolList arguments) {
    arguments = spread_packs(parser, arguments);
    if (!arguments.count)
        return NULL;
    const Symbol *first = arguments.items;
    if (first->kind == SYMBOL_VALUE && !type_is_integer(first->value->type))
        return NULL;
    const char *text =
        first->kind == SYMBOL_VALUE
            ? arena_format(parser->arena, "%x",
                           (uint32_t)require_integer_constant(parser, first->value, "this"))
        : first->kind == SYMBOL_TYPE ? arguments_key(parser, (SymbolList){arguments.items, 1, 0})
                                     : NULL;
    return text ? spelling_of(parser->spellings, text, strlen(text)) : NULL;
}

static void read_first_argument(Parser *parser, void *key) {
    ((Key *)key)->first_argument = spell_first(parser, parse_template_arguments(parser));
}

void keep_definition(Parser *parser, const Template *definition) {
    const Outline *outline = &definition->outline;
    Key key = {owner_of(parser, outline), outline->name->spelling, NULL};
    if (is_specialization(definition) && outline->arguments && !outline->is_qualified) {
        Bookmark bookmark = detour(parser, outline->arguments, definition->scope);
        attempt(parser, read_first_argument, &key);
        resume(parser, bookmark);
    }
    void **list = map_place(parser->arena, &parser->outside_definitions, &key, sizeof key);
    if (!*list)
        *list = ARENA_NEW(parser->arena, Definitions);
    LIST_PUSH(parser->arena, (Definitions *)*list, definition);
}

void skip_function(Parser *parser, const Template *function) {
    const Outline *outline = &function->outline;
    if (!outline->is_qualified)
        note_host_function(parser, outline->name);
    function = arena_copy(parser->arena, function, sizeof *function);
    if (outline->has_body || outline->is_defaulted)
        keep_definition(parser, function);
    if (outline->has_body && !function->has_header && is_host_function(parser, outline))
        LIST_PUSH(parser->arena, &parser->host_functions, function);
    parser->token = outline->end;
}

typedef struct {
    const Template *definition;
    Function *function;
    bool is_found;
} Trial;

/* The innermost scope from `scope` out that binds parameters which the definition must bind too. */
static Scope *next_binding(Scope *scope, const Template *definition) {
    for (; scope && !scope_is_inside(definition->scope, scope); scope = scope->parent)
        if (scope->kind == SCOPE_TEMPLATE && scope->arguments.count)
            return scope;
    return NULL;
}

/* Gives the names in the definition's headers the function's own arguments; or gives NULL. */
static Scope *bind_headers(Parser *parser, const Trial *trial) {
    const Template *definition = trial->definition;
    Scope *binding = next_binding(trial->function->declared_in, definition);
    if (!definition->has_header)
        return binding ? NULL : definition->scope;
    Bookmark bookmark =
        detour(parser, parser->token, scope_create(parser, SCOPE_TEMPLATE, definition->scope));
    const Template *header = definition;
    for (; header && binding;
         header = header->outer, binding = next_binding(binding->parent, definition)) {
        if (header->parameters.count && header->parameters.count != binding->arguments.count)
            break;
        for (size_t i = 0; i < header->parameters.count; i++)
            if (header->parameters.items[i].name)
                scope_bind(parser, header->parameters.items[i].name, &binding->arguments.items[i]);
    }
    Scope *scope = parser->scope;
    resume(parser, bookmark);
    return header || binding ? NULL : scope;
}

/* A specialisation's arguments are given at `opening`, which may be NULL, or deduced, or defaults.
 */
static bool has_same_arguments(Parser *parser, const Token *opening, const Function *function) {
    if (!function->template)
        return !opening;
    const Token *next = parser->token;
    SourcePlace place = next->place;
    parser->token = opening;
    SymbolList given = opening ? parse_template_arguments(parser) : (SymbolList){0};
    parser->token = next;
    SymbolList found = assign_arguments(parser, function->template, given, place);
    deduce_from_call(parser, function->template, parameter_stand_ins(parser, function->type, place),
                     found);
    SymbolList own = function->declared_in->arguments;
    for (size_t i = 0; i < found.count; i++)
        if (i >= given.count && (found.items[i].kind != SYMBOL_SKIPPED ||
                                 !function->template->parameters.items[i].fallback))
            found.items[i] = own.items[i];
    const Scope *bound = bind_parameters(parser, function->template, found, place);
    return strcmp(arguments_key(parser, bound->arguments), arguments_key(parser, own)) == 0;
}

static void try_definition(Parser *parser, void *context) {
    Trial *trial = context;
    Function *function = trial->function;
    Scope *scope = bind_headers(parser, trial);
    if (!scope)
        return;
    Bookmark bookmark = detour(parser, trial->definition->outline.start, scope);
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator(parser, &specifiers);
    const Type *type = declarator.type;
    const Scope *home =
        declarator.qualifier ? declarator.qualifier : home_of(scope, specifiers.flags);
    trial->is_found = home == function->home &&
                      declarator.name->spelling == function->name->spelling &&
                      type->kind == TYPE_FUNCTION && type_identical(type, function->type) &&
                      ((!declarator.arguments && !is_specialization(trial->definition)) ||
                       has_same_arguments(parser, declarator.arguments, function));
    if (trial->is_found) {
        function->is_library = parser->scope->is_library;
        define_function(parser, function, type);
    }
    resume(parser, bookmark);
}

static bool try_definitions(Parser *parser, Function *function, Key key, bool specialize) {
    const Definitions *all = map_get(&parser->outside_definitions, &key, sizeof key);
    for (size_t i = 0; all && i < all->count; i++) {
        spend(parser, 1);
        Trial trial = {all->items[i], function, false};
        if (is_specialization(trial.definition) == specialize &&
            !attempt(parser, try_definition, &trial) && trial.is_found)
            return true;
    }
    return false;
}

void find_definition(Parser *parser, Function *function) {
    bool is_defined = function->body_start || function->is_implicit;
    if (function->is_parsed || (is_defined && !function->declared_in->is_templated))
        return;
    const Spelling *owner = function->home->name;
    Key key = {owner, function->is_constructor ? owner : function->name->spelling, NULL},
        exact = key;
    if (function->template)
        exact.first_argument = spell_first(parser, function->declared_in->arguments);
    bool is_special = (exact.first_argument && try_definitions(parser, function, exact, true)) ||
                      try_definitions(parser, function, key, true);
    if (!is_special && !is_defined)
        try_definitions(parser, function, key, false);
}
