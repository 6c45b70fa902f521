/* vector_math.h: the functions that give the IR's library operations their bits on the CPU. */
#ifndef LUAGPU_BACKEND_CPU_VECTOR_MATH_H
#define LUAGPU_BACKEND_CPU_VECTOR_MATH_H

#include "ir/ops.h"

/* The C library's version, for one element. It has the last word where the vector function is
 * missing, or gives an infinity. */
double library_exact(IrOp op, IrType type, double x, double y);

/* The version for a whole vector of the instruction set in use, or NULL. */
void *cpu_vector_function(IrOp op, IrType type);

#endif
