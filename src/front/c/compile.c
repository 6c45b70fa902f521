#include "front/c/compile.h"

#include "front/c/parse/parser.h"
#include "front/c/preprocess.h"
#include "ir/passes.h"

typedef struct {
    Arena *arena;
    const SourceUnit *unit;
    const COptions *options;
    IrModule *module;
} Job;

static FunctionList choose_kernels(Parser *parser, const COptions *options, Preprocessed source) {
    FunctionList all = list_kernels(parser, source.tokens), chosen = {0};
    Function *named = options->name ? find_kernel(parser, all, options->name, source.phrase) : NULL;
    if (!all.count && !options->name && options->wants_one)
        fail_if_only_templates(parser, NULL);
    if (!named)
        return all;
    named->title = options->name;
    LIST_PUSH(parser->arena, &chosen, named);
    LIST_EACH (kernel, &all)
        if (*kernel != named && !options->wants_one)
            LIST_PUSH(parser->arena, &chosen, *kernel);
    return chosen;
}

static void parse_kernels(Parser *parser, FunctionList kernels) {
    LIST_EACH (kernel, &kernels)
        parse_with_callees(parser, *kernel);
    const FunctionList *pointed_to = &parser->output->pointed_to;
    for (size_t i = 0; parser->calls_indirectly && i < pointed_to->count; i++)
        parse_with_callees(parser, pointed_to->items[i]);
    check_idle_functions(parser);
}

static void translate(Arena *scratch, void *context) {
    const Job *job = context;
    const COptions *options = job->options;
    IrModule *module = job->module;
    Spellings spellings = {.arena = scratch};
    module->language = options->language_given ? options->language
                                               : preprocess_find_language(&spellings, job->unit);
    SourceFile name = {"<name>", options->name, options->name ? strlen(options->name) : 0};
    Preprocessed source =
        preprocess(&spellings, job->arena, job->unit, module->language, name.text ? &name : NULL);

    Output output = {.scratch = scratch, .lasting = job->arena, .module = module};
    Parser parser = {.arena = scratch,
                     .output = &output,
                     .language = module->language,
                     .spellings = &spellings,
                     .main_file = &job->unit->file,
                     .lacks_headers = source.lacks_headers,
                     .token = source.tokens};
    parser.asserts = !make_name(&parser, "NDEBUG", parser.token->place)->spelling->macro;
    parser.global = parser.scope = scope_create(&parser, SCOPE_NAMESPACE, NULL);
    keywords_mark(&spellings, module->language);
    parse_declarations(&parser);
    if (at(&parser, '}'))
        FAIL(&parser, parser.token->place, "this '}' has no '{' to match");

    FunctionList kernels = choose_kernels(&parser, options, source);
    parse_kernels(&parser, kernels);
    LIST_EACH (kernel, &kernels)
        LIST_PUSH(job->arena, &module->kernels, lower_kernel(&output, *kernel));
}

IrModule *c_compile(Arena *arena, const SourceUnit *unit, const COptions *options) {
    Job job = {arena, unit, options, ARENA_NEW(arena, IrModule)};
    arena_with_scratch(arena, translate, &job);
    LIST_EACH (kernel, &job.module->kernels) {
        (*kernel)->checked = options->checked;
        (*kernel)->sanitized = options->sanitized;
        (*kernel)->fast_math = options->fast_math;
        ir_optimize(*kernel);
    }
    return job.module;
}
