/* vectors.c: taking vectors apart and putting them together. */
#include "front/c/parse/expressions.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    uint8_t lanes[MAX_LANES];
    unsigned count;
} Selection;

static Expr *select_lanes(Parser *parser, Expr *vector, Selection selection, SourcePlace place) {
    const Type *whole = vector->type;
    /* Reading threadIdx.x must not count as reading its y and z. */
    if (vector->kind == EXPR_VECTOR && vector->is_position && selection.count == 1)
        return vector->operands[selection.lanes[0]];
    if (vector->kind == EXPR_SWIZZLE) {
        for (unsigned i = 0; i < selection.count; i++)
            selection.lanes[i] = vector->lanes[selection.lanes[i] % type_lanes(whole)];
        vector = vector->operands[0];
    }
    const Type *type = selection.count == 1 ? whole->element
                                            : type_vector(parser->arena, parser->language,
                                                          whole->dtype, selection.count);
    Expr *expr =
        make_node(parser, EXPR_SWIZZLE, type_qualified(parser->arena, type, whole->qualifiers),
                  place, 1, &vector);
    memcpy(expr->lanes, selection.lanes, sizeof expr->lanes);
    return expr;
}

Expr *make_lane(Parser *parser, Expr *vector, unsigned lane, SourcePlace place) {
    return select_lanes(parser, vector, (Selection){{(uint8_t)lane}, 1}, place);
}

/* .lo, .hi, .even and .odd treat three lanes as four. */
static Selection select_half(const char *name, unsigned lanes) {
    unsigned half = (lanes + 1) / 2;
    bool alternates = strcmp(name, "even") == 0 || strcmp(name, "odd") == 0;
    if (!alternates && strcmp(name, "lo") != 0 && strcmp(name, "hi") != 0)
        return (Selection){0};
    unsigned first = name[0] == 'h' ? half : name[0] == 'o';
    Selection selection = {.count = half};
    for (unsigned i = 0; i < half; i++)
        selection.lanes[i] = (uint8_t)(first + (alternates ? 2 * i : i));
    return selection;
}

/* Each letter names the lane at its position in `alphabet`. */
static Selection select_letters(const char *letters, const char *alphabet, unsigned lanes) {
    Selection selection = {0};
    for (; *letters; letters++) {
        const char *found = strchr(alphabet, alphabet[0] == '0' ? tolower(*letters) : *letters);
        if (!found || (unsigned)(found - alphabet) >= lanes || selection.count == MAX_LANES)
            return (Selection){0};
        selection.lanes[selection.count++] = (uint8_t)(found - alphabet);
    }
    bool is_width = selection.count <= 4 || selection.count == 8 || selection.count == MAX_LANES;
    return is_width ? selection : (Selection){0};
}

static Selection select_opencl(const char *name, unsigned lanes) {
    if (name[0] == 's' || name[0] == 'S')
        return select_letters(name + 1, "0123456789abcdef", lanes);
    Selection selection = select_half(name, lanes);
    if (selection.count == 0)
        selection = select_letters(name, strchr("rgba", name[0]) ? "rgba" : "xyzw", lanes);
    return selection;
}

Expr *make_swizzle(Parser *parser, Expr *vector, const Token *name) {
    unsigned lanes = type_lanes(vector->type);
    Selection selection = is_cuda(parser) ? select_letters(text_of(name), "xyzw", lanes)
                                          : select_opencl(text_of(name), lanes);
    if (selection.count == 0 || (is_cuda(parser) && selection.count > 1))
        FAIL(parser, name->place, "'%s' has no component '%s'; its components are %.*s",
             TYPE_NAME(parser, type_unqualified(parser->arena, vector->type)), text_of(name),
             lanes <= 4 ? (int)(3 * lanes - 2) : INT16_MAX,
             lanes <= 4   ? "x, y, z, w"
             : lanes == 8 ? "s0 to s7"
                          : "s0 to sf");
    return select_lanes(parser, vector, selection, vector->place);
}

Expr *make_vector(Parser *parser, const Type *type, ExprList parts, SourcePlace place) {
    size_t lanes = 0;
    type = type_unqualified(parser->arena, type);
    if (parts.count == 1 && parts.items[0]->type->dtype == DTYPE_BOOL && !is_cuda(parser))
        return convert_explicitly(parser, parts.items[0], type, place);
    LIST_EACH (part, &parts) {
        const Type *wanted = with_dtype(parser, (*part)->type, type->dtype);
        /* helper_math.h's make_ functions convert vectors. */
        *part = is_cuda(parser) && (*part)->type->kind == TYPE_VECTOR
                    ? convert(parser, *part, wanted)
                    : convert_implicitly(parser, *part, wanted, "in a vector");
        lanes += type_lanes(wanted);
    }
    if (lanes == 1 && parts.items[0]->type->kind == TYPE_SCALAR)
        return convert(parser, parts.items[0], type);
    if (is_cuda(parser) && parts.count == 1 && lanes > type->count)
        return select_lanes(parser, parts.items[0], (Selection){{0, 1, 2}, type_lanes(type)},
                            place);
    if (lanes != type->count)
        FAIL(parser, place, "'%s' needs %u components, but %zu are given", TYPE_NAME(parser, type),
             type_lanes(type), lanes);
    return make_node(parser, EXPR_VECTOR, type, place, parts.count, parts.items);
}
