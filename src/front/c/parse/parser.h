/* parser.h: what parse/, cxx/ and builtin/ share. They turn tokens into the typed tree. */
#ifndef LUAGPU_FRONT_C_PARSE_PARSER_H
#define LUAGPU_FRONT_C_PARSE_PARSER_H

#include "front/c/lower/lower.h"
#include "front/c/parse/keywords.h"
#include "front/c/patterns.h"
#include "front/c/preprocess.h"

#include <string.h>

typedef enum {
    SYMBOL_VARIABLE,
    SYMBOL_TYPE,
    SYMBOL_VALUE, /* it stands for an expression, as an enumerator does */
    SYMBOL_FUNCTION,
    SYMBOL_FIELD,
    SYMBOL_NAMESPACE,
    SYMBOL_TEMPLATE, /* of a class, an alias or a variable */
    SYMBOL_PACK,
    SYMBOL_SKIPPED, /* its declaration could not be parsed */
} SymbolKind;

typedef struct Symbol Symbol;
typedef struct Template Template;
typedef LIST(Symbol) SymbolList;

/* What a name means. A tag is kept under the name "struct NAME". The arguments of templates are
 * symbols too. */
struct Symbol {
    SymbolKind kind;
    const Spelling *name;
    Scope *scope;
    const Symbol *previous; /* in its scope */
    const Token *declared_at;
    union {
        Variable *variable;
        const Type *type;
        Expr *value;
        FunctionList functions;
        Scope *space;
        Template *template;
        struct Pack *pack;
        const char *failure;
    };
};

typedef enum { SCOPE_NAMESPACE, SCOPE_CLASS, SCOPE_TEMPLATE, SCOPE_BLOCK } ScopeKind;

/* Scopes outlive their closing brace, since templates and bodies are parsed when they are needed.
 */
struct Scope {
    ScopeKind kind;
    Scope *parent;
    const Spelling *name; /* a namespace's or class's, or NULL */
    const char *prefix;   /* of the names in it, such as "outer::inner::" */
    const Symbol *last;
    LIST(Scope *) imports;         /* base classes, or the namespaces that it is using */
    LIST(Scope *) dependent_bases; /* those of `imports` that a template's parameters decide */
    size_t visit;                  /* the last search that came here */
    const Type *type;              /* a class's */

    SymbolList arguments; /* a SCOPE_TEMPLATE's, one for each parameter */
    /* These pass to the scopes inside it. */
    bool is_library, is_templated, has_packs;
    bool is_pattern; /* some parameter of a template is yet to be deduced */
};

/* The function whose body is being parsed. */
typedef struct {
    Function *function;
    Statement *breakable, *loop, *selection; /* the innermost of each, or NULL */
    Map labels;                              /* by Spelling * */
    Map case_values;                         /* by switch and value */
} Body;

/* A name as it is used, perhaps with a qualifier and template arguments. */
typedef struct {
    const Token *token;   /* its last word */
    Scope *qualifier;     /* or NULL */
    const Symbol *symbol; /* NULL if nothing declares it */
    const Token *end;     /* a function's template arguments start here */
} Name;

typedef enum {
    FAILURE_MISTAKE,
    FAILURE_UNKNOWN,       /* a name, which a missing header may declare */
    FAILURE_NOT_COVERED,   /* the source may well be valid */
    FAILURE_UNKNOWN_TRAIT, /* the same, where ruling a template out would choose the wrong one */
    FAILURE_LIMIT,         /* no attempt recovers from it */
} Failure;

typedef struct Parser {
    Arena *arena; /* the scratch one */
    Output *output;
    Language language;
    Spellings *spellings;
    const SourceFile *main_file;
    bool asserts, lacks_headers, calls_indirectly;
    bool wants_signatures; /* of kernels alone, so all else may fail */

    /* Where it is reading; see Bookmark. */
    const Token *token; /* the next one */
    Scope *scope;
    Body *body;           /* or NULL */
    const Origin *origin; /* or NULL */
    unsigned nesting;
    bool in_angles; /* so `>` is no operator */

    unsigned depth;       /* the nesting of this place and of all that wait for it */
    bool is_substituting; /* so what C++ forbids must fail, to rule a template out */
    size_t work, visit;
    Failure failure;                /* the last one's kind */
    LIST(const char **) unfinished; /* where to note a failure, for each thing being parsed */

    Map symbols; /* by scope and spelling */
    Scope *global, *library;
    struct {
        const Token *start;
        const Scope *scope;
        Name name;
    } last_name; /* a name is often read twice: first to see whether it is a type */

    FunctionList definitions; /* all that the source itself defines, but for templates */

    FunctionList kernels;    /* templates too */
    Map outside_definitions; /* by the names of a scope and of a function in it */
    Map directives;          /* by two namespaces: where the first starts using the second */
    Map used_builtins; /* by a scope, and a name that it took with `using std::sin` or the like */
    Map unread;        /* from a Spelling * to the failure of a device function's declaration */
    Map skipped;       /* from the Spelling * of a name in host code to why it cannot be used */
    unsigned suggestion_counts[2]; /* outside bodies, and inside them */
    unsigned loaded_libraries;

    /* Built-ins are parsed with names of their own, so the user's cannot get in their way. */
    struct Parser *prelude; /* NULL until it is needed; the prelude's is itself */
    Map builtins, instances;
} Parser;

/* A place to come back to after a detour. */
typedef struct {
    const Token *token;
    Scope *scope;
    Body *body;
    const Origin *origin;
    unsigned nesting, depth;
    bool in_angles;
} Bookmark;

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
    Attributes attributes;  /* those of the specifiers too */
    Scope *qualifier;       /* as in `Shape::area`, or NULL */
    const Token *arguments; /* the `<` of a specialisation, or NULL */
    bool is_pack;
} Declarator;

/* What a glance at a C++ declaration shows. */
typedef struct {
    const Token *start, *end;
    const Token *name;       /* the first that it declares, or NULL */
    const Token *owner;      /* the last name in its qualifier, or NULL */
    const Token *arguments;  /* the `<` after that, or NULL */
    const Token *parameters; /* a function's `(`, or NULL */
    unsigned flags;          /* the specifiers outside all brackets */
    bool is_class, is_qualified, has_body, is_defaulted;
} Outline;

enum { MAX_TITLE_LENGTH = 400 }; /* templates could make names that grow exponentially */

#define FAIL(parser, place, ...) fail_as(parser, FAILURE_MISTAKE, place, __VA_ARGS__)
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

static inline bool is_word(const Token *token, const char *text) {
    return strcmp(text_of(token), text) == 0;
}

typedef void Work(Parser *parser, void *context);

/* failure.c */
_Noreturn void fail_as(Parser *parser, Failure kind, SourcePlace place, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* For valid code that this compiler does not take. `what` is plural. */
_Noreturn void fail_not_covered(Parser *parser, SourcePlace place, const char *what);
/* Raises a message that `attempt` gave. */
_Noreturn void fail_again(Parser *parser, const char *message);
/* Runs work(parser, context), and gives NULL. After a failure it gives the message, with the parser
 * back where it was. */
const char *attempt(Parser *parser, Work *work, void *context);
/* The same for a template that may not suit, which only some failures can show. */
const char *attempt_substitution(Parser *parser, Work *work, void *context);
/* Whether the code being read decides if a template suits. */
bool is_strict(const Parser *parser);
/* Whether the last failure, in code at `place` that no kernel needs so far, can wait for a use. */
bool can_wait(const Parser *parser, SourcePlace place);
/* Counts tokens read and the like against the limit. */
void spend(Parser *parser, size_t work);
/* Brackets each rule that may lead back to itself. */
void nest(Parser *parser);
void unnest(Parser *parser);
/* Goes to read other tokens, outside any body. */
Bookmark detour(Parser *parser, const Token *token, Scope *scope);
void resume(Parser *parser, Bookmark bookmark);
/* For an instance, or with no title a part of the library, that `place` needs. */
const Origin *make_origin(Parser *parser, const char *title, SourcePlace place);

/* outline.c */
/* The token after the `>` that closes `opening`, judged without parsing. */
const Token *after_angles(Parser *parser, const Token *opening);
/* The comma, semicolon or closing bracket that ends an item of a list. */
const Token *end_of_item(Parser *parser, const Token *token, bool in_angles);
const Token *after_statement(Parser *parser, const Token *token);
/* From the `{`, or the `:` of a constructor's initialisers. */
const Token *after_body(Parser *parser, const Token *token);
/* `start` is after any template header. */
Outline outline_declaration(Parser *parser, const Token *start);

/* cursor.c */
const Token *advance(Parser *parser);
/* The token after the next one. */
const Token *peek(const Parser *parser);
bool accept_token(Parser *parser, int keyword);
void expect(Parser *parser, char punctuator);
const Token *expect_name(Parser *parser);
_Noreturn void fail_expected(Parser *parser, const char *what);
/* The token after the bracket that matches `opening`. */
const Token *after_group(Parser *parser, const Token *opening);
/* Joins neighbouring string literals. */
char *parse_string(Parser *parser, size_t *length);
/* A copy that lasts as long as the module. */
const char *keep_text(Parser *parser, const char *text);

/* scope.c */
Scope *scope_create(Parser *parser, ScopeKind kind, Scope *parent);
void scope_open(Parser *parser);
void scope_close(Parser *parser);
/* The innermost scope of that kind at or around `scope`, or NULL. */
Scope *scope_around(Scope *scope, ScopeKind kind);
/* Both fail if the scope has the name already. The first declares it in the current one. */
Symbol *scope_declare(Parser *parser, const Token *name, SymbolKind kind);
Symbol *scope_declare_in(Parser *parser, Scope *scope, const Token *name, SymbolKind kind);
/* Gives `name` the meaning of `symbol` in the current scope. */
void scope_bind(Parser *parser, const Token *name, const Symbol *symbol);
/* Each gives NULL for an unknown name: in one scope alone; also in what that imports; and in the
 * current scope, all around it, the library and the dialect itself. */
Symbol *scope_find_here(const Parser *parser, const Scope *scope, const Spelling *name);
const Symbol *scope_find_in(Parser *parser, Scope *scope, const Spelling *name);
const Symbol *scope_find(Parser *parser, const Token *name);
/* The same as the last, but a pack stays whole while it is being expanded. */
const Symbol *scope_find_whole(Parser *parser, const Token *name);
bool scope_is_inside(const Scope *scope, const Scope *outer);
/* As "outer::inner::name". */
const char *qualified_title(Parser *parser, const Scope *scope, const Token *name);
/* Adds those of a SYMBOL_FUNCTION that are not there yet; any other symbol, or NULL, adds none. */
void add_overloads(Parser *parser, FunctionList *functions, const Symbol *symbol);
/* A name token for any text. */
const Token *make_name(Parser *parser, const char *text, SourcePlace place);

/* unknown.c */
/* Notes that `name` belongs to host code. `what` finishes "'name' ...". */
void note_skipped(Parser *parser, const Token *name, const char *what);
/* Keeps `error` for every name that the declaration might have declared. */
void note_failure(Parser *parser, const Outline *outline, const char *error);
_Noreturn void fail_because(Parser *parser, const char *error, const char *name, SourcePlace use);

void fail_if_not_covered(Parser *parser, const Token *name);
void note_host_function(Parser *parser, const Token *name);
void fail_if_skipped(Parser *parser, const Spelling *name, SourcePlace use);
/* `what` is "name", "type" or "function". */
_Noreturn void fail_unknown(Parser *parser, const Token *name, const char *what);

_Noreturn void fail_unknown_name(Parser *parser, const Name *name, const char *what);
/* For a function's name that is used as a value, and cannot be one. */
_Noreturn void fail_uncalled(Parser *parser, const Name *name);
_Noreturn void fail_unknown_member(Parser *parser, const Type *record, const Token *name);

/* specifiers.c */
bool starts_declaration(Parser *parser, const Token *token);
/* The same, but not for a value that is made from a type, such as `float(x)` or `Point{1, 2}`. */
bool starts_type(Parser *parser, const Token *token);
void parse_attributes(Parser *parser, Attributes *attributes);
Specifiers parse_specifiers(Parser *parser);
/* From `typeof` or `decltype`. */
const Type *parse_typeof(Parser *parser);

/* declarators.c */
/* One with a qualifier leaves the parser in a scope inside that, until the declaration ends. */
Declarator parse_declarator(Parser *parser, const Specifiers *specifiers);
const Type *parse_type_name(Parser *parser);
/* What follows `operator` in the name of a conversion. */
const Type *parse_conversion_type(Parser *parser);
Parameter parse_parameter(Parser *parser);
/* Gives the failure, as `attempt` does. */
const char *attempt_parameter(Parser *parser, Parameter *parameter);
/* From the opening parenthesis, with what C++ allows after the closing one. */
const Type *parse_parameters(Parser *parser, const Type *result);
/* `pattern` with its `auto` filled in, so that it suits `value`. */
const Type *deduce_auto(Parser *parser, const Type *pattern, const Expr *value);
/* `what` names the thing that needs a size. */
void require_complete(Parser *parser, const Type *type, SourcePlace place, const char *what);
void check_type_limits(Parser *parser, const Type *type, SourcePlace place);
/* As on NVIDIA's GPUs it is a double, so it must not be part of anything that the host lays out. */
void refuse_long_double(Parser *parser, const Type *type, SourcePlace place);
const Type *make_array_type(Parser *parser, const Type *element, uint64_t count, SourcePlace place);

/* records.c */
const Type *parse_record(Parser *parser);
/* Incomplete, and not yet declared. `tag` may be NULL. */
const Type *create_record(Parser *parser, const char *name, const Token *tag, Scope *parent);
/* From after the tag. */
void parse_record_body(Parser *parser, const Type *type, Attributes *attributes);
void add_member(Parser *parser, const Type *whole, const Declarator *declarator, Member member);
/* The declaration of data members, after its specifiers. */
void parse_fields(Parser *parser, const Type *whole, const Specifiers *specifiers);

/* The tag after `struct`, `union` or `enum`, or NULL. */
const Token *parse_tag(Parser *parser, Attributes *attributes);
void declare_tag(Parser *parser, Scope *scope, const Token *tag, const Type *type);
/* A definition looks only in its own scope. */
const Type *find_tag(Parser *parser, const Token *tag, bool is_definition);

/* enums.c */
const Type *parse_enum(Parser *parser);

/* declarations.c */
/* Gives a chain of the statements that start private variables' lives; it may be empty. */
Statement *parse_declaration(Parser *parser);

void parse_static_assert(Parser *parser);
void declare_typedef(Parser *parser, const Declarator *declarator);

/* variables.c */
Variable *make_variable(Parser *parser, const char *name, SourcePlace place, const Type *type);
/* Reads any initialiser. Gives the statement that starts its life, if it is private. */
Statement *declare_variable(Parser *parser, unsigned flags, const Declarator *declarator);
/* Starts the life of a private variable. `value` has its type already, or is NULL. */
Statement *make_declaration(Parser *parser, Variable *variable, Expr *value);

/* Adds the declaration of a variable that the source cannot name, and gives a use of it. */
Expr *hold(Parser *parser, Statement ***end, const Type *pattern, Expr *value);
/* Its members become names of the current scope. */
Statement *declare_anonymous_union(Parser *parser, const Specifiers *specifiers);

/* functions.c */
/* The class or namespace that gets a function which is declared in `scope`. */
Scope *home_of(Scope *scope, unsigned flags);
/* Belongs to `home`, but is not yet among its names. */
Function *make_function(Parser *parser, Scope *home, unsigned flags, const Declarator *declarator);
void add_function(Parser *parser, Function *function);
/* Skips the body, if one follows, and tells whether one did. */
bool declare_function(Parser *parser, const Specifiers *specifiers, const Declarator *declarator);
/* Takes any body at the cursor, with the names of the parameters in `type`, and tells if it did. */
bool define_function(Parser *parser, Function *function, const Type *type);

/* bodies.c */
/* In the current scope. */
void declare_parameters(Parser *parser, const Type *signature, Function *function);
/* Parses the body of a function that is defined, unless that has been done. */
void parse_body(Parser *parser, Function *function);
/* Notes a use. The body is parsed at once only if its result or its value is wanted. */
void need_function(Parser *parser, Function *function, SourcePlace use);
/* What is called between these two is not needed. */
size_t begin_unevaluated(const Parser *parser);
void end_unevaluated(Parser *parser, size_t mark);
void parse_with_callees(Parser *parser, Function *function);
void set_result_type(Parser *parser, Function *function, const Type *result);
/* Raises the mistakes in functions that no kernel needs. */
void check_idle_functions(Parser *parser);

/* unit.c */
/* Declarations, up to a `}` or the end of the source. */
void parse_declarations(Parser *parser);
/* Runs parse(parser, context) on one declaration, unless it is the host's. A failure is kept for
 * later if it can be. */
void parse_or_skip(Parser *parser, const Outline *outline, Work *parse, void *context);
/* The same, with parse_declaration. */
void declare_or_skip(Parser *parser, const Outline *outline);
/* Looks through a source for methods that only their definitions mark __device__. */
void note_device_methods(const Token *token);
/* Whether the declaration is of a function that device code cannot call. */
bool is_host_function(const Parser *parser, const Outline *outline);

/* kernels.c */
/* Notes one whose declaration could not be parsed. */
void add_failed_kernel(Parser *parser, const Token *name, const char *error);
/* One of `kernels`, or a new instance; or NULL. `phrase` has the tokens of `name`. */
Function *find_kernel(Parser *parser, FunctionList kernels, const char *name, const Token *phrase);
/* All plain kernels, and the instances that the source's tokens name. */
FunctionList list_kernels(Parser *parser, const Token *source);
/* Asks for the arguments of a kernel template of that name, or with NULL of any name. */
void fail_if_only_templates(Parser *parser, const char *name);

/* excerpt.c: the text lasts as long as the module. */
const char *excerpt_device_code(Parser *parser, const Preprocessed *preprocessed);

/* initializers.c */
/* An expression or a list in braces, as a `type`. An array's result has the size that was found. */
Expr *parse_initializer(Parser *parser, const Type *type);
/* The list of `type{...}` or `(type){...}`. */
Expr *parse_typed_list(Parser *parser, const Type *type);
/* The arguments of `type(...)`, from the opening parenthesis. */
Expr *parse_construction(Parser *parser, const Type *type);
/* A struct, array or vector, from values for its first parts. */
Expr *make_aggregate(Parser *parser, const Type *type, ExprList values, SourcePlace place);
/* An EXPR_BRACES, now that its type is known. */
Expr *parse_braces_as(Parser *parser, const Expr *braces, const Type *type);
/* As `type{}` gives it. */
Expr *make_zero(Parser *parser, const Type *type, SourcePlace place);

/* statements.c */
Statement *make_statement(Parser *parser, StatementKind kind, SourcePlace place);
/* From the opening brace, in the scope that is open. */
Statement *parse_block(Parser *parser);
/* GNU C's `({ ... })`, from the brace. */
Expr *parse_statement_expression(Parser *parser);
/* Gives the new end of the chain. */
Statement **append(Statement **end, Statement *chain);
Statement *make_expression_statement(Parser *parser, Expr *expr);
/* Runs a chain, and then gives `value`, which may be NULL. */
Expr *make_statement_expression(Parser *parser, Statement *chain, Expr *value, SourcePlace place);
/* Sets statement->body, a block, for a loop or a switch. */
void parse_breakable_body(Parser *parser, Statement *statement);

/* expressions.c */
Expr *parse_expression(Parser *parser);
Expr *parse_assignment(Parser *parser);
Expr *parse_conditional(Parser *parser);
/* From the opening parenthesis or brace. */
ExprList parse_arguments(Parser *parser);
/* Passes over a list, and gives an EXPR_BRACES. */
Expr *parse_braces(Parser *parser);
Expr *make_sequence(Parser *parser, ExprList parts);
/* What a binary operator applies to. */
Expr *parse_unary(Parser *parser);
bool is_binary_operator(const Token *token);
/* The binary operator at the cursor, with the two halves of `>>` joined. */
const Token *parse_operator(Parser *parser);

/* primary.c */
Expr *parse_primary(Parser *parser);
/* False for a private variable of a function around this one. */
bool is_within_reach(const Parser *parser, const Symbol *symbol);
/* The value of a variable, a field of `this`, or the like. */
Expr *use_symbol(Parser *parser, const Symbol *symbol, const Token *name);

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
/* The first gives a member that is a reference as the pointer which it is stored as. */
Expr *make_slot(Parser *parser, Expr *whole, const Member *member);
Expr *make_field(Parser *parser, Expr *whole, const Member *member);
/* A value of which only the type matters. */
Expr *make_placeholder(Parser *parser, const Type *type, SourcePlace place);
/* The same, as a parameter or result of that type is seen: a reference gives what it refers to. */
Expr *make_stand_in(Parser *parser, const Type *type, SourcePlace place);
ExprList parameter_stand_ins(Parser *parser, const Type *signature, SourcePlace place);
bool is_lvalue(const Expr *expr);
/* What C++ calls an rvalue. */
bool is_temporary(const Expr *expr);
/* Whether it makes a new object, which C++ puts in its final place with no copy. */
bool is_fresh(const Expr *object);
/* Whether decltype gives a reference for it. */
bool is_declared_reference(const Expr *expr);
/* Checks that `expr` may be assigned to, and notes that it is. */
void require_changeable(Parser *parser, const Expr *expr, SourcePlace place);
/* Whether it is made only of constants and the addresses of module variables. */
bool is_fixed_address(const Expr *expr);
/* The characters of a string literal, or NULL for anything else. */
const char *string_literal_of(const Expr *expr);

/* conversions.c */
/* How well an argument suits a parameter; lower is better. */
typedef unsigned Fit;
enum {
    FIT_EXACT,
    FIT_QUALIFIED,
    FIT_PROMOTED,
    FIT_CONVERTED,       /* plus the steps to a base class */
    FIT_LOOSE = 100,     /* to void *, and plus 1 to bool */
    FIT_USER = 200,      /* plus the fit of what a conversion operator gives */
    FIT_TOLERATED = 400, /* C allows it and C++ does not, so it is the last resort */
    FIT_NONE = 1000,
};
/* `shape`'s lanes, of another type. */
const Type *with_dtype(Parser *parser, const Type *shape, Dtype dtype);
/* The type of an expression's value: an array gives a pointer. */
const Type *decayed_type(Parser *parser, const Type *type);
/* An expression as an operand. */
Expr *decay(Parser *parser, Expr *expr);
/* With no check that C allows it. */
Expr *convert(Parser *parser, Expr *expr, const Type *type);
Expr *convert_to_condition(Parser *parser, Expr *expr);
/* The first leaves out constructors and conversion operators. */
Fit standard_fit(Parser *parser, Expr *expr, const Type *type);
Fit conversion_fit(Parser *parser, Expr *expr, const Type *type);
/* As assignment does. `purpose` finishes "cannot convert A to B ...". */
Expr *convert_implicitly(Parser *parser, Expr *expr, const Type *type, const char *purpose);
Expr *convert_explicitly(Parser *parser, Expr *expr, const Type *type, SourcePlace place);
Expr *make_bit_cast(Parser *parser, Expr *expr, const Type *type, SourcePlace place);
/* A cast's result: what is done to it does not reach the variable that it came from. */
Expr *make_new_value(Parser *parser, Expr *expr);
bool is_null_constant(const Expr *expr);
/* False only for a plain reference to what is not const. */
bool takes_temporaries(const Type *type);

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
/* Both start at the opening parenthesis. */
Expr *parse_call(Parser *parser, const Name *name);
Expr *parse_indirect_call(Parser *parser, Expr *callee);

bool takes_count(const Type *signature, size_t count);
/* Adds the arguments to `passed`, converted, and then the defaults. */
void pass_arguments(Parser *parser, const Function *function, ExprList arguments, SourcePlace place,
                    ExprList *passed);
/* The arguments have their parameters' types already. */
Expr *make_call(Parser *parser, Function *function, ExprList arguments, SourcePlace place);
/* As "(int, float *)". */
const char *describe_arguments(Parser *parser, ExprList arguments);

/* diagnostics.c: each starts at the opening parenthesis. */
Expr *parse_printf(Parser *parser, const Token *name);
Expr *parse_assert(Parser *parser, const Token *name);

/* constants.c */
/* The expression as constants alone, or NULL if it is not known at compile time. */
Expr *fold(Parser *parser, const Expr *expr);
/* `what` names the thing that must be constant. */
int64_t require_integer_constant(Parser *parser, Expr *expr, const char *what);
/* An initialiser's bytes, or NULL for zeros. `*unknown` gets any part that is not constant. */
const void *constant_bytes(Parser *parser, const Expr *initializer, const Expr **unknown);

#endif
