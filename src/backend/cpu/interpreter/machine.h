/* machine.h: the state of a running batch, and the operations that change it.
 *
 * One dispatch runs one operation over the lanes from the first that is on to the last, in groups
 * of GROUP. Operands are byte offsets from the start of the Frame, behind which the masks, the
 * registers and the batch's shared and private memory all lie. */
#ifndef LUAGPU_BACKEND_CPU_INTERPRETER_MACHINE_H
#define LUAGPU_BACKEND_CPU_INTERPRETER_MACHINE_H

#include "backend/cpu/batch.h"
#include "backend/cpu/vector_math.h"

#include <stdatomic.h>

enum { GROUP = 16, WHOLE_GROUP = (1 << GROUP) - 1, WORD_LANES = 64, CACHE_LINE = 64 };

/* A varying BOOL, and the heart of a mask. */
typedef union {
    uint64_t words[MAX_LANES / WORD_LANES];
    uint32_t warps[MAX_LANES / IR_WARP_SIZE];
    uint16_t groups[MAX_LANES / GROUP];
} Bits;

typedef struct {
    Bits on;             /* undefined outside the words that `first` and `end` touch */
    uint32_t first, end; /* lanes, in whole groups */
    uint32_t count;
    uint32_t swaps_before; /* a loop's: the frame's swap_count when it began */
    uint32_t waste;        /* a loop's: the idle groups that it ran since it last packed */
} Mask;

/* How a launch's accesses of one kind see one object. */
typedef struct {
    char *base;     /* the element at index 0 */
    uint64_t limit; /* an index, zero-extended, is in bounds when it is below this */
    uint64_t count; /* the elements from `base` to the object's end */
    uint64_t object_size;
    uint32_t scale;
} Window;

typedef struct {
    int64_t first, low, high;
    int64_t stride; /* from each lane to the next within every group, or IRREGULAR */
    bool is_even;   /* and from each group to the next too */
    uint32_t piece; /* of an irregular one: so many lanes at a time have `piece_stride`; or 0 */
    int64_t piece_stride;
} PatternFacts;

static const int64_t IRREGULAR = INT64_MIN;

typedef struct {
    uint16_t low, high;
} Swap;

typedef struct Op Op;
typedef struct BlockTrace BlockTrace;

typedef struct {
    const Op *op;
    uint32_t lane;
    uint64_t index, length; /* zero-extended; only a CHECK of a subscript has a length */
} FrameFault;

typedef enum { FRAME_FINISHED, FRAME_FAULTED, FRAME_YIELDED, FRAME_AT_MEETING } FrameState;

typedef struct {
    Mask *mask;          /* the top of the stack */
    uint32_t first, end; /* as in that mask */
    uint32_t lanes;      /* in a batch, rounded up to whole groups */
    uint32_t swap_count;
    Swap *swaps; /* room for MAX_SWAPS_PER_LANE * lanes */
    const IrKernel *kernel;
    const atomic_bool *halt; /* once it is set, the batch is abandoned at its next jump */
    bool is_alone;           /* no other thread works on this launch */
    bool streams;            /* the launch's arrays are too large for the caches */

    BlockTrace *trace; /* the sanitizer's, or NULL */
    /* Unless NULL, it is held for each atomic step on global memory, whose lanes need no more. */
    atomic_bool *atomics_lock;

    /* The leaves that change. */
    uint32_t thread_id[3], block_id[3], grid_dim[3], rank;

    /* Why it stopped. */
    FrameState state;
    const Op *stopped_at;
    uint64_t fault_batch;
    FrameFault fault;

    const uint64_t zero; /* stands for a missing uniform operand */
} Frame;

enum { MAX_SWAPS_PER_LANE = 2 };

/* Returns the operation to run next, or NULL to stop. */
typedef const Op *Handler(const Op *op, Frame *frame);

/* An operand whose form is known only at run time. */
typedef struct {
    uint32_t offset;
    IrType type;
    bool varies;
} Operand;

/* What few operations need, or only on their slow paths. */
typedef struct {
    const IrInstr *instr;
    LIST(Operand) operands; /* in the order of the step's args; a missing one is a uniform 0 */
    uint32_t packing_ratio; /* REPEAT: how sparse the lanes must be */
    uint32_t step_count;    /* REPEAT: in the loop */
    Handler *unsanitized;   /* what run_sanitized stands in for */
} OpDetails;

struct Op {
    Handler *run;
    uint32_t result; /* 0 when there is none */
    uint32_t args[4];
    union {
        uint32_t window;
        uint32_t levels;
        uint32_t inverted;
    };
    union {
        const Op *target;
        void *vector_function;
    };
    const OpDetails *details;
};

#define AT(offset) ((void *)((char *)frame + (offset)))

#define EACH_GROUP(lane) \
    for (size_t lane = frame->first, lane##_end = frame->end; lane < lane##_end; lane += GROUP)

#define EACH_WORD(word, mask)                                             \
    for (size_t word = (mask)->first / WORD_LANES,                        \
                word##_end = ((mask)->end + WORD_LANES - 1) / WORD_LANES; \
         word < word##_end; word++)

/* Each lane that is on among the `bits` that start at lane `first`. */
#define EACH_LANE_OF(lane, first, bits)                                                  \
    for (uint64_t lane##_left = (bits), lane;                                            \
         lane##_left && (lane = (first) + (uint64_t)__builtin_ctzll(lane##_left), true); \
         lane##_left &= lane##_left - 1)

#define EACH_LANE(lane)                  \
    EACH_WORD (lane##_word, frame->mask) \
        EACH_LANE_OF (lane, lane##_word * WORD_LANES, frame->mask->on.words[lane##_word])

#define INLINE static inline __attribute__((always_inline))

INLINE unsigned lanes_on(const Frame *frame, size_t first_lane) {
    return frame->mask->on.groups[first_lane / GROUP];
}

INLINE uint64_t lanes_before(size_t word, size_t end) {
    size_t start = word * WORD_LANES;
    if (end >= start + WORD_LANES)
        return UINT64_MAX;
    return end <= start ? 0 : ((uint64_t)1 << (end - start)) - 1;
}

/* The bits of a word that stand for the lanes from `first` to just before `end`. */
INLINE uint64_t lanes_between(size_t word, size_t first, size_t end) {
    return lanes_before(word, end) & ~lanes_before(word, first);
}

INLINE bool is_dense(const Frame *frame) {
    return frame->mask->count == frame->end - frame->first;
}

INLINE void use_mask(Frame *frame, Mask *mask) {
    frame->mask = mask;
    frame->first = mask->first;
    frame->end = mask->end;
}

/* Works out a mask's extent from those of its words that `span` touches. */
INLINE void measure(Mask *mask, const Mask *span) {
    size_t first = 0, last = 0;
    uint32_t count = 0;
    EACH_WORD (word, span) {
        uint64_t bits = mask->on.words[word];
        first = count ? first : word;
        last = bits ? word : last;
        count += (uint32_t)__builtin_popcountll(bits);
    }
    mask->count = count;
    if (!count)
        return;
    size_t first_lane = first * WORD_LANES + (size_t)__builtin_ctzll(mask->on.words[first]);
    size_t end_lane = (last + 1) * WORD_LANES - (size_t)__builtin_clzll(mask->on.words[last]);
    mask->first = (uint32_t)(first_lane / GROUP * GROUP);
    mask->end = (uint32_t)round_up(end_lane, GROUP);
}

INLINE IrScalar operand_in_lane(const Frame *frame, Operand operand, size_t lane) {
    const void *data = (const char *)frame + operand.offset;
    lane = operand.varies ? lane : 0;
    if (operand.type == IR_BOOL && operand.varies)
        return (IrScalar){.bits = ((const Bits *)data)->groups[lane / GROUP] >> lane % GROUP & 1};
    return (IrScalar){.bits = ir_type_is_wide(operand.type) ? ((const uint64_t *)data)[lane]
                                                            : ((const uint32_t *)data)[lane]};
}

INLINE int64_t signed_in_lane(const Frame *frame, Operand integers, size_t lane) {
    IrScalar scalar = operand_in_lane(frame, integers, lane);
    return integers.type == IR_I64 ? scalar.i64 : scalar.i32;
}

/* An access's index, zero-extended. */
INLINE uint64_t access_index(const Op *op, const Frame *frame, size_t lane) {
    const Operand *parts = op->details->operands.items;
    uint64_t index =
        operand_in_lane(frame, parts[0], lane).bits + operand_in_lane(frame, parts[1], lane).bits;
    return op->details->instr->args[0]->type == IR_I64 ? index : (uint32_t)index;
}

/* Stops the batch, blaming the first thread for which `op` faults. The lanes before `first_lane`
 * are done, and may have had their operands overwritten. */
const Op *machine_fault(const Op *op, Frame *frame, size_t first_lane) __attribute__((cold));

/* The handlers that every instruction set shares. */
Handler run_survey, run_check, run_print, run_clock, run_fence, run_meeting, run_vote, run_yield,
    run_end, run_atomic;

/* A loop's REPEAT packs its lanes when that will pay, and its LEAVE puts them back. */
void consider_packing(const Op *repeat, Frame *frame);
void unpack(const Op *leave, Frame *frame);

/* Forms: bit i is set when operand i is uniform. */
enum { FORM_COUNT = 8 };

/* Accesses differ by how many bytes they move and how they extend them. */
typedef enum { MOVE_I8, MOVE_U8, MOVE_I16, MOVE_U16, MOVE_32, MOVE_64, MOVE_COUNT } Move;

typedef enum { INDEX_UNIFORM, INDEX_PATTERN, INDEX_VARYING, INDEX_FORM_COUNT } IndexForm;

/* The handlers for one instruction set. `wide` subscripts say whether a type has 64 bits. */
typedef struct {
    const char *name;
    /* Of SLEEF's functions whose result in one lane does not depend on the other lanes. */
    const char *sleef_prefix, *sleef_suffix;
    const char *const *compiler_flags; /* that select it, ending in NULL */
    unsigned vector_bytes;
    Handler *compute[IR_OP_COUNT][2][FORM_COUNT]; /* by op, wide and form */
    Handler *library[2][2];                       /* by wide and whether it varies */
    Handler *logic[IR_OP_COUNT][4];               /* on BOOLs, by op and form */
    Handler *copy[2][3][2];   /* by wide, form (a copy, a splat, a scalar) and whether it blends */
    Handler *copy_bits[2][2]; /* by form and whether it blends */
    Handler *load[MOVE_COUNT][2][INDEX_FORM_COUNT];  /* by move, wide index and index form */
    Handler *store[MOVE_COUNT][2][INDEX_FORM_COUNT]; /* likewise */
    Handler *shuffle, *ballot;
    Handler *jump, *branch, *split, *split_with_otherwise, *otherwise, *enter, *exit, *repeat,
        *leave;
} Isa;

extern const Isa isa_avx512, isa_avx2, isa_portable;

/* SLEEF's version for a vector, or NULL. */
void *library_vector_function(const Isa *isa, IrOp op, IrType type);

#endif
