/* library.c: what the standard and CUDA headers would declare for kernels, written in C++. A part
 * is parsed when the source first uses one of its names.
 *
 * A paragraph that starts with a comment such as `// each add,+ sub,-` is repeated for each entry
 * there, with $1 and $2 standing for the entry's fields. */
#include "base/embed.h"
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
    X(random, "curand curand_* curand4 curandState* skipahead*")                             \
    X(atomic, "atomic atomic_ref atomic_thread_fence memory_order* thread_scope*")           \
    X(cub, "cub")                                                                            \
    X(std_complex, "complex thrust")                                                         \
    X(complex, "cu*Complex* cuC[a-z]* cuConj* make_cu*Complex")

#define AS_DATA(name, patterns) EMBED_FILE(library_##name, "src/front/c/library/" #name ".cuh")
PARTS(AS_DATA)

#define AS_ROW(name, patterns) {library_##name, patterns},
static const struct { const char *text, *patterns; } parts[] = {PARTS(AS_ROW)};

const char library_file_name[] = "built-in library";

static void add_filled(Text *text, const char *next, const char *end, const char *entry) {
    for (const char *mark; (mark = memchr(next, '$', (size_t)(end - next))); next = mark + 2) {
        const char *field = entry;
        for (char digit = '1'; digit < mark[1]; digit++) {
            field += strcspn(field, ", \n");
            field += *field == ',';
        }
        text_add_chars(text, next, (size_t)(mark - next));
        text_add_chars(text, field, strcspn(field, ", \n"));
    }
    text_add_chars(text, next, (size_t)(end - next));
}

static const char *repeat_paragraphs(Arena *arena, const char *next) {
    static const char mark[] = "// each ", more[] = "\n//  ";
    Text text = {.arena = arena};
    for (const char *entry; (entry = strstr(next, mark));) {
        text_add_chars(&text, next, (size_t)(entry - next));
        const char *start = strchr(entry, '\n');
        while (strncmp(start, more, strlen(more)) == 0)
            start = strchr(start + 1, '\n');
        next = strstr(start, "\n\n");
        next = next ? next : start + strlen(start);
        for (entry += strlen(mark); entry < start;) {
            add_filled(&text, start, next, entry);
            entry += strcspn(entry, " \n");
            entry += strspn(entry, " ");
            entry += *entry == '\n' ? strspn(entry, more) : 0;
        }
    }
    text_add(&text, next);
    return text_string(&text);
}

static void load_part(Parser *parser, const char *text) {
    if (!parser->library) {
        parser->library = scope_create(parser, SCOPE_NAMESPACE, NULL);
        parser->library->is_library = true;
        LIST_PUSH(parser->arena, &parser->global->imports, parser->library);
    }
    text = repeat_paragraphs(parser->output->lasting, text);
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
            library_load(parser,
                         make_name(parser, "std", name->place)); /* the others build on it */
            load_part(parser, parts[i].text);
            return true;
        }
    }
    return false;
}
