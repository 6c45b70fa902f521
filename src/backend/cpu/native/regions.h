/* regions.h: cuts a plan into a spine and the regions between its steps.
 *
 * The spine is what the whole batch must do together: barriers, the steps that are left to the
 * interpreter, and the control flow around those. A region has one way in and one way out, so it
 * can run for a few vectors of lanes at a time, with its values in the processor's registers. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_REGIONS_H
#define LUAGPU_BACKEND_CPU_NATIVE_REGIONS_H

#include "backend/cpu/interpreter/code.h"

/* By the position of each step of STAGE_BATCH. */
bool *find_spine(Arena *arena, const Code *code);

/* Whether a region can keep each warp in step, by running no less than one at a time. */
bool can_chunk_by_warps(const Code *code);

/* Whether every region starts with all lanes on, and no lane leaves it early. */
bool keeps_all_lanes(const Code *code, const bool *on_spine);

/* In a region that is one branch on the lane alone, as in `if (t < 8)`, after nothing but uniform
 * arithmetic: where that branch starts. Otherwise `end`. */
uint32_t guarded_part(const Plan *plan, uint32_t begin, uint32_t end);

typedef struct {
    uint32_t first, end;
} LaneRange;

/* The lanes outside this range never have anything to do in the region. */
LaneRange busy_lanes(const Code *code, const Frame *frame, uint32_t begin, uint32_t end);

#endif
