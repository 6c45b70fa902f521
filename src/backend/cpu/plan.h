/* plan.h: a specialized kernel as a flat list of steps over registers, with masks for the control
 * flow that differs between lanes. It assumes nothing about what will run it.
 *
 * Masks form a stack. A construct that may split its lanes pushes one, and a lane that leaves it
 * early is cleared from the masks that it jumps over. A step runs only while some lane is on, and
 * a step with no effect may also run for lanes that are off. */
#ifndef LUAGPU_BACKEND_CPU_PLAN_H
#define LUAGPU_BACKEND_CPU_PLAN_H

#include "backend/cpu/batch.h"
#include "backend/cpu/stages.h"

typedef struct {
    uint32_t id; /* its position in plan->registers */
    IrType type; /* IR_VOID for the facts that a SURVEY finds */
    bool varies;
    Stage stage;
    const IrInstr *leaf; /* what it holds from the start, or NULL */

    /* Set by plan_assign_slots. Varying registers of one type's size share slots. */
    uint32_t first, last; /* the steps between which it is live */
    uint32_t slot;
    bool is_used;
} Register;

typedef LIST(Register *) Registers;

typedef enum {
    STEP_LABEL,   /* does nothing. It starts the life of its result, if it has one, and its `instr`
                     may be the LOOP that starts there, or a BARRIER or WARP_SYNC that the lanes pass
                     in step. */
    STEP_COMPUTE, /* the pure operation `instr` */
    STEP_COPY,
    STEP_BLEND,  /* a copy to the lanes that are on */
    STEP_SURVEY, /* examines a pattern */
    STEP_ACCESS, /* `instr`, with the args below */
    STEP_EFFECT, /* `instr`: any other effect. All that a warp exchanges is varying. */
    STEP_YIELD,  /* lets other threads run */

    STEP_JUMP,
    STEP_BRANCH, /* jumps unless its uniform condition differs from `inverted` */
    STEP_SPLIT,  /* pushes the lanes whose condition differs from `inverted`; with none, it jumps,
                    and pushes only when it has an OTHERWISE */
    STEP_OTHERWISE, /* changes to the SPLIT's other lanes; with none, it jumps */
    STEP_ENTER,     /* pushes the same lanes */
    STEP_EXIT,      /* clears the lanes from `levels` masks below the top, and jumps */
    STEP_REPEAT,    /* jumps back. It may first pack the lanes that are on closer together, in its
                       args and in `levels` masks below the top. */
    STEP_LEAVE,     /* undoes that and pops. With a target, it goes there if no lane is left. */
    STEP_END,
} StepKind;

/* An access's index is the sum of a uniform part and a varying part, either of which may be NULL.
 * ACCESS_FACTS is there when the varying part is a pattern. */
enum { ACCESS_UNIFORM, ACCESS_VARYING, ACCESS_FACTS, ACCESS_OPERANDS };

typedef struct Step {
    StepKind kind;
    const IrInstr *instr;
    Register *result;
    Registers args;
    const IrInstr *uniform_part; /* of an access's index */
    struct Step *target;         /* a LABEL */
    struct Step *repeat;         /* for the LEAVE of a loop */
    uint32_t levels;
    bool inverted, has_otherwise;
    bool holds_sync, holds_exchange; /* of a jump back: the warps' operations in its loop */
    uint32_t position;               /* in its stage */
} Step;

typedef LIST(Step *) Steps;

typedef enum { SLOT_SCALAR, SLOT_FACTS, SLOT_BITS, SLOT_32, SLOT_64, SLOT_KIND_COUNT } SlotKind;

typedef struct {
    const IrKernel *kernel;
    Steps stages[STAGE_COUNT]; /* each ends in an END */
    Registers registers;
    bool takes_turns;
    bool uses_warps;
    uint32_t mask_depth;
    uint32_t slot_counts[SLOT_KIND_COUNT];
} Plan;

/* With `takes_turns`, a batch is one thread, and it gives way at barriers and in loops. */
Plan *plan_create(Arena *arena, const IrKernel *specialized, bool takes_turns);

/* The last part of plan_create. It also gives each REPEAT its args. */
void plan_assign_slots(Arena *arena, Plan *plan);

SlotKind slot_kind(const Register *reg);

#endif
