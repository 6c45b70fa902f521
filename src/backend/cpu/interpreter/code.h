/* code.h: a plan linked to one instruction set's handlers, and the frames that run it. */
#ifndef LUAGPU_BACKEND_CPU_INTERPRETER_CODE_H
#define LUAGPU_BACKEND_CPU_INTERPRETER_CODE_H

#include "backend/cpu/interpreter/machine.h"
#include "backend/cpu/plan.h"
#include "backend/report.h"

typedef struct {
    uint32_t offset;
    const IrInstr *instr;
} Placed;

/* This many bytes on either side of a shared or private object may be read. */
enum { FRAME_MARGIN = 8192 };

/* Offsets are from the start of a frame. */
typedef struct {
    const IrKernel *kernel;
    const Plan *plan;
    const Isa *isa;
    BatchShape shape;
    uint32_t lanes; /* rounded up to whole groups */
    const Op *stages[STAGE_COUNT];
    size_t op_count;            /* of STAGE_BATCH */
    size_t *op_at;              /* by the position of one of its steps */
    uint32_t *register_offsets; /* by id */

    LIST(Placed) constants, arguments; /* leaves that are set once, and for each launch */
    LIST(Placed) windows;              /* each with an access that it serves */
    uint32_t masks, swaps;
    uint32_t histories;     /* 16 bytes for each op, in which native code follows its addresses */
    size_t margin;          /* FRAME_MARGIN, or 0 when no object needs it */
    size_t *object_offsets; /* by id: a private one's in the frame, a shared one's in the block's */
    size_t frame_size, shared_size;
} Code;

Code *code_link(Arena *arena, const Plan *plan, const BatchShape *shape, const Isa *isa);

/* The bytes of shared memory that a block of the launch needs. */
size_t code_shared_size(const Code *code, const Launch *launch);

/* NULL when there is no memory. Release it with free. `extra` bytes follow code->frame_size. */
Frame *frame_create(const Code *code, size_t extra);

/* Readies a frame for any number of a launch's batches. */
void frame_begin_launch(Frame *frame, const Code *code, const Launch *launch, char *shared);

/* Readies it for the batch whose first thread is at `origin` in the grid of all threads. */
void frame_begin_batch(Frame *frame, const Code *code, const Launch *launch,
                       const uint64_t origin[3]);

/* Runs until frame->state says why not. */
static inline void frame_run(Frame *frame, const Op *op) {
    while (op)
        op = op->run(op, frame);
}

/* The error for a frame that faulted. Returns false. */
bool frame_report(const Frame *frame, const Code *code, Error *error);

#endif
