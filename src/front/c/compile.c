#include "front/c/compile.h"

#include "front/c/parse/declarations.h"
#include "front/c/preprocess.h"
#include "ir/passes.h"

typedef struct {
    Arena *arena;
    const SourceUnit *unit;
    const COptions *options;
    IrModule *module;
    const char **excerpt; /* NULL unless only signatures are wanted */
} Job;

static FunctionList choose_kernels(Parser *parser, const COptions *options, Preprocessed source) {
    FunctionList all = list_kernels(parser, source.tokens, options->wants_one), chosen = {0};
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
    if (!parser->wants_signatures)
        check_idle_functions(parser);
}

/* Whether the tokens start with `threadIdx.y`, `get_group_id(1` or the like. */
static bool reads_second_axis(const Token *token) {
    if (is_word(token, "threadIdx") || is_word(token, "blockIdx"))
        return keyword_of(token + 1) == '.' && !is_word(token + 2, "x");
    return matches_any("get_global_id get_local_id get_group_id", text_of(token)) &&
           keyword_of(token + 1) == '(' && !is_word(token + 2, "0");
}

/* With no body to look at, the source's words must show what a launch has to be told. */
static void guess_needs(IrModule *module, const Token *token) {
    static const char block_words[] = "__shared__ __local local __sync* *barrier __shfl* __ballot* "
                                      "__a??_sync wmma cooperative_groups sub_group_* work_group_*";
    bool uses_block = false, uses_axes = false;
    for (; token->kind != TOKEN_END; token++) {
        uses_block =
            uses_block || (token->kind == TOKEN_NAME && matches_any(block_words, text_of(token)));
        uses_axes = uses_axes || reads_second_axis(token);
    }
    LIST_EACH (each, &module->kernels) {
        IrKernel *kernel = *each;
        kernel->uses_block = uses_block;
        kernel->uses_axis[1] = uses_axes;
        if (module->language == LANGUAGE_CUDA)
            kernel->signature.dynamic_shared = (int)kernel->signature.binding_count++;
    }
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

    Output output = {.scratch = scratch,
                     .lasting = job->arena,
                     .module = module,
                     .is_past_limit =
                         options->is_past_limit ? options->is_past_limit : &(bool){false}};
    *output.is_past_limit = false;
    Parser parser = {.arena = scratch,
                     .output = &output,
                     .language = module->language,
                     .spellings = &spellings,
                     .main_file = &job->unit->file,
                     .lacks_headers = source.lacks_headers,
                     .wants_signatures = job->excerpt != NULL,
                     .token = source.tokens};
    parser.asserts = !make_name(&parser, "NDEBUG", parser.token->place)->spelling->macro;
    parser.global = parser.scope = scope_create(&parser, SCOPE_NAMESPACE, NULL);
    keywords_mark(&spellings, module->language);
    note_outside_methods(parser.token);
    parse_declarations(&parser);
    if (at(&parser, '}'))
        FAIL(&parser, parser.token->place, "this '}' has no '{' to match");

    FunctionList kernels = choose_kernels(&parser, options, source);
    parse_kernels(&parser, kernels);
    *output.is_past_limit = true; /* lowering fails for little else */
    LIST_EACH (kernel, &kernels)
        LIST_PUSH(job->arena, &module->kernels, lower_kernel(&output, *kernel));
    *output.is_past_limit = false;
    if (job->excerpt)
        guess_needs(module, source.tokens);
    if (job->excerpt && is_cuda(&parser))
        *job->excerpt = excerpt_device_code(&parser, &source);
}

IrModule *c_outline(Arena *arena, const SourceUnit *unit, const COptions *options,
                    const char **excerpt) {
    Job job = {arena, unit, options, ARENA_NEW(arena, IrModule), excerpt};
    arena_with_scratch(arena, translate, &job);
    return job.module;
}

IrModule *c_compile(Arena *arena, const SourceUnit *unit, const COptions *options) {
    Job job = {arena, unit, options, ARENA_NEW(arena, IrModule), NULL};
    arena_with_scratch(arena, translate, &job);
    LIST_EACH (kernel, &job.module->kernels) {
        (*kernel)->checked = options->checked;
        (*kernel)->sanitized = options->sanitized;
        (*kernel)->fast_math = options->fast_math;
        ir_optimize(*kernel);
    }
    return job.module;
}
