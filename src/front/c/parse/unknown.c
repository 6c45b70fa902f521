/* unknown.c: explaining a name that means nothing here. */
#include "base/nearest.h"
#include "front/c/builtin/builtin.h"

#include <fnmatch.h>
#include <string.h>

/* Host code may fail to parse any number of times, and each search reads every name. */
enum { MAX_SUGGESTIONS = 64 };

typedef struct {
    const char *what;  /* finishes "'name' ...", or NULL */
    const char *error; /* otherwise, what was wrong with its declaration */
} Skipped;

/* Valid names that this compiler does not take, as patterns for fnmatch. */
static const struct {
    char patterns[96];
    char what[48];
} not_covered[] = {
    {"__shfl* __ballot* __any* __all* __activemask __syncwarp __match_*_sync __reduce_*_sync",
     "warp shuffles and votes"},
    {"sub_group_* get_sub_group_* get_num_sub_groups work_group_*",
     "sub-group and work-group functions"},
    {"cg cooperative_groups thread_block* thread_group this_thread_block", "cooperative groups"},
    {"texture tex[123]D* texCubemap* surf[123]D* cuda*Object_t CU*Object", "textures and surfaces"},
    {"image[123]d_* sampler_t read_image* write_image* get_image_* CLK_*", "images"},
    {"half half[0-9]* __half* *2half* *bfloat16* vload*_half* vstore*_half* convert_half*",
     "half-precision floats"},
    {"asm __asm __asm__", "inline assembly statements"},
    {"malloc free new delete", "allocations in device code"},
    {"this typename virtual friend try throw", "C++ classes, templates and exceptions"},
    {"cuda[A-Z]*", "the CUDA runtime's types and functions"},
    {"curand*", "cuRAND's types and functions"},
    {"cu*Complex cuC[a-z]*", "cuComplex's types and functions"},
    {"clock clock64 clock_t", "clocks"},
    {"[jy][01n] [jy][01n]f cyl_bessel_*", "Bessel functions"},
    {"__[fd]*_r[zud]", "arithmetic functions with directed rounding"},
    {"shuffle shuffle2 async_work_group_strided_copy", "shuffles and strided copies of vectors"},
};

void note_skipped(Parser *parser, const Token *name, const char *what, const char *error) {
    void **entry = map_place(parser->arena, &parser->skipped, &name->spelling, sizeof(Spelling *));
    if (!*entry)
        *entry = arena_copy(parser->arena, &(Skipped){what, error}, sizeof(Skipped));
}

void note_host_function(Parser *parser, const Token *name) {
    note_skipped(parser, name, "is a host function; mark it __device__ to call it from a kernel",
                 NULL);
}

void fail_if_skipped(Parser *parser, const Spelling *name, SourcePlace use) {
    const Skipped *skipped = map_get(&parser->skipped, &name, sizeof(Spelling *));
    if (skipped && skipped->what)
        FAIL(parser, use, "'%s' %s", name->text, skipped->what);
    if (skipped)
        arena_fail(parser->arena, ERROR_SOURCE, "%s\n%s:%u: that is why '%s' cannot be used here",
                   skipped->error, use.file->name, use.line, name->text);
}

static bool matches_any(const char *patterns, const char *name) {
    char pattern[sizeof not_covered[0].patterns];
    for (; *patterns; patterns += strspn(patterns, " ")) {
        size_t length = strcspn(patterns, " ");
        plain_format(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length;
    }
    return false;
}

static void fail_if_not_covered(Parser *parser, const Token *name) {
    /* j0 and y1 are more often variables that someone forgot. */
    if (name->spelling->length == 2 && keyword_of(parser->token) != '(')
        return;
    for (size_t i = 0; i < COUNT_OF(not_covered); i++)
        if (matches_any(not_covered[i].patterns, text_of(name)))
            fail_not_covered(parser, name->place,
                             arena_format(parser->arena, "%s, such as '%s',", not_covered[i].what,
                                          text_of(name)));
}

static void fail_if_other_dialect(Parser *parser, const Token *name) {
    static const char *const titles[] = {
        [LANGUAGE_CUDA] = "CUDA C", [LANGUAGE_OPENCL] = "OpenCL C"};
    Language other = is_cuda(parser) ? LANGUAGE_OPENCL : LANGUAGE_CUDA;
    bool is_known =
        builtin_symbol(parser, other, name) || builtin_find(parser, other, text_of(name));
    for (size_t i = 0; i < keyword_row_count; i++)
        is_known |= text_of(name)[0] == '_' && strcmp(keyword_rows[i].text, text_of(name)) == 0;
    if (is_known)
        FAIL(parser, name->place, "'%s' is unknown in %s; it belongs to %s", text_of(name),
             titles[parser->language], titles[other]);
}

static void consider(void *nearest, const char *name, size_t length) {
    nearest_consider(nearest, name, length);
}

static void consider_known_names(Parser *parser, Nearest *nearest, const char *what) {
    bool wants_type = strcmp(what, "type") == 0, wants_function = strcmp(what, "function") == 0;
    for (size_t i = parser->symbols.count; i-- > 0;) {
        const Symbol *symbol = parser->symbols.items[i];
        if (wants_type == (symbol->kind == SYMBOL_TYPE) &&
            wants_function == (symbol->kind == SYMBOL_FUNCTION))
            consider(nearest, symbol->name->text, symbol->name->length);
    }
    for (size_t i = 0; i < keyword_row_count; i++)
        if (keyword_rows[i].dialects & 1U << parser->language && (wants_type || wants_function))
            consider(nearest, keyword_rows[i].text, strlen(keyword_rows[i].text));
    if (wants_function) {
        builtin_each_function(parser->language, consider, nearest);
        consider(nearest, "printf", strlen("printf"));
        consider(nearest, "assert", strlen("assert"));
    } else {
        builtin_each_symbol(parser->language, consider, nearest);
    }
}

static const char *suggestion(Parser *parser, const Nearest *nearest) {
    return nearest->name[0] ? arena_format(parser->arena, "; did you mean '%s'?", nearest->name)
                            : "";
}

static bool looks_like_macro(const Token *name) {
    return name->spelling->length == strspn(text_of(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

void fail_unknown(Parser *parser, const Token *name, const char *what) {
    if (name->spelling->symbol)
        FAIL(parser, name->place, "expected a %s, but '%s' is not one", what, text_of(name));
    fail_if_skipped(parser, name->spelling, name->place);
    fail_if_not_covered(parser, name);
    fail_if_other_dialect(parser, name);
    Nearest nearest = nearest_start(text_of(name), (name->spelling->length + 1) / 3);
    if (parser->body || parser->suggestion_count++ < MAX_SUGGESTIONS)
        consider_known_names(parser, &nearest, what);
    FAIL(parser, name->place, "unknown %s '%s'%s", what, text_of(name),
         !nearest.name[0] && looks_like_macro(name)
             ? "; if it is a macro, #define it or pass it in the option 'defines'"
             : suggestion(parser, &nearest));
}

void fail_unknown_member(Parser *parser, const Type *record, const Token *name) {
    Nearest nearest = nearest_start(text_of(name), (name->spelling->length + 1) / 3);
    if (record->record) {
        LIST_EACH (member, &record->record->members)
            if (member->name)
                consider(&nearest, member->name->text, member->name->length);
    }
    FAIL(parser, name->place, "'%s' has no member '%s'%s",
         TYPE_NAME(parser, type_unqualified(parser->arena, record)), text_of(name),
         suggestion(parser, &nearest));
}
