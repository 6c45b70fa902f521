#include "backend/cpu/program.h"

#include "backend/cpu/float_mode.h"
#include "backend/cpu/run.h"
#include "backend/cpu/specialize.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_VARIANTS = 16 };

/* A first guess at one operation's time in a loop of unknown length, until one is measured. */
static const double GUESSED_LOOP_SECONDS = 1e-6;

/* It has no padding. */
typedef struct {
    BatchShape shape;
    SizeSet sizes;
} Key;

typedef struct Variant {
    struct Variant *next; /* the one that was used before it */
    Arena arena;
    Key key;
    Runner runner;
} Variant;

typedef struct {
    const IrKernel *kernel;
    const Isa *isa;
    KernelTraits traits;
    Sizes sizes;
    Variant *variants;
    Launch last; /* a small one that the first variant served as it stood; or else zeroed */
} CpuProgram;

static void destroy_variants(Variant **link) {
    while (*link) {
        Variant *variant = *link;
        *link = variant->next;
        runner_release(&variant->runner);
        arena_free(&variant->arena);
        free(variant);
    }
}

typedef struct {
    CpuProgram *program;
    Arena *arena;
    Variant *variant;
} Compilation;

static void find_traits(void *context) {
    Compilation *job = context;
    job->program->traits = kernel_traits(job->arena, job->program->kernel);
}

Program *cpu_program_create(const IrKernel *kernel, const Isa *isa, Error *error) {
    CpuProgram program = {.kernel = kernel, .isa = isa, .sizes = sizes_find(kernel)};
    Arena scratch = {0};
    bool found = arena_try(&scratch, find_traits, &(Compilation){&program, &scratch, NULL}, error);
    arena_free(&scratch);
    if (!found)
        return NULL;
    CpuProgram *created = malloc(sizeof *created);
    if (created)
        *created = program;
    else
        error_no_memory(error);
    return (Program *)created;
}

void cpu_program_destroy(Program *program) {
    destroy_variants(&((CpuProgram *)program)->variants);
    free(program);
}

static void compile(void *context) {
    Compilation *job = context;
    const CpuProgram *program = job->program;
    const BatchShape *shape = &job->variant->key.shape;
    IrKernel *specialized =
        specialize(job->arena, program->kernel, shape, &program->sizes, &job->variant->key.sizes);
    Plan *plan = plan_create(job->arena, specialized, program->traits.waits);
    Runner *runner = &job->variant->runner;
    runner->code = code_link(job->arena, plan, shape, program->isa);
    runner->has_loops = program->traits.has_loops;
    if (runner->has_loops)
        runner->batch_seconds = GUESSED_LOOP_SECONDS * (double)runner->code->op_count;
}

static Variant *create_variant(CpuProgram *program, const Key *key, Error *error) {
    Variant *variant = calloc(1, sizeof *variant);
    if (!variant) {
        error_no_memory(error);
        return NULL;
    }
    variant->key = *key;
    double start = clock_seconds();
    if (!arena_try(&variant->arena, compile, &(Compilation){program, &variant->arena, variant},
                   error))
        destroy_variants(&variant);
    compiling_seconds += clock_seconds() - start;
    return variant;
}

static bool has_same_batches(const Launch *launch, const Launch *other) {
    bool is_same = launch->threads == other->threads && launch->clipped == other->clipped;
    for (int axis = 0; is_same && axis < 3; axis++)
        is_same = launch->grid[axis] == other->grid[axis] &&
                  launch->block[axis] == other->block[axis] &&
                  launch_extent(launch, axis) == launch_extent(other, axis);
    return is_same;
}

/* Also changes the launch to what the variant expects. */
static Variant *variant_for(CpuProgram *program, Launch *launch, Error *error) {
    if (program->kernel->sanitized) {
        launch->threads = 1;
        launch->native = NATIVE_NEVER;
    }
    if (has_same_batches(launch, &program->last))
        return program->variants;
    bool exchanges = program->traits.prefers_y && launch_extent(launch, 1) >= GROUP;
    if (exchanges) {
        EXCHANGE_AXES(launch->grid);
        EXCHANGE_AXES(launch->block);
        EXCHANGE_AXES(launch->extent);
    }
    Key key = {.shape = batch_shape(&program->traits, launch, exchanges)};
    if (key.shape.is_large && launch->scalars)
        key.sizes = sizes_choose(&program->sizes, launch);
    Variant **link = &program->variants;
    for (int older = 1; *link && memcmp(&(*link)->key, &key, sizeof key) != 0; older++) {
        if (older == MAX_VARIANTS)
            destroy_variants(link);
        else
            link = &(*link)->next;
    }
    Variant *variant = *link ? *link : create_variant(program, &key, error);
    if (variant && !*link)
        launch_note_built(launch, variant->arena.size);
    if (variant && variant != program->variants) {
        *link = variant->next;
        variant->next = program->variants;
        program->variants = variant;
    }
    program->last = variant && !exchanges && !key.shape.is_large ? *launch : (Launch){0};
    return variant;
}

bool cpu_program_prepare(Program *program, const Launch *launch, Error *error) {
    FloatMode mode = float_mode_enter();
    Launch adapted = *launch;
    CpuProgram *own = (CpuProgram *)program;
    Variant *variant = variant_for(own, &adapted, error);
    bool succeeded = variant && (own->traits.waits || !launch->bindings ||
                                 runner_prepare(&variant->runner, &adapted, error));
    float_mode_leave(mode);
    return succeeded;
}

bool cpu_program_launch(Program *program, const Launch *launch, Error *error) {
    CpuProgram *own = (CpuProgram *)program;
    Launch adapted = *launch;
    FloatMode mode = float_mode_enter();
    Variant *variant = variant_for(own, &adapted, error);
    bool succeeded =
        variant && (own->traits.waits ? run_in_turns(variant->runner.code, &adapted, error)
                                      : run_in_parallel(&variant->runner, &adapted, error));
    float_mode_leave(mode);
    return succeeded;
}
