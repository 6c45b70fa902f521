/* settings.h: what gpu.configure and the environment can change. Each Lua state has its own. */
#ifndef LUAGPU_RUNTIME_SETTINGS_H
#define LUAGPU_RUNTIME_SETTINGS_H

#include "backend/backend.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>

#define NO_MEMORY_LIMIT UINT64_MAX

/* What the host has forbidden, so that no setting can allow it. Zero means no limit. */
typedef struct {
    uint64_t memory;
    double timeout;
    uint32_t threads;
    bool checked_only, no_files, no_compiler, allow_untimed_devices;
} Limits;

typedef struct {
    Limits limits;
    uint32_t threads; /* 0 until settings_threads has counted the cores */
    bool static_schedule;
    NativeMode native;
    char cache[PATH_MAX]; /* an absolute path, or empty for none */
    uint64_t memory_limit;
    double timeout; /* infinite for none */
} Settings;

typedef enum {
    SETTING_THREADS,
    SETTING_SCHEDULE,
    SETTING_NATIVE,
    SETTING_CACHE,
    SETTING_MEMORY_LIMIT,
    SETTING_TIMEOUT,
    SETTING_COUNT
} Setting;

/* Ends with NULL. */
extern const char *const setting_names[SETTING_COUNT + 1];

extern const char *const native_mode_names[NATIVE_ALWAYS + 1];

/* The defaults, as changed by the LUA_GPU_ variables. */
bool settings_init(Settings *settings, Error *error);

/* Values come as text, so that a variable and a field of gpu.configure follow the same rules. */
bool settings_set(Settings *settings, Setting setting, const char *value, Error *error);

/* Replaces the limits, and brings the settings within them. */
void settings_limit(Settings *settings, const Limits *limits);

/* What each kind of record that is not an array may take, under a limit on memory. */
static inline uint64_t limits_room(const Limits *limits) {
    enum { LEAST_ROOM = 64 << 20 };
    return !limits->memory ? UINT64_MAX : limits->memory < LEAST_ROOM ? LEAST_ROOM : limits->memory;
}

/* Fails if the limits forbid a launch that long. */
bool limits_allow_timeout(const Limits *limits, double seconds, Error *error);

uint32_t settings_threads(Settings *settings);

/* As a back end takes it: 0 for none. */
static inline double settings_timeout(const Settings *settings) {
    return isinf(settings->timeout) ? 0 : settings->timeout;
}

static inline const char *settings_cache_folder(const Settings *settings) {
    return *settings->cache ? settings->cache : NULL;
}

#endif
