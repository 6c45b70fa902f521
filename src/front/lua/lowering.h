/* lowering.h: what the parts of the Lua front end share.
 *
 * The bytecode is followed in order, with a Value in each register, and IR is made on the way.
 * Calls are inlined. Where paths meet, their values' types are joined. At the head of a loop the
 * paths that come back are not known yet, so the head assumes that nothing changes; when that
 * proves wrong it is noted, and the whole kernel is lowered again. These rounds end, as types only
 * widen. */
#ifndef LUAGPU_FRONT_LUA_LOWERING_H
#define LUAGPU_FRONT_LUA_LOWERING_H

#include "base/table.h"
#include "front/lua/bytecode.h"
#include "front/lua/compile.h"
#include "front/operator.h"

/* Of two kinds of number that meet, the later one is the result. */
typedef enum {
    VALUE_NIL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_FLOAT, /* a plain Lua float */
    VALUE_F32,
    VALUE_F64, /* from an f64 array or gpu.f64, so it stays double when it meets an f32 */
    VALUE_ARRAY,
    VALUE_SHAPE, /* a.shape */
    VALUE_STRING,
    VALUE_TABLE,
    VALUE_FUNCTION,
    VALUE_OTHER,
    VALUE_MIXED, /* paths disagree, which is refused if the value is ever read */
} ValueKind;

typedef struct IndexUseLink {
    size_t use; /* in program->uses */
    const struct IndexUseLink *previous;
} IndexUseLink;

/* An array, or a part of one that subscripts have picked. */
typedef struct {
    const char *name;
    Dtype dtype;
    int rank, first_axis; /* first_axis: how many were dropped by subscripts */
    IrInstr *pointer;
    IrInstr *offset, *strides[IR_MAX_RANK]; /* in elements, of the type that indices have */
    IrInstr *lengths[IR_MAX_RANK];          /* I64 */
    bool fills_object;                      /* so the IR's own check of an access is enough */
    const LuaInput *input;                  /* or NULL */
    const IndexUseLink *uses;               /* among the subscripts so far */
} View;

typedef struct {
    const char *array_name;
    int axis;                /* from 1 */
    IrInstr *index, *length; /* the index counts from 0 */
} Subscript;

/* Never changed once a register holds it. */
typedef struct Value {
    ValueKind kind;
    uint32_t line; /* where it was made */
    /* A boolean or a number. The INTEGER from math.floor keeps its float until it must not. */
    IrInstr *scalar;
    const View *view;             /* ARRAY, SHAPE */
    const char *text;             /* STRING */
    const struct Value *sides[2]; /* MIXED: two that disagree */
    const LuaInput *input;        /* where it came from, or NULL */

    IrInstr *present; /* a BOOL when it may be nil instead; otherwise NULL */
    IrInstr *fits;    /* a BOOL when it may be a float from math.floor, saturated; or NULL */
    const Subscript *picked_by; /* a row is nil when this subscript is out of bounds */
    const struct Value *tested; /* what it was, before a test showed whether it is nil */
    int position;               /* which result of gpu.index() it is, from 1; or 0 */
    bool counter_lags;          /* for the limit of a `for`: see counting.c */
    bool is_product;            /* it may be fused into a sum */
} Value;

typedef struct {
    const Value **items; /* an unused register is NULL */
    int count;
} Values;

enum { ALL_RESULTS = -1 };

struct Call {
    const Builtin *builtin;
    Values arguments, results;
    int wanted;   /* how many results the caller uses, or ALL_RESULTS */
    bool is_open; /* it would take more or fewer too, as the last argument of a call does */
    const char *result_name; /* the local that takes the first, or NULL */
};

/* What is known of one of the launch's scalars. */
typedef struct {
    const char *name;
    IrType type;
    IrScalar sample; /* its value in the launch that the compilation is for */
    bool is_fixed;   /* it sizes an array, so it is compiled in */
} Slot;

/* The private array that stands for a table of numbers. */
typedef struct {
    const Value *array;
    ValueKind kind;
} ListCopy;

typedef struct Activation Activation;

/* What lasts for one round. */
typedef struct {
    Arena *arena;
    Table inputs, slots, lists; /* a Value, an IrInstr and a ListCopy each, made on first use */
    Table counters; /* by the id of a `for` loop's counter: where to ask for it to be unrolled */
    IrInstr *entry; /* what goes before this is in scope everywhere */
    IrInstr *positions[IR_MAX_RANK];
    IrInstr *along_z;        /* from 0: the position that all but the last two axes share */
    LIST(IrInstr *) indices; /* the integers that are worth keeping in 32 bits */
    Activation *activation;
    bool is_reachable;
    bool is_unsettled; /* something that it assumed has proved wrong */
    bool is_refusing;  /* the failure under way is a refusal */
    const Error *refusal;
} Round;

struct Lowering {
    Arena *arena; /* the program's */
    LuaProgram *program;
    InputFetcher *fetch;
    void *host;
    Map inputs, prototypes, sites;
    LIST(Slot) slots;
    uint32_t binding_count;
    bool uses_block;

    /* For lua_program_inline; otherwise zero. */
    IrInstr *const *elements; /* those that are still to be read */
    uint32_t first_slot, first_binding;

    IrBuilder b;
    Round round;
};

/* compile.c */

/* Lowers the function once, at the end of a list. Gives what a function of elements returns. */
IrInstr *round_lower(Lowering *lowering, Arena *arena, IrBuilder b);

/* element.c */

const Value *element_read(Lowering *lowering, Dtype dtype);
void element_check_result(Lowering *lowering, Values results);
IrInstr *element_give(Lowering *lowering, const Value *result);
bool element_is_pure(const IrKernel *kernel);

/* values.c */

/* Ends the path being lowered. The message stands if this round turns out to be the last. */
_Noreturn void lua_refuse(Lowering *lowering, const char *format, ...) PRINTF_LIKE(2, 3);

Value *value_new(Lowering *lowering, ValueKind kind, IrInstr *scalar);
Value *value_copy(Lowering *lowering, const Value *value);
const Value *value_nil(Lowering *lowering);
const Value *value_boolean(Lowering *lowering, bool truth);
const Value *value_integer(Lowering *lowering, int64_t number);
const Value *value_float(Lowering *lowering, double number);
const Value *value_string(Lowering *lowering, const char *text);
Values values_new(Lowering *lowering, int count);

static inline bool kind_is_number(ValueKind kind) {
    return kind >= VALUE_INTEGER && kind <= VALUE_F64;
}

static inline ValueKind kind_of_both(ValueKind first, ValueKind second) {
    return first > second ? first : second;
}

/* The type of a boolean or a number. */
IrType kind_type(const Lowering *lowering, ValueKind kind);
Dtype number_dtype(IrType type);

/* Words such as "a boolean" or "nil (the global 'scale')". */
const char *value_words(Lowering *lowering, const Value *value);

/* `name` is its variable's, or NULL. */
_Noreturn void value_refuse_mixed(Lowering *lowering, const Value *value, const char *name);

/* Makes it a fault for the value to have been saturated. */
void value_require_fit(Lowering *lowering, const Value *value);
/* The same, and for it to be nil. */
void value_require(Lowering *lowering, const Value *value);
/* Refuses all but a number. `purpose` completes "attempt to ... a string". */
void value_require_number(Lowering *lowering, const Value *value, const char *purpose);
void value_check_subscript(Lowering *lowering, IrInstr *holds, const Subscript *subscript);

/* A number as one of a kind, with no checks. */
IrInstr *value_convert(Lowering *lowering, const Value *value, ValueKind kind);
/* These require a number. A float that has no integer's value is a fault. */
IrInstr *value_as_float(Lowering *lowering, const Value *value, ValueKind kind,
                        const char *purpose);
IrInstr *value_as_integer(Lowering *lowering, const Value *value, const char *purpose);
/* Whether a float has an integer's value. */
IrInstr *float_is_integer(Lowering *lowering, IrInstr *number);
/* Whether the value is neither nil nor false. */
IrInstr *value_truth(Lowering *lowering, const Value *value);

/* inputs.c */

/* `wanted` has its route and name filled. */
const Value *input_read(Lowering *lowering, LuaInput wanted);
const Value *input_index(Lowering *lowering, const Value *table, const Value *key);
const Value *input_length(Lowering *lowering, const Value *table);
const Prototype *input_prototype(Lowering *lowering, const LuaInput *function);

uint32_t slot_add(Lowering *lowering, Slot slot);
/* The value of an integer that follows from constants and inputs. Those inputs become fixed. */
int64_t slot_fix(Lowering *lowering, const Value *value, const char *what);

/* arithmetic.c */

typedef enum { ORDER_EQUAL, ORDER_LESS, ORDER_LESS_OR_EQUAL } Order;

/* For Lua's binary operators. */
const Value *value_arithmetic(Lowering *lowering, Operator op, const Value *x, const Value *y);
const Value *value_negate(Lowering *lowering, const Value *x);
IrInstr *value_compare(Lowering *lowering, Order order, const Value *x, const Value *y);
/* Both operands have one type. */
IrInstr *number_operate(IrBuilder *b, Operator op, IrInstr *x, IrInstr *y);
/* number * 2^exponent, for an I64 exponent. */
IrInstr *float_scale(IrBuilder *b, IrInstr *number, IrInstr *exponent);

/* arrays.c */

/* The type of offsets and strides. */
IrType view_index_type(const Lowering *lowering);
const Value *view_value(Lowering *lowering, const View *view);
/* A new shared or private array. */
const Value *view_create(Lowering *lowering, IrSpace space, const char *name, Dtype dtype, int rank,
                         const int64_t *lengths);

const Value *value_from_element(Lowering *lowering, Dtype dtype, IrInstr *element);
const Value *value_index(Lowering *lowering, const Value *indexed, const Value *key);
void value_assign(Lowering *lowering, const Value *indexed, const Value *key, const Value *value);
const Value *value_length(Lowering *lowering, const Value *value);
const Value *view_atomic(Lowering *lowering, IrAtomic atomic, Values arguments);

/* merge.c */

typedef struct {
    IrInstr *jump;
    Values values;
} Edge;

/* A place that paths jump forward to. Zeroed, it has none. */
typedef struct {
    IrInstr *label;
    LIST(Edge) edges;
} Meeting;

void meeting_jump(Lowering *lowering, Meeting *meeting, Values values);
/* Places it, after all its jumps, and gives the values there. All edges must have as many. */
Values meeting_place(Lowering *lowering, Meeting *meeting);

typedef struct LoopHead LoopHead;

/* `memory` lasts through all rounds, and starts as NULL. The registers get their values at the
 * head.
 */
LoopHead *loop_enter(Lowering *lowering, void **memory, Values registers);
void loop_repeat(Lowering *lowering, LoopHead *head, Values registers);

/* function.c */

/* Inlines a Lua function, or lowers a builtin. If it never returns, the path ends. */
void value_call(Lowering *lowering, const Value *function, Call *call);

/* counting.c: numeric `for`, whose counter, limit and step are control[0] to control[2] */

enum { MAX_UNROLLED_TURNS = 64 };

const Value *counting_variable(Lowering *lowering, const Value **control);
/* Whether a loop that has been prepared is known to take at most MAX_UNROLLED_TURNS. */
bool counting_is_short(const Value **control);

/* A loop whose counter picks from a table or from `...` is unrolled, if it is short. What it picks
 * is then known, and may be of any type. */
void counting_ask_to_unroll(Lowering *lowering, const IrInstr *key);

/* Each gives the condition under which the loop is left. */
IrInstr *counting_prepare(Lowering *lowering, const Value **control);
IrInstr *counting_test(Lowering *lowering, const Value **control);
IrInstr *counting_step(Lowering *lowering, const Value **control);

/* calls.c: for builtins */

/* Words for `purpose`, in value_require_number and the like. */
const char *call_purpose(Lowering *lowering, const Call *call);
/* Requires numbers, and gives the kind that they share, which is at least `least`. */
ValueKind call_kind(Lowering *lowering, const Call *call, ValueKind least);
IrInstr *call_argument(Lowering *lowering, const Call *call, int position, ValueKind kind);

void call_give(Lowering *lowering, Call *call, const Value *result);
void call_give_scalar(Lowering *lowering, Call *call, ValueKind kind, IrInstr *scalar);
/* For math.pow and gpu.pow. */
void call_lower_power(Lowering *lowering, Call *call);

#endif
