/* parser.h: the state that parse/, cxx/ and builtin/ share as they turn tokens into the typed tree:
 * the cursor, scopes and failures. The grammar is in declarations.h and expressions.h. */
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

    FunctionList kernels;                  /* templates too */
    LIST(const Template *) host_functions; /* those with bodies, but for templates */
    Map outside_definitions;               /* by the names of a scope and of a function in it */
    Map directives;    /* by two namespaces: where the first starts using the second */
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

#endif
