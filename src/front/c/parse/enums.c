/* enums.c: enumerations. */
#include "front/c/cxx/cxx.h"

static Dtype narrowest_for(int64_t value) {
    return value == (int32_t)value ? DTYPE_I32 : value == (uint32_t)value ? DTYPE_U32 : DTYPE_I64;
}

static const Type *enum_type(Parser *parser, Dtype dtype, Enumeration *enumeration) {
    Type *type = type_copy(parser->arena, type_scalar(dtype));
    type->enumeration = is_cuda(parser) ? enumeration : NULL;
    return type;
}

static void declare_enumerator(Parser *parser, const Enumeration *enumeration, const Token *name,
                               Expr *value) {
    scope_declare_in(parser, enumeration->scope, name, SYMBOL_VALUE)->value = value;
    if (!enumeration->is_scoped)
        scope_declare_in(parser, enumeration->scope->parent, name, SYMBOL_VALUE)->value = value;
}

/* Gives the enum's type: `fixed` if there is one, and otherwise one that holds every value. */
static const Type *parse_enumerators(Parser *parser, Enumeration *enumeration, const Type *fixed) {
    Dtype widest = DTYPE_I32;
    bool has_negative = false, is_huge = false;
    ExprList values = {0};
    parser->scope = enumeration->scope;
    expect(parser, '{');
    for (uint64_t next = 0; !at(parser, '}'); next++) {
        const Token *name = expect_name(parser);
        parse_attributes(parser, &(Attributes){0});
        if (accept_token(parser, '=')) {
            Expr *given = parse_conditional(parser);
            next = (uint64_t)require_integer_constant(parser, given, "an enumerator's value");
            is_huge = given->type->dtype == DTYPE_U64 && (int64_t)next < 0;
        }
        Dtype dtype = is_huge ? DTYPE_U64 : narrowest_for((int64_t)next);
        has_negative |= !is_huge && (int64_t)next < 0;
        widest = dtype_common(widest, dtype);
        const Type *type = enum_type(parser, fixed ? fixed->dtype : dtype, enumeration);
        Expr *value = make_integer(parser, type, (int64_t)next, name->place);
        declare_enumerator(parser, enumeration, name, value);
        LIST_PUSH(parser->arena, &values, value);
        if (!accept_token(parser, ','))
            break;
    }
    expect(parser, '}');
    scope_close(parser);
    if (has_negative && widest == DTYPE_U32)
        widest = DTYPE_I64;
    if (!fixed)
        enumeration->underlying = dtype_integer(dtype_info[widest].size, has_negative);
    const Type *type = enum_type(parser, fixed ? fixed->dtype : widest, enumeration);
    /* In C++ they all have the enum's own type from here on. */
    for (size_t i = 0; i < values.count && is_cuda(parser) && !fixed; i++) {
        Expr *value = values.items[i];
        *value = *make_integer(parser, type, require_integer_constant(parser, value, "this"),
                               value->place);
    }
    return type;
}

static Enumeration *create_enumeration(Parser *parser, const Token *tag, bool is_scoped,
                                       const Type *fixed) {
    Enumeration enumeration = {tag ? qualified_title(parser, parser->scope, tag) : "int",
                               scope_create(parser, SCOPE_BLOCK, parser->scope), is_scoped,
                               fixed ? fixed->dtype : DTYPE_I32};
    enumeration.scope->prefix = arena_format(parser->arena, "%s::", enumeration.name);
    return arena_copy(parser->arena, &enumeration, sizeof enumeration);
}

static const Type *parse_underlying_type(Parser *parser) {
    SourcePlace place = parser->token->place;
    const Type *type = parse_specifiers(parser).type;
    if (!type_is_integer(type))
        FAIL(parser, place, "an enum must be based on an integer type");
    return type;
}

const Type *parse_enum(Parser *parser) {
    advance(parser);
    bool is_scoped = accept_token(parser, KEYWORD_STRUCT);
    Attributes attributes = {0};
    const Token *tag = parse_tag(parser, &attributes);
    const Type *fixed = is_scoped ? type_scalar(DTYPE_I32) : NULL;
    if (accept_token(parser, ':'))
        fixed = parse_underlying_type(parser);
    const Type *type = tag ? find_tag(parser, tag, fixed || at(parser, '{')) : NULL;
    if (tag && !fixed && !at(parser, '{')) {
        if (!type || type->record)
            fail_unknown(parser, tag, "enum");
        return type;
    }
    /* One with a fixed type may be declared before it is defined. */
    bool is_known = type && fixed && type->enumeration;
    Enumeration *enumeration =
        is_known ? type->enumeration : create_enumeration(parser, tag, is_scoped, fixed);
    type = fixed && !at(parser, '{') ? enum_type(parser, fixed->dtype, enumeration)
                                     : parse_enumerators(parser, enumeration, fixed);
    parse_attributes(parser, &attributes);
    if (attributes.packed && !fixed)
        fail_not_covered(parser, attributes.packed->place, "packed enums");
    if (tag && !is_known)
        declare_tag(parser, parser->scope, tag, type);
    return type;
}
