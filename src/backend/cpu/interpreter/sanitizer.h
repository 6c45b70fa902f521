/* sanitizer.h: finds races, and reads of shared memory that nothing has written. It follows one
 * launch, which one thread of the host runs in the interpreter. */
#ifndef LUAGPU_BACKEND_CPU_INTERPRETER_SANITIZER_H
#define LUAGPU_BACKEND_CPU_INTERPRETER_SANITIZER_H

#include "backend/cpu/interpreter/code.h"

typedef struct Sanitizer Sanitizer;

/* For a frame that has begun the launch. NULL when there is no memory. */
Sanitizer *sanitizer_create(const Code *code, const Frame *frame);
/* Accepts NULL. */
void sanitizer_destroy(Sanitizer *sanitizer);

/* What is known of a block while it runs, for its frames to point to. NULL when there is no
 * memory. Release it with free. */
BlockTrace *trace_create(Sanitizer *sanitizer);

/* Call it after frame_begin_batch. A trace may serve one block after another. */
void trace_begin_block(BlockTrace *trace, const Frame *frame);

/* For threads that take turns: the warp of `thread`, or all the block, has come together. */
void trace_meeting(BlockTrace *trace, uint32_t thread, bool is_warp);

/* Stands in for the handler of a shared or global access, a barrier or a warp's operation. */
Handler run_sanitized;

/* False, with the error, if it was the sanitizer that stopped a frame. Accepts NULL. */
bool sanitizer_is_clean(const Sanitizer *sanitizer, Error *error);

#endif
