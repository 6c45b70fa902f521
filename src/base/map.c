#include "base/map.h"

#include <stdint.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct MapEntry {
    const void *key;
    uint32_t key_size, hash;
    void *value;
};

/* The key's entry, or the empty one where it belongs. */
static struct MapEntry *find(const Map *map, const void *key, size_t key_size, uint32_t hash) {
    for (size_t at = hash;; at++) {
        struct MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
                            memcmp(entry->key, key, key_size) == 0))
            return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = ARENA_ARRAY(arena, struct MapEntry, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++) {
        const struct MapEntry *entry = &map->entries[i];
        if (entry->key)
            *find(&grown, entry->key, entry->key_size, entry->hash) = *entry;
    }
    *map = grown;
}

static uint32_t hash_key(const void *key, size_t key_size) {
    return (uint32_t)XXH3_64bits(key, key_size);
}

void *map_get(const Map *map, const void *key, size_t key_size) {
    return map->count ? find(map, key, key_size, hash_key(key, key_size))->value : NULL;
}

void **map_place(Arena *arena, Map *map, const void *key, size_t key_size) {
    if (4 * map->count >= 3 * map->capacity)
        grow(arena, map);
    uint32_t hash = hash_key(key, key_size);
    struct MapEntry *entry = find(map, key, key_size, hash);
    if (!entry->key) {
        *entry =
            (struct MapEntry){arena_copy(arena, key, key_size), (uint32_t)key_size, hash, NULL};
        map->count++;
    }
    return &entry->value;
}
