#include "bind/values.h"

#include "base/nearest.h"

enum { LONGEST_QUOTE = 40 };

const char *describe_value(lua_State *L, int index) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const Array *array = object_test(L, state_get(L), index, CLASS_ARRAY);
    if (array)
        return lua_pushfstring(L, "an array of %s", dtype_info[array->dtype].name);
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TBOOLEAN: return lua_toboolean(L, index) ? "true" : "false";
    case LUA_TNUMBER: return luaL_tolstring(L, index, NULL);
    case LUA_TSTRING:
        return lua_rawlen(L, index) > LONGEST_QUOTE
                   ? "a string"
                   : lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
    case LUA_TUSERDATA:
        if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING)
            return lua_pushfstring(L, "a %s", lua_tostring(L, -1));
        return "a userdata";
    default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void raise_expected(lua_State *L, int index, const char *what, const char *expected) {
    raise_format(L, "%s must be %s, not %s", what, expected, describe_value(L, index));
}

lua_Integer check_integer(lua_State *L, int index, const char *what) {
    lua_Integer integer;
    if (!to_integer(L, index, &integer))
        raise_expected(L, index, what, "an integer");
    return integer;
}

lua_Integer check_count(lua_State *L, int index, const char *what) {
    lua_Integer count;
    if (!to_integer(L, index, &count) || count < 0)
        raise_expected(L, index, what, "an integer that is not negative");
    return count;
}

bool check_flag(lua_State *L, int index, const char *what, bool otherwise) {
    if (lua_isnoneornil(L, index))
        return otherwise;
    if (!lua_isboolean(L, index))
        raise_expected(L, index, what, "true or false");
    return lua_toboolean(L, index);
}

const char *check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING)
        raise_expected(L, index, what, "a string");
    const char *text = lua_tostring(L, index);
    if (strlen(text) != lua_rawlen(L, index))
        raise_format(L, "%s must not contain a zero byte", what);
    return text;
}

static _Noreturn void raise_unknown(lua_State *L, int index, const char *what,
                                    const char *const *names) {
    bool is_string = lua_type(L, index) == LUA_TSTRING;
    const char *word = is_string ? lua_tostring(L, index) : describe_value(L, index);
    Nearest nearest = nearest_start(word, strlen(word) / 2);
    for (const char *const *name = names; is_string && *name; name++)
        nearest_consider(&nearest, *name, strlen(*name));
    const char *hint =
        *nearest.name ? lua_pushfstring(L, " (did you mean '%s'?)", nearest.name) : "";
    luaL_Buffer choices;
    luaL_buffinit(L, &choices);
    for (const char *const *name = names; *name; name++) {
        luaL_addstring(&choices, name == names ? "" : name[1] ? ", " : " or ");
        luaL_addstring(&choices, *name);
    }
    luaL_pushresult(&choices);
    raise_format(L, "unknown %s '%.100s'%s: expected %s", what, word, hint, lua_tostring(L, -1));
}

static int find_name(lua_State *L, int index, const char *const *names) {
    if (lua_type(L, index) != LUA_TSTRING)
        return -1;
    size_t length;
    const char *word = lua_tolstring(L, index, &length);
    for (int i = 0; names[i]; i++) {
        size_t same = 0;
        while (names[i][same] && names[i][same] == word[same])
            same++;
        if (same == length && !names[i][same])
            return i;
    }
    return -1;
}

int check_name(lua_State *L, int index, const char *what, const char *const *names) {
    int position = find_name(L, index, names);
    if (position < 0)
        raise_unknown(L, index, what, names);
    return position;
}

Dtype check_dtype(lua_State *L, int index) {
#define AS_NAME(id, name, ...) name,
    static const char *const names[] = {DTYPES(AS_NAME) NULL};
#undef AS_NAME
    return (Dtype)check_name(L, index, "dtype", names);
}

static int check_field(lua_State *L, int key, const FieldNames *fields) {
    int field = find_name(L, key, fields->names);
    if (field >= 0)
        return field;
    raise_unknown(L, key, fields->what, fields->names);
}

void each_field(lua_State *L, int table, const FieldNames *fields, FieldReader *read,
                void *context) {
    int key = lua_gettop(L) + 1, value = key + 1;
    unsigned seen = 0;
    /* One walk both finds the fields and checks their names, and it hashes no string. */
    for (lua_pushnil(L); lua_next(L, table); lua_settop(L, key)) {
        int field = check_field(L, key, fields);
        seen |= 1U << field;
        read(L, field, value, context);
    }
    if (!lua_getmetatable(L, table))
        return;
    for (int field = 0; fields->names[field]; field++, lua_settop(L, key))
        if (!(seen >> field & 1) && lua_getfield(L, table, fields->names[field]) != LUA_TNIL)
            read(L, field, value, context);
    lua_pop(L, 1);
}

static void copy_to_place(lua_State *L, int field, int value, void *first) {
    lua_copy(L, value, *(int *)first + field);
}

int push_fields(lua_State *L, int index, const FieldNames *fields) {
    bool is_given = !lua_isnoneornil(L, index);
    if (is_given && !lua_istable(L, index))
        raise_format(L, "expected a table of %ss, not %s", fields->what, describe_value(L, index));
    int first = lua_gettop(L) + 1;
    for (int field = 0; fields->names[field]; field++) {
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        lua_pushnil(L);
    }
    if (is_given)
        each_field(L, index, fields, copy_to_place, &first);
    return first;
}

lua_Integer list_length(lua_State *L, int index) {
    index = lua_absindex(L, index);
    if (lua_getmetatable(L, index)) {
        lua_pop(L, 1);
        lua_Integer length = luaL_len(L, index);
        return length < 0 ? -1 : length;
    }
    lua_Integer length = (lua_Integer)lua_rawlen(L, index);
    if (length)
        return length;
    lua_pushnil(L);
    if (!lua_next(L, index))
        return 0;
    lua_pop(L, 2);
    return -1;
}

int check_integers(lua_State *L, int index, const char *what, int64_t *integers, int most) {
    static const char expected[] = "an integer or a list of integers";
    lua_Integer integer;
    if (to_integer(L, index, &integer)) {
        integers[0] = integer;
        return 1;
    }
    lua_Integer count = lua_istable(L, index) ? list_length(L, index) : -1;
    if (count < 0)
        raise_expected(L, index, what, expected);
    if (count > most)
        raise_format(L, "%s has %lld axes, and at most %d are allowed", what, count, most);
    for (int i = 0; i < count; i++) {
        lua_geti(L, index, i + 1);
        if (!to_integer(L, -1, &integer))
            raise_format(L, "%s must be %s, but its item %d is %s", what, expected, i + 1,
                         describe_value(L, -1));
        integers[i] = integer;
        lua_pop(L, 1);
    }
    return (int)count;
}

Shape check_shape(lua_State *L, int index) {
    Shape shape;
    shape.rank = check_integers(L, index, "shape", shape.lengths, IR_MAX_RANK);
    Error error;
    if (!shape_check(&shape, &error))
        raise_error(L, &error);
    return shape;
}

void push_integers(lua_State *L, const int64_t *integers, int count) {
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, integers[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

const char *element_problem(lua_State *L, int index, Dtype dtype) {
    bool is_number = lua_type(L, index) == LUA_TNUMBER;
    double number = lua_tonumber(L, index);
    const char *value = describe_value(L, index), *name = dtype_info[dtype].name;
    if (dtype == DTYPE_BOOL)
        return lua_pushfstring(L, "expected a boolean, got %s", value);
    if (!is_number)
        return lua_pushfstring(L, "expected a number, got %s", value);
    if (!ir_type_is_float(dtype_info[dtype].value) && number != floor(number))
        return lua_pushfstring(L, "%s is not an integer, so %s cannot hold it", value, name);
    return lua_pushfstring(L, "%s is out of range for %s", value, name);
}

IrScalar check_element(lua_State *L, int index, Dtype dtype) {
    IrScalar element;
    if (!to_element(L, index, dtype, &element))
        raise_format(L, "%s", element_problem(L, index, dtype));
    return element;
}

Dtype natural_dtype(lua_State *L, int index) {
    if (lua_isinteger(L, index))
        return DTYPE_I64;
    return lua_isboolean(L, index) ? DTYPE_BOOL : DTYPE_F64;
}
