/* origins.h: which threads of a block each value tells apart, judged only by what it is computed
 * from. Unlike divergence it ignores control flow, and tells a warp's number from a lane's. */
#ifndef LUAGPU_IR_STEP_ORIGINS_H
#define LUAGPU_IR_STEP_ORIGINS_H

#include "ir/ir.h"

typedef enum { SPREAD_NONE, SPREAD_WARPS, SPREAD_LANES } Spread;

typedef struct {
    Spread spread;
    bool is_data; /* the differences come from memory */
} Origin;

typedef struct {
    Origin origin;
    const IrInstr *first_set, *last_set;
} VariableOrigin;

typedef struct {
    Origin *values;            /* by id */
    VariableOrigin *variables; /* by id */
} Origins;

/* For a tidy kernel. */
Origins origins_find(Arena *arena, const IrKernel *kernel);
Origin origin_of(const Origins *origins, const IrInstr *value);

#endif
