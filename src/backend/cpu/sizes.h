/* sizes.h: small integer arguments that count a loop, space out indices or divide, such as the
 * length of a row of x, y and z. A large launch gets code in which they are constants. Of a Lua
 * kernel's larger ones, it knows the sign, roughly the size, and which are equal. Where a C kernel
 * adds offsets to a pointer, it knows how many bits they and the grid take, which proves that the
 * sum can be made in 32. */
#ifndef LUAGPU_BACKEND_CPU_SIZES_H
#define LUAGPU_BACKEND_CPU_SIZES_H

#include "backend/backend.h"

enum { MAX_SIZES = 32, MAX_SIZE_SETS = 4 };

/* By position in Sizes.parameters, and then by the grid's axis; 0 where nothing is assumed. */
typedef struct {
    _Alignas(uint32_t) uint8_t values[MAX_SIZES + sizeof(uint32_t)];
} SizeSet;

typedef struct {
    const IrInstr *parameters[MAX_SIZES];
    uint32_t count;
    SizeSet seen[MAX_SIZE_SETS];
    uint32_t seen_count;
    SizeSet common; /* what has held in every launch */
    bool takes_classes, takes_widths;
} Sizes;

Sizes sizes_find(const IrKernel *kernel);

/* The launch's set, if it is among the first few different ones; otherwise what all have had in
 * common. So a sweep over a size does not compile for each value. */
SizeSet sizes_choose(Sizes *sizes, const Launch *launch);

/* For a clone of the kernel that `sizes` came from. It is left to be tidied. */
void sizes_fix(IrKernel *kernel, const Sizes *sizes, const SizeSet *set);

#endif
