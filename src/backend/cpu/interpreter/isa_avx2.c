#include "backend/cpu/interpreter/machine.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,bmi,bmi2")
#endif

#define VECTOR_BYTES 32
#include "backend/cpu/interpreter/handlers.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

static const char *const flags[] = {"-mavx2", "-mfma", "-mbmi", "-mbmi2", NULL};

const Isa isa_avx2 = {.name = "avx2",
                      .sleef_prefix = "finz",
                      .sleef_suffix = "avx2",
                      .compiler_flags = flags,
                      HANDLERS};
#endif
