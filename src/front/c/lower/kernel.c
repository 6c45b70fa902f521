/* kernel.c: a kernel's entry: its signature, and the values of its parameters. */
#include "front/c/lower/lowering.h"

#include <string.h>

static const char *keep(Lowering *lowering, const char *text) {
    return arena_string(lowering->output->lasting, text, strlen(text));
}

static IrInstr *receive_scalar(Lowering *lowering, IrParameter *parameter, const Type *type) {
    IrBuilder *builder = &lowering->builder;
    IrSignature *signature = &builder->kernel->signature;
    if (signature->scalar_count == IR_MAX_SCALARS)
        source_fail(lowering->arena, builder->place,
                    "a kernel's parameters may hold at most %d numbers; pass a pointer instead",
                    IR_MAX_SCALARS);
    parameter->kind = IR_PARAMETER_SCALAR;
    parameter->dtype = type->dtype;
    parameter->slot = signature->scalar_count++;
    return ir_parameter(builder, dtype_info[type->dtype].value, parameter->slot);
}

static IrInstr *receive_pointer(Lowering *lowering, IrParameter *parameter, const Type *target,
                                const char *path) {
    bool is_local = target->qualifiers & QUALIFIER_LOCAL;
    IrObject *object = lower_bound_object(lowering, is_local ? IR_SPACE_SHARED : IR_SPACE_GLOBAL,
                                          keep(lowering, path), lowering->builder.place, target);
    object->read_only = target->qualifiers & QUALIFIER_CONSTANT;

    unsigned dtypes = type_dtypes(target);
    parameter->kind = is_local ? IR_PARAMETER_LOCAL : IR_PARAMETER_ARRAY;
    parameter->slot = (uint32_t)object->binding;
    parameter->element_size = type_size(target) ? type_size(target) : 1;
    parameter->any_dtype = __builtin_popcount(dtypes) != 1 || dtypes == 1U << DTYPE_POINTER ||
                           type_innermost(target)->variant == VARIANT_CHAR;
    parameter->dtype = parameter->any_dtype ? DTYPE_U8 : (Dtype)__builtin_ctz(dtypes);
    return ir_address(&lowering->builder, object);
}

static void receive(Lowering *lowering, IrParameter *parameter, const Type *type, const char *path,
                    IrInstr *memory);

/* `name` is NULL for an array's element. */
static void receive_member(Lowering *lowering, IrParameter *group, const char *name,
                           const Type *type, uint64_t offset, const char *path, IrInstr *memory) {
    IrParameter member = {.name = name ? keep(lowering, name) : NULL, .offset = offset};
    path = name ? arena_format(lowering->arena, "%s.%s", path, name)
                : arena_format(lowering->arena, "%s[%zu]", path, group->members.count);
    receive(lowering, &member, type, path, lower_offset(lowering, memory, offset));
    LIST_PUSH(lowering->output->lasting, &group->members, member);
}

/* A table fills a union's first member, as an initialiser does. */
static void receive_record(Lowering *lowering, IrParameter *group, const Record *record,
                           uint64_t offset, const char *path, IrInstr *memory) {
    LIST_EACH (member, &record->members) {
        if (member->bits.width)
            source_fail(lowering->arena, lowering->builder.place,
                        "bit-fields in a kernel's parameters are not supported by this compiler; "
                        "pass a pointer");
        if (member->name)
            receive_member(lowering, group, member->name->text, member->type,
                           offset + member->offset, path, memory);
        else
            receive_record(lowering, group, member->type->record, offset + member->offset, path,
                           memory);
        if (record->is_union)
            break;
    }
}

static const char *lane_name(Lowering *lowering, const Type *vector, uint64_t lane) {
    static const char names[][2] = {"x", "y", "z", "w"};
    return vector->count <= COUNT_OF(names) ? names[lane]
                                            : arena_format(lowering->arena, "s%x", (unsigned)lane);
}

static void describe(Lowering *lowering, IrParameter *parameter, const Type *type) {
    parameter->type_name = keep(lowering, type_spelling(lowering->arena, type));
    parameter->size = type_size(type);
}

static bool is_group(const Type *type) {
    return type_is_aggregate(type) || type->kind == TYPE_VECTOR;
}

static Value receive_single(Lowering *lowering, IrParameter *parameter, const Type *type,
                            const char *path) {
    describe(lowering, parameter, type);
    return value_of(lowering, type->dtype == DTYPE_POINTER
                                  ? receive_pointer(lowering, parameter, type->element, path)
                                  : receive_scalar(lowering, parameter, type));
}

/* Describes an argument of any type, and stores it in `memory`. */
static void receive(Lowering *lowering, IrParameter *parameter, const Type *type, const char *path,
                    IrInstr *memory) {
    if (!is_group(type)) {
        lower_store(lowering, (Location){.pointer = memory, .type = type},
                    receive_single(lowering, parameter, type, path));
        return;
    }
    lower_enter(lowering, lowering->builder.place);
    describe(lowering, parameter, type);
    parameter->kind = IR_PARAMETER_GROUP;
    if (type->record)
        receive_record(lowering, parameter, type->record, 0, path, memory);
    for (uint64_t i = 0; i < type->count; i++)
        receive_member(lowering, parameter,
                       type->kind == TYPE_VECTOR ? lane_name(lowering, type, i) : NULL,
                       type->element, i * type_size(type->element), path, memory);
    lower_leave(lowering);
}

static void receive_parameter(Lowering *lowering, Variable *variable) {
    IrKernel *kernel = lower_at(lowering, variable->place)->kernel;
    IrParameter parameter = {.name = variable->name};
    if (is_group(variable->type)) {
        lower_define(lowering, variable, NULL);
        receive(lowering, &parameter, variable->type, variable->name,
                lower_variable_address(lowering, variable));
    } else {
        lower_define(lowering, variable,
                     receive_single(lowering, &parameter, variable->type, variable->name));
    }
    LIST_PUSH(kernel->arena, &kernel->signature.parameters, parameter);
}

IrKernel *lower_kernel(Output *output, Function *function) {
    Lowering lowering = {.output = output, .arena = output->scratch, .entry = function};
    IrKernel *kernel =
        ir_kernel_create(output->lasting, keep(&lowering, function->title), function->name->place);
    kernel->signature.dynamic_shared = -1;
    memcpy(kernel->signature.required_block, function->required_block,
           sizeof function->required_block);
    lowering.builder = ir_builder_at_end(kernel, &kernel->body);
    LIST_EACH (parameter, &function->parameters)
        receive_parameter(&lowering, *parameter);
    lower_body(&lowering, function, NULL);
    return kernel;
}
