/* pass.h: the steps that pipeline.c strings together. Each may use `scratch`, which is freed when
 * it ends, and returns whether it did something that makes another round worthwhile. */
#ifndef LUAGPU_IR_PASS_PASS_H
#define LUAGPU_IR_PASS_PASS_H

#include "base/table.h"
#include "ir/build.h"

/* Turns labels and GOTOs into BLOCKs, LOOPs and BREAKs. */
bool pass_structure(IrKernel *kernel, Arena *scratch);

/* Turns private objects that are only accessed at fixed offsets into variables. */
bool pass_promote(IrKernel *kernel, Arena *scratch);

/* Turns each access through a pointer into accesses to known objects, and removes pointers. */
bool pass_resolve_pointers(IrKernel *kernel, Arena *scratch);

/* Removes each WARP_MASK, and checks those that may name threads in the other arm of an IF. */
bool pass_check_masks(IrKernel *kernel, Arena *scratch);

/* Replaces each GET by the value that was set, keeping variables only where paths merge. On the
 * way it folds, merges equal values and drops unreachable code. */
bool pass_forward(IrKernel *kernel, Arena *scratch);

/* Gives control flow its simplest shape, and turns small IFs into SELECTs. */
bool pass_branches(IrKernel *kernel, Arena *scratch);

/* Uses what is known of integers' ranges to decide tests, prove accesses and narrow to 32 bits. */
bool pass_narrow(IrKernel *kernel, Arena *scratch);

/* Moves pure operations out of the loops that do not change them. */
bool pass_hoist(IrKernel *kernel, Arena *scratch);

/* Drops what has no effect. */
bool pass_sweep(IrKernel *kernel, Arena *scratch);

#endif
