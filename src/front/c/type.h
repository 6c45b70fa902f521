/* type.h: the types of C, and their layout. A Type never changes once it is made. */
#ifndef LUAGPU_FRONT_C_TYPE_H
#define LUAGPU_FRONT_C_TYPE_H

#include "front/c/token.h"
#include "ir/interface.h"

enum { MAX_LANES = 16 };

typedef enum {
    TYPE_VOID,
    TYPE_SCALAR, /* enums too */
    TYPE_VECTOR,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_FUNCTION,
    TYPE_AUTO,
} TypeKind;

/* OpenCL's address spaces decide where a variable lives. Any pointer may point into any of them. */
enum {
    QUALIFIER_CONST = 1 << 0,
    QUALIFIER_VOLATILE = 1 << 1,
    QUALIFIER_GLOBAL = 1 << 2,
    QUALIFIER_LOCAL = 1 << 3,
    QUALIFIER_CONSTANT = 1 << 4,
    QUALIFIERS_READ_ONLY = QUALIFIER_CONST | QUALIFIER_CONSTANT,
    QUALIFIERS_SPACE = QUALIFIER_GLOBAL | QUALIFIER_LOCAL | QUALIFIER_CONSTANT,
};

typedef struct Type Type;

typedef struct {
    const Spelling *name; /* NULL for an anonymous struct or union */
    const Type *type;
    uint64_t offset;
    size_t position; /* of it, or of the anonymous member that holds it, in `members` */
} Member;

/* A struct or union. All types that name it see it become complete. */
typedef struct {
    const char *name; /* for messages */
    const Token *tag; /* or NULL */
    bool is_union, is_complete;
    LIST(Member) members;
    Map by_name; /* from Spelling * to Member *, those inside anonymous members too */
    uint64_t size, alignment;
    unsigned depth;
    unsigned dtypes; /* see type_dtypes */
} Record;

typedef struct {
    const Token *name; /* or NULL */
    SourcePlace place;
    const Type *type;
    struct Expr *fallback; /* its default argument, or NULL */
} Parameter;

struct Type {
    TypeKind kind;
    Dtype dtype;         /* of a scalar, pointer or reference, or of a vector's lanes */
    unsigned qualifiers; /* an array has those of its elements */
    unsigned depth;      /* of types within types; a record keeps its own */
    bool is_plain_char, is_dim3;
    uint64_t size, alignment; /* read them with type_size and type_alignment */
    uint64_t count;           /* lanes, elements (0 when not given) or parameters */
    const Type *element;      /* what it holds, points to or returns */
    Record *record;
    const Parameter *parameters;
};

extern const Type type_void, type_auto, type_char;

const Type *type_scalar(Dtype dtype);
const Type *type_vector(Arena *arena, Language language, Dtype dtype, uint64_t lanes);
const Type *type_pointer(Arena *arena, const Type *target);
const Type *type_reference(Arena *arena, const Type *target);
const Type *type_array(Arena *arena, const Type *element, uint64_t count);
/* Adds qualifiers. */
const Type *type_qualified(Arena *arena, const Type *type, unsigned qualifiers);
const Type *type_unqualified(Arena *arena, const Type *type);
/* A copy that may be changed until it is shared. */
Type *type_copy(Arena *arena, const Type *type);

/* The scalar or vector type that is spelt `name`, such as "uchar4", or NULL. */
const Type *type_named(Arena *arena, Language language, const char *name, size_t length);
/* As the source would spell it. */
const char *type_spelling(Arena *arena, const Type *type);

uint64_t type_size(const Type *type);
uint64_t type_alignment(const Type *type);
unsigned type_depth(const Type *type);
bool type_is_complete(const Type *type);
/* Has the bit 1 << dtype for each kind of scalar or pointer inside it. */
unsigned type_dtypes(const Type *type);
/* What is left when all of an array's axes are taken away. */
const Type *type_innermost(const Type *type);
/* Ignores address spaces, and the outermost const and volatile. */
bool type_same(const Type *left, const Type *right);

/* Adds a member at the end, and gives the first name that clashes with an earlier one, or NULL. */
const Spelling *record_add(Arena *arena, Record *record, const Spelling *name, const Type *type,
                           uint64_t alignment);
void record_finish(Record *record, uint64_t alignment);
const Member *record_find(const Record *record, const Spelling *name);

/* The integer type of that size. */
Dtype dtype_integer(size_t size, bool is_signed);
Dtype dtype_promoted(Dtype dtype);
/* The result of C's usual arithmetic conversions. */
Dtype dtype_common(Dtype left, Dtype right);

static inline bool dtype_is_float(Dtype dtype) {
    return dtype == DTYPE_F32 || dtype == DTYPE_F64;
}

/* A scalar or a vector. */
static inline bool type_is_numeric(const Type *type) {
    return type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR;
}

static inline bool type_is_integer(const Type *type) {
    return type->kind == TYPE_SCALAR && !dtype_is_float(type->dtype);
}

/* An array, struct or union. Its value stays in memory, while others are held lane by lane. */
static inline bool type_is_aggregate(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD;
}

static inline unsigned type_lanes(const Type *type) {
    return type->kind == TYPE_VECTOR ? (unsigned)type->count : 1;
}

#endif
