/* builtins.h: the C functions that a Lua kernel knows. */
#ifndef LUAGPU_FRONT_LUA_BUILTINS_H
#define LUAGPU_FRONT_LUA_BUILTINS_H

#include "front/operator.h"

typedef struct Lowering Lowering;
typedef struct Call Call;

typedef struct {
    const char *name; /* "print", "math.sin", "gpu.index" */
    void (*lower)(Lowering *lowering, Call *call);
    int least, most; /* arguments */
    int detail;      /* tells apart those that share `lower` */
} Builtin;

/* Each list ends with a NULL name. Only the gpu_builtins mean nothing outside a kernel. */
extern const Builtin base_builtins[], math_builtins[], gpu_builtins[], number_builtins[];
enum { BASE_PRINT = 0 };

/* The arrays' functions of elements, such as gpu.erf. */
const Builtin *operator_builtin(Operator op);
extern const Builtin clip_builtin;

/* Whether it tells threads apart, or lets them cooperate. */
bool builtin_concerns_threads(const Builtin *builtin);

/* What gpu.random and gpu.normal give outside a kernel. */
double random_uniform(int64_t seed, int64_t first, int64_t second);
double random_normal(int64_t seed, int64_t first, int64_t second);

#endif
