/* passes.h: the transformations and analyses that all devices share. Each runs inside arena_try
 * on the kernel's arena. */
#ifndef LUAGPU_IR_PASSES_H
#define LUAGPU_IR_PASSES_H

#include "ir/ir.h"

/* Takes a kernel from a front end to the form that back ends accept: no labels or pointers,
 * accesses to known objects, and, when kernel->checked, a CHECK for each fault other than an
 * access out of bounds or a divided barrier. Without `checked` it drops all CHECKs. */
void ir_optimize(IrKernel *kernel);

/* Folds, merges, hoists and drops what it can. Afterwards every variable has one GET, which
 * stands at the start of a loop or just after a construct, and a SET on each way into that place.
 * A back end calls it again after changing its clone. */
void ir_tidy(IrKernel *kernel);

/* `scratch` is freed when the pass ends. It returns whether it changed something that matters. */
typedef bool IrPass(IrKernel *kernel, Arena *scratch);

bool ir_run_pass(IrKernel *kernel, IrPass *pass);

/* What differs between the threads of a block that run an instruction together. Threads that
 * have returned do not count. */
typedef struct {
    /* By instr->id. For a value: it may differ. For an IF, BLOCK or LOOP: the threads that enter
     * together may take different ways through it, or leave it by different ones. */
    bool *varies;
    /* For a construct: the threads that come out just after it may have taken different ways. */
    bool *splits;
} IrDivergence;

/* For a tidy kernel. leaf_varies(leaf, context) says which leaves differ; when it is NULL,
 * THREAD_ID does. The table is in `arena`, and covers the instructions that exist now. */
IrDivergence ir_find_divergence(Arena *arena, const IrKernel *kernel,
                                bool (*leaf_varies)(const IrInstr *leaf, const void *context),
                                const void *context);

/* For a tidy kernel: by the id of each loop in which a thread may spin until another changes
 * memory, the access that it repeats. NULL when there is no such loop. */
const IrInstr *const *ir_find_waiting_loops(Arena *arena, const IrKernel *kernel);

/* For a device on which nothing changes shared memory while a thread spins: makes it a fault for
 * those loops to poll it for very long. The kernel stays tidy. False if there are none. */
IrPass ir_limit_waits;

/* Rewrites a tidy kernel so that each BARRIER and VOTE is reached by all of a block's threads or
 * by none, and leaves it tidy. A thread that has returned, or has nothing left to do but return,
 * counts as arrived. When kernel->checked, a barrier that only some of the others reach is an
 * IR_FAULT_BARRIER. With `returned_threads_arrive` the device sees to the first rule itself, and
 * RETURNs may stay. Returns false when the kernel already kept these rules. */
bool ir_converge_barriers(IrKernel *kernel, bool returned_threads_arrive);

/* Does the same, and also leaves no barrier under any condition: each stands in the kernel's body,
 * or in loops whose one exit is at their end and is taken when a VOTE gives 0. */
void ir_straighten_barriers(IrKernel *kernel);

#endif
