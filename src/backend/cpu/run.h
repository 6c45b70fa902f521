/* run.h: the two ways to run a launch's batches. Both return when all are done. */
#ifndef LUAGPU_BACKEND_CPU_RUN_H
#define LUAGPU_BACKEND_CPU_RUN_H

#include "backend/cpu/native/tier.h"

typedef struct {
    Frame *frame;
    size_t shared_size; /* of the memory behind it */
} Seat;

/* Code, with what its launches keep for the next. Zeroed but for its first two fields,
 * it is ready. */
typedef struct {
    const Code *code;
    bool has_loops;
    Tier tier;
    Seat *seats; /* the caller's, then one for each helper */
    uint32_t seat_count;
    double batch_seconds; /* as last measured, or 0 */
    uint32_t brief_launches;
} Runner;

/* Shares the batches among launch->threads threads, if there is enough work to be worth it. */
bool run_in_parallel(Runner *runner, const Launch *launch, Error *error);
/* Starts the native code for that launch, as if it were hot. */
bool runner_prepare(Runner *runner, const Launch *launch, Error *error);
void runner_release(Runner *runner);

/* For kernels whose threads wait for each other: runs each alone, a little at a time. */
bool run_in_turns(const Code *code, const Launch *launch, Error *error);

#endif
