/* builtin.h: the names that a dialect defines. Nothing is made for one until a source uses it.
 *
 * A built-in function is a row of the prelude (prelude.h), which is parsed for each type that it
 * is called with, and then inlined like any other function. */
#ifndef LUAGPU_FRONT_C_BUILTIN_BUILTIN_H
#define LUAGPU_FRONT_C_BUILTIN_BUILTIN_H

#include "front/c/builtin/prelude.h"
#include "front/c/parse/declarations.h"
#include "front/c/parse/expressions.h"

typedef enum {
    BUILTIN_PRELUDE,
    BUILTIN_MAKE,     /* make_float4 and the like */
    BUILTIN_BIT_CAST, /* as_float4 and the like */
} BuiltinKind;

typedef struct {
    BuiltinKind kind;
    LIST(PreludeRow) rows; /* the first that suits the arguments is taken */
    const Type *fixed;     /* T, where the name decides it, as sqrtf does */
    const Type *result;    /* R, where the name decides it, as convert_int4 does */
    unsigned lanes;        /* R has this many of T, as for vload4; or 0 */
    unsigned half_step;    /* for vload_half and the like: the halves from one vector to the next */
    unsigned rounding;     /* ROUNDING */
    bool takes_orders;     /* more arguments may follow, and change nothing */
    bool keeps_objects;    /* it takes a class as it is, not as the number that it converts to */
    bool is_borrowed;      /* CUDA has it only from its samples' helper_math.h */
} Builtin;

typedef void NameVisitor(void *context, const char *name, size_t length);

/* functions.c */
/* NULL if `language` has no such function. */
const Builtin *builtin_find(Parser *parser, Language language, const char *name);
/* The same for a name in the source, whose qualifier may rule it out. */
const Builtin *builtin_named(Parser *parser, const Name *name);
void builtin_each_function(Language language, NameVisitor *visit, void *context);

/* symbols.c */
/* A type such as size_t or a value such as threadIdx, or NULL. */
const Symbol *builtin_symbol(Parser *parser, Language language, const Token *name);
void builtin_each_symbol(Language language, NameVisitor *visit, void *context);

/* instances.c */
/* When the arguments do not suit it, fails if `must_suit`, and otherwise gives NULL. */
Expr *builtin_call(Parser *parser, const Builtin *builtin, const Token *name, ExprList arguments,
                   bool must_suit);

/* packed.c: a row's text for a name such as __vadd4, or NULL. */
const char *packed_definition(Arena *arena, const char *name);

/* intrinsics.c */
/* A call of one of the prelude's own primitives, or NULL if `name` is none. */
Expr *parse_intrinsic(Parser *parser, const Token *name);
/* IR_OP_COUNT if no operation has that name. */
IrOp find_operation(const char *name);

#endif
