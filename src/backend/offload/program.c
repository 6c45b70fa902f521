/* program.c: chooses the variant of a kernel that a launch needs, builds it once, and runs it. */
#include "backend/offload/arguments.h"
#include "backend/offload/as_written.h"
#include "backend/offload/cached.h"
#include "backend/offload/host.h"
#include "backend/offload/proof.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROVED = EMIT_VARIANT_COUNT, /* added to a printed kind: it relies on the program's proof */
    AS_WRITTEN = 2 * PROVED,     /* the variant that is not printed */
    HOT_THREADS = 1 << 28,       /* after running so many, a second build is worth its time */
    REMEMBERED_SHAPES = 64,
    /* PoCL compiles for each block size, and again for grids with this many threads on an axis. */
    WIDE_GRID = 65535,
};

typedef struct {
    Arena arena;
    unsigned kind;
    const Program *program;
    Build build; /* its text is NULL when the source cannot run as written */
    EmitResult printed;
    Arguments arguments;
    Function function;
    Reporter reporter;
    uint64_t shapes[REMEMBERED_SHAPES]; /* of recent launches */
    size_t shape_count;
} Variant;

struct Program {
    Queue *queue;
    ProgramSource source; /* as_written is dropped once it proves unusable */
    Variant *variants[AS_WRITTEN + 1];
    bool holds_records[IR_MAX_BINDINGS], has_records; /* on CUDA alone */
    Arena arena;                                      /* the proof's */
    Proof *proof;
    bool has_sought_proof, has_general_variant, was_built_ahead;
    double threads_run;
};

Program *offload_create_program(Queue *queue, const ProgramSource *source, Error *error) {
    Program *program = calloc(1, sizeof *program);
    if (!program) {
        error_no_memory(error);
        return NULL;
    }
    program->queue = queue;
    program->source = *source;
    IR_WALK (instr, &source->kernel->body)
        if (queue->device->target.language == LANGUAGE_CUDA && emit_touches_record(instr))
            program->has_records = program->holds_records[instr->access.object->binding] = true;
    return program;
}

static void destroy_variant(Queue *queue, Variant *variant) {
    queue_forget(queue, &variant->reporter);
    if (variant->function.module && accelerator_is_usable(queue->device, NULL))
        queue->driver->unload(queue->stream, &variant->function);
    arena_free(&variant->arena);
    free(variant);
}

void offload_destroy_program(Program *program) {
    for (size_t i = 0; i < COUNT_OF(program->variants); i++)
        if (program->variants[i])
            destroy_variant(program->queue, program->variants[i]);
    arena_free(&program->arena);
    free(program);
}

static void describe_variant(void *context) {
    Variant *variant = context;
    Arena *arena = &variant->arena;
    const ProgramSource *source = &variant->program->source;
    if (variant->kind == AS_WRITTEN) {
        if (as_written_build(arena, source, &variant->build))
            variant->arguments = arguments_for_source(arena, &source->kernel->signature);
        return;
    }
    const EmitTarget *target = &variant->program->queue->device->target;
    const bool *facts = variant->kind & PROVED ? proof_facts(variant->program->proof) : NULL;
    variant->printed = emit_kernel(arena, source->kernel, target, variant->kind & ~PROVED, facts);
    variant->arguments = arguments_for_printed(arena, &variant->printed);
    variant->build = (Build){.text = variant->printed.text,
                             .entry = variant->printed.entry,
                             .fast_math = source->kernel->fast_math};
}

static bool provide_for(Queue *queue, const Variant *variant, Error *error) {
    LIST_EACH (argument, &variant->printed.arguments)
        if (!queue_provide(queue, argument->kind, error))
            return false;
    return true;
}

static bool build_variant(Queue *queue, Variant *variant, const char *cache_folder, Error *error) {
    if (!arena_try(&variant->arena, describe_variant, variant, error))
        return false;
    if (!variant->build.text)
        return error_set(error, ERROR_SOURCE, "it cannot run as written");
    if (!provide_for(queue, variant, error))
        return false;
    queue_add_reporter(queue, &variant->reporter, &variant->printed);

    HostGuard guard;
    host_guard_begin(&guard);
    bool built = cached_build(queue, &variant->build, cache_folder, &variant->function, error);
    host_guard_end(&guard);
    return built || error_set(error, error->kind, "cannot build kernel '%s' for %s: %s",
                              variant->program->source.kernel->name, queue->device->hardware.name,
                              error->message);
}

static Variant *get_variant(Program *program, const Launch *launch, unsigned kind, Error *error) {
    if (program->variants[kind])
        return program->variants[kind];
    Variant *variant = calloc(1, sizeof *variant);
    if (!variant) {
        error_no_memory(error);
        return NULL;
    }
    variant->kind = kind;
    variant->program = program;
    program->has_general_variant |= kind < PROVED;
    double start = clock_seconds();
    if (build_variant(program->queue, variant, launch->cache_folder, error))
        program->variants[kind] = variant;
    else
        destroy_variant(program->queue, variant);
    compiling_seconds += clock_seconds() - start;
    if (program->variants[kind])
        launch_note_built(launch, program->variants[kind]->arena.size);
    return program->variants[kind];
}

static unsigned printed_kind(const Accelerator *device, const Launch *launch) {
    unsigned kind = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t threads = (uint64_t)launch->grid[axis] * launch->block[axis];
        if (launch->clipped && launch->extent[axis] < threads)
            kind |= axis ? EMIT_CLIPPED | EMIT_ALL_CLIPPED : EMIT_CLIPPED;
        if (launch->grid[axis] > device->max_grid[axis])
            kind |= EMIT_SPLIT;
    }
    return kind;
}

/* A launch with no arguments is taken to have the usual alignment. */
static unsigned alignment_kind(const Program *program, const Launch *launch) {
    if (!program->has_records)
        return 0;
    for (uint32_t i = 0; launch->bindings && i < program->source.kernel->signature.binding_count;
         i++) {
        const Binding *array = &launch->bindings[i];
        if (program->holds_records[i] &&
            ((uintptr_t)array->memory.handle + array->offset) % EMIT_ALIGNMENT)
            return 0;
    }
    return EMIT_ALIGNED;
}

typedef struct {
    Program *program;
    const Launch *launch;
} ProofJob;

static void make_proof(void *context) {
    const ProofJob *job = context;
    Program *program = job->program;
    program->proof = proof_make(&program->arena, program->source.kernel, job->launch);
}

static bool is_time_to_prove(const Program *program, const Launch *launch) {
    return launch->is_ahead || !program->has_general_variant ||
           (!program->was_built_ahead && program->threads_run > HOT_THREADS);
}

/* Once the user has had the kernel built ahead, no launch waits for a build that is only faster. */
static bool is_proved(Program *program, const Launch *launch, unsigned kind) {
    if (!launch->bindings || (program->was_built_ahead && !launch->is_ahead &&
                              program->variants[kind] && !program->variants[kind | PROVED]))
        return false;
    if (!program->has_sought_proof && is_time_to_prove(program, launch)) {
        Error ignored; /* with no memory, the checks stay */
        arena_try(&program->arena, make_proof, &(ProofJob){program, launch}, &ignored);
        program->has_sought_proof = true;
    }
    return program->proof && proof_covers(program->proof, launch);
}

static Variant *preferred_variant(Program *program, const Launch *launch, Error *error) {
    if (!accelerator_is_usable(program->queue->device, error))
        return NULL;
    unsigned kind = printed_kind(program->queue->device, launch);
    if (program->source.only_as_written) {
        if (!kind && as_written_takes(&program->source, launch))
            return get_variant(program, launch, AS_WRITTEN, error);
        error_set(error, ERROR_USAGE, "cannot launch kernel '%s': it runs as written, so %s",
                  program->source.kernel->name,
                  kind ? "its grid must fit the device, and hold whole blocks"
                       : "a view must start at its array's first element");
        return NULL;
    }
    if (!kind && program->source.as_written && as_written_takes(&program->source, launch)) {
        Variant *variant = get_variant(program, launch, AS_WRITTEN, error);
        if (variant || error->kind != ERROR_SOURCE)
            return variant;
        /* Host code, say, or a header that the device's compiler lacks. */
        program->source.as_written = NULL;
    }
    kind |= alignment_kind(program, launch);
    return get_variant(program, launch, is_proved(program, launch, kind) ? kind | PROVED : kind,
                       error);
}

static Variant *choose_variant(Program *program, const Launch *launch, Error *error) {
    const Accelerator *device = program->queue->device;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    Variant *variant = preferred_variant(program, launch, error);
    if (variant && threads > variant->function.max_threads) {
        unsigned kind = printed_kind(device, launch), proved = variant->kind & PROVED;
        if (!device->limits_each_kernel && !program->source.only_as_written)
            variant = get_variant(program, launch, kind | proved | EMIT_ANY_BLOCK, error);
        else if (proved) /* the limit that the caller knows is the general variant's */
            variant = get_variant(program, launch, kind, error);
    }
    if (!variant || threads <= variant->function.max_threads)
        return variant;
    error_set(error, ERROR_USAGE,
              "cannot launch kernel '%s': its block has %u threads, and on %s it can have at most "
              "%u",
              program->source.kernel->name, threads, device->hardware.name,
              variant->function.max_threads);
    return NULL;
}

/* Only a launch that was given a shape has an extent. A driver that compiles for each shape anyway
 * would gain nothing. */
static bool prepare_for_other_shapes(Program *program, const Launch *launch, Error *error) {
    static const unsigned clippings[] = {0, EMIT_CLIPPED, EMIT_CLIPPED | EMIT_ALL_CLIPPED};
    if (!launch->extent[0] || program->queue->device->compiles_when_run)
        return true;
    for (size_t i = 0; i < COUNT_OF(clippings) - (launch->rank == 1); i++)
        if (!get_variant(program, launch, clippings[i] | alignment_kind(program, launch), error))
            return false;
    return true;
}

/* Later launches may prove less, or end within a block, so their builds are made ahead too. */
bool offload_prepare(Program *program, const Launch *launch, Error *error) {
    program->was_built_ahead |= launch->is_ahead;
    const Variant *variant = choose_variant(program, launch, error);
    if (!variant || !launch->is_ahead || variant->kind == AS_WRITTEN)
        return variant != NULL;
    return get_variant(program, launch, variant->kind & ~PROVED, error) &&
           prepare_for_other_shapes(program, launch, error);
}

static uint64_t private_bytes(const IrKernel *kernel) {
    uint64_t bytes = 0;
    LIST_EACH (object, &kernel->objects)
        if ((*object)->space == IR_SPACE_PRIVATE && (*object)->alignment)
            bytes += (*object)->size;
    return bytes;
}

bool offload_block_limit(Program *program, const char *cache_folder, uint32_t *threads,
                         Error *error) {
    const Accelerator *device = program->queue->device;
    *threads = device->hardware.max_threads;
    if (device->limits_each_kernel) {
        const Variant *variant =
            preferred_variant(program, &(Launch){.cache_folder = cache_folder}, error);
        if (!variant)
            return false;
        *threads = variant->function.max_threads;
    }
    uint64_t bytes = private_bytes(program->source.kernel);
    if (device->block_stack && bytes * *threads > device->block_stack)
        *threads = (uint32_t)(device->block_stack / bytes);
    return true;
}

static bool run_part(Queue *queue, Variant *variant, const Launch *launch,
                     const uint32_t first_block[3], Error *error) {
    Dispatch dispatch = {.rank = launch->rank};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t left = launch->grid[axis] - first_block[axis];
        uint32_t most = queue->device->max_grid[axis];
        dispatch.grid[axis] = left < most ? left : most;
        dispatch.block[axis] = launch->block[axis];
    }
    Arguments *arguments = &variant->arguments;
    arguments_pack(arguments, queue, variant->reporter.ticket, launch, first_block, &dispatch);
    Binding spill = {queue->spill, 0, arguments->spill_count * sizeof(uint64_t)};
    return (!spill.size ||
            queue->driver->upload(queue->stream, spill, arguments->spill, true, error)) &&
           queue->driver->run(queue->stream, &variant->function, &dispatch, error);
}

static bool run_grid(Queue *queue, Variant *variant, const Launch *launch, Error *error) {
    if (variant->printed.sites.count)
        queue_expect_report(queue, &variant->reporter);
    const uint32_t *most = queue->device->max_grid;
    for (uint32_t z = 0; z < launch->grid[2]; z += most[2])
        for (uint32_t y = 0; y < launch->grid[1]; y += most[1])
            if (!run_part(queue, variant, launch, (uint32_t[]){0, y, z}, error)) {
                if (y || z) /* a second try would run the first parts twice */
                    error->kind = ERROR_DRIVER;
                return false;
            }
    return true;
}

static bool is_new_shape(Variant *variant, const Launch *launch) {
    uint64_t shape = 0;
    for (int axis = 0; axis < 3; axis++) {
        bool is_wide = (uint64_t)launch->grid[axis] * launch->block[axis] >= WIDE_GRID;
        shape = shape << 16 | launch->block[axis] << 1 | is_wide;
    }
    for (size_t i = 0; i < REMEMBERED_SHAPES; i++)
        if (variant->shapes[i] == shape)
            return false;
    variant->shapes[variant->shape_count++ % REMEMBERED_SHAPES] = shape;
    return true;
}

bool offload_launch(Queue *queue, Program *program, const Launch *launch, Error *error) {
    bool is_main = queue == program->queue;
    Variant *variant = choose_variant(program, launch, error);
    if (is_main)
        program->threads_run += launch_threads(launch);
    if (!variant || (!is_main && !provide_for(queue, variant, error)))
        return false;
    if (!queue->device->compiles_when_run || !is_new_shape(variant, launch))
        return run_grid(queue, variant, launch, error);
    HostGuard guard;
    host_guard_begin(&guard);
    bool ran = run_grid(queue, variant, launch, error) &&
               (!is_main || queue->driver->finish(queue->stream, error));
    if (is_main)
        host_guard_end(&guard);
    else
        host_guard_defer(&guard, &queue->open_guards);
    return ran;
}
