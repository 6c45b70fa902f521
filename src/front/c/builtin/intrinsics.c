/* intrinsics.c: the primitives that only the prelude can name. Its own calls need no checking. */
#include "front/c/builtin/builtin.h"

#include <string.h>

IrOp find_operation(const char *name) {
    IrOp op = 0;
    while (op < IR_OP_COUNT && strcmp(ir_op_info[op].name, name) != 0)
        op++;
    return op;
}

/* The operands are all given the first one's type, promoted. */
static Expr *parse_operation(Parser *parser, IrOp op, SourcePlace place) {
    ExprList operands = parse_arguments(parser);
    const Type *type = type_scalar(dtype_promoted(operands.items[0]->type->dtype));
    LIST_EACH (operand, &operands)
        *operand = convert(parser, *operand, type);
    return make_operation(parser, op, type, place, operands.count, operands.items);
}

static Expr *parse_atomic(Parser *parser, const char *name, SourcePlace place) {
    ExprList operands = parse_arguments(parser);
    const Type *type = operands.items[0]->type->element;
    for (size_t i = 1; i < operands.count; i++)
        operands.items[i] = convert(parser, operands.items[i], type);
    Expr *expr = make_node(parser, EXPR_ATOMIC, type, place, operands.count, operands.items);
    while (strcmp(ir_atomic_names[expr->atomic], name) != 0)
        expr->atomic++;
    return expr;
}

static Expr *parse_bit_cast(Parser *parser, SourcePlace place) {
    expect(parser, '(');
    const Type *type = parse_type_name(parser);
    expect(parser, ',');
    Expr *value = parse_assignment(parser);
    expect(parser, ')');
    return make_bit_cast(parser, value, type, place);
}

static Expr *parse_synchronization(Parser *parser, ExprKind kind, SourcePlace place) {
    ExprList operands = parse_arguments(parser);
    LIST_EACH (operand, &operands)
        *operand = convert_to_condition(parser, *operand);
    return make_node(parser, kind, operands.count ? type_scalar(DTYPE_I32) : &type_void, place,
                     operands.count, operands.items);
}

static Expr *parse_shuffle(Parser *parser, const char *mode, SourcePlace place) {
    static const char modes[][6] = {[IR_SHUFFLE_INDEX] = "index",
                                    [IR_SHUFFLE_UP] = "up",
                                    [IR_SHUFFLE_DOWN] = "down",
                                    [IR_SHUFFLE_XOR] = "xor"};
    ExprList operands = parse_arguments(parser);
    Expr *expr = make_node(parser, EXPR_SHUFFLE, operands.items[0]->type, place, operands.count,
                           operands.items);
    while (strcmp(modes[expr->shuffle], mode) != 0)
        expr->shuffle++;
    return expr;
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

Expr *parse_intrinsic(Parser *parser, const Token *name) {
    const char *text = text_of(name);
    if (after(text, "__ir_"))
        return parse_operation(parser, find_operation(after(text, "__ir_")), name->place);
    if (after(text, "__atomic_"))
        return parse_atomic(parser, after(text, "__atomic_"), name->place);
    if (after(text, "__shuffle_"))
        return parse_shuffle(parser, after(text, "__shuffle_"), name->place);
    if (strcmp(text, "__warp_ballot") == 0)
        return parse_synchronization(parser, EXPR_BALLOT, name->place);
    if (strcmp(text, "__warp_mask") == 0)
        return make_node(parser, EXPR_WARP_MASK, &type_void, name->place, 1,
                         parse_arguments(parser).items);
    if (strcmp(text, "__warp_sync") == 0)
        return parse_synchronization(parser, EXPR_WARP_SYNC, name->place);
    if (strcmp(text, "__clock") == 0)
        return make_node(parser, EXPR_CLOCK, type_scalar(DTYPE_I64), name->place,
                         parse_arguments(parser).count, NULL);
    if (strcmp(text, "__bit_cast") == 0)
        return parse_bit_cast(parser, name->place);
    if (strcmp(text, "__barrier") == 0)
        return parse_synchronization(parser, EXPR_BARRIER, name->place);
    if (strcmp(text, "__vote") == 0)
        return parse_synchronization(parser, EXPR_VOTE, name->place);
    if (strcmp(text, "__fence") == 0)
        return parse_synchronization(parser, EXPR_FENCE, name->place);
    return NULL;
}
