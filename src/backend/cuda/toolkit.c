#include "backend/cuda/toolkit.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Where to look after the loader's own path: a folder, under the one that a variable names. */
static const struct {
    const char *variable, *folder;
} places[] = {
    {"CUDA_HOME", "lib64"},
    {"CUDA_PATH", "lib64"},
    {"CONDA_PREFIX", "lib"},
    {"CONDA_PREFIX", "targets/*/lib"},
    {"VIRTUAL_ENV", "lib/python3*/site-packages/nvidia/*/lib"},
    {"CONDA_PREFIX", "lib/python3*/site-packages/nvidia/*/lib"},
    {NULL, "usr/local/cuda/lib64"},
    {NULL, "opt/cuda/lib64"},
    {NULL, "usr/local/cuda-*/lib64"},
};

bool toolkit_open(Library *library, const char *soname) {
    Error ignored;
    if (library_open(library, &soname, 1, &ignored))
        return true;
    for (size_t i = 0; i < COUNT_OF(places) && !library->handle; i++) {
        const char *root = places[i].variable ? secure_getenv(places[i].variable) : "";
        if (!root)
            continue;
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s/%s/%s", root, places[i].folder, soname);
        glob_t found = {0};
        if (glob(pattern, 0, NULL, &found) == 0)
            library_open(library, (const char *const *)found.gl_pathv, found.gl_pathc, &ignored);
        globfree(&found);
    }
    return library->handle != NULL;
}
