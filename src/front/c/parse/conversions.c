/* conversions.c: the one place where a value changes its type. */
#include "front/c/cxx/cxx.h"

const Type *with_dtype(Parser *parser, const Type *shape, Dtype dtype) {
    return shape->kind == TYPE_VECTOR
               ? type_vector(parser->arena, parser->language, dtype, shape->count)
               : type_scalar(dtype);
}

const Type *decayed_type(Parser *parser, const Type *type) {
    if (type->kind == TYPE_FUNCTION)
        return type_pointer(parser->arena, type);
    return type->kind == TYPE_ARRAY ? type_pointer(parser->arena, type->element)
                                    : type_unqualified(parser->arena, type);
}

Expr *decay(Parser *parser, Expr *expr) {
    if (expr->type->kind != TYPE_ARRAY)
        return expr;
    return make_node(parser, EXPR_ADDRESS, decayed_type(parser, expr->type), expr->place, 1, &expr);
}

bool is_null_constant(const Expr *expr) {
    return expr->type->variant == VARIANT_NULLPTR ||
           (expr->kind == EXPR_CONSTANT && !expr->constant.bits &&
            !dtype_is_float(expr->type->dtype));
}

static Expr *conversion_node(Parser *parser, Expr *expr, const Type *type) {
    return make_node(parser, EXPR_CONVERT, type, expr->place, 1, &expr);
}

static Expr *convert_to_bool(Parser *parser, Expr *expr, const Type *type) {
    SourcePlace place = expr->place;
    if (string_literal_of(expr))
        return make_integer(parser, type, true, place);
    if (expr->type->kind == TYPE_POINTER) {
        Expr *pointers[] = {expr, make_integer(parser, expr->type, 0, place)};
        expr = make_operation(parser, IR_DISTANCE, type_scalar(DTYPE_I64), place, 2, pointers);
    }
    /* OpenCL's comparisons give ints, which are mostly tested at once. */
    if (expr->kind == EXPR_CONVERT && type_same(expr->operands[0]->type, type))
        return expr->operands[0];
    return conversion_node(parser, expr, type);
}

/* Up or down between a class and a base that does not start where it does. */
static Expr *shift_between_classes(Parser *parser, Expr *pointer, const Type *to) {
    const Type *from = pointer->type->element;
    uint64_t up = 0, down = 0;
    if (base_distance(parser, from, to, &up) < 0)
        base_distance(parser, to, from, &down);
    if (up == down)
        return pointer;
    SourcePlace place = pointer->place;
    const Type *bytes = type_pointer(parser->arena, &type_char), *count = type_scalar(DTYPE_I64);
    Expr *start = conversion_node(parser, pointer, bytes);
    Expr *step = make_integer(parser, count, (int64_t)(up - down), place);
    if (pointer->kind == EXPR_ADDRESS || !parser->body)
        return make_node(parser, EXPR_ADVANCE, bytes, place, 2, (Expr *[]){start, step});
    /* A null pointer stays null. */
    Statement *first = NULL, **end = &first;
    Expr *use = hold(parser, &end, &type_auto, start);
    Expr *factors[] = {step, convert(parser, convert_to_condition(parser, use), count)};
    Expr *operands[] = {use, make_operation(parser, IR_MUL, count, place, 2, factors)};
    Expr *shifted = make_node(parser, EXPR_ADVANCE, bytes, place, 2, operands);
    return make_statement_expression(parser, first, shifted, place);
}

Expr *convert(Parser *parser, Expr *expr, const Type *type) {
    expr = decay(parser, expr);
    if (type_identical(expr->type, type))
        return expr;
    type = type_unqualified(parser->arena, type);
    if (type->variant == VARIANT_HALF)
        fail_not_covered(parser, expr->place,
                         "conversions to half-precision floats, without vstore_half,");
    if (type->kind == TYPE_VOID)
        return conversion_node(parser, expr, type);
    if (type->dtype == DTYPE_POINTER && expr->kind == EXPR_CONSTANT && is_null_constant(expr))
        return make_integer(parser, type, 0, expr->place);
    if (type->kind == TYPE_POINTER && expr->type->kind == TYPE_POINTER)
        expr = shift_between_classes(parser, expr, type->element);
    return type->dtype == DTYPE_BOOL ? convert_to_bool(parser, expr, type)
                                     : conversion_node(parser, expr, type);
}

static bool is_any_pointer(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_FUNCTION_POINTER;
}

Expr *convert_to_condition(Parser *parser, Expr *expr) {
    Expr *converted = call_conversion(parser, expr, type_scalar(DTYPE_BOOL));
    expr = decay(parser, converted ? converted : expr);
    if (expr->type->kind != TYPE_SCALAR && !is_any_pointer(expr->type))
        FAIL(parser, expr->place, "a condition must be a number or a pointer, but this is '%s'%s",
             TYPE_NAME(parser, expr->type),
             expr->type->kind == TYPE_VECTOR && !is_cuda(parser) ? "; use any() or all()" : "");
    return convert(parser, expr, type_scalar(DTYPE_BOOL));
}

static Fit tolerated_fit(const Parser *parser) {
    return is_strict(parser) ? FIT_NONE : FIT_TOLERATED;
}

/* For a pointer or reference to `from` that is to become one to `to`. */
static Fit target_fit(Parser *parser, const Type *from, const Type *to) {
    bool was_read_only = from->qualifiers & QUALIFIERS_READ_ONLY;
    bool is_read_only = to->qualifiers & QUALIFIERS_READ_ONLY;
    if (was_read_only && !is_read_only)
        return FIT_NONE;
    if (type_same(from, to) && from->qualifiers & ~to->qualifiers & QUALIFIER_VOLATILE)
        return FIT_CONVERTED;
    if (type_identical(from, to))
        return from->qualifiers == to->qualifiers ? FIT_EXACT : FIT_QUALIFIED;
    if (type_same(from, to))
        return FIT_CONVERTED;
    /* T ** to const T *const * */
    if (is_read_only && from->kind == TYPE_POINTER && to->kind == TYPE_POINTER)
        return target_fit(parser, from->element, to->element) <= FIT_QUALIFIED ? FIT_QUALIFIED
                                                                               : FIT_NONE;
    int steps = base_distance(parser, from, to, &(uint64_t){0});
    return steps < 0 ? FIT_NONE : FIT_CONVERTED + (Fit)steps;
}

static Fit pointer_fit(Parser *parser, const Expr *expr, const Type *from, const Type *to) {
    if (is_null_constant(expr))
        return FIT_CONVERTED;
    if (from->kind != TYPE_POINTER || to->kind != TYPE_POINTER || to->variant == VARIANT_NULLPTR)
        return FIT_NONE;
    Fit fit = target_fit(parser, from->element, to->element);
    if (fit != FIT_NONE || (from->element->kind != TYPE_VOID && to->element->kind != TYPE_VOID))
        return fit;
    const Type *target = type_qualified(parser->arena, &type_void, from->element->qualifiers);
    const Type *wanted = type_qualified(parser->arena, &type_void, to->element->qualifiers);
    if (target_fit(parser, target, wanted) == FIT_NONE)
        return FIT_NONE;
    return to->element->kind == TYPE_VOID ? FIT_LOOSE : tolerated_fit(parser);
}

/* FIT_NONE if the reference would need a converted copy. */
static Fit binding_fit(Parser *parser, const Expr *expr, const Type *reference) {
    if (is_untyped(expr))
        return FIT_NONE;
    Fit fit = target_fit(parser, expr->type, reference->element);
    /* `const long long &` takes a copy of a long, though they hold the same values. */
    if (fit == FIT_CONVERTED && !expr->type->record && takes_temporaries(reference) &&
        !type_identical(expr->type, reference->element))
        return FIT_NONE;
    return fit == FIT_QUALIFIED ? FIT_EXACT : fit;
}

bool takes_temporaries(const Type *type) {
    return type->kind != TYPE_REFERENCE || type->variant == VARIANT_RVALUE ||
           type->element->qualifiers & QUALIFIER_CONST;
}

static Fit scalar_fit(const Parser *parser, const Type *from, const Type *to) {
    if (from->kind != TYPE_SCALAR)
        return is_any_pointer(from) && to->dtype == DTYPE_BOOL && !from->variant ? FIT_LOOSE + 1
                                                                                 : FIT_NONE;
    if (to->enumeration || (from->enumeration && from->enumeration->is_scoped))
        return tolerated_fit(parser);
    Dtype promoted = from->dtype == DTYPE_F32 ? DTYPE_F64 : dtype_promoted(from->dtype);
    if (from->enumeration && from->dtype == to->dtype && promoted != to->dtype)
        return FIT_QUALIFIED; /* the type that it is based on comes before int */
    return promoted == to->dtype && !to->variant ? FIT_PROMOTED : FIT_CONVERTED;
}

typedef struct {
    const Expr *braces;
    const Type *type;
} BracesTrial;

static void try_braces(Parser *parser, void *context) {
    const BracesTrial *trial = context;
    parse_braces_as(parser, trial->braces, trial->type);
}

static Fit braces_fit(Parser *parser, const Expr *braces, const Type *type) {
    if (attempt(parser, try_braces, &(BracesTrial){braces, type}))
        return FIT_NONE;
    return list_element(type) ? FIT_EXACT : type->kind == TYPE_SCALAR ? FIT_CONVERTED : FIT_USER;
}

Fit standard_fit(Parser *parser, Expr *expr, const Type *type) {
    if (type->kind == TYPE_REFERENCE) {
        Fit fit = binding_fit(parser, expr, type);
        if (fit != FIT_NONE && !is_temporary(expr))
            return type->variant == VARIANT_RVALUE ? FIT_NONE : fit;
        bool is_related = type_identical(expr->type, type->element) && !is_temporary(expr);
        if (!takes_temporaries(type) || is_related)
            return FIT_NONE;
        type = type->element;
    }
    if (is_untyped(expr))
        return expr->kind == EXPR_BRACES ? braces_fit(parser, expr, type) : FIT_NONE;
    const Type *from = decayed_type(parser, declared_type(expr));
    if (type_identical(from, type))
        return FIT_EXACT;
    if (type_identical(expr->type, type))
        return is_bit_field(expr) ? FIT_PROMOTED : FIT_EXACT;
    switch (type->kind) {
    case TYPE_SCALAR: return scalar_fit(parser, from, type);
    case TYPE_VECTOR:
        if (from->kind != TYPE_SCALAR)
            return type_same(from, type) ? FIT_CONVERTED : FIT_NONE;
        return !is_cuda(parser)                ? FIT_CONVERTED
               : type->variant == VARIANT_DIM3 ? FIT_USER
                                               : FIT_NONE;
    case TYPE_POINTER:
    case TYPE_FUNCTION_POINTER: return pointer_fit(parser, expr, from, type);
    case TYPE_RECORD: return target_fit(parser, from, type);
    default: return FIT_NONE;
    }
}

Fit conversion_fit(Parser *parser, Expr *expr, const Type *type) {
    Fit fit = standard_fit(parser, expr, type);
    return fit == FIT_NONE && expr->kind != EXPR_BRACES ? user_fit(parser, expr, type) : fit;
}

static const char *conversion_hint(Parser *parser, const Expr *expr, const Type *to) {
    const Type *from = decayed_type(parser, expr->type);
    const char *name = TYPE_NAME(parser, type_unqualified(parser->arena, to));
    if (to->kind == TYPE_VECTOR && is_cuda(parser))
        return arena_format(parser->arena, "; use make_%s()", name);
    if (to->kind == TYPE_VECTOR && type_lanes(from) == type_lanes(to))
        return arena_format(parser->arena, "; use convert_%s()", name);
    if (to->kind == TYPE_POINTER && type_same(to->element, from))
        return "; take its address with '&'";
    if (from->kind == TYPE_POINTER && type_same(from->element, to))
        return "; subscript it, or dereference it with '*'";
    if (to->kind == TYPE_REFERENCE && !is_lvalue(expr))
        return "; only a const reference can take a temporary value";
    return "";
}

static _Noreturn void fail_to_convert(Parser *parser, const Expr *expr, const Type *type,
                                      const char *purpose) {
    if (expr->kind == EXPR_OVERLOADED)
        fail_uncalled(parser, &expr->overloaded->name);
    FAIL(parser, expr->place, "cannot convert '%s' to '%s' %s%s",
         TYPE_NAME(parser, decayed_type(parser, expr->type)), TYPE_NAME(parser, type), purpose,
         conversion_hint(parser, expr, type));
}

static Expr *bind_reference(Parser *parser, Expr *expr, const Type *reference) {
    const Type *target = reference->element;
    if (binding_fit(parser, expr, reference) == FIT_NONE)
        expr = convert_implicitly(parser, expr, target, "for a reference");
    else if (target->record)
        expr = convert_to_base(parser, expr, target);
    else if (expr->kind == EXPR_VARIABLE && expr->variable->constant &&
             expr->type->qualifiers & QUALIFIER_CONST)
        expr = expr->variable->constant; /* it need not be in memory for this */
    return make_address(parser, expr, expr->place);
}

/* OpenCL's `true` fills a vector's lanes with -1. */
static Expr *widen_truth(Parser *parser, Expr *expr, const Type *type) {
    if (is_cuda(parser) || type->kind != TYPE_VECTOR || expr->type->kind != TYPE_SCALAR ||
        expr->type->dtype != DTYPE_BOOL)
        return expr;
    return make_unary(parser, make_name(parser, "-", expr->place), expr);
}

Expr *convert_implicitly(Parser *parser, Expr *expr, const Type *type, const char *purpose) {
    if (expr->kind == EXPR_BRACES)
        return parse_braces_as(parser, expr, type);
    /* C only warns when one pointer is taken for another, and published kernels rely on that. */
    bool is_tolerated =
        type->kind == TYPE_POINTER &&
        (is_cuda(parser) ? type->element->variant == VARIANT_CHAR && string_literal_of(expr)
                         : decayed_type(parser, expr->type)->kind == TYPE_POINTER);
    if (!is_tolerated && standard_fit(parser, expr, type) == FIT_NONE) {
        if (user_fit(parser, expr, type) == FIT_NONE)
            fail_to_convert(parser, expr, type, purpose);
        expr = convert_by_user(parser, expr, type);
    }
    if (type->kind == TYPE_REFERENCE)
        return bind_reference(parser, expr, type);
    if (type->variant == VARIANT_DIM3 && expr->type->kind == TYPE_SCALAR)
        return make_aggregate(parser, type, (ExprList){&expr, 1, 0}, expr->place);
    return type->record ? copy_object(parser, convert_to_base(parser, expr, type))
                        : convert(parser, widen_truth(parser, expr, type), type);
}

static bool is_pointer_or_integer(const Type *type) {
    return is_any_pointer(type) || type_is_integer(type);
}

static Expr *cast_to_reference(Parser *parser, Expr *expr, const Type *type, SourcePlace place) {
    if (takes_temporaries(type) && is_temporary(expr) &&
        binding_fit(parser, expr, type) == FIT_NONE)
        expr = convert_explicitly(parser, expr, type->element, place);
    const Type *pointer = type_pointer(parser->arena, type->element);
    expr = make_dereference(parser, convert(parser, make_address(parser, expr, place), pointer),
                            place);
    expr->is_expiring = type->variant == VARIANT_RVALUE;
    return expr;
}

Expr *convert_explicitly(Parser *parser, Expr *expr, const Type *type, SourcePlace place) {
    if (expr->kind == EXPR_BRACES)
        return parse_braces_as(parser, expr, type);
    if (expr->kind == EXPR_OVERLOADED)
        return convert_implicitly(parser, expr, type, "in a cast");
    if (type->kind == TYPE_REFERENCE)
        return cast_to_reference(parser, expr, type, place);
    if (type->record && is_cuda(parser))
        return make_new_value(parser, construct(parser, type, (ExprList){&expr, 1, 0}, place));
    if (type->kind != TYPE_VOID) {
        Expr *converted = call_conversion(parser, expr, type);
        expr = converted ? converted : convert_to_operand(parser, expr);
    }
    if (type->variant == VARIANT_DIM3)
        return convert_implicitly(parser, expr, type, "in a cast");
    expr = decay(parser, expr);
    bool are_numbers = type->kind == TYPE_SCALAR && expr->type->kind == TYPE_SCALAR;
    if (type->kind != TYPE_VOID && !are_numbers && standard_fit(parser, expr, type) == FIT_NONE &&
        !(is_pointer_or_integer(type) && is_pointer_or_integer(expr->type)))
        fail_to_convert(parser, expr, type, "in a cast");
    return make_new_value(parser, convert(parser, widen_truth(parser, expr, type), type));
}

Expr *make_bit_cast(Parser *parser, Expr *expr, const Type *type, SourcePlace place) {
    if (!type_is_numeric(expr->type) || expr->type->dtype == DTYPE_BOOL ||
        type_size(expr->type) != type_size(type))
        FAIL(parser, place,
             "cannot reinterpret '%s' as '%s': they must be numbers of the same size",
             TYPE_NAME(parser, expr->type), TYPE_NAME(parser, type));
    return make_node(parser, EXPR_BIT_CAST, type, place, 1, &expr);
}

Expr *make_new_value(Parser *parser, Expr *expr) {
    static const uint64_t start = 0;
    const Type *type = type_unqualified(parser->arena, expr->type);
    if (type->kind == TYPE_ARRAY || (type->record ? is_fresh(expr) : !is_lvalue(expr)))
        return expr;
    if (!type->record)
        return conversion_node(parser, expr, type);
    Expr *copy = make_node(parser, EXPR_AGGREGATE, type, expr->place, 1, &expr);
    copy->offsets = &start;
    return copy;
}
