/* symbols.c: the types and values that a source need not declare. */
#include "front/c/builtin/builtin.h"

#include <math.h>
#include <string.h>

static const struct {
    char name[20];
    Dtype dtype;
    Dialects dialects;
} type_aliases[] = {
    {"size_t", DTYPE_U64, IN_BOTH},          {"ptrdiff_t", DTYPE_I64, IN_BOTH},
    {"intptr_t", DTYPE_I64, IN_BOTH},        {"uintptr_t", DTYPE_U64, IN_BOTH},
    {"int8_t", DTYPE_I8, IN_BOTH},           {"uint8_t", DTYPE_U8, IN_BOTH},
    {"int16_t", DTYPE_I16, IN_BOTH},         {"uint16_t", DTYPE_U16, IN_BOTH},
    {"int32_t", DTYPE_I32, IN_BOTH},         {"uint32_t", DTYPE_U32, IN_BOTH},
    {"int64_t", DTYPE_I64, IN_BOTH},         {"uint64_t", DTYPE_U64, IN_BOTH},
    {"ssize_t", DTYPE_I64, IN_CUDA},         {"clock_t", DTYPE_I64, IN_CUDA},
    {"intmax_t", DTYPE_I64, IN_CUDA},        {"uintmax_t", DTYPE_U64, IN_CUDA},
    {"u_char", DTYPE_U8, IN_CUDA},           {"u_short", DTYPE_U16, IN_CUDA},
    {"u_int", DTYPE_U32, IN_CUDA},           {"u_long", DTYPE_U64, IN_CUDA},
    {"u_int8_t", DTYPE_U8, IN_CUDA},         {"u_int16_t", DTYPE_U16, IN_CUDA},
    {"u_int32_t", DTYPE_U32, IN_CUDA},       {"u_int64_t", DTYPE_U64, IN_CUDA},
    {"int_least8_t", DTYPE_I8, IN_CUDA},     {"uint_least8_t", DTYPE_U8, IN_CUDA},
    {"int_least16_t", DTYPE_I16, IN_CUDA},   {"uint_least16_t", DTYPE_U16, IN_CUDA},
    {"int_least32_t", DTYPE_I32, IN_CUDA},   {"uint_least32_t", DTYPE_U32, IN_CUDA},
    {"int_least64_t", DTYPE_I64, IN_CUDA},   {"uint_least64_t", DTYPE_U64, IN_CUDA},
    {"int_fast8_t", DTYPE_I8, IN_CUDA},      {"uint_fast8_t", DTYPE_U8, IN_CUDA},
    {"int_fast16_t", DTYPE_I64, IN_CUDA},    {"uint_fast16_t", DTYPE_U64, IN_CUDA},
    {"int_fast32_t", DTYPE_I64, IN_CUDA},    {"uint_fast32_t", DTYPE_U64, IN_CUDA},
    {"int_fast64_t", DTYPE_I64, IN_CUDA},    {"uint_fast64_t", DTYPE_U64, IN_CUDA},
    {"event_t", DTYPE_I32, IN_OPENCL},       {"atomic_int", DTYPE_I32, IN_OPENCL},
    {"atomic_uint", DTYPE_U32, IN_OPENCL},   {"atomic_long", DTYPE_I64, IN_OPENCL},
    {"atomic_ulong", DTYPE_U64, IN_OPENCL},  {"atomic_float", DTYPE_F32, IN_OPENCL},
    {"atomic_double", DTYPE_F64, IN_OPENCL}, {"cl_mem_fence_flags", DTYPE_U32, IN_OPENCL},
};

static const struct {
    char name[12];
    IrOp op;
} positions[] = {
    {"threadIdx", IR_THREAD_ID},
    {"blockIdx", IR_BLOCK_ID},
    {"blockDim", IR_BLOCK_DIM},
    {"gridDim", IR_GRID_DIM},
};

enum { WARP_SIZE = 32, AXES = 3 };

static const Type *find_type(Parser *parser, Language language, const Spelling *name) {
    for (size_t i = 0; i < COUNT_OF(type_aliases); i++)
        if (type_aliases[i].dialects & 1U << language &&
            strcmp(type_aliases[i].name, name->text) == 0)
            return type_scalar(type_aliases[i].dtype);
    if (language == LANGUAGE_OPENCL && strcmp(name->text, "half") == 0)
        return type_variant(parser->arena, type_scalar(DTYPE_U16), VARIANT_HALF);
    if (language != LANGUAGE_CUDA || strcmp(name->text, "dim3") != 0)
        return type_named(parser->arena, language, name->text, name->length);
    Type *dim3 = type_copy(parser->arena, type_vector(parser->arena, language, DTYPE_U32, AXES));
    dim3->variant = VARIANT_DIM3;
    return dim3;
}

static Expr *make_position(Parser *parser, IrOp op, uint32_t axis, SourcePlace place) {
    Expr *expr = make_node(parser, EXPR_POSITION, type_scalar(DTYPE_U32), place, 0, NULL);
    expr->op = op;
    expr->axis = axis;
    return expr;
}

static Expr *make_positions(Parser *parser, IrOp op, SourcePlace place) {
    Expr *axes[AXES];
    for (uint32_t axis = 0; axis < AXES; axis++)
        axes[axis] = make_position(parser, op, axis, place);
    const Type *type = type_vector(parser->arena, parser->language, DTYPE_U32, AXES);
    Expr *expr = make_node(parser, EXPR_VECTOR, type, place, AXES, axes);
    expr->is_position = true;
    return expr;
}

static Expr *find_value(Parser *parser, Language language, const Token *token) {
    const char *name = text_of(token);
    bool in_prelude = parser->prelude == parser;
    for (size_t i = 0; (language == LANGUAGE_CUDA || in_prelude) && i < COUNT_OF(positions); i++)
        if (strcmp(name, positions[i].name) == 0)
            return make_positions(parser, positions[i].op, token->place);
    if (in_prelude && strcmp(name, "__rank") == 0)
        return make_position(parser, IR_RANK, 0, token->place);
    if (strcmp(name, "INFINITY") == 0 || strcmp(name, "NAN") == 0) {
        IrScalar value = {0};
        value.f32 = name[0] == 'I' ? INFINITY : NAN;
        return make_constant(parser, type_scalar(DTYPE_F32), value, token->place);
    }
    if (language == LANGUAGE_CUDA && strcmp(name, "warpSize") == 0)
        return make_integer(parser, type_scalar(DTYPE_I32), WARP_SIZE, token->place);
    if (matches_any(language == LANGUAGE_OPENCL ? "memory_order_* memory_scope_*"
                                                : "__NV_ATOMIC_* __NV_THREAD_SCOPE_*",
                    name))
        return make_integer(parser, type_scalar(DTYPE_I32), 0, token->place);
    return NULL;
}

const Symbol *builtin_symbol(Parser *parser, Language language, const Token *name) {
    Symbol symbol = {.kind = SYMBOL_TYPE, .type = find_type(parser, language, name->spelling)};
    if (!symbol.type) {
        symbol = (Symbol){.kind = SYMBOL_VALUE, .value = find_value(parser, language, name)};
        if (!symbol.value)
            return NULL;
    }
    return arena_copy(parser->arena, &symbol, sizeof symbol);
}

void builtin_each_symbol(Language language, NameVisitor *visit, void *context) {
    for (size_t i = 0; i < COUNT_OF(type_aliases); i++)
        if (type_aliases[i].dialects & 1U << language)
            visit(context, type_aliases[i].name, strlen(type_aliases[i].name));
    for (size_t i = 0; language == LANGUAGE_CUDA && i < COUNT_OF(positions); i++)
        visit(context, positions[i].name, strlen(positions[i].name));
}
