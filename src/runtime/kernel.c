#include "runtime/kernel.h"

#include "base/clock.h"
#include "emit/emit.h"
#include "runtime/profile.h"
#include "runtime/stream.h"
#include "runtime/work.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_ACCESS = 16,
    TYPICAL_THREADS = 1 << 16,
    TYPICAL_BLOCK = 256,
    /* What a driver holds for a program cannot be asked, and this stands for it in fresh_bytes. */
    PROGRAM_BYTES = 256 << 10,
};

typedef struct KernelProgram {
    struct KernelProgram *next;
    Program *program;
    GeometryRules rules;
} KernelProgram;

static void note_parameter(Kernel *kernel, const IrParameter *parameter) {
    LIST_EACH (member, &parameter->members)
        note_parameter(kernel, member);
    if (parameter->kind == IR_PARAMETER_LOCAL)
        LIST_PUSH(&kernel->module->arena, &kernel->shared_bindings, parameter->slot);
    if (parameter->kind == IR_PARAMETER_ARRAY && kernel->module->as_written)
        kernel->accesses[parameter->slot] = BINDING_WRITTEN;
    /* We split a vector into scalars, but a device's own compiler may load it whole. */
    if (parameter->kind == IR_PARAMETER_ARRAY && kernel->module->as_written)
        kernel->alignments[parameter->slot] =
            (uint8_t)(1U << __builtin_ctzll(parameter->element_size | WIDEST_ACCESS));
}

static void note_object(Kernel *kernel, const IrObject *object) {
    if (object->binding < 0)
        return;
    BindingAccess access = object->is_written ? BINDING_WRITTEN : BINDING_READ;
    if (object->space == IR_SPACE_GLOBAL && access > kernel->accesses[object->binding])
        kernel->accesses[object->binding] = access;
    if (object->global)
        LIST_PUSH(&kernel->module->arena, &kernel->variables, object);
    if (object->alignment > kernel->alignments[object->binding])
        kernel->alignments[object->binding] = (uint8_t)object->alignment;
}

void kernel_init(Kernel *kernel, Module *module, const IrKernel *ir) {
    const IrSignature *signature = &ir->signature;
    *kernel = (Kernel){.module = module, .ir = ir};
    kernel->alignments = ARENA_ARRAY(&module->arena, uint8_t, signature->binding_count);
    kernel->accesses = ARENA_ARRAY(&module->arena, BindingAccess, signature->binding_count);
    memset(kernel->alignments, 1, signature->binding_count);
    LIST_EACH (parameter, &signature->parameters)
        note_parameter(kernel, parameter);
    LIST_EACH (object, &ir->objects)
        note_object(kernel, *object);
    IR_WALK (instr, &ir->body)
        for (uint32_t i = 0; i < instr->arg_count; i++)
            if (instr->args[i]->op == IR_GRID_DIM)
                kernel->reads_grid[instr->args[i]->axis] = true;
    if (module->refusal) /* so no launch has threads to spare, which we could not stop */
        memset(kernel->reads_grid, true, sizeof kernel->reads_grid);
}

static void destroy_program(KernelProgram *built) {
    if (built->program)
        built->rules.device->backend->destroy_program(built->program);
    free(built);
}

void kernel_drop_programs(Kernel *kernel) {
    while (kernel->programs) {
        KernelProgram *built = kernel->programs;
        kernel->programs = built->next;
        destroy_program(built);
    }
}

bool is_own_language(const Backend *backend, Language language) {
    return (backend == &cuda_backend && language == LANGUAGE_CUDA) ||
           (backend == &opencl_backend && language == LANGUAGE_OPENCL);
}

static bool explain_refusal(const Kernel *kernel, Error *error) {
    return error_set(error, ERROR_SOURCE, "%s\nso only %s's own compiler can build kernel '%s'",
                     kernel->module->refusal,
                     kernel->module->ir->language == LANGUAGE_CUDA ? "a CUDA device"
                                                                   : "an OpenCL device",
                     kernel->ir->name);
}

static bool build_program(const Kernel *kernel, Device *device, KernelProgram *built,
                          Error *error) {
    const Backend *backend = device->backend;
    const Module *module = kernel->module;
    GeometryRules *rules = &built->rules;
    *rules = (GeometryRules){kernel->ir, device, device->hardware->max_threads, {0}};
    memcpy(rules->needs_exact_grid, kernel->reads_grid, sizeof kernel->reads_grid);

    ProgramSource source = {
        .kernel = kernel->ir, .module = module->ir, .only_as_written = module->refusal != NULL};
    if (is_own_language(backend, module->ir->language))
        source.as_written = module->as_written;
    else if (module->refusal)
        return explain_refusal(kernel, error);
    if (!device_open(device, error))
        return false;
    built->program = backend->create_program(device->queue, &source, error);
    if (!built->program)
        return false;
    const char *cache_folder = settings_cache_folder(&device->runtime->settings);
    if (backend->block_limit &&
        !backend->block_limit(built->program, cache_folder, &rules->block_limit, error))
        return false;
    if (rules->block_limit > IR_MAX_BLOCK_THREADS)
        rules->block_limit = IR_MAX_BLOCK_THREADS;
    return true;
}

static KernelProgram *program_on(Kernel *kernel, Device *device, Error *error) {
    for (KernelProgram *built = kernel->programs; built; built = built->next)
        if (built->rules.device == device)
            return built;
    KernelProgram *built = calloc(1, sizeof *built);
    if (!built) {
        error_no_memory(error);
        return NULL;
    }
    double start = clock_seconds();
    if (!build_program(kernel, device, built, error)) {
        destroy_program(built);
        return NULL;
    }
    profile_compiled(device->runtime, kernel->ir->name, start, clock_seconds() - start);
    device->runtime->fresh_bytes += PROGRAM_BYTES;
    built->next = kernel->programs;
    kernel->programs = built;
    return built;
}

static bool name_kernel(const Kernel *kernel, Error *error) {
    return error_set(error, error->kind, "cannot launch kernel '%s': %s", kernel->ir->name,
                     error->message);
}

static bool check_shared(const Kernel *kernel, const Device *device, uint64_t launch_bytes,
                         Error *error) {
    uint64_t bytes = kernel->ir->shared_bytes + launch_bytes;
    if (bytes <= device->hardware->max_shared)
        return true;
    error_set(error, ERROR_USAGE,
              "it needs %" PRIu64 " bytes of shared memory, and a block on %s has at most %" PRIu64,
              bytes, device->id, device->hardware->max_shared);
    return name_kernel(kernel, error);
}

static bool bind_shared(const Kernel *kernel, const Device *device, uint64_t dynamic_bytes,
                        Binding *bindings, Error *error) {
    if (kernel->ir->signature.dynamic_shared >= 0)
        bindings[kernel->ir->signature.dynamic_shared] = (Binding){.size = dynamic_bytes};
    uint64_t bytes = dynamic_bytes;
    LIST_EACH (slot, &kernel->shared_bindings)
        bytes += bindings[*slot].size;
    return check_shared(kernel, device, bytes, error);
}

static bool bind_variables(const Kernel *kernel, Device *device, Binding *bindings, Error *error) {
    LIST_EACH (object, &kernel->variables) {
        const Buffer *buffer = module_variable(kernel->module, (*object)->global, device, error);
        if (!buffer)
            return false;
        bindings[(*object)->binding] = (Binding){.memory = buffer->memory, .size = buffer->size};
    }
    return true;
}

/* Gives the program, and fills all of the launch but its arguments. */
static Program *plan(Kernel *kernel, Device *device, const LaunchConfig *config, Launch *launch,
                     Error *error) {
    Runtime *runtime = device->runtime;
    Settings *settings = &runtime->settings;
    if (runtime->built_bytes > limits_room(&settings->limits) &&
        !modules_drop_programs(runtime, error))
        return NULL;
    const KernelProgram *built =
        device_is_allowed(device, error) ? program_on(kernel, device, error) : NULL;
    if (!built)
        return NULL;
    if (!geometry_plan(&built->rules, config, launch, error)) {
        name_kernel(kernel, error);
        return NULL;
    }
    launch->built_bytes = &runtime->built_bytes;
    launch->variables_shown = kernel->module->variables_shown;
    launch->threads = settings_threads(settings);
    launch->static_schedule = settings->static_schedule;
    /* Nothing stops a wait for the C compiler. */
    bool is_impatient = settings->limits.timeout && settings->native == NATIVE_ALWAYS;
    launch->native = is_impatient ? NATIVE_AUTO : settings->native;
    launch->cache_folder = settings_cache_folder(settings);
    launch->timeout = !config->timeout         ? settings_timeout(settings)
                      : isinf(config->timeout) ? 0
                                               : config->timeout;
    launch->interruption = runtime->interruption;
    return built->program;
}

static bool is_empty(const Launch *launch) {
    return !launch->grid[0] || !launch->grid[1] || !launch->grid[2];
}

Device *config_device(const LaunchConfig *config, Runtime *runtime, Error *error) {
    return config->stream && *config->stream ? (*config->stream)->device
                                             : runtime_default_device(runtime, error);
}

static bool check_stream(const Kernel *kernel, const Device *device, const Stream *stream,
                         Error *error) {
    if (stream && stream->device == device)
        return true;
    if (stream)
        error_set(error, ERROR_USAGE, "its arrays are on the device %s, but the stream is on %s",
                  device->id, stream->device->id);
    else
        error_set(error, ERROR_USAGE, "the stream was closed");
    return name_kernel(kernel, error);
}

static bool prepare(Kernel *kernel, Device *device, LaunchConfig config, Launch *launch,
                    Error *error) {
    if (!config_says_how_many(&config))
        config.threads = (Extent){1, {TYPICAL_THREADS, 1, 1}};
    if (!config.block.rank && kernel->ir->uses_block && !kernel->ir->signature.required_block[0])
        config.block = (Extent){1, {TYPICAL_BLOCK, 1, 1}};
    launch->is_ahead = true;
    Program *program = plan(kernel, device, &config, launch, error);
    return program && (is_empty(launch) || work_prepare(device, kernel, program, launch, error));
}

bool kernel_launch(Kernel *kernel, Device *device, const LaunchConfig *config,
                   const IrScalar *scalars, Binding *bindings, Error *error) {
    Stream *stream = config->stream ? *config->stream : NULL;
    if ((config->stream && !check_stream(kernel, device, stream, error)) ||
        !bind_shared(kernel, device, config->shared, bindings, error) ||
        !bind_variables(kernel, device, bindings, error))
        return false;
    Launch launch = {.scalars = scalars, .bindings = bindings};
    if (config->is_ahead)
        return prepare(kernel, device, *config, &launch, error);
    Program *program = plan(kernel, device, config, &launch, error);
    return program &&
           (is_empty(&launch) || work_launch(device, stream, kernel, program, &launch, error));
}

bool kernel_prepare(Kernel *kernel, Device *device, LaunchConfig config, Error *error) {
    return check_shared(kernel, device, config.shared, error) &&
           prepare(kernel, device, config, &(Launch){0}, error);
}

typedef struct {
    Kernel *kernel;
    SourceTarget target;
} SourceJob;

static void print_in_scratch(Arena *scratch, void *context) {
    const SourceJob *job = context;
    const IrKernel *ir = job->kernel->ir;
    Text dump = {.arena = scratch};
    if (job->target == TARGET_IR)
        ir_dump(ir, &dump);
    const char *text =
        job->target == TARGET_IR
            ? text_string(&dump)
            : emit_source(scratch, ir,
                          job->target == TARGET_CUDA ? LANGUAGE_CUDA : LANGUAGE_OPENCL);
    job->kernel->sources[job->target] =
        arena_string(&job->kernel->module->arena, text, strlen(text));
}

static void print_source(void *context) {
    const SourceJob *job = context;
    arena_with_scratch(&job->kernel->module->arena, print_in_scratch, context);
}

const char *kernel_source(Kernel *kernel, SourceTarget target, Error *error) {
    const Module *module = kernel->module;
    if (module->refusal &&
        target == (module->ir->language == LANGUAGE_CUDA ? TARGET_CUDA : TARGET_OPENCL))
        return module->as_written->file.text;
    if (module->refusal) {
        explain_refusal(kernel, error);
        return NULL;
    }
    if (!kernel->sources[target])
        arena_try(&kernel->module->arena, print_source, &(SourceJob){kernel, target}, error);
    return kernel->sources[target];
}
