/* ir.h: the typed, structured form that every kernel takes between a front end and a device.
 *
 * A kernel is a list of instructions, and an instruction is also the value that it gives. BLOCK,
 * LOOP and IF hold lists of their own. A LOOP repeats until something leaves it, and BREAK goes to
 * just after the BLOCK or LOOP that it names, from any depth.
 *
 * A value is in scope for the rest of its own list, nested lists included. To leave a list or to
 * go round a loop it travels in a variable, with SET and GET. A variable starts as zero.
 *
 * Front ends may also use pointers, labels and GOTO. ir_optimize (passes.h) removes all three, so
 * a back end sees only accesses to known objects. */
#ifndef LUAGPU_IR_IR_H
#define LUAGPU_IR_IR_H

#include "base/map.h"
#include "base/source.h"
#include "base/text.h"
#include "ir/interface.h"
#include "ir/ops.h"

/* The limits of one kernel. */
enum {
    IR_MAX_NESTING = 1024,          /* of lists within lists; passes recurse this deep */
    IR_MAX_INSTRUCTIONS = 1000000,  /* made in all, after inlining */
    IR_MAX_PRIVATE_BYTES = 1 << 16, /* of arrays in one thread */
    IR_MAX_BLOCK_THREADS = 1024,
    IR_WARP_SIZE = 32,
};

typedef struct IrInstr IrInstr;

typedef enum {
    IR_SPACE_GLOBAL,  /* memory that the launch binds: an array argument or a module's variable */
    IR_SPACE_SHARED,  /* one for each block */
    IR_SPACE_PRIVATE, /* one for each thread */
} IrSpace;

/* A stretch of memory that an access must stay inside. Global objects may overlap each other. */
typedef struct {
    uint32_t id;      /* its position in kernel->objects */
    const char *name; /* the user's name for it, for messages; any text */
    SourcePlace place;
    IrSpace space;
    int binding;            /* the launch's binding that gives its size and memory, or -1 */
    uint64_t size;          /* in bytes, when binding is -1 */
    uint64_t element_size;  /* bytes in one element as declared, for indices in messages */
    const IrGlobal *global; /* the module's variable that it stands for, if any */
    bool read_only;         /* writing is a mistake in the source */

    /* Found by ir_optimize. */
    bool is_read, is_written, has_atomics;
    bool is_watched;    /* it has atomic or volatile accesses */
    unsigned alignment; /* the size of its widest access; 0 when it has none */
} IrObject;

typedef struct {
    uint32_t id; /* below kernel->variable_count */
    IrType type;
    const char *name; /* a hint for printers, or NULL */
    bool is_merge;    /* made by ir_tidy, so a SET comes before its GET on every path */
} IrVariable;

/* As a front end builds it, an access has a pointer as args[0], and `object` is NULL.
 *
 * After ir_optimize, args[0] is an I32 or I64 index, and the access touches the element of type
 * `dtype` at index * scale + displacement in `object`, all counted in elements and without
 * overflow. `dtype` is then never BOOL or POINTER. The remaining args are the operands of a STORE
 * or ATOMIC. */
typedef struct {
    Dtype dtype;
    IrAtomic atomic;
    bool is_volatile;
    bool is_unsigned; /* an I32 index is zero-extended, not sign-extended */
    bool in_bounds;   /* proved, so it needs no check */
    IrObject *object;
    uint32_t scale, displacement; /* displacement < scale */
} IrAccess;

typedef enum {
    IR_FAULT_BOUNDS,  /* detail: the access's index operand, extended to 64 bits */
    IR_FAULT_POINTER, /* an access through a null pointer, or one that points at no object */
    IR_FAULT_ALIGNMENT,
    IR_FAULT_DIVISION,
    IR_FAULT_ASSERT,
    IR_FAULT_BARRIER,   /* only some of a block's live threads reached it */
    IR_FAULT_MASK,      /* a warp's call expects threads that took a branch's other arm */
    IR_FAULT_STALL,     /* a thread spins for another that cannot run meanwhile */
    IR_FAULT_SUBSCRIPT, /* a CHECK whose other args are the index, from 0, and the length */
    IR_FAULT_LUA,       /* an error that Lua would raise */
} IrFaultKind;

typedef struct {
    IrFaultKind kind;
    const char *text;       /* the failed assertion, subscripted array or Lua error; or NULL */
    const IrObject *object; /* the one concerned, or NULL */
    const IrInstr *access;  /* IR_FAULT_BOUNDS: the access that it guards */
    int axis;               /* IR_FAULT_SUBSCRIPT: from 1, or 0 for an array's only one */
} IrCheck;

/* The format is C's printf's, with no vectors and no `*`. Each conversion takes one of the args,
 * whose type decides its width: length modifiers other than h and hh are left out. The operand of
 * %s or %p is an I64 from POINTER_BITS.
 *
 * In a Lua kernel %V shows a value as Lua's print does, and %I shows it as an integer. %? takes a
 * BOOL, and if that is false the next conversion shows nil. */
typedef struct {
    const char *format;
} IrPrint;

/* In POINTER_BITS, an object's id plus one stands above this many bits of offset, and the offset
 * is added, so that it may be negative. The null pointer is 0. */
enum { IR_OFFSET_BITS = 44 };

typedef struct IrList {
    IrInstr *first, *last;
    IrInstr *owner; /* NULL for the kernel's body */
} IrList;

struct IrInstr {
    IrOp op;
    IrType type;
    uint32_t id; /* below kernel->instr_count, for passes' side tables */
    uint32_t arg_count;
    IrInstr **args;
    IrList *list; /* NULL for a leaf, and once removed */
    IrInstr *previous, *next;
    IrInstr *replacement; /* see ir_replace */
    SourcePlace place;
    const char *name; /* a hint for printers, or NULL */
    union {
        IrScalar constant;    /* CONST */
        uint32_t slot;        /* PARAMETER: its place among the launch's scalars */
        uint32_t axis;        /* THREAD_ID, BLOCK_ID, BLOCK_DIM, GRID_DIM */
        uint32_t lanes;       /* LANE, a thread's place in a CPU batch: how many there are */
        IrObject *object;     /* ADDRESS, BASE */
        uint64_t stride;      /* ADVANCE */
        IrVariable *variable; /* GET, SET */
        IrAccess access;      /* LOAD, STORE, ATOMIC */
        IrCheck check;
        IrPrint print;
        bool is_loose;   /* BARRIER: it is no fault for only some threads to reach it */
        IrInstr *target; /* BREAK, GOTO */
        struct {
            IrList body, otherwise; /* only IF uses `otherwise` */
        };
    };
};

/* An interval of integers, read as signed. */
typedef struct {
    int64_t low, high;
} IrRange;

typedef struct IrKernel {
    Arena *arena;
    const char *name;
    SourcePlace place;
    IrSignature signature;
    bool checked; /* faults are reported; set it before ir_optimize */
    bool fast_math;
    bool sanitized; /* the CPU looks for races too */
    bool is_lua;    /* so messages count from 1 */
    bool crosses;   /* threads that are neighbours along y, not x, touch neighbours in some array */
    /* A back end may lower these in its clone, so that more is proved. */
    uint32_t max_grid[3], max_block[3];
    bool converges_warps; /* set by a back end that needs warps' operations on the spine */
    /* What the front end sees to at each launch. */
    uint32_t max_extent;          /* of grid * block along any axis, or 0 */
    const IrRange *scalar_ranges; /* by slot, or NULL */

    IrList body;
    LIST(IrObject *) objects;
    uint32_t instr_count, variable_count;
    Map leaves;

    /* Found by ir_optimize, from the kernel as it was written. */
    bool uses_block;   /* it has shared memory, barriers or warps, so the block's shape matters */
    bool uses_axis[3]; /* it reads a thread's or block's position along x, y, z */
    bool prints;
    uint64_t shared_bytes; /* of fixed size */
} IrKernel;

/* Visits a list. The body may remove or move `instr`, but not the one after it. */
#define IR_EACH(instr, list)                                                                \
    for (IrInstr *instr = (list)->first, *instr##_next = instr ? instr->next : NULL; instr; \
         ir_read_ahead(instr), instr = instr##_next, instr##_next = instr ? instr->next : NULL)

/* Instructions lie mostly in order, and a long kernel's do not fit in the cache. */
static inline void ir_read_ahead(const IrInstr *instr) {
    __builtin_prefetch((const char *)instr + 2048);
    __builtin_prefetch((const char *)instr + 2048 + 64);
}

/* Visits a list and all that is nested in it, in order. `instr` must stay where it is. */
#define IR_WALK(instr, list) \
    for (IrInstr *instr = (list)->first; instr; instr = ir_walk_next(instr, list))

IrKernel *ir_kernel_create(Arena *arena, const char *name, SourcePlace place);

/* A copy in `arena` that a back end may change, with the same ids for objects. It shares names,
 * sources and the signature with the original, which must outlive it. */
IrKernel *ir_kernel_clone(Arena *arena, const IrKernel *kernel);

/* The caller fills in the rest. `binding` starts as -1. */
IrObject *ir_object_create(IrKernel *kernel, IrSpace space, const char *name, SourcePlace place);
IrVariable *ir_variable_create(IrKernel *kernel, IrType type, const char *name);

/* In no list yet, and with its args still to be filled. */
IrInstr *ir_instr_create(IrKernel *kernel, IrOp op, IrType type, uint32_t arg_count);
/* The kernel's one leaf whose constant, slot, axis or object has the bits of `payload`. */
IrInstr *ir_leaf(IrKernel *kernel, IrOp op, IrType type, IrScalar payload);

/* Puts `instr`, which is in no list, before `before`, or last when that is NULL. */
void ir_insert(IrList *list, IrInstr *before, IrInstr *instr);
void ir_remove(IrInstr *instr);
/* Moves `first`, and all after it up to but excluding `end`, to before `before` in `list`. */
void ir_move(IrInstr *first, IrInstr *end, IrList *list, IrInstr *before);

/* Puts a copy of the same stretch before `before`. It uses the same variables. `copies` is a table
 * by id that starts as all NULL, and may serve for many calls. */
void ir_copy(IrKernel *kernel, const IrInstr *first, const IrInstr *end, IrInstr *before,
             IrInstr **copies);

/* Removes `instr` and notes that `value` stands for it. Its users see the change once they are
 * given to ir_update_args, which a pass does as it goes, or ir_update_all does at its end. */
void ir_replace(IrInstr *instr, IrInstr *value);
IrInstr *ir_current(IrInstr *value);
void ir_update_args(IrInstr *instr);
void ir_update_all(IrKernel *kernel);

/* The instruction after `instr` in a walk that enters each construct, or NULL at the end of
 * `within`. Start from within->first. */
IrInstr *ir_walk_next(const IrInstr *instr, const IrList *within);

/* Whether `instr` lies, at any depth, inside `construct`. */
bool ir_is_inside(const IrInstr *instr, const IrInstr *construct);

/* The innermost LOOP around an instruction in a list, or NULL. */
IrInstr *ir_enclosing_loop(const IrInstr *instr);

/* How many constructs are around a list. */
unsigned ir_depth(const IrList *list);

/* The nearest SET of `variable` at or before `last` in its list, or NULL. */
IrInstr *ir_find_set(IrInstr *last, const IrVariable *variable);

/* How many indices, from 0 up, keep an optimized access inside an object of `size` bytes. */
static inline uint64_t ir_index_limit(const IrAccess *access, uint64_t size) {
    uint64_t count = size >> __builtin_ctzll(dtype_info[access->dtype].size);
    if (access->scale == 1)
        return count;
    return (count + access->scale - 1 - access->displacement) / access->scale;
}

static inline bool ir_is_barrier(const IrInstr *instr) {
    return instr->op == IR_BARRIER || instr->op == IR_VOTE;
}

static inline bool ir_is_const(const IrInstr *value) {
    return value->op == IR_CONST;
}

/* An integer constant's value, sign-extended. */
static inline int64_t ir_const_value(const IrInstr *value) {
    return value->type == IR_I64 ? value->constant.i64 : value->constant.i32;
}

static inline double float_constant(const IrInstr *number) {
    return number->type == IR_F32 ? number->constant.f32 : number->constant.f64;
}

/* Fails with ERROR_INTERNAL unless types, scopes and targets are all in order. */
void ir_verify(const IrKernel *kernel);

/* Adds the text form that kernel:source("ir") shows. */
void ir_dump(const IrKernel *kernel, Text *text);

#endif
