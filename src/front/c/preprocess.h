/* preprocess.h: the C preprocessor. */
#ifndef LUAGPU_FRONT_C_PREPROCESS_H
#define LUAGPU_FRONT_C_PREPROCESS_H

#include "front/c/token.h"
#include "ir/interface.h"

/* The dialect that the source's own words show. Fails `spellings->arena` if they show none. */
Language preprocess_find_language(Spellings *spellings, const SourceUnit *unit);

/* The unit's tokens, ending in a TOKEN_END, with the dialect's own macros (FLT_MAX, M_PI, NULL,
 * CLK_LOCAL_MEM_FENCE and the like) known. `assert` is left to the parser.
 *
 * Tokens are in spellings->arena. Included files, which places point to, are in `lasting`. */
Token *preprocess(Spellings *spellings, Arena *lasting, const SourceUnit *unit, Language language);

/* The tokens of a file that has no directives or macros, ending in a TOKEN_END. */
Token *tokenize(Spellings *spellings, const SourceFile *file);

#endif
