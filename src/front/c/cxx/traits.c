/* traits.c: the questions about types and expressions that the library cannot answer by itself. */
#include "front/c/cxx/cxx.h"

static bool is_class(const Type *type) {
    return type->record ? !type->record->is_union : type->kind == TYPE_VECTOR;
}

static bool is_union(const Type *type) {
    return type->record && type->record->is_union;
}

static bool is_enum(const Type *type) {
    return type->enumeration;
}

static bool is_empty(const Type *type) {
    return type->record && !type_dtypes(type);
}

static bool is_trivially_copyable(const Type *type) {
    const Record *record = type_innermost(type)->record;
    return record ? !record->runs_to_copy && !record->runs_to_assign && !record->runs_to_end
                  : type->kind != TYPE_REFERENCE && type_is_complete(type);
}

static const struct {
    const char *name;
    bool (*holds)(const Type *type);
} traits[] = {
    {"__is_class", is_class},
    {"__is_union", is_union},
    {"__is_enum", is_enum},
    {"__is_empty", is_empty},
    {"__is_trivially_copyable", is_trivially_copyable},
};

static const Type *parse_operand(Parser *parser, char before) {
    expect(parser, before);
    SourcePlace place = parser->token->place;
    const Type *type = parse_type_name(parser);
    complete_type(parser, type_innermost(type), place);
    return type;
}

static Expr *finish_trait(Parser *parser, const Token *name, Dtype dtype, bool value) {
    expect(parser, ')');
    return make_integer(parser, type_scalar(dtype), value, name->place);
}

Expr *parse_trait(Parser *parser, const Token *name) {
    if (!is_cuda(parser))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        if (is_word(name, traits[i].name))
            return finish_trait(parser, name, DTYPE_BOOL,
                                traits[i].holds(parse_operand(parser, '(')));
    if (is_word(name, "__is_base_of")) {
        const Type *base = parse_operand(parser, '('), *derived = parse_operand(parser, ',');
        return finish_trait(parser, name, DTYPE_BOOL,
                            base_distance(parser, derived, base, &(uint64_t){0}) >= 0);
    }
    if (!is_word(name, "__underlying_zero"))
        return NULL;
    const Type *type = parse_operand(parser, '(');
    if (!type->enumeration)
        FAIL(parser, name->place, "'%s' is not an enum", TYPE_NAME(parser, type));
    return finish_trait(parser, name, type->enumeration->underlying, false);
}

static bool is_noexcept(Parser *parser, const Function *function) {
    const Token *word = function->type->noexcept_at;
    if (!word || keyword_of(word + 1) != '(' || word[1].span == 1)
        return word || function->is_builtin || function->is_implicit;
    Bookmark bookmark = detour(parser, word + 1, function->declared_in);
    scope_open(parser);
    declare_parameters(parser, function->type, NULL);
    Expr *condition = convert_to_condition(parser, parse_unary(parser));
    bool holds = require_integer_constant(parser, condition, "the condition of 'noexcept'");
    resume(parser, bookmark);
    return holds;
}

Expr *parse_noexcept(Parser *parser) {
    const Token *word = advance(parser);
    ExprList parts = {0};
    size_t mark = begin_unevaluated(parser);
    expect(parser, '(');
    LIST_PUSH(parser->arena, &parts, parse_expression(parser));
    end_unevaluated(parser, mark);
    bool holds = true;
    while (holds && parts.count) {
        const Expr *part = parts.items[--parts.count];
        spend(parser, 1);
        if (part->kind == EXPR_CALL || part->kind == EXPR_CONSTRUCT)
            holds = is_noexcept(parser, part->function);
        holds &= part->kind != EXPR_CALL_INDIRECT;
        for (uint32_t i = 0; i < part->operand_count; i++)
            LIST_PUSH(parser->arena, &parts, part->operands[i]);
    }
    return finish_trait(parser, word, DTYPE_BOOL, holds);
}
