#include "backend/cpu/vector_math.h"
#include "ir/meaning.h"
#include "runtime/fuse/loops/loops.h"

#include <string.h>

#define VECTOR_BYTES 16
#include "runtime/fuse/loops/templates.h"

const Loops loops_portable = ALL_LOOPS;
