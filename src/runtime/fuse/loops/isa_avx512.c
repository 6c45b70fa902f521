#include "backend/cpu/vector_math.h"
#include "ir/meaning.h"
#include "runtime/fuse/loops/loops.h"

#include <string.h>

#ifdef __x86_64__
#ifdef __clang__
#pragma clang attribute push( \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl,bmi,bmi2")
#endif

#define VECTOR_BYTES 64
#include "runtime/fuse/loops/templates.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const Loops loops_avx512 = ALL_LOOPS;
#endif
