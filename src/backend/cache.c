#include "backend/cache.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_BYTES = 256 << 20,
    MOST_ENTRIES = 4096, /* every store looks at them all */
    KEY_DIGITS = 32,
    NAME_SIZE = 64,
};

/* A problem is an errno, or one of these. */
enum { PROBLEM_FOREIGN = 0xF000, PROBLEM_SHARED, PROBLEM_MASK = 0xFFFF };

static const char FORMAT[8] = "luagpu1", SUFFIX[] = ".luagpu";

typedef struct {
    char format[sizeof FORMAT];
    uint64_t size;
    CacheKey key, checksum;
} Header;

/* A hash of the folder that was last stored to, with the problem that this met in its low bits. */
static _Atomic uint64_t last_store;

static CacheKey hash(const void *bytes, size_t size) {
    XXH128_hash_t value = XXH3_128bits(bytes, size);
    return (CacheKey){value.high64, value.low64};
}

CacheKey cache_key(const char *kind) {
    CacheKey key = hash(FORMAT, sizeof FORMAT);
    cache_key_add_text(&key, kind);
    return key;
}

/* Parts are hashed one by one, so where one ends and the next begins matters too. */
void cache_key_add(CacheKey *key, const void *bytes, size_t size) {
    const CacheKey pair[] = {*key, hash(bytes, size)};
    *key = hash(pair, sizeof pair);
}

void cache_key_add_text(CacheKey *key, const char *text) {
    cache_key_add(key, text, strlen(text));
}

void cache_key_add_texts(CacheKey *key, const char *const *texts) {
    for (; *texts; texts++)
        cache_key_add_text(key, *texts);
}

void cache_key_add_installed(CacheKey *key, const char *path) {
    char resolved[PATH_MAX];
    struct stat status = {0};
    cache_key_add_text(key, realpath(path, resolved) ? resolved : path);
    stat(path, &status);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    cache_key_add(key, facts, sizeof facts);
}

void cache_key_add_processor(CacheKey *key) {
    struct utsname system = {0};
    uname(&system);
    cache_key_add_text(key, system.machine);
    const unsigned long capabilities[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
    cache_key_add(key, capabilities, sizeof capabilities);
#ifdef __x86_64__
    unsigned facts[6] = {0}, unwanted; /* the model and its features, but not which core this is */
    __get_cpuid(1, &facts[0], &unwanted, &facts[1], &facts[2]);
    __get_cpuid_count(7, 0, &unwanted, &facts[3], &facts[4], &facts[5]);
    cache_key_add(key, facts, sizeof facts);
#endif
}

static Header header_for(CacheKey key, const void *bytes, size_t size) {
    Header header = {.size = size, .key = key, .checksum = hash(bytes, size)};
    memcpy(header.format, FORMAT, sizeof FORMAT);
    return header;
}

static void name_entry(char name[NAME_SIZE], CacheKey key) {
    snprintf(name, NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low, SUFFIX);
}

/* An entry is code that we run, so nobody else may be able to put one there. */
static int privacy_problem(const struct stat *status) {
    if (status->st_uid != geteuid())
        return PROBLEM_FOREIGN;
    return status->st_mode & (S_IWGRP | S_IWOTH) ? PROBLEM_SHARED : 0;
}

/* Gives 0 or a problem. All further work goes through the descriptor that was checked. */
static int open_folder(const char *path, int *folder) {
    struct stat status;
    *folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return errno;
    int problem = fstat(*folder, &status) == 0 ? privacy_problem(&status) : errno;
    if (problem)
        close(*folder);
    return problem;
}

static int create_folder(const char *path) {
    char part[PATH_MAX];
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (access(part, F_OK) != 0 && mkdir(part, S_IRWXU) != 0 && errno != EEXIST)
            return errno;
    }
    return 0;
}

static char *read_entry(int file, CacheKey key, size_t *size) {
    struct stat status;
    Header header;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || privacy_problem(&status) ||
        file_read(file, &header, sizeof header) != sizeof header ||
        header.size > CACHE_LARGEST_ENTRY ||
        header.size + sizeof header != (uint64_t)status.st_size)
        return NULL;
    char *bytes = malloc(header.size);
    if (!bytes)
        return NULL;
    *size = file_read(file, bytes, header.size);
    Header expected = header_for(key, bytes, *size);
    if (memcmp(&header, &expected, sizeof header) != 0) {
        free(bytes);
        return NULL;
    }
    futimens(file, NULL); /* an entry's date is that of its last use */
    return bytes;
}

char *cache_load(const char *path, CacheKey key, size_t *size) {
    int folder;
    if (!path || open_folder(path, &folder))
        return NULL;
    char name[NAME_SIZE];
    name_entry(name, key);
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return NULL;
    char *bytes = read_entry(file, key, size);
    close(file);
    return bytes;
}

typedef struct {
    char name[NAME_SIZE];
    int64_t last_used, size;
} Entry;

typedef struct {
    Entry *entries;
    size_t count, capacity;
    int64_t size;
} Inventory;

/* A draft that a killed process left counts as an entry, and so ages and goes. */
static void note_entry(int folder, const char *name, void *context) {
    Inventory *inventory = context;
    struct stat status;
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS || strlen(name) >= NAME_SIZE ||
        strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) != 0 ||
        fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid())
        return;
    if (inventory->count == inventory->capacity) {
        size_t capacity = 2 * inventory->capacity + 64;
        Entry *grown = realloc(inventory->entries, capacity * sizeof *grown);
        if (!grown)
            return;
        inventory->entries = grown;
        inventory->capacity = capacity;
    }
    Entry *entry = &inventory->entries[inventory->count++];
    *entry = (Entry){.last_used = status.st_mtim.tv_sec, .size = status.st_size};
    memcpy(entry->name, name, strlen(name) + 1);
    inventory->size += entry->size;
}

static int latest_first(const void *first, const void *second) {
    int64_t left = ((const Entry *)first)->last_used, right = ((const Entry *)second)->last_used;
    return (left < right) - (left > right);
}

/* Deletes the least recently used until one more entry of `size` bytes fits. */
static void make_room(int folder, size_t size) {
    Inventory inventory = {.size = (int64_t)size};
    file_each_name(folder, note_entry, &inventory);
    if (inventory.count)
        qsort(inventory.entries, inventory.count, sizeof(Entry), latest_first);
    while (inventory.count && (inventory.size > MOST_BYTES || inventory.count >= MOST_ENTRIES)) {
        const Entry *oldest = &inventory.entries[--inventory.count];
        unlinkat(folder, oldest->name, 0);
        inventory.size -= oldest->size;
    }
    free(inventory.entries);
}

/* It is not synced: an entry that a power cut tore fails its checksum. */
static int write_entry(int folder, CacheKey key, const void *bytes, size_t size) {
    char name[NAME_SIZE], draft[2 * NAME_SIZE];
    struct stat status;
    uint64_t unique;
    name_entry(name, key);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid != geteuid())
        return PROBLEM_FOREIGN;
    if (getentropy(&unique, sizeof unique) != 0)
        return errno;
    snprintf(draft, sizeof draft, "%s.%016" PRIx64, name, unique);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    Header header = header_for(key, bytes, size);
    bool is_whole = file_write(file, &header, sizeof header) && file_write(file, bytes, size);
    int problem = is_whole ? 0 : errno;
    if (close(file) != 0 || (is_whole && renameat(folder, draft, folder, name) != 0))
        problem = errno;
    if (problem)
        unlinkat(folder, draft, 0);
    return problem;
}

static uint64_t folder_tag(const char *path) {
    return hash(path, strlen(path)).low & ~(uint64_t)PROBLEM_MASK;
}

void cache_store(const char *path, CacheKey key, const void *bytes, size_t size) {
    if (!path || !size || size > CACHE_LARGEST_ENTRY)
        return;
    int folder, problem = open_folder(path, &folder);
    if (problem == ENOENT && !(problem = create_folder(path)))
        problem = open_folder(path, &folder);
    if (!problem) {
        make_room(folder, sizeof(Header) + size);
        problem = write_entry(folder, key, bytes, size);
        close(folder);
    }
    last_store = folder_tag(path) | (uint64_t)problem;
}

const char *cache_problem(const char *path) {
    if (!path)
        return NULL;
    int folder, problem = open_folder(path, &folder);
    if (!problem) {
        problem = faccessat(folder, ".", W_OK, AT_EACCESS) == 0 ? 0 : errno;
        close(folder);
    }
    uint64_t last = last_store;
    if (!problem || problem == ENOENT) /* it is created when first needed */
        problem = (last ^ folder_tag(path)) <= PROBLEM_MASK ? (int)(last & PROBLEM_MASK) : 0;
    switch (problem) {
    case 0: return NULL;
    case PROBLEM_FOREIGN: return "it, or an entry in it, belongs to another user";
    case PROBLEM_SHARED: return "other users can write to it";
    default: return strerror(problem);
    }
}
