#include "runtime/module.h"

#include "base/clock.h"
#include "runtime/copy.h"
#include "runtime/kernel.h"
#include "runtime/profile.h"
#include "runtime/stream.h"

#include <stdlib.h>
#include <string.h>

/* The module's variables on one device. */
struct ModuleMemory {
    struct ModuleMemory *next;
    Device *device;
    Buffer *variables[]; /* by IrGlobal.id; NULL until used */
};

typedef struct {
    Module *module;
    FrontEnd *front_end;
    void *context;
} BuildJob;

static void build(void *context) {
    BuildJob *job = context;
    Module *module = job->module;
    module->ir = job->front_end(module, job->context);
    Kernel *kernels = ARENA_ARRAY(&module->arena, Kernel, module->ir->kernels.count);
    for (size_t i = 0; i < module->ir->kernels.count; i++)
        kernel_init(&kernels[i], module, module->ir->kernels.items[i]);
    module->kernels = kernels;
}

static bool check_room(const Module *module, Error *error) {
    const Runtime *runtime = module->runtime;
    uint64_t room = limits_room(&runtime->settings.limits);
    return runtime->module_bytes + module->arena.size <= room ||
           error_set(error, ERROR_MEMORY,
                     "out of memory for kernels: under the host's limit they may take %s in all",
                     size_text(room).text);
}

Module *module_build(Runtime *runtime, FrontEnd *front_end, void *context, Error *error) {
    Module *module = calloc(1, sizeof *module);
    if (!module) {
        error_no_memory(error);
        return NULL;
    }
    module->runtime = runtime;
    ring_add_first(&runtime->modules, &module->link);
    double start = clock_seconds();
    if (!arena_try(&module->arena, build, &(BuildJob){module, front_end, context}, error) ||
        !check_room(module, error)) {
        module_destroy(module);
        return NULL;
    }
    module->built_size = module->arena.size;
    runtime->module_bytes += module->built_size;
    runtime->fresh_bytes += module->built_size;
    profile_compiled(runtime,
                     module->ir->kernels.count == 1 ? module->kernels[0].ir->name : "module", start,
                     clock_seconds() - start);
    return module;
}

typedef struct {
    const SourceUnit *unit;
    const COptions *options;
} CSource;

static const char *copy_string(Arena *arena, const char *string) {
    return arena_string(arena, string, strlen(string));
}

const SourceUnit *module_copy_source(Module *module, const SourceUnit *given) {
    Arena *arena = &module->arena;
    SourceUnit *unit = ARENA_NEW(arena, SourceUnit);
    const char *name = copy_string(arena, given->file.name);
    unit->no_files = given->no_files;
    if (given->file.text) {
        size_t length = given->file.length;
        unit->file = (SourceFile){name, arena_string(arena, given->file.text, length), length};
    } else {
        const char *slash = strrchr(name, '/');
        unit->file = source_read(arena, name, (SourcePlace){0});
        unit->folder =
            slash ? arena_string(arena, name, (size_t)(slash - name) + (slash == name)) : ".";
    }
    LIST_EACH (define, &given->defines)
        LIST_PUSH(
            arena, &unit->defines,
            (SourceDefine){copy_string(arena, define->name), copy_string(arena, define->value)});
    LIST_EACH (folder, &given->include_folders)
        LIST_PUSH(arena, &unit->include_folders, copy_string(arena, *folder));
    return unit;
}

static IrModule *compile_c(Module *module, void *context) {
    const CSource *source = context;
    const SourceUnit *unit = module_copy_source(module, source->unit);
    /* A device's own compiler may follow an #include that ours skipped. */
    if (!source->options->checked && !unit->no_files)
        module->as_written = unit;
    return c_compile(&module->arena, unit, source->options);
}

Module *module_compile(Runtime *runtime, const SourceUnit *unit, const COptions *options,
                       Error *error) {
    return module_build(runtime, compile_c, &(CSource){unit, options}, error);
}

static void drop_programs(Module *module) {
    for (size_t i = 0; module->kernels && i < module->ir->kernels.count; i++)
        kernel_drop_programs(&module->kernels[i]);
}

bool modules_drop_programs(Runtime *runtime, Error *error) {
    if (!runtime_wait(runtime, error))
        return false;
    for (Ring *link = runtime->modules.next; link != &runtime->modules; link = link->next)
        drop_programs(RING_MEMBER(link, Module, link));
    runtime->built_bytes = 0;
    return true;
}

void module_destroy(Module *module) {
    if (!module)
        return;
    if (module->holders) {
        module->holders--;
        return;
    }
    if (streams_keep(module))
        return;
    module->runtime->module_bytes -= module->built_size;
    drop_programs(module);
    while (module->memories) {
        struct ModuleMemory *memory = module->memories;
        module->memories = memory->next;
        for (size_t i = 0; i < module->ir->globals.count; i++)
            buffer_release(memory->variables[i]);
        free(memory);
    }
    ring_remove(&module->link);
    arena_free(&module->arena);
    free(module);
}

static struct ModuleMemory *memory_on(Module *module, Device *device) {
    for (struct ModuleMemory *memory = module->memories; memory; memory = memory->next)
        if (memory->device == device)
            return memory;
    struct ModuleMemory *memory =
        calloc(1, sizeof *memory + module->ir->globals.count * sizeof(Buffer *));
    if (!memory)
        return NULL;
    memory->next = module->memories;
    memory->device = device;
    module->memories = memory;
    return memory;
}

static Buffer *create_variable(const IrGlobal *global, Device *device, Error *error) {
    Array bytes;
    if (!array_create(&bytes, device, DTYPE_U8, &(Shape){1, {(int64_t)global->size}}, error))
        return NULL;
    bool initialised = global->initial ? array_upload(&bytes, global->initial, error)
                                       : array_fill(&bytes, (IrScalar){0}, error);
    if (!initialised)
        array_release(&bytes);
    else
        bytes.buffer->is_exposed = true;
    return bytes.buffer;
}

Buffer *module_variable(Module *module, const IrGlobal *global, Device *device, Error *error) {
    struct ModuleMemory *memory = memory_on(module, device);
    if (!memory) {
        error_no_memory(error);
        return NULL;
    }
    if (!memory->variables[global->id])
        memory->variables[global->id] = create_variable(global, device, error);
    return memory->variables[global->id];
}
