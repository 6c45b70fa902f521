/* specifiers.c: the start of a declaration: its base type, qualifiers, storage and attributes. */
#include "front/c/cxx/cxx.h"

enum { MAX_ALIGNMENT = 1 << 16, WIDEST_ALIGNMENT = 16 };

static bool is_type(Name name) {
    return name.symbol && name.symbol->kind == SYMBOL_TYPE;
}

bool starts_declaration(Parser *parser, const Token *token) {
    return starts_name(token) ? is_type(peek_name(parser, token))
                              : keyword_of(token) >= GROUP_TYPE_WORD;
}

bool starts_type(Parser *parser, const Token *token) {
    if (!starts_declaration(parser, token))
        return false;
    token += keyword_of(token) == KEYWORD_TYPENAME;
    if ((keyword_of(token) & (GROUP_TYPE_FORM | GROUP_ATTRIBUTE) && !starts_name(token)) ||
        !is_cuda(parser))
        return true;
    const Token *next = starts_name(token) ? peek_name(parser, token).end : token + 1;
    if (keyword_of(next) != '(')
        return keyword_of(next) != '{';
    /* `float (*)[4]` and `float (*rows)[4]` are not the value `float(*p)`. */
    int inner = keyword_of(next + 1), after = keyword_of(after_group(parser, next));
    return (inner == '*' || inner == '&') &&
           (after == '[' || after == '(' || keyword_of(next + 2) == ')');
}

static uint64_t alignment_of(Parser *parser, const Type *type, SourcePlace place) {
    require_complete(parser, type, place, "the operand");
    return type_alignment(type);
}

static void parse_alignment(Parser *parser, Attributes *attributes) {
    expect(parser, '(');
    SourcePlace place = parser->token->place;
    uint64_t alignment =
        starts_type(parser, parser->token)
            ? alignment_of(parser, parse_type_name(parser), place)
            : (uint64_t)require_integer_constant(parser, parse_conditional(parser), "an alignment");
    if (__builtin_popcountll(alignment) != 1 || alignment > MAX_ALIGNMENT)
        FAIL(parser, place, "an alignment must be a power of two, up to %d", MAX_ALIGNMENT);
    if (alignment > attributes->alignment)
        attributes->alignment = alignment;
    expect(parser, ')');
}

static void parse_required_block(Parser *parser, const Token *name, Attributes *attributes) {
    ExprList sizes = parse_arguments(parser);
    if (sizes.count != COUNT_OF(attributes->required_block))
        FAIL(parser, name->place, "reqd_work_group_size takes three sizes");
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t size = require_integer_constant(parser, sizes.items[i], "a work-group's size");
        if (size < 1 || size > IR_MAX_BLOCK_THREADS)
            FAIL(parser, sizes.items[i]->place, "a work-group's size must be from 1 to %d",
                 IR_MAX_BLOCK_THREADS);
        attributes->required_block[i] = (uint32_t)size;
    }
}

/* Each attribute may also be spelt between double underscores. */
static bool is_attribute(const Token *token, const char *name) {
    const char *text = text_of(token);
    size_t length = strlen(name);
    return strcmp(text, name) == 0 ||
           (token->spelling->length == length + 4 && strncmp(text + 2, name, length) == 0);
}

static void parse_gnu_attribute(Parser *parser, Attributes *attributes) {
    const Token *name = advance(parser);
    if (is_attribute(name, "vector_size") || is_attribute(name, "ext_vector_type"))
        fail_not_covered(parser, name->place, "vector types made by attributes");
    if (is_attribute(name, "packed"))
        attributes->packed = name;
    if (is_attribute(name, "aligned") && !at(parser, '(') &&
        attributes->alignment < WIDEST_ALIGNMENT)
        attributes->alignment = WIDEST_ALIGNMENT;
    if (!at(parser, '('))
        return;
    if (is_attribute(name, "aligned"))
        parse_alignment(parser, attributes);
    else if (is_attribute(name, "reqd_work_group_size"))
        parse_required_block(parser, name, attributes);
    else
        parser->token = after_group(parser, parser->token);
}

static void parse_gnu_attributes(Parser *parser, Attributes *attributes) {
    expect(parser, '(');
    expect(parser, '(');
    do {
        if (parser->token->kind == TOKEN_NAME)
            parse_gnu_attribute(parser, attributes);
    } while (accept_token(parser, ','));
    expect(parser, ')');
    expect(parser, ')');
}

static bool at_attribute(const Parser *parser) {
    return keyword_of(parser->token) & GROUP_ATTRIBUTE ||
           (at(parser, '[') && keyword_of(peek(parser)) == '[');
}

void parse_attributes(Parser *parser, Attributes *attributes) {
    while (at_attribute(parser)) {
        if (accept_token(parser, KEYWORD_ATTRIBUTE))
            parse_gnu_attributes(parser, attributes);
        else if (accept_token(parser, KEYWORD_ALIGN))
            parse_alignment(parser, attributes);
        else if (!accept_token(parser, KEYWORD_HINT) || at(parser, '('))
            parser->token = after_group(parser, parser->token);
    }
}

/* The words of a type such as `unsigned long int`, with a bit for each. */
#define WORD(name) (1U << (KEYWORD_##name & GROUP_MEMBER))

static const Type *type_of_words(unsigned words) {
    static const struct {
        unsigned words;
        Dtype dtype;
    } alone[] = {{WORD(BOOL), DTYPE_BOOL},
                 {WORD(FLOAT), DTYPE_F32},
                 {WORD(DOUBLE), DTYPE_F64},
                 {WORD(LONG) | WORD(DOUBLE), DTYPE_F64}};
    for (size_t i = 0; i < COUNT_OF(alone); i++)
        if (words == alone[i].words)
            return type_scalar(alone[i].dtype);

    bool is_signed = !(words & WORD(UNSIGNED));
    switch (words) {
    case WORD(VOID): return &type_void;
    case WORD(AUTO): return &type_auto;
    case WORD(CHAR): return &type_char;
    default: words &= ~(is_signed ? WORD(SIGNED) : WORD(UNSIGNED));
    }
    if (words == WORD(CHAR))
        return type_scalar(dtype_integer(1, is_signed));
    switch (words & ~WORD(INT)) {
    case WORD(SHORT): return type_scalar(dtype_integer(2, is_signed));
    case 0: return type_scalar(dtype_integer(4, is_signed));
    case WORD(LONG): return type_scalar(dtype_integer(8, is_signed));
    default: return NULL;
    }
}

static unsigned add_word(Parser *parser, unsigned words) {
    const Token *token = advance(parser);
    unsigned word = 1U << (keyword_of(token) & GROUP_MEMBER);
    if ((words | word) == (WORD(LONG) | WORD(DOUBLE)) && !is_cuda(parser))
        fail_not_covered(parser, token->place, "long doubles");
    if (words & word & ~WORD(LONG) || !type_of_words(words | word))
        FAIL(parser, token->place, "'%s' cannot be combined with the type before it",
             text_of(token));
    return words | word;
}

/* Unlike typeof, decltype keeps the reference that a value came through. */
const Type *parse_typeof(Parser *parser) {
    bool keeps_reference = keyword_of(advance(parser)) == KEYWORD_DECLTYPE,
         in_angles = parser->in_angles;
    expect(parser, '(');
    parser->in_angles = false;
    size_t mark = begin_unevaluated(parser);
    const Expr *expr = starts_type(parser, parser->token) ? NULL : parse_expression(parser);
    end_unevaluated(parser, mark);
    const Type *type = expr ? declared_type(expr) : parse_type_name(parser);
    parser->in_angles = in_angles;
    expect(parser, ')');
    if (keeps_reference && type->kind == TYPE_AUTO)
        return type_variant(parser->arena, type, VARIANT_DECLTYPE);
    if (keeps_reference && expr && is_declared_reference(expr))
        return type_reference(parser->arena, type, expr->is_expiring);
    return type;
}

/* A type that is not spelt with type words. */
static const Type *parse_named_type(Parser *parser) {
    if (at(parser, KEYWORD_STRUCT) || at(parser, KEYWORD_UNION))
        return parse_record(parser);
    if (at(parser, KEYWORD_ENUM))
        return parse_enum(parser);
    accept_token(parser, KEYWORD_TYPENAME);
    if (at(parser, KEYWORD_TYPEOF))
        return parse_typeof(parser);
    const Token *token = parser->token;
    if (!starts_name(token))
        fail_expected(parser, "a type");
    if (keyword_of(token + 1) == '(' && !parser->body && is_identifier(token) &&
        !peek_name(parser, token).symbol)
        FAIL(parser, token->place, "expected a type, such as 'void', before '%s'", text_of(token));
    return parse_named_class(parser);
}

Specifiers parse_specifiers(Parser *parser) {
    Specifiers specifiers = {0};
    unsigned words = 0, qualifiers = 0;
    bool is_long_long = false;
    nest(parser);
    for (;;) {
        parse_attributes(parser, &specifiers.attributes);
        int keyword = keyword_of(parser->token);
        if (keyword & (GROUP_QUALIFIER | GROUP_SPECIFIER)) {
            qualifiers |= qualifier_of(parser->token);
            specifiers.flags |= specifier_of(advance(parser));
            if (keyword == (GROUP_SPECIFIER | SPECIFIER_EXTERN) &&
                parser->token->kind == TOKEN_STRING)
                advance(parser);
        } else if (keyword & GROUP_TYPE_WORD && (words || !specifiers.type)) {
            is_long_long |= keyword == KEYWORD_LONG && words & WORD(LONG);
            words = add_word(parser, words);
            is_long_long |= words == (WORD(LONG) | WORD(DOUBLE));
            specifiers.type = type_of_words(words);
        } else if (specifiers.type) {
            break;
        } else if (is_cuda(parser) && at_special_member(parser)) {
            specifiers.type = &type_void;
            break;
        } else {
            specifiers.type = parse_named_type(parser);
        }
    }
    unnest(parser);
    if (is_long_long && is_cuda(parser))
        specifiers.type = type_variant(parser->arena, specifiers.type, VARIANT_LONG_LONG);
    specifiers.type = type_qualified(parser->arena, specifiers.type, qualifiers);
    return specifiers;
}
