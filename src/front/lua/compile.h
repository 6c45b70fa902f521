/* compile.h: a Lua function to IR, for the types of the values that it is given and captures.
 *
 * The compiler sees no lua_State. It asks its host for each outside value that the function reads:
 * an input. A launch reads the same inputs again, and may use the program if their types match. */
#ifndef LUAGPU_FRONT_LUA_COMPILE_H
#define LUAGPU_FRONT_LUA_COMPILE_H

#include "front/lua/builtins.h"
#include "ir/build.h"

/* In a small launch no array is empty, and no length, offset or thread position passes this.
 * Indices are then computed in 32 bits, with room to add a few together. */
enum { SMALL_LIMIT = 1 << 29 };

typedef enum {
    ROUTE_KERNEL,   /* the function itself */
    ROUTE_ARGUMENT, /* number `position`, from 1 */
    ROUTE_UPVALUE,  /* of `parent`: number `position`, from 1 */
    ROUTE_FIELD,    /* parent[key] */
    ROUTE_ITEM,     /* parent[position] */
    ROUTE_LENGTH,   /* #parent */
} InputRoute;

typedef enum {
    INPUT_NIL,
    INPUT_FALSE,
    INPUT_TRUE,
    INPUT_INTEGER,
    INPUT_FLOAT,
    INPUT_STRING,
    INPUT_ARRAY,
    INPUT_ELEMENT, /* see is_of_elements */
    INPUT_TABLE,
    INPUT_FUNCTION,
    INPUT_C_FUNCTION,
    INPUT_OTHER,
} InputKind;

/* All that a program assumes of an input, apart from a string's text. */
typedef struct {
    InputKind kind;
    Dtype dtype;
    int rank;
    bool is_dense;    /* an array whose last stride is 1, and that starts at its lowest element */
    const void *code; /* a function's: the same for any closure that has the same code */
} InputType;

/* An array's scalars, from its input's `slot` on. They count elements. */
enum { SLOT_START, SLOT_AXES, SLOTS_PER_AXIS = 2 /* its length, then its stride */ };

typedef struct LuaInput {
    uint32_t id; /* its position in program->inputs, which is after its parent's */
    InputRoute route;
    const struct LuaInput *parent;
    int64_t position;
    const char *key;
    const char *name; /* as the source might spell it: "params.scale" */

    /* Filled by the host. */
    InputType type;
    const char *text; /* a string, a Lua function's dump, or the type's name for INPUT_OTHER */
    size_t text_length;
    const void *closure;    /* tells a Lua function from all others, during the compilation */
    const Builtin *builtin; /* what a C function is, or NULL */
    IrScalar number;        /* an int64_t or a double */
    int64_t lengths[IR_MAX_RANK];

    uint32_t slot, binding; /* where a launch puts a number or an array */
} LuaInput;

/* The `text` that it gives need last only until its next call. */
typedef bool InputFetcher(void *host, LuaInput *input, Error *error);

typedef struct {
    const char *name;
    int argument_count;
    int shape_rank; /* of the launch's shape, or 0 when that is to be worked out */
    bool checked, sanitized, fast_math;
    bool single; /* float = "f32" */
    /* It returns a value and is only ever inlined. An array argument stands for one element. */
    bool is_of_elements;

    /* What the program may take for granted of its launches. */
    bool is_small;   /* see SMALL_LIMIT */
    bool is_covered; /* no position from gpu.index() passes the end of an axis that it subscripts */
} LuaOptions;

/* An axis of an array that is subscripted by one of the results of gpu.index(), as it came. */
typedef struct {
    const LuaInput *array;
    int axis, position;
    bool is_complete;  /* the same expression has all the results among its subscripts */
    bool is_unchecked; /* it relies on is_covered */
    /* It also takes for granted that the axis before steps over just the shape's length of this
     * one, so that the axes that share z need not be told apart. */
    bool is_joined;
} IndexUse;

/* A scalar whose bits, as an int64_t, must lie in a range. */
typedef struct {
    uint32_t slot;
    int64_t low, high;
} SlotCondition;

typedef struct {
    IrModule module; /* holds the one kernel */
    LuaOptions options;
    LIST(LuaInput *) inputs;
    LIST(SlotCondition) conditions;
    LIST(uint32_t) narrow_slots; /* integers that the kernel takes as 32 bits */
    LIST(IndexUse) uses;
    int index_rank;    /* how many results gpu.index() gives, or 0 */
    bool guessed_rank; /* the source did not say: another shape_rank needs another program */
    SourcePlace index_place;
    uint32_t shape_slot; /* above rank 3, the scalars that hold the launch's shape start here */

    /* For a function of elements. */
    Dtype result_dtype; /* BOOL, I64, F32 or F64 */
    bool is_pure;       /* it cannot fault or print, and touches no array from outside */
    const Lowering *settled;
} LuaProgram;

/* Runs inside arena_try. The program is in `arena`, and its kernel is optimized. */
LuaProgram *lua_program_compile(Arena *arena, const LuaOptions *options, InputFetcher *fetch,
                                void *host);

/* Adds a function of elements to a kernel that is yet to be optimized, and gives its result.
 * `elements` are its array arguments, as ir_load gives them. Its scalars and bindings are numbered
 * from `first_slot` and `first_binding`. The program must outlive the kernel. */
IrInstr *lua_program_inline(IrBuilder *b, const LuaProgram *program, IrInstr *const *elements,
                            uint32_t first_slot, uint32_t first_binding);

#endif
