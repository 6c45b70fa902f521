/* library.c: what the standard and CUDA headers would declare for kernels, written in C++. A part
 * is parsed when the source first uses one of its names. */
#include "front/c/cxx/cxx.h"
#include "front/c/preprocess.h"

/*    file      the names that call for it, as patterns for fnmatch */
#define PARTS(X)                                                                             \
    X(std, "std cuda")                                                                       \
    X(groups, "cooperative_groups")                                                          \
    X(runtime,                                                                               \
      "cudaExtent cudaPos cudaPitchedPtr cuda*Object_t CU*Object cufft*Real cufft*Complex")  \
    X(half, "half half2 __half* *bfloat16* *2half* __h[a-z]* __low* __high* h2[a-z]* hsqrt " \
            "hrsqrt hrcp hexp* hlog* hsin hcos htanh hceil hfloor hrint htrunc *_as_half")   \
    X(complex, "cu*Complex* cuC[a-z]* cuConj* make_cu*Complex")

#define AS_DATA(name, patterns)                                                  \
    __asm__(".pushsection .rodata\n"                                             \
            "library_" #name ": .incbin \"src/front/c/library/" #name ".cuh\"\n" \
            ".byte 0\n"                                                          \
            ".popsection");                                                      \
    extern const char library_##name[] __attribute__((visibility("hidden")));
PARTS(AS_DATA)

#define AS_ROW(name, patterns) {library_##name, patterns},
static const struct { const char *text, *patterns; } parts[] = {PARTS(AS_ROW)};

const char library_file_name[] = "built-in library";

static void load_part(Parser *parser, const char *text) {
    if (!parser->library) {
        parser->library = scope_create(parser, SCOPE_NAMESPACE, NULL);
        parser->library->is_library = true;
        LIST_PUSH(parser->arena, &parser->global->imports, parser->library);
    }
    SourceFile file = {library_file_name, text, strlen(text)};
    const Token *tokens = tokenize(
        parser->spellings, arena_copy(parser->output->lasting, &file, sizeof file), LANGUAGE_CUDA);
    Bookmark bookmark = detour(parser, tokens, parser->library);
    parser->origin = NULL;
    parse_declarations(parser);
    resume(parser, bookmark);
}

bool library_load(Parser *parser, const Token *name) {
    if (name->spelling->was_sought || !is_cuda(parser) || parser->prelude == parser)
        return false;
    name->spelling->was_sought = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!(parser->loaded_libraries & 1U << i) &&
            matches_any(parts[i].patterns, text_of(name))) {
            parser->loaded_libraries |= 1U << i;
            load_part(parser, parts[i].text);
            return true;
        }
    }
    return false;
}
