#include "bind/variants.h"

#include "bind/builtins.h"
#include "bind/closures.h"
#include "bind/collector.h"
#include "bind/kernels.h"
#include "bind/values.h"

enum { MAX_VARIANTS = 64, MAX_ATTEMPTS = 4 };

/* Pushes an input that is reached from the value at `parent`. A table's metamethods may run. */
static void push_member(lua_State *L, int parent, const LuaInput *input) {
    if (input->route == ROUTE_FIELD)
        lua_getfield(L, parent, input->key);
    else if (input->route == ROUTE_ITEM)
        lua_geti(L, parent, input->position);
    else if (input->route == ROUTE_LENGTH)
        lua_pushinteger(L, luaL_len(L, parent));
    else if (!lua_getupvalue(L, parent, (int)input->position))
        lua_pushnil(L);
}

static int root_index(const FunctionCall *call, const LuaInput *input) {
    return input->route == ROUTE_KERNEL ? call->function
                                        : call->first_argument + (int)input->position - 1;
}

static InputType function_type(lua_State *L, int codes, int index) {
    if (lua_iscfunction(L, index))
        return (InputType){.kind = INPUT_C_FUNCTION, .code = c_function_identity(L, index)};
    InputType type = {.kind = INPUT_FUNCTION, .code = code_push(L, codes, index)};
    lua_pop(L, 1);
    return type;
}

static inline InputType type_of(lua_State *L, const State *state, int codes, int index) {
    switch (lua_type(L, index)) {
    case LUA_TNIL: return (InputType){.kind = INPUT_NIL};
    case LUA_TBOOLEAN:
        return (InputType){.kind = lua_toboolean(L, index) ? INPUT_TRUE : INPUT_FALSE};
    case LUA_TNUMBER:
        return (InputType){.kind = lua_isinteger(L, index) ? INPUT_INTEGER : INPUT_FLOAT};
    case LUA_TSTRING: return (InputType){.kind = INPUT_STRING};
    case LUA_TTABLE: return (InputType){.kind = INPUT_TABLE};
    case LUA_TFUNCTION: return function_type(L, codes, index);
    default: {
        const Array *array = object_test(L, state, index, CLASS_ARRAY);
        return array ? array_input_type(array) : (InputType){.kind = INPUT_OTHER};
    }
    }
}

static InputType as_declared(InputType type, const LuaInput *input, const LuaOptions *options) {
    bool is_element =
        options->is_of_elements && type.kind == INPUT_ARRAY && input->route == ROUTE_ARGUMENT;
    return is_element ? (InputType){.kind = INPUT_ELEMENT, .dtype = type.dtype} : type;
}

static IrScalar number_at(lua_State *L, int index, InputKind kind) {
    return kind == INPUT_INTEGER ? (IrScalar){.i64 = lua_tointeger(L, index)}
                                 : (IrScalar){.f64 = lua_tonumber(L, index)};
}

/* Takes the value atop the stack, if it is what the program expects of the input. */
static bool take_input(lua_State *L, const State *state, int codes, const LuaInput *input,
                       Inputs *inputs) {
    int index = lua_gettop(L);
    InputType type = as_declared(type_of(L, state, codes, index), input, &inputs->program->options);
    const InputType *expected = &input->type;
    if (type.kind != expected->kind || type.code != expected->code ||
        type.dtype != expected->dtype || type.rank != expected->rank ||
        type.is_dense != expected->is_dense)
        return false;
    if (type.kind == INPUT_STRING)
        return lua_rawlen(L, index) == input->text_length &&
               !memcmp(lua_tostring(L, index), input->text, input->text_length);
    if (type.kind == INPUT_INTEGER || type.kind == INPUT_FLOAT)
        inputs_set_number(inputs, input, number_at(L, index, type.kind));
    if (type.kind != INPUT_ARRAY)
        return true;
    const Array *array = lua_touserdata(L, index);
    if (!array->buffer)
        raise_format(L, "cannot launch kernel '%s': the array '%s' was freed",
                     inputs->program->options.name, input->name);
    inputs_set_array(inputs, input, array);
    return true;
}

static bool has_options(const LuaProgram *program, const LuaOptions *wanted) {
    const LuaOptions *own = &program->options;
    bool rank_suits =
        !program->guessed_rank || !wanted->shape_rank || wanted->shape_rank == program->index_rank;
    return own->argument_count == wanted->argument_count && own->checked == wanted->checked &&
           own->fast_math == wanted->fast_math && own->single == wanted->single &&
           own->sanitized == wanted->sanitized && own->is_small == wanted->is_small &&
           own->is_covered == wanted->is_covered && own->is_of_elements == wanted->is_of_elements &&
           rank_suits && !strcmp(own->name, wanted->name);
}

/* Pushes the program's inputs in order, for as long as they suit it. */
static bool read_inputs(lua_State *L, const FunctionCall *call, const LuaProgram *program,
                        Inputs *inputs) {
    const State *state = state_get(L);
    int first = lua_gettop(L) + 1;
    luaL_checkstack(L, (int)program->inputs.count + LUA_MINSTACK, NULL);
    inputs_start(inputs, program);
    lua_pushvalue(L, call->function);
    for (size_t id = 1; id < program->inputs.count; id++) {
        const LuaInput *input = program->inputs.items[id];
        if (input->parent)
            push_member(L, first + (int)input->parent->id, input);
        else
            lua_pushvalue(L, root_index(call, input));
        if (!take_input(L, state, call->codes, input, inputs))
            return false;
    }
    return inputs_suit(inputs);
}

/* Puts the owner at `owner` first among the variants, over the one at `position`. */
static void move_to_front(lua_State *L, int variants, int owner, lua_Integer position) {
    for (; position > 1; position--) {
        lua_rawgeti(L, variants, position - 1);
        lua_rawseti(L, variants, position);
    }
    lua_pushvalue(L, owner);
    lua_rawseti(L, variants, 1);
}

static Module *find_variant(lua_State *L, const FunctionCall *call, int variants, Inputs *inputs) {
    for (lua_Integer position = 1; lua_rawgeti(L, variants, position) != LUA_TNIL; position++) {
        Module *module = use_module(lua_touserdata(L, -1));
        if (module && has_options(function_program(module), &call->options) &&
            read_inputs(L, call, function_program(module), inputs)) {
            if (position > 1)
                move_to_front(L, variants, variants + 1, position);
            return module;
        }
        lua_settop(L, variants);
    }
    return NULL;
}

/* The compiler's host. The rest are stack indices. */
typedef struct {
    lua_State *L;
    const FunctionCall *call;
    int describer;
    int values;  /* the inputs so far, by id */
    int anchors; /* the Codes that the program's inputs name, so that no other gets the address */
} Host;

/* Takes the LuaInput, its parent or itself, the tables of codes, values and anchors, and the
 * LuaOptions. */
static int describe_input(lua_State *L) {
    enum { INPUT = 1, SOURCE, CODES, VALUES, ANCHORS, OPTIONS, VALUE };
    LuaInput *input = lua_touserdata(L, INPUT);
    if (input->parent)
        push_member(L, SOURCE, input);
    else
        lua_pushvalue(L, SOURCE);
    lua_pushvalue(L, VALUE);
    lua_rawseti(L, VALUES, input->id);
    input->type =
        as_declared(type_of(L, state_get(L), CODES, VALUE), input, lua_touserdata(L, OPTIONS));
    switch (input->type.kind) {
    case INPUT_INTEGER:
    case INPUT_FLOAT: input->number = number_at(L, VALUE, input->type.kind); break;
    case INPUT_STRING: input->text = lua_tolstring(L, VALUE, &input->text_length); break;
    case INPUT_ARRAY:
        memcpy(input->lengths, ((Array *)lua_touserdata(L, VALUE))->shape.lengths,
               sizeof input->lengths);
        break;
    case INPUT_C_FUNCTION: input->builtin = find_builtin(L, input->type.code); break;
    case INPUT_FUNCTION:
        input->closure = lua_topointer(L, VALUE);
        code_push(L, CODES, VALUE);
        lua_getiuservalue(L, -1, CODE_DUMP);
        input->text = lua_tolstring(L, -1, &input->text_length);
        lua_pop(L, 1);
        lua_rawseti(L, ANCHORS, input->id);
        break;
    default: input->text = luaL_typename(L, VALUE); input->text_length = strlen(input->text);
    }
    return 0;
}

/* Nothing may be raised through the compiler. */
static bool fetch_input(void *context, LuaInput *input, Error *error) {
    const Host *host = context;
    lua_State *L = host->L;
    lua_pushvalue(L, host->describer);
    lua_pushlightuserdata(L, input);
    if (input->parent)
        lua_rawgeti(L, host->values, input->parent->id);
    else
        lua_pushvalue(L, root_index(host->call, input));
    lua_pushvalue(L, host->call->codes);
    lua_pushvalue(L, host->values);
    lua_pushvalue(L, host->anchors);
    lua_pushlightuserdata(L, (void *)&host->call->options);
    if (lua_pcall(L, 6, 0, 0) == LUA_OK)
        return true;
    error_set(error, ERROR_USAGE, "%s",
              lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "it raised an error");
    lua_pop(L, 1);
    return false;
}

static void compile_variant(lua_State *L, const FunctionCall *call, int variants) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    ModuleOwner *owner = push_module_owner(L);
    int index = lua_gettop(L);
    Host host = {L, call, index + 1, index + 2, index + 3};
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushcclosure(L, describe_input, 1);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushvalue(L, host.anchors);
    lua_setiuservalue(L, index, 1);

    Error error;
    ATTEMPT(L, &error,
            owner->module =
                function_compile(state_runtime(L), &call->options, fetch_input, &host, &error));
    ((Code *)lua_touserdata(L, call->code))->compilations++;
    lua_Integer count = (lua_Integer)lua_rawlen(L, variants);
    move_to_front(L, variants, index, count < MAX_VARIANTS ? count + 1 : count);
    code_keep(L, call->code);
}

Module *variant_push(lua_State *L, const FunctionCall *call, Inputs *inputs) {
    lua_getiuservalue(L, call->code, CODE_VARIANTS);
    int variants = lua_gettop(L);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        Module *module = find_variant(L, call, variants, inputs);
        if (module)
            return module;
        compile_variant(L, call, variants);
        lua_settop(L, variants);
    }
    raise_format(L, "kernel '%s' reads a value whose type or size changes each time it is read",
                 call->options.name);
}
