/* tree.h: the typed tree that parse/ makes and lower/ turns into IR.
 *
 * Every conversion is a node and every operator has become an IR operation, so lowering applies
 * none of C's typing rules. */
#ifndef LUAGPU_FRONT_C_TREE_H
#define LUAGPU_FRONT_C_TREE_H

#include "front/c/type.h"
#include "ir/ir.h"

typedef struct Expr Expr;
typedef struct Statement Statement;
typedef struct Function Function;

typedef enum {
    STORAGE_PRIVATE,
    STORAGE_SHARED,
    STORAGE_DYNAMIC_SHARED,
    STORAGE_MODULE,
} Storage;

typedef struct {
    const char *name; /* lasts as long as the module */
    SourcePlace place;
    const Type *type;
    Storage storage;
    bool needs_memory; /* it is changed, or its address is taken */
    bool is_extern;    /* declared, and not yet defined */
    bool is_public;    /* module:global may ask for it */
    bool is_read_only, is_string;
    Expr *constant;      /* the folded value of a scalar or vector that never changes, or NULL */
    const void *initial; /* STORAGE_MODULE: its bytes, or NULL for zeros */

    /* Lowering's. No function recurses, so each variable has one meaning at a time. */
    IrInstr **value; /* when it has no object */
    IrObject *object;
    const IrKernel *kernel; /* the one that a shared or module variable's object belongs to */
    IrGlobal *global;
} Variable;

typedef enum {
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_DEREFERENCE,
    EXPR_MEMBER,  /* at `offset` in its operand */
    EXPR_SWIZZLE, /* `lanes` of its operand */
    EXPR_ADDRESS, /* an operand that is not in memory is copied to a temporary */
    EXPR_ADVANCE, /* a pointer, and a 64-bit count of elements */
    EXPR_CONVERT, /* lane by lane; a scalar fills every lane */
    EXPR_BIT_CAST,
    EXPR_OPERATION,   /* `op`, lane by lane */
    EXPR_VECTOR,      /* the lanes of all its operands */
    EXPR_AGGREGATE,   /* each operand at its place in `offsets`, and zeros elsewhere */
    EXPR_CONDITIONAL, /* && and || too */
    EXPR_SEQUENCE,
    EXPR_ASSIGN,
    EXPR_UPDATE,      /* an assignment whose new value uses EXPR_OLD_VALUE */
    EXPR_POST_UPDATE, /* the same, giving the old value */
    EXPR_OLD_VALUE,
    EXPR_CALL,
    EXPR_CALL_PER_LANE, /* of a scalar function, on vectors and pointers to them */
    EXPR_POSITION,      /* `op` along `axis` */
    EXPR_ATOMIC,
    EXPR_BARRIER,
    EXPR_VOTE,
    EXPR_FENCE,
    EXPR_PRINT,  /* `text` is an IrPrint's format */
    EXPR_ASSERT, /* `text` is the condition's source */
} ExprKind;

struct Expr {
    ExprKind kind;
    bool is_constant; /* it is made of constants, so it may fold */
    const Type *type;
    SourcePlace place;
    uint32_t operand_count;
    uint32_t first; /* the operand that is evaluated first; the others follow in a circle */
    Expr **operands;
    union {
        IrScalar constant;
        Variable *variable;
        uint64_t offset;
        uint8_t lanes[MAX_LANES];
        struct {
            IrOp op;
            uint32_t axis;
            bool may_fuse; /* a product that was written with `*` */
        };
        struct {
            const uint64_t *offsets;
            bool has_gaps;
        };
        bool is_position; /* a VECTOR such as threadIdx */
        Function *function;
        IrAtomic atomic;
        const char *text; /* lasts as long as the module */
    };
};

typedef LIST(Expr *) ExprList;

typedef struct {
    const Token *mention; /* the first */
    bool is_placed;
    IrInstr *instr; /* lowering's */
} Label;

typedef struct {
    Expr *value;
    Label *label;
} Case;

typedef enum {
    STATEMENT_BLOCK,      /* `body` is the first of a chain */
    STATEMENT_EXPRESSION, /* `expr` */
    STATEMENT_DECLARE,    /* `variable`, and `expr` if it has an initialiser */
    STATEMENT_IF,         /* `expr`, `body`, perhaps `otherwise` */
    STATEMENT_LOOP,       /* `body`, perhaps `expr` and `step` */
    STATEMENT_SWITCH,     /* `expr`, `cases`, `body`, and `label` if it has a default */
    STATEMENT_LABEL,
    STATEMENT_GOTO,
    STATEMENT_BREAK,    /* `target` */
    STATEMENT_CONTINUE, /* `target` */
    STATEMENT_RETURN,   /* perhaps `expr` */
} StatementKind;

struct Statement {
    StatementKind kind;
    bool tests_last, is_continued; /* LOOP */
    SourcePlace place;
    Statement *next, *body, *otherwise, *target;
    Expr *expr, *step;
    Variable *variable;
    Label *label;
    LIST(Case) cases;
    IrInstr *exit, *round; /* lowering's: what `break` and `continue` leave */
};

struct Function {
    const Token *name;
    const Type *type;
    bool is_kernel, is_builtin, is_constexpr;
    bool is_device_code; /* unlike a constexpr function that only the host may ever call */
    uint32_t required_block[3];
    Function *next_overload;

    const Token *body_start; /* NULL until it is defined */
    Statement *body;         /* NULL until that is parsed */
    bool is_parsed;          /* or being parsed */
    Variable **parameters;
    LIST(Label *) labels; /* those of cases too */
    unsigned return_count;

    bool is_being_inlined; /* lowering's */
};

#endif
