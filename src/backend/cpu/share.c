#include "backend/cpu/share.h"

#include "backend/cpu/pool.h"

#include <stdatomic.h>

typedef struct {
    SharedTask *task;
    const void *context;
    size_t count, grain;
    atomic_size_t next;
} Sharing;

static void take_shares(void *context, uint32_t seat) {
    (void)seat;
    Sharing *sharing = context;
    for (size_t first; (first = atomic_fetch_add(&sharing->next, sharing->grain)) < sharing->count;)
        sharing->task(sharing->context, first,
                      sharing->count - first < sharing->grain ? sharing->count
                                                              : first + sharing->grain);
}

void share_task(SharedTask *task, const void *context, size_t count, size_t grain,
                uint32_t threads) {
    if (threads == 1 || count <= grain) {
        task(context, 0, count);
        return;
    }
    Sharing sharing = {task, context, count, grain, 0};
    size_t others = (count - 1) / grain;
    bool is_shared =
        pool_invite(take_shares, &sharing, others < threads ? (uint32_t)others : threads - 1);
    take_shares(&sharing, 0);
    if (is_shared)
        pool_dismiss();
}
