#include "runtime/settings.h"

#include "base/text.h"
#include "runtime/cores.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

const char *const setting_names[SETTING_COUNT + 1] = {"threads", "schedule",     "native",
                                                      "cache",   "memory_limit", "timeout"};

const char *const native_mode_names[NATIVE_ALWAYS + 1] = {
    [NATIVE_AUTO] = "auto", [NATIVE_NEVER] = "never", [NATIVE_ALWAYS] = "always"};

static bool means_off(const char *value) {
    return !strcmp(value, "off") || !strcmp(value, "false");
}

static bool parse_threads(Settings *settings, const char *value) {
    char *end;
    double threads = plain_to_double(value, &end);
    if (*end || threads != floor(threads) || threads < 1 || threads > MOST_THREADS)
        return false;
    settings->threads = (uint32_t)threads;
    return true;
}

static bool parse_schedule(Settings *settings, const char *value) {
    settings->static_schedule = !strcmp(value, "static");
    return settings->static_schedule || !strcmp(value, "dynamic");
}

static bool parse_native(Settings *settings, const char *value) {
    for (NativeMode mode = 0; mode < COUNT_OF(native_mode_names); mode++)
        if (!strcmp(value, native_mode_names[mode])) {
            settings->native = mode;
            return true;
        }
    return false;
}

static bool set_cache_under(Settings *settings, const char *root, const char *folder) {
    bool fits =
        root && *root == '/' &&
        snprintf(settings->cache, PATH_MAX, "%s/%s", root[1] ? root : "", folder) < PATH_MAX;
    if (!fits)
        *settings->cache = '\0';
    return fits;
}

/* A process without a home has no cache. */
static void set_default_cache(Settings *settings) {
    if (!set_cache_under(settings, secure_getenv("XDG_CACHE_HOME"), "lua-gpu"))
        set_cache_under(settings, secure_getenv("HOME"), ".cache/lua-gpu");
}

static bool parse_cache(Settings *settings, const char *value) {
    char working_folder[PATH_MAX];
    if (means_off(value))
        *settings->cache = '\0';
    else if (!strcmp(value, "on") || !strcmp(value, "true"))
        set_default_cache(settings);
    else if (!value[strspn(value, "0123456789")]) /* 0 or 1 is meant as a switch, not as a name */
        return false;
    else if (!strncmp(value, "~/", 2))
        return set_cache_under(settings, secure_getenv("HOME"), value + 2);
    else if (*value == '/')
        return set_cache_under(settings, "/", value + 1);
    else
        return set_cache_under(settings, getcwd(working_folder, PATH_MAX), value);
    return true;
}

static bool parse_memory_limit(Settings *settings, const char *value) {
    static const char units[] = "KMGT";
    if (means_off(value))
        value = "inf";
    char *end;
    double bytes = plain_to_double(value, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = floor(ldexp(bytes, 10 * (int)(unit - units + 1)));
        end += end[1] == 'B' ? 2 : 1;
    }
    if (*end || bytes != floor(bytes) || bytes < 1)
        return false;
    settings->memory_limit = bytes < 0x1p63 ? (uint64_t)bytes : NO_MEMORY_LIMIT;
    return true;
}

static bool parse_timeout(Settings *settings, const char *value) {
    char *end;
    settings->timeout = plain_to_double(means_off(value) ? "inf" : value, &end);
    return !*end && settings->timeout > 0;
}

static const struct {
    const char *variable, *expected;
    bool (*parse)(Settings *settings, const char *value);
} rules[SETTING_COUNT] = {
    [SETTING_THREADS] = {"LUA_GPU_THREADS", "an integer from 1 to 1024", parse_threads},
    [SETTING_SCHEDULE] = {"LUA_GPU_SCHEDULE", "\"dynamic\" or \"static\"", parse_schedule},
    [SETTING_NATIVE] = {"LUA_GPU_NATIVE", "\"auto\", \"never\" or \"always\"", parse_native},
    [SETTING_CACHE] = {"LUA_GPU_CACHE", "the path of a folder, or \"off\"", parse_cache},
    [SETTING_MEMORY_LIMIT] = {"LUA_GPU_MEMORY_LIMIT",
                              "a positive number of bytes, a size such as \"512M\", or \"off\"",
                              parse_memory_limit},
    [SETTING_TIMEOUT] = {"LUA_GPU_TIMEOUT", "a positive number of seconds, or \"off\"",
                         parse_timeout},
};

static bool set_as(Settings *settings, Setting setting, const char *name, const char *value,
                   Error *error) {
    return rules[setting].parse(settings, value) ||
           error_set(error, ERROR_USAGE, "%s must be %s, not '%.100s'", name,
                     rules[setting].expected, value);
}

static bool refuse(Error *error, const char *what, const char *limit, double most) {
    char amount[40] = "";
    if (most)
        plain_format(amount, sizeof amount, " to %.15g", most);
    return error_set(error, ERROR_USAGE, "%s is not allowed: the host has set the limit %s%s", what,
                     limit, amount);
}

bool limits_allow_timeout(const Limits *limits, double seconds, Error *error) {
    return !limits->timeout || seconds <= limits->timeout ||
           refuse(error, "a longer timeout", "timeout", limits->timeout);
}

static bool is_within_limits(const Settings *settings, Error *error) {
    const Limits *limits = &settings->limits;
    if (limits->memory && settings->memory_limit > limits->memory)
        return refuse(error, "a higher memory_limit", "memory", (double)limits->memory);
    if (limits->threads && settings->threads > limits->threads)
        return refuse(error, "a higher number of threads", "threads", limits->threads);
    if (limits->no_files && *settings->cache)
        return refuse(error, "a cache", "no_files", 0);
    if (limits->no_compiler && settings->native != NATIVE_NEVER)
        return refuse(error, "native code", "no_compiler", 0);
    return limits_allow_timeout(limits, settings->timeout, error);
}

bool settings_set(Settings *settings, Setting setting, const char *value, Error *error) {
    return set_as(settings, setting, setting_names[setting], value, error) &&
           is_within_limits(settings, error);
}

/* A setting that stood at its old limit moves with it. */
void settings_limit(Settings *settings, const Limits *limits) {
    const Limits *old = &settings->limits;
    if (settings->memory_limit == old->memory)
        settings->memory_limit = NO_MEMORY_LIMIT;
    if (settings->timeout == old->timeout)
        settings->timeout = INFINITY;
    if (settings->threads == old->threads)
        settings->threads = 0;
    settings->limits = *limits;
    if (limits->memory && settings->memory_limit > limits->memory)
        settings->memory_limit = limits->memory;
    if (limits->timeout && settings->timeout > limits->timeout)
        settings->timeout = limits->timeout;
    if (limits->threads && settings_threads(settings) > limits->threads)
        settings->threads = limits->threads;
    if (limits->no_files)
        *settings->cache = '\0';
    if (limits->no_compiler)
        settings->native = NATIVE_NEVER;
}

bool settings_init(Settings *settings, Error *error) {
    *settings = (Settings){.memory_limit = NO_MEMORY_LIMIT, .timeout = INFINITY};
    set_default_cache(settings);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *variable = rules[setting].variable, *value = secure_getenv(variable);
        if (value && *value && !set_as(settings, setting, variable, value, error))
            return false;
    }
    return true;
}

uint32_t settings_threads(Settings *settings) {
    if (!settings->threads) {
        uint32_t cores = usable_cores();
        settings->threads = cores < MOST_THREADS ? cores : MOST_THREADS;
    }
    return settings->threads;
}
