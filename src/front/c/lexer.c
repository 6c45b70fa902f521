#include "front/c/lexer.h"

#include <string.h>

enum { END_OF_FILE = -1, MAX_RAW_DELIMITER = 16 };

Spelling *spelling_of(Spellings *spellings, const char *text, size_t length) {
    void **place = map_place(spellings->arena, &spellings->by_text, text, length);
    if (!*place) {
        Spelling *spelling = ARENA_NEW(spellings->arena, Spelling);
        spelling->text = arena_string(spellings->arena, text, length);
        spelling->length = length;
        *place = spelling;
    }
    return *place;
}

bool token_is(const Token *token, const char *text) {
    return token->spelling->text[0] == text[0] && strcmp(token->spelling->text, text) == 0;
}

static bool is_one_of(int character, const char *set) {
    return character > 0 && strchr(set, character);
}

static bool is_newline(int character) {
    return character == '\n' || character == '\r';
}

static bool is_digit(int character) {
    return character >= '0' && character <= '9';
}

static int character_at(const Lexer *lexer, const char *at) {
    return at < lexer->end ? (unsigned char)*at : END_OF_FILE;
}

/* As in gcc, blanks may come between the backslash and the end of the line. */
static const char *skip_splices(const Lexer *lexer, const char *at) {
    while (character_at(lexer, at) == '\\') {
        const char *next = at + 1;
        while (is_one_of(character_at(lexer, next), " \t"))
            next++;
        if (!is_newline(character_at(lexer, next)))
            break;
        at = next + (*next == '\r' && character_at(lexer, next + 1) == '\n' ? 2 : 1);
    }
    return at;
}

static int current(const Lexer *lexer) {
    return character_at(lexer, lexer->at);
}

static int following(const Lexer *lexer) {
    return lexer->at < lexer->end ? character_at(lexer, skip_splices(lexer, lexer->at + 1))
                                  : END_OF_FILE;
}

static void advance(Lexer *lexer) {
    if (lexer->at < lexer->end)
        lexer->at = skip_splices(lexer, lexer->at + 1);
}

static bool accept(Lexer *lexer, int character) {
    if (current(lexer) != character)
        return false;
    advance(lexer);
    return true;
}

static SourcePlace current_place(Lexer *lexer) {
    for (const char *at = lexer->counted; at < lexer->at; at++)
        lexer->line += *at == '\n' || (*at == '\r' && character_at(lexer, at + 1) != '\n');
    lexer->counted = lexer->at;
    return (SourcePlace){lexer->file, lexer->line, (uint32_t)(lexer->at - lexer->file->text)};
}

void lexer_number_next_line(Lexer *lexer, uint32_t line) {
    current_place(lexer);
    lexer->line = line - 1;
}

static bool is_utf16(const SourceFile *file) {
    const char *text = file->text;
    return file->length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 ||
                                 memcmp(text, "\xFE\xFF", 2) == 0 || !text[0] != !text[1]);
}

Lexer lexer_open(Spellings *spellings, const SourceFile *file) {
    if (file->length > MAX_SOURCE_SIZE)
        arena_fail(spellings->arena, ERROR_SOURCE, "%s: the source is too large: over %d MB",
                   file->name, MAX_SOURCE_SIZE >> 20);
    if (is_utf16(file))
        arena_fail(spellings->arena, ERROR_SOURCE, "%s: the source is UTF-16; save it as UTF-8",
                   file->name);
    Lexer lexer = {.spellings = spellings,
                   .file = file,
                   .end = file->text + file->length,
                   .counted = file->text,
                   .line = 1,
                   .starts_line = true};
    lexer.at = skip_splices(&lexer, file->text);
    return lexer;
}

/* The size of the blank character here, or 0. */
static size_t blank_size(const Lexer *lexer) {
    /* A byte order mark, and the no-break and zero-width spaces of text copied from the web. */
    static const char wide_blanks[][4] = {"\xEF\xBB\xBF", "\xC2\xA0", "\xE2\x80\x8B"};
    int character = current(lexer);
    if (character < 0x80)
        return character == ' ' || character == '\t' || character == '\f' || character == '\v';
    for (size_t i = 0; i < COUNT_OF(wide_blanks); i++) {
        size_t size = strlen(wide_blanks[i]);
        if (size <= (size_t)(lexer->end - lexer->at) &&
            memcmp(lexer->at, wide_blanks[i], size) == 0)
            return size;
    }
    return 0;
}

static bool at_line_end(const Lexer *lexer) {
    return lexer->at == lexer->end || is_newline(*lexer->at);
}

static void skip_block_comment(Lexer *lexer) {
    SourcePlace start = current_place(lexer);
    advance(lexer);
    advance(lexer);
    while (current(lexer) != END_OF_FILE) {
        if (!accept(lexer, '*'))
            advance(lexer);
        else if (accept(lexer, '/'))
            return;
    }
    source_fail(lexer->spellings->arena, start, "unterminated comment");
}

bool lexer_line_ended(Lexer *lexer) {
    for (;; lexer->follows_space = true) {
        size_t blank = blank_size(lexer);
        if (blank)
            lexer->at = skip_splices(lexer, lexer->at + blank);
        else if (current(lexer) == '/' && following(lexer) == '*')
            skip_block_comment(lexer);
        else if (current(lexer) == '/' && following(lexer) == '/')
            while (!at_line_end(lexer))
                advance(lexer);
        else
            return at_line_end(lexer);
    }
}

/* Names may be UTF-8. The lead byte 0xE2 starts symbols instead: curly quotes, dashes, minus. */
static bool at_name_character(const Lexer *lexer) {
    int character = current(lexer), lower = character | 0x20;
    if (character >= 0x80)
        return character != 0xE2 && !blank_size(lexer);
    return (lower >= 'a' && lower <= 'z') || is_digit(character) || character == '_' ||
           character == '$';
}

static TokenKind scan_number(Lexer *lexer) {
    for (int previous = 0;; advance(lexer)) {
        int character = current(lexer);
        bool is_sign = is_one_of(character, "+-") && is_one_of(previous, "eEpP");
        bool is_separator =
            character == '\'' && is_one_of(following(lexer), "0123456789abcdefABCDEF");
        if (!at_name_character(lexer) && character != '.' && !is_sign && !is_separator)
            return TOKEN_NUMBER;
        previous = character;
    }
}

/* A quote that is never closed is no error in a skipped group, so it becomes a stray token. */
static TokenKind scan_quoted(Lexer *lexer) {
    int quote = current(lexer);
    for (advance(lexer); !at_line_end(lexer); advance(lexer)) {
        if (accept(lexer, quote))
            return quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        accept(lexer, '\\');
    }
    return TOKEN_OTHER;
}

/* R"delimiter(text)delimiter" */
static TokenKind scan_raw_string(Lexer *lexer) {
    char closing[MAX_RAW_DELIMITER + 2] = ")";
    size_t length = 1;
    const char *at = lexer->at + 1;
    for (; character_at(lexer, at) != '('; at++) {
        if (length > MAX_RAW_DELIMITER || character_at(lexer, at) <= ' ' || *at == '"')
            return scan_quoted(lexer);
        closing[length++] = *at;
    }
    closing[length++] = '"';
    const char *found = memmem(at, (size_t)(lexer->end - at), closing, length);
    if (!found)
        source_fail(lexer->spellings->arena, current_place(lexer), "unterminated raw string");
    lexer->at = skip_splices(lexer, found + length);
    return TOKEN_STRING;
}

static bool is_encoding_prefix(const char *text, size_t length) {
    return length == 0 || (length == 1 && is_one_of(text[0], "LuU")) ||
           (length == 2 && memcmp(text, "u8", 2) == 0);
}

static TokenKind scan_name_or_prefixed_literal(Lexer *lexer) {
    const char *start = lexer->at;
    while (at_name_character(lexer))
        advance(lexer);
    size_t length = (size_t)(lexer->at - start);
    int next = current(lexer);
    if (next == '"' && start[length - 1] == 'R' && is_encoding_prefix(start, length - 1))
        return scan_raw_string(lexer);
    if ((next == '"' || next == '\'') && is_encoding_prefix(start, length))
        return scan_quoted(lexer);
    return TOKEN_NAME;
}

static TokenKind scan_punctuator(Lexer *lexer) {
    int first = current(lexer);
    advance(lexer);
    if (is_one_of(first, "()[]{},;?~"))
        return TOKEN_PUNCTUATOR;
    if (first == '.') {
        if (current(lexer) == '.' && following(lexer) == '.') {
            advance(lexer);
            advance(lexer);
        }
    } else if (first == '#' || first == ':') {
        accept(lexer, first);
    } else if (first == '<' || first == '>') {
        bool opens_launch = accept(lexer, first) && first == '<' && accept(lexer, '<');
        if (!opens_launch)
            accept(lexer, '=');
    } else if (is_one_of(first, "+-&|")) {
        if (!accept(lexer, first) && !accept(lexer, '=') && first == '-')
            accept(lexer, '>');
    } else if (is_one_of(first, "*/%^!=")) {
        accept(lexer, '=');
    } else {
        while (first >= 0xC0 && (current(lexer) & 0xC0) == 0x80)
            advance(lexer);
        return TOKEN_OTHER;
    }
    return TOKEN_PUNCTUATOR;
}

static TokenKind scan(Lexer *lexer) {
    int first = current(lexer);
    if (first == END_OF_FILE)
        return TOKEN_END;
    if (first == '\0')
        source_fail(lexer->spellings->arena, current_place(lexer),
                    "the source holds a NUL character; is it text?");
    if (is_digit(first) || (first == '.' && is_digit(following(lexer))))
        return scan_number(lexer);
    if (at_name_character(lexer))
        return scan_name_or_prefixed_literal(lexer);
    if (first == '"' || first == '\'')
        return scan_quoted(lexer);
    return scan_punctuator(lexer);
}

/* The characters from `start` up to here, less any line splices. */
static Spelling *spelling_since(const Lexer *lexer, const char *start) {
    size_t length = (size_t)(lexer->at - start);
    if (!memchr(start, '\\', length))
        return spelling_of(lexer->spellings, start, length);
    char *joined = ARENA_ARRAY(lexer->spellings->arena, char, length);
    length = 0;
    for (const char *at = start; at < lexer->at; at = skip_splices(lexer, at + 1))
        joined[length++] = *at;
    return spelling_of(lexer->spellings, joined, length);
}

Token lexer_next(Lexer *lexer) {
    while (lexer_line_ended(lexer) && lexer->at < lexer->end) {
        advance(lexer);
        lexer->starts_line = lexer->follows_space = true;
    }
    Token token = {.place = current_place(lexer),
                   .starts_line = lexer->starts_line,
                   .follows_space = lexer->follows_space};
    lexer->starts_line = lexer->follows_space = false;
    const char *start = lexer->at;
    token.kind = scan(lexer);
    token.spelling = spelling_since(lexer, start);
    return token;
}
