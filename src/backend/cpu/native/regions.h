/* regions.h: cuts a plan into a spine and the regions between its steps.
 *
 * The spine is what the whole batch must do together: barriers, the steps that are left to the
 * interpreter, and the control flow around those. A region has one way in and one way out, so it
 * can run for a few vectors of lanes at a time, with its values in the processor's registers. */
#ifndef LUAGPU_BACKEND_CPU_NATIVE_REGIONS_H
#define LUAGPU_BACKEND_CPU_NATIVE_REGIONS_H

#include "backend/cpu/plan.h"

/* By the position of each step of STAGE_BATCH. */
bool *find_spine(Arena *arena, const Plan *plan);

#endif
