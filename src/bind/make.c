#include "bind/make.h"

#include "base/clock.h"
#include "bind/devices.h"
#include "bind/scripts.h"
#include "bind/tables.h"
#include "front/lua/builtins.h"
#include "runtime/copy.h"
#include "runtime/fuse/expression.h"
#include "runtime/fuse/loops/loops.h"

#include <sys/random.h>

static Options read_options(lua_State *L, int index, Dtype usual_dtype, bool takes_seed) {
    enum { DTYPE, DEVICE, SHAPE, SEED };
    const char *const names[] = {"dtype", "device", "shape", takes_seed ? "seed" : NULL, NULL};
    Options options = {.dtype = usual_dtype};
    if (lua_isnoneornil(L, index))
        return options;
    if (lua_type(L, index) == LUA_TSTRING)
        return (Options){.dtype = check_dtype(L, index), .has_dtype = true};
    if (lua_type(L, index) == LUA_TNUMBER)
        raise_format(L, "the options must be a dtype's name or a table, not a number: a shape with "
                        "several axes is a list, as in gpu.zeros {3, 4}");
    if (!lua_istable(L, index))
        raise_expected(L, index, "the options", "a dtype's name, such as \"f32\", or a table");

    int fields = push_fields(L, index, &(FieldNames){"option", names});
    options.has_dtype = !lua_isnil(L, fields + DTYPE);
    if (options.has_dtype)
        options.dtype = check_dtype(L, fields + DTYPE);
    if (!lua_isnil(L, fields + DEVICE))
        options.device = check_device(L, fields + DEVICE);
    options.has_shape = !lua_isnil(L, fields + SHAPE);
    if (options.has_shape)
        options.shape.rank =
            check_integers(L, fields + SHAPE, "shape", options.shape.lengths, IR_MAX_RANK);
    options.has_seed = takes_seed && !lua_isnil(L, fields + SEED);
    if (options.has_seed)
        options.seed = check_integer(L, fields + SEED, "the seed");
    lua_settop(L, fields - 1);
    return options;
}

Options check_options(lua_State *L, int index, Dtype usual_dtype) {
    return read_options(L, index, usual_dtype, false);
}

Device *chosen_device(lua_State *L, const Options *options) {
    return options->device ? options->device : default_device(L);
}

int finish_making(lua_State *L, Array *array, const Options *options) {
    Error error;
    if (options->has_shape && !array_reshape(array, options->shape, &error)) {
        array_release(array);
        raise_error(L, &error);
    }
    return 1;
}

static int finish_from_host(lua_State *L, Array *array, const Options *options) {
    return finish_making(L, move_to_device(L, array, chosen_device(L, options)), options);
}

static int make_copy(lua_State *L, Array *source, const Options *options) {
    Device *device = options->device ? options->device : array_device(live(L, source));
    return finish_making(L, push_copy(L, source, device, options->dtype), options);
}

int make_clone(lua_State *L) {
    Array *source = check_array(L, 1);
    Options options = check_options(L, 2, source->dtype);
    return make_copy(L, source, &options);
}

int make_astype(lua_State *L) {
    Array *source = check_array(L, 1);
    Options options = check_options(L, 2, source->dtype);
    if (!options.has_dtype)
        raise_format(L, "astype needs a dtype, such as \"f32\"");
    if (options.device)
        return make_copy(L, source, &options);
    Array *result = push_empty_handle(L);
    Error error;
    ATTEMPT(L, &error, expression_convert(result, source, options.dtype, &error));
    return finish_making(L, result, &options);
}

int make_to(lua_State *L) {
    Array *source = check_array(L, 1);
    Options options = check_options(L, 3, source->dtype);
    options.device = check_device(L, 2);
    return make_copy(L, source, &options);
}

static int gpu_array(lua_State *L) {
    if (test_array(L, 1))
        return make_clone(L);
    if (!lua_istable(L, 1) && !lua_isboolean(L, 1) && lua_type(L, 1) != LUA_TNUMBER)
        raise_expected(L, 1, "an array's contents", "a table, a number or an array");
    Options options = check_options(L, 2, DTYPE_F64);
    Array *array = push_array_from_table(L, 1, options.has_dtype ? &options.dtype : NULL);
    return finish_from_host(L, array, &options);
}

/* So many zeros would not stay in the cache, and new pages cost nothing until they are used. */
static void prefer_fresh_pages(lua_State *L, Device *device, uint64_t bytes) {
    enum { LEAST_BYTES = 32 << 20 };
    if (bytes < LEAST_BYTES || !device->hardware->least_cleared)
        return;
    make_room(L, device, bytes);
    pool_rest(device);
}

/* The shape is the first argument, and the value is atop the stack. */
static int make_filled(lua_State *L, int options_index, Dtype usual_dtype) {
    Shape shape = check_shape(L, 1);
    Options options = check_options(L, options_index, usual_dtype);
    IrScalar element = check_element(L, -1, options.dtype);
    Device *device = chosen_device(L, &options);
    if (!element.bits)
        prefer_fresh_pages(L, device,
                           (uint64_t)shape_size(&shape) * dtype_info[options.dtype].size);
    Array *array = push_new_array(L, device, options.dtype, &shape);
    Error error;
    if (element.bits || !array->buffer->is_cleared)
        ATTEMPT(L, &error, array_fill(array, element, &error));
    return finish_making(L, array, &options);
}

static int make_filled_with(lua_State *L, lua_Integer value) {
    lua_settop(L, 2);
    lua_pushinteger(L, value);
    return make_filled(L, 2, DTYPE_F64);
}

static int gpu_zeros(lua_State *L) {
    return make_filled_with(L, 0);
}

static int gpu_ones(lua_State *L) {
    return make_filled_with(L, 1);
}

static int gpu_full(lua_State *L) {
    lua_settop(L, 3);
    lua_pushvalue(L, 2);
    return make_filled(L, 3, natural_dtype(L, 2));
}

static Array *push_host_vector(lua_State *L, Dtype dtype, int64_t length) {
    Shape shape = {1, {length}};
    Error error;
    if (!shape_check(&shape, &error))
        raise_error(L, &error);
    return push_new_array(L, host_device(L), dtype, &shape);
}

/* Unsigned arithmetic, since the distance between two integers may not be one. */
static int64_t range_length(lua_State *L, int64_t first, int64_t last, int64_t step) {
    if (!step)
        raise_format(L, "a range's step must not be 0");
    if (step > 0 ? first > last : first < last)
        return 0;
    uint64_t steps = step > 0 ? ((uint64_t)last - (uint64_t)first) / (uint64_t)step
                              : ((uint64_t)first - (uint64_t)last) / -(uint64_t)step;
    return steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static void write_range(const Array *array, uint64_t value, uint64_t step) {
    void *elements = array->buffer->memory.handle;
    int64_t length = array->shape.lengths[0];
#define AS_CASE(id, name, Type, ...)                                                    \
    case DTYPE_##id:                                                                    \
        _Pragma("omp simd linear(value : step)") for (int64_t i = 0; i < length; i++) { \
            ((Type *)elements)[i] = (Type)(int64_t)value;                               \
            value += step;                                                              \
        }                                                                               \
        break;
    switch (array->dtype) {
        DTYPES(AS_CASE)
    default: __builtin_unreachable();
    }
#undef AS_CASE
}

static int gpu_range(lua_State *L) {
    int64_t first = check_integer(L, 1, "a range's first value");
    if (lua_type(L, 2) != LUA_TNUMBER)
        raise_expected(L, 2, "a range's last value", "an integer, as in gpu.range(1, 10)");
    int64_t last = check_integer(L, 2, "a range's last value");
    bool has_step_place = !lua_isnoneornil(L, 4) || lua_type(L, 3) == LUA_TNUMBER;
    int64_t step = has_step_place && !lua_isnil(L, 3) ? check_integer(L, 3, "a range's step") : 1;
    Options options = check_options(L, has_step_place ? 4 : 3, DTYPE_I64);

    int64_t length = range_length(L, first, last, step);
    Array *array = push_host_vector(L, options.dtype, length);
    /* What lies between two values that fit does too. */
    uint64_t ends[] = {(uint64_t)first, (uint64_t)first + ((uint64_t)length - 1) * (uint64_t)step};
    for (size_t i = 0; length && i < COUNT_OF(ends); i++) {
        lua_pushinteger(L, (lua_Integer)ends[i]);
        if (!to_element(L, -1, options.dtype, &(IrScalar){0}))
            raise_format(L, "range: %s", element_problem(L, -1, options.dtype));
        lua_pop(L, 1);
    }
    write_range(array, (uint64_t)first, (uint64_t)step);
    return finish_from_host(L, array, &options);
}

double check_finite(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER || !isfinite(lua_tonumber(L, index)))
        raise_expected(L, index, what, "a finite number");
    return lua_tonumber(L, index);
}

static void write_line(const Array *array, double start, double step, double scale) {
    void *elements = array->buffer->memory.handle;
    int32_t length = (int32_t)array->shape.lengths[0];
#define WRITE_EACH(Type)                                                            \
    _Pragma("omp simd") for (int32_t i = 0; i < length; i++)((Type *)elements)[i] = \
        (Type)((i * step + start) * scale)
    if (array->dtype == DTYPE_F32) {
        WRITE_EACH(float);
    } else {
        WRITE_EACH(double);
    }
}

static int gpu_linspace(lua_State *L) {
    double first = check_finite(L, 1, "linspace's first value");
    double last = check_finite(L, 2, "linspace's last value");
    int64_t length = check_count(L, 3, "linspace's count");
    Options options = check_options(L, 4, DTYPE_F64);

    /* Working in halves is exact, and keeps the widest span from overflowing. */
    double scale = isinf(last - first) ? 2 : 1;
    double start = first / scale, step = (last / scale - start) / (double)(length - 1);
    Array *array = push_host_vector(L, options.dtype, length);
    char *elements = array->buffer->memory.handle;
    size_t size = dtype_info[options.dtype].size;
    /* In a float type, what lies between two values that fit does too. */
    bool checks_ends_only = dtype_is_float(options.dtype) && length > 2 && length <= INT32_MAX;
    if (checks_ends_only)
        write_line(array, start, step, scale);
    for (int64_t i = 0; i < length; i += checks_ends_only ? length - 1 : 1) {
        double value = i == 0 ? first : i == length - 1 ? last : ((double)i * step + start) * scale;
        IrScalar element;
        if (!element_from_float(options.dtype, value, &element)) {
            lua_pushnumber(L, value);
            raise_format(L, "linspace: %s", element_problem(L, -1, options.dtype));
        }
        element_store(elements + (size_t)i * size, size, element);
    }
    return finish_from_host(L, array, &options);
}

static int gpu_frombytes(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING)
        raise_expected(L, 1, "frombytes' first argument", "a string");
    size_t length;
    const char *bytes = lua_tolstring(L, 1, &length);
    Options options = check_options(L, 2, DTYPE_U8);
    const DtypeInfo *info = &dtype_info[options.dtype];
    if (length % info->size != 0)
        raise_format(L, "%zu bytes are not a whole number of %s elements, which have %zu each",
                     length, info->name, info->size);
    Array *array = push_new_array(L, chosen_device(L, &options), options.dtype,
                                  &(Shape){1, {(int64_t)(length / info->size)}});
    Error error;
    ATTEMPT(L, &error, array_upload(array, bytes, &error));
    return finish_making(L, array, &options);
}

/* Asking the system each time would take longer than a short call. The clock tells apart processes
 * that were forked after it was asked. */
static int64_t draw_seed(lua_State *L) {
    static _Thread_local uint64_t drawn;
    if (!drawn && getrandom(&drawn, sizeof drawn, 0) < 0)
        raise_format(L, "cannot draw a seed: %m");
    drawn = drawn * 0x5851F42D4C957F2D + 1 + (uint64_t)(clock_seconds() * 1e9);
    return (int64_t)drawn;
}

/* So few are drawn before a kernel could start. The single is the double, rounded down. */
static bool draw_on_host(const Array *array, int64_t seed) {
    enum { MOST_DRAWN = 48 };
    int64_t count = array->shape.lengths[0];
    if (count > MOST_DRAWN || !loops_for(array_device(array), count))
        return false;
    for (int64_t i = 0; i < count; i++) {
        double number = random_uniform(seed, i + 1, 0);
        if (array->dtype == DTYPE_F32)
            *(float *)array_host_address(array, i) = (float)(int32_t)(number * 0x1p24) * 0x1p-24F;
        else
            *(double *)array_host_address(array, i) = number;
    }
    return true;
}

static int make_random(lua_State *L, bool is_normal) {
    Shape shape = check_shape(L, 1);
    Options options = read_options(L, 2, DTYPE_F64, true);
    if (!dtype_is_float(options.dtype))
        raise_format(L,
                     "random numbers are f32 or f64, not %s: scale them, and convert with astype()",
                     dtype_info[options.dtype].name);
    int64_t seed = options.has_seed ? options.seed : draw_seed(L);
    Array *array = push_new_array(L, chosen_device(L, &options), options.dtype,
                                  &(Shape){1, {shape_size(&shape)}});
    if (is_normal || !draw_on_host(array, seed)) {
        clear_for_script(L, array);
        script_push(L, SCRIPT_RANDOM);
        lua_pushvalue(L, -2);
        lua_pushinteger(L, seed);
        lua_pushboolean(L, is_normal);
        lua_call(L, 3, 0);
    }
    *array = array_over(live(L, array)->buffer, options.dtype, &shape);
    return finish_making(L, array, &options);
}

static int gpu_rand(lua_State *L) {
    return make_random(L, false);
}

static int gpu_randn(lua_State *L) {
    return make_random(L, true);
}

void make_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"array", gpu_array}, {"frombytes", gpu_frombytes},
        {"full", gpu_full},   {"linspace", gpu_linspace},
        {"ones", gpu_ones},   {"range", gpu_range},
        {"rand", gpu_rand},   {"randn", gpu_randn},
        {"zeros", gpu_zeros}, {NULL, NULL},
    };
    state_add_functions(L, functions);
}
