/* preprocessor.h: what the preprocessor's own files share. Its interface is preprocess.h.
 *
 * Tokens are pulled through two stages. directive.c reads the files, obeying directives as it
 * meets them; expand.c replaces macros in what is left. */
#ifndef LUAGPU_FRONT_C_PREPROCESSOR_H
#define LUAGPU_FRONT_C_PREPROCESSOR_H

#include "base/text.h"
#include "front/c/lexer.h"
#include "ir/interface.h"

/* The limits are far above what real kernels need, and are reached in well under a second. */
enum {
    MAX_TOKENS = 1 << 20,         /* that the parser gets */
    MAX_EXPANSION_WORK = 1 << 23, /* tokens and characters that macros copy */
    MAX_NESTING = 256,            /* of macro calls in arguments, and of #if expressions */
    MAX_INCLUDE_DEPTH = 200,
    MAX_INCLUDES = 10000,
};

typedef LIST(Token) TokenList;

typedef enum {
    MACRO_OBJECT,
    MACRO_FUNCTION,
    MACRO_LINE,
    MACRO_FILE,
    MACRO_COUNTER,
} MacroKind;

typedef enum {
    PIECE_TOKEN,
    PIECE_PARAMETER,
    PIECE_OPTIONAL, /* __VA_OPT__, whose contents are the `length` pieces after it */
} PieceKind;

/* A piece of a macro's body. The operators # and ## are flags on their operands. */
typedef struct {
    Token token;
    PieceKind kind;
    uint32_t parameter, length;
    bool is_stringized, pastes_left, pastes_right;
} Piece;

typedef struct Macro {
    MacroKind kind;
    uint32_t parameter_count; /* with the variadic one, which is last */
    bool is_variadic;
    bool is_active; /* its replacement is being read, where its name does not expand */
    LIST(Piece) body;
} Macro;

/* Tokens that are read before the rest of the file. */
typedef struct {
    TokenList tokens;
    size_t next;
    Macro *macro; /* whose replacement this is; NULL if reading stops at its end */
    Token end;    /* what is read there */
} Replacement;

typedef struct {
    TokenList written, expanded;
    bool is_expanded, is_omitted;
} Argument;

typedef struct {
    SourceFile source;
    bool is_once;
} IncludedFile;

typedef struct {
    Lexer lexer;
    const char *folder;     /* searched first by #include "...", or NULL */
    IncludedFile *included; /* NULL for the main source */
    size_t outer_conditionals;
} OpenFile;

typedef struct {
    SourcePlace place;
    bool was_taken, has_else;
} Conditional;

typedef struct {
    Spellings *spellings;
    Arena *arena, *lasting;
    const SourceUnit *unit;
    Language language;
    Macro *undefined; /* marks a name that is no macro; NULL marks one not yet looked up */

    LIST(OpenFile) files;
    LIST(Conditional) conditionals;
    TokenList line; /* the directive being obeyed, after its name */
    Map included_by_identity, pushed_macros;
    size_t include_count, source_size;
    bool lacks_headers;
    bool never_fuses; /* see Token */
    uint8_t packing;  /* likewise */
    LIST(uint8_t) pushed_packings;
    Text device_includes;

    LIST(Replacement) replacements;
    LIST(Argument) arguments; /* of the calls in progress, innermost last */
    LIST(TokenList) spare_lists;
    Token lookahead;
    bool has_lookahead;
    Text scratch;
    size_t work;
    unsigned nesting, counter;
} Preprocessor;

/* directive.c */
/* `words` are those after `#pragma`. */
void obey_pragma(Preprocessor *preprocessor, const Token *words, size_t count);
/* The next token of the files that is no part of a directive or a skipped group. */
Token directive_next_token(Preprocessor *preprocessor);

/* macro.c */
/* What the name means now; NULL if it is no macro. */
Macro *macro_find(Preprocessor *preprocessor, Spelling *name);
/* The tokens are those after `#define`. */
void macro_define(Preprocessor *preprocessor, SourcePlace place, const TokenList *tokens);
void macro_define_for_user(Preprocessor *preprocessor, const SourceDefine *define);

/* predefined.c: the text after `#define` for a macro that the dialect has, or NULL. */
const char *predefined_macro(Language language, const Spelling *name);

/* expand.c */
Token expand_next(Preprocessor *preprocessor);
Token expand_next_as_written(Preprocessor *preprocessor);
/* From expand_open to expand_close only `tokens` are read, and then a TOKEN_END at `end`. */
void expand_open(Preprocessor *preprocessor, const TokenList *tokens, SourcePlace end);
void expand_close(Preprocessor *preprocessor);

/* condition.c: the value of the #if expression that expand_open has opened. */
bool condition_holds(Preprocessor *preprocessor);

/* include.c: both read a header's name through expand_next. */
void include_header(Preprocessor *preprocessor);
bool include_exists(Preprocessor *preprocessor);

static inline OpenFile *current_file(const Preprocessor *preprocessor) {
    return &preprocessor->files.items[preprocessor->files.count - 1];
}

#endif
