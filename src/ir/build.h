/* build.h: making instructions. Pure operations are folded as they are made, so the value that
 * comes back may be a constant or an earlier value. */
#ifndef LUAGPU_IR_BUILD_H
#define LUAGPU_IR_BUILD_H

#include "ir/ir.h"

/* Where new instructions go, and the source that they are blamed on. Set the fields freely. */
typedef struct {
    IrKernel *kernel;
    IrList *list;
    IrInstr *before; /* NULL for the end of the list */
    SourcePlace place;
} IrBuilder;

IrBuilder ir_builder_at_end(IrKernel *kernel, IrList *list);
/* Takes the place of `instr` too. */
IrBuilder ir_builder_before(IrKernel *kernel, IrInstr *instr);

/* Adds an instruction as it is given, with no folding. */
IrInstr *ir_emit(IrBuilder *b, IrOp op, IrType type, uint32_t arg_count, IrInstr *const *args);

/* Leaves. Equal ones are the same instruction. */
IrInstr *ir_const(IrBuilder *b, IrType type, IrScalar value);
/* `value` as a BOOL, an integer or a float. As a POINTER it must be 0, and gives null. */
IrInstr *ir_int(IrBuilder *b, IrType type, int64_t value);

static inline IrInstr *ir_i32(IrBuilder *builder, int64_t value) {
    return ir_int(builder, IR_I32, value);
}

IrInstr *ir_float(IrBuilder *b, IrType type, double value);
IrInstr *ir_parameter(IrBuilder *b, IrType type, uint32_t slot);
/* THREAD_ID, BLOCK_ID, BLOCK_DIM or GRID_DIM along an axis, or RANK (how many axes the launch
 * names, with axis 0): an I32 that is not negative. */
IrInstr *ir_position(IrBuilder *b, IrOp op, uint32_t axis);
/* A pointer to the start of an object. */
IrInstr *ir_address(IrBuilder *b, IrObject *object);
/* An I64: where a global object starts in the device's memory. */
IrInstr *ir_base(IrBuilder *b, IrObject *object);

/* Any row of the tables in ops.h, or one of:
 *   NOT           BOOL to BOOL
 *   SELECT        a BOOL and two values of one type, both already computed
 *   DISTANCE      two pointers to the I64 bytes from the second to the first; it also compares them
 *   POINTER_BITS  a pointer to an I64, and BITS_POINTER back
 * Division does not fault by itself: ir_optimize adds that check. */
IrInstr *ir_op1(IrBuilder *b, IrOp op, IrInstr *x);
IrInstr *ir_op2(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y);
IrInstr *ir_op3(IrBuilder *b, IrOp op, IrInstr *x, IrInstr *y, IrInstr *z);

/* The type of what a pure operation gives. */
IrType ir_result_type(IrOp op, IrInstr *const *args);

/* Converts as C does, but floats saturate and NaN gives 0. A narrow integer is held extended, both
 * in `value` and in the result. */
IrInstr *ir_convert(IrBuilder *b, IrInstr *value, Dtype from, Dtype to);

/* pointer + count * stride bytes, for an I64 count. Give a subscript and its element's size
 * apart: that is what lets ir_optimize keep 32-bit indices. */
IrInstr *ir_advance(IrBuilder *b, IrInstr *pointer, IrInstr *count, uint64_t stride);

/* A local may simply be a private object: ir_optimize turns those that it can into variables. */
IrInstr *ir_load(IrBuilder *b, Dtype dtype, IrInstr *pointer, bool is_volatile);
void ir_store(IrBuilder *b, Dtype dtype, IrInstr *pointer, IrInstr *value, bool is_volatile);
/* On 32- and 64-bit elements; gives the old value. Only CAS, on integers, has a `second`. */
IrInstr *ir_atomic(IrBuilder *b, IrAtomic atomic, Dtype dtype, IrInstr *pointer, IrInstr *first,
                   IrInstr *second);

IrInstr *ir_get(IrBuilder *b, IrVariable *variable);
void ir_set(IrBuilder *b, IrVariable *variable, IrInstr *value);

/* Waits for the block's live threads, and orders their accesses to shared and global memory. */
void ir_barrier(IrBuilder *b);
/* A barrier that also gives, as an I32, how many of those threads had `condition` true. */
IrInstr *ir_vote(IrBuilder *b, IrInstr *condition);
void ir_fence(IrBuilder *b);
/* An I64 that grows with time, at the device's own rate. */
IrInstr *ir_clock(IrBuilder *b);

/* A fault unless `holds`. */
void ir_check(IrBuilder *b, IrInstr *holds, IrCheck check);
/* See IrPrint. */
void ir_print(IrBuilder *b, const char *format, uint32_t count, IrInstr *const *values);

/* Each ir_begin adds a construct and moves the builder into its body; ir_end moves it to just
 * after the construct. */
IrInstr *ir_begin_block(IrBuilder *b);
IrInstr *ir_begin_loop(IrBuilder *b);
IrInstr *ir_begin_if(IrBuilder *b, IrInstr *condition);
void ir_begin_otherwise(IrBuilder *b, IrInstr *branch);
void ir_end(IrBuilder *b, IrInstr *construct);

/* Code may follow a jump. It is dropped unless a label makes it reachable. */
void ir_break(IrBuilder *b, IrInstr *block_or_loop);
void ir_return(IrBuilder *b);

/* A label must be placed in the list of each GOTO that names it, or in one around that, and not
 * in the middle of a cycle of GOTOs that it lies outside; otherwise ir_optimize fails, pointing at
 * the GOTO. A value may be used after a label if every path to the use has made it. */
IrInstr *ir_label_create(IrBuilder *b);
void ir_label_place(IrBuilder *b, IrInstr *label);
void ir_goto(IrBuilder *b, IrInstr *label);

#endif
