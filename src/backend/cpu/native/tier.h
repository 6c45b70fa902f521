/* tier.h: decides when code is worth compiling, and runs a batch on whichever tier is ready. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_TIER_H
#define LUAGPU_BACKEND_CPU_NATIVE_TIER_H

#include "backend/cpu/native/generate.h"

/* One Code's native versions: one for each set of pattern forms. Zeroed, it has none. */
typedef struct {
    struct Version *versions;
    struct Version *_Atomic current; /* the one that suits the launch in hand, or NULL */
    double interpreted_seconds;      /* since the last version was started */
    bool has_searched;               /* the cache, in that time */
    uint32_t version_count;
} Tier;

/* Call these three from the launching thread, with a frame that has begun the launch. The first
 * fails only for NATIVE_ALWAYS. */
bool tier_begin_launch(Tier *tier, const Code *code, const Frame *frame, const Launch *launch,
                       Error *error);
/* Whether time spent on the launch is still of interest. */
bool tier_is_watching(const Tier *tier, const Code *code, const Launch *launch);
void tier_add_time(Tier *tier, const Code *code, const Frame *frame, const Launch *launch,
                   double seconds);

/* Any thread may run a batch that its frame has begun. */
void tier_run_batch(const Tier *tier, const Code *code, Frame *frame);

void tier_release(Tier *tier);

#endif
