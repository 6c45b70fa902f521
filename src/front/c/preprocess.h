/* preprocess.h: the C preprocessor. */
#ifndef LUAGPU_FRONT_C_PREPROCESS_H
#define LUAGPU_FRONT_C_PREPROCESS_H

#include "front/c/token.h"
#include "ir/interface.h"

/* The dialect that the source's own words show. Fails `spellings->arena` if they show none. */
Language preprocess_find_language(Spellings *spellings, const SourceUnit *unit);

/* Both lists end in a TOKEN_END. */
typedef struct {
    const Token *tokens;
    const Token *phrase;         /* or NULL */
    const char *device_includes; /* #include lines for the CUDA headers that were not read */
    bool lacks_headers;          /* one that may declare things for kernels was not found */
} Preprocessed;

/* The unit's tokens, with the dialect's own macros (FLT_MAX, M_PI, NULL and the like) known.
 * `assert` is left to the parser. `phrase`, unless it is NULL, is expanded as if it came last.
 *
 * Tokens are in spellings->arena. Included files, which places point to, are in `lasting`. */
Preprocessed preprocess(Spellings *spellings, Arena *lasting, const SourceUnit *unit,
                        Language language, const SourceFile *phrase);

/* The tokens of a file that has no directives or macros, ending in a TOKEN_END. */
Token *tokenize(Spellings *spellings, const SourceFile *file, Language language);

#endif
