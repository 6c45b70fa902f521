/* unit.c: the top level of a source, where a CUDA file's host code is skipped.
 *
 * Device code is parsed strictly. Any other declaration may be a type or a constant that kernels
 * need, or C++ that only the host does. So it is tried, and a failure is kept until a kernel uses
 * one of its names. */
#include "front/c/parse/parser.h"

/* What a glance at a declaration shows. */
typedef struct {
    const Token *start, *end;
    const Token *function; /* the name of the function that it defines, or NULL */
    unsigned flags;        /* the specifiers outside all brackets */
} Outline;

static bool opens_group(const Token *token) {
    return keyword_of(token) == '(' || keyword_of(token) == '[' || keyword_of(token) == '{';
}

static unsigned specifier_of(const Token *token) {
    return keyword_of(token) & GROUP_SPECIFIER ? (unsigned)keyword_of(token) & GROUP_MEMBER : 0;
}

/* The token after `template <...>`. */
static const Token *after_template_header(Parser *parser, const Token *token) {
    int depth = 0;
    token++;
    do {
        int keyword = keyword_of(token);
        if (token->kind == TOKEN_END || (depth == 0 && keyword != '<'))
            break;
        depth += (keyword == '<') - (keyword == '>') - 2 * (keyword == PUNCTUATOR_SHIFT_RIGHT);
        token = opens_group(token) ? after_group(parser, token) : token + 1;
    } while (depth > 0);
    return token;
}

/* Stops early at device code that will be parsed anyway, which finds its mistakes better. */
static Outline outline_declaration(Parser *parser) {
    Outline outline = {.start = parser->token};
    const Token *token = parser->token, *callee = NULL;
    bool is_template = at(parser, KEYWORD_TEMPLATE), is_initialized = false;
    if (is_template)
        token = after_template_header(parser, token);
    for (; token->kind != TOKEN_END; token = outline.end) {
        int keyword = keyword_of(token);
        outline.flags |= specifier_of(token);
        if (outline.flags & SPECIFIERS_ON_DEVICE && !is_template)
            return outline;
        outline.end = opens_group(token) ? after_group(parser, token) : token + 1;
        if (keyword == ';' || keyword == '}')
            return outline;
        bool follows = token != outline.start;
        is_initialized |= keyword == '=' && !callee;
        if (!callee && !is_initialized && follows &&
            (keyword == '(' ? is_identifier(token - 1) : keyword_of(token - 1) == KEYWORD_OPERATOR))
            callee = token - 1;
        /* A constructor's `member{value}` is followed by more. */
        int next = keyword_of(outline.end);
        if (keyword == '{' && next != ',' && next != '{' &&
            (callee || at(parser, KEYWORD_NAMESPACE))) {
            outline.function = callee;
            return outline;
        }
    }
    outline.end = token;
    return outline;
}

/* Keeps `error` for every name that the declaration might have declared. */
static void note_failure(Parser *parser, const Outline *outline, const char *error) {
    bool is_enum = false;
    const Token *token = outline->start;
    if (keyword_of(token) == KEYWORD_TEMPLATE)
        token = after_template_header(parser, token);
    while (token < outline->end && (is_enum || keyword_of(token) != '=')) {
        is_enum |= keyword_of(token) == KEYWORD_ENUM;
        if (is_identifier(token))
            note_skipped(parser, token, NULL, error);
        token = opens_group(token) && !is_enum ? after_group(parser, token) : token + 1;
    }
}

static void attempt_declaration(void *parser) {
    parse_declaration(parser);
}

static void try_declaration(Parser *parser, const Outline *outline) {
    size_t symbol_count = parser->symbols.count, definition_count = parser->definitions.count;
    Error error;
    if (arena_try(parser->arena, attempt_declaration, parser, &error))
        return;
    if (error.kind != ERROR_SOURCE)
        arena_fail(parser->arena, error.kind, "%s", error.message);
    scope_forget(parser, symbol_count);
    parser->definitions.count = definition_count;
    parser->scope = parser->nesting = 0;
    parser->body = NULL;
    parser->prelude = NULL;
    note_failure(parser, outline, arena_format(parser->arena, "%s", error.message));
}

/* Skipping a kernel would let the wrong one be chosen. */
static void refuse_hidden_kernel(Parser *parser, const Outline *outline) {
    for (const Token *token = outline->start; token < outline->end; token++)
        if (specifier_of(token) == SPECIFIER_KERNEL)
            fail_not_covered(parser, outline->start->place,
                             at(parser, KEYWORD_TEMPLATE) ? "kernel templates"
                                                          : "kernels in classes and namespaces");
}

static void parse_cuda_declaration(Parser *parser) {
    Outline outline = outline_declaration(parser);
    bool is_template = at(parser, KEYWORD_TEMPLATE);
    if (outline.flags & SPECIFIERS_ON_DEVICE && !is_template) {
        parse_declaration(parser);
        return;
    }
    refuse_hidden_kernel(parser, &outline);
    if (outline.function && !is_template && !(outline.flags & SPECIFIER_CONSTEXPR))
        note_host_function(parser, outline.function);
    else
        try_declaration(parser, &outline);
    parser->token = outline.end;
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

static void parse_top_level(Parser *parser) {
    size_t open_blocks = 0;
    while (parser->token->kind != TOKEN_END || open_blocks > 0) {
        if (parser->token->kind == TOKEN_END)
            fail_expected(parser, "'}'");
        if (at(parser, '}') && open_blocks == 0)
            FAIL(parser, parser->token->place, "this '}' has no '{' to match");
        if (accept_token(parser, '}'))
            open_blocks--;
        else if (accept_transparent_block(parser))
            open_blocks++;
        else if (accept_token(parser, ';'))
            continue;
        else if (is_cuda(parser) && !at(parser, KEYWORD_STATIC_ASSERT))
            parse_cuda_declaration(parser);
        else
            parse_declaration(parser);
    }
}

/* Bodies come last, so that a function may be used before it is declared. */
void parse_unit(Parser *parser) {
    parse_top_level(parser);
    for (size_t i = 0; i < parser->definitions.count; i++)
        if (parser->definitions.items[i]->is_device_code)
            parse_body(parser, parser->definitions.items[i]);
}
