/* bytecode.h: a function as lua_dump writes it. The format is the same in every Lua 5.4.x. */
#ifndef LUAGPU_FRONT_LUA_BYTECODE_H
#define LUAGPU_FRONT_LUA_BYTECODE_H

#include "base/source.h"
#include "ir/types.h"

/* Lua's names and numbering. */
/* clang-format off */
typedef enum {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX,
    OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE, OP_LOADNIL, OP_GETUPVAL, OP_SETUPVAL,
    OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD,
    OP_SETTABUP, OP_SETTABLE, OP_SETI, OP_SETFIELD, OP_NEWTABLE, OP_SELF,
    OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK,
    OP_BANDK, OP_BORK, OP_BXORK, OP_SHRI, OP_SHLI,
    OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV,
    OP_BAND, OP_BOR, OP_BXOR, OP_SHL, OP_SHR,
    OP_MMBIN, OP_MMBINI, OP_MMBINK, OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT,
    OP_CLOSE, OP_TBC, OP_JMP,
    OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST, OP_TESTSET,
    OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1,
    OP_FORLOOP, OP_FORPREP, OP_TFORPREP, OP_TFORCALL, OP_TFORLOOP,
    OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG,
} Opcode;
/* clang-format on */

/* Every way of reading an instruction's operands; its opcode says which apply. */
typedef struct {
    Opcode opcode;
    int a, b, c, bx, ax;
    int signed_b, signed_c, signed_bx, jump;
    bool k;
} Bytecode;

typedef enum {
    LITERAL_NIL,
    LITERAL_BOOLEAN,
    LITERAL_INTEGER,
    LITERAL_FLOAT,
    LITERAL_STRING
} LuaLiteralKind;

typedef struct {
    LuaLiteralKind kind;
    IrScalar value;
    const char *text;
} LuaLiteral;

typedef struct {
    const char *name;
    int start, end; /* the instructions for which it is in scope, less the last */
} LocalName;

/* A stripped function has no names, and all its lines are its first. */
typedef struct {
    SourceFile file;
    uint32_t first_line;
    int parameter_count, register_count, length;
    bool is_vararg, is_stripped;
    const uint32_t *code;
    uint32_t *lines;
    bool *starts_loop; /* by instruction: a later JMP goes back to it */
    LIST(LuaLiteral) constants;
    LIST(LocalName) locals;
    LIST(const char *) upvalue_names;
} Prototype;

/* Fails in `arena` if the dump is from another version of Lua. */
const Prototype *prototype_read(Arena *arena, const char *dump, size_t size);

Bytecode prototype_instruction(const Prototype *prototype, int position);

/* The local that a register holds at an instruction, or NULL. */
const LocalName *prototype_local(const Prototype *prototype, int slot, int position);

#endif
