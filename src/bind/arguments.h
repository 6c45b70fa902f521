/* arguments.h: from a launch's Lua arguments to a kernel's scalars and bindings. */
#ifndef LUAGPU_BIND_ARGUMENTS_H
#define LUAGPU_BIND_ARGUMENTS_H

#include "bind/handles.h"
#include "runtime/kernel.h"

typedef struct {
    const Array *array;
    const IrParameter *parameter;
} ArrayArgument;

/* Large, so it is never cleared or copied: only the slots that a kernel has are filled. */
typedef struct {
    const Kernel *kernel;
    Device *device; /* the arrays', or NULL when there are none */
    int array_count;
    ArrayArgument arrays[IR_MAX_BINDINGS];
    Binding bindings[IR_MAX_BINDINGS];
    IrScalar scalars[IR_MAX_SCALARS];
} Arguments;

/* Reads `count` values from `first` on. It may push, to keep arrays from the collector. */
void arguments_read(lua_State *L, int first, int count, const Kernel *kernel, Arguments *arguments);

/* See prepare_arrays. */
void arguments_prepare(lua_State *L, Arguments *arguments);

/* Fails if an array has been freed since it was read. */
bool arguments_are_live(const Arguments *arguments, Error *error);

/* One thread for each element of the arrays, if that is the only thing the call could mean. */
bool arguments_imply_shape(const Arguments *arguments, LaunchConfig *config, Error *error);

#endif
