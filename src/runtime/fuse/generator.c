#include "runtime/fuse/generator.h"

#include "ir/passes.h"
#include "runtime/function.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CACHED_KERNELS = 512, MOST_NARROW_INDEX = 1 << 30 };

/* Beside a Step: the access starts at its lowest element, or has no buffer. */
enum { STEP_BITS = 3, FROM_LOWEST = 4, IS_INDEX = 8, DTYPE_SHIFT = 4 };

/* Everything that a kernel's IR depends on. Only its first `size` bytes count. */
typedef struct {
    Scheme scheme;
    uint8_t rank, is_wide, may_fault, results[MOST_RESULTS], term_count, access_count,
        binding_count;
    uint16_t scalar_count;
    uint8_t rest[MOST_ACCESSES + MOST_TERMS * (sizeof(Term) + MOST_OPERATOR_OPERANDS) +
                 MOST_CALLS * sizeof(FormulaCall)];
    size_t size;
} Key;

/* It lies in its own module. */
typedef struct {
    Ring link; /* in runtime->fused_kernels, the latest used first */
    Module *module;
    size_t key_size;
    const void *key;
    LIST(Module *) callees;
} Entry;

/* After the formula's own scalars come the extras, the lengths, and then for each access its
 * start and its strides. */
static uint32_t length_slot(const Formula *formula, int axis) {
    return formula->scalar_count + MOST_EXTRAS + (uint32_t)axis;
}

static uint32_t start_slot(const Formula *formula, int access) {
    return length_slot(formula, formula->shape.rank + access * (formula->shape.rank + 1));
}

static IrInstr *index_parameter(Generator *generator, uint32_t slot) {
    return ir_parameter(generator->b, dtype_info[generator->index_dtype].value, slot);
}

IrInstr *generate_number(Generator *generator, int64_t number) {
    return ir_int(generator->b, dtype_info[generator->index_dtype].value, number);
}

IrInstr *generate_length(Generator *generator, int axis) {
    return index_parameter(generator, length_slot(generator->formula, axis));
}

IrInstr *generate_extra(Generator *generator, int position) {
    return index_parameter(generator, generator->formula->scalar_count + (uint32_t)position);
}

IrInstr *generate_id(Generator *generator, IrOp op, uint32_t axis) {
    IrBuilder *b = generator->b;
    return ir_convert(b, ir_position(b, op, axis), DTYPE_I32, generator->index_dtype);
}

IrInstr *generate_scaled_sum(Generator *generator, IrInstr *x, IrInstr *factor, IrInstr *y) {
    return ir_op2(generator->b, IR_ADD, ir_op2(generator->b, IR_MUL, x, factor), y);
}

IrInstr *generate_global_id(Generator *generator, uint32_t axis) {
    IrInstr *block = generate_id(generator, IR_BLOCK_ID, axis);
    IrInstr *size = generate_id(generator, IR_BLOCK_DIM, axis);
    return generate_scaled_sum(generator, block, size, generate_id(generator, IR_THREAD_ID, axis));
}

IrInstr *generate_plus(Generator *generator, IrInstr *x, int64_t number) {
    return ir_op2(generator->b, IR_ADD, x, generate_number(generator, number));
}

void generate_positions(Generator *generator, int first, int end, IrInstr *flat) {
    for (int axis = end - 1; axis > first; axis--) {
        IrInstr *length = generate_length(generator, axis);
        generator->positions[axis] = ir_op2(generator->b, IR_UREM, flat, length);
        flat = ir_op2(generator->b, IR_UDIV, flat, length);
    }
    if (end > first)
        generator->positions[first] = flat;
}

void generate_thread_positions(Generator *generator, int axes) {
    for (int axis = 0; axis < 2 && axis < axes; axis++)
        generator->positions[axes - 1 - axis] = generate_global_id(generator, (uint32_t)axis);
    generate_positions(generator, 0, axes - 2, generate_global_id(generator, 2));
}

static IrInstr *generate_index(Generator *generator, int access) {
    uint32_t slot = start_slot(generator->formula, access);
    unsigned facts = generator->steps[access], step = facts & STEP_BITS;
    IrInstr *index =
        facts & FROM_LOWEST ? generate_number(generator, 0) : index_parameter(generator, slot);
    for (int axis = 0; axis < generator->formula->shape.rank; axis++) {
        IrInstr *stride = axis == generator->scheme->lane_axis && step != STEP_ANY
                              ? generate_number(generator, step == STEP_ONE)
                              : index_parameter(generator, slot + 1 + (uint32_t)axis);
        index = generate_scaled_sum(generator, generator->positions[axis], stride, index);
    }
    return index;
}

IrInstr *generate_pointer(Generator *generator, Elements elements, IrInstr *index) {
    IrBuilder *b = generator->b;
    index = ir_convert(b, index, index->type == IR_I32 ? DTYPE_I32 : DTYPE_I64, DTYPE_I64);
    return ir_advance(b, ir_address(b, elements.object), index, elements.object->element_size);
}

IrInstr *generate_get(Generator *generator, Elements elements, IrInstr *index) {
    return ir_load(generator->b, elements.dtype, generate_pointer(generator, elements, index),
                   false);
}

void generate_put(Generator *generator, Elements elements, IrInstr *index, IrInstr *value) {
    ir_store(generator->b, elements.dtype, generate_pointer(generator, elements, index), value,
             false);
}

IrInstr *generate_load(Generator *generator, int access) {
    if (generator->staged[access])
        return generator->staged[access];
    Elements elements = generator->elements[access];
    IrInstr *index = generate_index(generator, access);
    return generator->steps[access] & IS_INDEX
               ? ir_convert(generator->b, index, generator->index_dtype, elements.dtype)
               : generate_get(generator, elements, index);
}

void generate_store(Generator *generator, int access, IrInstr *value) {
    generate_put(generator, generator->elements[access], generate_index(generator, access), value);
}

IrInstr *generate_if_less(Generator *generator, IrInstr *x, IrInstr *y) {
    return ir_begin_if(generator->b, ir_op2(generator->b, IR_SLT, x, y));
}

IrInstr *generate_call(Generator *generator, int call, IrInstr *const *elements) {
    const FormulaCall *called = &generator->formula->calls[call];
    return lua_program_inline(generator->b, function_program(called->module), elements,
                              called->first_slot, called->first_binding);
}

/* `values` holds the terms that have been made so far. */
static IrInstr *generate_term(Generator *generator, int position, IrInstr **values) {
    if (values[position])
        return values[position];
    const Formula *formula = generator->formula;
    const Term *term = &formula->terms[position];
    IrBuilder *b = generator->b;
    IrInstr *operands[MOST_OPERANDS] = {0}, *value;
    Dtype dtypes[MOST_OPERANDS] = {0};
    for (int i = 0; i < term->operand_count; i++) {
        int operand = formula->operands[term->first_operand + i];
        operands[i] = generate_term(generator, operand, values);
        dtypes[i] = formula->terms[operand].dtype;
    }
    switch (term->op) {
    case TERM_ACCESS: value = generate_load(generator, term->index); break;
    case TERM_SCALAR: value = ir_parameter(b, dtype_info[term->dtype].value, term->index); break;
    case TERM_CONVERT: value = ir_convert(b, operands[0], dtypes[0], term->dtype); break;
    case TERM_CALL: value = generate_call(generator, term->index, operands); break;
    default: value = operator_build(b, term->op, dtypes, operands);
    }
    return values[position] = value;
}

IrInstr *generate_result(Generator *generator, int source) {
    IrInstr *values[MOST_TERMS] = {0};
    return generate_term(generator, generator->formula->results[source], values);
}

/* Its address tells our own objects, whose accesses are in bounds, from a Lua function's. */
static const char own_name[] = "elements";

Elements generate_shared(Generator *generator, Dtype dtype, uint64_t count) {
    IrObject *object =
        ir_object_create(generator->b->kernel, IR_SPACE_SHARED, own_name, (SourcePlace){0});
    object->element_size = dtype_info[dtype].size;
    object->size = count * object->element_size;
    return (Elements){object, dtype};
}

CountedLoop generate_stepped_loop(Generator *generator, IrInstr *first, IrInstr *end,
                                  int64_t step) {
    IrBuilder *b = generator->b;
    CountedLoop loop = {.counter = ir_variable_create(b->kernel, end->type, "turn"), .step = step};
    ir_set(b, loop.counter, first);
    loop.construct = ir_begin_loop(b);
    loop.turn = ir_get(b, loop.counter);
    IrInstr *ending = ir_begin_if(b, ir_op2(b, IR_SLE, end, loop.turn));
    ir_break(b, loop.construct);
    ir_end(b, ending);
    return loop;
}

CountedLoop generate_loop(Generator *generator, IrInstr *turns) {
    return generate_stepped_loop(generator, generate_number(generator, 0), turns, 1);
}

void generate_loop_end(Generator *generator, const CountedLoop *loop) {
    ir_set(generator->b, loop->counter, generate_plus(generator, loop->turn, loop->step));
    ir_end(generator->b, loop->construct);
}

static IrKernel *build_kernel(Arena *arena, const Formula *formula, const Key *key) {
    IrKernel *kernel = ir_kernel_create(arena, key->scheme.name, (SourcePlace){0});
    kernel->signature =
        (IrSignature){.scalar_count = start_slot(formula, formula->access_count),
                      .binding_count = formula->binding_count + (uint32_t)formula->access_count,
                      .dynamic_shared = -1};
    kernel->checked = formula->may_fault;
    kernel->is_lua = true;
    IrBuilder b = ir_builder_at_end(kernel, &kernel->body);
    Generator generator = {&b, formula, &key->scheme, key->is_wide ? DTYPE_I64 : DTYPE_I32,
                           .steps = key->rest};
    for (int i = 0; i < formula->access_count; i++) {
        IrObject *object = ir_object_create(kernel, IR_SPACE_GLOBAL, own_name, b.place);
        object->binding = (int)formula->binding_count + i;
        object->element_size = dtype_info[formula->accesses[i].dtype].size;
        generator.elements[i] = (Elements){object, formula->accesses[i].dtype};
    }
    key->scheme.build(&generator);
    ir_optimize(kernel);
    IR_WALK (instr, &kernel->body)
        if (ir_op_has(instr->op, IR_ACCESS) && instr->access.object->name == own_name)
            instr->access.in_bounds = true;
    return kernel;
}

typedef struct {
    const Formula *formula;
    const Key *key;
    Entry *entry;
} BuildJob;

static IrModule *build_module(Module *module, void *context) {
    BuildJob *job = context;
    Arena *arena = &module->arena;
    job->entry = ARENA_NEW(arena, Entry);
    job->entry->module = module;
    job->entry->key = arena_copy(arena, job->key, job->entry->key_size = job->key->size);
    for (int i = 0; i < job->formula->call_count; i++)
        LIST_PUSH(arena, &job->entry->callees, job->formula->calls[i].module);
    IrModule *ir = ARENA_NEW(arena, IrModule);
    LIST_PUSH(arena, &ir->kernels, build_kernel(arena, job->formula, job->key));
    return ir;
}

/* The entry lies in the module, which must go before the functions whose names it shares. */
static void evict(Entry *entry) {
    Module *callees[MOST_CALLS];
    size_t count = entry->callees.count;
    for (size_t i = 0; i < count; i++)
        callees[i] = entry->callees.items[i];
    ring_remove(&entry->link);
    module_destroy(entry->module);
    for (size_t i = 0; i < count; i++)
        module_destroy(callees[i]);
}

static bool has_key(const Entry *entry, const Key *key) {
    return entry->key_size == key->size && !memcmp(entry->key, key, key->size);
}

static Kernel *find_kernel(const Formula *formula, const Key *key, Error *error) {
    Runtime *runtime = formula->device->runtime;
    Ring *cache = &runtime->fused_kernels;
    size_t count = 0;
    for (Ring *link = cache->next; link != cache; link = link->next, count++) {
        Entry *entry = RING_MEMBER(link, Entry, link);
        if (!has_key(entry, key))
            continue;
        if (count) {
            ring_remove(link);
            ring_add_first(cache, link);
        }
        return entry->module->kernels;
    }
    BuildJob job = {formula, key, NULL};
    if (!module_build(runtime, build_module, &job, error))
        return NULL;
    LIST_EACH (callee, &job.entry->callees)
        (*callee)->holders++;
    ring_add_first(cache, &job.entry->link);
    if (count == MOST_CACHED_KERNELS)
        evict(RING_MEMBER(cache->previous, Entry, link));
    return job.entry->module->kernels;
}

/* Native code leaves to the interpreter a group of lanes that hangs over a binding's end, even if
 * those lanes are off. So one that ends with its buffer takes in the padding. */
static Binding binding_with_padding(const Buffer *buffer, uint64_t offset, uint64_t size) {
    bool is_padded = offset + size == buffer->size && !buffer->is_exposed &&
                     buffer->device->backend->host_memory;
    return (Binding){buffer->memory, offset, is_padded ? buffer_capacity(buffer) - offset : size};
}

/* Fills the access's binding and scalars, and gives what its kernel may take for granted. */
static uint8_t bind_access(Formula *formula, int index, int lane_axis, Key *key) {
    const Access *access = &formula->accesses[index];
    const Layout *layout = &access->layout;
    IrScalar *scalars = &formula->scalars[start_slot(formula, index)];
    int64_t below = 0, above = access->count ? access->count - 1 : 0,
            step = layout->strides[lane_axis];
    for (int axis = 0, rank = formula->shape.rank; axis < rank; axis++) {
        int64_t reach = (formula->shape.lengths[axis] - 1) * layout->strides[axis];
        below += reach < 0 ? reach : 0;
        above += reach < 0 ? 0 : reach;
        scalars[1 + axis].i64 = layout->strides[axis];
    }
    scalars[0].i64 = -below;
    uint64_t size = dtype_info[access->dtype].size, count = (uint64_t)(above - below + 1);
    key->is_wide |= count > MOST_NARROW_INDEX;
    Binding *binding = &formula->bindings[formula->binding_count + (uint32_t)index];
    *binding = layout->buffer
                   ? binding_with_padding(layout->buffer, (uint64_t)(layout->offset + below) * size,
                                          count * size)
                   : (Binding){0};
    return (step == 1   ? STEP_ONE
            : step == 0 ? STEP_NONE
                        : STEP_ANY) |
           (below ? 0 : FROM_LOWEST) | (layout->buffer ? 0 : IS_INDEX) |
           (uint8_t)(access->dtype << DTYPE_SHIFT);
}

static bool needs_wide_index(const Formula *formula, const LaunchConfig *config) {
    uint64_t all = 0;
    for (int axis = 0; axis < formula->shape.rank; axis++)
        all |= (uint64_t)formula->shape.lengths[axis];
    for (int i = 0; i < MOST_EXTRAS; i++)
        all |= (uint64_t)llabs(formula->extras[i]);
    for (int axis = 0; axis < 3; axis++)
        all |= config->threads.along[axis] | config->grid.along[axis];
    return all >= MOST_NARROW_INDEX;
}

bool generator_launch(Formula *formula, const Scheme *scheme, const LaunchConfig *config,
                      Error *error) {
    Key key;
    key.scheme = *scheme;
    key.rank = (uint8_t)formula->shape.rank;
    key.is_wide = needs_wide_index(formula, config);
    key.may_fault = formula->may_fault;
    for (int i = 0; i < MOST_RESULTS; i++)
        key.results[i] = (uint8_t)formula->results[i];
    key.binding_count = (uint8_t)formula->binding_count;
    key.term_count = (uint8_t)formula->term_count;
    key.access_count = (uint8_t)formula->access_count;
    key.scalar_count = (uint16_t)formula->scalar_count;
    uint8_t *end = key.rest;
    for (int i = 0; i < formula->access_count; i++)
        *end++ = bind_access(formula, i, scheme->lane_axis, &key);
    end = mempcpy(end, formula->terms, (size_t)formula->term_count * sizeof(Term));
    end = mempcpy(end, formula->operands, (size_t)formula->operand_count);
    end = mempcpy(end, formula->calls, (size_t)formula->call_count * sizeof(FormulaCall));
    key.size = (size_t)(end - (uint8_t *)&key);

    memcpy(&formula->scalars[formula->scalar_count], formula->extras, sizeof formula->extras);
    for (int axis = 0; axis < formula->shape.rank; axis++)
        formula->scalars[length_slot(formula, axis)].i64 = formula->shape.lengths[axis];
    uint32_t slots = key.is_wide ? 0 : start_slot(formula, formula->access_count);
    for (uint32_t slot = formula->scalar_count; slot < slots; slot++)
        formula->scalars[slot].bits &= UINT32_MAX;
    Kernel *kernel = find_kernel(formula, &key, error);
    return kernel && kernel_launch(kernel, formula->device, config, formula->scalars,
                                   formula->bindings, error);
}
