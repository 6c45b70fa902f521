/* share.h: spreading a plain C loop over the pool's threads. */
#ifndef LUAGPU_BACKEND_CPU_SHARE_H
#define LUAGPU_BACKEND_CPU_SHARE_H

#include <stddef.h>
#include <stdint.h>

typedef void SharedTask(const void *context, size_t first, size_t end);

/* Has up to `threads` threads run `task` over the numbers below `count`, `grain` at a time. */
void share_task(SharedTask *task, const void *context, size_t count, size_t grain,
                uint32_t threads);

#endif
