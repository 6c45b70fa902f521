#include "backend/cpu/launch.h"

#include "backend/cpu/program.h"
#include "backend/cpu/queue.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_IDLE_COPIES = 8 };

/* A compiled program holds the frames that run it, so each launch under way has its own copy. */
typedef struct {
    const IrKernel *kernel;
    const Isa *isa;
    Program *_Atomic idle[MOST_IDLE_COPIES];
} Copies;

Program *cpu_create_program(const IrKernel *kernel, const Isa *isa, Error *error) {
    Copies *copies = malloc(sizeof *copies);
    if (copies)
        *copies = (Copies){.kernel = kernel, .isa = isa};
    else
        error_no_memory(error);
    return (Program *)copies;
}

void cpu_destroy_program(Program *program) {
    Copies *copies = (Copies *)program;
    for (size_t i = 0; i < MOST_IDLE_COPIES; i++)
        if (copies->idle[i])
            cpu_program_destroy(copies->idle[i]);
    free(copies);
}

static Program *take_copy(Copies *copies, Error *error) {
    for (size_t i = 0; i < MOST_IDLE_COPIES; i++) {
        Program *copy = atomic_exchange(&copies->idle[i], NULL);
        if (copy)
            return copy;
    }
    return cpu_program_create(copies->kernel, copies->isa, error);
}

static void put_back(Copies *copies, Program *copy) {
    for (size_t i = 0; i < MOST_IDLE_COPIES; i++)
        if (atomic_compare_exchange_strong(&copies->idle[i], &(Program *){NULL}, copy))
            return;
    cpu_program_destroy(copy);
}

static bool with_copy(Program *program, bool (*action)(Program *, const Launch *, Error *),
                      const Launch *launch, Error *error) {
    Program *copy = take_copy((Copies *)program, error);
    if (!copy)
        return false;
    bool succeeded = action(copy, launch, error);
    put_back((Copies *)program, copy);
    return succeeded;
}

bool cpu_prepare(Program *program, const Launch *launch, Error *error) {
    return with_copy(program, cpu_program_prepare, launch, error);
}

typedef struct {
    Task task;
    Program *program;
    Launch launch;
    Binding bindings[]; /* then the scalars and the cache's folder */
} LaunchTask;

static bool run_launch(Task *task, Interruption interruption, Error *error) {
    LaunchTask *own = (LaunchTask *)task;
    own->launch.interruption = interruption;
    return with_copy(own->program, cpu_program_launch, &own->launch, error);
}

static const void *append(char **end, const void *bytes, size_t size) {
    char *start = *end;
    *end += size;
    return size ? memcpy(start, bytes, size) : bytes;
}

static Task *create_task(Program *program, const Launch *launch) {
    const IrSignature *signature = &((Copies *)program)->kernel->signature;
    size_t bindings = signature->binding_count * sizeof(Binding);
    size_t scalars = signature->scalar_count * sizeof(IrScalar);
    size_t folder = launch->cache_folder ? strlen(launch->cache_folder) + 1 : 0;
    LaunchTask *own = malloc(sizeof *own + bindings + scalars + folder);
    if (!own)
        return NULL;
    *own = (LaunchTask){{.run = run_launch}, program, *launch};
    char *end = (char *)own->bindings;
    own->launch.bindings = append(&end, launch->bindings, bindings);
    own->launch.scalars = append(&end, launch->scalars, scalars);
    own->launch.cache_folder = append(&end, launch->cache_folder, folder);
    return &own->task;
}

bool cpu_launch(Queue *queue, Program *program, const Launch *launch, Error *error) {
    return queue == &cpu_main_queue ? with_copy(program, cpu_program_launch, launch, error)
                                    : cpu_submit(queue, create_task(program, launch), error);
}
