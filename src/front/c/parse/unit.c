/* unit.c: the top level of a source, where a CUDA file's host code is skipped.
 *
 * Device code is parsed strictly. Any other declaration may be a type or a constant that kernels
 * need, or C++ that only the host does. So it is tried, and a failure is kept until a kernel uses
 * one of its names. */
#include "front/c/cxx/cxx.h"

/* At the `::` of `Class::~Class()`. */
static void note_destructor(const Token *token) {
    if (keyword_of(token + 1) != '~' || !is_identifier(token + 2) || keyword_of(token + 3) != '(' ||
        !token[3].span)
        return;
    const Token *body = token + 4 + token[3].span;
    body += keyword_of(body) == KEYWORD_NOEXCEPT;
    if (keyword_of(body) == '=' || (keyword_of(body) == '{' && body->span == 1))
        token[2].spelling->names_empty_destructor = true;
    else
        token[2].spelling->names_full_destructor = true;
}

void note_outside_methods(const Token *token) {
    for (bool is_on_device = false; token->kind != TOKEN_END; token++) {
        int keyword = keyword_of(token);
        if (keyword == PUNCTUATOR_SCOPE)
            note_destructor(token);
        if (is_on_device && keyword == '(' && is_identifier(token - 1) &&
            keyword_of(token - 2) == PUNCTUATOR_SCOPE)
            token[-1].spelling->names_device_method = true;
        is_on_device =
            specifier_of(token) == SPECIFIER_DEVICE ||
            (is_on_device && keyword != '(' && keyword != ';' && keyword != '=' && keyword != '{');
    }
}

bool is_host_function(const Parser *parser, const Outline *outline) {
    if (outline->parameters && !outline->has_body && parser->scope->kind == SCOPE_CLASS &&
        outline->name->spelling->names_device_method)
        return false;
    const unsigned usable = SPECIFIERS_ON_DEVICE | SPECIFIER_CONSTEXPR | SPECIFIER_TYPEDEF;
    return outline->parameters && outline->parameters[1].kind != TOKEN_NUMBER &&
           !(outline->flags & usable) && !outline->is_defaulted && !parser->scope->is_library &&
           !scope_around(parser->scope, SCOPE_BLOCK);
}

/* Skipping a kernel would let the wrong one be chosen. */
static bool hides_kernel(Parser *parser, const Outline *outline) {
    for (const Token *token = outline->start; token < outline->end;
         token = opens_group(token) ? after_group(parser, token) : token + 1)
        if (specifier_of(token) == SPECIFIER_KERNEL)
            return true;
    return false;
}

static void recover(Parser *parser, const Outline *outline, const char *error) {
    bool is_kernel = outline->flags & SPECIFIER_KERNEL && outline->parameters;
    bool must_parse = outline->flags & SPECIFIERS_ON_DEVICE || !is_cuda(parser) ||
                      keyword_of(outline->start) == KEYWORD_STATIC_ASSERT;
    if ((must_parse && !can_wait(parser, outline->start->place)) ||
        outline->end == outline->start || (!is_kernel && hides_kernel(parser, outline)))
        fail_again(parser, error);
    /* A call could mean this version, unless it takes a type that no argument can have. */
    if (outline->parameters && outline->flags & SPECIFIER_DEVICE &&
        parser->failure == FAILURE_MISTAKE)
        *map_place(parser->arena, &parser->unread, &outline->name->spelling, sizeof(Spelling *)) =
            (void *)error;
    if (is_kernel && !(outline->flags & SPECIFIER_FRIEND))
        add_failed_kernel(parser, outline->name, error);
    note_failure(parser, outline, error);
    parser->token = outline->end;
}

void parse_or_skip(Parser *parser, const Outline *outline, Work *parse, void *context) {
    if (is_cuda(parser) && outline->parameters &&
        (outline->is_qualified || is_host_function(parser, outline))) {
        skip_function(parser, &(Template){.scope = parser->scope, .outline = *outline});
        return;
    }
    const char *error = attempt(parser, parse, context);
    if (error)
        recover(parser, outline, error);
}

static void parse_one(Parser *parser, void *context) {
    (void)context;
    parse_declaration(parser);
}

const char *attempt_declaration(Parser *parser) {
    return attempt(parser, parse_one, NULL);
}

void declare_or_skip(Parser *parser, const Outline *outline) {
    parse_or_skip(parser, outline, parse_one, NULL);
}

/* `extern "C" {` and an anonymous namespace change nothing for a kernel. */
static bool accept_transparent_block(Parser *parser) {
    const Token *brace = peek(parser);
    if (specifier_of(parser->token) == SPECIFIER_EXTERN && brace->kind == TOKEN_STRING)
        brace++;
    else if (!at(parser, KEYWORD_NAMESPACE))
        return false;
    if (keyword_of(brace) != '{')
        return false;
    parser->token = brace + 1;
    return true;
}

static void parse_top_declaration(Parser *parser) {
    if (accept_transparent_block(parser)) {
        parse_declarations(parser);
        expect(parser, '}');
    } else if (at_namespace(parser)) {
        parse_namespace(parser);
    } else if (at(parser, KEYWORD_TEMPLATE)) {
        parse_template(parser);
    } else if (!accept_token(parser, ';')) {
        Outline outline = outline_declaration(parser, parser->token);
        declare_or_skip(parser, &outline);
    }
}

void parse_declarations(Parser *parser) {
    nest(parser);
    while (parser->token->kind != TOKEN_END && !at(parser, '}'))
        parse_top_declaration(parser);
    unnest(parser);
}
