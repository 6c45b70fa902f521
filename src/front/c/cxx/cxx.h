/* cxx.h: what C++ adds to the parser: names, classes, overloads, templates and lambdas.
 *
 * A template is kept as tokens. An instance is made by parsing them again, in a scope that binds
 * the template's parameters, so no other part of the compiler ever meets a dependent type. */
#ifndef LUAGPU_FRONT_C_CXX_CXX_H
#define LUAGPU_FRONT_C_CXX_CXX_H

#include "front/c/parse/declarations.h"
#include "front/c/parse/expressions.h"

/* The names of members that have none in the source. */
#define CONSTRUCTOR_NAME "(constructor)"
#define DESTRUCTOR_NAME "(destructor)"
#define CONVERSION_NAME "(conversion)"
#define CLOSURE_NAME "(closure)" /* a lambda's own `this` */

typedef struct Pack {
    SymbolList elements;
    const Symbol *current; /* while it is being expanded */
} Pack;

typedef struct {
    SymbolKind kind;       /* SYMBOL_TYPE, SYMBOL_VALUE or SYMBOL_TEMPLATE */
    const Token *name;     /* or NULL */
    const Token *type;     /* where a value's type starts */
    const Token *fallback; /* its default, or NULL */
    bool is_pack;
} TemplateParameter;

struct Template {
    Scope *scope;          /* the one around it */
    bool has_header;       /* false for a plain function that is only being kept */
    const Template *outer; /* the header before its own, as a method outside its class has */
    LIST(TemplateParameter) parameters;
    Outline outline;
    const Template *definition;             /* a class's, or NULL */
    LIST(const Template *) specializations; /* of a class or variable, that are tried in turn */
    Map exact_specializations;              /* the others, by arguments_key */
    bool has_patterns;
    LIST(Parameter) patterns; /* of a function's parameters */
    Map instances;            /* by arguments_key */
};

/* A class that a template gives. Its members are parsed when they are first needed. */
typedef struct Instance {
    Template *template;
    Scope *scope;         /* that binds its parameters */
    SymbolList arguments; /* with packs spread out */
    bool is_started, is_pattern;
    const char *failure;
} Instance;

/* A call, as overloads are chosen for it. */
typedef struct {
    const Token *name;
    Expr *object; /* or NULL */
    ExprList arguments;
    SymbolList given;    /* its template arguments */
    bool wants_template; /* it has them, though perhaps none */
    bool is_operator;    /* so its object is also the first argument */
    bool assigns;        /* an operator that does, so its right side is evaluated first */
    bool is_conversion;  /* so neither an explicit constructor nor a second conversion will do */
} Call;

typedef struct Overloaded {
    Name name;
    Call call; /* with no arguments but those of a template */
} Overloaded;

typedef struct {
    Function *function; /* NULL when none is suitable */
    Fit worst;          /* among its arguments */
    bool is_ambiguous;
    const char *failure; /* why the last template was ruled out, or NULL */
} Choice;

typedef struct {
    Pack *pack;
    const Symbol *earlier; /* its element in an expansion around this one */
} PackUse;

/* An item of a list, which is read once, or once for each element of the packs in it. */
typedef struct {
    const Token *start, *end; /* `end` is NULL unless it is expanded */
    LIST(PackUse) packs;
    size_t next, count;
} Expansion;

/* names.c */
bool starts_name(const Token *token);
Name parse_name(Parser *parser);
/* The name at `token`, with the cursor left where it is. */
Name peek_name(Parser *parser, const Token *token);
/* An identifier, `operator+`, or `~Class`. For a conversion operator it sets `*result`. */
const Token *parse_last_word(Parser *parser, const Type **result);
/* The token after one `A::` or `A<...>::`, or NULL if none starts here. */
const Token *after_qualifier(Parser *parser, const Token *token);
/* Any `A::B::` before a name; NULL if there is none. */
Scope *parse_qualifier(Parser *parser);
/* Whether a name with this qualifier, which may be NULL, can be a built-in, as `std::sqrt` is. */
bool reaches_builtins(const Parser *parser, const Scope *qualifier, const Token *word);
/* The class, alias or variable template that a symbol can stand for, or NULL. */
Template *template_of(const Symbol *symbol);
/* The type that a name must stand for. */
const Type *parse_named_class(Parser *parser);

/* namespaces.c */
bool at_namespace(const Parser *parser);
void parse_namespace(Parser *parser);
void parse_using(Parser *parser);
/* Where lookup by an argument of this type starts, or NULL. */
Scope *associated_scope(const Parser *parser, const Type *type);
/* Adds the functions of that name that the type's own namespaces have. */
void add_associated(Parser *parser, FunctionList *functions, const Token *name, const Type *type);

/* classes.c */
/* From after the tag, up to the brace. */
void start_class(Parser *parser, const Type *whole);
void parse_class_member(Parser *parser, const Type *whole);
/* Notes what a constructor or destructor changes about its class, even if it is the host's. */
void note_method(Parser *parser, const Outline *outline);
/* Adds the members that C++ declares by itself. */
void finish_class(Parser *parser, const Type *whole);
/* At a constructor, destructor or conversion operator, which have no type before them. */
bool at_special_member(Parser *parser);
/* The steps from a class to one of its bases, or -1. It adds to `*offset`. */
int base_distance(Parser *parser, const Type *derived, const Type *base, uint64_t *offset);
Expr *convert_to_base(Parser *parser, Expr *object, const Type *base);

/* members.c */
/* What follows `.` or `->`, with the arguments if it is a method. */
Expr *parse_member_access(Parser *parser, Expr *object);
/* The object that a member of this class has when it is named alone, or NULL. */
Expr *object_for(Parser *parser, const Scope *home, SourcePlace place);
/* A static member, as it is named through an object, which is still evaluated. */
Expr *after_evaluating(Parser *parser, Expr *object, Expr *member);
Expr *select_field(Parser *parser, Expr *object, const Symbol *field);
Expr *use_field(Parser *parser, const Symbol *field, const Token *name);
/* Its methods of that name; none for a type that is no class. */
FunctionList find_methods(Parser *parser, const Type *type, const char *name);
/* Fails unless one suits. */
Expr *call_method(Parser *parser, Expr *object, const char *name, ExprList arguments);

/* construct.c */
/* `type(arguments)`, for a class. */
Expr *construct(Parser *parser, const Type *type, ExprList arguments, SourcePlace place);
/* What a variable with no initialiser gets, or NULL. */
Expr *default_value(Parser *parser, const Type *type, SourcePlace place);
/* A new object from one of the same class. */
Expr *copy_object(Parser *parser, Expr *object);
/* Lets a `return` move from a local variable, if the `type` of the result can be made that way. */
void move_if_local(Parser *parser, Expr *result, const Type *type);
/* A member's default initialiser, or NULL. */
Expr *parse_member_default(Parser *parser, const Record *record, const Member *member);
/* The statements that a constructor, or an implicit assignment, runs before its body. */
Statement *parse_member_initializers(Parser *parser, Function *function);
/* A constructor or assignment that only starts, copies or assigns the class's parts. `source` is
 * its parameter's type, or NULL. */
void declare_implicit(Parser *parser, const Type *whole, const Token *name, const Type *source);
void inherit_constructors(Parser *parser, const Type *whole, const Type *base);
/* `new (address) Type(...)`, from the first parenthesis. */
Expr *parse_placement(Parser *parser, const Token *word);
/* Fails if an object of the type would have code to run at the end of its life. */
void refuse_destructor(Parser *parser, const Type *type, SourcePlace place);

/* lists.c */
/* The T of a std::initializer_list<T>; NULL for any other type. */
const Type *list_element(const Type *type);
/* Both start at the brace. The second is for a class that has constructors. */
Expr *parse_initializer_list(Parser *parser, const Type *type);
Expr *parse_constructor_list(Parser *parser, const Type *type);

/* traits.c */
/* A call of `__is_class` or the like, from its parenthesis; NULL if `name` is no such thing. */
Expr *parse_trait(Parser *parser, const Token *name);
Expr *parse_noexcept(Parser *parser);

/* user_conversions.c */
Fit user_fit(Parser *parser, Expr *expr, const Type *type);
/* Calls the constructor or operator that user_fit found. */
Expr *convert_by_user(Parser *parser, Expr *expr, const Type *type);
/* The result of the object's best conversion operator, even an explicit one, or NULL. */
Expr *call_conversion(Parser *parser, Expr *object, const Type *type);
/* The number or pointer that an object converts to. Anything else stays as it is. */
Expr *convert_to_operand(Parser *parser, Expr *expr);

/* overloads.c */
bool suits_object(const Function *method, const Expr *object);
Choice choose_overload(Parser *parser, FunctionList functions, const Call *call);
/* Fails unless the choice is clear. */
Expr *call_choice(Parser *parser, FunctionList functions, Choice choice, const Call *call);
/* Both of those. */
Expr *call_best(Parser *parser, FunctionList functions, const Call *call);
/* The call of the user's own operator, or NULL if none fits. `right` may be NULL. */
Expr *call_operator(Parser *parser, const Token *sign, Expr *left, Expr *right);

/* parse/calls.c */
/* Any template arguments, and then those in parentheses. */
void parse_call_arguments(Parser *parser, Call *call);

/* function_pointers.c */
/* A function's name as a value. If it may mean several, that is an EXPR_OVERLOADED. */
Expr *make_function_pointer(Parser *parser, const Name *name);
Expr *point_to_function(Parser *parser, Function *function, SourcePlace place);
/* NULL if the constant points to no function of its type. */
Function *function_pointed_to(const Parser *parser, const Expr *constant);
/* The one of an EXPR_OVERLOADED that a pointer of that type can point to, or NULL. */
Function *overload_of_type(Parser *parser, const Expr *overloaded, const Type *pointer);

/* templates.c: from the word `template`. */
void parse_template(Parser *parser);

/* definitions.c */
void keep_definition(Parser *parser, const Template *definition);
/* For a host function, or one with a qualifier: keeps any body, and goes past it. */
void skip_function(Parser *parser, const Template *function);
/* Gives a function the body that a specialisation, or a definition elsewhere, has for it. */
void find_definition(Parser *parser, Function *function);

/* arguments.c */
/* From the `<`. */
SymbolList parse_template_arguments(Parser *parser);
/* Shares out arguments as written: one for each parameter, and SYMBOL_SKIPPED where none is. */
SymbolList assign_arguments(Parser *parser, const Template *template, SymbolList given,
                            SourcePlace use);
/* A scope in which the parameters are bound. Those that are SYMBOL_SKIPPED take their defaults. */
Scope *bind_parameters(Parser *parser, const Template *template, SymbolList found, SourcePlace use);
SymbolList spread_packs(Parser *parser, SymbolList arguments);
/* Equal for equal arguments. */
const char *arguments_key(Parser *parser, SymbolList arguments);
/* As "name<float, 256>". */
const char *instance_title(Parser *parser, const char *name, SymbolList arguments);

/* instances.c */
/* The class, alias or variable that the arguments at the cursor give. */
const Symbol *parse_instance(Parser *parser, Template *template);
/* Of a class or variable. */
void add_specialization(Parser *parser, Template *primary, const Template *special);
/* Parses the members of a class template's instance, if the type is one that has not had that. */
void complete_type(Parser *parser, const Type *type, SourcePlace use);
/* A function template's instance for a call, or NULL with `*failure` set. `*rank` is higher for a
 * more specialised template. */
Function *instance_for_call(Parser *parser, Function *generic, const Call *call, ExprList arguments,
                            int *rank, const char **failure);

/* deduce.c: both fill `found`, and give the template's rank, or -1 if the arguments disagree. */
int deduce_from_call(Parser *parser, Template *template, ExprList arguments, SymbolList found);
int deduce_specialization(Parser *parser, const Template *specialization, SymbolList arguments,
                          SymbolList found);

/* packs.c */
/* `for (Expansion e = expansion_at(parser, false); expansion_next(parser, &e);)` reads an item. */
Expansion expansion_at(Parser *parser, bool in_angles);
Expansion expansion_from(Parser *parser, const Token *start, bool in_angles);
bool expansion_next(Parser *parser, Expansion *expansion);
/* From the `...` after `sizeof`. */
Expr *parse_pack_size(Parser *parser);
/* Both start at the opening parenthesis. */
bool at_fold(Parser *parser);
Expr *parse_fold(Parser *parser);

/* lambdas.c */
Expr *parse_lambda(Parser *parser);
/* What a lambda with no captures gives as a function pointer of that type, or NULL. */
Function *lambda_as_function(Parser *parser, const Type *closure, const Type *pointer);
bool has_auto_parameter(const Type *signature);
/* The version of a function with `auto` parameters that the arguments give, or NULL; any other
 * function is its own. */
Function *version_for_call(Parser *parser, Function *function, ExprList arguments);

/* ranges.c */
/* Both start inside the parenthesis of `for`. */
bool at_range_for(Parser *parser);
Statement *parse_range_for(Parser *parser, Statement *loop);
/* Both start at the `&` or `[` of `auto [a, b]`. With no `value`, an initialiser follows. */
bool at_structured_binding(const Parser *parser, const Specifiers *specifiers);
Statement *parse_structured_binding(Parser *parser, const Specifiers *specifiers, Expr *value);

/* library.c */
extern const char library_file_name[];
/* Parses the part of the library that declares the name, and tells whether there was one left. */
bool library_load(Parser *parser, const Token *name);

#endif
