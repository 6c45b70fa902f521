/* operators.h: those of Lua's operators that differ from the IR's. Each correction is written so
 * that it folds away wherever the operands' ranges show it to be needless. */
#ifndef LUAGPU_FRONT_LUA_OPERATORS_H
#define LUAGPU_FRONT_LUA_OPERATORS_H

#include "ir/build.h"

/* On I64. A negative count shifts the other way. */
IrInstr *lua_shift(IrBuilder *b, bool left, IrInstr *x, IrInstr *count);

/* These take F32 or F64. */
IrInstr *lua_float_modulo(IrBuilder *b, IrInstr *x, IrInstr *y);
/* number * 2^exponent, for an I64 exponent. */
IrInstr *float_scale(IrBuilder *b, IrInstr *number, IrInstr *exponent);

#endif
