/* excerpt.c: the device code of a whole CUDA program, for a compiler that takes no host code. It
 * is the kernels, and the declarations that their words lead to. */
#include "front/c/cxx/cxx.h"

typedef struct {
    const Token *start, *end;
    bool is_kept;
} Piece;

typedef LIST(Piece *) Pieces;

typedef struct {
    Parser *parser;
    const Token *source;
    bool *is_dropped; /* by token */
    Map declarers;    /* from a Spelling * to the Pieces that may declare it */
    Pieces all, kept;
    bool uses_std;
} Excerpt;

/* What the host's headers would have declared. */
static const char standard_names[] =
    "typedef signed char int8_t; typedef unsigned char uint8_t;\n"
    "typedef short int16_t; typedef unsigned short uint16_t, ushort;\n"
    "typedef int int32_t; typedef unsigned uint32_t, uint; typedef unsigned long ulong;\n"
    "typedef long long int64_t; typedef unsigned long long uint64_t, uintptr_t;\n"
    "typedef float2 cufftComplex; typedef double2 cufftDoubleComplex;\n"
    "typedef unsigned long long CUtexObject, CUsurfObject;\n"
    "#undef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n"
    "#undef NAN\n#define NAN __int_as_float(0x7fffffff)\n";

static const char standard_library[] =
    "#if __has_include(<cuda/std/array>)\n"
    "#include <cuda/std/array>\n#include <cuda/std/limits>\n"
    "#include <cuda/std/type_traits>\n#include <cuda/std/utility>\n"
    "namespace std { using namespace cuda::std; }\n#endif\n";

static void keep(Excerpt *excerpt, Piece *piece) {
    if (!piece->is_kept)
        LIST_PUSH(excerpt->parser->arena, &excerpt->kept, piece);
    piece->is_kept = true;
}

static void drop(Excerpt *excerpt, const Token *start, const Token *end) {
    memset(excerpt->is_dropped + (start - excerpt->source), true, (size_t)(end - start));
}

static void note_declarer(Excerpt *excerpt, const Token *name, Piece *piece) {
    Arena *arena = excerpt->parser->arena;
    void **list = map_place(arena, &excerpt->declarers, &name->spelling, sizeof(Spelling *));
    *list = *list ? *list : ARENA_NEW(arena, Pieces);
    LIST_PUSH(arena, (Pieces *)*list, piece);
}

static Outline outline_past_headers(Parser *parser, const Token *token) {
    while (keyword_of(token) == KEYWORD_TEMPLATE)
        token = keyword_of(token + 1) == '<' ? after_angles(parser, token + 1) : token + 1;
    if (keyword_of(token) == '{')
        return (Outline){.start = token, .end = after_group(parser, token)};
    Outline outline = outline_declaration(parser, token);
    outline.end += outline.end == token && token->kind != TOKEN_END;
    return outline;
}

static void drop_host_methods(Excerpt *excerpt, const Token *brace) {
    Parser *parser = excerpt->parser;
    for (const Token *token = brace + 1, *end = after_group(parser, brace) - 1; token < end;) {
        if (keyword_of(token) == KEYWORD_ACCESS) {
            token += 2;
            continue;
        }
        Outline member = outline_past_headers(parser, token);
        if (is_host_function(parser, &member))
            drop(excerpt, token, member.end);
        token = member.end;
    }
}

/* Notes the names that a declaration of types or variables may declare, and tells if it can matter
 * to a kernel. */
static bool survey_names(Excerpt *excerpt, const Outline *outline, Piece *piece) {
    bool is_enum = false,
         matters =
             outline->is_class || outline->flags & ~(unsigned)(SPECIFIER_STATIC | SPECIFIER_EXTERN);
    for (const Token *token = outline->start; token < outline->end;) {
        int keyword = keyword_of(token);
        is_enum |= keyword == KEYWORD_ENUM;
        matters |= keyword == KEYWORD_USING || keyword == KEYWORD_NAMESPACE ||
                   qualifier_of(token) == QUALIFIER_CONST;
        if (keyword == '{' && outline->is_class && !is_enum)
            drop_host_methods(excerpt, token);
        if (matters && is_identifier(token) && keyword_of(token + 1) &&
            strchr(",;=[){}", keyword_of(token + 1)))
            note_declarer(excerpt, token, piece);
        bool is_declarator =
            keyword == '(' && (token == outline->start || keyword_of(token - 1) != ')');
        bool skips = opens_group(token) && !is_declarator && !is_enum;
        token = keyword == '=' ? end_of_item(excerpt->parser, token + 1, false)
                : skips        ? after_group(excerpt->parser, token)
                               : token + 1;
    }
    return matters;
}

static void survey(Excerpt *excerpt, const Token *start, const Outline *outline) {
    Parser *parser = excerpt->parser;
    Piece *piece = arena_copy(parser->arena, &(Piece){start, outline->end, false}, sizeof(Piece));
    LIST_PUSH(parser->arena, &excerpt->all, piece);
    if (is_host_function(parser, outline) ||
        (!outline->parameters && !survey_names(excerpt, outline, piece)))
        return;
    bool is_directive =
        keyword_of(start) == KEYWORD_USING && keyword_of(start + 1) == KEYWORD_NAMESPACE;
    bool is_operator = outline->name && (outline->name < start || outline->name >= outline->end);
    if (outline->flags & SPECIFIER_KERNEL || is_operator ||
        (is_directive && !is_word(start + 2, "std") &&
         (start[2].spelling->is_declared || is_word(start + 2, "nvcuda"))))
        keep(excerpt, piece);
    else if (outline->name)
        note_declarer(excerpt, outline->name, piece);
}

/* The token after the opening of a namespace or of `extern "C" {`, or NULL. */
static const Token *after_opening(const Token *token) {
    token += is_word(token, "inline") && keyword_of(token + 1) == KEYWORD_NAMESPACE;
    if (keyword_of(token) != KEYWORD_NAMESPACE && specifier_of(token) != SPECIFIER_EXTERN)
        return NULL;
    do
        token++;
    while (starts_name(token) || token->kind == TOKEN_STRING);
    return keyword_of(token) == '{' ? token + 1 : NULL;
}

static void follow_word(Excerpt *excerpt, const Token *word) {
    Pieces *pieces = is_identifier(word)
                         ? map_get(&excerpt->declarers, &word->spelling, sizeof(Spelling *))
                         : NULL;
    excerpt->uses_std |= is_word(word, "std");
    while (pieces && pieces->count)
        keep(excerpt, pieces->items[--pieces->count]);
}

static void follow_words(Excerpt *excerpt, const Piece *piece) {
    for (const Token *token = piece->start; token < piece->end; token++)
        if (!excerpt->is_dropped[token - excerpt->source])
            follow_word(excerpt, token);
}

const char *excerpt_device_code(Parser *parser, const Preprocessed *preprocessed) {
    const Token *source = preprocessed->tokens;
    Excerpt excerpt = {.parser = parser, .source = source};
    const Token *token = source;
    while (token->kind != TOKEN_END)
        token++;
    excerpt.is_dropped = ARENA_ARRAY(parser->arena, bool, (size_t)(token - source) + 1);
    for (token = source; token->kind != TOKEN_END;) {
        if (keyword_of(token) == '}' || after_opening(token)) {
            token = keyword_of(token) == '}' ? token + 1 : after_opening(token);
            continue;
        }
        Outline outline = outline_past_headers(parser, token);
        survey(&excerpt, token, &outline);
        token = outline.end;
    }
    for (token = preprocessed->phrase; token && token->kind != TOKEN_END; token++)
        follow_word(&excerpt, token);
    for (size_t i = 0; i < excerpt.kept.count; i++)
        follow_words(&excerpt, excerpt.kept.items[i]);
    LIST_EACH (piece, &excerpt.all)
        if (!(*piece)->is_kept)
            drop(&excerpt, (*piece)->start, (*piece)->end);

    Text text = {.arena = parser->arena};
    if (make_name(parser, "nv_bfloat16", source->place)
            ->spelling->is_declared) /* cuBLAS's header brings it */
        text_add(&text, "#if __has_include(<cuda_bf16.h>)\n#include <cuda_bf16.h>\n#endif\n");
    text_format(&text, "%s%s%s", preprocessed->device_includes,
                excerpt.uses_std ? standard_library : "", standard_names);
    for (token = source; token->kind != TOKEN_END; token++) {
        if (excerpt.is_dropped[token - source])
            continue;
        text_add(&text, text_of(token));
        text_add(&text, token->starts_shift ? "" : keyword_of(token) == ';' ? "\n" : " ");
    }
    return keep_text(parser, text_string(&text));
}
