/* function.h: a Lua function's compiled program, and fitting a launch to it. */
#ifndef LUAGPU_RUNTIME_FUNCTION_H
#define LUAGPU_RUNTIME_FUNCTION_H

#include "front/lua/compile.h"
#include "runtime/kernel.h"

/* Compiles the function that `fetch` describes, for one set of types. */
Module *function_compile(Runtime *runtime, const LuaOptions *options, InputFetcher *fetch,
                         void *host, Error *error);

static inline const LuaProgram *function_program(const Module *module) {
    return (const LuaProgram *)module->ir;
}

/* The inputs of one launch. Large, so only the slots that a program has are ever filled. */
typedef struct {
    const LuaProgram *program;
    bool are_small; /* the arrays are */
    const Array *arrays[IR_MAX_BINDINGS];
    Binding bindings[IR_MAX_BINDINGS];
    IrScalar scalars[IR_MAX_SCALARS];
} Inputs;

InputType array_input_type(const Array *array);

/* The caller starts, sets the program's numbers and arrays, and then asks whether they suit it. */
void inputs_start(Inputs *inputs, const LuaProgram *program);
void inputs_set_number(Inputs *inputs, const LuaInput *input, IrScalar number);
void inputs_set_array(Inputs *inputs, const LuaInput *input, const Array *array);
bool inputs_suit(const Inputs *inputs);

/* Works out the shape if `config` has neither that nor a grid, and checks it against the use of
 * gpu.index(). */
bool inputs_settle_shape(const Inputs *inputs, LaunchConfig *config, Error *error);

/* Drops from `options` what cannot be taken for granted of this launch. Returns whether it dropped
 * anything, in which case another program is needed. */
bool inputs_weaken(const Inputs *inputs, const LaunchConfig *config, LuaOptions *options);

bool function_launch(Module *module, Inputs *inputs, const LaunchConfig *config, Error *error);

#endif
