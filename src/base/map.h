/* map.h: a hash table in an arena, from strings of bytes to pointers. */
#ifndef LUAGPU_BASE_MAP_H
#define LUAGPU_BASE_MAP_H

#include "base/arena.h"

/* A zeroed Map is empty. To remove a key, store NULL for it. */
typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

/* NULL when the key is absent. */
void *map_get(const Map *map, const void *key, size_t key_size);

/* Where the key's value is kept; a new key is copied, and its value is NULL. The place is valid
 * until the next call. */
void **map_place(Arena *arena, Map *map, const void *key, size_t key_size);

#endif
