#include "ir/meaning.h"
#include "runtime/fuse/loops/loops.h"

#include <string.h>

#include "runtime/fuse/loops/templates.h"

const Loops loops_portable = ALL_LOOPS;
