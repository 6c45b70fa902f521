/* program.h: a kernel on the CPU, compiled for each shape of batch that its launches need. */
#ifndef LUAGPU_BACKEND_CPU_PROGRAM_H
#define LUAGPU_BACKEND_CPU_PROGRAM_H

#include "backend/cpu/interpreter/machine.h"

Program *cpu_program_create(const IrKernel *kernel, const Isa *isa, Error *error);
void cpu_program_destroy(Program *program);
bool cpu_program_prepare(Program *program, const Launch *launch, Error *error);
bool cpu_program_launch(Program *program, const Launch *launch, Error *error);

#endif
