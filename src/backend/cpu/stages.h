/* stages.h: for each value of a kernel that was specialized to a batch, whether it differs between
 * lanes and how often it must be computed. */
#ifndef LUAGPU_BACKEND_CPU_STAGES_H
#define LUAGPU_BACKEND_CPU_STAGES_H

#include "ir/passes.h"

typedef enum {
    STAGE_ONCE,   /* it follows from constants and the lane */
    STAGE_LAUNCH, /* and from the launch's arguments */
    STAGE_BATCH,
    STAGE_COUNT,
} Stage;

/* The tables are by id, for the instructions that exist when they are made. */
typedef struct {
    bool *varies, *splits; /* see IrDivergence */
    Stage *of;
} Stages;

Stages stages_find(Arena *arena, const IrKernel *kernel);

/* A pattern differs between lanes, but in the same way in every batch. */
static inline bool stages_is_pattern(const Stages *stages, const IrInstr *value) {
    return stages->varies[value->id] && stages->of[value->id] < STAGE_BATCH;
}

#endif
