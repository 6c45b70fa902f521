#include "runtime/buffer.h"

#include "runtime/fuse/expression.h"
#include "runtime/stream.h"
#include "runtime/windows.h"
#include "runtime/work.h"

#include <stdlib.h>

enum {
    GRANULE = 512, /* the most that native code loads at once */
    MOST_IDLE_BUFFERS = 4096,
    /* Host memory is wanted by others and cheap to get again, so little of it stays idle: the
     * larger amount lasts only while a loop keeps taking back what it released. */
    HOST_CACHE_BUSY = 128 << 20,
    HOST_CACHE_AT_REST = 4 << 20,
    GPU_CACHE_SHARE = 4,
    /* The collector frees expressions in bursts, which malloc handles slowly. */
    USUAL_ROOM = sizeof(Expression) + MOST_OPERATOR_OPERANDS * sizeof(Operand),
    MOST_SPARE_RECORDS = 2048,
    /* What a new one counts for in fresh_bytes. Left alone, an incremental collector falls ever
     * further behind a loop whose garbage all has finalisers. */
    RECORD_WEIGHT = 8 << 10,
};

SizeText size_text(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    double amount = (double)bytes;
    for (; amount >= 1024; amount /= 1024)
        unit++;
    SizeText size;
    plain_format(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

static uint64_t capacity_for(uint64_t size) {
    return (size + GRANULE - 1) / GRANULE * GRANULE;
}

uint64_t buffer_capacity(const Buffer *buffer) {
    return capacity_for(buffer->size);
}

static size_t bucket_for(uint64_t size) {
    uint64_t granules = capacity_for(size) / GRANULE;
    return granules < OWN_BUCKETS ? granules : OWN_BUCKETS + granules % SHARED_BUCKETS;
}

void pool_init(Pool *pool) {
    *pool = (Pool){0};
    ring_init(&pool->live);
    ring_init(&pool->idle);
    ring_init(&pool->spare);
    for (size_t i = 0; i < POOL_BUCKETS; i++)
        ring_init(&pool->buckets[i]);
}

uint64_t pool_limit(const Device *device) {
    uint64_t limit = device->runtime->settings.memory_limit;
    return limit < device->hardware->total_memory ? limit : device->hardware->total_memory;
}

static uint64_t cache_limit(const Device *device) {
    if (device->hardware->is_gpu && device_is_busy(device))
        return UINT64_MAX;
    if (device->hardware->is_gpu)
        return device->hardware->total_memory / GPU_CACHE_SHARE;
    /* Having the system clear new pages takes as long as most work on them. */
    return HOST_CACHE_BUSY + (device->runtime->is_collecting ? device->pool.largest : 0);
}

static Buffer *find_idle(const Pool *pool, uint64_t size) {
    const Ring *bucket = &pool->buckets[bucket_for(size)];
    for (Ring *link = bucket->next; link != bucket; link = link->next) {
        Buffer *buffer = RING_MEMBER(link, Buffer, bucket_link);
        if (capacity_for(buffer->size) == capacity_for(size))
            return buffer;
    }
    return NULL;
}

bool pool_has(const Device *device, uint64_t size) {
    return find_idle(&device->pool, size) != NULL;
}

static void add_idle(Pool *pool, Buffer *buffer) {
    ring_add_first(&pool->idle, &buffer->link);
    ring_add_first(&pool->buckets[bucket_for(buffer->size)], &buffer->bucket_link);
    pool->cached += buffer->size;
    pool->idle_count++;
}

static void remove_idle(Pool *pool, Buffer *buffer) {
    ring_remove(&buffer->link);
    ring_remove(&buffer->bucket_link);
    pool->cached -= buffer->size;
    pool->idle_count--;
}

/* The owner knows nothing of the main queue's work, whose fault is left to be raised later. */
static void give_back(const Device *device, const Usage *usage) {
    const Backend *backend = device->backend;
    Error ignored;
    Mark *mark = backend->host_memory ? NULL : backend->mark(device->queue, &ignored);
    if (mark) {
        backend->await(mark);
        backend->release_mark(mark);
    } else {
        backend->wait(device->queue, &ignored);
    }
    usage->give_back(usage->owner);
}

static void free_record(Buffer *buffer) {
    Pool *pool = &buffer->device->pool;
    if (!buffer->has_usual_room || pool->spare_count == MOST_SPARE_RECORDS) {
        free(buffer);
        return;
    }
    ring_add_first(&pool->spare, &buffer->link);
    pool->spare_count++;
}

static Buffer *take_spare_record(Pool *pool) {
    Buffer *buffer = RING_MEMBER(pool->spare.next, Buffer, link);
    ring_remove(&buffer->link);
    pool->spare_count--;
    return buffer;
}

static void destroy(Buffer *buffer) {
    Device *device = buffer->device;
    Usage *usage = buffer->memory.usage;
    if (usage && usage->give_back)
        give_back(device, usage);
    else if (usage)
        device->backend->release(device->queue, buffer->memory, capacity_for(buffer->size));
    device->runtime->tracked -= usage && usage->is_reclaimed;
    free(usage);
    free_record(buffer);
}

void pool_trim(Device *device, uint64_t keep) {
    Pool *pool = &device->pool;
    Ring *oldest = pool->idle.previous;
    while (pool->cached > keep || pool->idle_count > MOST_IDLE_BUFFERS) {
        Buffer *buffer = RING_MEMBER(oldest, Buffer, link);
        oldest = oldest->previous; /* NOLINT(clang-analyzer-unix.Malloc): it cannot follow a ring */
        remove_idle(pool, buffer);
        destroy(buffer);
    }
}

void pool_rest(Device *device) {
    if (!device->hardware->is_gpu)
        pool_trim(device, HOST_CACHE_AT_REST);
}

void pool_close(Device *device) {
    pool_trim(device, 0);
    Ring *live = &device->pool.live;
    for (Ring *link = live->next, *next; link != live; link = next) {
        next = link->next;
        destroy(RING_MEMBER(link, Buffer, link));
    }
    Ring *spare = &device->pool.spare;
    for (Ring *link = spare->next, *next; link != spare; link = next) {
        next = link->next;
        free(RING_MEMBER(link, Buffer, link));
    }
}

static bool check_room(const Device *device, uint64_t size, Error *error) {
    uint64_t limit = pool_limit(device), used = device->pool.used;
    if (size && used + size > limit)
        return error_set(error, ERROR_MEMORY,
                         "out of memory on %s: %s was asked for, %s is in use, and %s is %s",
                         device->id, size_text(size).text, size_text(used).text,
                         limit < device->hardware->total_memory ? "the memory_limit" : "its memory",
                         size_text(limit).text);
    if (size > device->hardware->max_allocation)
        return error_set(error, ERROR_MEMORY,
                         "out of memory on %s: %s was asked for, and one array can have at most %s",
                         device->id, size_text(size).text,
                         size_text(device->hardware->max_allocation).text);
    return true;
}

static bool allocate(Device *device, uint64_t size, Memory *memory, Error *error) {
    pool_rest(device);
    pool_trim(device, pool_limit(device) - device->pool.used - size);
    while (!device->backend->allocate(device->queue, capacity_for(size), memory, error)) {
        if (error->kind != ERROR_MEMORY)
            return false;
        if (!device->pool.cached)
            return error_set(error, ERROR_MEMORY,
                             "out of memory on %s: %s was asked for, and %s is in use (%s)",
                             device->id, size_text(size).text, size_text(device->pool.used).text,
                             error->message);
        pool_trim(device, 0);
    }
    device->runtime->fresh_bytes += size;
    device->pool.largest = size > device->pool.largest ? size : device->pool.largest;
    return true;
}

static Buffer *create_record(bool has_memory, Error *error) {
    Buffer *buffer = calloc(1, sizeof *buffer);
    Usage *usage = has_memory ? calloc(1, sizeof *usage) : NULL;
    if (!buffer || (has_memory && !usage)) {
        free(buffer);
        free(usage);
        error_no_memory(error);
        return NULL;
    }
    if (usage)
        ring_init(&usage->uses);
    buffer->memory.usage = usage;
    return buffer;
}

static Buffer *create_fresh(Device *device, uint64_t size, Error *error) {
    Buffer *buffer = create_record(size > 0, error);
    if (!buffer || !size || allocate(device, size, &buffer->memory, error))
        return buffer;
    free(buffer->memory.usage);
    free(buffer);
    return NULL;
}

static void start_life(Buffer *buffer, Device *device, uint64_t size) {
    buffer->device = device;
    buffer->size = size;
    buffer->references = 1;
    buffer->reader_count = 0;
    buffer->is_exposed = buffer->is_iterated = false;
    ring_init(&buffer->readers);
    ring_add_first(&device->pool.live, &buffer->link);
}

/* OpenCL places new memory by a command on the main queue, which may discard what another queue
 * wrote before it. */
static bool note_allocation(const Buffer *buffer, Error *error) {
    Work work;
    return work_begin(&work, buffer->device, NULL, &(Touch){buffer->memory.usage, true}, 1,
                      error) &&
           work_end(&work, true, error);
}

Buffer *buffer_create(Device *device, uint64_t size, Error *error) {
    if (device->runtime->tracked)
        streams_reap(device->runtime);
    if (!device_open(device, error) || !check_room(device, size, error))
        return NULL;
    Pool *pool = &device->pool;
    Buffer *idle = find_idle(pool, size), *buffer = idle ? idle : create_fresh(device, size, error);
    if (idle)
        remove_idle(pool, idle);
    if (!buffer)
        return NULL;
    start_life(buffer, device, size);
    uint64_t least_cleared = device->hardware->least_cleared;
    buffer->is_cleared = !idle && least_cleared && size >= least_cleared;
    pool->used += size;
    if (idle || !device->main_stream || note_allocation(buffer, error))
        return buffer;
    buffer_release(buffer);
    return NULL;
}

Buffer *buffer_adopt(Device *device, void *handle, uint64_t size, void (*give_back)(void *owner),
                     void *owner, Error *error) {
    Buffer *buffer = device_open(device, error) ? create_record(true, error) : NULL;
    if (!buffer)
        return NULL;
    start_life(buffer, device, size);
    Usage *usage = buffer->memory.usage;
    buffer->memory.handle = handle;
    buffer->is_exposed = usage->is_shared = usage->is_adopted = true;
    usage->give_back = give_back;
    usage->owner = owner;
    return buffer;
}

void buffer_reclaim(Buffer *buffer) {
    buffer->memory.usage->is_reclaimed = true;
    buffer->memory.usage->owner = NULL;
    buffer->device->runtime->tracked++;
}

Buffer *buffer_create_pending(Device *device, uint64_t size, size_t room, Error *error) {
    uint64_t most = limits_room(&device->runtime->settings.limits) / (sizeof(Buffer) + USUAL_ROOM);
    if (device->pool.pending_count >= most) {
        error_set(error, ERROR_MEMORY,
                  "out of memory for expressions: under the host's limit %zu operations may wait "
                  "to be evaluated",
                  (size_t)most);
        return NULL;
    }
    bool is_usual = room <= USUAL_ROOM;
    bool has_spare = is_usual && device->pool.spare_count;
    Buffer *buffer = has_spare ? take_spare_record(&device->pool)
                               : malloc(sizeof *buffer + (is_usual ? USUAL_ROOM : room));
    device->runtime->fresh_bytes += has_spare ? 0 : RECORD_WEIGHT;
    if (!buffer) {
        error_no_memory(error);
        return NULL;
    }
    start_life(buffer, device, size);
    buffer->memory = (Memory){0};
    buffer->pending = (Expression *)(buffer + 1);
    device->pool.pending_count++;
    buffer->has_usual_room = is_usual;
    return buffer;
}

void buffer_settle(Buffer *buffer, Buffer *contents) {
    buffer->memory = contents->memory;
    buffer->pending = NULL;
    buffer->device->pool.pending_count--;
    ring_remove(&contents->link);
    free_record(contents);
}

static void recycle(Buffer *buffer) {
    Device *device = buffer->device;
    Usage *usage = buffer->memory.usage;
    ring_remove(&buffer->link);
    device->pool.pending_count -= buffer->pending != NULL;
    if (buffer->pending)
        expression_drop(buffer->pending);
    if (usage && !usage->is_adopted)
        device->pool.used -= buffer->size;
    if (device->pool.least_used > device->pool.used)
        device->pool.least_used = device->pool.used;
    if (!usage || usage->give_back || buffer->size > cache_limit(device)) {
        destroy(buffer);
        return;
    }
    usage->released = NULL;
    add_idle(&device->pool, buffer);
    pool_trim(device, cache_limit(device));
}

void buffer_release(Buffer *buffer) {
    if (!buffer || --buffer->references)
        return;
    if (buffer->device->has_unsent)
        windows_forget(buffer);
    Usage *usage = buffer->memory.usage;
    if (usage && usage->step_count)
        usage->released = buffer;
    else
        recycle(buffer);
}

void usage_release(Usage *usage) {
    if (--usage->step_count == 0 && usage->released)
        recycle(usage->released);
}
