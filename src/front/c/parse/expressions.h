/* expressions.h: parsing expressions, and giving them their types. */
#ifndef LUAGPU_FRONT_C_PARSE_EXPRESSIONS_H
#define LUAGPU_FRONT_C_PARSE_EXPRESSIONS_H

#include "front/c/parse/parser.h"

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
