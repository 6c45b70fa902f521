/* lexer.h: a file's characters as preprocessing tokens. */
#ifndef LUAGPU_FRONT_C_LEXER_H
#define LUAGPU_FRONT_C_LEXER_H

#include "front/c/token.h"

/* For one file, and for a source together with all that it includes. */
enum { MAX_SOURCE_SIZE = 16 << 20 };

typedef struct {
    Spellings *spellings;
    const SourceFile *file;
    const char *at, *end; /* `at` never rests on a line splice */
    const char *counted;  /* `line` is the line of this character */
    uint32_t line;
    bool starts_line, follows_space; /* for the next token */
} Lexer;

/* Fails spellings->arena if the file is too large, or is UTF-16. */
Lexer lexer_open(Spellings *spellings, const SourceFile *file);

/* At the end of the file, a TOKEN_END every time. */
Token lexer_next(Lexer *lexer);

/* Skips blanks and comments, and tells whether that was all that the line had left. */
bool lexer_line_ended(Lexer *lexer);

/* Gives the line after the one that has just ended this number. */
void lexer_number_next_line(Lexer *lexer, uint32_t line);

bool token_is(const Token *token, const char *text);

#endif
