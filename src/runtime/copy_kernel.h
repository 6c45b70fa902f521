/* copy_kernel.h: the kernel that does every strided or converting copy, on any device. */
#ifndef LUAGPU_RUNTIME_COPY_KERNEL_H
#define LUAGPU_RUNTIME_COPY_KERNEL_H

#include "runtime/array.h"

/* The arrays have one device and one shape, are not empty, and do not overlap. */
bool copy_kernel_run(const Array *to, const Array *from, Error *error);

#endif
