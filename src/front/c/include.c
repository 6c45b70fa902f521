/* include.c: finding and reading headers. */
#include "front/c/patterns.h"
#include "front/c/preprocessor.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Each list holds patterns for fnmatch. */

/* What these declare for kernels is built in, so they are not read even where they exist. */
static const char toolkit_headers[] =
    "builtin_types.h cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h "
    "device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h "
    "driver_types.h host_defines.h math_constants.h math_functions.h opencl-c.h "
    "vector_functions.h vector_types.h";

/* Nor are these, but NVIDIA's compiler needs them for a kernel that is passed on to it. */
static const char device_headers[] =
    "cooperative_groups.h cooperative_groups/* cuComplex.h cuda/* cuda_awbarrier.h cuda_bf16.h "
    "cuda_fp[0-9]*.h cuda_pipeline.h curand_kernel.h mma.h";

/* These need not exist even when they are named in quotes, as <any header> need not. */
static const char optional_headers[] =
    "algorithm array assert.h ATen/* c10/* cassert cfloat chrono climits cmath cstddef cstdint "
    "cstdio cstdlib cstring ctime ctype.h cub/* cublas*.h cuda*GL.h cuda_*_interop.h cudnn*.h "
    "cufft*.h curand.h cusolver*.h cusparse*.h cutil.h cutil_inline*.h cutil_math.h errno.h "
    "float.h fstream GL/* GLUT/* helper_cuda*.h helper_functions.h helper_gl.h helper_image.h "
    "helper_math.h helper_string.h helper_timer.h inttypes.h iomanip iostream limits limits.h "
    "malloc.h math.h memory memory.h mpi.h nccl.h nvToolsExt*.h nvtx3/* omp.h opencv2/* OpenGL/* "
    "pthread.h pybind11/* random sstream stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h "
    "string string.h sys/* thrust/* time.h torch/* unistd.h vector windows.h";

typedef struct {
    const char *name;
    bool is_quoted;
    SourcePlace place;
    char path[PATH_MAX];
    struct stat status;
} Header;

static void read_header_name(Preprocessor *preprocessor, Header *header) {
    Token token = expand_next(preprocessor);
    header->place = token.place;
    header->is_quoted = token.spelling->text[0] == '"' && token.kind == TOKEN_STRING;
    Text name = {.arena = preprocessor->arena};
    if (header->is_quoted) {
        text_add_chars(&name, token.spelling->text + 1, token.spelling->length - 2);
    } else if (token_is(&token, "<")) {
        while ((token = expand_next_as_written(preprocessor)).kind != TOKEN_END &&
               !token_is(&token, ">")) {
            text_add(&name, name.length && token.follows_space ? " " : "");
            text_add(&name, token.spelling->text);
        }
    }
    header->name = text_string(&name);
    if (!*header->name || token.kind == TOKEN_END)
        source_fail(preprocessor->arena, header->place, "expected \"file\" or <file>");
    if (++preprocessor->include_count > MAX_INCLUDES)
        source_fail(preprocessor->arena, header->place, "too many includes: over %d", MAX_INCLUDES);
}

static bool look_in(const char *folder, Header *header) {
    int length = snprintf(header->path, sizeof header->path, "%s%s%s", folder, *folder ? "/" : "",
                          header->name);
    return length < PATH_MAX && stat(header->path, &header->status) == 0 &&
           !S_ISDIR(header->status.st_mode);
}

static bool find_header(const Preprocessor *preprocessor, Header *header) {
    if (preprocessor->unit->no_files)
        return false;
    if (header->name[0] == '/')
        return look_in("", header);
    const char *own_folder = current_file(preprocessor)->folder;
    if (header->is_quoted && own_folder && look_in(own_folder, header))
        return true;
    LIST_EACH (folder, &preprocessor->unit->include_folders)
        if (look_in(*folder, header))
            return true;
    const char *main_folder = preprocessor->unit->folder;
    return header->is_quoted && main_folder && look_in(main_folder, header);
}

static void open_header(Preprocessor *preprocessor, const Header *header) {
    Arena *arena = preprocessor->arena;
    uint64_t identity[] = {header->status.st_dev, header->status.st_ino};
    void **known = map_place(arena, &preprocessor->included_by_identity, identity, sizeof identity);
    IncludedFile *file = *known;
    if (file && file->is_once)
        return;

    preprocessor->source_size += (size_t)header->status.st_size;
    if (preprocessor->source_size > MAX_SOURCE_SIZE)
        source_fail(arena, header->place, "the source is too large: over %d MB with its includes",
                    MAX_SOURCE_SIZE >> 20);
    if (preprocessor->files.count > MAX_INCLUDE_DEPTH)
        source_fail(arena, header->place, "#include is nested too deeply: over %d levels",
                    MAX_INCLUDE_DEPTH);
    if (!file) {
        *known = file = ARENA_NEW(preprocessor->lasting, IncludedFile);
        file->source = source_read(preprocessor->lasting, header->path, header->place);
    }

    const char *slash = strrchr(header->path, '/');
    const char *folder = arena_string(arena, header->path, slash ? slash - header->path : 0);
    LIST_PUSH(arena, &preprocessor->files,
              (OpenFile){lexer_open(preprocessor->spellings, &file->source), folder, file,
                         preprocessor->conditionals.count});
}

static void note_device_header(Preprocessor *preprocessor, const char *name) {
    text_format(&preprocessor->device_includes, "#if __has_include(<%s>)\n#include <%s>\n#endif\n",
                name, name);
    preprocessor->lacks_headers = true; /* for the part that is not built in */
}

void include_header(Preprocessor *preprocessor) {
    Header header;
    read_header_name(preprocessor, &header);
    if (matches_any(toolkit_headers, header.name))
        return;
    /* A project may have an mma.h or a folder named cuda of its own. */
    bool is_nvidias = matches_any(device_headers, header.name);
    bool may_be_own = !is_nvidias || (header.is_quoted && matches_any("mma.h cuda/*", header.name));
    if (may_be_own && find_header(preprocessor, &header))
        open_header(preprocessor, &header);
    else if (is_nvidias)
        note_device_header(preprocessor, header.name);
    else if (matches_any(optional_headers, header.name))
        return;
    else if (preprocessor->unit->no_files)
        source_fail(preprocessor->arena, header.place,
                    "#include of \"%.200s\" is not allowed: the host has set the limit no_files",
                    header.name);
    else if (!header.is_quoted)
        preprocessor->lacks_headers = true;
    else
        source_fail(preprocessor->arena, header.place,
                    "cannot find the header \"%.200s\"; list its folder in the `include` option",
                    header.name);
}

bool include_exists(Preprocessor *preprocessor) {
    Header header;
    read_header_name(preprocessor, &header);
    return matches_any(toolkit_headers, header.name) || find_header(preprocessor, &header);
}
