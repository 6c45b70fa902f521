/* cells.c: Lua values to and from the cells of a CSV file, as docs/sweeps.md sets them out. */
#include "base/text.h"
#include "bind/private/private.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_NUMBER = 64, MOST_CELLS = 1 << 14 };

typedef union {
    double number;
    uint64_t bits;
} Bits;

/* A minus before a word would make a formula, so the case of "nan" carries its sign. */
static const struct {
    const char *word;
    uint64_t bits;
} special_floats[] = {
    {"nan", 0x7FF8000000000000},
    {"NaN", 0xFFF8000000000000},
    {"inf", 0x7FF0000000000000},
    {"-1e999", 0xFFF0000000000000},
};

static void format_float(char text[LONGEST_NUMBER], double number) {
    uint64_t bits = (Bits){number}.bits;
    for (size_t i = 0; i < COUNT_OF(special_floats); i++)
        if (special_floats[i].bits == bits) {
            plain_format(text, LONGEST_NUMBER, "%s", special_floats[i].word);
            return;
        }
    if (isnan(number)) {
        plain_format(text, LONGEST_NUMBER, "nan(%016" PRIx64 ")", bits);
        return;
    }
    int length = 0;
    for (int digits = 15; digits <= 17; digits++) {
        length = plain_format(text, LONGEST_NUMBER, "%.*g", digits, number);
        if (digits == 17 || plain_to_double(text, NULL) == number)
            break;
    }
    if (!strpbrk(text, ".e"))
        memcpy(text + length, ".0", sizeof ".0");
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* A spreadsheet saves a boolean in capitals, and in its user's language. */
static bool push_boolean(lua_State *L, const char *text) {
    static const char *const words[][2] = {
        {"false", "true"},       {"FALSCH", "WAHR"}, {"FAUX", "VRAI"},   {"FALSO", "VERDADERO"},
        {"FALSO", "VERDADEIRO"}, {"FALSO", "VERO"},  {"ONWAAR", "WAAR"}, {"FALSKT", "SANT"},
        {"FAŁSZ", "PRAWDA"},     {"ЛОЖЬ", "ИСТИНА"}};
    for (size_t language = 0; language < COUNT_OF(words); language++)
        for (int truth = 0; truth < 2; truth++)
            if ((language ? strcmp : strcasecmp)(text, words[language][truth]) == 0) {
                lua_pushboolean(L, truth);
                return true;
            }
    return false;
}

/* Pushes the number or boolean that the text is, if it is one. */
static bool push_literal(lua_State *L, const char *chars, size_t length) {
    char text[LONGEST_NUMBER], *end;
    if (!length || length >= sizeof text || memchr(chars, 0, length))
        return false;
    memcpy(text, chars, length);
    text[length] = '\0';
    if (strspn(text, "+-.0123456789Ee") == length) {
        errno = 0;
        long long integer = strtoll(text, &end, 10);
        if (!*end && !errno) {
            lua_pushinteger(L, integer);
            return true;
        }
        double number = plain_to_double(text, &end);
        if (!*end)
            lua_pushnumber(L, number);
        return !*end;
    }
    if (push_boolean(L, text))
        return true;
    Bits value = {0};
    if (!strncmp(text, "nan(", strlen("nan(")))
        value.bits = strtoull(text + strlen("nan("), NULL, 16);
    for (size_t i = 0; i < COUNT_OF(special_floats); i++)
        if (!strcmp(text, special_floats[i].word))
            value.bits = special_floats[i].bits;
    if (!isfinite(value.number))
        lua_pushnumber(L, value.number);
    return !isfinite(value.number);
}

/* Whether a spreadsheet, or push_cell, would take the text for anything else. */
static bool needs_apostrophe(lua_State *L, const char *text, size_t length) {
    if (!length || is_blank(text[length - 1]))
        return true;
    char first = (char)(text[0] | ('a' - 'A'));
    if ((first < 'a' || first > 'z') && text[0] != '_')
        return true;
    bool is_literal = push_literal(L, text, length);
    lua_pop(L, is_literal);
    return is_literal;
}

static void add_text(luaL_Buffer *line, const char *text, size_t length) {
    bool is_quoted = strcspn(text, "\",;\t\r\n") < length;
    if (is_quoted)
        luaL_addchar(line, '"');
    if (needs_apostrophe(line->L, text, length))
        luaL_addchar(line, '\'');
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            luaL_addchar(line, '"');
        luaL_addchar(line, text[i]);
    }
    if (is_quoted)
        luaL_addchar(line, '"');
}

static int join_cells(lua_State *L) {
    int count = lua_gettop(L);
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (int i = 1; i <= count; i++) {
        char number[LONGEST_NUMBER] = "";
        if (lua_isinteger(L, i))
            plain_format(number, sizeof number, "%lld", lua_tointeger(L, i));
        else if (lua_type(L, i) == LUA_TNUMBER)
            format_float(number, lua_tonumber(L, i));
        else if (lua_isboolean(L, i))
            luaL_addstring(&line, lua_toboolean(L, i) ? "true" : "false");
        else if (!lua_isnil(L, i))
            add_text(&line, luaL_checkstring(L, i), lua_rawlen(L, i));
        luaL_addstring(&line, number);
        luaL_addchar(&line, i < count ? ',' : '\n');
    }
    luaL_pushresult(&line);
    return 1;
}

/* True if it is text that join_cells would have marked: a number in some other form, perhaps. */
static bool push_cell(lua_State *L, const char *text, size_t length) {
    while (length && is_blank(*text))
        text++, length--;
    if (length && *text == '\'') {
        lua_pushlstring(L, text + 1, length - 1);
        return false;
    }
    while (length && is_blank(text[length - 1]))
        length--;
    if (!length) {
        lua_pushnil(L);
    } else if (!push_literal(L, text, length)) {
        lua_pushlstring(L, text, length);
        return needs_apostrophe(L, text, length);
    }
    return false;
}

/* Pushes what is inside the quotes at `at`, and gives what follows them: NULL if they never end. */
static const char *push_quoted(lua_State *L, const char *at, const char *end) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    do {
        const char *quote = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (quote)
            luaL_addlstring(&text, at + 1, (size_t)(quote - at - (quote[1] != '"')));
        at = quote ? quote + 1 : NULL;
    } while (at && *at == '"');
    luaL_pushresult(&text);
    return at;
}

static int split_cells(lua_State *L) {
    enum { TEXT = 1, POSITION, SEPARATOR, CELLS, ODD_CELLS };
    size_t size;
    const char *text = luaL_checklstring(L, TEXT, &size), *end = text + size;
    lua_Integer position = luaL_checkinteger(L, POSITION), count = 0;
    luaL_argcheck(L, position >= 1 && (size_t)position <= size + 1, POSITION, "out of range");
    char separator = *luaL_checkstring(L, SEPARATOR);
    luaL_checktype(L, CELLS, LUA_TTABLE);
    lua_settop(L, CELLS);
    lua_pushnil(L);
    const char *at = text + position - 1;
    for (bool has_more = true; has_more; lua_settop(L, ODD_CELLS)) {
        if (++count > MOST_CELLS)
            raise_format(L, "a row of the file has more than %d cells", MOST_CELLS);
        while (*at == ' ')
            at++;
        const char *start = at;
        bool is_quoted = *at == '"';
        if (is_quoted && !(at = push_quoted(L, at, end)))
            return 0;
        while (at < end && *at != separator && *at != '\n' && *at != '\r')
            at++;
        bool is_odd = is_quoted ? push_cell(L, lua_tostring(L, -1), lua_rawlen(L, -1))
                                : push_cell(L, start, (size_t)(at - start));
        lua_rawseti(L, CELLS, count);
        if (is_odd && lua_isnil(L, ODD_CELLS)) {
            lua_newtable(L);
            lua_replace(L, ODD_CELLS);
        }
        if (is_odd) {
            lua_pushinteger(L, count);
            lua_rawseti(L, ODD_CELLS, (lua_Integer)lua_rawlen(L, ODD_CELLS) + 1);
        }
        has_more = at < end && *at == separator;
        at += has_more;
    }
    at += *at == '\r';
    at += *at == '\n';
    lua_pushinteger(L, count);
    lua_pushinteger(L, at - text + 1);
    lua_pushvalue(L, ODD_CELLS);
    return 3;
}

static int hash_values(lua_State *L) {
    uint64_t hash = 0;
    for (int i = 1; i <= lua_gettop(L); i++) {
        enum { TEXT = 1, INTEGER, FLOAT, BOOLEAN };
        uint64_t item[] = {hash, BOOLEAN, (uint64_t)lua_toboolean(L, i)};
        const char *text = lua_type(L, i) == LUA_TSTRING ? lua_tostring(L, i) : NULL;
        if (text)
            item[1] = TEXT, item[2] = XXH64(text, lua_rawlen(L, i), 0);
        else if (lua_isinteger(L, i))
            item[1] = INTEGER, item[2] = (uint64_t)lua_tointeger(L, i);
        else if (lua_isnumber(L, i))
            item[1] = FLOAT, item[2] = (Bits){lua_tonumber(L, i)}.bits;
        hash = XXH64(item, sizeof item, 0);
    }
    lua_pushinteger(L, (lua_Integer)hash);
    return 1;
}

const luaL_Reg cell_functions[] = {
    {"hash", hash_values}, {"join_cells", join_cells}, {"split_cells", split_cells}, {NULL, NULL}};
