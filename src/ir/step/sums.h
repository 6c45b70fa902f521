/* sums.h: an integer read as a constant plus other values times constants, as if nothing
 * overflowed. */
#ifndef LUAGPU_IR_STEP_SUMS_H
#define LUAGPU_IR_STEP_SUMS_H

#include "ir/step/origins.h"

typedef enum {
    TERM_NEAR,    /* the same in all threads, and perhaps small */
    TERM_FAR,     /* the same in all threads, and a whole number of rows or blocks */
    TERM_LANE,    /* counts a warp's threads along x */
    TERM_LINE,    /* counts them along y or z */
    TERM_ROW,     /* where a thread's own row starts */
    TERM_UNKNOWN, /* differs between threads in some other way */
} TermKind;

typedef struct {
    const IrInstr *value;
    int64_t factor;
    TermKind kind;
    Origin origin;
    bool is_stale;       /* it stands for the value in an earlier turn of a loop */
    unsigned block_axes; /* a bit for each axis by whose block size it is multiplied */
} Term;

typedef struct {
    int64_t constant;
    Term *terms;
    unsigned count;
} Sum;

#define EACH_TERM(term, sum) \
    for (const Term *term = (sum)->terms; term < (sum)->terms + (sum)->count; term++)

enum { MAX_TERMS = 12 };

/* It has at most MAX_TERMS terms. */
Sum sum_of(Arena *arena, const Origins *origins, const IrInstr *value);

/* Adds `factor` times `other` to a sum that has room for its terms. Those that come from inside
 * the loop `turned`, unless that is NULL, become stale. */
void sum_add(Sum *sum, const Sum *other, int64_t factor, const IrInstr *turned);

/* Its TERM_LANE, if no other term tells lanes apart; or NULL. */
const Term *sum_lane(const Sum *sum);

#endif
