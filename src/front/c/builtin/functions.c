/* functions.c: from a function's name to its rows. Many names are a stem with affixes. */
#include "front/c/builtin/builtin.h"
#include "front/c/cxx/cxx.h"

#include <string.h>

static const struct {
    const PreludeRow *rows;
    Dialects dialects;
} tables[] = {
    {prelude_cuda, IN_CUDA},   {prelude_warps, IN_CUDA}, {prelude_opencl, IN_OPENCL},
    {prelude_common, IN_BOTH}, {prelude_math, IN_BOTH},  {prelude_geometry, IN_BOTH},
    {prelude_private, 0},
};

static const struct {
    char name[32], meaning[32];
    Dialects dialects;
} aliases[] = {
    {"llabs", "labs", IN_CUDA},
    {"__builtin_popcount", "__popc", IN_CUDA},
    {"__builtin_popcountll", "__popcll", IN_CUDA},
    {"__builtin_popcountl", "__popcll", IN_CUDA},
    {"__builtin_clzl", "__clzll", IN_CUDA},
    {"__builtin_ctzl", "__builtin_ctzll", IN_CUDA},
    {"__builtin_clz", "__clz", IN_CUDA},
    {"__builtin_clzll", "__clzll", IN_CUDA},
    {"__builtin_ffs", "__ffs", IN_CUDA},
    {"__builtin_ffsll", "__ffsll", IN_CUDA},
    {"__builtin_memcpy", "memcpy", IN_CUDA},
    {"__assume", "__builtin_assume", IN_CUDA},
    {"__isnan", "isnan", IN_CUDA},
    {"__isinf", "isinf", IN_CUDA},
    {"__finite", "isfinite", IN_CUDA},
    {"__finitef", "isfinite", IN_CUDA},
    {"fdividef", "__fdiv_rn", IN_CUDA},
    {"__fdividef", "__fdiv_rn", IN_CUDA},
    {"__fmaf_ieee_rn", "__fmaf_rn", IN_CUDA},
    {"__ldca", "__ldg", IN_CUDA},
    {"__ldcg", "__ldg", IN_CUDA},
    {"__ldcs", "__ldg", IN_CUDA},
    {"__ldlu", "__ldg", IN_CUDA},
    {"__ldcv", "__ldg", IN_CUDA},
    {"__stcg", "__stwb", IN_CUDA},
    {"__stcs", "__stwb", IN_CUDA},
    {"__stwt", "__stwb", IN_CUDA},
    {"get_enqueued_local_size", "get_local_size", IN_OPENCL},
    {"work_group_barrier", "barrier", IN_OPENCL},
    {"read_mem_fence", "mem_fence", IN_OPENCL},
    {"write_mem_fence", "mem_fence", IN_OPENCL},
    {"atomic_work_item_fence", "mem_fence", IN_OPENCL},
    {"atomic_init", "atomic_store", IN_OPENCL},
    {"atomic_exchange", "atomic_xchg", IN_OPENCL},
    {"atomic_compare_exchange_weak", "atomic_compare_exchange_strong", IN_OPENCL},
};

/* A name from which affixes are being taken. */
typedef struct {
    const char *text;
    size_t length;
} Stem;

typedef struct {
    Parser *parser;
    Language language;
    Builtin *builtin;
} Search;

static Stem stem_of(const char *text) {
    return (Stem){text, strlen(text)};
}

static bool stem_is(Stem stem, const char *text) {
    return strncmp(stem.text, text, stem.length) == 0 && !text[stem.length];
}

static bool take_prefix(Stem *stem, const char *prefix) {
    size_t length = strlen(prefix);
    if (stem->length < length || memcmp(stem->text, prefix, length) != 0)
        return false;
    *stem = (Stem){stem->text + length, stem->length - length};
    return true;
}

static bool take_suffix(Stem *stem, const char *suffix) {
    size_t length = strlen(suffix);
    if (stem->length < length || memcmp(stem->text + stem->length - length, suffix, length) != 0)
        return false;
    stem->length -= length;
    return true;
}

static Stem name_of_row(const PreludeRow *row) {
    const char *end = strchr(row->definition, '('), *start = end;
    while (start[-1] != ' ' && start[-1] != '*')
        start--;
    return (Stem){start, (size_t)(end - start)};
}

static bool add_rows(Search *search, const PreludeRow *rows, Stem name) {
    size_t before = search->builtin->rows.count;
    for (; rows->definition; rows++) {
        Stem own = name_of_row(rows);
        if (own.length != name.length || memcmp(own.text, name.text, name.length) != 0)
            continue;
        LIST_PUSH(search->parser->arena, &search->builtin->rows, *rows);
        search->builtin->keeps_objects |= (rows->accepts & ANY_TYPE) != 0;
    }
    return search->builtin->rows.count > before;
}

static bool is_math_function(IrOp op) {
    return ir_op_has(op, IR_FLOATS) && !ir_op_has(op, IR_TESTS) && op != IR_FADD && op != IR_FSUB &&
           op != IR_FMUL && op != IR_FDIV && op != IR_FNEG;
}

static bool add_math(Search *search, Stem name) {
    static const char *const parameters[] = {"", "T x", "T x, T y", "T x, T y, T z"};
    static const char *const arguments[] = {"", "x", "x, y", "x, y, z"};
    Arena *arena = search->parser->arena;
    IrOp op = find_operation(arena_string(arena, name.text, name.length));
    if (op == IR_OP_COUNT || !is_math_function(op))
        return add_rows(search, prelude_math, name);
    const IrOpInfo *info = &ir_op_info[op];
    LIST_PUSH(arena, &search->builtin->rows,
              (PreludeRow){FLOATS, arena_format(arena, "T %s(%s) { return __ir_%s(%s); }",
                                                info->name, parameters[info->operands], info->name,
                                                arguments[info->operands])});
    return true;
}

static bool add_plain(Search *search, Stem name) {
    unsigned dialect = 1U << search->language;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (aliases[i].dialects & dialect && stem_is(name, aliases[i].name))
            name = stem_of(aliases[i].meaning);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].dialects & dialect && add_rows(search, tables[i].rows, name)) {
            search->builtin->is_borrowed = tables[i].rows == prelude_geometry;
            return true;
        }
    }
    return add_math(search, name);
}

/* sinf, and the __sinf that a GPU would approximate. */
static bool add_single_precision(Search *search, Stem name) {
    if (search->language == LANGUAGE_CUDA)
        take_prefix(&name, "__");
    if (!take_suffix(&name, "f") || !add_math(search, name))
        return false;
    search->builtin->fixed = type_scalar(DTYPE_F32);
    return true;
}

/* `rounding` is as OpenCL spells it, or NULL for the default. */
static bool add_conversion(Search *search, const Type *result, bool saturates,
                           const char *rounding) {
    Arena *arena = search->parser->arena;
    bool to_float = dtype_is_float(result->dtype);
    search->builtin->result = result;
    if (to_float && saturates)
        return false;
    if (!to_float)
        add_rows(search, prelude_private, stem_of(saturates ? "to_integer_sat" : "to_integer"));
    if (!rounding)
        rounding = to_float ? "_rte" : "_rtz";
    return add_rows(
        search, prelude_private,
        stem_of(arena_format(arena, "to_%s%s", to_float ? "float" : "integer", rounding)));
}

/* Gives the mode as OpenCL spells it, or NULL. */
static const char *take_rounding(Stem *name, Language language) {
    static const char modes[][2][5] = {
        {"_rn", "_rte"}, {"_rz", "_rtz"}, {"_ru", "_rtp"}, {"_rd", "_rtn"}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (take_suffix(name, modes[i][language == LANGUAGE_OPENCL]))
            return modes[i][1];
    return NULL;
}

static unsigned rounding_number(const char *rounding) {
    return rounding ? (unsigned)strcspn("ezpn", rounding + strlen("_rt")) : 0;
}

/* As in __fadd_rz and __dsqrt_ru. */
static bool add_directed(Search *search, Stem name) {
    search->builtin->rounding = rounding_number(take_rounding(&name, LANGUAGE_CUDA));
    bool is_single = take_prefix(&name, "__f");
    if (!search->builtin->rounding || (!is_single && !take_prefix(&name, "__d")))
        return false;
    search->builtin->fixed = type_scalar(is_single ? DTYPE_F32 : DTYPE_F64);
    return add_rows(
        search, prelude_private,
        stem_of(arena_format(search->parser->arena, "directed_%.*s", (int)name.length, name.text)));
}

static const Type *type_of_stem(const Search *search, Stem name) {
    if (stem_is(name, "ll") || stem_is(name, "ull"))
        return type_scalar(dtype_integer(sizeof(int64_t), name.length == 2));
    Arena *arena = search->parser->arena;
    return type_named(arena, search->language, arena_string(arena, name.text, name.length),
                      name.length);
}

/* As in __float2int_rn. */
static bool add_cuda_conversion(Search *search, Stem name) {
    const char *rounding = take_rounding(&name, LANGUAGE_CUDA);
    const char *two = take_prefix(&name, "__") ? memchr(name.text, '2', name.length) : NULL;
    if (!rounding || !two)
        return false;
    size_t length = (size_t)(two - name.text);
    const Type *from = type_of_stem(search, (Stem){name.text, length});
    const Type *to = type_of_stem(search, (Stem){two + 1, name.length - length - 1});
    search->builtin->fixed = from;
    return from && to && to->kind == TYPE_SCALAR && add_conversion(search, to, false, rounding);
}

static bool add_type_function(Search *search, BuiltinKind kind, Stem type) {
    search->builtin->kind = kind;
    search->builtin->result = type_of_stem(search, type);
    return search->builtin->result &&
           (kind == BUILTIN_BIT_CAST || search->builtin->result->kind == TYPE_VECTOR);
}

static bool add_cuda_family(Search *search, Stem name) {
    if (take_prefix(&name, "make_"))
        return add_type_function(search, BUILTIN_MAKE, name);
    const char *packed = packed_definition(search->parser->arena, name.text);
    if (packed) {
        LIST_PUSH(search->parser->arena, &search->builtin->rows, (PreludeRow){NOT_GENERIC, packed});
        return true;
    }
    /* Atomics and fences always have the widest scope. */
    if (take_suffix(&name, "_block") || take_suffix(&name, "_system"))
        return (stem_is(name, "__threadfence") || strncmp(name.text, "atomic", 6) == 0) &&
               add_plain(search, name);
    return add_cuda_conversion(search, name) || add_directed(search, name);
}

static bool add_lane_transfer(Search *search, const char *row, Stem width) {
    const char *vector = arena_format(search->parser->arena, "int%s", width.text);
    const Type *shape = type_of_stem(search, stem_of(vector));
    search->builtin->lanes = shape ? (unsigned)shape->count : 0;
    return search->builtin->lanes && add_rows(search, prelude_private, stem_of(row));
}

/* What follows vload or vstore in vload_half4, vstorea_half3_rtz and the like. */
static bool add_half_transfer(Search *search, const char *row, Stem name) {
    Builtin *builtin = search->builtin;
    bool is_aligned = take_prefix(&name, "a");
    const char *rounding = row[0] == 's' ? take_rounding(&name, LANGUAGE_OPENCL) : NULL;
    if (!take_prefix(&name, "_half"))
        return false;
    const Type *shape = type_of_stem(search, stem_of(arena_format(search->parser->arena, "int%.*s",
                                                                  (int)name.length, name.text)));
    if (!shape)
        return false;
    builtin->lanes = type_lanes(shape);
    builtin->half_step = is_aligned && builtin->lanes == 3 ? 4 : builtin->lanes;
    builtin->rounding = rounding_number(rounding);
    return add_rows(search, prelude_private, stem_of(row));
}

/* The functions that a device may approximate are as exact as the others. */
static bool add_approximation(Search *search, Stem name) {
    static const PreludeRow rows[] = {{FLOATS, "T divide(T x, T y) { return x / y; }"},
                                      {FLOATS, "T recip(T x) { return 1 / x; }"},
                                      {0}};
    return add_rows(search, rows, name) ||
           add_math(search, stem_is(name, "powr") ? stem_of("pow") : name);
}

static bool add_atomic(Search *search, Stem operation) {
    search->builtin->takes_orders = take_suffix(&operation, "_explicit");
    take_prefix(&operation, "fetch_");
    return add_plain(search, stem_of(arena_format(search->parser->arena, "atomic_%.*s",
                                                  (int)operation.length, operation.text)));
}

static bool add_opencl_family(Search *search, Stem name) {
    if (take_prefix(&name, "as_"))
        return add_type_function(search, BUILTIN_BIT_CAST, name);
    if (take_prefix(&name, "vload"))
        return add_half_transfer(search, "load_halves", name) ||
               add_lane_transfer(search, "load_lanes", name);
    if (take_prefix(&name, "vstore"))
        return add_half_transfer(search, "store_halves", name) ||
               add_lane_transfer(search, "store_lanes", name);
    if (take_prefix(&name, "native_") || take_prefix(&name, "half_"))
        return add_approximation(search, name);
    if (take_prefix(&name, "atom_") || take_prefix(&name, "atomic_"))
        return add_atomic(search, name);
    if (!take_prefix(&name, "convert_"))
        return false;
    const char *rounding = take_rounding(&name, LANGUAGE_OPENCL);
    bool saturates = take_suffix(&name, "_sat");
    const Type *result = type_of_stem(search, name);
    return result && add_conversion(search, result, saturates, rounding);
}

static bool add_any(Search *search, Stem name) {
    if (add_plain(search, name)) {
        search->builtin->takes_orders =
            matches_any("work_group_barrier atomic_work_item_fence __nv_atomic_*", name.text);
        return true;
    }
    if (add_single_precision(search, name))
        return true;
    /* The prelude may use every table. */
    for (size_t i = 0; search->parser->prelude == search->parser && i < COUNT_OF(tables); i++)
        if (add_rows(search, tables[i].rows, name))
            return true;
    return search->language == LANGUAGE_CUDA ? add_cuda_family(search, name)
                                             : add_opencl_family(search, name);
}

const Builtin *builtin_find(Parser *parser, Language language, const char *name) {
    static const Builtin none;
    Stem stem = stem_of(name);
    bool is_kept = language == parser->language;
    const Builtin *found = is_kept ? map_get(&parser->builtins, name, stem.length) : NULL;
    if (!found) {
        Search search = {parser, language, ARENA_NEW(parser->arena, Builtin)};
        found = add_any(&search, stem) ? search.builtin : &none;
        if (is_kept)
            *map_place(parser->arena, &parser->builtins, name, stem.length) = (void *)found;
    }
    return found == &none ? NULL : found;
}

const Builtin *builtin_named(Parser *parser, const Name *name) {
    return reaches_builtins(parser, name->qualifier, name->token)
               ? builtin_find(parser, parser->language, text_of(name->token))
               : NULL;
}

static void visit_math(Stem name, Language language, NameVisitor *visit, void *context) {
    char single[32];
    visit(context, name.text, name.length);
    if (language == LANGUAGE_CUDA)
        visit(context, single,
              (size_t)plain_format(single, sizeof single, "%.*sf", (int)name.length, name.text));
}

void builtin_each_function(Language language, NameVisitor *visit, void *context) {
    for (IrOp op = 0; op < IR_OP_COUNT; op++)
        if (is_math_function(op))
            visit_math(stem_of(ir_op_info[op].name), language, visit, context);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!(tables[i].dialects & 1U << language))
            continue;
        for (const PreludeRow *row = tables[i].rows; row->definition; row++) {
            Stem name = name_of_row(row);
            if (tables[i].rows == prelude_math)
                visit_math(name, language, visit, context);
            else
                visit(context, name.text, name.length);
        }
    }
}
