/* The whole interpreter, for the instruction set that the including file selects. */

/* clang-format off */
#include "backend/cpu/interpreter/group.h"
#include "backend/cpu/interpreter/division_handlers.h"
#include "backend/cpu/interpreter/compute_handlers.h"
#include "backend/cpu/interpreter/library_handlers.h"
#include "backend/cpu/interpreter/access_handlers.h"
#include "backend/cpu/interpreter/warp_handlers.h"
#include "backend/cpu/interpreter/control_handlers.h"
/* clang-format on */

#define HANDLERS                                                                       \
    .vector_bytes = VECTOR_BYTES, COMPUTE_HANDLERS, LIBRARY_HANDLERS, ACCESS_HANDLERS, \
    WARP_HANDLERS, CONTROL_HANDLERS
