/* lowering.h: what the files of lower/ share. */
#ifndef LUAGPU_FRONT_C_LOWER_LOWERING_H
#define LUAGPU_FRONT_C_LOWER_LOWERING_H

#include "front/c/lower/lower.h"
#include "ir/build.h"

/* One instruction for each lane. An aggregate has one: the address of memory that holds it. A
 * Value is never changed once it is returned. */
typedef IrInstr **Value;

/* Something in memory. */
typedef struct {
    IrInstr *pointer;
    const Type *type;
    const uint8_t *lanes; /* those of the vector at `pointer` that it is made of, or NULL */
    BitField bits;        /* of the integer at `pointer`, if it is a bit-field */
} Location;

/* Takes a value out of the branches of a construct. */
typedef struct {
    const Type *type;
    IrVariable **lanes;
    IrInstr *memory; /* for an aggregate */
} Carrier;

/* A function that is being inlined. */
typedef struct {
    const Function *function;
    IrInstr *exit; /* what `return` leaves; NULL in a kernel */
    Carrier result;
} Frame;

/* The left side of a compound assignment. */
typedef struct {
    const Expr *target;
    Location location; /* found when the old value is wanted, which is after the right side */
    Value old_value;
} Update;

typedef struct Evaluation Evaluation;

typedef struct {
    Output *output;
    Evaluation *evaluation; /* NULL unless the code is being run at compile time */
    Arena *arena;           /* the scratch one */
    IrBuilder builder;
    const Function *entry; /* the kernel itself, which in OpenCL may call others */
    Frame *frame;
    Update *update;
    const Expr *discarded; /* the expression statement at hand */
    IrObject *dynamic_shared;
    bool in_builtin; /* whose instructions are blamed on the call */
    unsigned depth;
    size_t steps;
} Lowering;

/* lower.c */
/* Brackets each step of the walk, to keep it within the limits. */
void lower_enter(Lowering *lowering, SourcePlace place);
void lower_leave(Lowering *lowering);
/* The builder, set to blame `place`. */
IrBuilder *lower_at(Lowering *lowering, SourcePlace place);
Value value_create(Lowering *lowering, unsigned lanes);
Value value_of(Lowering *lowering, IrInstr *instr);

/* variables.c */
IrInstr *lower_temporary(Lowering *lowering, const Type *type);
/* Begins the life of a local or parameter. With no `value` it is given memory to be filled. */
void lower_define(Lowering *lowering, Variable *variable, Value value);
IrInstr *lower_variable_address(Lowering *lowering, Variable *variable);
/* A global or shared object whose memory the launch provides. */
IrObject *lower_bound_object(Lowering *lowering, IrSpace space, const char *name, SourcePlace place,
                             const Type *element);

/* memory.c */
IrInstr *lower_offset(Lowering *lowering, IrInstr *pointer, uint64_t bytes);
Value lower_load(Lowering *lowering, Location location);
void lower_store(Lowering *lowering, Location location, Value value);
void lower_initialize(Lowering *lowering, IrInstr *pointer, const Expr *expr);
/* An aggregate is carried at `memory`, or with NULL in a temporary. */
Carrier carrier_create(Lowering *lowering, const Type *type, IrInstr *memory);
void carrier_fill(Lowering *lowering, const Carrier *carrier, const Expr *expr);
void carrier_set(Lowering *lowering, const Carrier *carrier, Value value);
Value carrier_get(Lowering *lowering, const Carrier *carrier);

/* expressions.c */
/* That of a void expression must not be read. */
Value lower_value(Lowering *lowering, const Expr *expr);
IrInstr *lower_scalar(Lowering *lowering, const Expr *expr);
/* An aggregate is made at `destination`, unless that is NULL. */
Value lower_conditional(Lowering *lowering, const Expr *expr, IrInstr *destination);
Value *lower_operands(Lowering *lowering, const Expr *expr);

/* arithmetic.c */
/* An EXPR_OPERATION or EXPR_CONVERT. */
Value lower_arithmetic(Lowering *lowering, const Expr *expr);
Value lower_bit_cast(Lowering *lowering, const Expr *expr);

/* calls.c */
/* An aggregate result is made at `destination`, unless that is NULL. */
Value lower_call(Lowering *lowering, const Expr *call, IrInstr *destination);
Value lower_indirect_call(Lowering *lowering, const Expr *call);
/* Runs an EXPR_CONSTRUCT on the object at `pointer`. */
void lower_construction(Lowering *lowering, IrInstr *pointer, const Expr *call);
/* A function's statements, once its parameters are defined. Gives its result. */
Value lower_body(Lowering *lowering, Function *function, IrInstr *destination);

/* evaluate.c: what lowering does in place of making instructions, when it has an `evaluation`. */
_Noreturn void evaluation_stop(Lowering *lowering);
IrInstr *evaluate_load(Lowering *lowering, Dtype dtype, const IrInstr *pointer);
void evaluate_store(Lowering *lowering, Dtype dtype, const IrInstr *pointer, IrInstr *value);
IrInstr *evaluate_address(Lowering *lowering, const Variable *variable);
Value evaluate_call(Lowering *lowering, const Function *function, const Value *arguments);

void evaluate_statement(Lowering *lowering, Statement *statement);

/* statements.c */
void lower_statement(Lowering *lowering, Statement *statement);

#endif
