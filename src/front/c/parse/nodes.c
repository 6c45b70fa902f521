/* nodes.c: making expressions, and the rules about those that name a place in memory. */
#include "front/c/cxx/cxx.h"

static bool may_fold(ExprKind kind) {
    switch (kind) {
    case EXPR_CONSTANT:
    case EXPR_DEREFERENCE:
    case EXPR_MEMBER:
    case EXPR_ADDRESS:
    case EXPR_ADVANCE:
    case EXPR_BITS:
    case EXPR_CONSTRUCT:
    case EXPR_REPEAT:
    case EXPR_SWIZZLE:
    case EXPR_CONVERT:
    case EXPR_BIT_CAST:
    case EXPR_OPERATION:
    case EXPR_VECTOR:
    case EXPR_AGGREGATE:
    case EXPR_CONDITIONAL:
    case EXPR_CALL:
    case EXPR_CALL_PER_LANE: return true;
    default: return false;
    }
}

Expr *make_node(Parser *parser, ExprKind kind, const Type *type, SourcePlace place, size_t count,
                Expr *const *operands) {
    Expr *expr = ARENA_NEW(parser->arena, Expr);
    expr->kind = kind;
    expr->type = type;
    expr->place = place;
    expr->operand_count = (uint32_t)count;
    expr->operands = arena_copy(parser->arena, operands, count * sizeof(Expr *));
    expr->is_constant = may_fold(kind);
    for (size_t i = 0; i < count; i++)
        expr->is_constant &= operands[i]->is_constant;
    return expr;
}

Expr *make_constant(Parser *parser, const Type *type, IrScalar value, SourcePlace place) {
    Expr *expr = make_node(parser, EXPR_CONSTANT, type, place, 0, NULL);
    expr->constant = value;
    return expr;
}

Expr *make_integer(Parser *parser, const Type *type, int64_t value, SourcePlace place) {
    IrScalar scalar = dtype_read(type->dtype, &value);
    if (type->dtype == DTYPE_F32)
        scalar.f32 = (float)value;
    else if (type->dtype == DTYPE_F64)
        scalar.f64 = (double)value;
    return make_constant(parser, type, scalar, place);
}

Expr *make_operation(Parser *parser, IrOp op, const Type *type, SourcePlace place, size_t count,
                     Expr *const *operands) {
    Expr *expr = make_node(parser, EXPR_OPERATION, type, place, count, operands);
    expr->op = op;
    return expr;
}

Expr *make_use(Parser *parser, Variable *variable, SourcePlace place) {
    Expr *expr = make_node(parser, EXPR_VARIABLE, variable->type, place, 0, NULL);
    expr->variable = variable;
    bool is_empty = variable->type->record && !type_dtypes(variable->type);
    expr->is_constant = variable->constant || variable->is_known || is_empty;
    variable->needs_memory |= variable->is_extern;
    return variable->type->kind == TYPE_REFERENCE ? make_dereference(parser, expr, place) : expr;
}

Expr *make_dereference(Parser *parser, Expr *pointer, SourcePlace place) {
    if (pointer->type->dtype != DTYPE_POINTER)
        FAIL(parser, place, "only a pointer can be dereferenced, but this is '%s'",
             TYPE_NAME(parser, pointer->type));
    const Type *target = pointer->type->element;
    if (target->variant == VARIANT_HALF)
        fail_not_covered(
            parser, place,
            "computations on half-precision floats, without vload_half and vstore_half,");
    if (target->kind != TYPE_ARRAY)
        require_complete(parser, target, place, "what this points to");
    return make_node(parser, EXPR_DEREFERENCE, target, place, 1, &pointer);
}

/* What an expression is a member or component of. */
static const Expr *root_of(const Expr *expr) {
    while (expr->kind == EXPR_MEMBER || expr->kind == EXPR_SWIZZLE)
        expr = expr->operands[0];
    return expr;
}

bool is_lvalue(const Expr *expr) {
    expr = root_of(expr);
    return expr->kind == EXPR_VARIABLE || expr->kind == EXPR_DEREFERENCE ||
           expr->kind == EXPR_AGGREGATE || expr->is_place;
}

bool is_temporary(const Expr *expr) {
    const Expr *root = root_of(expr);
    return !is_lvalue(root) || root->kind == EXPR_AGGREGATE || root->is_expiring ||
           is_bit_field(expr);
}

bool is_fresh(const Expr *object) {
    while (object->kind == EXPR_SEQUENCE)
        object = object->operands[object->operand_count - 1];
    return object->kind == EXPR_CALL || object->kind == EXPR_CALL_INDIRECT ||
           object->kind == EXPR_CONSTRUCT || object->kind == EXPR_AGGREGATE ||
           (object->kind == EXPR_CONDITIONAL && !object->is_place);
}

bool is_declared_reference(const Expr *expr) {
    return expr->kind == EXPR_DEREFERENCE ||
           ((expr->is_parenthesized || expr->is_place) && !is_temporary(expr));
}

static void need_memory(const Expr *expr) {
    expr = root_of(expr);
    for (; expr->is_place && expr->kind == EXPR_CONDITIONAL; expr = root_of(expr->operands[2]))
        need_memory(expr->operands[1]);
    if (expr->kind == EXPR_VARIABLE)
        expr->variable->needs_memory = true;
    else if (expr->is_place && expr->kind == EXPR_SEQUENCE)
        need_memory(expr->operands[expr->operand_count - 1]);
}

Expr *make_address(Parser *parser, Expr *expr, SourcePlace place) {
    if (is_bit_field(expr))
        expr = make_node(parser, EXPR_CONVERT, expr->type, place, 1, &expr);
    need_memory(expr);
    return make_node(parser, EXPR_ADDRESS, type_pointer(parser->arena, expr->type), place, 1,
                     &expr);
}

Expr *make_placeholder(Parser *parser, const Type *type, SourcePlace place) {
    return make_node(parser, EXPR_PLACEHOLDER, type, place, 0, NULL);
}

Expr *make_stand_in(Parser *parser, const Type *type, SourcePlace place) {
    Expr *value = make_placeholder(parser, type, place);
    if (type->kind != TYPE_REFERENCE)
        return value;
    value = make_dereference(parser, value, place);
    value->is_expiring = type->variant == VARIANT_RVALUE;
    return value;
}

ExprList parameter_stand_ins(Parser *parser, const Type *signature, SourcePlace place) {
    ExprList values = {0};
    for (uint64_t i = 0; i < signature->count; i++)
        LIST_PUSH(parser->arena, &values,
                  make_stand_in(parser, signature->parameters[i].type, place));
    return values;
}

Expr *make_slot(Parser *parser, Expr *whole, const Member *member) {
    unsigned qualifiers = whole->type->qualifiers & ~(member->is_mutable ? QUALIFIER_CONST : 0U);
    /* A narrow bit-field takes part in arithmetic as an int. */
    bool is_int = member->bits.width && member->bits.width < 32 &&
                  member->type->dtype != DTYPE_BOOL && !member->type->enumeration;
    const Type *type =
        is_int ? type_qualified(parser->arena, type_scalar(DTYPE_I32), member->type->qualifiers)
               : member->type;
    Expr *expr = make_node(parser, EXPR_MEMBER, type_qualified(parser->arena, type, qualifiers),
                           whole->place, 1, &whole);
    expr->offset = member->offset;
    expr->bits = member->bits;
    expr->declared = member->type;
    return expr;
}

Expr *make_field(Parser *parser, Expr *whole, const Member *member) {
    Expr *slot = make_slot(parser, whole, member);
    return slot->type->kind == TYPE_REFERENCE ? make_dereference(parser, slot, slot->place) : slot;
}

Expr *make_member(Parser *parser, Expr *whole, const Token *name) {
    const Type *type = whole->type;
    if (type->kind == TYPE_VECTOR)
        return make_swizzle(parser, whole, name);
    if (type->kind == TYPE_POINTER)
        FAIL(parser, name->place, "'%s' is a pointer; use '->' to reach its member '%s'",
             TYPE_NAME(parser, type), text_of(name));
    const Symbol *symbol =
        type->record ? scope_find_in(parser, type->record->scope, name->spelling) : NULL;
    if (!symbol)
        fail_unknown_member(parser, type, name);
    return symbol->kind == SYMBOL_FIELD
               ? select_field(parser, whole, symbol)
               : after_evaluating(parser, whole, use_symbol(parser, symbol, name));
}

bool is_fixed_address(const Expr *expr) {
    for (; expr->kind != EXPR_AGGREGATE && expr->operand_count; expr = expr->operands[0])
        if (!may_fold(expr->kind) || expr->kind == EXPR_CALL ||
            (expr->operand_count > 1 && !expr->operands[1]->is_constant) || expr->operand_count > 2)
            return expr->is_constant;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!is_fixed_address(expr->operands[i]))
            return false;
    return expr->kind == EXPR_VARIABLE ? expr->variable->storage == STORAGE_MODULE
                                       : may_fold(expr->kind);
}

/* The variable that an lvalue lies in, or that points to it; NULL if that is not plain to see. */
static const Variable *variable_behind(const Expr *expr, bool *is_inside) {
    int indirections = 0;
    *is_inside = true;
    for (; expr->operand_count > 0 && expr->kind != EXPR_CALL && expr->kind != EXPR_CONSTRUCT;
         expr = expr->operands[0]) {
        indirections += (expr->kind == EXPR_DEREFERENCE) - (expr->kind == EXPR_ADDRESS);
        if (expr->kind == EXPR_CONDITIONAL || expr->kind == EXPR_SEQUENCE ||
            expr->kind == EXPR_AGGREGATE || indirections > 1)
            return NULL;
    }
    *is_inside = indirections == 0;
    return expr->kind == EXPR_VARIABLE ? expr->variable : NULL;
}

static bool repeats_lane(const Expr *swizzle) {
    unsigned seen = 0;
    for (unsigned i = 0; i < type_lanes(swizzle->type); i++)
        seen |= 1U << swizzle->lanes[i];
    return (unsigned)__builtin_popcount(seen) < type_lanes(swizzle->type);
}

void require_changeable(Parser *parser, const Expr *expr, SourcePlace place) {
    if (!is_lvalue(expr))
        FAIL(parser, place, "cannot assign to this: it is a value, not a variable or an element");
    if (expr->type->kind == TYPE_ARRAY)
        FAIL(parser, place, "cannot assign to a whole array; assign to its elements");
    if (expr->kind == EXPR_SWIZZLE && repeats_lane(expr))
        FAIL(parser, place, "cannot assign to a swizzle that names a component twice");

    bool is_inside;
    const Variable *variable = variable_behind(expr, &is_inside);
    bool is_const = expr->type->qualifiers & QUALIFIER_CONST;
    if (expr->type->qualifiers & QUALIFIERS_READ_ONLY ||
        (variable && is_inside && variable->is_read_only))
        FAIL(parser, place, "cannot assign to %s: it is %s, and so read-only",
             variable ? arena_format(parser->arena, is_inside ? "'%s'" : "what '%s' points to",
                                     variable->name)
                      : "this",
             is_const ? "const" : "in constant memory");
    need_memory(expr);
}

const char *string_literal_of(const Expr *expr) {
    while (expr->kind == EXPR_CONVERT || expr->kind == EXPR_ADDRESS)
        expr = expr->operands[0];
    return expr->kind == EXPR_VARIABLE && expr->variable->is_string ? expr->variable->initial
                                                                    : NULL;
}
