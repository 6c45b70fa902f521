/* constants.c: the values that must, or may, be known at compile time. */
#include "front/c/cxx/cxx.h"

#include <string.h>

Expr *fold(Parser *parser, const Expr *expr) {
    IrScalar lanes[MAX_LANES];
    if (!lower_constant(parser->output, expr, lanes))
        return NULL;
    const Type *type = type_unqualified(parser->arena, expr->type);
    if (type->kind != TYPE_VECTOR)
        return make_constant(parser, type, lanes[0], expr->place);
    Expr *parts[MAX_LANES];
    for (unsigned i = 0; i < type_lanes(type); i++)
        parts[i] = make_constant(parser, type->element, lanes[i], expr->place);
    return make_node(parser, EXPR_VECTOR, type, expr->place, type->count, parts);
}

/* The first variable that keeps an expression from being constant, or NULL. */
static const Variable *first_unknown(const Expr *expr) {
    while (expr && expr->kind != EXPR_VARIABLE) {
        const Expr *parent = expr;
        expr = NULL;
        for (uint32_t i = 0; i < parent->operand_count && !expr; i++)
            if (!parent->operands[i]->is_constant)
                expr = parent->operands[i];
    }
    return expr ? expr->variable : NULL;
}

int64_t require_integer_constant(Parser *parser, Expr *expr, const char *what) {
    expr = convert_to_operand(parser, expr);
    if (!type_is_integer(expr->type))
        FAIL(parser, expr->place, "%s must be an integer, but this is '%s'", what,
             TYPE_NAME(parser, expr->type));
    const Expr *known = fold(parser, convert(parser, expr, type_scalar(DTYPE_I64)));
    if (known)
        return known->constant.i64;
    const Variable *unknown = first_unknown(expr);
    FAIL(parser, expr->place, "%s must be a constant that is known at compile time%s", what,
         unknown ? arena_format(parser->arena, ", and '%s' is not", unknown->name) : "");
}

typedef struct {
    Parser *parser;
    uint64_t size;
    char *bytes; /* NULL while all are zero, so that a huge array of zeros costs nothing */
    const Expr *unknown;
} Image;

static void write_bytes(Image *image, uint64_t offset, const void *bytes, size_t size) {
    if (!image->bytes)
        image->bytes = arena_allocate(image->parser->arena, image->size, 1);
    memcpy(image->bytes + offset, bytes, size);
}

static void write_object(Image *image, uint64_t offset, const Expr *expr) {
    /* CUDA lets a module's variable have a constructor that does nothing, without `constexpr`. */
    if (expr->kind == EXPR_CONSTRUCT && !expr->operand_count)
        parse_with_callees(image->parser, expr->function);
    const void *bytes = lower_constant_object(image->parser->output, expr);
    if (bytes)
        write_bytes(image, offset, bytes, type_size(expr->type));
    else
        image->unknown = expr;
}

static bool has_bits(const Expr *aggregate) {
    for (uint32_t i = 0; i < aggregate->operand_count; i++)
        if (aggregate->operands[i]->kind == EXPR_BITS)
            return true;
    return false;
}

static void write_value(Image *image, uint64_t offset, const Expr *expr) {
    IrScalar lanes[MAX_LANES];
    if (expr->kind == EXPR_AGGREGATE && !has_bits(expr)) {
        for (uint32_t i = 0; i < expr->operand_count && !image->unknown; i++)
            write_value(image, offset + expr->offsets[i], expr->operands[i]);
    } else if (expr->kind == EXPR_REPEAT) {
        const Expr *element = expr->operands[0];
        write_value(image, offset, element);
        for (uint64_t i = 1; image->bytes && i < expr->type->count; i++)
            write_bytes(image, offset + i * type_size(element->type), image->bytes + offset,
                        type_size(element->type));
    } else if (type_is_aggregate(expr->type)) {
        write_object(image, offset, expr);
    } else if (lower_constant(image->parser->output, expr, lanes)) {
        size_t size = dtype_info[expr->type->dtype].size;
        for (unsigned i = 0; i < type_lanes(expr->type); i++)
            if (lanes[i].bits || image->bytes)
                write_bytes(image, offset + i * size, &lanes[i], size);
    } else {
        image->unknown = expr;
    }
}

const void *constant_bytes(Parser *parser, const Expr *initializer, const Expr **unknown) {
    Image image = {.parser = parser, .size = type_size(initializer->type)};
    write_value(&image, 0, initializer);
    *unknown = image.unknown;
    return image.bytes;
}
