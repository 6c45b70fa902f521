/* watchdog.h: tells a running launch to halt when its time is up or the user interrupts it.
 *
 * The launch only tests a flag, which costs its loops next to nothing. One thread for the process
 * looks at the clock, every few milliseconds while anything is watched. */
#ifndef LUAGPU_BACKEND_CPU_WATCHDOG_H
#define LUAGPU_BACKEND_CPU_WATCHDOG_H

#include "backend/backend.h"

#include <stdatomic.h>

typedef struct Watch {
    atomic_bool halt;
    bool is_overdue;
    const Launch *launch; /* NULL unless it is being watched */
    double deadline;
    struct Watch *next;
} Watch;

/* Takes a zeroed watch. It fails only if the launch has a timeout that could not be kept. */
bool watch_begin(Watch *watch, const Launch *launch, Error *error);

/* Accepts a watch that was never begun. False, with the reason, if the launch was halted. */
bool watch_end(Watch *watch, const char *kernel, Error *error);

#endif
