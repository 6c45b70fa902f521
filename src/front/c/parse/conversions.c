/* conversions.c: the one place where a value changes its type. */
#include "front/c/parse/parser.h"

const Type *with_dtype(Parser *parser, const Type *shape, Dtype dtype) {
    return shape->kind == TYPE_VECTOR
               ? type_vector(parser->arena, parser->language, dtype, shape->count)
               : type_scalar(dtype);
}

const Type *decayed_type(Parser *parser, const Type *type) {
    return type->kind == TYPE_ARRAY ? type_pointer(parser->arena, type->element)
                                    : type_unqualified(parser->arena, type);
}

Expr *decay(Parser *parser, Expr *expr) {
    if (expr->type->kind != TYPE_ARRAY)
        return expr;
    return make_node(parser, EXPR_ADDRESS, decayed_type(parser, expr->type), expr->place, 1, &expr);
}

bool is_null_constant(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->constant.bits &&
           !dtype_is_float(expr->type->dtype);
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

Expr *convert(Parser *parser, Expr *expr, const Type *type) {
    expr = decay(parser, expr);
    if (type_same(expr->type, type))
        return expr;
    type = type_unqualified(parser->arena, type);
    if (type->kind == TYPE_VOID)
        return conversion_node(parser, expr, type);
    if (type->dtype == DTYPE_POINTER && is_null_constant(expr))
        return make_integer(parser, type, 0, expr->place);
    return type->dtype == DTYPE_BOOL ? convert_to_bool(parser, expr, type)
                                     : conversion_node(parser, expr, type);
}

Expr *convert_to_condition(Parser *parser, Expr *expr) {
    expr = decay(parser, expr);
    if (expr->type->kind != TYPE_SCALAR && expr->type->kind != TYPE_POINTER)
        FAIL(parser, expr->place, "a condition must be a number or a pointer, but this is '%s'%s",
             TYPE_NAME(parser, expr->type),
             expr->type->kind == TYPE_VECTOR && !is_cuda(parser) ? "; use any() or all()" : "");
    return convert(parser, expr, type_scalar(DTYPE_BOOL));
}

/* For a pointer or reference to `from` that is to become one to `to`. */
static Fit target_fit(const Type *from, const Type *to) {
    bool was_read_only = from->qualifiers & QUALIFIERS_READ_ONLY;
    bool is_read_only = to->qualifiers & QUALIFIERS_READ_ONLY;
    if (was_read_only && !is_read_only)
        return FIT_NONE;
    if (type_same(from, to))
        return from->qualifiers == to->qualifiers ? FIT_EXACT : FIT_QUALIFIED;
    return from->kind == TYPE_VOID || to->kind == TYPE_VOID ? FIT_CONVERTED : FIT_NONE;
}

static bool binds_directly(const Expr *expr, const Type *reference) {
    return is_lvalue(expr) && target_fit(expr->type, reference->element) <= FIT_QUALIFIED &&
           (expr->kind != EXPR_SWIZZLE || expr->type->kind == TYPE_SCALAR);
}

static Fit scalar_fit(const Type *from, const Type *to) {
    if (from->kind != TYPE_SCALAR)
        return from->kind == TYPE_POINTER && to->dtype == DTYPE_BOOL ? FIT_CONVERTED : FIT_NONE;
    Dtype promoted = from->dtype == DTYPE_F32 ? DTYPE_F64 : dtype_promoted(from->dtype);
    return promoted == to->dtype ? FIT_PROMOTED : FIT_CONVERTED;
}

Fit conversion_fit(Parser *parser, const Expr *expr, const Type *type) {
    if (type->kind == TYPE_REFERENCE) {
        if (binds_directly(expr, type))
            return target_fit(expr->type, type->element);
        if (!(type->element->qualifiers & QUALIFIER_CONST))
            return FIT_NONE;
        type = type->element;
    }
    const Type *from = decayed_type(parser, expr->type);
    if (type_same(from, type))
        return FIT_EXACT;
    switch (type->kind) {
    case TYPE_SCALAR: return scalar_fit(from, type);
    case TYPE_VECTOR:
        return from->kind == TYPE_SCALAR && !is_cuda(parser) ? FIT_CONVERTED : FIT_NONE;
    case TYPE_POINTER:
        if (is_null_constant(expr))
            return FIT_CONVERTED;
        return from->kind == TYPE_POINTER ? target_fit(from->element, type->element) : FIT_NONE;
    default: return FIT_NONE;
    }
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
    FAIL(parser, expr->place, "cannot convert '%s' to '%s' %s%s",
         TYPE_NAME(parser, decayed_type(parser, expr->type)), TYPE_NAME(parser, type), purpose,
         conversion_hint(parser, expr, type));
}

static Expr *bind_reference(Parser *parser, Expr *expr, const Type *reference) {
    if (!binds_directly(expr, reference))
        expr = convert(parser, expr, reference->element);
    return make_address(parser, expr, expr->place);
}

Expr *convert_implicitly(Parser *parser, Expr *expr, const Type *type, const char *purpose) {
    /* C only warns when one pointer is taken for another, and published kernels rely on that. */
    bool is_tolerated = type->kind == TYPE_POINTER &&
                        (is_cuda(parser) ? type->element->is_plain_char && string_literal_of(expr)
                                         : decayed_type(parser, expr->type)->kind == TYPE_POINTER);
    if (!is_tolerated && conversion_fit(parser, expr, type) == FIT_NONE)
        fail_to_convert(parser, expr, type, purpose);
    return type->kind == TYPE_REFERENCE ? bind_reference(parser, expr, type)
                                        : convert(parser, expr, type);
}

static bool is_pointer_or_integer(const Type *type) {
    return type->kind == TYPE_POINTER || type_is_integer(type);
}

Expr *convert_explicitly(Parser *parser, Expr *expr, const Type *type, SourcePlace place) {
    if (type->kind == TYPE_REFERENCE) {
        const Type *pointer = type_pointer(parser->arena, type->element);
        return make_dereference(parser, convert(parser, make_address(parser, expr, place), pointer),
                                place);
    }
    expr = decay(parser, expr);
    if (type->kind != TYPE_VOID && conversion_fit(parser, expr, type) == FIT_NONE &&
        !(is_pointer_or_integer(type) && is_pointer_or_integer(expr->type)))
        fail_to_convert(parser, expr, type, "in a cast");
    Expr *result = convert(parser, expr, type);
    bool must_be_value = result == expr && is_lvalue(expr) && !type_is_aggregate(type);
    return must_be_value ? conversion_node(parser, expr, type) : result;
}

Expr *make_bit_cast(Parser *parser, Expr *expr, const Type *type, SourcePlace place) {
    if (!type_is_numeric(expr->type) || expr->type->dtype == DTYPE_BOOL ||
        type_size(expr->type) != type_size(type))
        FAIL(parser, place,
             "cannot reinterpret '%s' as '%s': they must be numbers of the same size",
             TYPE_NAME(parser, expr->type), TYPE_NAME(parser, type));
    return make_node(parser, EXPR_BIT_CAST, type, place, 1, &expr);
}
