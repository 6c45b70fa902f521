#include "bind/modules.h"

#include "bind/closures.h"
#include "bind/devices.h"
#include "bind/functions.h"
#include "bind/handles.h"
#include "bind/kernels.h"
#include "runtime/offer.h"

enum { NAME, LANGUAGE, DEFINES, INCLUDE, CHECK, FAST_MATH, FLOAT, SANITIZE };
static const char *const option_names[] = {"name",      "language", "defines",  "include", "check",
                                           "fast_math", "float",    "sanitize", NULL};

typedef struct {
    SourceUnit unit;
    COptions options;
    int fields; /* the stack index of the first option's value */
    /* 2^5 may be meant as a float or as an integer, and only compiling can tell. */
    bool has_whole_floats, whole_floats_are_integers;
    bool is_past_limit;
} Request;

/* Keeps the value atop the stack from the collector until the call ends, in the table at `keeper`.
 */
static void keep(lua_State *L, int keeper) {
    lua_rawseti(L, keeper, (lua_Integer)lua_rawlen(L, keeper) + 1);
}

static const char *push_float_text(lua_State *L, double number) {
    if (!isfinite(number))
        return lua_pushfstring(L, "(%s / 0.0)",
                               isnan(number) ? "0.0"
                               : number < 0  ? "-1.0"
                                             : "1.0");
    char digits[32];
    plain_format(digits, sizeof digits, "%.17g", number);
    return lua_pushfstring(L, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static const char *push_define_text(lua_State *L, int index, const char *name, Request *request) {
    lua_Integer integer;
    if (to_integer(L, index, &integer)) {
        request->has_whole_floats |= !lua_isinteger(L, index);
        if (lua_isinteger(L, index) || request->whole_floats_are_integers)
            return lua_pushfstring(L, "%I", integer);
    }
    switch (lua_type(L, index)) {
    case LUA_TNUMBER: return push_float_text(L, lua_tonumber(L, index));
    case LUA_TBOOLEAN: return lua_pushstring(L, lua_toboolean(L, index) ? "1" : "0");
    case LUA_TSTRING: return lua_pushstring(L, check_text(L, index, "a define"));
    default:
        raise_format(L, "the define '%s' must be a number, string or boolean, not %s", name,
                     describe_value(L, index));
    }
}

static void read_defines(lua_State *L, int table, Request *request) {
    if (lua_isnil(L, table))
        return;
    lua_newtable(L);
    int keeper = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        const char *name = check_text(L, -2, "a define's name");
        lua_pushvalue(L, -2);
        keep(L, keeper);
        push_define_text(L, lua_gettop(L), name, request);
        keep(L, keeper);
    }
    size_t count = lua_rawlen(L, keeper) / 2;
    SourceDefine *defines = lua_newuserdatauv(L, count * sizeof *defines, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, keeper, 2 * (lua_Integer)i + 1);
        lua_rawgeti(L, keeper, 2 * (lua_Integer)i + 2);
        defines[i] = (SourceDefine){lua_tostring(L, -2), lua_tostring(L, -1)};
        lua_pop(L, 2);
    }
    request->unit.defines.items = defines;
    request->unit.defines.count = count;
}

static void read_include(lua_State *L, int index, SourceUnit *unit) {
    enum { MOST_FOLDERS = 1000 };
    if (lua_isnil(L, index))
        return;
    bool is_list = lua_istable(L, index);
    lua_Integer count = is_list ? list_length(L, index) : 1;
    if (count < 0 || count > MOST_FOLDERS)
        raise_format(L, "include must be a folder, or a list of at most %d", MOST_FOLDERS);
    const char **folders = lua_newuserdatauv(L, (size_t)count * sizeof *folders, 0);
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    for (lua_Integer i = 0; i < count; i++) {
        if (is_list)
            lua_geti(L, index, i + 1);
        folders[i] = check_text(L, is_list ? -1 : index, "a folder in include");
    }
    unit->include_folders.items = folders;
    unit->include_folders.count = (size_t)count;
}

/* Reads the options at index 2, and leaves on the stack all that `request` points to. */
static void read_options(lua_State *L, Request *request) {
    int fields = push_fields(L, 2, &(FieldNames){"option", option_names});
    COptions *options = &request->options;
    request->fields = fields;
    options->checked = check_flag(L, fields + CHECK, "check", true);
    const Limits *limits = &state_runtime(L)->settings.limits;
    if (!options->checked && limits->checked_only)
        raise_format(L, "check = false is not allowed: the host has set the limit checked_only");
    request->unit.no_files = limits->no_files;
    if (!lua_isnil(L, fields + INCLUDE))
        check_files_allowed(L, "the option 'include'");
    options->fast_math = check_flag(L, fields + FAST_MATH, "fast_math", false);
    options->sanitized = check_flag(L, fields + SANITIZE, "sanitize", false);
    if (options->sanitized && !options->checked)
        raise_format(L, "sanitize adds to the checks, so it cannot go with check = false");
    if (!lua_isnil(L, fields + LANGUAGE)) {
        options->language_given = true;
        options->language = check_name(L, fields + LANGUAGE, "language", language_names);
    }
    if (!lua_isnil(L, fields + NAME))
        options->name = check_text(L, fields + NAME, "name");
    if (!lua_isnil(L, fields + DEFINES) && !lua_istable(L, fields + DEFINES))
        raise_expected(L, fields + DEFINES, "defines", "a table such as { TILE = 32 }");
}

static bool asks_for_lua(const Request *request) {
    const char *text = request->unit.file.text;
    if (request->options.language_given)
        return request->options.language == LANGUAGE_LUA;
    return text && is_lua_source(text);
}

static Module *compile(lua_State *L, Request *request, Error *error) {
    Runtime *runtime = state_runtime(L);
    request->options.is_past_limit = &request->is_past_limit;
    Module *module = module_compile(runtime, &request->unit, &request->options, error);
    if (module || error->kind != ERROR_SOURCE)
        return module;
    if (request->has_whole_floats && !request->whole_floats_are_integers) {
        request->whole_floats_are_integers = true;
        read_defines(L, request->fields + DEFINES, request);
        return compile(L, request, error);
    }
    bool insists = lua_toboolean(L, request->fields + CHECK);
    return insists || request->is_past_limit
               ? NULL
               : offer_to_device(runtime, &request->unit, &request->options, error->message);
}

/* Pushes the userdata that owns the module, and gives its index. */
static int push_compiled(lua_State *L, Request *request) {
    if (asks_for_lua(request))
        raise_format(L, "a module is CUDA C or OpenCL C: give a Lua kernel to gpu.kernel");
    if (!lua_isnil(L, request->fields + FLOAT))
        raise_format(L, "the option 'float' is for kernels written in Lua: C says its own types");
    read_defines(L, request->fields + DEFINES, request);
    read_include(L, request->fields + INCLUDE, &request->unit);
    ModuleOwner *owner = push_module_owner(L);
    int index = lua_gettop(L);
    Error error;
    ATTEMPT(L, &error, owner->module = compile(L, request, &error));
    return index;
}

static Module *module_at(lua_State *L, int owner) {
    return owned_module(L, lua_touserdata(L, owner));
}

static int owner_collect(lua_State *L) {
    ModuleOwner *owner = object_check(L, 1, CLASS_MODULE);
    if (owner->was_used) {
        owner->was_used = false;
        lua_getmetatable(L, 1);
        lua_setmetatable(L, 1); /* asks to be finalised again */
    } else {
        module_destroy(owner->module);
        owner->module = NULL;
    }
    return 0;
}

static const char *push_kernel_names(lua_State *L, const Module *module) {
    luaL_Buffer names;
    luaL_buffinit(L, &names);
    LIST_EACH (kernel, &module->ir->kernels) {
        luaL_addstring(&names, luaL_bufflen(&names) ? ", " : "");
        luaL_addstring(&names, (*kernel)->name);
    }
    luaL_pushresult(&names);
    return lua_tostring(L, -1);
}

/* `name` is NULL for the only kernel. */
static Kernel *find_kernel(lua_State *L, Module *module, const char *name) {
    size_t count = module->ir->kernels.count;
    if (!count)
        raise_format(L, "the source has no kernel: mark one with __global__ or __kernel");
    if (!name && count > 1)
        raise_format(L,
                     "the source has %zu kernels (%s): choose one with the option 'name', or use "
                     "gpu.module",
                     count, push_kernel_names(L, module));
    for (size_t i = 0; i < count; i++)
        if (!name || !strcmp(module->kernels[i].ir->name, name))
            return &module->kernels[i];
    raise_format(L, "the source has no kernel named '%.200s': it has %s", name,
                 push_kernel_names(L, module));
}

static const IrGlobal *find_global(lua_State *L, const Module *module, const char *name) {
    if (module->refusal)
        raise_format(L,
                     "%s\nso the device's own compiler built this module, and its variables are "
                     "out of reach",
                     module->refusal);
    LIST_EACH (global, &module->ir->globals)
        if ((*global)->name && !strcmp((*global)->name, name))
            return *global;
    raise_format(L, "the module has no __constant__ or __device__ variable named '%.200s'", name);
}

void variable_show(lua_State *L, Array *array, Module *module, const IrGlobal *global,
                   Device *device) {
    Buffer *buffer;
    Error error;
    ATTEMPT(L, &error, buffer = module_variable(module, global, device, &error));
    Shape shape = {.rank = global->rank};
    memcpy(shape.lengths, global->shape, sizeof shape.lengths);
    *array = array_over(buffer, global->dtype, &shape);
    array_retain(array);
    module->variables_shown = true;
}

/* Each has the module's owner as its second upvalue. */
static int module_global(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    const char *name = check_text(L, 2, "a variable's name");
    Device *device = lua_isnoneornil(L, 3) ? default_device(L) : check_device(L, 3);
    Array *array = push_empty_handle(L);
    Module *module = module_at(L, lua_upvalueindex(2));
    variable_show(L, array, module, find_global(L, module, name), device);
    return 1;
}

static int module_tostring(lua_State *L) {
    state_get(L);
    lua_pushfstring(L, "module(%s)", push_kernel_names(L, module_at(L, lua_upvalueindex(2))));
    return 1;
}

static void refuse_template(lua_State *L, const Module *module, const char *key) {
    LIST_EACH (title, &module->ir->templates)
        if (c_name_fits(*title, key, false))
            raise_format(L,
                         "'%.200s' is a template: give its arguments in the option 'name', as in "
                         "\"%.200s<float>\"",
                         key, key);
}

/* A kernel may also be asked for as the option `name` would, if only one fits. */
static int module_index(lua_State *L) {
    state_get(L);
    if (lua_type(L, 2) != LUA_TSTRING)
        return 0;
    const char *key = lua_tostring(L, 2), *found = NULL;
    if (!strcmp(key, "global")) {
        lua_pushvalue(L, lua_upvalueindex(3));
        return 1;
    }
    const Module *module = module_at(L, lua_upvalueindex(2));
    LIST_EACH (kernel, &module->ir->kernels) {
        const char *title = (*kernel)->name;
        if (!c_name_fits(title, key, false))
            continue;
        if (found)
            raise_format(L,
                         "the name '%.200s' fits more than one kernel, such as \"%s\" and \"%s\"",
                         key, found, title);
        found = title;
    }
    if (!found) {
        refuse_template(L, module, key);
        return 0;
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_pushstring(L, found);
    lua_rawget(L, 1);
    return 1;
}

/* Its upvalues are the state, the owner, and `extra` more that are on the stack. */
static void push_module_function(lua_State *L, int owner, lua_CFunction function, int extra) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, owner);
    lua_rotate(L, -2 - extra, 2);
    lua_pushcclosure(L, function, 2 + extra);
}

/* A module is a plain table of kernels, so that `pairs` lists them. */
static int push_module(lua_State *L, Request *request) {
    read_options(L, request);
    int owner = push_compiled(L, request);
    Module *module = module_at(L, owner);
    if (!lua_isnil(L, request->fields + NAME))
        find_kernel(L, module, lua_tostring(L, request->fields + NAME));
    lua_createtable(L, 0, (int)module->ir->kernels.count);
    for (size_t i = 0; i < module->ir->kernels.count; i++) {
        push_kernel(L, owner, &module->kernels[i]);
        lua_setfield(L, -2, module->kernels[i].ir->name);
    }
    lua_createtable(L, 0, 2);
    push_module_function(L, owner, module_tostring, 0);
    lua_setfield(L, -2, "__tostring");
    push_module_function(L, owner, module_global, 0);
    push_module_function(L, owner, module_index, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    return 1;
}

static bool is_named_as_c(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && (!strcmp(extension, ".cu") || !strcmp(extension, ".cl"));
}

static Request request_for_string(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING)
        raise_expected(L, 1, "a kernel's source", "a string");
    Request request = {.unit.file.name = "<source>"};
    request.unit.file.text = lua_tolstring(L, 1, &request.unit.file.length);
    if (!strpbrk(request.unit.file.text, "(\n") && is_named_as_c(request.unit.file.text))
        raise_format(L, "'%.200s' looks like a path, not source: gpu.loadfile reads a file",
                     request.unit.file.text);
    return request;
}

static int push_lua_kernel(lua_State *L, const Request *request) {
    static const char *const float_names[] = {"f64", "f32", NULL};
    int fields = request->fields;
    const char *name = lua_tostring(L, fields + NAME);
    LuaOptions options = {
        .name = name,
        .checked = request->options.checked,
        .fast_math = request->options.fast_math,
        .sanitized = request->options.sanitized,
        .single =
            !lua_isnil(L, fields + FLOAT) && check_name(L, fields + FLOAT, "float", float_names),
    };
    if (lua_iscfunction(L, 1))
        raise_format(L, "a kernel cannot be a C function: call it from a Lua function");
    if (!lua_isfunction(L, 1)) {
        push_function_from_source(L, 1, fields + DEFINES);
        lua_replace(L, 1);
    } else if (request->options.language_given && request->options.language != LANGUAGE_LUA) {
        raise_format(L, "a function is a kernel in Lua, whatever the option 'language' says");
    } else if (!lua_isnil(L, fields + DEFINES)) {
        raise_format(L, "defines are for source in a string: a function reads its own upvalues");
    }
    push_function_kernel(L, 1, &options);
    return 1;
}

static int gpu_kernel(lua_State *L) {
    if (!lua_isfunction(L, 1) && lua_type(L, 1) != LUA_TSTRING)
        raise_expected(L, 1, "a kernel's source", "a string or a function");
    Request request = lua_isfunction(L, 1) ? (Request){0} : request_for_string(L);
    read_options(L, &request);
    if (lua_isfunction(L, 1) || asks_for_lua(&request))
        return push_lua_kernel(L, &request);
    request.options.wants_one = true;
    int owner = push_compiled(L, &request);
    const char *name = lua_tostring(L, request.fields + NAME);
    push_kernel(L, owner, find_kernel(L, module_at(L, owner), name));
    return 1;
}

static int gpu_module(lua_State *L) {
    Request request = request_for_string(L);
    return push_module(L, &request);
}

static int gpu_loadfile(lua_State *L) {
    check_files_allowed(L, "gpu.loadfile");
    Request request = {.unit.file.name = check_text(L, 1, "a path")};
    if (is_named_as_c(request.unit.file.name)) {
        request.options.language_given = true;
        request.options.language =
            strcmp(strrchr(request.unit.file.name, '.'), ".cu") ? LANGUAGE_OPENCL : LANGUAGE_CUDA;
    }
    return push_module(L, &request);
}

void modules_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", owner_collect}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"kernel", gpu_kernel}, {"loadfile", gpu_loadfile}, {"module", gpu_module}, {NULL, NULL}};
    state_add_class(L, CLASS_MODULE,
                    &(ClassDefinition){.name = "gpu.module", .metamethods = metamethods});
    state_add_functions(L, functions);
}
