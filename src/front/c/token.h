/* token.h: what the preprocessor hands to the parser. */
#ifndef LUAGPU_FRONT_C_TOKEN_H
#define LUAGPU_FRONT_C_TOKEN_H

#include "base/map.h"
#include "base/source.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,   /* keywords too */
    TOKEN_NUMBER, /* as the preprocessor sees one; literal.h gives its value */
    TOKEN_CHARACTER,
    TOKEN_STRING, /* with its quotes; neighbours are not joined */
    TOKEN_PUNCTUATOR,
    TOKEN_OTHER, /* a stray character */
} TokenKind;

/* Tokens that are spelt alike share one Spelling, so pointers can be compared. */
typedef struct {
    const char *text;
    size_t length;
    struct Macro *macro;   /* the preprocessor's */
    struct Symbol *symbol; /* the parser's */
    int keyword;           /* the parser's; starts as 0 */
} Spelling;

typedef struct {
    Arena *arena;
    Map by_text;
} Spellings;

Spelling *spelling_of(Spellings *spellings, const char *text, size_t length);

typedef struct {
    Spelling *spelling; /* "" for TOKEN_END */
    SourcePlace place;  /* for a token from a macro's body, where the macro was used */
    TokenKind kind;
    bool starts_line, follows_space;
    bool never_expands; /* the preprocessor's */
} Token;

#endif
