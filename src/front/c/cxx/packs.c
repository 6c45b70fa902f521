/* packs.c: parameter packs. An item with `...` is parsed once for each of their elements. */
#include "front/c/cxx/cxx.h"

static const Token *after_part(Parser *parser, const Token *token) {
    if (keyword_of(token) == '<' && token[-1].spelling->names_template)
        return after_angles(parser, token);
    return opens_group(token) ? after_group(parser, token) : token + 1;
}

/* The `...` that is outside all brackets, and is not that of `sizeof...`; or NULL. */
static const Token *find_ellipsis(Parser *parser, const Token *token, const Token *end) {
    for (; token < end; token = after_part(parser, token))
        if (keyword_of(token) == PUNCTUATOR_ELLIPSIS && keyword_of(token - 1) != KEYWORD_SIZEOF)
            return token;
    return NULL;
}

static void add_pack(Parser *parser, Expansion *expansion, const Token *name) {
    const Symbol *symbol = name->spelling->is_declared ? scope_find_whole(parser, name) : NULL;
    if (!symbol || symbol->kind != SYMBOL_PACK)
        return;
    if (expansion->packs.count && expansion->count != symbol->pack->elements.count)
        FAIL(parser, name->place, "the packs that are expanded here differ in length");
    expansion->count = symbol->pack->elements.count;
    LIST_PUSH(parser->arena, &expansion->packs, (PackUse){symbol->pack, symbol->pack->current});
}

/* Leaves out those that an inner `...` expands. */
static void find_packs(Parser *parser, Expansion *expansion, const Token *token, const Token *end) {
    nest(parser);
    for (const Token *next; token < end; token = next) {
        next = after_part(parser, token);
        int before = keyword_of(token - 1);
        if (is_identifier(token) && before != PUNCTUATOR_ELLIPSIS && before != '.' &&
            before != PUNCTUATOR_ARROW)
            add_pack(parser, expansion, token);
        if (next == token + 1 || before == PUNCTUATOR_ELLIPSIS)
            continue;
        for (const Token *item = token + 1, *after; item < next - 1; item = after + 1) {
            after = end_of_item(parser, item, keyword_of(token) == '<');
            if (!find_ellipsis(parser, item, after))
                find_packs(parser, expansion, item, after);
        }
    }
    unnest(parser);
}

Expansion expansion_from(Parser *parser, const Token *start, bool in_angles) {
    Expansion expansion = {.start = start, .count = 1};
    if (!parser->scope->has_packs)
        return expansion;
    const Token *end = end_of_item(parser, start, in_angles);
    const Token *ellipsis = find_ellipsis(parser, start, end);
    if (ellipsis)
        find_packs(parser, &expansion, start, ellipsis);
    expansion.end = expansion.packs.count ? end : NULL;
    return expansion;
}

Expansion expansion_at(Parser *parser, bool in_angles) {
    return expansion_from(parser, parser->token, in_angles);
}

bool expansion_next(Parser *parser, Expansion *expansion) {
    if (!expansion->end)
        return expansion->next++ == 0;
    if (expansion->next && parser->token < expansion->end - 1)
        fail_expected(parser, "'...'");
    bool has_more = expansion->next < expansion->count;
    LIST_EACH (use, &expansion->packs)
        use->pack->current = has_more ? &use->pack->elements.items[expansion->next] : use->earlier;
    expansion->next++;
    parser->token = has_more ? expansion->start : expansion->end;
    parser->last_name.start = NULL;
    return has_more;
}

Expr *parse_pack_size(Parser *parser) {
    advance(parser);
    expect(parser, '(');
    const Token *name = expect_name(parser);
    const Symbol *symbol = scope_find_whole(parser, name);
    if (!symbol || symbol->kind != SYMBOL_PACK)
        FAIL(parser, name->place, "'%s' is not a pack", text_of(name));
    expect(parser, ')');
    return make_integer(parser, type_scalar(DTYPE_U64), (int64_t)symbol->pack->elements.count,
                        name->place);
}

bool at_fold(Parser *parser) {
    return parser->scope->has_packs &&
           find_ellipsis(parser, peek(parser), after_group(parser, parser->token) - 1);
}

static Expr *fold_nothing(Parser *parser, const Token *sign) {
    int keyword = keyword_of(sign);
    if (keyword != PUNCTUATOR_AND && keyword != PUNCTUATOR_OR && keyword != ',')
        FAIL(parser, sign->place, "a fold of '%s' over an empty pack needs a value to start from",
             text_of(sign));
    return keyword == ',' ? make_zero(parser, &type_void, sign->place)
                          : make_integer(parser, type_scalar(DTYPE_BOOL), keyword == PUNCTUATOR_AND,
                                         sign->place);
}

static Expr *combine(Parser *parser, const Token *sign, Expr *left, Expr *right) {
    if (keyword_of(sign) == '=' || keyword_of(sign) & ASSIGNING)
        return make_assignment(parser, sign, left, right);
    if (!is_binary_operator(sign))
        FAIL(parser, sign->place, "expected an operator beside the '...' of a fold");
    return make_binary(parser, sign, left, right);
}

/* Adds one side's values, and tells whether it had a pack. */
static bool parse_fold_side(Parser *parser, const Token *start, const Token *end,
                            ExprList *values) {
    Expansion side = {.start = start, .count = 1};
    if (start >= end)
        return false;
    find_packs(parser, &side, start, end);
    side.end = side.packs.count ? end : NULL;
    for (parser->token = start; expansion_next(parser, &side);)
        LIST_PUSH(parser->arena, values, parse_unary(parser));
    return side.end != NULL;
}

Expr *parse_fold(Parser *parser) {
    const Token *start = peek(parser), *closing = after_group(parser, parser->token) - 1;
    const Token *ellipsis = find_ellipsis(parser, start, closing);
    const Token *sign = ellipsis == start ? ellipsis + 1 : ellipsis - 1;
    if (sign->starts_shift || sign[-1].starts_shift)
        fail_not_covered(parser, sign->place, "folds of '>>'");
    ExprList values = {0};
    bool goes_right = parse_fold_side(parser, start, ellipsis - 1, &values);
    parse_fold_side(parser, ellipsis + 2, closing, &values);
    parser->token = closing + 1;
    if (!values.count)
        return fold_nothing(parser, sign);
    if (keyword_of(sign) == ',')
        return make_sequence(parser, values);
    Expr *result = values.items[goes_right ? values.count - 1 : 0];
    for (size_t i = 1; i < values.count; i++)
        result = goes_right ? combine(parser, sign, values.items[values.count - 1 - i], result)
                            : combine(parser, sign, result, values.items[i]);
    return result;
}
