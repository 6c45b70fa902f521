/* kernels.h: the class of kernels, and launching them. */
#ifndef LUAGPU_BIND_KERNELS_H
#define LUAGPU_BIND_KERNELS_H

#include "bind/state.h"
#include "runtime/kernel.h"

/* By Language, and ending with NULL. */
extern const char *const language_names[];

void kernels_open(lua_State *L);

/* `owner` is the index of a userdata of CLASS_MODULE, which holds a Module pointer. */
void push_kernel(lua_State *L, int owner, Kernel *kernel);

/* Raises if the owner has been finalised, which only another finaliser can see. */
Module *owned_module(lua_State *L, Module *const *owner);

#endif
