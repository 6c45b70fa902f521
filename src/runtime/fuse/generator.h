/* generator.h: what all fused kernels share: their cache, their launch, and IR for a formula. */
#ifndef LUAGPU_RUNTIME_FUSE_GENERATOR_H
#define LUAGPU_RUNTIME_FUSE_GENERATOR_H

#include "runtime/fuse/formula.h"
#include "runtime/geometry.h"

/* How an access moves from one thread to the next. */
typedef enum { STEP_ANY, STEP_NONE, STEP_ONE } Step;

typedef struct Generator Generator;

/* A kernel's shape around its formula. It has no padding, and is a part of the key, so `build` may
 * depend on nothing else but the formula's terms, types and rank. */
typedef struct {
    void (*build)(Generator *generator);
    const char *name;
    int lane_axis; /* the one along which neighbouring threads lie */
    int details[7];
} Scheme;

struct Generator {
    IrBuilder *b;
    const Formula *formula;
    const Scheme *scheme;
    Dtype index_dtype;
    IrInstr *positions[IR_MAX_RANK]; /* the scheme sets these before each access */
    IrInstr *staged[MOST_ACCESSES];  /* and these, for an input that it has loaded itself */

    const uint8_t *steps;
    IrObject *objects[MOST_ACCESSES];
};

/* `extra` is one more integer for the kernel, no larger than the formula's size. */
bool generator_launch(Formula *formula, const Scheme *scheme, const LaunchConfig *config,
                      int64_t extra, Error *error);

/* These give integers of the index type. */
IrInstr *generate_number(Generator *generator, int64_t number);
IrInstr *generate_length(Generator *generator, int axis);
IrInstr *generate_extra(Generator *generator);
/* `op` is THREAD_ID or BLOCK_ID. */
IrInstr *generate_id(Generator *generator, IrOp op, uint32_t axis);
IrInstr *generate_global_id(Generator *generator, uint32_t axis);

/* x * factor + y */
IrInstr *generate_scaled_sum(Generator *generator, IrInstr *x, IrInstr *factor, IrInstr *y);

/* Sets the positions of the first `axes` axes, from one that counts through them all. */
void generate_positions(Generator *generator, int axes, IrInstr *flat);

IrInstr *generate_load(Generator *generator, int access);
void generate_store(Generator *generator, int access, IrInstr *value);

/* Each of these two may be used only once in a kernel. */
IrInstr *generate_result(Generator *generator);
IrInstr *generate_call(Generator *generator, int call, IrInstr *const *elements);

IrObject *generate_shared(Generator *generator, Dtype dtype, uint64_t count);
IrInstr *generate_pointer(Generator *generator, IrObject *object, IrInstr *index);

typedef struct {
    IrInstr *construct, *turn; /* which counts from 0 */
    IrVariable *counter;
} CountedLoop;

CountedLoop generate_loop(Generator *generator, IrInstr *turns);
void generate_loop_end(Generator *generator, const CountedLoop *loop);

#endif
