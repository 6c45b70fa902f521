/* kernel.h: one compiled kernel, its program on each device, and launching it. */
#ifndef LUAGPU_RUNTIME_KERNEL_H
#define LUAGPU_RUNTIME_KERNEL_H

#include "runtime/geometry.h"
#include "runtime/module.h"

typedef enum { TARGET_CUDA, TARGET_OPENCL, TARGET_IR, TARGET_COUNT } SourceTarget;

typedef enum { BINDING_UNUSED, BINDING_READ, BINDING_WRITTEN } BindingAccess;

/* Lives in its module. */
struct Kernel {
    Module *module;
    const IrKernel *ir;
    uint8_t *alignments;     /* by binding: what its offset in bytes must be a multiple of */
    BindingAccess *accesses; /* by binding, to the device's memory */
    LIST(const IrObject *) variables; /* the module's variables that it uses */
    LIST(uint32_t) shared_bindings;   /* those that size shared memory at launch */
    bool reads_grid[3];
    struct KernelProgram *programs;
    const char *sources[TARGET_COUNT];
};

/* For module.c. The first runs inside arena_try on the module's arena. */
void kernel_init(Kernel *kernel, Module *module, const IrKernel *ir);
void kernel_drop_programs(Kernel *kernel);

/* Whether the back end has a compiler for the language itself. */
bool is_own_language(const Backend *backend, Language language);

/* Where a kernel that is given no array runs. */
Device *config_device(const LaunchConfig *config, Runtime *runtime, Error *error);

/* The caller fills the scalars and the parameters' bindings, and this fills the other bindings. */
bool kernel_launch(Kernel *kernel, Device *device, const LaunchConfig *config,
                   const IrScalar *scalars, Binding *bindings, Error *error);

/* As a launch whose config is_ahead, for when there are no arguments. */
bool kernel_prepare(Kernel *kernel, Device *device, LaunchConfig config, Error *error);

/* The text lasts as long as the module. */
const char *kernel_source(Kernel *kernel, SourceTarget target, Error *error);

#endif
