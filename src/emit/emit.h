/* emit.h: prints a kernel as CUDA C or OpenCL C. It needs no device. */
#ifndef LUAGPU_EMIT_EMIT_H
#define LUAGPU_EMIT_EMIT_H

#include "ir/ir.h"

/* The text for a plain launch of an optimized kernel, in `arena`. Call it inside arena_try. */
const char *emit_source(Arena *arena, const IrKernel *kernel, Language language);

/* What a device's compiler takes. */
typedef struct {
    Language language;
    uint64_t max_argument_bytes;
    bool has_double;
    bool has_wide_atomics;        /* on 64 bits: add, exchange and compare-exchange */
    bool has_all_wide_atomics;    /* and the rest that the language has */
    bool runs_threads_in_turn;    /* each as far as its next barrier */
    bool needs_straight_barriers; /* see ir_straighten_barriers */
    /* Ids and sizes must be read at the kernel's start. It takes a compiler based on clang. */
    bool needs_positions_first;
} EmitTarget;

/* The kinds of launch that need text of their own. */
enum {
    EMIT_CLIPPED = 1 << 0,     /* threads past the extent along x do nothing */
    EMIT_SPLIT = 1 << 1,       /* each run covers part of the grid's y and z */
    EMIT_ANY_BLOCK = 1 << 2,   /* registers are rationed so that the largest block fits */
    EMIT_ALL_CLIPPED = 1 << 3, /* with EMIT_CLIPPED: along y and z too */
    EMIT_ALIGNED = 1 << 4,     /* in CUDA, each array of records starts at EMIT_ALIGNMENT */
    EMIT_VARIANT_COUNT = 1 << 5,
};

enum { EMIT_ALIGNMENT = 16 };

/* Whether `instr` touches a field of a struct or vector in an array argument. Given alignment, a
 * compiler moves several such fields at once. */
static inline bool emit_touches_record(const IrInstr *instr) {
    return ir_op_has(instr->op, IR_ACCESS) && instr->access.scale > 1 &&
           instr->access.object->space == IR_SPACE_GLOBAL;
}

typedef enum {
    ARGUMENT_SCALAR,        /* index: its slot */
    ARGUMENT_ARRAY,         /* index: its binding. An address in CUDA, a whole buffer in OpenCL. */
    ARGUMENT_OFFSET,        /* index: its binding */
    ARGUMENT_SIZE,          /* index: its binding */
    ARGUMENT_SHARED_OFFSET, /* index: its binding. Where it lies in the dynamic shared memory. */
    ARGUMENT_SHARED,        /* all the dynamic shared memory, as one __local pointer */
    ARGUMENT_LOCAL,         /* index: its binding. A __local pointer of its own. */
    ARGUMENT_EXTENT,        /* index: the axis */
    ARGUMENT_GRID,          /* index: the axis. The size of the whole grid. */
    ARGUMENT_FIRST_BLOCK,   /* index: the axis. Where this run starts in the whole grid. */
    ARGUMENT_RANK,
    ARGUMENT_REPORT, /* an EmitReport */
    ARGUMENT_OUTPUT, /* EMIT_OUTPUT_WORDS + 1 words */
    ARGUMENT_TICKET, /* the number by which the host knows this text in reports */
    ARGUMENT_SPILL,  /* a word for each spilled argument, in order */
} EmitArgumentKind;

typedef struct {
    EmitArgumentKind kind;
    uint32_t index, size;
    bool spilled; /* it did not fit among the parameters */
} EmitArgument;

/* What kernels tell the host, in device memory that starts as zeros. */
typedef struct {
    uint32_t claimed;      /* the first fault has been recorded below */
    uint32_t stopped;      /* the ticket of the latest fault, which ends its polling loops */
    uint32_t output_words; /* asked for so far; more than EMIT_OUTPUT_WORDS once some are lost */
    uint32_t ticket, site;
    uint32_t thread[3], block[3];
    uint32_t padding;
    uint64_t index, size;
} EmitReport;

/* Output is in 64-bit words. A PRINT adds ticket << 32 | site, then the bits of each argument. The
 * first one that does not fit adds a 0. */
enum { EMIT_OUTPUT_WORDS = 2 << 20 };

typedef struct {
    const char *text, *entry;
    const IrKernel *kernel; /* the copy that was printed */
    LIST(EmitArgument) arguments;
    LIST(const IrInstr *) sites; /* what faults and output name, from 1 */
    uint64_t reserved_shared;    /* bytes at the start of dynamic shared memory, for fixed arrays */
} EmitResult;

/* Whether a checked kernel's text tests for a fault at `instr`. */
bool emit_may_fault(const IrInstr *instr);

/* As emit_source, for any device and variant. `kernel` must outlive the result. `facts` is NULL, or
 * says of each instruction in a walk of the kernel that it cannot fault or, if it is an ADD, SUB or
 * MUL, that it cannot overflow as signed. */
EmitResult emit_kernel(Arena *arena, const IrKernel *kernel, const EmitTarget *target,
                       unsigned variant, const bool *facts);

#endif
