/* keywords.h: the words and punctuators that the grammar knows. */
#ifndef LUAGPU_FRONT_C_PARSE_KEYWORDS_H
#define LUAGPU_FRONT_C_PARSE_KEYWORDS_H

#include "front/c/token.h"
#include "ir/interface.h"

/* A punctuator of one character is that character, and an ordinary name is KEYWORD_NONE. */
/* clang-format off */
enum {
    KEYWORD_NONE,
    PUNCTUATOR_ARROW = 128, PUNCTUATOR_INCREMENT, PUNCTUATOR_DECREMENT, PUNCTUATOR_SHIFT_LEFT,
    PUNCTUATOR_SHIFT_RIGHT, PUNCTUATOR_LESS_EQUAL, PUNCTUATOR_GREATER_EQUAL, PUNCTUATOR_EQUAL,
    PUNCTUATOR_NOT_EQUAL, PUNCTUATOR_AND, PUNCTUATOR_OR, PUNCTUATOR_SCOPE, PUNCTUATOR_ELLIPSIS,

    KEYWORD_IF, KEYWORD_ELSE, KEYWORD_FOR, KEYWORD_WHILE, KEYWORD_DO, KEYWORD_SWITCH, KEYWORD_CASE,
    KEYWORD_DEFAULT, KEYWORD_BREAK, KEYWORD_CONTINUE, KEYWORD_GOTO, KEYWORD_RETURN,
    KEYWORD_SIZEOF, KEYWORD_ALIGNOF, KEYWORD_VEC_STEP, KEYWORD_TRUE, KEYWORD_FALSE, KEYWORD_NULLPTR,
    KEYWORD_NAMED_CAST, KEYWORD_STATIC_ASSERT, KEYWORD_USING, KEYWORD_OPERATOR, KEYWORD_TEMPLATE,
    KEYWORD_NAMESPACE, KEYWORD_ACCESS, KEYWORD_NOEXCEPT, KEYWORD_DELETE,

    /* Added to an operator, for its compound assignment. */
    ASSIGNING = 1 << 12,

    /* The keywords that can begin a declaration, in groups. */
    GROUP_TYPE_WORD = 1 << 13,
    KEYWORD_VOID, KEYWORD_BOOL, KEYWORD_CHAR, KEYWORD_SHORT, KEYWORD_INT, KEYWORD_LONG,
    KEYWORD_FLOAT, KEYWORD_DOUBLE, KEYWORD_SIGNED, KEYWORD_UNSIGNED, KEYWORD_AUTO,

    GROUP_TYPE_FORM = 1 << 14,
    KEYWORD_STRUCT, KEYWORD_UNION, KEYWORD_ENUM, KEYWORD_TYPEOF, KEYWORD_DECLTYPE, KEYWORD_TYPENAME,

    GROUP_ATTRIBUTE = 1 << 15,
    KEYWORD_ATTRIBUTE, KEYWORD_ALIGN, KEYWORD_HINT,

    GROUP_QUALIFIER = 1 << 16, /* plus a QUALIFIER_ bit, or nothing for one that has no effect */
    GROUP_SPECIFIER = 1 << 17, /* plus a SPECIFIER_ bit, likewise */

    GROUP_MEMBER = ASSIGNING - 1, /* the mask that takes the group away */
};
/* clang-format on */

enum {
    SPECIFIER_TYPEDEF = 1 << 0,
    SPECIFIER_STATIC = 1 << 1,
    SPECIFIER_EXTERN = 1 << 2,
    SPECIFIER_CONSTEXPR = 1 << 3,
    SPECIFIER_KERNEL = 1 << 4,
    SPECIFIER_DEVICE = 1 << 5,
    SPECIFIER_SHARED = 1 << 6,
    SPECIFIER_CONSTANT = 1 << 7,
    SPECIFIER_FRIEND = 1 << 8,
    SPECIFIER_VIRTUAL = 1 << 9,
    SPECIFIER_EXPLICIT = 1 << 10,
    SPECIFIER_MUTABLE = 1 << 11,
    SPECIFIERS_ON_DEVICE =
        SPECIFIER_KERNEL | SPECIFIER_DEVICE | SPECIFIER_SHARED | SPECIFIER_CONSTANT,
};

typedef enum {
    IN_CUDA = 1 << LANGUAGE_CUDA,
    IN_OPENCL = 1 << LANGUAGE_OPENCL,
    IN_BOTH = IN_CUDA | IN_OPENCL,
} Dialects;

typedef struct {
    char text[20];
    int keyword;
    Dialects dialects;
} KeywordRow;

extern const KeywordRow keyword_rows[];
extern const size_t keyword_row_count;

/* Sets Spelling.keyword for all that the dialect has. */
void keywords_mark(Spellings *spellings, Language language);

static inline int keyword_of(const Token *token) {
    return token->spelling->keyword;
}

static inline unsigned specifier_of(const Token *token) {
    return keyword_of(token) & GROUP_SPECIFIER ? (unsigned)keyword_of(token) & GROUP_MEMBER : 0;
}

static inline unsigned qualifier_of(const Token *token) {
    return keyword_of(token) & GROUP_QUALIFIER ? (unsigned)keyword_of(token) & GROUP_MEMBER : 0;
}

static inline bool opens_group(const Token *token) {
    return keyword_of(token) == '(' || keyword_of(token) == '[' || keyword_of(token) == '{';
}

/* A name that is not a keyword. */
static inline bool is_identifier(const Token *token) {
    return token->kind == TOKEN_NAME && keyword_of(token) == KEYWORD_NONE;
}

#endif
