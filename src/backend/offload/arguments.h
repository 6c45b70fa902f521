/* arguments.h: from a Launch to the parameters of one built function, with no allocation. */
#ifndef LUAGPU_BACKEND_OFFLOAD_ARGUMENTS_H
#define LUAGPU_BACKEND_OFFLOAD_ARGUMENTS_H

#include "backend/offload/queue.h"

typedef struct {
    EmitArgument argument;
    void *place; /* where its bytes go */
} ArgumentPlace;

typedef struct {
    LIST(ArgumentPlace) places;
    LIST(void *) values; /* these two are as in Dispatch */
    size_t *sizes;
    uint64_t *spill;
    size_t spill_count;
    uint64_t reserved_shared;
    int own_shared; /* the binding that is all of the dynamic shared memory, or -1 */
} Arguments;

/* Both run inside arena_try. */
Arguments arguments_for_printed(Arena *arena, const EmitResult *printed);
Arguments arguments_for_source(Arena *arena, const IrSignature *signature);

/* Fills the dispatch's parameters and shared memory, for the part of the grid that starts at
 * `first_block`. */
void arguments_pack(Arguments *arguments, const Queue *queue, uint32_t ticket, const Launch *launch,
                    const uint32_t first_block[3], Dispatch *dispatch);

#endif
