/* kernels.c: which kernels a source has, and which of them a name stands for. */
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

static void add_once(Parser *parser, FunctionList *kernels, Function *kernel) {
    spend(parser, kernels->count / 8);
    LIST_EACH (known, kernels) {
        if (*known == kernel)
            return;
        /* A template's prototype and its definition give the same instance. */
        if ((*known)->template && kernel->template && strcmp((*known)->title, kernel->title) == 0 &&
            type_identical_parameters((*known)->type, kernel->type))
            return;
    }
    LIST_PUSH(parser->arena, kernels, kernel);
}

typedef struct {
    Function *generic;
    const Token *name;
    Function *instance;
} Mention;

static void parse_mention(Parser *parser, void *context) {
    Mention *mention = context;
    Bookmark bookmark = detour(parser, mention->name + 1, mention->generic->home);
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
}

/* Adds the instances that a name and the arguments after it give. Gives the last failure. */
static const char *add_instances(Parser *parser, FunctionList *kernels, const Token *name) {
    const char *failure = NULL;
    spend(parser, parser->kernels.count);
    for (size_t i = 0; i < parser->kernels.count; i++) {
        Mention mention = {parser->kernels.items[i], name, NULL};
        if (!is_generic(mention.generic) || mention.generic->name->spelling != name->spelling)
            continue;
        const char *error = attempt(parser, parse_mention, &mention);
        if (error)
            failure = error;
        else
            add_once(parser, kernels, mention.instance);
    }
    return failure;
}

/* Overloads are told apart by their parameters, as in "scale(float *, int)". */
static void title_overloads(Parser *parser, FunctionList kernels) {
    Map first_by_title = {0};
    FunctionList clashing = {0};
    LIST_EACH (kernel, &kernels) {
        const char *title = (*kernel)->title;
        void **first = map_place(parser->arena, &first_by_title, title, strlen(title));
        if (*first) {
            add_once(parser, &clashing, *first);
            LIST_PUSH(parser->arena, &clashing, *kernel);
        }
        *first = *first ? *first : *kernel;
    }
    LIST_EACH (kernel, &clashing) {
        const Type *type = (*kernel)->type;
        ExprList parameters = {0};
        for (uint64_t i = 0; type && i < type->count; i++)
            LIST_PUSH(parser->arena, &parameters,
                      make_placeholder(parser, type->parameters[i].type, (*kernel)->name->place));
        (*kernel)->title = arena_format(parser->arena, "%s%s", (*kernel)->title,
                                        describe_arguments(parser, parameters));
    }
}

static bool is_defined(Parser *parser, Function *kernel) {
    if (!kernel->failure)
        find_definition(parser, kernel);
    return kernel->failure || kernel->body_start;
}

FunctionList list_kernels(Parser *parser, const Token *source) {
    FunctionList declared = {0}, defined = {0};
    Map generic_names = {0};
    LIST_EACH (kernel, &parser->kernels) {
        if (is_generic(*kernel))
            *map_place(parser->arena, &generic_names, &(*kernel)->name->spelling,
                       sizeof(Spelling *)) = *kernel;
        else
            LIST_PUSH(parser->arena, &declared, *kernel);
    }
    for (const Token *token = source; generic_names.count && token->kind != TOKEN_END; token++)
        if (token->spelling->names_template &&
            map_get(&generic_names, &token->spelling, sizeof(Spelling *)))
            add_instances(parser, &declared, token);
    LIST_EACH (kernel, &declared)
        if (is_defined(parser, *kernel))
            LIST_PUSH(parser->arena, &defined, *kernel);
    title_overloads(parser, defined);
    return defined;
}

/* Blanks do not count, and a name may leave out namespaces. */
static bool title_matches(Parser *parser, const char *title, const char *name, bool is_whole) {
    Text texts[] = {{.arena = parser->arena}, {.arena = parser->arena}};
    const char *sources[] = {title, name};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        text_add(&texts[i], "::");
        for (const char *letter = sources[i]; *letter; letter++)
            text_add_chars(&texts[i], letter, *letter != ' ');
    }
    const char *found = strstr(text_string(&texts[0]), text_string(&texts[1]));
    if (!found)
        return false;
    char next = found[texts[1].length];
    return is_whole ? texts[0].length == texts[1].length : !next || next == '<' || next == '(';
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
        if (title_matches(parser, (*kernel)->title, name, is_whole))
            LIST_PUSH(parser->arena, &found, *kernel);
    return found;
}

static FunctionList match_instances(Parser *parser, const char *name, const Token *phrase) {
    FunctionList instances = {0};
    const Token *word = phrase;
    while (is_identifier(word) && keyword_of(word + 1) == PUNCTUATOR_SCOPE)
        word += 2;
    if (!is_identifier(word) || keyword_of(word + 1) != '<' ||
        after_angles(parser, word + 1)->kind != TOKEN_END)
        return instances;
    const char *failure = add_instances(parser, &instances, word);
    if (failure && !instances.count)
        fail_again(parser, failure);
    return match_titles(parser, instances, arena_string(parser->arena, name, strcspn(name, "<")),
                        false);
}

void fail_if_only_templates(Parser *parser, const char *name) {
    LIST_EACH (kernel, &parser->kernels)
        if (is_generic(*kernel) && (!name || title_matches(parser, (*kernel)->title, name, false)))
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
