#include "backend/cpu/vector_math.h"
#include "ir/meaning.h"
#include "runtime/fuse/loops/loops.h"

#include <string.h>

#ifdef __x86_64__
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC target("avx2,bmi,bmi2")
#endif

#define VECTOR_BYTES 32
#include "runtime/fuse/loops/templates.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const Loops loops_avx2 = ALL_LOOPS;
#endif
