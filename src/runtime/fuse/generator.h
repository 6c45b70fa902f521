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

/* Shared memory or an access's, as a row of elements. */
typedef struct {
    IrObject *object;
    Dtype dtype;
} Elements;

struct Generator {
    IrBuilder *b;
    const Formula *formula;
    const Scheme *scheme;
    Dtype index_dtype;
    Elements elements[MOST_ACCESSES];
    IrInstr *positions[IR_MAX_RANK]; /* the scheme sets these before each access */
    IrInstr *staged[MOST_ACCESSES];  /* and these, for an input that it has loaded itself */

    const uint8_t *steps;
};

bool generator_launch(Formula *formula, const Scheme *scheme, const LaunchConfig *config,
                      Error *error);

/* These give integers of the index type. */
IrInstr *generate_number(Generator *generator, int64_t number);
IrInstr *generate_length(Generator *generator, int axis);
IrInstr *generate_extra(Generator *generator, int position);
/* `op` is THREAD_ID or BLOCK_ID. */
IrInstr *generate_id(Generator *generator, IrOp op, uint32_t axis);
IrInstr *generate_global_id(Generator *generator, uint32_t axis);

/* x * factor + y */
IrInstr *generate_scaled_sum(Generator *generator, IrInstr *x, IrInstr *factor, IrInstr *y);

IrInstr *generate_plus(Generator *generator, IrInstr *x, int64_t number);

/* Sets the positions of the axes from `first` to before `end`, from one that counts through them.
 */
void generate_positions(Generator *generator, int first, int end, IrInstr *flat);
/* Sets those of the first `axes` axes, for a launch that has one thread for each. */
void generate_thread_positions(Generator *generator, int axes);

/* These are at the current positions. */
IrInstr *generate_load(Generator *generator, int access);
void generate_store(Generator *generator, int access, IrInstr *value);
IrInstr *generate_result(Generator *generator, int source);

IrInstr *generate_call(Generator *generator, int call, IrInstr *const *elements);

Elements generate_shared(Generator *generator, Dtype dtype, uint64_t count);
IrInstr *generate_pointer(Generator *generator, Elements elements, IrInstr *index);
IrInstr *generate_get(Generator *generator, Elements elements, IrInstr *index);
void generate_put(Generator *generator, Elements elements, IrInstr *index, IrInstr *value);

/* Begins a branch that is taken if x < y. */
IrInstr *generate_if_less(Generator *generator, IrInstr *x, IrInstr *y);

typedef struct {
    IrInstr *construct, *turn;
    IrVariable *counter;
    int64_t step;
} CountedLoop;

/* Its turn goes from `first` by `step`, while it is below `end`. */
CountedLoop generate_stepped_loop(Generator *generator, IrInstr *first, IrInstr *end, int64_t step);
/* Its turn counts from 0. */
CountedLoop generate_loop(Generator *generator, IrInstr *turns);
void generate_loop_end(Generator *generator, const CountedLoop *loop);

#endif
