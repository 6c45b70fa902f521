/* reduce_kernel.h: the kernel for one pass of reduce.c. */
#ifndef LUAGPU_RUNTIME_FUSE_REDUCE_KERNEL_H
#define LUAGPU_RUNTIME_FUSE_REDUCE_KERNEL_H

#include "runtime/fuse/formula.h"
#include "runtime/fuse/reducer.h"

bool reduce_by_kernel(Formula *formula, const PassPlan *plan, Error *error);

#endif
