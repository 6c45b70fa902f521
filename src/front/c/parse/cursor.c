/* cursor.c: reading tokens. */
#include "front/c/literal.h"
#include "front/c/parse/parser.h"

/* A token that is only passed over costs 1. */
enum { WORK_OF_PARSING = 8 };

const Token *peek(const Parser *parser) {
    return parser->token + (parser->token->kind != TOKEN_END);
}

const Token *advance(Parser *parser) {
    const Token *token = parser->token;
    parser->token = peek(parser);
    spend(parser, WORK_OF_PARSING);
    return token;
}

bool accept_token(Parser *parser, int keyword) {
    if (!at(parser, keyword))
        return false;
    advance(parser);
    return true;
}

void fail_expected(Parser *parser, const char *what) {
    const Token *token = parser->token;
    if (at(parser, KEYWORD_DELETE))
        fail_not_covered(parser, token->place, "allocations in device code");
    if (token->kind == TOKEN_END)
        FAIL(parser, token->place, "expected %s, but the source ends here", what);
    FAIL(parser, token->place, "expected %s, but found '%s'", what, text_of(token));
}

/* Just after the token, where it stands in the source as it is spelt. */
static SourcePlace place_after(const Token *token) {
    SourcePlace place = token->place;
    size_t length = token->spelling->length;
    if (place.file && place.file->text && place.offset + length <= place.file->length &&
        memcmp(place.file->text + place.offset, text_of(token), length) == 0)
        place.offset += (uint32_t)length;
    return place;
}

void expect(Parser *parser, char punctuator) {
    if (accept_token(parser, punctuator))
        return;
    /* A forgotten semicolon is noticed on a later line than the one to mend. */
    const Token *previous = parser->token - 1;
    if (punctuator == ';' && previous->place.line != parser->token->place.line)
        FAIL(parser, place_after(previous), "expected ';' after '%s'", text_of(previous));
    fail_expected(parser, (char[]){'\'', punctuator, '\'', '\0'});
}

const Token *expect_name(Parser *parser) {
    if (!is_identifier(parser->token))
        fail_expected(parser, "a name");
    return advance(parser);
}

const Token *after_group(Parser *parser, const Token *opening) {
    int opener = keyword_of(opening), closer = opener == '(' ? ')' : opener == '[' ? ']' : '}';
    if (!opens_group(opening))
        FAIL(parser, opening->place, "expected '(', but found '%s'", text_of(opening));
    if (!opening->span)
        FAIL(parser, opening->place,
             "expected a '%c' to close this '%c', but the source ends first", closer, opener);
    spend(parser, 1);
    return opening + opening->span + 1;
}

char *parse_string(Parser *parser, size_t *length) {
    if (parser->token->kind != TOKEN_STRING)
        fail_expected(parser, "a string literal");
    Text text = {.arena = parser->arena};
    while (parser->token->kind == TOKEN_STRING) {
        const char *piece = literal_string(parser->arena, advance(parser), length);
        text_add_chars(&text, piece, *length);
    }
    *length = text.length;
    return arena_string(parser->arena, text_string(&text), text.length);
}

const char *keep_text(Parser *parser, const char *text) {
    return arena_string(parser->output->lasting, text, strlen(text));
}
