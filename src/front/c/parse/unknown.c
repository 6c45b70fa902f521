/* unknown.c: explaining a name that means nothing here. */
#include "base/nearest.h"
#include "front/c/builtin/builtin.h"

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
    {"nvcuda wmma", "tensor-core operations"},
    {"cutlass cute", "outside libraries"},
    {"sub_group_* get_sub_group_* get_num_sub_groups work_group_*",
     "sub-group and work-group functions"},
    {"texture tex[123]D* texCubemap* surf[123]D* surfCubemap*", "textures and surfaces"},
    {"image[123]d_* sampler_t read_image* write_image* get_image_* CLK_*", "images"},
    {"half[0-9]* convert_half* as_half*", "computations on half-precision floats"},
    {"__nv_fp[468]*", "floats of under 16 bits"},
    {"__int128 __int128_t __uint128_t", "integers of 128 bits"},
    {"wchar_t char16_t char32_t", "wide characters"},
    {"asm __asm __asm__", "inline assembly statements"},
    {"malloc free new delete", "allocations in device code"},
    {"try throw dynamic_cast typeid", "exceptions and run-time types"},
    {"cuda[A-Z]*", "the CUDA runtime's types and functions"},
    {"curand*", "cuRAND's rarer generators and distributions"},

    {"[jy][01n] [jy][01n]f cyl_bessel_*", "Bessel functions"},
    {"__fma*_r[zud]", "multiply-adds with directed rounding"},
    {"__pipeline_* __cvta_* __isGlobal __isShared __nv_*", "CUDA's low-level functions"},
};

static void keep_skipped(Parser *parser, const Token *name, Skipped skipped) {
    void **entry = map_place(parser->arena, &parser->skipped, &name->spelling, sizeof(Spelling *));
    if (!*entry)
        *entry = arena_copy(parser->arena, &skipped, sizeof skipped);
}

void note_skipped(Parser *parser, const Token *name, const char *what) {
    keep_skipped(parser, name, (Skipped){.what = what});
}

void note_failure(Parser *parser, const Outline *outline, const char *error) {
    const Token *name = outline->name;
    if (name)
        keep_skipped(parser, name, (Skipped){.error = error});
    if (outline->parameters)
        return;
    /* It must still hide the same name further out. */
    if (name && !outline->is_qualified && !outline->arguments && parser->scope != parser->global &&
        !scope_find_here(parser, parser->scope, name->spelling))
        scope_declare(parser, name, SYMBOL_SKIPPED)->failure = error;
    bool is_enum = false;
    for (const Token *token = outline->start;
         token < outline->end && (is_enum || keyword_of(token) != '=');) {
        is_enum |= keyword_of(token) == KEYWORD_ENUM;
        if (is_identifier(token))
            keep_skipped(parser, token, (Skipped){.error = error});
        token = opens_group(token) && !is_enum ? after_group(parser, token) : token + 1;
    }
}

void fail_because(Parser *parser, const char *error, const char *name, SourcePlace use) {
    parser->failure = FAILURE_NOT_COVERED;
    arena_fail(parser->arena, ERROR_SOURCE, "%s\n%s:%u: that is why '%s' cannot be used here",
               error, use.file->name, use.line, name);
}

void note_host_function(Parser *parser, const Token *name) {
    note_skipped(parser, name, "is a host function; mark it __device__ to call it from a kernel");
}

void fail_if_skipped(Parser *parser, const Spelling *name, SourcePlace use) {
    const Skipped *skipped = map_get(&parser->skipped, &name, sizeof(Spelling *));
    if (skipped && skipped->what)
        FAIL(parser, use, "'%s' %s", name->text, skipped->what);
    if (skipped)
        fail_because(parser, skipped->error, name->text, use);
}

void fail_if_not_covered(Parser *parser, const Token *name) {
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
    for (const Scope *scope = parser->scope; scope; scope = scope->parent)
        for (const Symbol *symbol = scope->last; symbol; symbol = symbol->previous)
            if (wants_type == (symbol->kind == SYMBOL_TYPE) &&
                wants_function == (symbol->kind == SYMBOL_FUNCTION))
                consider(nearest, symbol->name->text, symbol->name->length);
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

static bool may_suggest(Parser *parser) {
    return !parser->is_substituting &&
           parser->suggestion_counts[parser->body != NULL]++ < MAX_SUGGESTIONS;
}

static Nearest start_search(const Token *name) {
    return nearest_start(text_of(name), (name->spelling->length + 1) / 3);
}

static const char *suggestion(Parser *parser, const Nearest *nearest) {
    return nearest->name[0] ? arena_format(parser->arena, "; did you mean '%s'?", nearest->name)
                            : "";
}

static bool looks_like_macro(const Token *name) {
    return name->spelling->length == strspn(text_of(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

void fail_unknown(Parser *parser, const Token *name, const char *what) {

    fail_if_not_covered(parser, name);
    fail_if_skipped(parser, name->spelling, name->place);
    fail_if_other_dialect(parser, name);
    Nearest nearest = start_search(name);
    if (may_suggest(parser))
        consider_known_names(parser, &nearest, what);
    fail_as(parser, FAILURE_UNKNOWN, name->place, "unknown %s '%s'%s", what, text_of(name),
            !nearest.name[0] && looks_like_macro(name)
                ? "; if it is a macro, #define it or pass it in the option 'defines'"
                : suggestion(parser, &nearest));
}

static const char *suggest_member(Parser *parser, const Scope *scope, const Token *name) {
    Nearest nearest = start_search(name);
    for (const Symbol *symbol = scope && may_suggest(parser) ? scope->last : NULL; symbol;
         symbol = symbol->previous)
        consider(&nearest, symbol->name->text, symbol->name->length);
    return suggestion(parser, &nearest);
}

static _Noreturn void fail_unknown_in(Parser *parser, const Scope *scope, const Token *name) {
    fail_if_not_covered(parser, name);
    if (scope->is_library)
        fail_as(parser,
                matches_any("is_* has_* *_t *_v", text_of(name)) ? FAILURE_UNKNOWN_TRAIT
                                                                 : FAILURE_NOT_COVERED,
                name->place, "'%s%s' is not supported by this compiler%s", scope->prefix,
                text_of(name), suggest_member(parser, scope, name));
    fail_if_skipped(parser, name->spelling, name->place);
    fail_as(parser, FAILURE_UNKNOWN, name->place, "unknown name '%s%s'%s", scope->prefix,
            text_of(name), suggest_member(parser, scope, name));
}

void fail_unknown_name(Parser *parser, const Name *name, const char *what) {
    if (name->qualifier && name->qualifier != parser->global && !name->symbol)
        fail_unknown_in(parser, name->qualifier, name->token);
    if (name->symbol && name->symbol->kind == SYMBOL_TEMPLATE)
        fail_as(parser, FAILURE_NOT_COVERED, name->token->place,
                "'%s' is a template, so it needs its arguments, as in '%s<float>'",
                text_of(name->token), text_of(name->token));
    if (name->symbol && name->symbol->kind == SYMBOL_PACK)
        FAIL(parser, name->token->place, "'%s' is a pack, so it needs a '...' to expand it",
             text_of(name->token));
    if (name->symbol)
        FAIL(parser, name->token->place, "expected a %s, but '%s' is not one", what,
             text_of(name->token));
    fail_unknown(parser, name->token, what);
}

void fail_uncalled(Parser *parser, const Name *name) {
    if (name->symbol && is_cuda(parser))
        FAIL(parser, name->token->place,
             "'%s' may mean several functions, and none is the one wanted here",
             text_of(name->token));
    FAIL(parser, name->token->place, "'%s' is a%s function, so it must be called",
         text_of(name->token), name->symbol ? "" : " built-in");
}

void fail_unknown_member(Parser *parser, const Type *record, const Token *name) {
    const Scope *scope = record->record ? record->record->scope : NULL;
    if (scope && scope->is_library)
        fail_unknown_in(parser, scope, name);
    if (scope && at(parser, '('))
        fail_if_skipped(parser, name->spelling, name->place);
    FAIL(parser, name->place, "'%s' has no member '%s'%s",
         TYPE_NAME(parser, type_unqualified(parser->arena, record)), text_of(name),
         suggest_member(parser, scope, name));
}
