/* instances.c: calling a built-in: T is deduced, and the row is parsed for it. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"
#include "front/c/preprocess.h"

#include <string.h>

enum { MAX_PARAMETERS = 5 };

typedef enum { ROLE_OTHER, ROLE_VALUE, ROLE_POINTER } Role;

/* What a definition's parameters say about T. */
typedef struct {
    Role roles[MAX_PARAMETERS];
    size_t count;
} Pattern;

static Pattern read_pattern(const char *definition) {
    Pattern pattern = {0};
    const char *next = strchr(definition, '(');
    for (; *next != ')' && next[1] != ')'; next += strcspn(next, ",)")) {
        next += strspn(next, "(, ");
        if (strncmp(next, "const ", 6) == 0)
            next += 6;
        pattern.roles[pattern.count++] = strncmp(next, "T ", 2) != 0 ? ROLE_OTHER
                                         : next[2] == '*'            ? ROLE_POINTER
                                                                     : ROLE_VALUE;
    }
    return pattern;
}

/* The type that several values have in common. A vector's decides. */
static const Type *merge(const Type *known, const Type *type) {
    if (!known || (type->kind == TYPE_VECTOR && known->kind != TYPE_VECTOR))
        return type;
    if (known->kind == TYPE_VECTOR || known->dtype == type->dtype)
        return known;
    return type_scalar(dtype_common(known->dtype, type->dtype));
}

/* C would promote a scalar where a function does not take it as it is. */
static const Type *adapt(const Parser *parser, const Type *type, unsigned accepts) {
    if (!type_is_integer(type))
        return type;
    if (!(accepts & INTEGERS))
        return type_scalar(is_cuda(parser) ? DTYPE_F64 : DTYPE_F32);
    bool is_kept = accepts & 1U << type->dtype && !(is_cuda(parser) && parser->prelude != parser);
    return is_kept || (accepts & INTS) != INTS ? type : type_scalar(dtype_promoted(type->dtype));
}

/* The whole type, with its lanes; NULL if the arguments give none. */
static const Type *deduce(Parser *parser, const PreludeRow *row, ExprList arguments) {
    Pattern pattern = read_pattern(row->definition);
    const Type *known = NULL;
    for (size_t i = 0; i < pattern.count; i++) {
        const Type *type = decayed_type(parser, arguments.items[i]->type);
        if (pattern.roles[i] == ROLE_POINTER) {
            if (type->kind != TYPE_POINTER)
                return NULL;
            complete_type(parser, type->element, arguments.items[i]->place);
            return type_unqualified(parser->arena, type->element);
        }
        if (pattern.roles[i] == ROLE_VALUE && type_is_numeric(type))
            known = merge(known, type);
    }
    return known ? adapt(parser, known, row->accepts) : NULL;
}

static bool accepts_type(unsigned accepts, const Type *type) {
    if (accepts & ANY_TYPE)
        return type_is_complete(type) && type->kind != TYPE_ARRAY;
    return type_is_numeric(type) && accepts & 1U << type->dtype &&
           (!(accepts & WIDTH_ANY) || accepts & 1U << (WIDTH_SHIFT + type_lanes(type)));
}

static Parser *prelude_of(Parser *parser) {
    if (parser->prelude)
        return parser->prelude;
    Parser *prelude = parser->prelude = ARENA_NEW(parser->arena, Parser);
    *prelude = (Parser){.arena = parser->arena,
                        .output = parser->output,
                        .language = parser->language,
                        .spellings = ARENA_NEW(parser->arena, Spellings),
                        .asserts = true,
                        .prelude = prelude};
    prelude->spellings->arena = parser->arena;
    prelude->global = prelude->scope = scope_create(prelude, SCOPE_NAMESPACE, NULL);
    keywords_mark(prelude->spellings, parser->language);
    return prelude;
}

static void bind_type(Parser *prelude, const char *name, const Type *type) {
    scope_declare(prelude, make_name(prelude, name, (SourcePlace){0}), SYMBOL_TYPE)->type = type;
}

static void bind_value(Parser *prelude, const char *name, Dtype dtype, uint64_t value) {
    scope_declare(prelude, make_name(prelude, name, (SourcePlace){0}), SYMBOL_VALUE)->value =
        make_integer(prelude, type_scalar(dtype), (int64_t)value, (SourcePlace){0});
}

static void bind_traits(Parser *prelude, const Type *type) {
    const DtypeInfo *info = &dtype_info[type->dtype];
    uint64_t bits = info->size * 8, highest = UINT64_MAX >> (64 - bits + info->is_signed);
    bind_type(prelude, "S", with_dtype(prelude, type, dtype_integer(info->size, true)));
    bind_type(prelude, "U", with_dtype(prelude, type, dtype_integer(info->size, false)));
    bind_type(prelude, "E", type_scalar(type->dtype));
    bind_value(prelude, "BITS", DTYPE_I32, bits);
    bind_value(prelude, "SIGNED", DTYPE_BOOL, info->is_signed);
    bind_value(prelude, "LOWEST", type->dtype, info->is_signed ? ~highest : 0);
    bind_value(prelude, "HIGHEST", type->dtype, highest);
    bind_value(prelude, "MANTISSA", DTYPE_I32, bits == 32 ? 23 : 52);
    bind_value(prelude, "BIAS", DTYPE_I32, bits == 32 ? 127 : 1023);
}

static Function *parse_definition(Parser *prelude, const char *definition) {
    SourceFile *file = ARENA_NEW(prelude->arena, SourceFile);
    *file = (SourceFile){"built-in", definition, strlen(definition)};
    prelude->token = tokenize(prelude->spellings, file, prelude->language);
    Specifiers specifiers = parse_specifiers(prelude);
    Declarator declarator = parse_declarator(prelude, &specifiers);
    Function *function = make_function(prelude, prelude->global, 0, &declarator);
    function->is_builtin = true;
    function->body_start = prelude->token;
    parse_body(prelude, function);
    return function;
}

/* `generic` is T, or NULL. This may happen in the middle of another definition. */
static Function *instantiate(Parser *prelude, const Builtin *builtin, const char *definition,
                             const Type *generic) {
    Bookmark bookmark =
        detour(prelude, prelude->token, scope_create(prelude, SCOPE_BLOCK, prelude->global));
    if (generic)
        bind_type(prelude, "T",
                  type_is_numeric(generic) ? with_dtype(prelude, generic, generic->dtype)
                                           : generic);
    if (generic && type_is_numeric(generic))
        bind_traits(prelude, generic);
    if (builtin->result)
        bind_type(prelude, "R", type_scalar(builtin->result->dtype));
    bind_value(prelude, "ROUNDING", DTYPE_I32, builtin->rounding);
    if (builtin->half_step) {
        const Type *shape = builtin->lanes == 1 ? type_scalar(DTYPE_F32)
                                                : type_vector(prelude->arena, prelude->language,
                                                              DTYPE_F32, builtin->lanes);
        bind_type(prelude, "R", shape);
        bind_type(prelude, "H", with_dtype(prelude, shape, DTYPE_U16));
        bind_value(prelude, "STEP", DTYPE_I32, builtin->half_step);

    } else if (generic && builtin->lanes) {
        bind_type(prelude, "R",
                  type_vector(prelude->arena, prelude->language, generic->dtype, builtin->lanes));
        bind_value(prelude, "N", DTYPE_I32, builtin->lanes);
    }
    Function *function = parse_definition(prelude, definition);
    resume(prelude, bookmark);
    return function;
}

static Function *instance_of(Parser *parser, const Builtin *builtin, const PreludeRow *row,
                             const Type *generic) {
    Parser *prelude = prelude_of(parser);
    const uintptr_t key[] = {(uintptr_t)row, generic && type_is_numeric(generic)
                                                 ? generic->count * DTYPE_COUNT + generic->dtype
                                                 : (uintptr_t)generic};
    Function *function = map_get(&prelude->instances, key, sizeof key);
    if (!function) {
        function = instantiate(prelude, builtin, row->definition, generic);
        *map_place(parser->arena, &prelude->instances, key, sizeof key) = function;
    }
    return function;
}

/* A scalar function's parameter or result, as it is for a call on vectors of `shape`. */
static const Type *widen(Parser *parser, const Type *type, const Type *shape) {
    if (!shape || type->kind == TYPE_VECTOR)
        return type;
    if (type->kind == TYPE_POINTER)
        return type_pointer(parser->arena, with_dtype(parser, shape, type->element->dtype));
    return with_dtype(parser, shape, type->dtype);
}

/* NULL if an argument does not suit. With a `shape`, the function is applied to each lane. */
static Expr *call_instance(Parser *parser, Function *function, ExprList arguments,
                           const Type *shape, bool is_by_mask, SourcePlace place) {
    const Type *signature = function->type;
    Expr *passed[MAX_PARAMETERS];
    for (size_t i = 0; i < signature->count; i++) {
        const Type *type = widen(parser, signature->parameters[i].type, shape);
        Expr *argument = arguments.items[i];
        if (is_by_mask && i + 1 == signature->count)
            argument = convert(parser, argument, type);
        bool fills_lanes = type->kind == TYPE_VECTOR && argument->type->kind == TYPE_SCALAR;
        if (!fills_lanes && conversion_fit(parser, argument, type) == FIT_NONE)
            return NULL;
        passed[i] = fills_lanes ? convert(parser, argument, type)
                                : convert_implicitly(parser, argument, type, "");
    }
    Expr *call = make_call(parser, function, (ExprList){passed, signature->count, 0}, place);
    if (!shape)
        return call;
    call->kind = EXPR_CALL_PER_LANE;
    call->type = widen(parser, call->type, shape);
    return signature->element->kind == TYPE_VOID ? NULL : call;
}

/* NULL if the arguments do not suit the row. */
static Expr *call_row(Parser *parser, const Builtin *builtin, const PreludeRow *row,
                      ExprList arguments, SourcePlace place) {
    size_t count = read_pattern(row->definition).count;
    if (arguments.count < count || (arguments.count > count && !builtin->takes_orders))
        return NULL;
    const Type *generic = NULL, *shape = NULL;
    if (row->accepts != NOT_GENERIC) {
        generic = deduce(parser, row, arguments);
        if (generic && builtin->fixed && type_is_numeric(generic))
            generic = with_dtype(parser, generic, builtin->fixed->dtype);
        if (!generic || !accepts_type(row->accepts, generic) ||
            (builtin->result && type_lanes(builtin->result) != type_lanes(generic)) ||
            (builtin->half_step && dtype_is_float(generic->dtype) &&
             type_lanes(generic) != builtin->lanes) ||
            (row->accepts & INTO_LOCAL &&
             !(arguments.items[0]->type->element->qualifiers & QUALIFIER_LOCAL)))
            return NULL;
        if (row->accepts & BY_MASK)
            shape = arguments.items[count - 1]->type;
        if (shape && (shape->kind != TYPE_VECTOR || dtype_is_float(shape->dtype)))
            return NULL;
        if (generic->kind == TYPE_VECTOR && !(row->accepts & (WIDTH_ANY | ANY_TYPE))) {
            shape = generic;
            generic = generic->element;
        }
    }
    Expr *call = call_instance(parser, instance_of(parser, builtin, row, generic), arguments, shape,
                               row->accepts & BY_MASK, place);
    bool is_test =
        call && generic && call->type->dtype == DTYPE_BOOL && type_is_numeric(call->type);
    return is_test && !(row->accepts & ANY_TYPE) ? make_truth(parser, call, generic) : call;
}

static const char *describe_generic(unsigned accepts) {
    switch (accepts & NUMBERS) {
    case 0: return "";
    case FLOATS: return ", where T is float or double";
    case INTEGERS: return ", where T is an integer";
    case WORDS: return ", where T is a 32- or 64-bit integer";
    case WORDS | FLOATS: return ", where T is a 32- or 64-bit number";
    default: return ", where T is a number";
    }
}

static _Noreturn void fail_unsuitable(Parser *parser, const Builtin *builtin, const Token *name,
                                      ExprList arguments) {
    const char *parameters = strchr(builtin->rows.items[0].definition, '(');
    unsigned accepts = 0;
    LIST_EACH (row, &builtin->rows)
        accepts |= row->accepts;
    FAIL(parser, name->place, "'%s' cannot take the arguments %s; it takes %.*s)%s", text_of(name),
         describe_arguments(parser, arguments), (int)strcspn(parameters, ")"), parameters,
         builtin->fixed
             ? arena_format(parser->arena, ", where T is %s", TYPE_NAME(parser, builtin->fixed))
             : describe_generic(accepts));
}

static bool are_lanes_of(const Type *vector, ExprList arguments) {
    LIST_EACH (argument, &arguments)
        if ((*argument)->type->kind != TYPE_SCALAR)
            return false;
    return arguments.count == vector->count;
}

/* The size of the smallest number in what a pointer points to; 0 if it holds anything else. */
static uint64_t smallest_part(Parser *parser, const Expr *pointer) {
    const Type *type = decayed_type(parser, pointer->type);
    unsigned dtypes = type->kind == TYPE_POINTER ? type_dtypes(type->element) : 0;
    uint64_t size = dtypes && !(dtypes & 1U << DTYPE_POINTER) ? sizeof(uint64_t) : 0;
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (dtypes & 1U << dtype && dtype_info[dtype].size < size)
            size = dtype_info[dtype].size;
    return size;
}

/* A memcpy of a known size is a copy of whole numbers, which can stay in registers. Else NULL. */
static Expr *copy_numbers(Parser *parser, ExprList arguments, SourcePlace place) {
    if (arguments.count != 3 || !type_is_integer(arguments.items[2]->type))
        return NULL;
    const Expr *size = fold(parser, convert(parser, arguments.items[2], type_scalar(DTYPE_U64)));
    uint64_t to = smallest_part(parser, arguments.items[0]),
             from = smallest_part(parser, arguments.items[1]);
    uint64_t unit = to < from ? to : from;
    if (!size || !unit || !size->constant.bits || size->constant.bits % unit ||
        decayed_type(parser, arguments.items[0]->type)->element->qualifiers & QUALIFIERS_READ_ONLY)
        return NULL;
    const Type *array = make_array_type(parser, type_scalar(dtype_integer(unit, false)),
                                        size->constant.bits / unit, place);
    Expr *sides[2];
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        sides[i] = make_dereference(
            parser, convert(parser, arguments.items[i], type_pointer(parser->arena, array)), place);
    Expr *copy = make_node(parser, EXPR_ASSIGN, array, place, COUNT_OF(sides), sides);
    copy->is_place = true;
    return convert(parser, copy, type_pointer(parser->arena, &type_void));
}

Expr *builtin_call(Parser *parser, const Builtin *builtin, const Token *name, ExprList arguments,
                   bool must_suit) {
    if (builtin->kind == BUILTIN_MAKE)
        return must_suit || are_lanes_of(builtin->result, arguments)
                   ? make_vector(parser, builtin->result, arguments, name->place)
                   : NULL;
    if (builtin->kind == BUILTIN_BIT_CAST) {
        if (arguments.count != 1)
            FAIL(parser, name->place, "'%s' takes one argument", text_of(name));
        return make_bit_cast(parser, arguments.items[0], builtin->result, name->place);
    }
    Expr *copy = is_word(name, "memcpy") ? copy_numbers(parser, arguments, name->place) : NULL;
    if (copy)
        return copy;
    LIST_EACH (row, &builtin->rows) {
        Expr *call = call_row(parser, builtin, row, arguments, name->place);
        if (call)
            return call;
    }
    if (must_suit)
        fail_unsuitable(parser, builtin, name, arguments);
    return NULL;
}
