/* values.h: reading numbers, names, shapes and tables of options, with errors that say what is
 * wrong.
 *
 * `what` names the value in an error. No string passes for a number, nor a number for a string. */
#ifndef LUAGPU_BIND_VALUES_H
#define LUAGPU_BIND_VALUES_H

#include "bind/state.h"
#include "runtime/array.h"
#include "runtime/element.h"

/* Words for any value, such as `1.5`, `the string "x"` or `a table`. May push. */
const char *describe_value(lua_State *L, int index);

/* Raises "`what` must be `expected`, not ...". */
_Noreturn void raise_expected(lua_State *L, int index, const char *what, const char *expected);

static inline bool to_integer(lua_State *L, int index, lua_Integer *integer) {
    int is_integer;
    *integer = lua_tointegerx(L, index, &is_integer);
    return is_integer && lua_type(L, index) == LUA_TNUMBER;
}

lua_Integer check_integer(lua_State *L, int index, const char *what);
lua_Integer check_count(lua_State *L, int index, const char *what);
/* Nil gives `otherwise`. */
bool check_flag(lua_State *L, int index, const char *what, bool otherwise);
/* A string with no zero bytes. */
const char *check_text(lua_State *L, int index, const char *what);

/* The position of a string among `names`, which ends with NULL. */
int check_name(lua_State *L, int index, const char *what, const char *const *names);
Dtype check_dtype(lua_State *L, int index);

/* The fields that a table may have. The list ends with NULL. */
typedef struct {
    const char *what;
    const char *const *names;
} FieldNames;

/* `field` is a position in `names`, and `value` is a stack index. It leaves the stack as it was. */
typedef void FieldReader(lua_State *L, int field, int value, void *context);

/* Visits the fields that are set. One with any other name is an error. */
void each_field(lua_State *L, int table, const FieldNames *fields, FieldReader *read,
                void *context);

/* Pushes one value for each name, and gives the index of the first. Nil counts as an empty table.
 */
int push_fields(lua_State *L, int index, const FieldNames *fields);

/* The length of a table that is meant as a list, or -1 if it holds only other keys. */
lua_Integer list_length(lua_State *L, int index);

/* An integer, or a list of at most `most`. Gives how many there were. */
int check_integers(lua_State *L, int index, const char *what, int64_t *integers, int most);

Shape check_shape(lua_State *L, int index);
void push_integers(lua_State *L, const int64_t *integers, int count);

/* False if the value is of the wrong kind, or `dtype` cannot hold it. */
static inline bool to_element(lua_State *L, int index, Dtype dtype, IrScalar *element) {
    if (lua_isinteger(L, index))
        return element_from_integer(dtype, lua_tointeger(L, index), element);
    int type = lua_type(L, index);
    if (type == LUA_TNUMBER)
        return element_from_float(dtype, lua_tonumber(L, index), element);
    element->bits = (uint64_t)lua_toboolean(L, index);
    return type == LUA_TBOOLEAN && dtype == DTYPE_BOOL;
}

/* Says why to_element refused the value. May push. */
const char *element_problem(lua_State *L, int index, Dtype dtype);

IrScalar check_element(lua_State *L, int index, Dtype dtype);

/* The type that holds a value with no loss; f64 if it is neither a number nor a boolean. */
Dtype natural_dtype(lua_State *L, int index);

static inline void push_element(lua_State *L, Dtype dtype, const void *memory) {
#define AS_CASE(id, name, Type, value, ...)                             \
    case DTYPE_##id:                                                    \
        if ((value) == IR_BOOL)                                         \
            lua_pushboolean(L, *(const Type *)memory != 0);             \
        else if (ir_type_is_float(value))                               \
            lua_pushnumber(L, (lua_Number)((const Type *)memory)[0]);   \
        else                                                            \
            lua_pushinteger(L, (lua_Integer)((const Type *)memory)[0]); \
        break;
    switch (dtype) {
        DTYPES(AS_CASE)
    default: __builtin_unreachable();
    }
#undef AS_CASE
}

#endif
