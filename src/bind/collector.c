#include "bind/collector.h"

#include "base/clock.h"
#include "runtime/stream.h"

#include <math.h>

/* A collection takes time in proportion to Lua's heap, and so is paid for by that much memory. */
enum { LEAST_BETWEEN_COLLECTIONS = 4 << 20, HEAPS_BETWEEN_COLLECTIONS = 4 };

/* Reused host memory counts for less, but it counts: a loop's arrays then stay in the CPU's cache.
 */
enum { REUSE_DISCOUNT = 3 };

/* For collect_young. A handle and its records take up cache too. */
enum { BETWEEN_STEPS = 128 << 10, HANDLE_WEIGHT = 2 << 10, HEAP_SLACK_KIB = 128 };

/* Steps would not do: in generational mode they leave dead handles that have grown old. */
static void collect(lua_State *L) {
    State *state = state_get(L);
    state->runtime.fresh_bytes = 0;
    state->runtime.is_collecting = true;
    lua_gc(L, LUA_GCCOLLECT);
    state->least_heap = 0;
    state->runtime.is_collecting = false;
    for (Device *device = state->runtime.devices; device; device = device->next)
        device->pool.least_used = device->pool.used;
}

void collect_if_it_pays(lua_State *L, uint64_t bytes) {
    if (lua_gc(L, LUA_GCISRUNNING) == 1 &&
        bytes >= HEAPS_BETWEEN_COLLECTIONS * ((uint64_t)lua_gc(L, LUA_GCCOUNT) << 10))
        collect(L);
}

void collect_before_string(lua_State *L, size_t length) {
    enum { LEAST_LENGTH = 512 << 10, HEAPS = 3 };
    if (length >= LEAST_LENGTH)
        collect_if_it_pays(L, HEAPS * HEAPS_BETWEEN_COLLECTIONS * (uint64_t)length);
}

void collect_if_due(lua_State *L, uint64_t bytes) {
    const Runtime *runtime = state_runtime(L);
    uint64_t fresh = runtime->fresh_bytes + bytes;
    for (const Device *device = runtime->devices; device; device = device->next) {
        uint64_t growth = (device->pool.used - device->pool.least_used) / REUSE_DISCOUNT;
        fresh = !device->hardware->is_gpu && growth > fresh ? growth : fresh;
    }
    if (fresh >= LEAST_BETWEEN_COLLECTIONS)
        collect_if_it_pays(L, fresh);
}

/* In generational mode, which the stock interpreter uses, a step collects the young objects. That
 * takes microseconds unless a large table keeps changing, so it is held to a share of the time. */
void collect_young(lua_State *L, uint64_t bytes) {
    static const double SECONDS_PER_CALL = 3e-7, SECONDS_PER_BYTE = 1e-11, MOST_SAVED = 1e-4;
    State *state = state_get(L);
    state->young_bytes += bytes + HANDLE_WEIGHT;
    state->young_seconds += SECONDS_PER_CALL + SECONDS_PER_BYTE * (double)bytes;
    if (state->young_bytes < BETWEEN_STEPS || state->young_seconds < 0 ||
        lua_gc(L, LUA_GCISRUNNING) != 1)
        return;
    double start = clock_seconds();
    state->runtime.is_collecting = true;
    lua_gc(L, LUA_GCSTEP, 0);
    state->runtime.is_collecting = false;
    state->young_bytes = 0;
    state->young_seconds = fmin(state->young_seconds - (clock_seconds() - start), MOST_SAVED);
    /* Steps clear the debt that would start Lua's own major collection, once its heap doubles. */
    int heap = lua_gc(L, LUA_GCCOUNT);
    if (!state->least_heap || heap < state->least_heap)
        state->least_heap = heap;
    if (heap / 2 > state->least_heap + HEAP_SLACK_KIB)
        collect(L);
}

void collect_or_raise(lua_State *L, const Error *error, bool collected) {
    if (collected || error->kind != ERROR_MEMORY)
        raise_error(L, error);
    collect(L);
    streams_leave(state_runtime(L), NULL);
    /* What ran short may not be an array, and several devices may share one memory. */
    for (Device *device = state_runtime(L)->devices; device; device = device->next)
        pool_trim(device, 0);
}
