/* contain.h: where a thread goes when it faults.
 *
 * With no barrier ahead it goes to the kernel's end. Otherwise it skips to the end of its stretch,
 * where the block votes and, if any thread has faulted, returns as one. So nothing runs on the
 * results of a fault, and nobody is left waiting. */
#ifndef LUAGPU_EMIT_CONTAIN_H
#define LUAGPU_EMIT_CONTAIN_H

#include "ir/ir.h"

typedef struct {
    IrVariable *fault;       /* not 0 once the thread has stopped; at first, its site */
    LIST(IrInstr *) catches; /* the BLOCKs that a fault inside them leaves */
} Containment;

/* For a checked kernel whose barriers converge. It is left valid, but not tidy. Barriers that are
 * straight stay so: instead of returning, the block walks on through them and does nothing. */
Containment contain_faults(IrKernel *kernel, bool is_straight);

/* Whether it is a read by which a loop might wait for another thread. */
bool may_poll(const IrInstr *instr);

#endif
