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

static void translate(Arena *scratch, void *context) {
    const Job *job = context;
    IrModule *module = job->module;
    Spellings spellings = {.arena = scratch};
    module->language = job->options->language_given
                           ? job->options->language
                           : preprocess_find_language(&spellings, job->unit);

    Output output = {.scratch = scratch, .lasting = job->arena, .module = module};
    Parser parser = {.arena = scratch,
                     .output = &output,
                     .language = module->language,
                     .spellings = &spellings,
                     .token = preprocess(&spellings, job->arena, job->unit, module->language)};
    parser.asserts = !make_name(&parser, "NDEBUG", parser.token->place)->spelling->macro;
    keywords_mark(&spellings, module->language);
    parse_unit(&parser);

    LIST_EACH (function, &parser.definitions)
        if ((*function)->is_kernel)
            LIST_PUSH(job->arena, &module->kernels, lower_kernel(&output, *function));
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
