/* tree.h: the typed tree that parse/ makes and lower/ turns into IR.
 *
 * Every conversion is a node and every operator has become an IR operation, so lowering applies
 * none of C's typing rules. */
#ifndef LUAGPU_FRONT_C_TREE_H
#define LUAGPU_FRONT_C_TREE_H

#include "front/c/type.h"
#include "ir/warps.h"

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
    bool is_known;         /* it always holds `initial` */
    const char *failure;   /* why its initialiser could not be parsed, or NULL */
    const Function *owner; /* the function that it is local to, or NULL */
    Expr *constant;        /* the folded value of a scalar or vector that never changes, or NULL */
    const void *initial;   /* if it is known, or the module's: its bytes, or NULL for zeros */

    /* Lowering's. Each variable has one meaning at a time. */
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
    EXPR_BITS,        /* an operand of that, which goes into the `bits` at its place */
    EXPR_CONSTRUCT,   /* the constructor `function`, on zeros if it `clears` */
    EXPR_REPEAT,      /* an array, with each element made by its operand */
    EXPR_CONDITIONAL, /* && and || too */
    EXPR_SEQUENCE,
    EXPR_STATEMENTS, /* runs `statements`, then gives any operand */
    EXPR_ASSIGN,
    EXPR_INITIALIZE,  /* makes its second operand in the place of its first */
    EXPR_UPDATE,      /* an assignment whose new value uses EXPR_OLD_VALUE */
    EXPR_POST_UPDATE, /* the same, giving the old value */
    EXPR_OLD_VALUE,
    EXPR_CALL,          /* a method's first operand points to its object */
    EXPR_CALL_INDIRECT, /* through its first operand */
    EXPR_CALL_PER_LANE, /* of a scalar function, on vectors and pointers to them */
    EXPR_POSITION,      /* `op` along `axis` */
    EXPR_ATOMIC,
    EXPR_BARRIER,
    EXPR_VOTE,
    EXPR_FENCE,
    EXPR_CLOCK,
    EXPR_SHUFFLE, /* a value, an operand and a width; `shuffle` says how they pick a lane */
    EXPR_BALLOT,
    EXPR_WARP_SYNC,
    EXPR_WARP_MASK,
    EXPR_PRINT,       /* `text` is an IrPrint's format */
    EXPR_ASSERT,      /* `text` is the condition's source */
    EXPR_PLACEHOLDER, /* it has only a type, as a member with no object does */
    EXPR_BRACES,      /* the parser's: a list at `braces`, whose type is not known yet */
    EXPR_OVERLOADED,  /* likewise: a name that may mean several functions */
} ExprKind;

struct Expr {
    ExprKind kind;
    bool is_constant; /* it is made of constants, so it may fold */
    bool is_place;    /* a conditional, sequence or assignment that C++ makes an lvalue */
    bool is_parenthesized;
    bool is_expiring; /* it came through a reference written && */
    const Type *type;
    SourcePlace place;
    uint32_t operand_count;
    uint32_t first; /* the operand that is evaluated first; the others follow in a circle */
    Expr **operands;
    union {
        IrScalar constant;
        Variable *variable;
        struct {
            uint64_t offset;
            BitField bits;
            const Type *declared; /* the member's own type */
        };
        uint8_t lanes[MAX_LANES];
        struct {
            IrOp op;
            uint32_t axis;
            bool shifts_out; /* a count past the width is not taken modulo that */
            bool may_fuse;   /* a product that was written with `*` */
        };
        struct {
            const uint64_t *offsets;
            bool has_gaps;
        };
        bool is_position; /* a VECTOR such as threadIdx */
        struct {
            Function *function;
            bool clears;
        };
        const Token *braces;
        const struct Overloaded *overloaded;
        Statement *statements;
        IrAtomic atomic;
        IrShuffle shuffle;
        const char *text; /* lasts as long as the module */
    };
};

typedef LIST(Expr *) ExprList;

/* Whether its constructors may have kept `this`, so that its bytes must not be moved. */
static inline bool knows_its_address(const Type *type) {
    return type->record && type->record->runs_to_copy;
}

static inline bool is_bit_field(const Expr *expr) {
    return expr->kind == EXPR_MEMBER && expr->bits.width;
}

/* Whether its type is to come from where it is used. */
static inline bool is_untyped(const Expr *expr) {
    return expr->kind == EXPR_BRACES || expr->kind == EXPR_OVERLOADED;
}

/* A narrow bit-field is an int in arithmetic, but not to `auto`, templates or overloads. */
static inline const Type *declared_type(const Expr *expr) {
    return is_bit_field(expr) ? expr->declared : expr->type;
}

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

/* Why the parser is reading a template or the library, for messages. */
typedef struct {
    const char *title; /* of the instance, or NULL */
    SourcePlace place; /* in the user's source */
    unsigned depth;
} Origin;

struct Function {
    const Token *name;
    const char *title; /* with its namespace, class and template arguments */
    const Type *type;  /* NULL for a template */
    const Type *self;  /* a method's or constructor's object, or NULL */
    bool is_kernel, is_builtin, is_library, is_constexpr;
    bool is_constructor, is_explicit, is_deleted;
    bool is_implicit;    /* it only starts, copies or assigns its object's parts */
    Function *inherited; /* the base's constructor that an implicit one passes its arguments to */
    uint32_t required_block[3];
    uint32_t number; /* its value as a pointer, or 0 */

    Scope *home;               /* the namespace or class that it belongs to */
    Scope *scope;              /* the one around its body */
    Scope *declared_in;        /* the one around its default arguments */
    struct Template *template; /* that it is, or that it came from; or NULL */
    Map versions;              /* for each set of types given to its `auto` parameters */

    const Token *declared_at; /* first */
    const Token *body_start;  /* NULL until it is defined */
    Statement *body;          /* NULL until that is parsed */
    bool is_parsed;           /* or being parsed */
    bool is_ready;            /* it is parsed, and so is all that it calls */
    size_t visit;             /* the last search of callees that came here */
    const char *failure;      /* why its body could not be parsed */
    const Origin *origin;
    LIST(Variable *) parameters; /* `this` comes first */
    LIST(Function *) callees;
    LIST(Label *) labels; /* those of cases too */
    unsigned return_count;
    const Variable
        *returned; /* the local that every `return` names, if it is built as the result */

    bool is_being_inlined; /* lowering's */
};

typedef LIST(Function *) FunctionList;

#endif
