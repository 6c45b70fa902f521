/* host.c: the calls of lua_gpu.h. */
#include "bind/devices.h"
#include "bind/handles.h"
#include "lua_gpu.h"
#include "runtime/hazard.h"
#include "runtime/stream.h"
#include "runtime/tensor.h"
#include "runtime/work.h"

#include <stdlib.h>

_Static_assert(LUAGPU_MAX_RANK == IR_MAX_RANK, "a view has room for any shape");

/* It is called as the module's own functions are, with a value and the Call. */
typedef struct {
    lua_CFunction action;
    void *context;
} Call;

static int call_with_state(lua_State *L) {
    const Call *call = lua_touserdata(L, 2);
    lua_pushcfunction(L, luaopen_gpu);
    lua_call(L, 0, 0);
    state_push(L);
    lua_pushcclosure(L, call->action, 1);
    lua_insert(L, 1);
    lua_call(L, 2, 1);
    return 1;
}

/* Pushes the action's result, or its error. An index of 0 stands for no value. */
static bool call_protected(lua_State *L, lua_CFunction action, int index, void *context) {
    if (index)
        lua_pushvalue(L, index);
    else
        lua_pushnil(L);
    lua_pushcfunction(L, call_with_state);
    lua_insert(L, -2);
    lua_pushlightuserdata(L, &(Call){action, context});
    return lua_pcall(L, 2, 1, 0) == LUA_OK;
}

static void *context_of(lua_State *L) {
    return ((const Call *)lua_touserdata(L, 2))->context;
}

static Array *array_of(lua_State *L) {
    Array *array = test_array(L, 1);
    if (!array)
        raise_expected(L, 1, "the value", "an array");
    return live(L, array);
}

void luagpu_limit(lua_State *L, const LuaGpuLimits *limits) {
    /* A limit below zero is a mistake, and the tightest limit is the safest way to read it. */
    static const double LEAST_TIMEOUT = 1e-9;
    double timeout = limits->timeout >= 0 ? limits->timeout : LEAST_TIMEOUT;
    state_limit(L, &(Limits){.memory = limits->memory < INT64_MAX ? limits->memory : 0,
                             .timeout = isinf(timeout) ? 0 : timeout,
                             .threads = limits->threads >= 0 ? (uint32_t)limits->threads : 1,
                             .checked_only = limits->checked_only,
                             .no_files = limits->no_files,
                             .no_compiler = limits->no_compiler,
                             .allow_untimed_devices = limits->allow_untimed_devices});
}

struct LuaGpuLoan {
    Buffer *buffer; /* a reference; NULL once the state is closed */
};

typedef struct {
    void *data;
    const char *dtype;
    int rank;
    const int64_t *shape;
    LuaGpuLoan *loan;
} Lending;

static void end_loan(void *loan) {
    if (loan)
        ((LuaGpuLoan *)loan)->buffer = NULL;
}

static int lend(lua_State *L) {
    const Lending *lending = context_of(L);
    if (!lending->loan)
        raise_format(L, "out of host memory");
    lua_pushstring(L, lending->dtype);
    Dtype dtype = check_dtype(L, lua_gettop(L));
    Device *host = host_device(L);
    Array *array = push_empty_handle(L);
    ForeignArray foreign = {lending->data, dtype,    lending->rank, lending->shape,
                            NULL,          end_loan, lending->loan};
    Error error;
    if (!array_adopt(array, host, &foreign, &error))
        raise_error(L, &error);
    array_retain(array);
    lending->loan->buffer = array->buffer;
    return 1;
}

/* A hook can raise after `lend` has returned. */
LuaGpuLoan *luagpu_lend(lua_State *L, void *data, const char *dtype, int rank,
                        const int64_t *shape) {
    LuaGpuLoan *loan = calloc(1, sizeof *loan);
    if (call_protected(L, lend, 0, &(Lending){data, dtype, rank, shape, loan}))
        return loan;
    luagpu_reclaim(loan);
    return NULL;
}

static int await_loan(lua_State *L) {
    const LuaGpuLoan *loan = context_of(L);
    Error error;
    if (loan->buffer && !buffer_await(loan->buffer, true, &error))
        raise_error(L, &error);
    return 0;
}

int luagpu_wait(lua_State *L, LuaGpuLoan *loan) {
    if (!loan->buffer || !loan->buffer->memory.usage->step_count)
        return true;
    if (!call_protected(L, await_loan, 0, loan))
        return false;
    lua_pop(L, 1);
    return true;
}

void luagpu_reclaim(LuaGpuLoan *loan) {
    Buffer *buffer = loan ? loan->buffer : NULL;
    if (buffer) {
        streams_leave(buffer->device->runtime, buffer->memory.usage);
        buffer_reclaim(buffer);
        buffer_release(buffer);
    }
    free(loan);
}

static int view(lua_State *L) {
    LuaGpuView *view = context_of(L);
    const Array *array = push_on_host(L, array_of(L), true);
    /* Otherwise a script's write could move the array to other memory, and release this. */
    Error error;
    ATTEMPT(L, &error, buffer_expose(array->buffer, &error));
    size_t bytes = array_bytes(array);
    *view = (LuaGpuView){.data = bytes ? array_host_address(array, array->offset) : NULL,
                         .bytes = bytes,
                         .dtype = dtype_info[array->dtype].name,
                         .rank = array->shape.rank};
    memcpy(view->shape, array->shape.lengths, (size_t)view->rank * sizeof *view->shape);
    return 1;
}

int luagpu_view(lua_State *L, int index, LuaGpuView *shown) {
    return call_protected(L, view, index, shown);
}

static int poll_array(lua_State *L) {
    *(bool *)context_of(L) = buffer_is_ready(array_of(L)->buffer);
    return 0;
}

int luagpu_ready(lua_State *L, int index) {
    bool is_ready = true;
    call_protected(L, poll_array, index, &is_ready);
    lua_pop(L, 1);
    return is_ready;
}

static int export_array(lua_State *L) {
    DLManagedTensor **tensor = context_of(L);
    Array *array = array_of(L);
    Error error;
    ATTEMPT(L, &error, *tensor = tensor_export(live(L, array), &error));
    return 0;
}

DLManagedTensor *luagpu_to_dlpack(lua_State *L, int index) {
    DLManagedTensor *tensor = NULL;
    if (call_protected(L, export_array, index, &tensor) || tensor)
        lua_pop(L, 1);
    return tensor;
}

typedef struct {
    DLManagedTensor *tensor;
    Buffer *buffer; /* a reference, once there is one */
} Import;

static int import_tensor(lua_State *L) {
    Import *import = context_of(L);
    Array *array = push_empty_handle(L);
    Error error;
    if (!tensor_import(array, state_runtime(L), import->tensor, &error))
        raise_error(L, &error);
    array_retain(array);
    import->buffer = array->buffer;
    return 1;
}

int luagpu_from_dlpack(lua_State *L, DLManagedTensor *tensor) {
    Import import = {tensor, NULL};
    bool is_imported = call_protected(L, import_tensor, 0, &import);
    if (import.buffer && !is_imported)
        buffer_reclaim(import.buffer);
    buffer_release(import.buffer);
    return is_imported;
}
