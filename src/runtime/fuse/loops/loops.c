#include "runtime/fuse/loops/loops.h"

#include "backend/cpu/float_mode.h"
#include "backend/cpu/share.h"
#include "runtime/work.h"

#include <math.h>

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
} Share;

static void run_share(const void *context, size_t first, size_t end) {
    const Share *share = context;
    FloatMode mode = float_mode_enter();
    share->task(share->context, (int64_t)first, (int64_t)end);
    float_mode_leave(mode);
}

void loops_share(Device *device, const char *name, LoopTask *task, const void *context,
                 int64_t count, uint64_t bytes) {
    Share share = {task, context};
    work_begin_on_host(device, name);
    if (bytes < 2 * LEAST_SHARE_BYTES) {
        run_share(&share, 0, (size_t)count);
    } else {
        uint32_t threads = settings_threads(&device->runtime->settings);
        int64_t shares = lesser((int64_t)(bytes / LEAST_SHARE_BYTES), SHARES_PER_THREAD * threads);
        share_task(run_share, &share, (size_t)count, (size_t)groups_of(count, shares), threads);
    }
    work_end_on_host(device);
}
