/* stopwatch.h: how long a runtime's work takes, by the device's own clock where one sees it all. */
#ifndef LUAGPU_RUNTIME_STOPWATCH_H
#define LUAGPU_RUNTIME_STOPWATCH_H

#include "runtime/runtime.h"

enum { MOST_LOOSE = 64 };

/* It starts zeroed but for `runtime`, and must not move. */
typedef struct Stopwatch {
    Runtime *runtime;
    double start;
    Device *device; /* whose clock it uses, or NULL for the host's */
    Stamp *stamp;
    /* Expressions that were made since the start, and that nothing has used. */
    Buffer *loose[MOST_LOOSE];
    size_t loose_count;
    bool has_overflowed;
} Stopwatch;

typedef struct {
    double seconds;
    bool is_by_device, had_loose;
} Lap;

/* Waits for earlier work. With `runs_loose`, an expression that would never run does at the stop.
 */
bool stopwatch_start(Stopwatch *stopwatch, bool runs_loose, Error *error);

/* Waits for the work. */
bool stopwatch_stop(Stopwatch *stopwatch, Lap *lap, Error *error);

/* Lets go of all that it holds. */
void stopwatch_reset(Stopwatch *stopwatch);

/* For each new pending buffer, while runtime->stopwatch is set. */
bool stopwatch_keep(Stopwatch *stopwatch, Buffer *buffer, Error *error);

#endif
