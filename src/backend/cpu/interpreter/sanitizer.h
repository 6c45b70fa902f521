/* sanitizer.h: finds races, and reads of shared memory that nothing has written. It follows one
 * launch, whose batches one frame runs in the interpreter. */
#ifndef LUAGPU_BACKEND_CPU_INTERPRETER_SANITIZER_H
#define LUAGPU_BACKEND_CPU_INTERPRETER_SANITIZER_H

#include "backend/cpu/interpreter/code.h"

/* For a frame that has begun the launch. NULL when there is no memory. */
Sanitizer *sanitizer_create(const Code *code, const Frame *frame);
/* Accepts NULL. */
void sanitizer_destroy(Sanitizer *sanitizer);

/* Call it after frame_begin_batch. */
void sanitizer_begin_batch(Sanitizer *sanitizer, const Frame *frame);

/* Stands in for the handler of a shared or global access, a barrier or a warp's operation. */
Handler run_sanitized;

/* False, with the error, if it was the sanitizer that stopped the frame. Accepts NULL. */
bool sanitizer_is_clean(const Sanitizer *sanitizer, Error *error);

#endif
