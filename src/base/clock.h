/* clock.h: wall time. */
#ifndef LUAGPU_BASE_CLOCK_H
#define LUAGPU_BASE_CLOCK_H

#include <time.h>

/* Seconds on a clock that never goes back. */
static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The seconds that this thread has spent compiling kernels or waiting for that, so that a profile
 * can tell them from the launch that they held up. */
extern _Thread_local double compiling_seconds;

#endif
