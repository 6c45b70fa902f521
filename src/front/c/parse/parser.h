/* parser.h: what the files of parse/ and builtin/ share. They turn tokens into the typed tree. */
#ifndef LUAGPU_FRONT_C_PARSE_PARSER_H
#define LUAGPU_FRONT_C_PARSE_PARSER_H

#include "front/c/lower/lower.h"
#include "front/c/parse/keywords.h"

enum { MAX_NESTING = 256 };

typedef enum { SYMBOL_VARIABLE, SYMBOL_TYPE, SYMBOL_CONSTANT, SYMBOL_FUNCTION } SymbolKind;

/* What a name means. A tag is kept under the name "struct NAME". */
typedef struct Symbol {
    SymbolKind kind;
    Spelling *name;
    struct Symbol *shadowed;
    unsigned scope;        /* 0 at file scope */
    const Function *owner; /* the function that it is local to, or NULL */
    union {
        Variable *variable;
        const Type *type;
        const Expr *constant;
        Function *function; /* the first of its overloads */
    };
} Symbol;

/* The function whose body is being parsed. */
typedef struct {
    Function *function;
    Statement *breakable, *loop, *selection; /* the innermost of each, or NULL */
    Map labels;                              /* by Spelling * */
    Map case_values;                         /* by switch and value */
} Body;

typedef struct Parser {
    Arena *arena; /* the scratch one */
    Output *output;
    Language language;
    Spellings *spellings;
    const Token *token; /* the next one */
    unsigned nesting;

    LIST(Symbol *) symbols; /* all that are in scope, the innermost last */
    unsigned scope;
    Body *body; /* or NULL */
    LIST(Function *) definitions;
    Map skipped; /* from the Spelling * of a name in host code to why it cannot be used */
    unsigned suggestion_count;
    bool asserts;

    /* Built-ins are parsed with names of their own, so the user's cannot get in their way. */
    struct Parser *prelude; /* NULL until it is needed; the prelude's is itself */
    Map builtins, instances;
} Parser;

typedef struct {
    uint64_t alignment; /* or 0 */
    const Token *packed;
    uint32_t required_block[3];
} Attributes;

typedef struct {
    const Type *type;
    unsigned flags; /* SPECIFIER_ bits */
    Attributes attributes;
} Specifiers;

typedef struct {
    const Token *name; /* NULL when it has none */
    SourcePlace place;
    const Type *type;
    Attributes attributes; /* those of the specifiers too */
} Declarator;

#define FAIL(parser, place, ...) source_fail((parser)->arena, place, __VA_ARGS__)
#define TYPE_NAME(parser, type) type_spelling((parser)->arena, type)

static inline bool at(const Parser *parser, int keyword) {
    return keyword_of(parser->token) == keyword;
}

static inline bool is_cuda(const Parser *parser) {
    return parser->language == LANGUAGE_CUDA;
}

static inline const char *text_of(const Token *token) {
    return token->spelling->text;
}

/* cursor.c */
const Token *advance(Parser *parser);
/* The token after the next one. */
const Token *peek(const Parser *parser);
bool accept_token(Parser *parser, int keyword);
void expect(Parser *parser, char punctuator);
const Token *expect_name(Parser *parser);
_Noreturn void fail_expected(Parser *parser, const char *what);
/* For valid code that this compiler does not take. `what` is plural. */
_Noreturn void fail_not_covered(Parser *parser, SourcePlace place, const char *what);
/* The token after the bracket that matches `opening`. */
const Token *after_group(Parser *parser, const Token *opening);
/* Brackets each rule that may lead back to itself. */
void nest(Parser *parser);
void unnest(Parser *parser);
/* Joins neighbouring string literals. */
char *parse_string(Parser *parser, size_t *length);
/* A copy that lasts as long as the module. */
const char *keep_text(Parser *parser, const char *text);

/* scope.c */
/* Gives a mark for scope_close or scope_forget. */
size_t scope_open(Parser *parser);
void scope_close(Parser *parser, size_t mark);
void scope_forget(Parser *parser, size_t mark);
/* Fails if the innermost scope has the name already. */
Symbol *scope_declare(Parser *parser, const Token *name, SymbolKind kind);
/* What the name means in the innermost scope alone, or NULL. */
Symbol *scope_find_here(const Parser *parser, const Spelling *name);
/* What the name means in any scope, or to the dialect itself, or NULL. */
const Symbol *scope_find(Parser *parser, const Token *name);
/* A name token for any text. */
const Token *make_name(Parser *parser, const char *text, SourcePlace place);

/* unknown.c */
/* Notes that `name` belongs to host code. `error` is why its declaration failed, or NULL. */
void note_skipped(Parser *parser, const Token *name, const char *what, const char *error);
void note_host_function(Parser *parser, const Token *name);
void fail_if_skipped(Parser *parser, const Spelling *name, SourcePlace use);
/* `what` is "name", "type" or "function". */
_Noreturn void fail_unknown(Parser *parser, const Token *name, const char *what);
_Noreturn void fail_unknown_member(Parser *parser, const Type *record, const Token *name);

/* specifiers.c */
bool starts_declaration(Parser *parser, const Token *token);
void parse_attributes(Parser *parser, Attributes *attributes);
Specifiers parse_specifiers(Parser *parser);

/* declarators.c */
Declarator parse_declarator(Parser *parser, const Specifiers *specifiers);
const Type *parse_type_name(Parser *parser);
/* `what` names the thing that needs a size. */
void require_complete(Parser *parser, const Type *type, SourcePlace place, const char *what);
void check_type_limits(Parser *parser, const Type *type, SourcePlace place);
const Type *make_array_type(Parser *parser, const Type *element, uint64_t count, SourcePlace place);

/* records.c */
const Type *parse_record(Parser *parser);
const Type *parse_enum(Parser *parser);

/* declarations.c */
/* Gives a chain of the statements that start private variables' lives; it may be empty. */
Statement *parse_declaration(Parser *parser);
void parse_static_assert(Parser *parser);
Variable *make_variable(Parser *parser, const char *name, SourcePlace place, const Type *type);

/* functions.c */
/* Skips the body, if one follows, and gives the function; NULL for a host function. */
Function *declare_function(Parser *parser, const Specifiers *specifiers,
                           const Declarator *declarator);
/* Parses the body of a function that is defined, unless that has been done. */
void parse_body(Parser *parser, Function *function);

/* unit.c */
void parse_unit(Parser *parser);

/* initializers.c */
/* An expression or a list in braces, as a `type`. An array's result has the size that was found. */
Expr *parse_initializer(Parser *parser, const Type *type);
/* The same for the arguments of `type(...)`, from the opening parenthesis. */
Expr *parse_construction(Parser *parser, const Type *type);

/* statements.c */
Statement *make_statement(Parser *parser, StatementKind kind, SourcePlace place);
/* From the opening brace, in the scope that is open. */
Statement *parse_block(Parser *parser);

/* expressions.c */
Expr *parse_expression(Parser *parser);
Expr *parse_assignment(Parser *parser);
Expr *parse_conditional(Parser *parser);
/* From the opening parenthesis. */
ExprList parse_arguments(Parser *parser);

/* primary.c */
Expr *parse_primary(Parser *parser);
Expr *make_string(Parser *parser, const char *text, size_t length, SourcePlace place);

/* nodes.c */
/* `operands` is copied. */
Expr *make_node(Parser *parser, ExprKind kind, const Type *type, SourcePlace place, size_t count,
                Expr *const *operands);
Expr *make_constant(Parser *parser, const Type *type, IrScalar value, SourcePlace place);
/* `type` is any scalar or pointer. */
Expr *make_integer(Parser *parser, const Type *type, int64_t value, SourcePlace place);
Expr *make_operation(Parser *parser, IrOp op, const Type *type, SourcePlace place, size_t count,
                     Expr *const *operands);
Expr *make_use(Parser *parser, Variable *variable, SourcePlace place);
Expr *make_dereference(Parser *parser, Expr *pointer, SourcePlace place);
/* Of anything: what is not an lvalue gets a temporary. */
Expr *make_address(Parser *parser, Expr *expr, SourcePlace place);
Expr *make_member(Parser *parser, Expr *whole, const Token *name);
bool is_lvalue(const Expr *expr);
/* Checks that `expr` may be assigned to, and notes that it is. */
void require_changeable(Parser *parser, const Expr *expr, SourcePlace place);
/* The characters of a string literal, or NULL for anything else. */
const char *string_literal_of(const Expr *expr);

/* conversions.c */
/* How well an argument suits a parameter; lower is better. */
typedef enum { FIT_EXACT, FIT_QUALIFIED, FIT_PROMOTED, FIT_CONVERTED, FIT_NONE } Fit;
/* `shape`'s lanes, of another type. */
const Type *with_dtype(Parser *parser, const Type *shape, Dtype dtype);
/* The type of an expression's value: an array gives a pointer. */
const Type *decayed_type(Parser *parser, const Type *type);
/* An expression as an operand. */
Expr *decay(Parser *parser, Expr *expr);
/* With no check that C allows it. */
Expr *convert(Parser *parser, Expr *expr, const Type *type);
Expr *convert_to_condition(Parser *parser, Expr *expr);
Fit conversion_fit(Parser *parser, const Expr *expr, const Type *type);
/* As assignment does. `purpose` finishes "cannot convert A to B ...". */
Expr *convert_implicitly(Parser *parser, Expr *expr, const Type *type, const char *purpose);
Expr *convert_explicitly(Parser *parser, Expr *expr, const Type *type, SourcePlace place);
Expr *make_bit_cast(Parser *parser, Expr *expr, const Type *type, SourcePlace place);
bool is_null_constant(const Expr *expr);

/* operators.c */
Expr *make_unary(Parser *parser, const Token *sign, Expr *operand);
Expr *make_binary(Parser *parser, const Token *sign, Expr *left, Expr *right);
Expr *make_subscript(Parser *parser, Expr *base, Expr *index);
Expr *make_conditional(Parser *parser, SourcePlace place, Expr *condition, Expr *yes, Expr *no);
/* For `=` and the compound assignments. */
Expr *make_assignment(Parser *parser, const Token *sign, Expr *target, Expr *value);
Expr *make_increment(Parser *parser, const Token *sign, Expr *target, bool gives_old);
/* Bools as the dialect's comparisons of `operands` give them: bool, int, or lanes of 0 and -1. */
Expr *make_truth(Parser *parser, Expr *bools, const Type *operands);

/* vectors.c */
Expr *make_swizzle(Parser *parser, Expr *vector, const Token *name);
Expr *make_lane(Parser *parser, Expr *vector, unsigned lane, SourcePlace place);
/* From scalars and shorter vectors. One scalar fills every lane. */
Expr *make_vector(Parser *parser, const Type *type, ExprList parts, SourcePlace place);

/* calls.c */
/* From the opening parenthesis. */
Expr *parse_call(Parser *parser, const Token *name);
/* The call of the user's own operator, or NULL if none fits. `right` may be NULL. */
Expr *call_operator(Parser *parser, const Token *sign, Expr *left, Expr *right);
/* The arguments have their parameters' types already. */
Expr *make_call(Parser *parser, Function *function, ExprList arguments, SourcePlace place);
/* As "(int, float *)". */
const char *describe_arguments(Parser *parser, ExprList arguments);
Expr *convert_argument(Parser *parser, Expr *argument, const Type *type, const Token *callee,
                       size_t position);

/* diagnostics.c: each starts at the opening parenthesis. */
Expr *parse_printf(Parser *parser, const Token *name);
Expr *parse_assert(Parser *parser, const Token *name);

/* constants.c */
/* The expression as constants alone, or NULL if it is not known at compile time. */
Expr *fold(Parser *parser, const Expr *expr);
/* `what` names the thing that must be constant. */
int64_t require_integer_constant(Parser *parser, Expr *expr, const char *what);
/* An initialiser's bytes, or NULL for zeros. `*unknown` gets a part that is not constant, if any.
 */
const void *constant_bytes(Parser *parser, const Expr *initializer, const Expr **unknown);

#endif
