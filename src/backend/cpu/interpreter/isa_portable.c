#define VECTOR_BYTES 16
#include "backend/cpu/interpreter/handlers.h"

#ifdef __aarch64__
#define SLEEF_NAMES .sleef_prefix = "finz", .sleef_suffix = "advsimd"
#else
#define SLEEF_NAMES .sleef_prefix = "cinz", .sleef_suffix = "sse2"
#endif

static const char *const flags[] = {NULL};

const Isa isa_portable = {.name = "portable", SLEEF_NAMES, .compiler_flags = flags, HANDLERS};
