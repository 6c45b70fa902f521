#include "front/c/literal.h"

#include "base/text.h"

#include <string.h>

enum { NOT_A_DIGIT = 99 };

static unsigned digit_value(char character) {
    if (character >= '0' && character <= '9')
        return (unsigned)(character - '0');
    int lower = character | 0x20;
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : NOT_A_DIGIT;
}

static _Noreturn void fail_number(Arena *arena, const Token *token) {
    source_fail(arena, token->place, "invalid number '%.100s'", token->spelling->text);
}

static const char *without_separators(Arena *arena, const Spelling *spelling) {
    if (!strchr(spelling->text, '\''))
        return spelling->text;
    char *digits = ARENA_ARRAY(arena, char, spelling->length + 1), *next = digits;
    for (const char *at = spelling->text; *at; at++)
        if (*at != '\'')
            *next++ = *at;
    return digits;
}

static Literal float_value(Arena *arena, const Token *token, const char *text, bool is_single) {
    Literal literal = {.dtype = DTYPE_F64};
    char *suffix;
    literal.value.f64 = plain_to_double(text, &suffix);
    if (suffix == text || (suffix[0] && (suffix[1] || !strchr("fFlL", suffix[0]))))
        fail_number(arena, token);
    if (is_single || suffix[0] == 'f' || suffix[0] == 'F') {
        /* Read again: narrowing the double would round twice. */
        literal = (Literal){.dtype = DTYPE_F32};
        literal.value.f32 = plain_to_float(text, NULL);
    }
    return literal;
}

static bool accept_letter(const char **at, char lower) {
    bool found = (**at | 0x20) == lower;
    *at += found;
    return found;
}

static Dtype integer_type(Arena *arena, const Token *token, const char *suffix, uint64_t value,
                          bool is_decimal) {
    bool is_unsigned = accept_letter(&suffix, 'u');
    bool is_long = accept_letter(&suffix, 'l');
    if (is_long)
        suffix += suffix[0] == suffix[-1];
    else
        is_long = accept_letter(&suffix, 'z');
    is_unsigned = is_unsigned || accept_letter(&suffix, 'u');
    if (*suffix)
        fail_number(arena, token);

    if (!is_long && !is_unsigned && value <= INT32_MAX)
        return DTYPE_I32;
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX)
        return DTYPE_U32;
    return !is_unsigned && value <= INT64_MAX ? DTYPE_I64 : DTYPE_U64;
}

static Literal integer_value(Arena *arena, const Token *token, const char *digits, unsigned base) {
    if (digit_value(*digits) >= base)
        fail_number(arena, token);
    uint64_t value = 0;
    for (; digit_value(*digits) < base; digits++)
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*digits), &value))
            source_fail(arena, token->place, "the integer %.100s is too large for 64 bits",
                        token->spelling->text);
    return (Literal){integer_type(arena, token, digits, value, base == 10), {.bits = value}};
}

static Literal number_value(Arena *arena, const Token *token) {
    const char *text = without_separators(arena, token->spelling);
    if (strcmp(text, "INFINITY") == 0 || strcmp(text, "NAN") == 0)
        return float_value(arena, token, text, true);
    int base_letter = text[0] == '0' ? text[1] | 0x20 : 0;
    if (base_letter == 'b')
        return integer_value(arena, token, text + 2, 2);
    if (base_letter == 'x')
        return strpbrk(text, "pP") ? float_value(arena, token, text, false)
                                   : integer_value(arena, token, text + 2, 16);
    if (strpbrk(text, ".eE"))
        return float_value(arena, token, text, false);
    return integer_value(arena, token, text, text[0] == '0' ? 8 : 10);
}

typedef struct {
    const Token *token;
    const char *at;
    Text bytes;
} Unescaping;

static _Noreturn void fail_escape(const Unescaping *state) {
    source_fail(state->bytes.arena, state->token->place, "invalid escape sequence in %.100s",
                state->token->spelling->text);
}

static uint32_t read_escape_digits(Unescaping *state, unsigned base, size_t fewest, size_t most,
                                   uint32_t largest) {
    uint32_t value = 0;
    size_t count = 0;
    for (; count < most && digit_value(*state->at) < base && value <= largest; count++)
        value = value * base + digit_value(*state->at++);
    if (count < fewest || value > largest)
        fail_escape(state);
    return value;
}

static void add_byte(Text *text, uint32_t byte) {
    text_add_chars(text, &(char){(char)byte}, 1);
}

static void add_utf8(Text *text, uint32_t code_point) {
    static const uint8_t lead_marks[] = {0x00, 0xC0, 0xE0, 0xF0};
    int rest = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    add_byte(text, lead_marks[rest] | code_point >> 6 * rest);
    while (rest--)
        add_byte(text, 0x80 | (code_point >> 6 * rest & 0x3F));
}

/* Starts after the backslash. */
static void add_escape(Unescaping *state) {
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    if (digit_value(*state->at) < 8) {
        add_byte(&state->bytes, read_escape_digits(state, 8, 1, 3, UINT8_MAX));
        return;
    }
    char letter = *state->at++;
    if (letter == 'x') {
        add_byte(&state->bytes, read_escape_digits(state, 16, 1, SIZE_MAX, UINT8_MAX));
    } else if (letter == 'u' || letter == 'U') {
        size_t digits = letter == 'u' ? 4 : 8;
        add_utf8(&state->bytes, read_escape_digits(state, 16, digits, digits, 0x10FFFF));
    } else {
        const char *known = memchr(letters, letter, sizeof letters - 1);
        text_add_chars(&state->bytes, known ? &meanings[known - letters] : &letter, 1);
    }
}

char *literal_string(Arena *arena, const Token *token, size_t *length) {
    const char *text = token->spelling->text, *end = text + token->spelling->length - 1;
    if (strncmp(text, "u8", 2) == 0)
        text += 2;
    if (*text == 'R') {
        const char *contents = strchr(text, '(');
        if (!contents || (size_t)(end - contents) < (size_t)(contents - text))
            source_fail(arena, token->place, "invalid raw string");
        size_t delimiter_length = (size_t)(contents - text) - 2;
        *length = (size_t)(end - contents) - delimiter_length - 2;
        return arena_string(arena, contents + 1, *length);
    }
    if (*text != *end)
        source_fail(arena, token->place, "wide characters and strings are not supported");

    Unescaping state = {token, text + 1, {.arena = arena}};
    while (state.at < end) {
        if (*state.at++ == '\\')
            add_escape(&state);
        else
            text_add_chars(&state.bytes, state.at - 1, 1);
    }
    *length = state.bytes.length;
    return arena_string(arena, text_string(&state.bytes), *length);
}

/* `char` is signed. Several characters make an int, the first one highest, as in gcc. */
static Literal character_value(Arena *arena, const Token *token) {
    size_t length;
    const char *bytes = literal_string(arena, token, &length);
    if (length == 0 || length > sizeof(int32_t))
        source_fail(arena, token->place, "%.100s is not one character; strings take double quotes",
                    token->spelling->text);
    uint32_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | (uint8_t)bytes[i];
    if (length == 1 && value > INT8_MAX)
        value |= ~(uint32_t)UINT8_MAX;
    return (Literal){DTYPE_I32, {.bits = value}};
}

Literal literal_value(Arena *arena, const Token *token) {
    return token->kind == TOKEN_CHARACTER ? character_value(arena, token)
                                          : number_value(arena, token);
}
