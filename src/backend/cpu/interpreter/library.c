/* The math library: SLEEF, opened when a kernel first needs it, and the C library behind that. */
#include "base/library.h"
#include "backend/cpu/interpreter/machine.h"
#include "ir/meaning.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define CALL_1(function) F(function)((T)x)
#define CALL_2(function) F(function)((T)x, (T)y)
#define AS_CASE(id, function, count, ...) case IR_##id: return CALL_##count(function);
#define AS_ACCURACY(id, function, count, f32, f64) [IR_##id] = {f32, f64},

double library_exact(IrOp op, IrType type, double x, double y) {
    if (type == IR_F32) {
        DECLARE_F32;
        switch (op) { IR_LIBRARY_OPS(AS_CASE) default: return 0; }
    }
    DECLARE_F64;
    switch (op) { IR_LIBRARY_OPS(AS_CASE) default: return 0; }
}

static const char accuracies[IR_OP_COUNT][2][5] = {IR_LIBRARY_OPS(AS_ACCURACY)};
/* clang-format on */

static Library sleef;

static void open_sleef(void) {
    static const char *const names[] = {"libsleef.so.3", "libsleef.so.4", "libsleef.dylib"};
    Error ignored;
    library_open(&sleef, names, COUNT_OF(names), &ignored);
}

static Library mvec;

static void open_mvec(void) {
    Error ignored;
    library_open(&mvec, (const char *[]){"libmvec.so.1"}, 1, &ignored);
}

/* Named as the x86-64 vector function ABI says. */
static void *glibc_function(const Isa *isa, IrOp op, IrType type) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (isa->vector_bytes < 32)
        return NULL;
    pthread_once(&once, open_mvec);
    char name[64];
    snprintf(name, sizeof name, "_ZGV%cN%uv_%s%s", isa->vector_bytes == 64 ? 'e' : 'd',
             isa->vector_bytes / (type == IR_F64 ? 8 : 4), ir_op_info[op].name,
             type == IR_F64 ? "" : "f");
    return mvec.handle ? library_find(&mvec, name) : NULL;
}

void *library_vector_function(const Isa *isa, IrOp op, IrType type) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *accuracy = accuracies[op][type == IR_F64];
    if (!*accuracy)
        return NULL;
    if (strcmp(accuracy, "mvec") == 0) {
        void *function = glibc_function(isa, op, type);
        if (function)
            return function;
        accuracy = "u10";
    }
    pthread_once(&once, open_sleef);
    char name[64];
    snprintf(name, sizeof name, "Sleef_%s_%s%c%u_%s%s", isa->sleef_prefix, ir_op_info[op].name,
             type == IR_F64 ? 'd' : 'f', isa->vector_bytes / (type == IR_F64 ? 8 : 4), accuracy,
             isa->sleef_suffix);
    return sleef.handle ? library_find(&sleef, name) : NULL;
}
