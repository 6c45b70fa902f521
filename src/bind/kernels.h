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

/* It owns nothing yet, and has one user value. */
ModuleOwner *push_module_owner(lua_State *L);

/* NULL if the owner has been finalised, which only another finaliser can see. */
static inline Module *use_module(ModuleOwner *owner) {
    owner->was_used = true;
    return owner->module;
}

/* `owner` is a stack index. */
void push_kernel(lua_State *L, int owner, Kernel *kernel);

/* The C kernel at index 1. */
Kernel *check_kernel(lua_State *L);

/* As use_module, but raises in place of giving NULL. */
Module *owned_module(lua_State *L, ModuleOwner *owner);

/* What kernels of any language share. `config` starts zeroed. */
void read_config(lua_State *L, int index, LaunchConfig *config);
SourceTarget check_target(lua_State *L, int index);
void push_source(lua_State *L, Kernel *kernel, SourceTarget target);

#endif
