/* generate.h: prints linked code as one C function that runs a batch in the interpreter's frame.
 *
 * The function has only fast paths. For the rest (a fault, an access at the very end of an array,
 * a division by 1) it stores the operands in their slots and has the interpreter run that step. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_GENERATE_H
#define LUAGPU_BACKEND_CPU_NATIVE_GENERATE_H

#include "backend/cpu/interpreter/code.h"

typedef struct NativeCall NativeCall;

/* Runs an op for the lanes `on`, whose lowest bit is `first_lane`, or for the frame's mask when
 * `on` is 0. False after a fault. The `moment` says when the interpreter would have got there: the
 * position and iteration of each loop around the op in its region, outermost first, then its own
 * position. */
typedef bool Interpret(NativeCall *call, size_t op, size_t first_lane, uint64_t on,
                       const uint64_t *moment, size_t moment_count);

/* The generated code declares this too. */
struct NativeCall {
    Interpret *interpret;
    const Op *ops;
    bool has_faulted;
};

typedef void NativeFunction(Frame *frame, NativeCall *call);

#define NATIVE_SYMBOL "run_batch"

/* What the code assumes of the pattern of an access. It has no padding. */
typedef struct {
    int64_t stride; /* or IRREGULAR */
    int32_t is_even;
    /* The stride, 0 or 1, holds only for so many lanes of a vector at a time; or 0. */
    uint32_t piece;
} PatternForm;

/* The form to assume for the step's pattern, in a frame that has begun a launch. */
PatternForm pattern_form(const Code *code, const Step *access, const Frame *frame);

/* The source for launches whose patterns have the forms that they have in `frame`. With
 * `are_apart`, no array that is written overlaps another. */
const char *native_generate(Arena *arena, const Code *code, const Frame *frame, bool are_apart);

#endif
