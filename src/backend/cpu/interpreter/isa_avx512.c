#include "backend/cpu/interpreter/machine.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(                                                   \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi,bmi2"))), \
    apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl,fma,bmi,bmi2")
#endif

#define VECTOR_BYTES 64
#include "backend/cpu/interpreter/handlers.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

static const char *const flags[] = {"-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl",
                                    "-mfma",     "-mbmi",      "-mbmi2",     NULL};

const Isa isa_avx512 = {.name = "avx512",
                        .sleef_prefix = "finz",
                        .sleef_suffix = "avx512f",
                        .compiler_flags = flags,
                        HANDLERS};
#endif
