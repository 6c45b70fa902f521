#include "bind/files.h"

#include "bind/devices.h"
#include "bind/make.h"
#include "runtime/copy.h"
#include "runtime/npy.h"

static int fail(lua_State *L, const char *verb, const char *path, const Error *error) {
    lua_pushnil(L);
    lua_pushfstring(L, "cannot %s '%s': %s", verb, path, error->message);
    return 2;
}

static bool load_as_asked(Array *result, Device *host, const char *path, const Options *options,
                          Error *error) {
    Array stored;
    if (!npy_load(&stored, host, path, error))
        return false;
    Dtype dtype = options->has_dtype ? options->dtype : stored.dtype;
    if (options->device == host && dtype == stored.dtype && array_is_contiguous(&stored)) {
        *result = stored;
        return true;
    }
    bool copied = array_copy(result, &stored, options->device, dtype, error);
    array_release(&stored);
    return copied;
}

static int gpu_load(lua_State *L) {
    check_files_allowed(L, "gpu.load");
    const char *path = check_text(L, 1, "the path");
    Options options = check_options(L, 2, DTYPE_F64);
    options.device = chosen_device(L, &options);
    Device *host = host_device(L);
    collect_if_due(L, 0);
    Array *result = push_empty_handle(L);
    Error error;
    for (bool collected = false; !load_as_asked(result, host, path, &options, &error);
         collected = true) {
        if (collected || error.kind != ERROR_MEMORY)
            return fail(L, "load", path, &error);
        collect_or_raise(L, &error, false);
    }
    /* Its size was not known beforehand, so this makes room for the next. */
    collect_young(L, array_bytes(result));
    return finish_making(L, result, &options);
}

static int gpu_save(lua_State *L) {
    check_files_allowed(L, "a:save");
    Array *array = check_array(L, 1);
    const char *path = check_text(L, 2, "the path");
    Array *on_host = push_on_host(L, array, true);
    Error error;
    bool saved = npy_save(on_host, path, &error);
    array_release(on_host);
    if (!saved)
        return fail(L, "save", path, &error);
    lua_pushboolean(L, true);
    return 1;
}

void files_open(lua_State *L) {
    state_add_functions(L, (const luaL_Reg[]){{"load", gpu_load}, {NULL, NULL}});
    add_array_functions(L, (const luaL_Reg[]){{"save", gpu_save}, {NULL, NULL}});
}
