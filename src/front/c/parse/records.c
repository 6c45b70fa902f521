/* records.c: structs, unions and enums. */
#include "front/c/parse/parser.h"

static const Token *tag_key(Parser *parser, const Token *tag) {
    return make_name(parser, arena_format(parser->arena, "struct %s", text_of(tag)), tag->place);
}

static void declare_tag(Parser *parser, const Token *tag, const Type *type) {
    scope_declare(parser, tag_key(parser, tag), SYMBOL_TYPE)->type = type;
    if (is_cuda(parser) && !scope_find_here(parser, tag->spelling))
        scope_declare(parser, tag, SYMBOL_TYPE)->type = type;
}

/* A definition looks only in its own scope. */
static const Type *find_tag(Parser *parser, const Token *tag, bool is_definition) {
    const Token *key = tag_key(parser, tag);
    const Symbol *symbol =
        is_definition ? scope_find_here(parser, key->spelling) : scope_find(parser, key);
    return symbol ? symbol->type : NULL;
}

static void add_member(Parser *parser, const Type *whole, const Declarator *member) {
    require_complete(parser, member->type, member->place, "this member");
    if (member->type->kind == TYPE_REFERENCE)
        fail_not_covered(parser, member->place, "members that are references");
    const Spelling *clash =
        record_add(parser->arena, whole->record, member->name ? member->name->spelling : NULL,
                   member->type, member->attributes.alignment);
    if (clash)
        FAIL(parser, member->place, "there is already a member named '%s'", clash->text);
    check_type_limits(parser, whole, member->place);
}

static void refuse_class_features(Parser *parser, const Type *whole) {
    const Token *token = parser->token, *tag = whole->record->tag;
    bool is_constructor = tag && token->spelling == tag->spelling && keyword_of(token + 1) == '(';
    if (is_constructor || at(parser, '~') || at(parser, KEYWORD_OPERATOR) ||
        keyword_of(token) & GROUP_SPECIFIER)
        fail_not_covered(parser, token->place, "methods, constructors and static members");
}

static void parse_members(Parser *parser, const Type *whole) {
    refuse_class_features(parser, whole);
    Specifiers specifiers = parse_specifiers(parser);
    const Record *inner = specifiers.type->record;
    if (at(parser, ';') && inner && !inner->tag)
        add_member(parser, whole,
                   &(Declarator){.place = parser->token->place, .type = specifiers.type});
    if (accept_token(parser, ';'))
        return;
    do {
        if (at(parser, ':') || keyword_of(peek(parser)) == ':')
            fail_not_covered(parser, parser->token->place, "bit-fields");
        Declarator member = parse_declarator(parser, &specifiers);
        if (member.type->kind == TYPE_FUNCTION)
            fail_not_covered(parser, member.place, "methods");
        if (at(parser, '=') || at(parser, '{'))
            fail_not_covered(parser, member.place, "default values for members");
        add_member(parser, whole, &member);
    } while (accept_token(parser, ','));
    expect(parser, ';');
}

/* Packing is taken only where it changes nothing, since no access may be misaligned. */
static void check_packing(Parser *parser, const Record *record, const Token *packed) {
    uint64_t size = 0;
    LIST_EACH (member, &record->members)
        size += type_size(member->type);
    if (size < record->size && !record->is_union)
        fail_not_covered(parser, packed->place, "packed structs with misaligned members");
}

static void parse_record_body(Parser *parser, const Type *type, Attributes *attributes) {
    Record *record = type->record;
    if (record->alignment)
        FAIL(parser, parser->token->place, "'%s' is already defined", record->name);
    record->alignment = 1;
    expect(parser, '{');
    while (!accept_token(parser, '}')) {
        if (accept_token(parser, KEYWORD_ACCESS))
            expect(parser, ':');
        else if (at(parser, KEYWORD_STATIC_ASSERT))
            parse_static_assert(parser);
        else if (!accept_token(parser, ';'))
            parse_members(parser, type);
    }
    parse_attributes(parser, attributes);
    record_finish(record, attributes->alignment);
    if (attributes->packed)
        check_packing(parser, record, attributes->packed);
}

static const Type *create_record(Parser *parser, const Token *keyword, const Token *tag) {
    Record *record = ARENA_NEW(parser->arena, Record);
    record->tag = tag;
    record->is_union = keyword_of(keyword) == KEYWORD_UNION;
    record->name =
        tag ? arena_format(parser->arena, "%s %s", text_of(keyword), text_of(tag)) : NULL;
    const Type *type = type_copy(parser->arena, &(Type){.kind = TYPE_RECORD, .record = record});
    if (tag)
        declare_tag(parser, tag, type);
    else
        record->name = text_of(keyword);
    return type;
}

static const Token *parse_tag(Parser *parser, Attributes *attributes) {
    parse_attributes(parser, attributes);
    return at(parser, '{') || at(parser, ':') ? NULL : expect_name(parser);
}

const Type *parse_record(Parser *parser) {
    Attributes attributes = {0};
    const Token *keyword = advance(parser), *tag = parse_tag(parser, &attributes);
    if (at(parser, ':'))
        fail_not_covered(parser, parser->token->place, "base classes");
    const Type *type = tag ? find_tag(parser, tag, at(parser, '{')) : NULL;
    if (!type)
        type = create_record(parser, keyword, tag);
    else if (!type->record || type->record->is_union != (keyword_of(keyword) == KEYWORD_UNION))
        FAIL(parser, tag->place, "'%s' was not declared as a %s", text_of(tag), text_of(keyword));
    if (at(parser, '{'))
        parse_record_body(parser, type, &attributes);
    return type;
}

static void declare_enumerator(Parser *parser, const Token *name, const Token *tag, bool is_scoped,
                               const Expr *value) {
    if (!is_scoped)
        scope_declare(parser, name, SYMBOL_CONSTANT)->constant = value;
    if (!tag || !is_cuda(parser))
        return;
    const char *full = arena_format(parser->arena, "%s::%s", text_of(tag), text_of(name));
    scope_declare(parser, make_name(parser, full, name->place), SYMBOL_CONSTANT)->constant = value;
}

static Dtype narrowest_for(int64_t value) {
    return value == (int32_t)value ? DTYPE_I32 : value == (uint32_t)value ? DTYPE_U32 : DTYPE_I64;
}

/* Gives the enum's type: `fixed` if there is one, and otherwise one that holds every value. */
static const Type *parse_enumerators(Parser *parser, const Token *tag, bool is_scoped,
                                     const Type *fixed) {
    Dtype widest = DTYPE_I32;
    expect(parser, '{');
    for (uint64_t next = 0; !at(parser, '}'); next++) {
        const Token *name = expect_name(parser);
        if (accept_token(parser, '='))
            next = (uint64_t)require_integer_constant(parser, parse_conditional(parser),
                                                      "an enumerator's value");
        Dtype dtype = narrowest_for((int64_t)next);
        widest = dtype_common(widest, dtype);
        declare_enumerator(
            parser, name, tag, is_scoped,
            make_integer(parser, fixed ? fixed : type_scalar(dtype), (int64_t)next, name->place));
        if (!accept_token(parser, ','))
            break;
    }
    expect(parser, '}');
    return fixed ? fixed : type_scalar(widest);
}

const Type *parse_enum(Parser *parser) {
    Attributes attributes = {0};
    advance(parser);
    bool is_scoped = accept_token(parser, KEYWORD_STRUCT);
    const Token *tag = parse_tag(parser, &attributes);
    const Type *type = NULL;
    if (accept_token(parser, ':')) {
        SourcePlace place = parser->token->place;
        type = parse_specifiers(parser).type;
        if (!type_is_integer(type))
            FAIL(parser, place, "an enum must be based on an integer type");
    } else if (tag && !at(parser, '{')) {
        type = find_tag(parser, tag, false);
        if (!type || type->record)
            fail_unknown(parser, tag, "enum");
        return type;
    }
    type = parse_enumerators(parser, tag, is_scoped, type);
    if (tag)
        declare_tag(parser, tag, type);
    return type;
}
