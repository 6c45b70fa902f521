/* pass.h: one pass of fuse/reduce.c by loops, in which each lane does what a thread would. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_PASS_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_PASS_H

#include "runtime/fuse/loops/exact.h"
#include "runtime/fuse/loops/recipe.h"

typedef struct {
    PassPlan plan;
    Recipe recipe;
    Exact exact;
    bool is_exact;
    const FloatLoops *floats; /* for a sum of them */
    MapLoop *join;
    int64_t size;          /* of a state */
    int64_t width, strips; /* columns are taken in strips, and each row is one */
} LoopPass;

/* The formula is as the kernel would have it, and stays so if this gives false. */
bool loop_pass_prepare(LoopPass *pass, Formula *formula, const PassPlan *plan);
bool loop_pass_run(const LoopPass *pass, Error *error);

#endif
