/* kernels.c: which kernels a source has, and which of them a name stands for. */
#include "front/c/compile.h"
#include "front/c/cxx/cxx.h"

void add_failed_kernel(Parser *parser, const Token *name, const char *error) {
    Function *kernel = make_function(parser, home_of(parser->scope, 0), SPECIFIER_KERNEL,
                                     &(Declarator){.name = name});
    kernel->failure = error;
    LIST_PUSH(parser->arena, &parser->kernels, kernel);
}

static bool is_generic(const Function *kernel) {
    return !kernel->type && kernel->template;
}

/* As "(float *, int)". */
static const char *parameters_of(Parser *parser, const Function *kernel) {
    ExprList parameters = {0};
    for (uint64_t i = 0; kernel->type && i < kernel->type->count; i++)
        LIST_PUSH(parser->arena, &parameters,
                  make_placeholder(parser, kernel->type->parameters[i].type, kernel->name->place));
    return describe_arguments(parser, parameters);
}

typedef struct {
    FunctionList kernels;
    Map generics;  /* from a Spelling * to the FunctionList of the templates with that name */
    Map instances; /* by title and parameters, since a prototype and a definition each give one */
} Listing;

static Listing start_listing(Parser *parser) {
    Listing listing = {0};
    LIST_EACH (kernel, &parser->kernels) {
        if (!is_generic(*kernel))
            continue;
        void **list = map_place(parser->arena, &listing.generics, &(*kernel)->name->spelling,
                                sizeof(Spelling *));
        *list = *list ? *list : ARENA_NEW(parser->arena, FunctionList);
        LIST_PUSH(parser->arena, (FunctionList *)*list, *kernel);
    }
    return listing;
}

static void add_instance(Parser *parser, Listing *listing, Function *instance) {
    const char *key =
        arena_format(parser->arena, "%s%s", instance->title, parameters_of(parser, instance));
    void **known = map_place(parser->arena, &listing->instances, key, strlen(key));
    if (!*known)
        LIST_PUSH(parser->arena, &listing->kernels, instance);
    *known = instance;
}

typedef struct {
    Function *generic;
    const Token *name;
    Scope *scope; /* in which its arguments are read */
    Function *instance;
} Mention;

static void parse_mention(Parser *parser, void *context) {
    Mention *mention = context;
    Bookmark bookmark =
        detour(parser, mention->name + 1, mention->scope ? mention->scope : mention->generic->home);
    Call call = {.name = mention->name};
    if (at(parser, '<'))
        call.given = parse_template_arguments(parser);
    const char *failure = NULL;
    mention->instance =
        instance_for_call(parser, mention->generic, &call, (ExprList){0}, &(int){0}, &failure);
    if (!mention->instance)
        FAIL(parser, mention->name->place, "these arguments do not suit the template '%s': %s",
             mention->generic->title, failure);
    resume(parser, bookmark);
    /* The source need not have such an instance, so one that is not covered is left out. */
    if (mention->scope)
        parse_with_callees(parser, mention->instance);
}

/* Adds the instances that a name and the arguments after it give, with `scope` for those in a host
 * function and otherwise NULL. Gives the last failure. */
static const char *add_instances(Parser *parser, Listing *listing, const Token *name,
                                 Scope *scope) {
    const char *failure = NULL;
    const FunctionList *generics = map_get(&listing->generics, &name->spelling, sizeof(Spelling *));
    for (size_t i = 0; generics && i < generics->count; i++) {
        Mention mention = {generics->items[i], name, scope, NULL};
        const char *error = attempt(parser, parse_mention, &mention);
        if (error)
            failure = error;
        else
            add_instance(parser, listing, mention.instance);
    }
    return failure;
}

/* At `const int name =`, `using Name =`, a typedef or the like, after the end of a statement. */
static bool at_local_constant(const Token *token) {
    int before = keyword_of(token - 1);
    if (before != ';' && before != '{' && before != '}')
        return false;
    bool is_fixed = false;
    for (; token->kind == TOKEN_NAME || keyword_of(token) == PUNCTUATOR_SCOPE; token++)
        is_fixed |= qualifier_of(token) == QUALIFIER_CONST || keyword_of(token) == KEYWORD_USING ||
                    specifier_of(token) & (SPECIFIER_CONSTEXPR | SPECIFIER_TYPEDEF);
    return is_fixed && (keyword_of(token) == '=' || keyword_of(token) == ';');
}

static bool names_generic(const Listing *listing, const Token *token) {
    return token->spelling->names_template &&
           map_get(&listing->generics, &token->spelling, sizeof(Spelling *));
}

/* Those whose arguments use the constants and types that a host function declares. */
static void add_local_instances(Parser *parser, Listing *listing, const Template *function) {
    const Token *start = after_group(parser, function->outline.parameters),
                *end = function->outline.end;
    while (end > start && !names_generic(listing, end - 1))
        end--;
    Bookmark bookmark = detour(parser, start, function->scope);
    for (const Token *token = start; token < end; token++) {
        parser->token = token;
        if (keyword_of(token) == '{')
            scope_open(parser);
        else if (keyword_of(token) == '}' && parser->scope != function->scope)
            scope_close(parser);
        else if (parser->scope != function->scope && at_local_constant(token))
            attempt_declaration(parser);
        else if (names_generic(listing, token))
            add_instances(parser, listing, token, parser->scope);
    }
    resume(parser, bookmark);
}

/* Overloads are told apart by their parameters, as in "scale(float *, int)". */
static void title_overloads(Parser *parser, FunctionList kernels) {
    Map first_by_title = {0};
    LIST_EACH (kernel, &kernels) {
        const char *title = (*kernel)->title;
        void **first = map_place(parser->arena, &first_by_title, title, strlen(title));
        if (!*first) {
            *first = *kernel;
            continue;
        }
        Function *clashing[] = {*first, *kernel};
        for (size_t i = 0; i < COUNT_OF(clashing); i++)
            clashing[i]->title =
                arena_format(parser->arena, "%s%s", title, parameters_of(parser, clashing[i]));
    }
}

static bool is_defined(Parser *parser, Function *kernel) {
    if (!kernel->failure)
        find_definition(parser, kernel);
    return kernel->failure || kernel->body_start;
}

FunctionList list_kernels(Parser *parser, const Token *source, bool wants_one) {
    Listing listing = start_listing(parser);
    Arena *lasting = parser->output->lasting;
    LIST_EACH (kernel, &parser->kernels) {
        if (is_generic(*kernel))
            LIST_PUSH(lasting, &parser->output->module->templates,
                      keep_text(parser, (*kernel)->title));
        else
            LIST_PUSH(parser->arena, &listing.kernels, *kernel);
    }
    for (const Token *token = source; listing.generics.count && token->kind != TOKEN_END; token++)
        if (names_generic(&listing, token))
            add_instances(parser, &listing, token, NULL);
    LIST_EACH (function, &parser->host_functions)
        if (!wants_one || !listing.kernels.count)
            add_local_instances(parser, &listing, *function);
    FunctionList defined = {0};
    LIST_EACH (kernel, &listing.kernels)
        if (is_defined(parser, *kernel))
            LIST_PUSH(parser->arena, &defined, *kernel);
    title_overloads(parser, defined);
    return defined;
}

/* What is left of `title` once `name` is taken from its start, or NULL. Blanks do not count. */
static const char *after_name(const char *title, const char *name) {
    for (;; title++, name++) {
        title += strspn(title, " ");
        name += strspn(name, " ");
        if (!*name)
            return title;
        if (*title != *name)
            return NULL;
    }
}

bool c_name_fits(const char *title, const char *name, bool is_whole) {
    for (;;) {
        const char *rest = after_name(title, name);
        if (rest && (!*rest || (!is_whole && (*rest == '<' || *rest == '('))))
            return true;
        title += strcspn(title, ":<(");
        if (is_whole || *title != ':')
            return false;
        title += strspn(title, ":");
    }
}

static const char *titles_of(Parser *parser, FunctionList kernels) {
    Text text = {.arena = parser->arena};
    LIST_EACH (kernel, &kernels)
        text_format(&text, "%s%s", text.length ? ", " : "", (*kernel)->title);
    return text_string(&text);
}

static FunctionList match_titles(Parser *parser, FunctionList kernels, const char *name,
                                 bool is_whole) {
    FunctionList found = {0};
    LIST_EACH (kernel, &kernels)
        if (c_name_fits((*kernel)->title, name, is_whole))
            LIST_PUSH(parser->arena, &found, *kernel);
    return found;
}

static FunctionList match_instances(Parser *parser, const char *name, const Token *phrase) {
    const Token *word = phrase;
    while (is_identifier(word) && keyword_of(word + 1) == PUNCTUATOR_SCOPE)
        word += 2;
    if (!is_identifier(word) || keyword_of(word + 1) != '<' ||
        after_angles(parser, word + 1)->kind != TOKEN_END)
        return (FunctionList){0};
    Listing listing = start_listing(parser);
    const char *failure = add_instances(parser, &listing, word, NULL);
    if (failure && !listing.kernels.count)
        fail_again(parser, failure);
    return match_titles(parser, listing.kernels,
                        arena_string(parser->arena, name, strcspn(name, "<")), false);
}

void fail_if_only_templates(Parser *parser, const char *name) {
    LIST_EACH (kernel, &parser->kernels)
        if (is_generic(*kernel) && (!name || c_name_fits((*kernel)->title, name, false)))
            FAIL(parser, (*kernel)->name->place,
                 "'%s' is a template: give its arguments in the option 'name', as in \"%s<float>\"",
                 (*kernel)->title, (*kernel)->title);
}

Function *find_kernel(Parser *parser, FunctionList kernels, const char *name, const Token *phrase) {
    FunctionList found = match_titles(parser, kernels, name, true);
    if (!found.count)
        found = match_instances(parser, name, phrase);
    if (!found.count)
        found = match_titles(parser, kernels, name, false);
    if (!found.count)
        fail_if_only_templates(parser, name);
    if (found.count > 1)
        arena_fail(parser->arena, ERROR_USAGE, "the name '%.200s' fits %zu kernels: %s", name,
                   found.count, titles_of(parser, found));
    if (found.count && !is_defined(parser, found.items[0]))
        FAIL(parser, found.items[0]->name->place, "'%s' is declared, but never defined",
             found.items[0]->title);
    return found.count ? found.items[0] : NULL;
}
