/* modules.h: gpu.kernel, gpu.module and gpu.loadfile, which compile source. */
#ifndef LUAGPU_BIND_MODULES_H
#define LUAGPU_BIND_MODULES_H

#include "bind/state.h"
#include "runtime/module.h"

void modules_open(lua_State *L);

/* Makes an empty handle an array over a module's variable. */
void variable_show(lua_State *L, Array *array, Module *module, const IrGlobal *global,
                   Device *device);

#endif
