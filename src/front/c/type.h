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
    TYPE_FUNCTION_POINTER, /* held as the function's number, from 1 */
    TYPE_AUTO, /* with a `count`, it is that parameter of a template, from 1, in a pattern */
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

/* What tells apart types that hold the same values. */
typedef enum {
    VARIANT_NONE,
    VARIANT_CHAR,      /* neither signed nor unsigned */
    VARIANT_LONG_LONG, /* and long double */
    VARIANT_DIM3,
    VARIANT_NULLPTR,
    VARIANT_HALF,     /* OpenCL's, which can only be pointed to */
    VARIANT_RVALUE,   /* a reference, or a method, written && */
    VARIANT_DECLTYPE, /* decltype(auto) */
} Variant;

typedef struct Type Type;
typedef struct Scope Scope;

/* An enum of C++. One of C is only its integer type. */
typedef struct {
    const char *name;
    Scope *scope;
    bool is_scoped;
    Dtype underlying; /* unsigned unless it is given or a value is negative, as in GCC */
} Enumeration;

/* Where a bit-field lies in the integer that holds it. */
typedef struct {
    Dtype unit;
    uint8_t shift, width; /* the width is 0 for any other member */
} BitField;

typedef struct {
    const Spelling *name; /* NULL for a base class, or an anonymous struct or union */
    const Type *type;
    uint64_t offset;
    size_t position; /* of it, or of the anonymous member that holds it, in `members` */
    BitField bits;
    bool is_base, is_mutable;
    const Token *fallback; /* its default initialiser, or NULL */
} Member;

/* A struct, class or union. All types that name it see it become complete. */
typedef struct {
    const char *name;    /* for messages */
    const Token *tag;    /* or NULL */
    const Token *packed; /* what asks that it, or a part of it, have no padding; or NULL */
    bool is_union, is_complete;
    LIST(Member) members;
    Map by_name; /* from Spelling * to Member *, those inside anonymous members too */
    uint64_t size, alignment;
    uint64_t data_size;  /* without the padding at its end */
    unsigned spare_bits; /* in the last byte of that, after a bit-field */
    unsigned depth;
    unsigned dtypes; /* see type_dtypes */

    Scope *scope;              /* its members of every kind */
    struct Instance *instance; /* of a class template, or NULL */
    bool is_closure;
    bool has_mutable;      /* among its members, or theirs */
    bool lends_padding;    /* to the members of a derived class, as one that is not plain C does */
    bool has_constructors; /* that the source wrote, so it is no aggregate */

    /* What it, or a part of it, does with code of its own. */
    bool runs_to_start, runs_to_copy, runs_to_assign, runs_to_end;
} Record;

typedef struct {
    const Token *name; /* or NULL */
    SourcePlace place;
    const Type *type;
    const Token *fallback; /* its default argument, or NULL */
    bool is_packed;        /* one of those that the function's `pack` stands for */
} Parameter;

struct Type {
    TypeKind kind;
    Dtype dtype;         /* of a scalar, pointer or reference, or of a vector's lanes */
    unsigned qualifiers; /* an array has its elements', and a method its object's */
    unsigned depth;      /* of types within types; a record keeps its own */
    Variant variant;
    uint64_t size, alignment; /* read them with type_size and type_alignment */
    uint64_t count;           /* lanes, elements (0 when not given) or parameters */
    const Type *element;      /* what it holds, points to or returns */
    const Type *bound;        /* in a pattern, the parameter that is an array's size */
    Record *record;
    Enumeration *enumeration;
    const Parameter *parameters;
    const Token *pack;        /* the name of a function's parameter pack, or NULL */
    const Token *noexcept_at; /* a function's `noexcept` or `throw`, or NULL */
};

extern const Type type_void, type_auto, type_char;

const Type *type_scalar(Dtype dtype);
const Type *type_vector(Arena *arena, Language language, Dtype dtype, uint64_t lanes);
const Type *type_pointer(Arena *arena, const Type *target);
/* A reference to a reference collapses, as in C++. */
const Type *type_reference(Arena *arena, const Type *target, bool is_rvalue);
/* What a reference refers to; any other type stays as it is. */
const Type *type_referred(const Type *type);
const Type *type_variant(Arena *arena, const Type *type, Variant variant);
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
/* Ignores address spaces, the outermost const and volatile, variants and enums. */
bool type_same(const Type *left, const Type *right);
/* The same, but variants and enums count, as they do among overloads. */
bool type_identical(const Type *left, const Type *right);
bool type_identical_parameters(const Type *left, const Type *right);
/* Whether it is `auto`, perhaps behind pointers or a reference. */
bool type_is_deduced(const Type *type);

/* Adds a member at the end, and gives the first name that clashes with an earlier one, or NULL. */
const Spelling *record_add(Arena *arena, Record *record, Member member, uint64_t alignment);
/* Makes room for a bit-field of `member->bits.width`, which may be 0, and fills in its place. */
void record_place_bits(Record *record, Member *member);
void record_finish(Record *record, uint64_t alignment);
const Member *record_find(const Record *record, const Spelling *name);

/* The integer type of that size. */
Dtype dtype_integer(size_t size, bool is_signed);
Dtype dtype_promoted(Dtype dtype);
/* The result of C's usual arithmetic conversions. */
Dtype dtype_common(Dtype left, Dtype right);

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

/* Whether a variable of the type has a constructor to run, even with no initialiser. */
static inline bool type_runs_to_start(const Type *type) {
    const Record *record = type_innermost(type)->record;
    return record && record->runs_to_start;
}

static inline unsigned type_lanes(const Type *type) {
    return type->kind == TYPE_VECTOR ? (unsigned)type->count : 1;
}

#endif
