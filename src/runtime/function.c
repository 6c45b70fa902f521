#include "runtime/function.h"

#include "runtime/element.h"

#include <inttypes.h>

typedef struct {
    const LuaOptions *options;
    InputFetcher *fetch;
    void *host;
} Job;

static IrModule *compile_lua(Module *module, void *context) {
    const Job *job = context;
    return &lua_program_compile(&module->arena, job->options, job->fetch, job->host)->module;
}

Module *function_compile(Runtime *runtime, const LuaOptions *options, InputFetcher *fetch,
                         void *host, Error *error) {
    return module_build(runtime, compile_lua, &(Job){options, fetch, host}, error);
}

InputType array_input_type(const Array *array) {
    int rank = array->shape.rank;
    bool is_dense = rank > 0;
    for (int axis = 0; axis < rank; axis++) {
        int64_t stride = array->strides[axis];
        is_dense &=
            array->shape.lengths[axis] <= 1 || (axis == rank - 1 ? stride == 1 : stride >= 0);
    }
    return (InputType){INPUT_ARRAY, array->dtype, rank, is_dense, NULL};
}

void inputs_start(Inputs *inputs, const LuaProgram *program) {
    inputs->program = program;
    inputs->are_small = true;
}

void inputs_set_number(Inputs *inputs, const LuaInput *input, IrScalar number) {
    if (input->type.kind == INPUT_FLOAT && inputs->program->options.single)
        element_from_float(DTYPE_F32, number.f64, &number);
    inputs->scalars[input->slot] = number;
}

void inputs_set_array(Inputs *inputs, const LuaInput *input, const Array *array) {
    Binding span = array_span(array);
    int shift = __builtin_ctzll(dtype_info[array->dtype].size);
    inputs->arrays[input->binding] = array;
    inputs->bindings[input->binding] = span;
    inputs->are_small &= span.size >> shift <= SMALL_LIMIT;
    IrScalar *scalars = &inputs->scalars[input->slot];
    scalars[SLOT_START].i64 = array->offset - (int64_t)(span.offset >> shift);
    scalars += SLOT_AXES;
    for (int axis = 0; axis < array->shape.rank; axis++, scalars += SLOTS_PER_AXIS) {
        scalars[0].i64 = array->shape.lengths[axis];
        scalars[1].i64 = array->strides[axis];
        inputs->are_small &= scalars[0].i64 >= 1 && scalars[0].i64 <= SMALL_LIMIT;
    }
}

bool inputs_suit(const Inputs *inputs) {
    LIST_EACH (condition, &inputs->program->conditions) {
        int64_t value = inputs->scalars[condition->slot].i64;
        if (value < condition->low || value > condition->high)
            return false;
    }
    return true;
}

static int64_t length_at(const Inputs *inputs, const IndexUse *use) {
    return inputs->arrays[use->array->binding]->shape.lengths[use->axis];
}

/* Arrays that take only some of the results count when no array takes them all. */
static bool find_length(const Inputs *inputs, int position, int64_t *length, Error *error) {
    const LuaProgram *program = inputs->program;
    for (int complete = 1; complete >= 0; complete--) {
        const IndexUse *first = NULL;
        LIST_EACH (use, &program->uses) {
            if (use->position != position || use->is_complete != complete)
                continue;
            first = first ? first : use;
            *length = length_at(inputs, first);
            if (length_at(inputs, use) != *length)
                return error_set(
                    error, ERROR_USAGE,
                    "the arrays that gpu.index() subscripts disagree: '%s' has shape %s and '%s' "
                    "has shape %s",
                    first->array->name,
                    shape_text(&inputs->arrays[first->array->binding]->shape).text,
                    use->array->name, shape_text(&inputs->arrays[use->array->binding]->shape).text);
        }
        if (first)
            return true;
    }
    return error_set(error, ERROR_USAGE, "no array is subscripted by exactly %s of gpu.index()",
                     program->index_rank == 1 ? "the result" : "each result");
}

static bool infer_shape(const Inputs *inputs, LaunchConfig *config, Error *error) {
    Shape shape = {.rank = inputs->program->index_rank};
    if (!shape.rank)
        return error_set(error, ERROR_USAGE, "it does not use gpu.index()");
    /* A captured `false` may leave nothing to do, and so no subscripts. */
    bool is_idle = !inputs->program->module.kernels.items[0]->body.first;
    for (int position = 0; position < shape.rank && !is_idle; position++)
        if (!find_length(inputs, position, &shape.lengths[position], error))
            return false;
    if (shape.rank > 1 && !shape_check(&shape, error))
        return false;
    config_set_shape(config, &shape);
    return true;
}

/* How many axes of a grid of blocks have more than one thread. */
static int axes_spanned(const LaunchConfig *config) {
    int axes = 3;
    while (axes > 1 && config->grid.along[axes - 1] <= 1 && config->block.along[axes - 1] <= 1)
        axes--;
    return axes;
}

bool inputs_settle_shape(const Inputs *inputs, LaunchConfig *config, Error *error) {
    const LuaProgram *program = inputs->program;
    int results = program->index_rank;
    if (!config_says_how_many(config))
        return infer_shape(inputs, config, error) ||
               config_ask_for_shape(program->options.name, error);
    int axes = config->grid.rank ? axes_spanned(config) : config->shape.rank;
    if (!results || results == axes || (config->grid.rank && results > axes && results <= 3))
        return true;
    error_set(error, ERROR_USAGE,
              "gpu.index() gives one result for each axis, and kernel '%s' takes %d, but the "
              "launch's %s has %d",
              program->options.name, results, config->grid.rank ? "grid" : "shape", axes);
    return source_error(error, ERROR_USAGE, program->index_place, error->message);
}

static bool has_few_threads(const LaunchConfig *config) {
    for (int axis = 0; axis < 3; axis++) {
        double threads = config->grid.rank
                             ? (double)config->grid.along[axis] * (double)config->block.along[axis]
                             : (double)config->threads.along[axis] + IR_MAX_BLOCK_THREADS;
        if (threads > SMALL_LIMIT)
            return false;
    }
    return true;
}

static bool is_covered(const Inputs *inputs, const LaunchConfig *config) {
    LIST_EACH (use, &inputs->program->uses) {
        int64_t threads = config->shape.lengths[use->position];
        const int64_t *strides = &inputs->arrays[use->array->binding]->strides[use->axis];
        if (use->is_unchecked && (config->grid.rank || threads > length_at(inputs, use)))
            return false;
        if (use->is_joined && strides[-1] != threads * strides[0])
            return false;
    }
    return true;
}

bool inputs_weaken(const Inputs *inputs, const LaunchConfig *config, LuaOptions *options) {
    bool is_too_large = options->is_small && !(inputs->are_small && has_few_threads(config));
    bool overruns = !is_covered(inputs, config);
    options->is_small &= !is_too_large;
    options->is_covered &= !overruns;
    return is_too_large || overruns;
}

/* Where the arrays are, or the default device. Fails if they are on several, or one was freed. */
static Device *inputs_device(const Inputs *inputs, const LaunchConfig *config, Runtime *runtime,
                             Error *error) {
    const char *kernel = inputs->program->options.name;
    const LuaInput *first = NULL;
    Device *device = NULL;
    LIST_EACH (entry, &inputs->program->inputs) {
        const LuaInput *input = *entry;
        if (input->type.kind != INPUT_ARRAY)
            continue;
        const Array *array = inputs->arrays[input->binding];
        if (!array->buffer) {
            error_set(error, ERROR_USAGE, "cannot launch kernel '%s': the array '%s' was freed",
                      kernel, input->name);
            return NULL;
        }
        if (first && array_device(array) != device) {
            error_set(error, ERROR_USAGE,
                      "cannot launch kernel '%s': '%s' is on the device %s, but '%s' is on %s: "
                      "move one with :to()",
                      kernel, input->name, array_device(array)->id, first->name, device->id);
            return NULL;
        }
        first = input;
        device = array_device(array);
    }
    return device ? device : config_device(config, runtime, error);
}

bool function_launch(Module *module, Inputs *inputs, const LaunchConfig *config, Error *error) {
    const LuaProgram *program = inputs->program;
    Device *device = inputs_device(inputs, config, module->runtime, error);
    if (!device)
        return false;
    for (int axis = 0; program->index_rank > 3 && axis < program->index_rank; axis++)
        inputs->scalars[program->shape_slot + (uint32_t)axis].i64 = config->shape.lengths[axis];
    LIST_EACH (slot, &program->narrow_slots)
        inputs->scalars[*slot].bits = inputs->scalars[*slot].u32;
    return kernel_launch(&module->kernels[0], device, config, inputs->scalars, inputs->bindings,
                         error);
}
