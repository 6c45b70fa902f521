/* running.h: the launches of fuse/scan.c by loops. Each scans along the formula's last axis. */
#ifndef LUAGPU_RUNTIME_FUSE_LOOPS_RUNNING_H
#define LUAGPU_RUNTIME_FUSE_LOOPS_RUNNING_H

#include "runtime/fuse/loops/recipe.h"
#include "runtime/fuse/reducer.h"

/* Each row from end to end: sums of floats, with care, or sums or products of 64-bit integers. */
bool running_serially(const Recipe *recipe, Reduction reduction, const char *name, Error *error);

/* These two add floats in tiles that have `lanes` runs. The second finds the totals of earlier
 * tiles in the last access but one, if a row has several. */
bool running_totals(const Recipe *recipe, int lanes, Error *error);
bool running_tiles(const Recipe *recipe, int lanes, Error *error);

#endif
