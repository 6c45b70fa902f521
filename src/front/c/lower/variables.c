/* variables.c: gives variables their objects. */
#include "front/c/lower/lowering.h"

static IrObject *create_object(Lowering *lowering, IrSpace space, const char *name,
                               SourcePlace place, const Type *type) {
    IrObject *object = ir_object_create(lowering->builder.kernel, space, name,
                                        lowering->in_builtin ? lowering->builder.place : place);
    uint64_t element_size = type_size(type_innermost(type));
    object->size = type_size(type);
    object->element_size = element_size ? element_size : 1;
    return object;
}

IrInstr *lower_temporary(Lowering *lowering, const Type *type) {
    IrBuilder *builder = &lowering->builder;
    return ir_address(builder,
                      create_object(lowering, IR_SPACE_PRIVATE, "temporary", builder->place, type));
}

IrObject *lower_bound_object(Lowering *lowering, IrSpace space, const char *name, SourcePlace place,
                             const Type *element) {
    IrSignature *signature = &lowering->builder.kernel->signature;
    if (signature->binding_count == IR_MAX_BINDINGS)
        source_fail(lowering->arena, place,
                    "a kernel may use at most %d pointer parameters, module variables and strings",
                    IR_MAX_BINDINGS);
    IrObject *object = create_object(lowering, space, name, place, element);
    object->binding = (int)signature->binding_count++;
    object->size = 0;
    return object;
}

/* Most variables are only ever read. Those stand for their value, and cost the passes nothing. */
void lower_define(Lowering *lowering, Variable *variable, Value value) {
    const Type *type = variable->type;
    variable->value = NULL;
    if (value && knows_its_address(type)) {
        variable->value = value; /* the caller made it for this */
        return;
    }
    if (value && !variable->needs_memory && !type_is_aggregate(type)) {
        variable->value = value;
        if (value[0]->list && !value[0]->name && !lowering->in_builtin)
            value[0]->name = variable->name;
        return;
    }
    variable->object =
        create_object(lowering, IR_SPACE_PRIVATE, variable->name, variable->place, type);
    if (value)
        lower_store(lowering,
                    (Location){.pointer = lower_variable_address(lowering, variable), .type = type},
                    value);
}

static void describe_as_array(IrGlobal *global, const Type *type) {
    unsigned dtypes = type_dtypes(type);
    bool is_uniform = __builtin_popcount(dtypes) == 1 && dtypes != 1U << DTYPE_POINTER;
    global->dtype = is_uniform ? (Dtype)__builtin_ctz(dtypes) : DTYPE_U8;
    for (; type->kind == TYPE_ARRAY && global->rank < IR_MAX_RANK - 1; type = type->element)
        global->shape[global->rank++] = (int64_t)type->count;
    if (global->rank == 0 || type->kind != TYPE_SCALAR)
        global->shape[global->rank++] = (int64_t)(type_size(type) / dtype_info[global->dtype].size);
}

IrGlobal *lower_global(Output *output, Variable *variable) {
    if (variable->global)
        return variable->global;
    IrGlobal *global = variable->global = ARENA_NEW(output->lasting, IrGlobal);
    global->id = (uint32_t)output->module->globals.count;
    global->name = variable->is_public ? variable->name : NULL;
    global->size = type_size(variable->type);
    if (variable->initial)
        global->initial = arena_copy(output->lasting, variable->initial, global->size);
    describe_as_array(global, variable->type);
    LIST_PUSH(output->lasting, &output->module->globals, global);
    return global;
}

static IrObject *create_module_object(Lowering *lowering, Variable *variable) {
    if (!type_is_complete(variable->type) || (variable->is_extern && !variable->is_public))
        source_fail(lowering->arena, lowering->builder.place,
                    "'%s' is declared, but never defined%s", variable->name,
                    type_is_complete(variable->type) ? "" : " with a size");
    IrObject *object = lower_bound_object(lowering, IR_SPACE_GLOBAL, variable->name,
                                          variable->place, variable->type);
    object->global = lower_global(lowering->output, variable);
    object->read_only = variable->is_read_only;
    return object;
}

static IrObject *dynamic_shared_object(Lowering *lowering, const Variable *variable) {
    if (!lowering->dynamic_shared) {
        lowering->dynamic_shared = lower_bound_object(lowering, IR_SPACE_SHARED, variable->name,
                                                      variable->place, variable->type);
        lowering->builder.kernel->signature.dynamic_shared = lowering->dynamic_shared->binding;
    }
    return lowering->dynamic_shared;
}

/* For a variable that all of a kernel's calls share. */
static IrObject *create_lasting_object(Lowering *lowering, Variable *variable) {
    if (variable->storage == STORAGE_MODULE)
        return create_module_object(lowering, variable);
    if (variable->storage == STORAGE_DYNAMIC_SHARED)
        return dynamic_shared_object(lowering, variable);
    return create_object(lowering, IR_SPACE_SHARED, variable->name, variable->place,
                         variable->type);
}

IrInstr *lower_variable_address(Lowering *lowering, Variable *variable) {
    if (lowering->evaluation)
        return evaluate_address(lowering, variable);
    if (variable->storage == STORAGE_MODULE && variable->type->record &&
        !type_dtypes(variable->type))
        return lower_temporary(lowering, variable->type); /* an empty one needs no binding */
    if (variable->storage != STORAGE_PRIVATE && variable->kernel != lowering->builder.kernel) {
        variable->object = create_lasting_object(lowering, variable);
        variable->kernel = lowering->builder.kernel;
    }
    return ir_address(&lowering->builder, variable->object);
}
