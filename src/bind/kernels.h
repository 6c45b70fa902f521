/* kernels.h: the class of kernels, and launching them. */
#ifndef LUAGPU_BIND_KERNELS_H
#define LUAGPU_BIND_KERNELS_H

#include "bind/state.h"
#include "runtime/kernel.h"

/* By Language, and ending with NULL. */
extern const char *const language_names[];

void kernels_open(lua_State *L);

/* A userdata of CLASS_MODULE, which the module's kernels keep alive. */
typedef struct {
    Module *module;
    /* Another finaliser can revive a kernel while the owner's is still due, and that one may then
     * run in the middle of a call. So it spares, for one more cycle, a module that was used. */
    bool was_used;
} ModuleOwner;

/* `owner` is a stack index. */
void push_kernel(lua_State *L, int owner, Kernel *kernel);

/* Raises if the owner has been finalised, which only another finaliser can see. */
Module *owned_module(lua_State *L, ModuleOwner *owner);

#endif
