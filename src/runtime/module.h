/* module.h: compiled source: its kernels, and its variables on each device. */
#ifndef LUAGPU_RUNTIME_MODULE_H
#define LUAGPU_RUNTIME_MODULE_H

#include "front/c/compile.h"
#include "runtime/array.h"

typedef struct Kernel Kernel;

struct Module {
    Runtime *runtime;
    Ring link; /* in runtime->modules */
    Arena arena;
    const IrModule *ir;
    /* Set when a device whose own language this is should build it as it was written. */
    const SourceUnit *as_written;
    /* Set when only such a device can: why our compiler did not. The kernels' IR is then empty. */
    const char *refusal;
    Kernel *kernels; /* one for each of ir->kernels */
    struct ModuleMemory *memories;
    bool variables_shown; /* an array has been made over one of them */
    size_t holders;       /* besides its maker */
    size_t built_size;    /* its part of runtime->module_bytes */
};

/* Makes a module's IR in module->arena. It runs inside arena_try. */
typedef IrModule *FrontEnd(Module *module, void *context);

Module *module_build(Runtime *runtime, FrontEnd *front_end, void *context, Error *error);

/* Copies what it needs of `unit`. When unit->file.text is NULL, it reads the file of that name. */
Module *module_compile(Runtime *runtime, const SourceUnit *unit, const COptions *options,
                       Error *error);

/* For a FrontEnd: the same copy, in module->arena. */
const SourceUnit *module_copy_source(Module *module, const SourceUnit *given);

/* Drops one hold; the last frees it. Accepts NULL. Queued launches finish, and arrays over its
 * variables stay valid. */
void module_destroy(Module *module);

/* The memory of one of its variables, initialised on first use. The module keeps the reference. */
Buffer *module_variable(Module *module, const IrGlobal *global, Device *device, Error *error);

/* Waits for all work, and frees what devices have built for kernels. Launches build it again. */
bool modules_drop_programs(Runtime *runtime, Error *error);

#endif
