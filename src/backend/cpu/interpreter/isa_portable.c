#define VECTOR_BYTES 16
#include "backend/cpu/interpreter/handlers.h"

const Isa isa_portable = {.name = "portable", .sleef_suffix = "", HANDLERS};
