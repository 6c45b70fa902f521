#include "front/c/type.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER_SIZE = 8, CUDA_WIDEST_ALIGNMENT = 16, CUDA_MAX_LANES = 4 };

/* Typedefs could make spellings that grow exponentially. */
enum { LONGEST_PARAMETER_LIST = 200 };

#define AS_TYPE(id, name, CType, ...) \
    {.kind = TYPE_SCALAR, .dtype = DTYPE_##id, .size = sizeof(CType), .alignment = sizeof(CType)},
static const Type scalars[DTYPE_COUNT] = {DTYPES(AS_TYPE)};

const Type type_void = {.kind = TYPE_VOID, .size = 1, .alignment = 1};
const Type type_auto = {.kind = TYPE_AUTO};
const Type type_char = {
    .kind = TYPE_SCALAR, .dtype = DTYPE_I8, .variant = VARIANT_CHAR, .size = 1, .alignment = 1};

/* The first name of each type is the one that messages use. */
static const struct {
    char name[10];
    Dtype dtype;
} lane_names[] = {
    {"char", DTYPE_I8},   {"uchar", DTYPE_U8},     {"short", DTYPE_I16},     {"ushort", DTYPE_U16},
    {"int", DTYPE_I32},   {"uint", DTYPE_U32},     {"long", DTYPE_I64},      {"ulong", DTYPE_U64},
    {"float", DTYPE_F32}, {"longlong", DTYPE_I64}, {"ulonglong", DTYPE_U64}, {"double", DTYPE_F64},
};

const Type *type_scalar(Dtype dtype) {
    return &scalars[dtype];
}

Type *type_copy(Arena *arena, const Type *type) {
    return arena_copy(arena, type, sizeof *type);
}

const Type *type_vector(Arena *arena, Language language, Dtype dtype, uint64_t lanes) {
    Type *type = type_copy(arena, type_scalar(dtype));
    type->kind = TYPE_VECTOR;
    type->element = type_scalar(dtype);
    type->count = lanes;
    if (language == LANGUAGE_OPENCL) {
        type->size *= lanes == 3 ? 4 : lanes;
        type->alignment = type->size;
        return type;
    }
    type->size *= lanes;
    if (lanes != 3)
        type->alignment = type->size < CUDA_WIDEST_ALIGNMENT ? type->size : CUDA_WIDEST_ALIGNMENT;
    return type;
}

static Type *pointer_like(Arena *arena, TypeKind kind, const Type *target) {
    return type_copy(arena, &(Type){.kind = kind,
                                    .dtype = DTYPE_POINTER,
                                    .depth = target->depth + 1,
                                    .size = POINTER_SIZE,
                                    .alignment = POINTER_SIZE,
                                    .element = target});
}

const Type *type_pointer(Arena *arena, const Type *target) {
    bool is_function = target->kind == TYPE_FUNCTION;
    Type *type = pointer_like(arena, is_function ? TYPE_FUNCTION_POINTER : TYPE_POINTER, target);
    type->dtype = is_function ? DTYPE_U64 : DTYPE_POINTER;
    return type;
}

const Type *type_referred(const Type *type) {
    return type->kind == TYPE_REFERENCE ? type->element : type;
}

const Type *type_reference(Arena *arena, const Type *target, bool is_rvalue) {
    if (target->kind == TYPE_FUNCTION)
        return type_pointer(arena, target);
    is_rvalue &= target->kind != TYPE_REFERENCE || target->variant == VARIANT_RVALUE;
    Type *type = pointer_like(arena, TYPE_REFERENCE, type_referred(target));
    type->variant = is_rvalue ? VARIANT_RVALUE : VARIANT_NONE;
    return type;
}

const Type *type_variant(Arena *arena, const Type *type, Variant variant) {
    Type *copy = type_copy(arena, type);
    copy->variant = variant;
    return copy;
}

const Type *type_array(Arena *arena, const Type *element, uint64_t count) {
    return type_copy(arena, &(Type){.kind = TYPE_ARRAY,
                                    .qualifiers = element->qualifiers,
                                    .depth = type_depth(element) + 1,
                                    .size = type_size(element) * count,
                                    .alignment = type_alignment(element),
                                    .count = count,
                                    .element = element});
}

static const Type *with_qualifiers(Arena *arena, const Type *type, unsigned qualifiers) {
    if (type->qualifiers == qualifiers || type->kind == TYPE_REFERENCE)
        return type;
    Type *copy = type_copy(arena, type);
    copy->qualifiers = qualifiers;
    if (type->kind == TYPE_ARRAY)
        copy->element = with_qualifiers(arena, type->element, qualifiers);
    return copy;
}

const Type *type_qualified(Arena *arena, const Type *type, unsigned qualifiers) {
    return with_qualifiers(arena, type, type->qualifiers | qualifiers);
}

const Type *type_unqualified(Arena *arena, const Type *type) {
    return with_qualifiers(arena, type, 0);
}

static bool is_vector_width(Language language, unsigned long lanes) {
    if (language == LANGUAGE_CUDA)
        return lanes <= CUDA_MAX_LANES;
    return lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == MAX_LANES;
}

const Type *type_named(Arena *arena, Language language, const char *name, size_t length) {
    size_t letters = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    if (letters >= sizeof lane_names[0].name || name[letters] == '0' ||
        letters + strspn(name + letters, "0123456789") != length)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(lane_names); i++) {
        if (lane_names[i].name[letters] || memcmp(lane_names[i].name, name, letters) != 0)
            continue;
        if (letters == length)
            return type_scalar(lane_names[i].dtype);
        unsigned long lanes = strtoul(name + letters, NULL, 10);
        if (is_vector_width(language, lanes))
            return type_vector(arena, language, lane_names[i].dtype, lanes);
    }
    return NULL;
}

static const char *lane_name(Dtype dtype) {
    for (size_t i = 0; i < COUNT_OF(lane_names); i++)
        if (lane_names[i].dtype == dtype)
            return lane_names[i].name;
    return "bool";
}

static const char *base_name(Arena *arena, const Type *type) {
    const char *lane = lane_name(type->dtype);
    switch (type->kind) {
    case TYPE_SCALAR:
        if (type->enumeration)
            return type->enumeration->name;
        if (type->variant == VARIANT_HALF)
            return "half";
        if (type->variant == VARIANT_LONG_LONG && type->dtype == DTYPE_F64)
            return "long double";
        if (type->variant == VARIANT_LONG_LONG)
            return lane[0] == 'u' ? "unsigned long long" : "long long";
        if (type->dtype == DTYPE_I8 && type->variant != VARIANT_CHAR)
            return "signed char";
        return lane[0] == 'u' ? arena_format(arena, "unsigned %s", lane + 1) : lane;
    case TYPE_VECTOR:
        return type->variant == VARIANT_DIM3 ? "dim3"
                                             : arena_format(arena, "%s%u", lane, type_lanes(type));
    case TYPE_RECORD: return type->record->name;
    case TYPE_AUTO: return "auto";
    case TYPE_POINTER: return "std::nullptr_t";
    default: return "void";
    }
}

static const char *spell_parameters(Arena *arena, const Type *function) {
    Text text = {.arena = arena};
    for (uint64_t i = 0; i < function->count && text.length < LONGEST_PARAMETER_LIST; i++)
        text_format(&text, "%s%s", i ? ", " : "",
                    type_spelling(arena, function->parameters[i].type));
    return arena_format(arena, "%.*s", LONGEST_PARAMETER_LIST, text_string(&text));
}

const char *type_spelling(Arena *arena, const Type *type) {
    const char *declarator = "";
    for (; type->element && type->kind != TYPE_VECTOR && type->variant != VARIANT_NULLPTR;
         type = type->element) {
        if (type->kind != TYPE_ARRAY && type->kind != TYPE_FUNCTION) {
            declarator =
                arena_format(arena, "%s%s%s",
                             type->kind != TYPE_REFERENCE ? "*"
                             : type->variant              ? "&&"
                                                          : "&",
                             type->qualifiers & QUALIFIER_CONST ? "const" : "", declarator);
            continue;
        }
        if (declarator[0] == '*' || declarator[0] == '&')
            declarator = arena_format(arena, "(%s)", declarator);
        /* A precision of 0 prints nothing for a count of 0. */
        declarator =
            type->kind == TYPE_ARRAY
                ? arena_format(arena, "%s[%.0llu]", declarator, (unsigned long long)type->count)
                : arena_format(arena, "%s(%s)", declarator, spell_parameters(arena, type));
    }
    unsigned qualifiers = type->qualifiers;
    return arena_format(arena, "%s%s%s%s%s%s%s", qualifiers & QUALIFIER_LOCAL ? "__local " : "",
                        qualifiers & QUALIFIER_CONSTANT ? "__constant " : "",
                        qualifiers & QUALIFIER_CONST ? "const " : "",
                        qualifiers & QUALIFIER_VOLATILE ? "volatile " : "", base_name(arena, type),
                        declarator[0] && declarator[0] != '[' ? " " : "", declarator);
}

static uint64_t larger(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

uint64_t type_size(const Type *type) {
    return type->record ? type->record->size : type->size;
}

uint64_t type_alignment(const Type *type) {
    return larger(type->alignment, type->record ? type->record->alignment : 1);
}

unsigned type_depth(const Type *type) {
    return type->record ? type->record->depth : type->depth;
}

bool type_is_complete(const Type *type) {
    switch (type->kind) {
    case TYPE_VOID:
    case TYPE_FUNCTION:
    case TYPE_AUTO: return false;
    case TYPE_ARRAY: return type->count > 0;
    case TYPE_RECORD: return type->record->is_complete;
    default: return true;
    }
}

const Type *type_innermost(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

unsigned type_dtypes(const Type *type) {
    type = type_innermost(type);
    if (type->record)
        return type->record->dtypes;
    return type->kind == TYPE_VOID ? 0 : 1U << type->dtype;
}

bool type_same(const Type *left, const Type *right) {
    if (left->kind != right->kind || left->dtype != right->dtype || left->count != right->count ||
        left->record != right->record)
        return false;
    if (left->kind == TYPE_FUNCTION && !type_identical_parameters(left, right))
        return false;
    if (left->dtype == DTYPE_POINTER &&
        (left->element->qualifiers ^ right->element->qualifiers) & ~(unsigned)QUALIFIERS_SPACE)
        return false;
    return !left->element || type_same(left->element, right->element);
}

bool type_identical_parameters(const Type *left, const Type *right) {
    if (left->count != right->count || left->qualifiers != right->qualifiers ||
        left->variant != right->variant)
        return false;
    for (uint64_t i = 0; i < left->count; i++)
        if (!type_identical(left->parameters[i].type, right->parameters[i].type))
            return false;
    return true;
}

bool type_identical(const Type *left, const Type *right) {
    if (left == right)
        return true;
    if (!type_same(left, right))
        return false;
    for (; left && right; left = left->element, right = right->element)
        if (left->variant != right->variant || left->enumeration != right->enumeration)
            return false;
    return true;
}

bool type_is_deduced(const Type *type) {
    while (type->dtype == DTYPE_POINTER)
        type = type->element;
    return type->kind == TYPE_AUTO;
}

/* Makes `member`, or those inside it when it is anonymous, known by name. */
static const Spelling *index_member(Arena *arena, Record *record, Member member) {
    if (member.name) {
        void **known = map_place(arena, &record->by_name, &member.name, sizeof(Spelling *));
        if (*known)
            return member.name;
        *known = arena_copy(arena, &member, sizeof member);
        return NULL;
    }
    LIST_EACH (inner, &member.type->record->members) {
        Member lifted = *inner;
        lifted.offset += member.offset;
        lifted.position = member.position;
        const Spelling *clash = index_member(arena, record, lifted);
        if (clash)
            return clash;
    }
    return NULL;
}

const Spelling *record_add(Arena *arena, Record *record, Member member, uint64_t alignment) {
    const Type *type = member.type;
    bool takes_no_room = member.is_base && !type_dtypes(type);
    alignment = larger(alignment, type_alignment(type));
    if (!member.bits.width) {
        member.offset =
            record->is_union || takes_no_room ? 0 : round_up(record->data_size, alignment);
        record->spare_bits = 0;
    }
    member.position = record->members.count;
    LIST_PUSH(arena, &record->members, member);
    record->size = larger(record->size, takes_no_room ? 0 : member.offset + type_size(type));
    uint64_t used =
        member.is_base && type->record->lends_padding ? type->record->data_size : type_size(type);
    if (!takes_no_room && !member.bits.width)
        record->data_size = larger(record->data_size, member.offset + used);
    record->alignment = larger(record->alignment, alignment);
    record->depth = (unsigned)larger(record->depth, type_depth(type) + 1);
    record->dtypes |= type_dtypes(type);
    return member.is_base ? NULL : index_member(arena, record, member);
}

void record_place_bits(Record *record, Member *member) {
    uint64_t unit = type_size(member->type) * 8, width = member->bits.width;
    uint64_t start = record->is_union ? 0 : record->data_size * 8 - record->spare_bits;
    if (width == 0 || start % unit + width > unit)
        start = round_up(start, unit);
    member->offset = start / unit * type_size(member->type);
    const Type *type = member->type;
    Dtype dtype = type->enumeration ? type->enumeration->underlying : type->dtype;
    member->bits.unit = dtype == DTYPE_BOOL ? DTYPE_U8 : dtype;
    member->bits.shift = (uint8_t)(start % unit);
    record->data_size = larger(record->data_size, (start + width + 7) / 8);
    record->spare_bits = (unsigned)(-(start + width) % 8);
    record->size = larger(record->size, record->data_size);
}

void record_finish(Record *record, uint64_t alignment) {
    record->alignment = larger(larger(record->alignment, alignment), 1);
    record->size = round_up(larger(record->size, 1), record->alignment);
    record->is_complete = true;
}

const Member *record_find(const Record *record, const Spelling *name) {
    return map_get(&record->by_name, &name, sizeof(Spelling *));
}

Dtype dtype_integer(size_t size, bool is_signed) {
    switch (size) {
    case 1: return is_signed ? DTYPE_I8 : DTYPE_U8;
    case 2: return is_signed ? DTYPE_I16 : DTYPE_U16;
    case 4: return is_signed ? DTYPE_I32 : DTYPE_U32;
    default: return is_signed ? DTYPE_I64 : DTYPE_U64;
    }
}

Dtype dtype_promoted(Dtype dtype) {
    return dtype_info[dtype].size < sizeof(int32_t) ? DTYPE_I32 : dtype;
}

Dtype dtype_common(Dtype left, Dtype right) {
    static const Dtype by_rank[] = {DTYPE_F64, DTYPE_F32, DTYPE_U64, DTYPE_I64, DTYPE_U32};
    for (size_t i = 0; i < COUNT_OF(by_rank); i++)
        if (left == by_rank[i] || right == by_rank[i])
            return by_rank[i];
    return DTYPE_I32;
}
