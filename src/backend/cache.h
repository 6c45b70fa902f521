/* cache.h: compiled kernels on disk, for every back end. docs/native.md gives the format.
 *
 * Any thread of any process may call at any time. Trouble is never an error, only a miss. A folder
 * is an absolute path, or NULL for no cache. */
#ifndef LUAGPU_BACKEND_CACHE_H
#define LUAGPU_BACKEND_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LARGEST_ENTRY = 64 << 20 };

/* A hash of all that decides an entry's contents. Start one with cache_key. */
typedef struct {
    uint64_t high, low;
} CacheKey;

CacheKey cache_key(const char *kind);
void cache_key_add(CacheKey *key, const void *bytes, size_t size);
void cache_key_add_text(CacheKey *key, const char *text);
void cache_key_add_texts(CacheKey *key, const char *const *texts); /* up to a NULL */
/* Stands for an installed program or library: where it really is, its size and its date. */
void cache_key_add_installed(CacheKey *key, const char *path);
/* This machine's processor and its features: several machines may share a home folder. */
void cache_key_add_processor(CacheKey *key);

static inline bool cache_keys_match(CacheKey first, CacheKey second) {
    return first.high == second.high && first.low == second.low;
}

/* The bytes that were stored, verified, for the caller to free; or NULL. */
char *cache_load(const char *path, CacheKey key, size_t *size);

/* Creates the folder if need be, and replaces any entry with this key. */
void cache_store(const char *path, CacheKey key, const void *bytes, size_t size);

/* Why nothing can be stored in the folder, or NULL if nothing is known against it. */
const char *cache_problem(const char *path);

#endif
