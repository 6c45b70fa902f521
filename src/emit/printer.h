/* printer.h: the state that the parts of the printer share. Each part asks for the parameters,
 * declarations and functions that it needs as it goes, and emit.c puts the pieces in order. */
#ifndef LUAGPU_EMIT_PRINTER_H
#define LUAGPU_EMIT_PRINTER_H

#include "emit/contain.h"
#include "emit/dialect.h"
#include "emit/emit.h"
#include "emit/plan.h"

typedef struct {
    EmitArgument argument;
    const char *name;
    IrType type;           /* VOID for a pointer */
    const char *points_to; /* a pointer's type, less the star */
} Parameter;

typedef struct {
    const char *name; /* of a pointer to `dtype` */
    Dtype dtype;
    bool holds_records;
} PrintedObject;

typedef struct {
    Arena *arena;
    IrKernel *kernel;
    const EmitTarget *target;
    const Dialect *dialect;
    unsigned variant;
    EmitResult result;

    Text functions; /* ahead of the kernel */
    Text prologue;  /* the kernel's declarations */
    Text body;
    int indent;
    bool is_flat; /* see InstrPlan */

    const InstrPlan *plans;
    bool *cannot_overflow;  /* by instruction */
    const char **values;    /* by instruction: the expression or label that stands for it */
    const char **variables; /* by id: its name, once declared */
    const char **scalar_names;
    PrintedObject *objects; /* by id */
    LIST(Parameter) parameters;
    Map known;       /* what has been declared, by a description of it */
    Map name_counts; /* how often each name has been given out */

    Containment containment;
    bool *catches;           /* by instruction: it is one of the containment's */
    const char *fault_label; /* where a fault goes from here */
    bool uses_double, uses_wide_atomics, uses_extended_atomics;
} Printer;

/* printer.c */

void print_line(Printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
/* A new identifier that resembles `hint`, which may be any text or NULL. */
const char *unique_name(Printer *p, const char *hint);
/* The place for the name of what `description` describes. It holds NULL at first. */
const char **known_name(Printer *p, const char *description);
/* True only the first time that it is asked about `description`. */
bool is_first_use(Printer *p, const char *description);
const char *type_name(Printer *p, IrType type);
const char *dtype_name(Printer *p, Dtype dtype);
/* The unsigned integer or the float that holds a value of `type`. */
Dtype value_dtype(IrType type);
/* Each adds the parameter if it is new, and returns its name. */
const char *value_parameter(Printer *p, EmitArgumentKind kind, uint32_t index, IrType type,
                            const char *hint);
const char *pointer_parameter(Printer *p, EmitArgumentKind kind, uint32_t index, IrSpace space,
                              Dtype dtype, const char *hint);
const char *variable_name(Printer *p, const IrVariable *variable);
/* Prints a declaration of `value`, and returns its name. */
const char *declare_value(Printer *p, IrType type, const char *hint, const char *value);

/* expression.c */

const char *value_text(Printer *p, const IrInstr *value);
/* `expression`, in parentheses unless it binds as tightly as a cast. */
const char *tight(Printer *p, const char *expression);
const char *as_signed(Printer *p, const char *expression, IrType type);
const char *integer_literal(Printer *p, uint64_t value, IrType type);
/* Fills in a spelling, as ops.h describes them, for operands of `type`. */
const char *spell(Printer *p, const char *spelling, IrType type, IrType result,
                  const char *const *operands);
/* Between a value of `type` and the unsigned integer with the same bits. */
const char *to_bits(Printer *p, IrType type, const char *value);
const char *from_bits(Printer *p, IrType type, const char *bits);
const char *operation_text(Printer *p, const IrInstr *instr);
/* THREAD_ID, BLOCK_ID, BLOCK_DIM or GRID_DIM, within the whole grid. */
const char *position_text(Printer *p, IrOp op, uint32_t axis);

/* memory.c */

void declare_objects(Printer *p);
/* Prints the access's check, if it needs one, and returns the expression that does it. */
const char *access_text(Printer *p, const IrInstr *instr);

/* atomic.c */

/* `pointer` points to the access's type. The operands are its values. */
const char *atomic_text(Printer *p, const IrAccess *access, const char *pointer, const char *first,
                        const char *second);

/* reporting.c */

/* Prints a fault at `site` when `condition` is true. `index` and `size` may be NULL. */
void print_fault_if(Printer *p, const char *condition, const IrInstr *site, const char *index,
                    const char *size);
/* Prints a way out of a loop that may be waiting for a thread that has faulted. */
void print_poll(Printer *p, const IrInstr *site);
/* Prints the statement that tells the host of the thread's fault, if it has one. */
void print_fault_record(Printer *p);
void print_output(Printer *p, const IrInstr *print);

/* statement.c */

void print_statements(Printer *p, const IrList *list);

#endif
