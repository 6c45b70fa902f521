#include "front/c/preprocess.h"

#include "front/c/literal.h"
#include "front/c/preprocessor.h"

#include <string.h>

static void add_token(Arena *arena, TokenList *tokens, Token token) {
    if (tokens->count == MAX_TOKENS)
        source_fail(arena, token.place,
                    "the source is too large: over %d tokens after macro expansion", MAX_TOKENS);
    LIST_PUSH(arena, tokens, token);
}

static Token *match_brackets(Arena *arena, TokenList tokens) {
    static const char brackets[] = "([{)]}";
    LIST(Token *) open[3] = {0};
    LIST_EACH (token, &tokens) {
        const char *bracket =
            token->kind == TOKEN_PUNCTUATOR ? strchr(brackets, token->spelling->text[0]) : NULL;
        size_t kind = bracket ? (size_t)(bracket - brackets) : 0;
        if (bracket && kind < COUNT_OF(open)) {
            LIST_PUSH(arena, &open[kind], token);
        } else if (bracket && open[kind -= COUNT_OF(open)].count) {
            Token *opening = open[kind].items[--open[kind].count];
            opening->span = (uint32_t)(token - opening);
        }
    }
    return tokens.items;
}

/* False at the end. */
static bool add_for_parser(Spellings *spellings, Language language, TokenList *tokens,
                           Token token) {
    token.span = 0;
    if (token.kind == TOKEN_PUNCTUATOR && language == LANGUAGE_CUDA && token_is(&token, ">>")) {
        token.spelling = spelling_of(spellings, ">", 1);
        token.starts_shift = true;
        add_token(spellings->arena, tokens, token);
        token.starts_shift = token.follows_space = false;
    }
    add_token(spellings->arena, tokens, token);
    return token.kind != TOKEN_END;
}

static TokenList list_tokens(Preprocessor *preprocessor, const SourceFile *file) {
    TokenList list = {.items = tokenize(preprocessor->spellings, file, preprocessor->language)};
    while (list.items[list.count].kind != TOKEN_END)
        list.count++;
    return list;
}

/* From after the word of _Pragma("..."). */
static void obey_pragma_operator(Preprocessor *preprocessor, SourcePlace place) {
    Token opening = expand_next(preprocessor), string = expand_next(preprocessor);
    Token closing = expand_next(preprocessor);
    if (!token_is(&opening, "(") || string.kind != TOKEN_STRING || !token_is(&closing, ")"))
        source_fail(preprocessor->arena, place, "expected a string in parentheses after _Pragma");
    SourceFile text = {.name = "_Pragma"};
    text.text = literal_string(preprocessor->arena, &string, &text.length);
    TokenList words = list_tokens(preprocessor, &text);
    obey_pragma(preprocessor, words.items, words.count);
}

static const Token *expand_all(Preprocessor *preprocessor) {
    TokenList tokens = {0};
    LIST(bool) outer = {0}; /* FP_CONTRACT in a block ends with it */
    const Spelling *pragma = spelling_of(preprocessor->spellings, "_Pragma", strlen("_Pragma"));
    for (;;) {
        Token token = expand_next(preprocessor);
        token.packing = preprocessor->packing;
        token.never_fuses = preprocessor->never_fuses;
        if (token_is(&token, "{"))
            LIST_PUSH(preprocessor->arena, &outer, preprocessor->never_fuses);
        else if (token_is(&token, "}") && outer.count)
            preprocessor->never_fuses = outer.items[--outer.count];
        if (token.spelling == pragma)
            obey_pragma_operator(preprocessor, token.place);
        else if (!add_for_parser(preprocessor->spellings, preprocessor->language, &tokens, token))
            return match_brackets(preprocessor->arena, tokens);
    }
}

static const Token *expand_phrase(Preprocessor *preprocessor, const SourceFile *phrase) {
    TokenList written = list_tokens(preprocessor, phrase);
    expand_open(preprocessor, &written, written.items[written.count].place);
    return expand_all(preprocessor);
}

Preprocessed preprocess(Spellings *spellings, Arena *lasting, const SourceUnit *unit,
                        Language language, const SourceFile *phrase) {
    Arena *arena = spellings->arena;
    Preprocessor preprocessor = {.spellings = spellings,
                                 .arena = arena,
                                 .lasting = lasting,
                                 .unit = unit,
                                 .language = language,
                                 .undefined = ARENA_NEW(arena, Macro),
                                 .source_size = unit->file.length,
                                 .device_includes = {.arena = arena},
                                 .scratch = {.arena = arena}};
    LIST_EACH (define, &unit->defines)
        macro_define_for_user(&preprocessor, define);
    LIST_PUSH(arena, &preprocessor.files,
              (OpenFile){.lexer = lexer_open(spellings, &unit->file), .folder = unit->folder});

    Preprocessed result = {.tokens = expand_all(&preprocessor)};
    result.phrase = phrase ? expand_phrase(&preprocessor, phrase) : NULL;
    result.device_includes = text_string(&preprocessor.device_includes);
    result.lacks_headers = preprocessor.lacks_headers;
    return result;
}

Token *tokenize(Spellings *spellings, const SourceFile *file, Language language) {
    Lexer lexer = lexer_open(spellings, file);
    TokenList tokens = {0};
    while (add_for_parser(spellings, language, &tokens, lexer_next(&lexer)))
        continue;
    return match_brackets(spellings->arena, tokens);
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
