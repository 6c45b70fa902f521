#include "backend/cpu/native/host_compiler.h"

#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_TIME_LIMIT = 20 };

static HostCompiler compiler;
static bool is_found;
static Error why_missing;

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool look_in(const char *folder, size_t length, const char *name) {
    struct stat status;
    return snprintf(compiler.path, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
           stat(compiler.path, &status) == 0 && S_ISREG(status.st_mode) &&
           access(compiler.path, X_OK) == 0;
}

/* Relative folders on PATH are passed over: nobody asked to run what lies in the working one. */
static bool find_program(const char *name) {
    char working[PATH_MAX];
    if (*name == '/')
        return look_in("", 0, name + 1);
    if (strchr(name, '/'))
        return getcwd(working, sizeof working) && look_in(working, strlen(working), name);
    const char *folder = secure_getenv("PATH");
    for (folder = folder ? folder : "/usr/bin:/bin"; *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        if (*folder == '/' && look_in(folder, length, name))
            return true;
        folder += length;
    }
    return false;
}

static bool find_named(const char *source, const char *name) {
    return find_program(name) ||
           error_set(&why_missing, ERROR_MISSING,
                     "no C compiler was found: %s is '%s', and there is no such program", source,
                     name);
}

static bool find_compiler(void) {
    const char *ours = variable("LUA_GPU_CC"), *common = variable("CC");
    if (ours)
        return find_named("LUA_GPU_CC", ours);
    /* Anything more, as in CC="ccache gcc", is meant for a shell. */
    if (common && !strpbrk(common, " \t\n\"'\\$`;&|<>()"))
        return find_named("CC", common);
    return find_program("cc") || find_program("gcc") || find_program("clang") ||
           error_set(&why_missing, ERROR_MISSING,
                     "no C compiler was found: there is no cc, gcc or clang on PATH, and "
                     "LUA_GPU_CC names no other");
}

static bool read_time_limit(void) {
    const char *text = variable("LUA_GPU_CC_TIMEOUT");
    char *end = NULL;
    compiler.time_limit = text ? plain_to_double(text, &end) : USUAL_TIME_LIMIT;
    return !text || (!*end && compiler.time_limit > 0) ||
           error_set(&why_missing, ERROR_USAGE,
                     "LUA_GPU_CC_TIMEOUT must be a positive number of seconds, not '%.100s'", text);
}

static void look(void) {
    is_found = find_compiler() && read_time_limit();
    if (!is_found)
        return;
    compiler.key = cache_key("native");
    cache_key_add_installed(&compiler.key, compiler.path);
    cache_key_add_text(&compiler.key, strrchr(compiler.path, '/'));
    cache_key_add_processor(&compiler.key);
}

const HostCompiler *host_compiler(Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look);
    if (is_found)
        return &compiler;
    *error = why_missing;
    return NULL;
}
