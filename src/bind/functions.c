#include "bind/functions.h"

#include "bind/closures.h"
#include "bind/handles.h"
#include "bind/kernels.h"
#include "bind/values.h"
#include "bind/variants.h"

#include <stdio.h>

typedef struct {
    LuaOptions options;
    int parameter_count;
    char name[];
} FunctionKernel;

/* Its user values. */
enum { FUNCTION = 1, CODE, CODES };

void push_function_kernel(lua_State *L, int function, const LuaOptions *options) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_Debug facts;
    lua_pushvalue(L, function);
    lua_getinfo(L, ">Su", &facts);
    char place[LUA_IDSIZE + sizeof ":2147483647"];
    const char *slash = *facts.source == '@' ? strrchr(facts.short_src, '/') : NULL;
    snprintf(place, sizeof place, "%s:%d", slash ? slash + 1 : facts.short_src, facts.linedefined);
    const char *name = options->name ? options->name : place;
    size_t name_size = strlen(name) + 1;
    FunctionKernel *kernel = object_push_new(L, CLASS_FUNCTION, sizeof *kernel + name_size, CODES);
    kernel->options = *options;
    kernel->options.name = memcpy(kernel->name, name, name_size);
    kernel->options.is_small = kernel->options.is_covered = true;
    kernel->parameter_count = facts.nparams;

    int handle = lua_gettop(L);
    lua_pushvalue(L, function);
    lua_setiuservalue(L, handle, FUNCTION);
    codes_push(L);
    code_push(L, handle + 1, function);
    lua_setiuservalue(L, handle, CODE);
    lua_setiuservalue(L, handle, CODES);
}

Module *push_element_function(lua_State *L, int function, int first, int count, const char *name,
                              Inputs *inputs) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    codes_push(L);
    int codes = lua_gettop(L);
    code_push(L, codes, function);
    LuaOptions options = {
        .name = name, .argument_count = count, .checked = true, .is_of_elements = true};
    return variant_push(L, &(FunctionCall){function, codes + 1, codes, first, options}, inputs);
}

static FunctionKernel *check_self(lua_State *L) {
    return object_check(L, 1, CLASS_FUNCTION);
}

/* Gives the module for the arguments from `first` on, and settles the config. One that is not about
 * to be launched may be left without a shape. */
static Module *fit(lua_State *L, const FunctionKernel *kernel, int first, LaunchConfig *config,
                   Inputs *inputs) {
    int top = lua_gettop(L);
    FunctionCall call = {top + FUNCTION, top + CODE, top + CODES, first, kernel->options};
    call.options.argument_count = top - first + 1;
    call.options.shape_rank = config->shape.rank;
    for (int value = FUNCTION; value <= CODES; value++)
        lua_getiuservalue(L, 1, value);
    for (;; lua_settop(L, top + CODES)) {
        Module *module = variant_push(L, &call, inputs);
        Error error;
        if (!inputs_settle_shape(inputs, config, &error) &&
            (!config->is_ahead || config_says_how_many(config)))
            raise_error(L, &error);
        if (!inputs_weaken(inputs, config, &call.options))
            return module;
    }
}

static int launch(lua_State *L, const FunctionKernel *kernel, LaunchConfig *config, int first) {
    Inputs inputs;
    Module *module = fit(L, kernel, first, config, &inputs);
    prepare_arrays(L, &module->kernels[0], inputs.arrays, inputs.bindings);
    Error error;
    ATTEMPT(L, &error, function_launch(module, &inputs, config, &error));
    return 0;
}

const Kernel *function_fit(lua_State *L, Inputs *inputs) {
    const FunctionKernel *kernel = check_self(L);
    LaunchConfig config = {0};
    read_config(L, 2, &config);
    return fit(L, kernel, 3, &config, inputs)->kernels;
}

static int function_call(lua_State *L) {
    return launch(L, check_self(L), &(LaunchConfig){0}, 2);
}

static int function_launch_with(lua_State *L) {
    const FunctionKernel *kernel = check_self(L);
    LaunchConfig config = {0};
    read_config(L, 2, &config);
    return launch(L, kernel, &config, 3);
}

/* A launch's arguments lie from `first` on, or its config and then its arguments. Returns where the
 * arguments start. */
static int read_optional_config(lua_State *L, int first, LaunchConfig *config) {
    bool has_config =
        lua_gettop(L) == first + check_self(L)->parameter_count && lua_istable(L, first);
    if (has_config)
        read_config(L, first, config);
    return first + has_config;
}

static int function_prepare(lua_State *L) {
    const FunctionKernel *kernel = check_self(L);
    LaunchConfig config = {.is_ahead = true};
    launch(L, kernel, &config, read_optional_config(L, 2, &config));
    lua_settop(L, 1);
    return 1;
}

static int function_source(lua_State *L) {
    const FunctionKernel *kernel = check_self(L);
    SourceTarget target = check_target(L, 2);
    LaunchConfig config = {.is_ahead = true};
    Inputs inputs;
    int first = read_optional_config(L, 3, &config);
    push_source(L, &fit(L, kernel, first, &config, &inputs)->kernels[0], target);
    return 1;
}

static int get_name(lua_State *L) {
    lua_pushstring(L, check_self(L)->name);
    return 1;
}

static int get_checked(lua_State *L) {
    lua_pushboolean(L, check_self(L)->options.checked);
    return 1;
}

static int get_language(lua_State *L) {
    lua_pushstring(L, language_names[LANGUAGE_LUA]);
    return 1;
}

static int get_compilations(lua_State *L) {
    check_self(L);
    lua_getiuservalue(L, 1, CODE);
    lua_pushinteger(L, ((const Code *)lua_touserdata(L, -1))->compilations);
    return 1;
}

static int function_tostring(lua_State *L) {
    const FunctionKernel *kernel = check_self(L);
    lua_pushfstring(L, "kernel %s(", kernel->name);
    for (int position = 1; position <= kernel->parameter_count; position++) {
        lua_getiuservalue(L, 1, FUNCTION);
        const char *name = lua_getlocal(L, NULL, position);
        lua_pop(L, 1);
        lua_pushfstring(L, "%s%s", position > 1 ? ", " : "", name ? name : "?");
        lua_concat(L, 2);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, 2);
    return 1;
}

void functions_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__call", function_call}, {"__tostring", function_tostring}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"compile", function_prepare},
        {"launch", function_launch_with},
        {"source", function_source},
        {NULL, NULL},
    };
    static const luaL_Reg properties[] = {
        {"checked", get_checked},
        {"compilations", get_compilations},
        {"language", get_language},
        {"name", get_name},
        {NULL, NULL},
    };
    state_add_class(L, CLASS_FUNCTION,
                    &(ClassDefinition){"gpu.kernel", metamethods, methods, properties});
}
