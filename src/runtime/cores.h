/* cores.h: how many threads this process can really run at once. */
#ifndef LUAGPU_RUNTIME_CORES_H
#define LUAGPU_RUNTIME_CORES_H

#include <stdint.h>

/* At least 1. Honours the calling thread's affinity and the CPU quotas of the process's cgroups,
 * and leaves other ranks on the machine their share. */
uint32_t usable_cores(void);

#endif
