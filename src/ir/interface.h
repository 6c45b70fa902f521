/* interface.h: what a compiled module shows to its callers: kernels' parameters, and variables. */
#ifndef LUAGPU_IR_INTERFACE_H
#define LUAGPU_IR_INTERFACE_H

#include "base/arena.h"
#include "ir/types.h"

enum { IR_MAX_SCALARS = 1024, IR_MAX_BINDINGS = 128, IR_MAX_RANK = 8 };

typedef enum {
    IR_PARAMETER_SCALAR, /* takes a number or boolean, and fills scalars[slot] */
    IR_PARAMETER_ARRAY,  /* a pointer: takes an array, and fills bindings[slot] */
    IR_PARAMETER_LOCAL,  /* a __local pointer: takes a count, and fills bindings[slot].size */
    IR_PARAMETER_GROUP,  /* a struct, vector or C array by value: takes a table */
} IrParameterKind;

typedef struct IrParameter {
    IrParameterKind kind;
    const char *name;      /* NULL for an element of a C array */
    const char *type_name; /* as the source would spell it, for messages */
    uint32_t slot;

    /* SCALAR: its type. ARRAY: the one type of all scalars in what it points to, unless
     * any_dtype, which is for void, char and structs of mixed types. */
    Dtype dtype;
    bool any_dtype;
    uint64_t element_size; /* ARRAY and LOCAL: the size of what it points to */

    /* The source language's layout, for launching the source as it was written. */
    uint64_t size, offset; /* offset: within the enclosing GROUP */

    LIST(struct IrParameter) members; /* GROUP */
} IrParameter;

/* A variable of a module, outside any kernel. A string literal is one too. */
typedef struct {
    uint32_t id;      /* its position in module->globals */
    const char *name; /* NULL when module:global cannot ask for it */
    uint64_t size;
    const void *initial; /* `size` bytes, or NULL for zeros */

    /* The array that module:global gives: u8 when its scalars are of mixed types. */
    Dtype dtype;
    int rank;
    int64_t shape[IR_MAX_RANK];
} IrGlobal;

/* A launch gives a kernel `scalar_count` scalars and `binding_count` bindings. A binding belongs
 * to a parameter, to `dynamic_shared`, or to an object whose `global` is set. */
typedef struct {
    LIST(IrParameter) parameters;
    uint32_t scalar_count, binding_count;
    int dynamic_shared;         /* the binding of all `extern __shared__` arrays, or -1 */
    uint32_t required_block[3]; /* reqd_work_group_size, or zeros */
} IrSignature;

typedef enum { LANGUAGE_CUDA, LANGUAGE_OPENCL, LANGUAGE_LUA } Language;

typedef struct {
    Language language;
    LIST(struct IrKernel *) kernels; /* in source order */
    LIST(IrGlobal *) globals;
    LIST(const char *) templates; /* the names of its kernel templates, for messages */
} IrModule;

#endif
