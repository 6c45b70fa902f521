/* templates.h: all the loops, written for the vectoriser. It is compiled for each instruction set.
 */
#include "runtime/fuse/loops/division_template.h"
#include "runtime/fuse/loops/exact_template.h"
#include "runtime/fuse/loops/map_template.h"

#define Bits uint8_t
#define NAMED(name) name##8
#include "runtime/fuse/loops/move_template.h"

#define Bits uint16_t
#define NAMED(name) name##16
#include "runtime/fuse/loops/move_template.h"

#define Bits uint32_t
#define NAMED(name) name##32
#include "runtime/fuse/loops/move_template.h"

#define Bits uint64_t
#define NAMED(name) name##64
#include "runtime/fuse/loops/move_template.h"

#define Real float
#define NAMED(name) name##32
#include "runtime/fuse/loops/float_template.h"

#define Real double
#define NAMED(name) name##64
#include "runtime/fuse/loops/float_template.h"

#define ALL_LOOPS                                                                                 \
    {                                                                                             \
        MAP_LOOPS, EXACT_LOOPS, .moves = {[1] = move8, [2] = move16, [4] = move32, [8] = move64}, \
                                .floats = {                                                       \
                                    FLOAT_LOOPS(32),                                              \
                                    FLOAT_LOOPS(64)                                               \
                                }                                                                 \
    }
