#include "bind/streams.h"

#include "bind/devices.h"
#include "bind/handles.h"
#include "runtime/copy.h"
#include "runtime/stream.h"

static Stream *open_stream(lua_State *L, Stream **handle) {
    if (!*handle)
        raise_format(L, "this stream was closed");
    return *handle;
}

Stream **check_stream(lua_State *L, int index) {
    Stream **handle = object_test(L, state_get(L), index, CLASS_STREAM);
    if (!handle)
        raise_expected(L, index, "stream", "a stream from gpu.stream()");
    open_stream(L, handle);
    return handle;
}

static Stream *check_self(lua_State *L) {
    return open_stream(L, object_check(L, 1, CLASS_STREAM));
}

static int gpu_stream(lua_State *L) {
    Device *device = lua_isnoneornil(L, 1) ? default_device(L) : check_device(L, 1);
    collect_if_due(L, 0);
    Stream **handle = object_push_new(L, CLASS_STREAM, sizeof *handle, 0);
    *handle = NULL;
    Error error;
    ATTEMPT(L, &error, *handle = stream_open(device, &error));
    return 1;
}

static int wait_for(lua_State *L, Step *step) {
    Error error;
    if (!step_wait(step, &error))
        raise_error(L, &error);
    streams_reap(state_runtime(L));
    return 0;
}

static int stream_synchronize(lua_State *L) {
    return wait_for(L, check_self(L)->newest);
}

static int stream_done(lua_State *L) {
    lua_pushboolean(L, step_is_done(check_self(L)->newest));
    return 1;
}

static int stream_record(lua_State *L) {
    check_self(L);
    Step **event = object_push_new(L, CLASS_EVENT, sizeof *event, 0);
    *event = NULL;
    *event = step_retain(check_self(L)->newest);
    return 1;
}

static int stream_wait(lua_State *L) {
    Stream *stream = check_self(L);
    Step **event = object_test(L, state_get(L), 2, CLASS_EVENT);
    if (!event)
        raise_expected(L, 2, "what a stream waits for", "an event from stream:record()");
    Error error;
    if (!stream_make_room(stream, &error) || !stream_follow(stream, *event, &error))
        raise_error(L, &error);
    return 0;
}

static bool copy_on(Stream *stream, const Array *to, const Array *from, Error *error) {
    const Array *arrays[] = {to, from};
    bool is_there = false;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        is_there |= array_device(arrays[i]) == stream->device;
        if (array_device(arrays[i]) != stream->device && !array_is_on_host(arrays[i]))
            return error_set(error, ERROR_USAGE, "a stream on %s cannot copy an array on %s",
                             stream->device->id, array_device(arrays[i])->id);
    }
    if (!is_there)
        return error_set(error, ERROR_USAGE, "a stream on %s cannot copy from cpu to cpu",
                         stream->device->id);
    Runtime *runtime = stream->device->runtime;
    runtime->current_stream = stream;
    bool is_queued = array_assign(to, from, error);
    runtime->current_stream = NULL;
    return is_queued;
}

static int stream_copy(lua_State *L) {
    check_self(L);
    Array *to = check_array(L, 2), *from = check_array(L, 3);
    Error error;
    ATTEMPT(L, &error, copy_on(check_self(L), live(L, to), live(L, from), &error));
    lua_settop(L, 2);
    return 1;
}

static int stream_close(lua_State *L) {
    Stream **handle = object_check(L, 1, CLASS_STREAM);
    stream_release(*handle);
    *handle = NULL;
    return 0;
}

static int stream_get_device(lua_State *L) {
    push_device(L, check_self(L)->device);
    return 1;
}

static int stream_tostring(lua_State *L) {
    const Stream *stream = *(Stream **)object_check(L, 1, CLASS_STREAM);
    lua_pushfstring(L, "stream(%s)", stream ? stream->device->id : "closed");
    return 1;
}

static Step **check_event(lua_State *L) {
    return object_check(L, 1, CLASS_EVENT);
}

static int event_synchronize(lua_State *L) {
    return wait_for(L, *check_event(L));
}

static int event_done(lua_State *L) {
    lua_pushboolean(L, step_is_done(*check_event(L)));
    return 1;
}

static int event_collect(lua_State *L) {
    Step **event = check_event(L);
    step_release(*event);
    *event = NULL;
    return 0;
}

void streams_open(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__close", stream_close},
                                           {"__gc", stream_close},
                                           {"__tostring", stream_tostring},
                                           {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"close", stream_close},
        {"copy", stream_copy},
        {"done", stream_done},
        {"record", stream_record},
        {"synchronize", stream_synchronize},
        {"wait", stream_wait},
        {NULL, NULL},
    };
    static const luaL_Reg properties[] = {{"device", stream_get_device}, {NULL, NULL}};
    static const luaL_Reg event_metamethods[] = {{"__gc", event_collect}, {NULL, NULL}};
    static const luaL_Reg event_methods[] = {
        {"done", event_done}, {"synchronize", event_synchronize}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"stream", gpu_stream}, {NULL, NULL}};
    state_add_class(L, CLASS_STREAM,
                    &(ClassDefinition){"gpu.stream", metamethods, methods, properties});
    state_add_class(L, CLASS_EVENT,
                    &(ClassDefinition){"gpu.event", event_metamethods, event_methods, NULL});
    state_add_functions(L, functions);
}
