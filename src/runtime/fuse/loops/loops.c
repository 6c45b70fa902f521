#include "runtime/fuse/loops/loops.h"

#include "backend/cpu/float_mode.h"
#include "backend/cpu/share.h"
#include "runtime/work.h"

#include <math.h>
#include <stdatomic.h>

enum {
    MOST_ELEMENTS = 1 << 28, /* which take a fraction of a second */
    MOST_UNDER_TIMEOUT = 1 << 20,
    MOST_COPIED_BYTES = 16 << 20,
    LEAST_SHARE_BYTES = 256 << 10,
    SHARES_PER_THREAD = 8,
};

const Loops *loops_for(const Device *device, int64_t size) {
    const Runtime *runtime = device->runtime;
    if (!device->backend->host_memory || runtime->current_stream ||
        size > (isinf(runtime->settings.timeout) ? MOST_ELEMENTS : MOST_UNDER_TIMEOUT))
        return NULL;
#ifdef __x86_64__
    if (device->hardware->vector_bytes >= 32)
        return device->hardware->vector_bytes == 64 ? &loops_avx512 : &loops_avx2;
#endif
    return &loops_portable;
}

bool loops_may_copy(const Array *array) {
    const Device *device = array_device(array);
    uint64_t bytes = array_bytes(array);
    return bytes <= MOST_COPIED_BYTES && loops_for(device, shape_size(&array->shape)) &&
           device->pool.used + 2 * bytes < pool_limit(device);
}

typedef struct {
    LoopTask *task;
    const void *context;
    int64_t count, grain;
    _Atomic int64_t *next;
} Sharing;

static void take_seat(const void *context, size_t seat, size_t end) {
    (void)end;
    const Sharing *sharing = context;
    for (int64_t first; (first = atomic_fetch_add(sharing->next, sharing->grain)) < sharing->count;)
        sharing->task(sharing->context, seat, first,
                      lesser(first + sharing->grain, sharing->count));
}

void loops_share(Device *device, const char *name, LoopTask *task, const void *context,
                 int64_t count, uint64_t bytes) {
    work_begin_on_host(device, name);
    FloatMode mode = float_mode_enter();
    if (bytes < 2 * LEAST_SHARE_BYTES) {
        task(context, 0, 0, count);
    } else {
        uint32_t threads = settings_threads(&device->runtime->settings);
        int64_t shares = lesser((int64_t)(bytes / LEAST_SHARE_BYTES), SHARES_PER_THREAD * threads);
        _Atomic int64_t next = 0;
        share_task(take_seat, &(Sharing){task, context, count, groups_of(count, shares), &next},
                   (size_t)lesser(threads, lesser(shares, count)), 1, threads);
    }
    float_mode_leave(mode);
    work_end_on_host(device);
}
