#include "front/c/preprocess.h"

#include "front/c/preprocessor.h"

#include <string.h>

static void add_token(Arena *arena, TokenList *tokens, Token token) {
    if (tokens->count == MAX_TOKENS)
        source_fail(arena, token.place,
                    "the source is too large: over %d tokens after macro expansion", MAX_TOKENS);
    LIST_PUSH(arena, tokens, token);
}

Token *preprocess(Spellings *spellings, Arena *lasting, const SourceUnit *unit, Language language) {
    Arena *arena = spellings->arena;
    Preprocessor preprocessor = {.spellings = spellings,
                                 .arena = arena,
                                 .lasting = lasting,
                                 .unit = unit,
                                 .language = language,
                                 .undefined = ARENA_NEW(arena, Macro),
                                 .source_size = unit->file.length,
                                 .scratch = {.arena = arena}};
    LIST_EACH (define, &unit->defines)
        macro_define_for_user(&preprocessor, define);
    LIST_PUSH(arena, &preprocessor.files,
              (OpenFile){.lexer = lexer_open(spellings, &unit->file), .folder = unit->folder});

    TokenList tokens = {0};
    do
        add_token(arena, &tokens, expand_next(&preprocessor));
    while (tokens.items[tokens.count - 1].kind != TOKEN_END);
    return tokens.items;
}

Token *tokenize(Spellings *spellings, const SourceFile *file) {
    Lexer lexer = lexer_open(spellings, file);
    TokenList tokens = {0};
    do
        add_token(spellings->arena, &tokens, lexer_next(&lexer));
    while (tokens.items[tokens.count - 1].kind != TOKEN_END);
    return tokens.items;
}

/* Sets of dialects. */
enum { SHOWS_CUDA = 1, SHOWS_OPENCL = 2 };

static unsigned dialect_shown(const Token *token, const Token *next) {
    if (token_is(token, "__global__") || token_is(token, "__device__") ||
        token_is(token, "__constant__"))
        return SHOWS_CUDA;
    if (token_is(token, "__kernel") ||
        (token_is(token, "kernel") && (token_is(next, "void") || token_is(next, "__attribute__"))))
        return SHOWS_OPENCL;
    return 0;
}

static unsigned dialect_of_name(const char *file_name) {
    const char *extension = strrchr(file_name, '.');
    if (!extension)
        return 0;
    if (strcmp(extension, ".cu") == 0 || strcmp(extension, ".cuh") == 0)
        return SHOWS_CUDA;
    return strcmp(extension, ".cl") == 0 ? SHOWS_OPENCL : 0;
}

/* Directives count for less than code, since they may define one dialect's words in the other. */
Language preprocess_find_language(Spellings *spellings, const SourceUnit *unit) {
    unsigned in_code = 0, in_directives = 0, *shown = &in_code;
    Lexer lexer = lexer_open(spellings, &unit->file);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END;) {
        Token next = lexer_next(&lexer);
        if (token.starts_line)
            shown = token_is(&token, "#") ? &in_directives : &in_code;
        *shown |= dialect_shown(&token, &next);
        token = next;
    }
    unsigned clues[] = {in_code, dialect_of_name(unit->file.name), in_code ? 0 : in_directives};
    for (size_t i = 0; i < COUNT_OF(clues); i++)
        if (clues[i] == SHOWS_CUDA || clues[i] == SHOWS_OPENCL)
            return clues[i] == SHOWS_CUDA ? LANGUAGE_CUDA : LANGUAGE_OPENCL;
    arena_fail(spellings->arena, ERROR_SOURCE,
               "%s: cannot tell the source's language: it has %s; pass language = \"cuda\" or "
               "\"opencl\"",
               unit->file.name,
               in_code || in_directives ? "both CUDA's words and OpenCL's"
                                        : "no __global__ or __kernel function");
}
