/* operators.c: the types of operators' results, and the IR operations that they become. */
#include "front/c/cxx/cxx.h"

enum { NO_OP = IR_OP_COUNT };

typedef struct {
    int sign;
    int on_signed, on_unsigned, on_floats;
    bool swaps; /* a > b is b < a */
} Operator;

static const Operator operators[] = {
    {'+', IR_ADD, IR_ADD, IR_FADD, false},
    {'-', IR_SUB, IR_SUB, IR_FSUB, false},
    {'*', IR_MUL, IR_MUL, IR_FMUL, false},
    {'/', IR_SDIV, IR_UDIV, IR_FDIV, false},
    {'%', IR_SREM, IR_UREM, NO_OP, false},
    {'&', IR_AND, IR_AND, NO_OP, false},
    {'|', IR_OR, IR_OR, NO_OP, false},
    {'^', IR_XOR, IR_XOR, NO_OP, false},
    {PUNCTUATOR_SHIFT_LEFT, IR_SHL, IR_SHL, NO_OP, false},
    {PUNCTUATOR_SHIFT_RIGHT, IR_SSHR, IR_USHR, NO_OP, false},
    {'<', IR_SLT, IR_ULT, IR_FLT, false},
    {'>', IR_SLT, IR_ULT, IR_FLT, true},
    {PUNCTUATOR_LESS_EQUAL, IR_SLE, IR_ULE, IR_FLE, false},
    {PUNCTUATOR_GREATER_EQUAL, IR_SLE, IR_ULE, IR_FLE, true},
    {PUNCTUATOR_EQUAL, IR_EQ, IR_EQ, IR_FEQ, false},
    {PUNCTUATOR_NOT_EQUAL, IR_NE, IR_NE, IR_FNE, false},
};

/* The operator of `a + b`, `a += b` or `++a`. */
static const Operator *operator_of(const Token *sign) {
    int keyword = keyword_of(sign) & ~ASSIGNING;
    if (keyword == PUNCTUATOR_INCREMENT || keyword == PUNCTUATOR_DECREMENT)
        keyword = keyword == PUNCTUATOR_INCREMENT ? '+' : '-';
    const Operator *row = operators;
    while (row->sign != keyword)
        row++;
    return row;
}

/* Its right side is then evaluated first. */
static bool assigns(const Token *sign) {
    return keyword_of(sign) & ASSIGNING;
}

static _Noreturn void fail_operands(Parser *parser, const Token *sign, const Expr *left,
                                    const Expr *right, const char *hint) {
    if (left->kind == EXPR_OVERLOADED || right->kind == EXPR_OVERLOADED)
        fail_uncalled(parser, &(left->kind == EXPR_OVERLOADED ? left : right)->overloaded->name);
    FAIL(parser, sign->place, "'%s' cannot be applied to '%s' and '%s'%s", text_of(sign),
         TYPE_NAME(parser, decayed_type(parser, left->type)),
         TYPE_NAME(parser, decayed_type(parser, right->type)), hint);
}

/* NULL if they have none. A scalar takes the type of a vector that it meets. */
static const Type *common_type(Parser *parser, const Type *left, const Type *right) {
    if (!type_is_numeric(left) || !type_is_numeric(right))
        return NULL;
    if (left->kind == TYPE_SCALAR && right->kind == TYPE_SCALAR) {
        const Type *type = type_scalar(dtype_common(left->dtype, right->dtype));
        bool is_long_long =
            (left->variant == VARIANT_LONG_LONG || right->variant == VARIANT_LONG_LONG) &&
            type_is_integer(type);
        return is_long_long ? type_variant(parser->arena, type, VARIANT_LONG_LONG) : type;
    }
    const Type *vector = left->kind == TYPE_VECTOR ? left : right;
    const Type *other = left->kind == TYPE_VECTOR ? right : left;
    if (other->kind == TYPE_VECTOR ? !type_same(left, right)
                                   : dtype_is_float(other->dtype) && !dtype_is_float(vector->dtype))
        return NULL;
    return type_unqualified(parser->arena, vector);
}

static const Type *promoted_type(Parser *parser, const Type *type) {
    return common_type(parser, type, type);
}

static Expr *pair(Parser *parser, IrOp op, SourcePlace place, Expr *left, Expr *right) {
    const Type *type = type_unqualified(parser->arena, left->type);
    if (ir_op_has(op, IR_TESTS))
        type = with_dtype(parser, type, DTYPE_BOOL);
    return make_operation(parser, op, type, place, 2, (Expr *[]){left, right});
}

/* An integer with the type and shape of `like`. */
static Expr *integer_like(Parser *parser, const Expr *like, int64_t value) {
    return convert(parser, make_integer(parser, type_scalar(like->type->dtype), value, like->place),
                   like->type);
}

static Expr *negate(Parser *parser, Expr *value, SourcePlace place) {
    if (dtype_is_float(value->type->dtype))
        return make_operation(parser, IR_FNEG, type_unqualified(parser->arena, value->type), place,
                              1, &value);
    return pair(parser, IR_SUB, place, integer_like(parser, value, 0), value);
}

Expr *make_truth(Parser *parser, Expr *bools, const Type *operands) {
    if (bools->type->kind == TYPE_SCALAR)
        return is_cuda(parser) ? bools : convert(parser, bools, type_scalar(DTYPE_I32));
    Dtype lane = dtype_integer(dtype_info[operands->dtype].size, true);
    return negate(parser, convert(parser, bools, with_dtype(parser, bools->type, lane)),
                  bools->place);
}

static bool is_fusable(const Expr *expr) {
    return expr->kind == EXPR_OPERATION && expr->may_fuse && !expr->is_constant;
}

/* A sum or difference of floats, with a product among its operands fused into it. */
static Expr *fuse(Parser *parser, Expr *sum) {
    bool on_left = is_fusable(sum->operands[0]);
    const Expr *product = sum->operands[!on_left];
    if (!is_fusable(product))
        return sum;
    Expr *operands[] = {product->operands[0], product->operands[1], sum->operands[on_left]};
    if (sum->op == IR_FSUB)
        operands[on_left ? 2 : 0] = negate(parser, operands[on_left ? 2 : 0], sum->place);
    Expr *fused = make_operation(parser, IR_FMA, sum->type, sum->place, 3, operands);
    fused->first = on_left || sum->first == 1 ? 0 : 2;
    return fused;
}

static Expr *make_shift(Parser *parser, const Token *sign, IrOp op, Expr *value, Expr *count) {
    if (count->type->kind == TYPE_VECTOR && type_lanes(count->type) != type_lanes(value->type))
        fail_operands(parser, sign, value, count, "");
    count = convert(parser, count, value->type);
    size_t size = dtype_info[value->type->dtype].size;
    if (size < sizeof(int32_t))
        count = pair(parser, IR_AND, sign->place, count,
                     integer_like(parser, count, (int64_t)size * 8 - 1));
    Expr *shift = pair(parser, op, sign->place, value, count);
    shift->first = assigns(sign);
    /* C leaves it open, but CUDA programs rely on what NVIDIA's GPUs do. */
    shift->shifts_out = is_cuda(parser) && parser->prelude != parser;
    return shift;
}

static bool is_scoped_enum(const Expr *expr) {
    return expr->type->enumeration && expr->type->enumeration->is_scoped;
}

static Expr *make_arithmetic(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    const Operator *row = operator_of(sign);
    bool shifts = row->on_signed == IR_SHL || row->on_signed == IR_SSHR;
    const Type *type = common_type(parser, left->type, shifts ? left->type : right->type);
    bool is_forbidden = is_strict(parser) && !ir_op_has((IrOp)row->on_signed, IR_TESTS) &&
                        (is_scoped_enum(left) || is_scoped_enum(right));
    if (!type || !type_is_numeric(right->type) || is_forbidden)
        fail_operands(parser, sign, left, right, "");
    if (row->on_floats == NO_OP &&
        (dtype_is_float(type->dtype) || dtype_is_float(right->type->dtype)))
        fail_operands(parser, sign, left, right,
                      row->sign == '%'   ? "; use fmod() for floats"
                      : row->sign == '^' ? "; it is exclusive or, so use pow() for a power"
                                         : "; it takes integers");
    IrOp op = (IrOp)(dtype_is_float(type->dtype)         ? row->on_floats
                     : dtype_info[type->dtype].is_signed ? row->on_signed
                                                         : row->on_unsigned);
    left = convert(parser, left, type);
    if (shifts)
        return make_shift(parser, sign, op, left, right);
    right = convert(parser, right, type);

    Expr *expr = row->swaps ? pair(parser, op, sign->place, right, left)
                            : pair(parser, op, sign->place, left, right);
    expr->first = row->swaps || assigns(sign);
    expr->may_fuse = op == IR_FMUL && !sign->never_fuses;
    if (op == IR_FADD || op == IR_FSUB)
        return fuse(parser, expr);
    return ir_op_has(op, IR_TESTS) ? make_truth(parser, expr, type) : expr;
}

static Expr *advance_pointer(Parser *parser, Expr *pointer, Expr *count, bool backward) {
    const Type *target = pointer->type->element;
    if (target->kind != TYPE_VOID)
        require_complete(parser, target, pointer->place, "what this points to");
    count = convert(parser, count, type_scalar(DTYPE_I64));
    Expr *operands[] = {pointer, backward ? negate(parser, count, count->place) : count};
    return make_node(parser, EXPR_ADVANCE, type_unqualified(parser->arena, pointer->type),
                     pointer->place, 2, operands);
}

static bool is_pointer(const Expr *expr) {
    return expr->type->kind == TYPE_POINTER;
}

static bool are_both_pointers(const Expr *left, const Expr *right) {
    return (is_pointer(left) || is_null_constant(left)) &&
           (is_pointer(right) || is_null_constant(right)) &&
           (is_pointer(left) || is_pointer(right));
}

static Expr *make_pointer_arithmetic(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    const Operator *row = operator_of(sign);
    if ((row->sign == '+' || row->sign == '-') && type_is_integer(right->type)) {
        Expr *moved = advance_pointer(parser, left, right, row->sign == '-');
        moved->first = assigns(sign);
        return moved;
    }
    if (row->sign == '+' && type_is_integer(left->type))
        return advance_pointer(parser, right, left, false);
    bool compares = ir_op_has((IrOp)row->on_signed, IR_TESTS);
    if (!are_both_pointers(left, right) ||
        !(compares || (row->sign == '-' && is_pointer(left) &&
                       type_same(left->type->element, right->type->element))))
        fail_operands(parser, sign, left, right, "");

    const Type *type = is_pointer(left) ? left->type : right->type;
    Expr *pointers[] = {convert(parser, left, type), convert(parser, right, type)};
    Expr *bytes =
        make_operation(parser, IR_DISTANCE, type_scalar(DTYPE_I64), sign->place, 2, pointers);
    if (compares)
        return make_arithmetic(parser, sign, bytes, integer_like(parser, bytes, 0));
    return pair(parser, IR_SDIV, sign->place, bytes,
                integer_like(parser, bytes, (int64_t)type_size(type->element)));
}

static Expr *make_branch(Parser *parser, SourcePlace place, Expr *condition, Expr *yes, Expr *no) {
    return make_node(parser, EXPR_CONDITIONAL, type_unqualified(parser->arena, yes->type), place, 3,
                     (Expr *[]){condition, yes, no});
}

/* On vectors both sides are evaluated. */
static Expr *make_logical(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    bool is_and = keyword_of(sign) == PUNCTUATOR_AND;
    if (left->type->kind == TYPE_VECTOR || right->type->kind == TYPE_VECTOR) {
        const Type *type = common_type(parser, left->type, right->type);
        if (!type)
            fail_operands(parser, sign, left, right, "");
        const Type *bools = with_dtype(parser, type, DTYPE_BOOL);
        return make_truth(parser,
                          pair(parser, is_and ? IR_AND : IR_OR, sign->place,
                               convert(parser, left, bools), convert(parser, right, bools)),
                          type);
    }
    left = convert_to_condition(parser, left);
    right = convert_to_condition(parser, right);
    Expr *decided = integer_like(parser, left, !is_and);
    return make_truth(
        parser,
        make_branch(parser, sign->place, left, is_and ? right : decided, is_and ? decided : right),
        left->type);
}

/* A function pointer is compared by its number. */
static Expr *make_operand(Parser *parser, Expr *expr) {
    expr = decay(parser, convert_to_operand(parser, expr));
    return expr->type->kind == TYPE_FUNCTION_POINTER ? convert(parser, expr, type_scalar(DTYPE_U64))
                                                     : expr;
}

static Expr *make_built_in_binary(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    if (keyword_of(sign) == PUNCTUATOR_AND || keyword_of(sign) == PUNCTUATOR_OR)
        return make_logical(parser, sign, left, right);
    if (left->type->kind == TYPE_FUNCTION_POINTER && is_null_constant(right))
        right = make_integer(parser, left->type, 0, right->place);
    left = make_operand(parser, left);
    right = make_operand(parser, right);
    return is_pointer(left) || is_pointer(right)
               ? make_pointer_arithmetic(parser, sign, left, right)
               : make_arithmetic(parser, sign, left, right);
}

Expr *make_binary(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    Expr *call = call_operator(parser, sign, left, right);
    return call ? call : make_built_in_binary(parser, sign, left, right);
}

static Expr *make_not(Parser *parser, Expr *operand, SourcePlace place) {
    const Type *type = with_dtype(parser, operand->type, DTYPE_BOOL);
    Expr *bools = type->kind == TYPE_VECTOR ? convert(parser, operand, type)
                                            : convert_to_condition(parser, operand);
    return make_truth(parser, make_operation(parser, IR_NOT, type, place, 1, &bools),
                      operand->type);
}

Expr *make_unary(Parser *parser, const Token *sign, Expr *operand) {
    int keyword = keyword_of(sign);
    Expr *call = call_operator(parser, sign, operand, NULL);
    if (call)
        return call;
    bool is_function =
        operand->type->kind == TYPE_FUNCTION_POINTER || operand->kind == EXPR_OVERLOADED;
    if (is_function && (keyword == '*' || (keyword == '&' && !is_lvalue(operand))))
        return operand;
    if (keyword == '*')
        return make_dereference(parser, make_operand(parser, operand), sign->place);
    if (keyword == '!')
        return make_not(parser, operand, sign->place);
    if (keyword == '&') {
        if (!is_lvalue(operand) || is_bit_field(operand) ||
            (operand->kind == EXPR_SWIZZLE && type_lanes(operand->type) > 1))
            FAIL(parser, sign->place, "cannot take the address of this: it is only a value");
        return make_address(parser, operand, sign->place);
    }
    operand = convert_to_operand(parser, operand);
    const Type *type = promoted_type(parser, operand->type);
    if (!type || (keyword == '~' && dtype_is_float(type->dtype)))
        FAIL(parser, sign->place, "'%s' cannot be applied to '%s'", text_of(sign),
             TYPE_NAME(parser, operand->type));
    operand = convert_explicitly(parser, operand, type, sign->place);
    if (keyword == '~')
        return pair(parser, IR_XOR, sign->place, operand, integer_like(parser, operand, -1));
    return keyword == '-' ? negate(parser, operand, sign->place) : operand;
}

/* A subscript that is not constant needs the vector in memory. */
static Expr *subscript_vector(Parser *parser, Expr *vector, Expr *index) {
    const Expr *known = fold(parser, index);
    if (known && known->constant.bits < type_lanes(vector->type))
        return make_lane(parser, vector, known->constant.u32, vector->place);
    const Type *lane =
        type_qualified(parser->arena, vector->type->element, vector->type->qualifiers);
    Expr *lanes = make_address(parser, vector, vector->place);
    return make_subscript(parser, convert(parser, lanes, type_pointer(parser->arena, lane)), index);
}

Expr *make_subscript(Parser *parser, Expr *base, Expr *index) {
    if (find_methods(parser, base->type, "operator[]").count)
        return call_method(parser, base, "operator[]", (ExprList){&index, 1, 0});
    base = make_operand(parser, base);
    index = make_operand(parser, index);
    if (is_pointer(index) && type_is_integer(base->type))
        return make_subscript(parser, index, base);
    if (!is_pointer(base) && base->type->kind != TYPE_VECTOR)
        FAIL(parser, base->place, "only an array or a pointer can be subscripted, but this is '%s'",
             TYPE_NAME(parser, base->type));
    if (!type_is_integer(index->type))
        FAIL(parser, index->place, "a subscript must be an integer, but this is '%s'",
             TYPE_NAME(parser, index->type));
    if (!is_pointer(base))
        return subscript_vector(parser, base, index);
    return make_dereference(parser, advance_pointer(parser, base, index, false), base->place);
}

static const Type *type_of_either(Parser *parser, Expr *yes, Expr *no) {
    if (yes->type->kind == TYPE_SCALAR ? type_identical(yes->type, no->type)
                                       : type_same(yes->type, no->type))
        return is_null_constant(yes) ? no->type : yes->type;
    if (yes->type->kind == TYPE_VOID || no->type->kind == TYPE_VOID)
        return &type_void;
    if (!are_both_pointers(yes, no) && type_is_numeric(yes->type) && type_is_numeric(no->type))
        return common_type(parser, yes->type, no->type);
    if (yes->type->record || no->type->record || yes->type->kind == TYPE_FUNCTION_POINTER ||
        no->type->kind == TYPE_FUNCTION_POINTER) {
        Fit to_yes = conversion_fit(parser, no, yes->type),
            to_no = conversion_fit(parser, yes, no->type);
        if (to_yes == FIT_NONE && to_no == FIT_NONE)
            return NULL;
        return to_no == FIT_NONE || (to_yes != FIT_NONE && !yes->type->record) ? yes->type
                                                                               : no->type;
    }
    if (!are_both_pointers(yes, no))
        return NULL;
    if (is_pointer(yes) && !is_null_constant(yes) &&
        conversion_fit(parser, no, yes->type) != FIT_NONE)
        return yes->type;
    return is_pointer(no) && conversion_fit(parser, yes, no->type) != FIT_NONE ? no->type : NULL;
}

/* A vector chooses lane by lane, by its top bits. */
static Expr *make_selection(Parser *parser, Expr *mask, const Type *type, Expr *yes, Expr *no) {
    Dtype lane = mask->type->dtype;
    if (dtype_is_float(lane) || !type_is_numeric(type) ||
        (type->kind == TYPE_VECTOR && type->count != mask->type->count))
        FAIL(parser, mask->place, "'%s' cannot choose between values of type '%s'",
             TYPE_NAME(parser, mask->type), TYPE_NAME(parser, type));
    type = with_dtype(parser, mask->type, type->dtype);
    mask =
        convert(parser, mask, with_dtype(parser, type, dtype_integer(dtype_info[lane].size, true)));
    Expr *operands[] = {pair(parser, IR_SLT, mask->place, mask, integer_like(parser, mask, 0)),
                        convert(parser, yes, type), convert(parser, no, type)};
    return make_operation(parser, IR_SELECT, type, mask->place, 3, operands);
}

Expr *make_conditional(Parser *parser, SourcePlace place, Expr *condition, Expr *yes, Expr *no) {
    if (!is_cuda(parser) || !type_identical(yes->type, no->type) || is_temporary(yes) ||
        is_temporary(no)) {
        yes = decay(parser, yes);
        no = decay(parser, no);
    }
    const Type *type = type_of_either(parser, yes, no);
    if (!type)
        FAIL(parser, place, "the two sides of '?:' have no common type: they are '%s' and '%s'",
             TYPE_NAME(parser, yes->type), TYPE_NAME(parser, no->type));
    if (condition->type->kind == TYPE_VECTOR)
        return make_selection(parser, condition, type, yes, no);
    condition = convert_to_condition(parser, condition);
    if (is_cuda(parser) && !is_temporary(yes) && !is_temporary(no) &&
        type_identical(yes->type, no->type)) {
        Expr *either = make_branch(parser, place, condition, yes, no);
        either->type = type_qualified(parser->arena, yes->type, no->type->qualifiers);
        either->is_place = true;
        return either;
    }
    Expr *sides[] = {yes, no};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        sides[i] = type->record || sides[i]->type->record
                       ? convert_explicitly(parser, sides[i], type, place)
                       : convert(parser, sides[i], type);
    return make_branch(parser, place, condition, sides[0], sides[1]);
}

static Expr *make_store(Parser *parser, ExprKind kind, const Token *sign, Expr *target,
                        Expr *value) {
    if (target->type->record && kind != EXPR_ASSIGN)
        fail_operands(parser, sign, target, value, "");
    require_changeable(parser, target, sign->place);
    const Type *type = type_unqualified(parser->arena, target->type);
    if (kind != EXPR_ASSIGN) {
        Expr *old = make_node(parser, EXPR_OLD_VALUE, type, target->place, 0, NULL);
        value = make_built_in_binary(parser, sign, old, value);
    }
    if (!type->record || !type_same(type, value->type))
        value = convert_implicitly(parser, value, type, "in an assignment");
    Expr *store = make_node(parser, kind, type, sign->place, 2, (Expr *[]){target, value});
    store->is_place = is_cuda(parser) && kind != EXPR_POST_UPDATE && !is_bit_field(target);
    return store;
}

Expr *make_assignment(Parser *parser, const Token *sign, Expr *target, Expr *value) {
    const Record *record = target->type->record;
    bool is_plain = keyword_of(sign) == '=';
    bool copies_bytes =
        is_plain && (!record || (!record->runs_to_assign && value->type->record == record));
    Expr *call = copies_bytes ? NULL : call_operator(parser, sign, target, value);
    return call ? call
                : make_store(parser, is_plain ? EXPR_ASSIGN : EXPR_UPDATE, sign, target, value);
}

Expr *make_increment(Parser *parser, const Token *sign, Expr *target, bool gives_old) {
    const Type *integer = type_scalar(DTYPE_I32);
    Expr *call = call_operator(parser, sign, target,
                               gives_old ? make_integer(parser, integer, 0, sign->place) : NULL);
    return call ? call
                : make_store(parser, gives_old ? EXPR_POST_UPDATE : EXPR_UPDATE, sign, target,
                             make_integer(parser, integer, 1, sign->place));
}
