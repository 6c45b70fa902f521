/* records.c: structs and unions, and their data members. */
#include "front/c/cxx/cxx.h"

static const Token *tag_key(Parser *parser, const Token *tag) {
    return make_name(parser, arena_format(parser->arena, "struct %s", text_of(tag)), tag->place);
}

void declare_tag(Parser *parser, Scope *scope, const Token *tag, const Type *type) {
    scope_declare_in(parser, scope, tag_key(parser, tag), SYMBOL_TYPE)->type = type;
    if (is_cuda(parser) && !scope_find_here(parser, scope, tag->spelling))
        scope_declare_in(parser, scope, tag, SYMBOL_TYPE)->type = type;
}

const Type *find_tag(Parser *parser, const Token *tag, bool is_definition) {
    const Token *key = tag_key(parser, tag);
    const Symbol *symbol = is_definition ? scope_find_here(parser, parser->scope, key->spelling)
                                         : scope_find(parser, key);
    if (!symbol && !is_definition && is_cuda(parser))
        symbol = scope_find(parser, tag);
    return symbol && symbol->kind == SYMBOL_TYPE ? symbol->type : NULL;
}

const Token *parse_tag(Parser *parser, Attributes *attributes) {
    parse_attributes(parser, attributes);
    return at(parser, '{') || at(parser, ':') ? NULL : expect_name(parser);
}

static void declare_fields(Parser *parser, Scope *scope, const Member *member, SourcePlace place) {
    if (member->name) {
        scope_declare_in(parser, scope, make_name(parser, member->name->text, place), SYMBOL_FIELD);
        return;
    }
    LIST_EACH (inner, &member->type->record->members)
        if (!inner->is_base)
            declare_fields(parser, scope, inner, place);
}

void add_member(Parser *parser, const Type *whole, const Declarator *declarator, Member member) {
    member.name = declarator->name ? declarator->name->spelling : NULL;
    member.type = declarator->type;
    if (member.type->kind != TYPE_ARRAY) /* one with no size runs on past the end */
        require_complete(parser, member.type, declarator->place, "this member");
    refuse_long_double(parser, member.type, declarator->place);
    const Record *part = type_innermost(member.type)->record;
    if (!whole->record->packed)
        whole->record->packed = part && part->packed ? part->packed : declarator->attributes.packed;
    const Spelling *clash =
        record_add(parser->arena, whole->record, member, declarator->attributes.alignment);
    if (clash)
        FAIL(parser, declarator->place, "there is already a member named '%s'", clash->text);
    check_type_limits(parser, whole, declarator->place);
    if (!member.is_base)
        declare_fields(parser, whole->record->scope, &member, declarator->place);
}

static void parse_width(Parser *parser, Record *record, Member *member, bool is_named) {
    SourcePlace place = advance(parser)->place;
    if (!is_cuda(parser))
        FAIL(parser, place, "OpenCL C has no bit-fields");
    int64_t width =
        require_integer_constant(parser, parse_conditional(parser), "a bit-field's width");
    if (!type_is_integer(member->type) || width < is_named ||
        width > (int64_t)type_size(member->type) * 8)
        FAIL(parser, place, "'%s' cannot be a bit-field of width %lld",
             TYPE_NAME(parser, member->type), (long long)width);
    member->bits.width = (uint8_t)width;
    record_place_bits(record, member);
}

void parse_fields(Parser *parser, const Type *whole, const Specifiers *specifiers) {
    const Record *inner = specifiers->type->record;
    if (at(parser, ';') && inner && !inner->tag)
        add_member(parser, whole,
                   &(Declarator){.place = parser->token->place, .type = specifiers->type},
                   (Member){0});
    if (accept_token(parser, ';'))
        return;
    do {
        Declarator declarator = at(parser, ':') ? (Declarator){.type = specifiers->type}
                                                : parse_declarator(parser, specifiers);
        Member member = {.type = declarator.type,
                         .is_mutable = specifiers->flags & SPECIFIER_MUTABLE};
        if (at(parser, ':'))
            parse_width(parser, whole->record, &member, declarator.name != NULL);
        if (!declarator.name)
            continue;
        if (is_cuda(parser) && (accept_token(parser, '=') || at(parser, '{'))) {
            member.fallback = parser->token;
            parser->token = end_of_item(parser, parser->token, false);
        }
        add_member(parser, whole, &declarator, member);
    } while (accept_token(parser, ','));
    expect(parser, ';');
}

/* Packing is taken only where it changes nothing, since no access may be misaligned. */
static void check_packing(Parser *parser, const Record *record, const Token *packed) {
    uint64_t size = 0;
    LIST_EACH (member, &record->members) {
        if (member->bits.width)
            fail_not_covered(parser, packed->place, "packed structs with bit-fields");
        size += type_size(member->type);
    }
    if (size < record->data_size && !record->is_union)
        fail_not_covered(parser, packed->place, "packed structs with misaligned members");
    if (size < round_up(record->data_size, record->alignment) && !record->is_union)
        fail_not_covered(parser, packed->place, "packed structs that would need padding");
}

static void settle_packing(Parser *parser, Record *record, const Attributes *attributes,
                           const Token *brace) {
    bool has_bits = false;
    LIST_EACH (member, &record->members)
        has_bits |= member->bits.width > 0;
    if (attributes->packed)
        record->packed = attributes->packed;
    else if (brace->packing && (brace->packing < record->alignment || has_bits))
        record->packed = brace;
    if (record->packed)
        check_packing(parser, record, record->packed);
    /* If it keeps its alignment, what holds it is laid out as usual. */
    if (record->alignment == 1 || attributes->alignment >= record->alignment)
        record->packed = NULL;
}

static void parse_member(Parser *parser, const Type *whole) {
    if (is_cuda(parser)) {
        parse_class_member(parser, whole);
    } else if (at(parser, KEYWORD_STATIC_ASSERT)) {
        parse_static_assert(parser);
    } else {
        Specifiers specifiers = parse_specifiers(parser);
        parse_fields(parser, whole, &specifiers);
    }
}

void parse_record_body(Parser *parser, const Type *type, Attributes *attributes) {
    Record *record = type->record;
    if (record->alignment)
        FAIL(parser, parser->token->place, "'%s' is already defined", record->name);
    record->alignment = 1;
    /* In C, what a struct declares belongs to the scope around it. */
    Scope *outer = parser->scope;
    Body *body = parser->body;
    if (is_cuda(parser)) {
        parser->scope = record->scope;
        parser->body = NULL;
        start_class(parser, type);
    }
    const Token *brace = parser->token;
    expect(parser, '{');
    while (!accept_token(parser, '}'))
        if (!accept_token(parser, ';'))
            parse_member(parser, type);
    if (is_cuda(parser))
        finish_class(parser, type);
    parser->scope = outer;
    parser->body = body;
    parse_attributes(parser, attributes);
    settle_packing(parser, record, attributes, brace);
    record_finish(record, attributes->alignment);
}

const Type *create_record(Parser *parser, const char *name, const Token *tag, Scope *parent) {
    Record *record = ARENA_NEW(parser->arena, Record);
    *record =
        (Record){.name = name, .tag = tag, .scope = scope_create(parser, SCOPE_CLASS, parent)};
    record->scope->name = tag ? tag->spelling : NULL;
    record->scope->prefix = arena_format(parser->arena, "%s::", name);
    record->scope->type = type_copy(parser->arena, &(Type){.kind = TYPE_RECORD, .record = record});
    return record->scope->type;
}

static const Type *introduce_record(Parser *parser, const Token *keyword, const Token *tag,
                                    bool is_local) {
    Scope *scope = parser->scope;
    while (!is_local && (scope->kind == SCOPE_CLASS || scope->kind == SCOPE_TEMPLATE))
        scope = scope->parent;
    const char *name = !tag ? text_of(keyword)
                       : is_cuda(parser)
                           ? qualified_title(parser, scope, tag)
                           : arena_format(parser->arena, "%s %s", text_of(keyword), text_of(tag));
    const Type *type = create_record(parser, name, tag, scope);
    type->record->is_union = keyword_of(keyword) == KEYWORD_UNION;
    if (tag)
        declare_tag(parser, scope, tag, type);
    return type;
}

static bool at_record_body(const Parser *parser) {
    return at(parser, '{') ||
           (is_cuda(parser) && (at(parser, ':') || is_word(parser->token, "final")));
}

const Type *parse_record(Parser *parser) {
    Attributes attributes = {0};
    const Token *keyword = advance(parser), *tag = parse_tag(parser, &attributes);
    bool is_local = at_record_body(parser) || at(parser, ';');
    const Type *type = NULL;
    if (tag && is_cuda(parser) && (at(parser, '<') || at(parser, PUNCTUATOR_SCOPE))) {
        parser->token = tag;
        type = parse_named_class(parser);
    } else if (tag) {
        type = find_tag(parser, tag, is_local);
    }
    if (!type)
        type = introduce_record(parser, keyword, tag, is_local);
    else if (!type->record && type->kind == TYPE_VECTOR && !is_local)
        return type; /* CUDA's vectors are structs */
    else if (!type->record || type->record->is_union != (keyword_of(keyword) == KEYWORD_UNION))
        FAIL(parser, tag->place, "'%s' was not declared as a %s", text_of(tag), text_of(keyword));
    if (at_record_body(parser))
        parse_record_body(parser, type, &attributes);
    return type;
}
