#include "backend/offload/cached.h"

#include "backend/offload/headers.h"

#include <stdlib.h>
#include <string.h>

/* Where a binary is costly to get, this entry stands in until the kernel is seen a second time. */
static const char SEEN_ONCE[] = "seen once";

static bool make_key(const Queue *queue, const Build *build, CacheKey *key) {
    const Hardware *hardware = &queue->device->hardware;
    *key = cache_key(hardware->backend->name);
    cache_key_add_texts(
        key, (const char *[]){hardware->name, hardware->details, build->text, build->entry, NULL});
    return queue->driver->identify(queue->stream, build, key) &&
           (!build->as_written || headers_add_to_key(key, build));
}

static bool load(Queue *queue, const Build *build, Binary binary, Function *function) {
    Error ignored; /* what the driver refuses is built again */
    if (binary.size == sizeof SEEN_ONCE && !memcmp(binary.bytes, SEEN_ONCE, sizeof SEEN_ONCE))
        return false;
    if (queue->driver->load(queue->stream, build, binary, function, &ignored))
        return true;
    if (function->module)
        queue->driver->unload(queue->stream, function);
    *function = (Function){0};
    return false;
}

bool cached_build(Queue *queue, const Build *build, const char *cache_folder, Function *function,
                  Error *error) {
    CacheKey key, key_after;
    if (!cache_folder || !make_key(queue, build, &key))
        return queue->driver->build(queue->stream, build, function, NULL, error);

    Binary stored, fresh = {0};
    stored.bytes = cache_load(cache_folder, key, &stored.size);
    bool wants_binary = stored.bytes || !queue->device->compiles_for_binary;
    bool is_loaded = stored.bytes && load(queue, build, stored, function);
    free(stored.bytes);
    if (is_loaded)
        return true;

    bool is_built =
        queue->driver->build(queue->stream, build, function, wants_binary ? &fresh : NULL, error);
    /* A header may have been saved while the compiler ran. */
    if (is_built && make_key(queue, build, &key_after) && cache_keys_match(key, key_after)) {
        if (wants_binary)
            cache_store(cache_folder, key, fresh.bytes, fresh.size);
        else
            cache_store(cache_folder, key, SEEN_ONCE, sizeof SEEN_ONCE);
    }
    free(fresh.bytes);
    return is_built;
}
