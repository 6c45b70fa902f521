#include "bind/devices.h"

#include "backend/cache.h"
#include "base/clock.h"
#include "bind/scripts.h"
#include "bind/values.h"
#include "runtime/stream.h"

void push_device(lua_State *L, Device *device) {
    state_push_cache(L);
    if (lua_rawgetp(L, -1, device) == LUA_TNIL) {
        lua_pop(L, 1);
        *(Device **)object_push_new(L, CLASS_DEVICE, sizeof(Device *), 0) = device;
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, device);
    }
    lua_remove(L, -2);
}

static Device *found_or_raise(lua_State *L, Device *device, const Error *error) {
    if (!device)
        raise_error(L, error);
    return device;
}

static Device *find_device(lua_State *L, int index, Error *error) {
    State *state = state_get(L);
    Device **object = object_test(L, state, index, CLASS_DEVICE);
    if (object)
        return *object;
    if (lua_type(L, index) != LUA_TSTRING)
        raise_expected(L, index, "device", "a device or its name");
    return runtime_find_device(&state->runtime, check_text(L, index, "a device's name"), error);
}

Device *check_device(lua_State *L, int index) {
    Error error;
    return found_or_raise(L, find_device(L, index, &error), &error);
}

Device *default_device(lua_State *L) {
    Error error;
    return found_or_raise(L, runtime_default_device(state_runtime(L), &error), &error);
}

Device *host_device(lua_State *L) {
    Error error;
    return found_or_raise(L, runtime_host(state_runtime(L), &error), &error);
}

static Device *check_self(lua_State *L) {
    return *(Device **)object_check(L, 1, CLASS_DEVICE);
}

static void push_max_block(lua_State *L, const uint32_t block[3]) {
    push_integers(L, (int64_t[]){block[0], block[1], block[2]}, 3);
}

/* clang-format off */
#define DEVICE_PROPERTIES(X) \
    X(id,               lua_pushstring,  device->id) \
    X(backend,          lua_pushstring,  device->backend->name) \
    X(index,            lua_pushinteger, device->hardware->index) \
    X(name,             lua_pushstring,  device->hardware->name) \
    X(details,          lua_pushstring,  device->hardware->details) \
    X(is_gpu,           lua_pushboolean, device->hardware->is_gpu) \
    X(rounds_correctly, lua_pushboolean, device->hardware->rounds_correctly) \
    X(compute_units,    lua_pushinteger, device->hardware->compute_units) \
    X(total_memory,     lua_pushinteger, (lua_Integer)device->hardware->total_memory) \
    X(max_allocation,   lua_pushinteger, (lua_Integer)device->hardware->max_allocation) \
    X(max_shared,       lua_pushinteger, (lua_Integer)device->hardware->max_shared) \
    X(max_threads,      lua_pushinteger, device->hardware->max_threads) \
    X(max_block,        push_max_block,  device->hardware->max_block)
/* clang-format on */

#define AS_GETTER(field, push, value)             \
    static int device_get_##field(lua_State *L) { \
        const Device *device = check_self(L);     \
        push(L, value);                           \
        return 1;                                 \
    }
DEVICE_PROPERTIES(AS_GETTER)

static void set_bytes(lua_State *L, const char *field, uint64_t bytes) {
    lua_pushinteger(L, (lua_Integer)bytes);
    lua_setfield(L, -2, field);
}

static int device_memory(lua_State *L) {
    const Device *device = check_self(L);
    streams_reap(device->runtime);
    lua_createtable(L, 0, 3);
    set_bytes(L, "used", device->pool.used);
    set_bytes(L, "cached", device->pool.cached);
    set_bytes(L, "total", pool_limit(device));
    return 1;
}

static int device_trim(lua_State *L) {
    pool_trim(check_self(L), 0);
    return 0;
}

static int device_synchronize(lua_State *L) {
    Error error;
    if (!device_wait(check_self(L), &error))
        raise_error(L, &error);
    return 0;
}

static int device_tostring(lua_State *L) {
    const Device *device = check_self(L);
    lua_pushfstring(L, "%s (%s)", device->id, device->hardware->name);
    return 1;
}

static int gpu_device(lua_State *L) {
    Error error;
    Device *device = lua_isnoneornil(L, 1) ? default_device(L) : find_device(L, 1, &error);
    if (!device) {
        luaL_pushfail(L);
        lua_pushstring(L, error.message);
        return 2;
    }
    push_device(L, device);
    return 1;
}

static int gpu_use(lua_State *L) {
    Device *device = check_device(L, 1);
    Error error;
    if (!device_is_allowed(device, &error))
        raise_error(L, &error);
    push_device(L, device);
    state_runtime(L)->default_device = device;
    return 1;
}

/* Pushes the list of all devices, then a list of { backend =, reason = } for the kinds missing. */
static void push_survey(lua_State *L) {
    Runtime *runtime = state_runtime(L);
    lua_newtable(L);
    lua_newtable(L);
    lua_Integer found = 0, missing = 0;
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        Hardware *const *hardware;
        int count;
        Error error;
        if (!runtime_backends[i]->list(&hardware, &count, &error)) {
            lua_createtable(L, 0, 2);
            lua_pushstring(L, runtime_backends[i]->name);
            lua_setfield(L, -2, "backend");
            lua_pushstring(L, error.message);
            lua_setfield(L, -2, "reason");
            lua_rawseti(L, -2, ++missing);
            continue;
        }
        for (int j = 0; j < count; j++) {
            push_device(
                L, found_or_raise(L, runtime_device_for(runtime, hardware[j], &error), &error));
            lua_rawseti(L, -3, ++found);
        }
    }
}

static int gpu_devices(lua_State *L) {
    push_survey(L);
    lua_pop(L, 1);
    return 1;
}

static void push_settings(lua_State *L) {
    Settings *settings = &state_runtime(L)->settings;
    lua_createtable(L, 0, SETTING_COUNT);
    lua_pushinteger(L, settings_threads(settings));
    lua_setfield(L, -2, setting_names[SETTING_THREADS]);
    lua_pushstring(L, settings->static_schedule ? "static" : "dynamic");
    lua_setfield(L, -2, setting_names[SETTING_SCHEDULE]);
    lua_pushstring(L, native_mode_names[settings->native]);
    lua_setfield(L, -2, setting_names[SETTING_NATIVE]);
    if (settings_cache_folder(settings))
        lua_pushstring(L, settings->cache);
    else
        lua_pushboolean(L, false);
    lua_setfield(L, -2, setting_names[SETTING_CACHE]);
    if (settings->memory_limit == NO_MEMORY_LIMIT)
        lua_pushnumber(L, INFINITY);
    else
        lua_pushinteger(L, (lua_Integer)settings->memory_limit);
    lua_setfield(L, -2, setting_names[SETTING_MEMORY_LIMIT]);
    lua_pushnumber(L, settings->timeout);
    lua_setfield(L, -2, setting_names[SETTING_TIMEOUT]);
}

/* Pushes a table of what each back end has to add, by name, and of any trouble with the cache. */
static void push_remarks(lua_State *L) {
    lua_newtable(L);
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        char text[ERROR_MESSAGE_SIZE];
        if (!runtime_backends[i]->describe)
            continue;
        runtime_backends[i]->describe(text, sizeof text);
        lua_pushstring(L, text);
        lua_setfield(L, -2, runtime_backends[i]->name);
    }
    lua_pushstring(L, cache_problem(settings_cache_folder(&state_runtime(L)->settings)));
    lua_setfield(L, -2, "cache");
}

static int gpu_info(lua_State *L) {
    script_push(L, SCRIPT_INFO);
    push_survey(L);
    push_settings(L);
    Error error;
    Device *device = runtime_default_device(state_runtime(L), &error);
    if (device)
        push_device(L, device);
    else
        lua_pushstring(L, error.message);
    push_remarks(L);
    lua_call(L, 5, 1);
    return 1;
}

static const char *setting_text(lua_State *L, int index, const char *name) {
    if (lua_type(L, index) == LUA_TSTRING)
        return check_text(L, index, name);
    if (lua_type(L, index) != LUA_TNUMBER)
        return describe_value(L, index);
    char digits[32];
    plain_format(digits, sizeof digits, "%.17g", lua_tonumber(L, index));
    return lua_pushstring(L, digits);
}

static int gpu_configure(lua_State *L) {
    Runtime *runtime = state_runtime(L);
    int fields = push_fields(L, 1, &(FieldNames){"setting", setting_names});
    int cache = fields + SETTING_CACHE;
    if (!lua_isnil(L, cache) && !lua_isboolean(L, cache) && lua_type(L, cache) != LUA_TSTRING)
        raise_expected(L, cache, "cache", "the path of a folder, or false");
    Settings changed = runtime->settings;
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        int index = fields + (int)setting;
        Error error;
        if (!lua_isnil(L, index) &&
            !settings_set(&changed, setting, setting_text(L, index, setting_names[setting]),
                          &error))
            raise_error(L, &error);
    }
    bool lowers_limit = changed.memory_limit < runtime->settings.memory_limit;
    runtime->settings = changed;
    for (Device *device = runtime->devices; device && lowers_limit; device = device->next)
        pool_trim(device, 0);
    push_settings(L);
    return 1;
}

static int gpu_synchronize(lua_State *L) {
    Error error;
    if (!runtime_wait(state_runtime(L), &error))
        raise_error(L, &error);
    return 0;
}

static int gpu_clock(lua_State *L) {
    lua_pushnumber(L, clock_seconds());
    return 1;
}

void devices_open(lua_State *L) {
#define AS_PROPERTY(field, ...) {#field, device_get_##field},
    static const luaL_Reg properties[] = {DEVICE_PROPERTIES(AS_PROPERTY){NULL, NULL}};
    static const luaL_Reg metamethods[] = {{"__tostring", device_tostring}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"memory", device_memory},
        {"synchronize", device_synchronize},
        {"trim", device_trim},
        {NULL, NULL},
    };
    static const luaL_Reg functions[] = {
        {"clock", gpu_clock},   {"configure", gpu_configure},
        {"device", gpu_device}, {"devices", gpu_devices},
        {"info", gpu_info},     {"synchronize", gpu_synchronize},
        {"use", gpu_use},       {NULL, NULL},
    };
    state_add_class(L, CLASS_DEVICE,
                    &(ClassDefinition){"gpu.device", metamethods, methods, properties});
    state_add_functions(L, functions);
}
