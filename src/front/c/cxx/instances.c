/* instances.c: making the instances of templates. */
#include "front/c/cxx/cxx.h"

#include <limits.h>

static void *find_instance(const Template *template, const char *key) {
    return map_get(&template->instances, key, strlen(key));
}

static void *keep_instance(Parser *parser, Template *template, const char *key, void *instance) {
    return *map_place(parser->arena, &template->instances, key, strlen(key)) = instance;
}

static const char *title_of(Parser *parser, const Template *template, SymbolList arguments) {
    return instance_title(parser, qualified_title(parser, template->scope, template->outline.name),
                          arguments);
}

/* A definition of a class or variable, and the scope that binds its own parameters. */
typedef struct {
    const Template *primary, *definition;
    SymbolList arguments; /* one for each of the primary's parameters */
    Scope *scope;
    int rank;
} Version;

/* Of the primary's arguments that a specialisation spells out, as they read in `scope`. */
static const char *specialized_key(Parser *parser, const Template *primary, const Template *special,
                                   Scope *scope) {
    SourcePlace place = special->outline.name->place;
    Bookmark bookmark = detour(parser, special->outline.arguments, scope);
    SymbolList found = assign_arguments(parser, primary, parse_template_arguments(parser), place);
    resume(parser, bookmark);
    return arguments_key(parser, bind_parameters(parser, primary, found, place)->arguments);
}

typedef struct {
    Template *primary;
    const Template *special;
} Specializing;

static void index_specialization(Parser *parser, void *context) {
    const Specializing *job = context;
    const char *key = specialized_key(parser, job->primary, job->special, job->special->scope);
    *map_place(parser->arena, &job->primary->exact_specializations, key, strlen(key)) =
        (void *)job->special;
}

void add_specialization(Parser *parser, Template *primary, const Template *special) {
    if (special->parameters.count ||
        attempt(parser, index_specialization, &(Specializing){primary, special}))
        LIST_PUSH(parser->arena, &primary->specializations, special);
}

static void try_specialization(Parser *parser, void *context) {
    Version *version = context;
    const Template *special = version->definition;
    SourcePlace place = special->outline.name->place;
    SymbolList found = assign_arguments(parser, special, (SymbolList){0}, place);
    int rank = found.count ? deduce_specialization(parser, special,
                                                   spread_packs(parser, version->arguments), found)
                           : INT_MAX;
    if (rank < 0)
        return;
    version->scope = bind_parameters(parser, special, found, place);
    if (strcmp(specialized_key(parser, version->primary, special, version->scope),
               arguments_key(parser, version->arguments)) == 0)
        version->rank = rank;
}

/* Its definition is NULL if there is none. */
static Version choose_version(Parser *parser, const Template *primary, SymbolList arguments,
                              SourcePlace use) {
    const char *key = primary->exact_specializations.count ? arguments_key(parser, arguments) : "";
    const Template *exact = map_get(&primary->exact_specializations, key, strlen(key));
    if (exact)
        return (Version){primary, exact, arguments,
                         bind_parameters(parser, exact, (SymbolList){0}, use), INT_MAX};
    Version best = {primary, primary->definition, arguments, NULL, -1};
    for (size_t i = 0; i < primary->specializations.count && best.rank < INT_MAX; i++) {
        Version version = {primary, primary->specializations.items[i], arguments, NULL, -1};
        if (!attempt_substitution(parser, try_specialization, &version) && version.rank > best.rank)
            best = version;
    }
    if (best.definition && !best.scope)
        best.scope = bind_parameters(parser, best.definition, arguments, use);
    return best;
}

static void parse_class_instance(Parser *parser, const Type *type, Version version) {
    const Outline *outline = &version.definition->outline;
    Scope *scope = type->record->scope;
    scope->parent = version.scope;
    scope->has_packs = version.scope->has_packs;
    scope->is_library = version.scope->is_library;
    Attributes attributes = {0};
    type->record->is_union = keyword_of(advance(parser)) == KEYWORD_UNION;
    parse_attributes(parser, &attributes);
    parser->token =
        outline->arguments ? after_angles(parser, outline->arguments) : outline->name + 1;
    parse_record_body(parser, scope->type, &attributes);
}

void complete_type(Parser *parser, const Type *type, SourcePlace use) {
    Instance *instance = type->record ? type->record->instance : NULL;
    if (!instance || type->record->is_complete)
        return;
    if (instance->failure)
        fail_because(parser, instance->failure, type->record->name, use);
    if (instance->is_pattern)
        FAIL(parser, use, "'%s' depends on a template's parameters", type->record->name);
    if (instance->is_started)
        return;
    const Origin *origin = make_origin(parser, type->record->name, use);
    Bookmark bookmark = detour(parser, parser->token, parser->scope);
    parser->origin = origin;
    Version version = choose_version(parser, instance->template, instance->scope->arguments, use);
    if (version.definition) {
        instance->is_started = true;
        LIST_PUSH(parser->arena, &parser->unfinished, &instance->failure);
        parser->token = version.definition->outline.start;
        parser->scope = version.scope;
        parse_class_instance(parser, type, version);
        parser->unfinished.count--;
    }
    resume(parser, bookmark);
}

static const Type *create_class(Parser *parser, Template *template, Scope *scope,
                                const char *title) {
    const Type *type = create_record(parser, title, template->outline.name, scope);
    Instance instance = {.template = template,
                         .scope = scope,
                         .arguments = spread_packs(parser, scope->arguments),
                         .is_pattern = scope->is_pattern};
    type->record->instance = arena_copy(parser->arena, &instance, sizeof instance);
    return type;
}

static Symbol parse_variable_instance(Parser *parser, const Template *template, SourcePlace use) {
    if (parser->scope->is_pattern)
        FAIL(parser, use, "this depends on a template's parameters");
    Version version = choose_version(parser, template, parser->scope->arguments, use);
    parser->token = version.definition->outline.start;
    parser->scope = scope_create(parser, SCOPE_TEMPLATE, version.scope);
    parse_declaration(parser);
    const Token *name = version.definition->outline.name;
    const Symbol *symbol = scope_find_here(parser, parser->scope, name->spelling);
    if (!symbol)
        fail_unknown(parser, name, "name");
    return *symbol;
}

static Symbol make_instance(Parser *parser, Template *template, Scope *scope, SourcePlace use) {
    const char *title = title_of(parser, template, scope->arguments);
    if (template->outline.is_class)
        return (Symbol){.kind = SYMBOL_TYPE, .type = create_class(parser, template, scope, title)};
    const Origin *origin = make_origin(parser, title, use);
    Bookmark bookmark = detour(parser, template->outline.name + 1, scope);
    parser->origin = origin;
    Symbol symbol = {.kind = SYMBOL_TYPE};
    if (keyword_of(template->outline.start) == KEYWORD_USING) {
        expect(parser, '=');
        symbol.type = parse_type_name(parser);
    } else {
        symbol = parse_variable_instance(parser, template, use);
    }
    resume(parser, bookmark);
    return symbol;
}

const Symbol *parse_instance(Parser *parser, Template *template) {
    SourcePlace use = parser->token[-1].place;
    SymbolList found = assign_arguments(parser, template, parse_template_arguments(parser), use);
    const char *as_written = arguments_key(parser, found);
    Symbol *symbol = find_instance(template, as_written);
    if (symbol)
        return symbol;
    Scope *scope = bind_parameters(parser, template, found, use);
    const char *key = arguments_key(parser, scope->arguments);
    symbol = find_instance(template, key);
    if (!symbol) {
        Symbol made = make_instance(parser, template, scope, use);
        symbol =
            keep_instance(parser, template, key, arena_copy(parser->arena, &made, sizeof made));
    }
    return keep_instance(parser, template, as_written, symbol);
}

typedef struct {
    Function *generic;
    const Call *call;
    ExprList arguments;
    Function *instance;
    int rank;
    const char *failure;
} Substitution;

static Function *parse_function_instance(Parser *parser, const Function *generic, Scope *scope,
                                         SourcePlace use) {
    const char *title = instance_title(parser, generic->title, scope->arguments);
    const Origin *origin = make_origin(parser, title, use);
    Bookmark bookmark = detour(parser, generic->template->outline.start, scope);
    parser->origin = origin;
    Specifiers specifiers = parse_specifiers(parser);
    Declarator declarator = parse_declarator(parser, &specifiers);
    if (declarator.type->kind != TYPE_FUNCTION)
        fail_expected(parser, "a function's parameters");
    Function *function = make_function(parser, generic->home, specifiers.flags, &declarator);
    function->title = title;
    function->template = generic->template;
    define_function(parser, function, declarator.type);
    resume(parser, bookmark);
    return function;
}

static const char *find_undeduced(Parser *parser, const Template *template, SymbolList found) {
    for (size_t i = 0; i < found.count; i++) {
        const TemplateParameter *parameter = &template->parameters.items[i];
        if (found.items[i].kind == SYMBOL_SKIPPED && !parameter->fallback && !parameter->is_pack)
            return arena_format(parser->arena, "nothing gives its parameter '%s'",
                                parameter->name ? text_of(parameter->name) : "");
    }
    return NULL;
}

static void substitute(Parser *parser, void *context) {
    Substitution *job = context;
    Template *template = job->generic->template;
    SourcePlace use = job->call->name->place;
    SymbolList found = assign_arguments(parser, template, job->call->given, use);
    job->rank = deduce_from_call(parser, template, job->arguments, found);
    job->failure = job->rank < 0 ? "the arguments disagree about its parameters"
                                 : find_undeduced(parser, template, found);
    if (job->failure)
        return;
    const char *as_found = arguments_key(parser, found);
    Function *function = find_instance(template, as_found);
    if (!function) {
        Scope *scope = bind_parameters(parser, template, found, use);
        const char *key = arguments_key(parser, scope->arguments);
        function = find_instance(template, key);
        if (!function)
            function = keep_instance(parser, template, key,
                                     parse_function_instance(parser, job->generic, scope, use));
    }
    job->instance = keep_instance(parser, template, as_found, function);
}

Function *instance_for_call(Parser *parser, Function *generic, const Call *call, ExprList arguments,
                            int *rank, const char **failure) {
    Substitution job = {generic, call, arguments, NULL, 0, NULL};
    const char *error = attempt_substitution(parser, substitute, &job);
    if (!job.instance)
        *failure = error ? error : job.failure;
    *rank = job.rank;
    return job.instance;
}
