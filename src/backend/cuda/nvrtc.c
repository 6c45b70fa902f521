#include "backend/cuda/nvrtc.h"

#include "backend/cuda/toolkit.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_COMPILATION = 6, NVRTC_BAD_NAME_EXPRESSION = 10 };
enum { MAX_ARCHITECTURES = 128, MAX_FIXED_OPTIONS = 10 };

/* clang-format off */
#define NVRTC_FUNCTIONS(X) \
    X(const char *, nvrtcGetErrorString, int result) \
    X(int, nvrtcVersion,              int *major, int *minor) \
    X(int, nvrtcGetNumSupportedArchs, int *count) \
    X(int, nvrtcGetSupportedArchs,    int *architectures) \
    X(int, nvrtcCreateProgram,        void **program, const char *source, const char *name, \
                                      int header_count, const char *const *headers, \
                                      const char *const *header_names) \
    X(int, nvrtcDestroyProgram,       void **program) \
    X(int, nvrtcAddNameExpression,    void *program, const char *name) \
    X(int, nvrtcCompileProgram,       void *program, int option_count, const char *const *options) \
    X(int, nvrtcGetLoweredName,       void *program, const char *name, const char **lowered) \
    X(int, nvrtcGetProgramLogSize,    void *program, size_t *size) \
    X(int, nvrtcGetProgramLog,        void *program, char *log) \
    X(int, nvrtcGetPTXSize,           void *program, size_t *size) \
    X(int, nvrtcGetPTX,               void *program, char *ptx) \
    X(int, nvrtcGetCUBINSize,         void *program, size_t *size) \
    X(int, nvrtcGetCUBIN,             void *program, char *cubin)

#define AS_FIELD(Result, name, ...) Result (*name)(__VA_ARGS__);
typedef struct Nvrtc {
    const char *soname;
    int release;
    bool is_loaded;
    NVRTC_FUNCTIONS(AS_FIELD)
} Nvrtc;
/* clang-format on */

#define AS_SYMBOL(Result, name, ...) {#name, offsetof(Nvrtc, name)},
static const LibrarySymbol symbols[] = {NVRTC_FUNCTIONS(AS_SYMBOL)};

static Nvrtc releases[] = {
    {.soname = "libnvrtc.so.13", .release = 13},
    {.soname = "libnvrtc.so.12", .release = 12},
    {.soname = "libnvrtc.so.11.2", .release = 11},
};

/* NVRTC asks for these by their bare name, which is found only if they are already loaded. */
static void open_builtins(const Nvrtc *nvrtc, const Library *library) {
    const char *slash = strrchr(library->name, '/');
    int major, minor;
    if (!slash || nvrtc->nvrtcVersion(&major, &minor) != 0)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - library->name),
             library->name, major, minor);
    Library builtins;
    Error ignored; /* compiling will say so */
    library_open(&builtins, &(const char *){path}, 1, &ignored);
}

static bool load(Nvrtc *nvrtc) {
    Library library;
    Error ignored;
    if (!nvrtc->is_loaded && toolkit_open(&library, nvrtc->soname) &&
        library_bind(&library, symbols, COUNT_OF(symbols), nvrtc, &ignored)) {
        open_builtins(nvrtc, &library);
        nvrtc->is_loaded = true;
    }
    return nvrtc->is_loaded;
}

/* The newest that is no newer than the GPU, or 0. */
static int best_architecture(const Nvrtc *nvrtc, int capability) {
    int count, architectures[MAX_ARCHITECTURES], best = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != 0 || count > MAX_ARCHITECTURES ||
        nvrtc->nvrtcGetSupportedArchs(architectures) != 0)
        return 0;
    for (int i = 0; i < count; i++)
        if (architectures[i] <= capability && architectures[i] > best)
            best = architectures[i];
    return best;
}

/* As the driver gives its own. */
static int version_of(const Compiler *compiler) {
    return 1000 * compiler->major + 10 * compiler->minor;
}

bool compiler_find(Compiler *compiler, int capability, int driver_version, Error *error) {
    int driver_release = driver_version / 1000;
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        Nvrtc *nvrtc = &releases[i];
        if (nvrtc->release > driver_release || !load(nvrtc))
            continue;
        int architecture = best_architecture(nvrtc, capability);
        Compiler found = {nvrtc, 0, 0, architecture, architecture < capability};
        nvrtc->nvrtcVersion(&found.major, &found.minor);
        /* A driver takes a CUBIN from any minor release, but no PTX that is newer than itself. */
        if (!architecture || (found.is_virtual && version_of(&found) > driver_version))
            continue;
        *compiler = found;
        return true;
    }
    return error_set(
        error, ERROR_MISSING,
        "no NVRTC (libnvrtc.so) was found that suits a GPU of compute capability %d.%d "
        "and a CUDA %d.%d driver; install one, and set CUDA_HOME if it is not on the "
        "library path",
        capability / 10, capability % 10, driver_release, driver_version % 1000 / 10);
}

/* Gives `prefix` and its zero, if it is not NULL, then what NVRTC has; or nothing without memory.
 */
static Binary fetch(void *program, const char *prefix, int (*get_size)(void *, size_t *),
                    int (*get)(void *, char *)) {
    size_t start = prefix ? strlen(prefix) + 1 : 0, size;
    char *bytes = get_size(program, &size) == 0 ? calloc(1, start + size + 1) : NULL;
    if (bytes && get(program, bytes + start) == 0)
        return (Binary){prefix ? memcpy(bytes, prefix, start) : bytes, start + size};
    free(bytes);
    return (Binary){0};
}

static bool fail(const Nvrtc *nvrtc, void *program, int result, Error *error) {
    char *log =
        program
            ? fetch(program, NULL, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog).bytes
            : NULL;
    bool is_refusal = result == NVRTC_COMPILATION || result == NVRTC_BAD_NAME_EXPRESSION;
    ErrorKind kind = is_refusal                      ? ERROR_SOURCE
                     : result == NVRTC_OUT_OF_MEMORY ? ERROR_MEMORY
                                                     : ERROR_DRIVER;
    error_set(error, kind, "NVRTC failed with %s\n%s", nvrtc->nvrtcGetErrorString(result),
              log ? log : "");
    free(log);
    return false;
}

typedef struct {
    char architecture[48], toolkit[2][PATH_MAX];
    int count;
    const char *items[]; /* with a NULL after them */
} Options;

/* The toolkit's headers, such as mma.h, lie beside the folder of its libraries. */
static int add_toolkit_headers(const Compiler *compiler, Options *list, int count) {
    static const char *const folders[] = {"include", "include/cccl"};
    Dl_info library;
    const char *slash = dladdr((void *)compiler->nvrtc->nvrtcVersion, &library)
                            ? strrchr(library.dli_fname, '/')
                            : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(folders); i++) {
        snprintf(list->toolkit[i], sizeof list->toolkit[i], "--include-path=%.*s/../%s",
                 (int)(slash - library.dli_fname), library.dli_fname, folders[i]);
        list->items[count++] = list->toolkit[i];
    }
    return count;
}

/* The caller frees them. NULL when there is no memory. */
static Options *options_for(const Compiler *compiler, const Build *build) {
    size_t most = MAX_FIXED_OPTIONS + 2 * build->include_count + 1;
    Options *list = calloc(1, sizeof *list + most * sizeof *list->items);
    if (!list)
        return NULL;
    snprintf(list->architecture, sizeof list->architecture, "--gpu-architecture=%s_%d",
             compiler->is_virtual ? "compute" : "sm", compiler->architecture);
    const char **options = list->items;
    int count = 0;
    options[count++] = list->architecture;
    options[count++] = "--disable-warnings";
    if (version_of(compiler) >= 11080) /* the limit belongs to the whole process */
        options[count++] = "--modify-stack-limit=false";
    if (version_of(compiler) >= 12090) /* it would write files of its own, whatever `cache` says */
        options[count++] = "--no-cache";
    if (build->fast_math)
        options[count++] = "--use_fast_math";
    else if (!build->as_written)
        options[count++] = "--fmad=false";
    if (build->as_written) { /* a failed assert would ruin the context */
        options[count++] = "--define-macro=NDEBUG";
        options[count++] = "--device-as-default-execution-space";
    }
    for (size_t i = 0; i < build->include_count; i++) {
        options[count++] = "-I";
        options[count++] = build->include_folders[i];
    }
    list->count = build->as_written ? add_toolkit_headers(compiler, list, count) : count;
    return list;
}

bool compiler_identify(const Compiler *compiler, const Build *build, CacheKey *key) {
    Dl_info library; /* its version does not show its patch release */
    if (dladdr((void *)compiler->nvrtc->nvrtcVersion, &library))
        cache_key_add_installed(key, library.dli_fname);
    Options *options = options_for(compiler, build);
    if (!options)
        return false;
    cache_key_add_texts(key, options->items);
    free(options);
    return true;
}

static int compile(const Compiler *compiler, const Build *build, void *program) {
    Options *options = options_for(compiler, build);
    if (!options)
        return NVRTC_OUT_OF_MEMORY;
    int result = compiler->nvrtc->nvrtcCompileProgram(program, options->count, options->items);
    free(options);
    return result;
}

/* An overloaded kernel is named as in "scale(float *, int)", and NVRTC tells it by a cast. */
static char *name_expression(const char *name) {
    size_t length = strlen(name), end = length;
    for (int depth = 0; end > 0 && (depth > 0 || (end == length && name[end - 1] == ')')); end--)
        depth += (name[end - 1] == ')') - (name[end - 1] == '(');
    char *expression;
    int size = end == length
                   ? asprintf(&expression, "%s", name)
                   : asprintf(&expression, "(void (*)%s)%.*s", name + end, (int)end, name);
    return size < 0 ? NULL : expression;
}

static bool compile_and_fetch(const Compiler *compiler, const Build *build, void *program,
                              Binary *binary, Error *error) {
    const Nvrtc *nvrtc = compiler->nvrtc;
    const char *entry = NULL;
    char *expression = name_expression(build->entry);
    if (!expression)
        return error_no_memory(error);
    int result = nvrtc->nvrtcAddNameExpression(program, expression);
    if (result == 0)
        result = compile(compiler, build, program);
    if (result == 0)
        result = nvrtc->nvrtcGetLoweredName(program, expression, &entry);
    free(expression);
    if (result != 0)
        return fail(nvrtc, program, result, error);
    *binary = compiler->is_virtual
                  ? fetch(program, entry, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX)
                  : fetch(program, entry, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN);
    return binary->bytes || error_no_memory(error);
}

bool compiler_run(const Compiler *compiler, const Build *build, Binary *binary, Error *error) {
    const Nvrtc *nvrtc = compiler->nvrtc;
    void *program = NULL;
    *binary = (Binary){0};
    int result = nvrtc->nvrtcCreateProgram(&program, build->text, "kernel.cu", 0, NULL, NULL);
    if (result != 0)
        return fail(nvrtc, NULL, result, error);
    bool done = compile_and_fetch(compiler, build, program, binary, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return done;
}
