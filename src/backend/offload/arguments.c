#include "backend/offload/arguments.h"

#include <string.h>

/* Adds a parameter of `size` bytes, and returns where they are kept. */
static char *add_parameter(Arena *arena, Arguments *arguments, size_t size) {
    char *bytes = arena_allocate(arena, 1, size);
    arguments->sizes[arguments->values.count] = size;
    LIST_PUSH(arena, &arguments->values, bytes);
    return bytes;
}

/* A __local pointer has no value: what is passed is the size of its memory. */
static void add_local(Arena *arena, Arguments *arguments, EmitArgument argument) {
    argument.size = sizeof(size_t);
    LIST_PUSH(arena, &arguments->places,
              (ArgumentPlace){argument, &arguments->sizes[arguments->values.count]});
    LIST_PUSH(arena, &arguments->values, NULL);
}

Arguments arguments_for_printed(Arena *arena, const EmitResult *printed) {
    Arguments arguments = {
        .sizes = ARENA_ARRAY(arena, size_t, printed->arguments.count),
        .spill = ARENA_ARRAY(arena, uint64_t, printed->arguments.count),
        .reserved_shared = printed->reserved_shared,
        .own_shared = -1,
    };
    LIST_EACH (argument, &printed->arguments) {
        if (argument->kind == ARGUMENT_SHARED) {
            add_local(arena, &arguments, *argument);
            continue;
        }
        void *place = argument->spilled ? (void *)&arguments.spill[arguments.spill_count++]
                                        : add_parameter(arena, &arguments, argument->size);
        LIST_PUSH(arena, &arguments.places, (ArgumentPlace){*argument, place});
    }
    return arguments;
}

static void place_members(Arena *arena, Arguments *arguments, const IrParameter *parameter,
                          char *bytes) {
    LIST_EACH (member, &parameter->members)
        place_members(arena, arguments, member, bytes + member->offset);
    if (parameter->kind == IR_PARAMETER_GROUP)
        return;
    EmitArgument argument = {
        .kind = parameter->kind == IR_PARAMETER_SCALAR ? ARGUMENT_SCALAR : ARGUMENT_ARRAY,
        .index = parameter->slot,
        .size = (uint32_t)parameter->size,
    };
    LIST_PUSH(arena, &arguments->places, (ArgumentPlace){argument, bytes});
}

Arguments arguments_for_source(Arena *arena, const IrSignature *signature) {
    Arguments arguments = {
        .sizes = ARENA_ARRAY(arena, size_t, signature->parameters.count),
        .own_shared = signature->dynamic_shared,
    };
    LIST_EACH (parameter, &signature->parameters) {
        if (parameter->kind == IR_PARAMETER_LOCAL)
            add_local(arena, &arguments,
                      (EmitArgument){.kind = ARGUMENT_LOCAL, .index = parameter->slot});
        else
            place_members(arena, &arguments, parameter,
                          add_parameter(arena, &arguments, parameter->size));
    }
    return arguments;
}

typedef struct {
    const Queue *queue;
    const Launch *launch;
    const uint32_t *first_block;
    uint32_t ticket;
    uint64_t shared; /* bytes of dynamic shared memory laid out so far */
} Packer;

/* Returns where the bytes start. */
static uint64_t take_shared(Packer *packer, uint64_t size) {
    uint64_t start = (packer->shared + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    packer->shared = start + size;
    return start;
}

/* OpenCL refuses a __local pointer to nothing. */
static uint64_t at_least_one(uint64_t size) {
    return size ? size : 1;
}

static uint64_t binding_word(Packer *packer, EmitArgumentKind kind, const Binding *binding) {
    switch (kind) {
    case ARGUMENT_OFFSET: return binding->offset;
    case ARGUMENT_SIZE: return binding->size;
    case ARGUMENT_SHARED_OFFSET: return take_shared(packer, binding->size);
    case ARGUMENT_LOCAL: take_shared(packer, binding->size); return at_least_one(binding->size);
    default: break;
    }
    bool is_address = packer->queue->device->target.language == LANGUAGE_CUDA;
    return (uintptr_t)binding->memory.handle + (is_address ? binding->offset : 0);
}

static uint64_t argument_word(Packer *packer, const EmitArgument *argument) {
    const Launch *launch = packer->launch;
    switch (argument->kind) {
    case ARGUMENT_SCALAR: return launch->scalars[argument->index].bits;
    case ARGUMENT_EXTENT: return launch->extent[argument->index];
    case ARGUMENT_GRID: return launch->grid[argument->index];
    case ARGUMENT_FIRST_BLOCK: return packer->first_block[argument->index];
    case ARGUMENT_RANK: return launch->rank;
    case ARGUMENT_REPORT: return (uintptr_t)packer->queue->report.handle;
    case ARGUMENT_OUTPUT: return (uintptr_t)packer->queue->output.handle;
    case ARGUMENT_SPILL: return (uintptr_t)packer->queue->spill.handle;
    case ARGUMENT_TICKET: return packer->ticket;
    default: return binding_word(packer, argument->kind, &launch->bindings[argument->index]);
    }
}

void arguments_pack(Arguments *arguments, const Queue *queue, uint32_t ticket, const Launch *launch,
                    const uint32_t first_block[3], Dispatch *dispatch) {
    Packer packer = {queue, launch, first_block, ticket, arguments->reserved_shared};
    if (arguments->own_shared >= 0)
        take_shared(&packer, launch->bindings[arguments->own_shared].size);
    size_t *all_shared = NULL;
    LIST_EACH (place, &arguments->places) {
        if (place->argument.kind == ARGUMENT_SHARED) {
            all_shared = place->place;
        } else {
            uint64_t word = argument_word(&packer, &place->argument);
            memcpy(place->place, &word, place->argument.size);
        }
    }
    if (all_shared)
        *all_shared = at_least_one(packer.shared);
    dispatch->dynamic_shared = packer.shared;
    dispatch->parameter_count = arguments->values.count;
    dispatch->values = arguments->values.items;
    dispatch->sizes = arguments->sizes;
}
