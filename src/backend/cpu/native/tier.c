#include "backend/cpu/native/tier.h"

#include "backend/cpu/native/toolchain.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* Looking in the cache costs about a millisecond. Compiling costs far more, but on another core. */
static const double SEARCH_AFTER_SECONDS = 2e-3, COMPILE_AFTER_SECONDS = 20e-3;

enum {
    MAX_VERSIONS = 8,
    MAX_COMPILED_OPS = 4000, /* more would take the compiler many seconds */
    MAX_FLAGS = 32,
    MAX_MOMENT = 2 * IR_MAX_NESTING + 1,
};

typedef struct Version {
    struct Version *next;
    NativeBuild *build; /* NULL when none could be started */
    bool are_apart;
    size_t assumption_count;
    struct {
        const Step *access;
        PatternForm form;
    } assumptions[];
} Version;

static bool overlap(const Binding *one, const Binding *other) {
    uintptr_t first = (uintptr_t)one->memory.handle + one->offset;
    uintptr_t second = (uintptr_t)other->memory.handle + other->offset;
    return first < second + other->size && second < first + one->size;
}

static bool are_apart(const Code *code, const Launch *launch) {
    LIST_EACH (written, &code->kernel->objects) {
        if ((*written)->space != IR_SPACE_GLOBAL || !(*written)->is_written)
            continue;
        LIST_EACH (other, &code->kernel->objects)
            if (other != written && (*other)->space == IR_SPACE_GLOBAL && (*other)->alignment &&
                overlap(&launch->bindings[(*written)->binding],
                        &launch->bindings[(*other)->binding]))
                return false;
    }
    return true;
}

static bool suits(const Version *version, const Code *code, const Frame *frame,
                  const Launch *launch) {
    if (version->are_apart && !are_apart(code, launch))
        return false;
    for (size_t i = 0; i < version->assumption_count; i++) {
        PatternForm form = pattern_form(code, version->assumptions[i].access, frame);
        if (memcmp(&form, &version->assumptions[i].form, sizeof form) != 0)
            return false;
    }
    return true;
}

static bool add_version(Tier *tier, const Code *code, const Frame *frame, const Launch *launch,
                        NativeBuild *build) {
    Version *version = calloc(1, sizeof *version + code->op_count * sizeof *version->assumptions);
    if (!version) {
        native_build_release(build);
        return false;
    }
    version->next = tier->versions;
    version->build = build;
    version->are_apart = are_apart(code, launch);
    LIST_EACH (step, &code->plan->stages[STAGE_BATCH]) {
        const Register *facts =
            (*step)->kind == STEP_ACCESS ? (*step)->args.items[ACCESS_FACTS] : NULL;
        if (!facts || facts->stage == STAGE_ONCE)
            continue;
        version->assumptions[version->assumption_count].access = *step;
        version->assumptions[version->assumption_count++].form = pattern_form(code, *step, frame);
    }
    tier->versions = version;
    tier->version_count++;
    tier->interpreted_seconds = 0;
    tier->has_searched = false;
    tier->current = version;
    return true;
}

typedef struct {
    Arena arena;
    const Code *code;
    const Frame *frame;
    bool are_apart;
    const char *source;
} Generation;

static void generate(void *context) {
    Generation *job = context;
    job->source = native_generate(&job->arena, job->code, job->frame, job->are_apart);
}

static NativeBuild *obtain(const Code *code, const Frame *frame, const Launch *launch,
                           bool may_compile, Error *error) {
    /* No contraction, so that it gives the interpreter's bits. */
    const char *flags[MAX_FLAGS] = {"-O2",
                                    "-w",
                                    "-ffp-contract=off",
                                    "-fno-math-errno",
                                    "-fno-trapping-math",
                                    "-fno-strict-aliasing",
                                    "-fopenmp-simd"};
    size_t count = 0;
    while (flags[count])
        count++;
    for (const char *const *flag = code->isa->compiler_flags; *flag; flag++)
        flags[count++] = *flag;

    Generation job = {.code = code, .frame = frame, .are_apart = are_apart(code, launch)};
    NativeBuild *build = NULL;
    if (arena_try(&job.arena, generate, &job, error)) {
        NativeRequest request = {job.source, flags, NATIVE_SYMBOL, launch->cache_folder};
        build = native_build_find(&request);
        if (!build && may_compile)
            build = native_build_start(&request, error);
        launch_note_built(launch, build ? strlen(job.source) : 0);
    }
    arena_free(&job.arena);
    return build;
}

static bool can_compile(const Tier *tier, const Code *code) {
    return tier->version_count < MAX_VERSIONS && code->op_count <= MAX_COMPILED_OPS;
}

static bool wait_for_compiler(Tier *tier, const Code *code, const Frame *frame,
                              const Launch *launch, Error *error) {
    Version *version = tier->current;
    if (!version && !can_compile(tier, code))
        return true;
    if (!version || !version->build) {
        NativeBuild *build = obtain(code, frame, launch, true, error);
        if (!build)
            return false;
        if (version)
            version->build = build;
        else if (!add_version(tier, code, frame, launch, build))
            return error_no_memory(error);
    }
    NativeBuild *build = tier->current->build;
    return native_build_function(build) || native_build_wait(build, error);
}

bool tier_begin_launch(Tier *tier, const Code *code, const Frame *frame, const Launch *launch,
                       Error *error) {
    Version *version = launch->native == NATIVE_NEVER ? NULL : tier->versions;
    while (version && !suits(version, code, frame, launch))
        version = version->next;
    if (version != tier->current)
        tier->current = version;
    if (launch->native != NATIVE_ALWAYS ||
        (version && version->build && native_build_function(version->build)))
        return true;
    double start = clock_seconds();
    bool is_ready = wait_for_compiler(tier, code, frame, launch, error);
    compiling_seconds += tier->current ? clock_seconds() - start : 0;
    return is_ready;
}

bool tier_is_watching(const Tier *tier, const Code *code, const Launch *launch) {
    return launch->native == NATIVE_AUTO && !tier->current && can_compile(tier, code);
}

void tier_add_time(Tier *tier, const Code *code, const Frame *frame, const Launch *launch,
                   double seconds) {
    tier->interpreted_seconds += seconds;
    bool is_hot = tier->interpreted_seconds >= COMPILE_AFTER_SECONDS;
    if (!is_hot && (tier->has_searched || tier->interpreted_seconds < SEARCH_AFTER_SECONDS))
        return;
    tier->has_searched = true;
    Error ignored; /* the toolchain keeps its reasons for gpu.info() */
    NativeBuild *build = obtain(code, frame, launch, is_hot, &ignored);
    if (build || is_hot)
        add_version(tier, code, frame, launch, build);
}

void tier_release(Tier *tier) {
    while (tier->versions) {
        Version *version = tier->versions;
        tier->versions = version->next;
        native_build_release(version->build);
        free(version);
    }
}

/* Chunks run one after another, so a later one may fault at an earlier moment. The fault that is
 * kept is the one that the interpreter would have met first. */
typedef struct {
    NativeCall call;
    Frame *frame;
    FrameFault fault;
    size_t moment_count;
    uint64_t moment[MAX_MOMENT];
} Call;

static bool is_earlier(const Call *call, const uint64_t *moment, size_t count) {
    for (size_t i = 0; i < count && i < call->moment_count; i++)
        if (moment[i] != call->moment[i])
            return moment[i] < call->moment[i];
    return call->frame->fault.lane < call->fault.lane;
}

static bool interpret(NativeCall *native, size_t op_index, size_t first_lane, uint64_t on,
                      const uint64_t *moment, size_t moment_count) {
    Call *call = (Call *)native;
    Frame *frame = call->frame;
    Mask *whole = frame->mask, chunk;
    if (on) {
        chunk.on.words[first_lane / WORD_LANES] = on << first_lane % WORD_LANES;
        chunk.first = (uint32_t)first_lane;
        chunk.end = chunk.first + 1;
        measure(&chunk, &chunk);
        use_mask(frame, &chunk);
    }
    const Op *op = &native->ops[op_index];
    bool succeeded = op->run(op, frame) != NULL;
    use_mask(frame, whole);
    if (succeeded)
        return true;
    if (!native->has_faulted || is_earlier(call, moment, moment_count)) {
        call->fault = frame->fault;
        call->moment_count = moment_count < MAX_MOMENT ? moment_count : MAX_MOMENT;
        memcpy(call->moment, moment, call->moment_count * sizeof *moment);
    }
    native->has_faulted = true;
    frame->fault = call->fault;
    return false;
}

void tier_run_batch(const Tier *tier, const Code *code, Frame *frame) {
    const Version *version = tier->current;
    NativeFunction *function =
        version && version->build ? (NativeFunction *)native_build_function(version->build) : NULL;
    if (!function) {
        frame_run(frame, code->stages[STAGE_BATCH]);
        return;
    }
    Call call;
    call.call = (NativeCall){interpret, code->stages[STAGE_BATCH], false};
    call.frame = frame;
    frame->state = FRAME_FINISHED;
    function(frame, &call.call);
}
