/* literal.h: the values of number, character and string tokens. A malformed one fails `arena`. */
#ifndef LUAGPU_FRONT_C_LITERAL_H
#define LUAGPU_FRONT_C_LITERAL_H

#include "front/c/token.h"
#include "ir/types.h"

typedef struct {
    Dtype dtype; /* by C's rules, with a 64-bit long: I32, U32, I64, U64, F32 or F64 */
    IrScalar value;
} Literal;

/* For a TOKEN_NUMBER or a TOKEN_CHARACTER. */
Literal literal_value(Arena *arena, const Token *token);

/* A TOKEN_STRING's characters with escapes undone, terminated, in `arena`. */
char *literal_string(Arena *arena, const Token *token, size_t *length);

#endif
