/* declarations.h: parsing declarations and statements, from a whole source down. */
#ifndef LUAGPU_FRONT_C_PARSE_DECLARATIONS_H
#define LUAGPU_FRONT_C_PARSE_DECLARATIONS_H

#include "front/c/parse/parser.h"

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
/* Gives the failure of parse_declaration, as `attempt` does. */
const char *attempt_declaration(Parser *parser);
/* parse_or_skip, with parse_declaration. */
void declare_or_skip(Parser *parser, const Outline *outline);
/* Looks ahead for what only a definition outside its class shows: that a method is __device__, or
 * that a destructor does nothing. */
void note_outside_methods(const Token *token);
/* Whether the declaration is of a function that device code cannot call. */
bool is_host_function(const Parser *parser, const Outline *outline);

/* kernels.c */
/* Notes one whose declaration could not be parsed. */
void add_failed_kernel(Parser *parser, const Token *name, const char *error);
/* One of `kernels`, or a new instance; or NULL. `phrase` has the tokens of `name`. */
Function *find_kernel(Parser *parser, FunctionList kernels, const char *name, const Token *phrase);
/* All plain kernels, and the instances that the source's tokens name. With `wants_one`, host
 * functions' own constants are read only if there is no kernel without them. */
FunctionList list_kernels(Parser *parser, const Token *source, bool wants_one);
/* Asks for the arguments of a kernel template of that name, or with NULL of any name. */
void fail_if_only_templates(Parser *parser, const char *name);

/* excerpt.c: the text lasts as long as the module. */
const char *excerpt_device_code(Parser *parser, const Preprocessed *preprocessed);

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

#endif
