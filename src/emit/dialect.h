/* dialect.h: all that differs between CUDA C and OpenCL C, besides the spellings in ops.h. */
#ifndef LUAGPU_EMIT_DIALECT_H
#define LUAGPU_EMIT_DIALECT_H

#include "ir/ir.h"

enum { SPACE_COUNT = IR_SPACE_PRIVATE + 1 };

typedef struct {
    const char *no_contraction;        /* a line, where no option says it */
    const char *kernel, *function;     /* what precedes each one's result type */
    const char *any_block;             /* what follows the kernel's, for EMIT_ANY_BLOCK */
    const char *long_type;             /* of 64 bits */
    const char *long_suffix;           /* for its literals */
    const char *float_suffix;          /* for library functions of 32-bit floats */
    const char *pointer[SPACE_COUNT];  /* what precedes the type that a pointer points to */
    const char *variable[SPACE_COUNT]; /* what precedes an array's declaration */
    const char *thread_id[3], *block_id[3], *block_dim[3], *grid_dim[3];
    const char *barrier, *fence, *clock;

    /* Functions for 32- and 64-bit integers, or NULL where there is none. */
    const char *atomics[IR_ATOMIC_COUNT][2];
    bool adds_floats_atomically;

    const char *vote;          /* counts the threads for which $0 is true */
    const char *vote_function; /* what `vote` calls, or NULL when that is built in */
    const char *vote_setup;    /* the statements that it needs at the kernel's start */
    /* For all of a warp's threads at once; NULL where warps must be emulated. */
    const char *warp_sync, *ballot, *shuffle, *shuffle_function;
    const char *dynamic_shared; /* declares `dynamic_shared`, or NULL when that is a parameter */
    uint64_t max_fixed_shared;  /* more than this must lie in dynamic shared memory */
    bool passes_buffers;        /* an array arrives as a whole buffer and an offset */
    bool returned_threads_arrive;
} Dialect;

extern const Dialect dialects[LANGUAGE_OPENCL + 1];

#endif
