/* halve.h: computing 64-bit integers in 32 bits, which doubles the lanes in a vector. */
#ifndef LUAGPU_IR_PASS_HALVE_H
#define LUAGPU_IR_PASS_HALVE_H

#include "ir/pass/pass.h"

/* Gives a pure operation or a GET, done on the low halves of its operands. A GET's variable becomes
 * I32, so halve_finish must follow. */
IrInstr *halve_instr(IrBuilder *b, const IrInstr *instr);
void halve_finish(IrKernel *kernel);

/* Halves the values whose high halves nothing reads. Returns whether there were any. */
bool halve_unread(IrKernel *kernel, Arena *scratch);

#endif
