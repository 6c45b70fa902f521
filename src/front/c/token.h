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
    struct Macro *macro; /* the preprocessor's */

    /* The parser's, which start as 0. */
    int keyword;
    bool is_declared, names_value, names_template;      /* in some scope */
    bool names_library_function;                        /* and no template of the source's own */
    bool names_empty_destructor, names_full_destructor; /* in definitions outside its class */
    bool names_device_method;                           /* in a definition outside its class */
    bool was_sought;                                    /* in the library */
} Spelling;

typedef struct {
    Arena *arena;
    Map by_text;
} Spellings;

Spelling *spelling_of(Spellings *spellings, const char *text, size_t length);

typedef struct {
    Spelling *spelling; /* "" for TOKEN_END */
    SourcePlace place;  /* for a token from a macro's body, where the macro was used */
    TokenKind kind : 8;
    bool starts_line : 1, follows_space : 1;
    bool never_expands : 1; /* the preprocessor's */
    bool starts_shift : 1;  /* in C++, `>>` comes as two of `>`, which may close two lists */
    bool never_fuses : 1;   /* `#pragma OPENCL FP_CONTRACT OFF` holds here */
    unsigned packing : 8;   /* the most alignment that `#pragma pack` allows here, or 0 */
    uint32_t span;          /* from an opening bracket to its match, or 0 if it has none */
} Token;

#endif
