#include "runtime/offer.h"

#include "runtime/kernel.h"

#include <string.h>

typedef struct {
    const SourceUnit *unit;
    const COptions *options;
    const char *refusal;
    const SourceUnit *excerpt; /* or NULL */
} Offer;

static IrModule *outline(Module *module, void *context) {
    Offer *offer = context;
    Arena *arena = &module->arena;
    module->as_written = module_copy_source(module, offer->unit);
    module->refusal = arena_string(arena, offer->refusal, strlen(offer->refusal));
    const char *text = NULL;
    IrModule *ir = c_outline(arena, module->as_written, offer->options, &text);
    if (text) {
        SourceUnit excerpt = {.file = {module->as_written->file.name, text, strlen(text)},
                              .include_folders = module->as_written->include_folders};
        offer->excerpt = arena_copy(arena, &excerpt, sizeof excerpt);
    }
    return ir;
}

static bool is_taken(Module *module, Device *device) {
    LaunchConfig config = {0};
    if (!module->kernels->ir->signature.required_block[0])
        config = (LaunchConfig){.grid = {1, {1, 1, 1}}, .block = {1, {1, 1, 1}}};
    kernel_drop_programs(module->kernels);
    return kernel_prepare(module->kernels, device, config, &(Error){0});
}

Module *offer_to_device(Runtime *runtime, const SourceUnit *unit, const COptions *options,
                        const char *refusal) {
    const Limits *limits = &runtime->settings.limits;
    if (limits->checked_only || limits->no_files || options->sanitized)
        return NULL;
    Error ignored;
    Device *device = runtime_default_device(runtime, &ignored);
    if (!device || device->backend == &cpu_backend)
        return NULL;
    Offer offer = {unit, options, refusal, NULL};
    Module *module = module_build(runtime, outline, &offer, &ignored);
    if (module && module->ir->kernels.count &&
        is_own_language(device->backend, module->ir->language)) {
        if (is_taken(module, device))
            return module;
        module->as_written = offer.excerpt;
        if (offer.excerpt && is_taken(module, device))
            return module;
    }
    module_destroy(module);
    return NULL;
}
