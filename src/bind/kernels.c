#include "bind/kernels.h"

#include "bind/arguments.h"
#include "bind/streams.h"

const char *const language_names[] = {
    [LANGUAGE_CUDA] = "cuda", [LANGUAGE_OPENCL] = "opencl", [LANGUAGE_LUA] = "lua", NULL};

typedef struct {
    ModuleOwner *owner; /* kept alive as the user value */
    Kernel *kernel;
} KernelHandle;

ModuleOwner *push_module_owner(lua_State *L) {
    ModuleOwner *owner = object_push_new(L, CLASS_MODULE, sizeof *owner, 1);
    *owner = (ModuleOwner){0};
    collect_if_due(L, 0);
    return owner;
}

void push_kernel(lua_State *L, int owner, Kernel *kernel) {
    KernelHandle *handle = object_push_new(L, CLASS_KERNEL, sizeof *handle, 1);
    *handle = (KernelHandle){lua_touserdata(L, owner), kernel};
    lua_pushvalue(L, owner);
    lua_setiuservalue(L, -2, 1);
}

Module *owned_module(lua_State *L, ModuleOwner *owner) {
    if (!use_module(owner))
        raise_format(L, "this kernel's module was freed");
    return owner->module;
}

Kernel *check_kernel(lua_State *L) {
    const KernelHandle *handle = object_check(L, 1, CLASS_KERNEL);
    owned_module(L, handle->owner);
    return handle->kernel;
}

static void read_extent(lua_State *L, int index, const char *what, Extent *extent) {
    int64_t lengths[3] = {1, 1, 1};
    extent->rank = (uint32_t)check_integers(L, index, what, lengths, 3);
    if (!extent->rank)
        raise_format(L, "%s must be an integer or {x, y, z}, not an empty table", what);
    for (int axis = 0; axis < 3; axis++) {
        if (lengths[axis] < 0)
            raise_format(L, "%s must not be negative, and has %lld", what,
                         (long long)lengths[axis]);
        extent->along[axis] = (uint64_t)lengths[axis];
    }
}

static double check_timeout(lua_State *L, int index) {
    double seconds = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : 0;
    if (!(seconds > 0))
        raise_expected(L, index, "timeout", "a positive number of seconds");
    Error error;
    if (!limits_allow_timeout(&state_runtime(L)->settings.limits, seconds, &error))
        raise_error(L, &error);
    return seconds;
}

typedef struct {
    LaunchConfig *config;
    int stream_index;
} ConfigReader;

static void read_config_field(lua_State *L, int field, int value, void *context) {
    enum { SHAPE, GRID, BLOCK, SHARED, STREAM, TIMEOUT };
    const ConfigReader *reader = context;
    LaunchConfig *config = reader->config;
    if (field == SHAPE) {
        Shape shape = check_shape(L, value);
        config_set_shape(config, &shape);
    } else if (field == GRID) {
        read_extent(L, value, "grid", &config->grid);
    } else if (field == BLOCK) {
        read_extent(L, value, "block", &config->block);
    } else if (field == STREAM) {
        config->stream = check_stream(L, value);
        lua_copy(L, value, reader->stream_index);
    } else if (field == TIMEOUT) {
        config->timeout = check_timeout(L, value);
    } else {
        config->shared = (uint64_t)check_count(L, value, "shared");
    }
}

void read_config(lua_State *L, int index, LaunchConfig *config) {
    static const char *const names[] = {"shape",  "grid",    "block", "shared",
                                        "stream", "timeout", NULL};
    static const FieldNames fields = {.what = "config field", .names = names};
    if (!lua_istable(L, index))
        raise_expected(L, index, "a launch's config", "a table such as { shape = n }");
    /* The stream takes the table's place on the stack, since a metamethod could empty the table. */
    lua_pushnil(L);
    each_field(L, index, &fields, read_config_field, &(ConfigReader){config, lua_gettop(L)});
    lua_replace(L, index);
    if (config->threads.rank && config->grid.rank)
        raise_format(L, "a launch takes a shape or a grid, not both");
}

static Device *device_without_arrays(lua_State *L, const LaunchConfig *config) {
    Error error;
    Device *device = config_device(config, state_runtime(L), &error);
    if (!device)
        raise_error(L, &error);
    return device;
}

static int launch(lua_State *L, Kernel *kernel, LaunchConfig *config, int first) {
    Arguments arguments;
    arguments_read(L, first, lua_gettop(L) - first + 1, kernel, &arguments);
    Error error;
    if (!config_says_how_many(config) && !arguments_imply_shape(&arguments, config, &error) &&
        !config->is_ahead)
        raise_error(L, &error);
    Device *device = arguments.device ? arguments.device : device_without_arrays(L, config);
    arguments_prepare(L, &arguments);
    ATTEMPT(
        L, &error,
        arguments_are_live(&arguments, &error) &&
            kernel_launch(kernel, device, config, arguments.scalars, arguments.bindings, &error));
    return 0;
}

static int handle_launch(lua_State *L) {
    Kernel *kernel = check_kernel(L);
    LaunchConfig config = {0};
    read_config(L, 2, &config);
    return launch(L, kernel, &config, 3);
}

static int handle_call(lua_State *L) {
    return launch(L, check_kernel(L), &(LaunchConfig){0}, 2);
}

/* Takes nothing, a launch's arguments, or its config and then its arguments. */
static int handle_compile(lua_State *L) {
    Kernel *kernel = check_kernel(L);
    int count = lua_gettop(L) - 1;
    bool has_config = (size_t)count == kernel->ir->signature.parameters.count + 1;
    has_config &= lua_istable(L, 2);
    LaunchConfig config = {.is_ahead = true};
    if (has_config)
        read_config(L, 2, &config);
    Error error;
    if (count)
        launch(L, kernel, &config, 2 + has_config);
    else
        ATTEMPT(L, &error,
                kernel_prepare(kernel, device_without_arrays(L, &config), config, &error));
    lua_settop(L, 1);
    return 1;
}

SourceTarget check_target(lua_State *L, int index) {
    static const char *const targets[TARGET_COUNT + 1] = {
        [TARGET_CUDA] = "cuda", [TARGET_OPENCL] = "opencl", [TARGET_IR] = "ir"};
    return check_name(L, index, "target", targets);
}

void push_source(lua_State *L, Kernel *kernel, SourceTarget target) {
    Error error;
    const char *text = kernel_source(kernel, target, &error);
    if (!text)
        raise_error(L, &error);
    lua_pushstring(L, text);
}

static int handle_source(lua_State *L) {
    Kernel *kernel = check_kernel(L);
    push_source(L, kernel, check_target(L, 2));
    return 1;
}

static int get_name(lua_State *L) {
    lua_pushstring(L, check_kernel(L)->ir->name);
    return 1;
}

static int get_checked(lua_State *L) {
    lua_pushboolean(L, check_kernel(L)->ir->checked);
    return 1;
}

static int get_language(lua_State *L) {
    lua_pushstring(L, language_names[check_kernel(L)->module->ir->language]);
    return 1;
}

static int handle_tostring(lua_State *L) {
    const IrKernel *kernel = check_kernel(L)->ir;
    lua_pushfstring(L, "kernel %s(", kernel->name);
    LIST_EACH (parameter, &kernel->signature.parameters) {
        const char *type = parameter->type_name;
        lua_pushfstring(L, "%s%s%s%s", parameter == kernel->signature.parameters.items ? "" : ", ",
                        type, type[strlen(type) - 1] == '*' ? "" : " ",
                        parameter->name ? parameter->name : "");
        lua_concat(L, 2);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, 2);
    return 1;
}

void kernels_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__call", handle_call}, {"__tostring", handle_tostring}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"compile", handle_compile},
        {"launch", handle_launch},
        {"source", handle_source},
        {NULL, NULL},
    };
    static const luaL_Reg properties[] = {
        {"checked", get_checked}, {"language", get_language}, {"name", get_name}, {NULL, NULL}};
    state_add_class(L, CLASS_KERNEL,
                    &(ClassDefinition){"gpu.kernel", metamethods, methods, properties});
}
