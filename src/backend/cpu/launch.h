/* launch.h: programs that several queues may run at once. The functions are as in Backend. */
#ifndef LUAGPU_BACKEND_CPU_LAUNCH_H
#define LUAGPU_BACKEND_CPU_LAUNCH_H

#include "backend/cpu/interpreter/machine.h"

Program *cpu_create_program(const IrKernel *kernel, const Isa *isa, Error *error);
void cpu_destroy_program(Program *program);
bool cpu_prepare(Program *program, const Launch *launch, Error *error);
bool cpu_launch(Queue *queue, Program *program, const Launch *launch, Error *error);

#endif
