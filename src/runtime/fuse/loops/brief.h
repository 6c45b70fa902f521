/* brief.h: work that is one loop over a few elements, for which a formula would take longer to make
 * than to compute. Each gives false, having done nothing, for any other. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_BRIEF_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_BRIEF_H

#include "runtime/fuse/expression.h"

/* `to` is new, and has the expression's type and shape. */
bool brief_evaluate(const Array *to, const Expression *expression);

/* The two do not overlap, and the caller has seen to the hazards. */
bool brief_copy(const Array *to, const Array *from);

#endif
