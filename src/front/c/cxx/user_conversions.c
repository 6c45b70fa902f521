/* user_conversions.c: conversions through constructors and conversion operators. */
#include "front/c/cxx/cxx.h"

typedef struct {
    Function *function;
    Fit fit; /* of what it gives */
} Conversion;

static Function *instance_giving(Parser *parser, Function *generic, const Type *type,
                                 SourcePlace place) {
    if (!type)
        return NULL;
    Expr *wanted = make_placeholder(parser, type_referred(type), place);
    Call call = {.name = make_name(parser, CONVERSION_NAME, place)};
    return instance_for_call(parser, generic, &call, (ExprList){&wanted, 1, 0}, &(int){0},
                             &(const char *){NULL});
}

/* Of two methods that suit an object, the one with the lower number suits it better. */
static int object_distance(const Function *method) {
    return method->type->variant == VARIANT_RVALUE ? -1 : (int)method->self->qualifiers;
}

/* With no `type`, any number or pointer will do. */
static Conversion find_operator(Parser *parser, const Expr *object, const Type *type,
                                bool takes_explicit) {
    Conversion best = {NULL, FIT_NONE};
    FunctionList operators = find_methods(parser, object->type, CONVERSION_NAME);
    LIST_EACH (candidate, &operators) {
        Function *function = (*candidate)->type
                                 ? *candidate
                                 : instance_giving(parser, *candidate, type, object->place);
        if (!function || !function->self || !suits_object(function, object))
            continue;
        Expr *result = make_stand_in(parser, function->type->element, object->place);
        Fit fit = type                   ? standard_fit(parser, result, type)
                  : result->type->record ? FIT_NONE
                                         : FIT_EXACT;
        if (function->is_explicit && (!takes_explicit || fit > FIT_QUALIFIED))
            continue;
        /* The object's own fit comes first. */
        bool is_closer =
            best.function && object_distance(function) < object_distance(best.function);
        bool is_further =
            best.function && object_distance(function) > object_distance(best.function);
        if (fit != FIT_NONE &&
            (is_closer ||
             (!is_further && (fit < best.fit || (fit == best.fit && best.function->template)))))
            best = (Conversion){function, fit};
    }
    return best;
}

static Expr *call_operator_on(Parser *parser, Function *function, Expr *object) {
    Call call = {.name = make_name(parser, CONVERSION_NAME, object->place), .object = object};
    return call_choice(parser, (FunctionList){0}, (Choice){.function = function}, &call);
}

static Choice find_constructor(Parser *parser, const Type *type, const Call *call) {
    if (!takes_temporaries(type))
        return (Choice){0};
    return choose_overload(parser, find_methods(parser, type_referred(type), CONSTRUCTOR_NAME),
                           call);
}

static Call converting_call(Parser *parser, Expr **expr) {
    return (Call){.name = make_name(parser, CONSTRUCTOR_NAME, (*expr)->place),
                  .arguments = {expr, 1, 0},
                  .is_conversion = true};
}

/* What a lambda or an overloaded name gives as a function pointer of that type, or NULL. */
static Function *as_function(Parser *parser, const Expr *expr, const Type *type) {
    type = takes_temporaries(type) ? type_referred(type) : type;
    return expr->kind == EXPR_OVERLOADED ? overload_of_type(parser, expr, type)
                                         : lambda_as_function(parser, expr->type, type);
}

Fit user_fit(Parser *parser, Expr *expr, const Type *type) {
    if (as_function(parser, expr, type))
        return expr->kind == EXPR_OVERLOADED ? FIT_EXACT : FIT_USER;
    if (!expr->type->record && !type_referred(type)->record)
        return FIT_NONE;
    if (base_distance(parser, expr->type, type_referred(type), &(uint64_t){0}) >= 0)
        return FIT_NONE;

    Conversion conversion = find_operator(parser, expr, type, false);
    if (conversion.function)
        return FIT_USER + conversion.fit;
    Call call = converting_call(parser, &expr);
    return find_constructor(parser, type, &call).function ? FIT_USER : FIT_NONE;
}

Expr *convert_by_user(Parser *parser, Expr *expr, const Type *type) {
    Function *function = as_function(parser, expr, type);
    if (function)
        return point_to_function(parser, function, expr->place);
    Conversion conversion = find_operator(parser, expr, type, false);
    if (conversion.function)
        return call_operator_on(parser, conversion.function, expr);
    Call call = converting_call(parser, &expr);
    return call_choice(parser, (FunctionList){0}, find_constructor(parser, type, &call), &call);
}

Expr *call_conversion(Parser *parser, Expr *object, const Type *type) {
    Function *function = find_operator(parser, object, type, true).function;
    return function ? call_operator_on(parser, function, object) : NULL;
}

Expr *convert_to_operand(Parser *parser, Expr *expr) {
    Function *function = find_operator(parser, expr, NULL, false).function;
    return function ? call_operator_on(parser, function, expr) : expr;
}
