/* Prints the pure operations, whose definitions come from the op table. */
#include "backend/cpu/native/writer.h"
#include "ir/fold.h"

typedef struct {
    const char *id, *meaning;
} Spelling;

/* clang-format off */
#define QUOTED(...) #__VA_ARGS__
#define AS_OPERATION(id, name, count, meaning, ...) [IR_##id] = {#id, QUOTED(meaning)},
#define AS_CONVERSION(id, name, from, to, meaning, ...) [IR_##id] = {#id, QUOTED(meaning)},
#define AS_NAME(id, ...) [IR_##id] = {#id, NULL},

static const Spelling spellings[IR_OP_COUNT] = {
    IR_INTEGER_OPS(AS_OPERATION) IR_INTEGER_TESTS(AS_OPERATION)
    IR_FLOAT_OPS(AS_OPERATION) IR_FLOAT_TESTS(AS_OPERATION)
    IR_CONVERSIONS(AS_CONVERSION) IR_BITCASTS(AS_NAME) AS_NAME(NOT) AS_NAME(SELECT)
};
/* clang-format on */

/* The prelude's macro that makes an operation's vector form from its meaning. */
static const char *vector_definer(IrOp op, IrType type) {
    static const IrOp whole[] = {IR_ADD,  IR_SUB,  IR_MUL,  IR_AND,  IR_OR,   IR_XOR,  IR_SHL,
                                 IR_USHR, IR_SSHR, IR_FADD, IR_FSUB, IR_FMUL, IR_FDIV, IR_FNEG};
    if (ir_op_has(op, IR_TESTS))
        return ir_type_is_wide(type) ? "DEFINE_TEST_64" : "DEFINE_TEST_32";
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (op == whole[i])
            return ir_type_is_wide(type) ? "DEFINE_WHOLE_64" : "DEFINE_WHOLE_32";
    return "DEFINE_LANEWISE";
}

static void define(Source *source, IrOp op, IrType type) {
    if (source->defined[op][type] || !spellings[op].meaning || type == IR_BOOL)
        return;
    source->defined[op][type] = true;
    const IrOpInfo *info = &ir_op_info[op];
    IrType result = info->traits & IR_TESTS      ? IR_BOOL
                    : info->traits & IR_CONVERTS ? info->to
                                                 : type;
    const char *id = spellings[op].id;
    const char *row = arena_format(source->arena, "(%s, %s, %s, %u, %s)\n", id, prelude_type(type),
                                   prelude_type(result), info->operands, spellings[op].meaning);
    const char *name = arena_format(source->arena, "%s_%s", id, prelude_type(type));
    text_format(&source->definitions,
                "#ifndef s_%s\nDEFINE_SCALAR%s#endif\n#ifndef %s\n%s%s#endif\n", name, row, name,
                vector_definer(op, type), row);
}

const char *operation(Writer *writer, IrOp op, IrType type, bool on_vectors) {
    define(writer->source, op, type);
    /* The prelude builds these few from float tests. */
    if (op == IR_FMIN || op == IR_FMAX || op == IR_F32_TO_I32 || op == IR_F64_TO_I64) {
        define(writer->source, IR_FLT, type);
        define(writer->source, IR_FLE, type);
        define(writer->source, IR_FNE, type);
    }
    const char *name = FORMAT(writer, "%s_%s", spellings[op].id, prelude_type(type));
    return on_vectors ? vocabulary(writer, name) : FORMAT(writer, "s_%s", name);
}

static void write_table_op(Writer *writer, const Step *step) {
    bool varies = step->result->varies;
    Text args = {.arena = writer->source->arena};
    LIST_EACH (arg, &step->args)
        text_format(&args, "%s%s", args.length ? ", " : "",
                    (varies ? vector_of : scalar_of)(writer, *arg));
    IrType type = step->args.items[step->args.count - 1]->type;
    (varies ? write_each : write_line)(writer, "%s = %s(%s);", variable_of(writer, step->result),
                                       operation(writer, step->instr->op, type, varies),
                                       text_string(&args));
}

static void write_division(Writer *writer, const Step *step) {
    IrOp op = step->instr->op;
    bool is_signed = op == IR_SDIV || op == IR_SREM, is_quotient = op == IR_SDIV || op == IR_UDIV;
    const Register *divisor = step->args.items[1];
    const char *x = vector_of(writer, step->args.items[0]), *y = vector_of(writer, divisor);
    const char *result = variable_of(writer, step->result), *quotient;
    if (divisor->leaf && ir_is_const(divisor->leaf) && divisor->leaf->constant.i32 > 0) {
        write_each(writer, "%s = (I32)((%s)%s %c %d);", result, is_signed ? "Signed32" : "I32", x,
                   is_quotient ? '/' : '%', divisor->leaf->constant.i32);
        return;
    }
    /* The ordinary divisors are those of the interpreter's division_handlers.h. */
    if (divisor->varies) {
        const char *odd = FORMAT(writer, "AND_BOOL(%s, %s(%s + %d, splat_I32(1)))",
                                 mask_at(writer, writer->level),
                                 operation(writer, IR_ULE, IR_I32, true), y, is_signed);
        write_line(writer, "if (UNLIKELY(%s))", any_of(writer, odd));
        quotient = FORMAT(writer, "quotient(%s, %s, %d)", x, y, is_signed);
    } else {
        write_line(writer, "if (UNLIKELY(%s + %d <= 1))", scalar_of(writer, divisor), is_signed);
        quotient =
            FORMAT(writer, "quotient_by_one(%s, %s, %d)", x, scalar_of(writer, divisor), is_signed);
    }
    write_interpreted(writer, step);
    write_line(writer, "else {");
    if (is_quotient)
        write_each(writer, "%s = %s;", result, quotient);
    else
        write_each(writer, "%s = %s - %s * %s;", result, x, quotient, y);
    write_line(writer, "}");
}

/* Nearly all 64-bit operands are small enough for doubles. The compiler turns a constant divisor
 * into multiplications for the rest. */
static void write_wide_division(Writer *writer, const Step *step) {
    IrOp op = step->instr->op;
    bool is_signed = op == IR_SDIV || op == IR_SREM, is_quotient = op == IR_SDIV || op == IR_UDIV;
    const Register *divisor = step->args.items[1];
    const char *x = vector_of(writer, step->args.items[0]), *y = vector_of(writer, divisor);
    const char *result = variable_of(writer, step->result);
    const char *large =
        FORMAT(writer, "AND_BOOL(%s, %s(too_large_to_divide(%s, %s), splat_I64(0)))",
               mask_at(writer, writer->level), operation(writer, IR_NE, IR_I64, true), x, y);
    write_line(writer, "if (!%s) {", any_of(writer, large));
    write_each(writer, "%s = divide_small(%s, %s, %d);", result, x, y, is_quotient);
    write_line(writer, "} else");
    if (!divisor->leaf || !ir_is_const(divisor->leaf) || divisor->leaf->constant.i64 <= 0) {
        write_interpreted(writer, step);
        return;
    }
    write_line(writer, "{");
    write_each(writer, "%s = BY_HALVES(%s, %s, %c, %lld);", result,
               is_signed ? "Signed64" : "half_I64", x, is_quotient ? '/' : '%',
               (long long)divisor->leaf->constant.i64);
    write_line(writer, "}");
}

/* Checking would slow these common functions by a quarter. */
static bool has_only_true_infinities(IrOp op, IrType type) {
    static const IrOp trusted[] = {IR_SIN,   IR_COS,  IR_TAN, IR_ASIN, IR_ACOS, IR_ATAN,
                                   IR_ATAN2, IR_TANH, IR_ERF, IR_LOG,  IR_LOG2, IR_LOG10};
    for (size_t i = 0; i < COUNT_OF(trusted); i++)
        if (op == trusted[i])
            return true;
    return type == IR_F32 && (op == IR_EXP || op == IR_EXP2);
}

/* As in the interpreter, an infinity from SLEEF is checked with the C library. */
static void write_library_call(Writer *writer, const Step *step) {
    const Code *code = writer->source->code;
    size_t op = code->op_at[step->position];
    IrType type = step->result->type;
    if (!step->result->varies || !code->stages[STAGE_BATCH][op].vector_function) {
        write_interpreted(writer, step);
        return;
    }
    const char *x = vector_of(writer, step->args.items[0]);
    const char *y = vector_of(writer, step->args.items[step->args.count - 1]);
    const char *name = prelude_type(type);
    write_line(writer, "{ void *function = *(void *const *)(ops + %zu);",
               op * sizeof(Op) + offsetof(Op, vector_function));
    write_each(writer, "%s found$ = CALL_%s(function, %zu, %s, %s);", name, name, step->args.count,
               x, y);
    if (!has_only_true_infinities(step->instr->op, type)) {
        const char *infinite =
            FORMAT(writer, "AND_BOOL(%s, %s(%s(found$), splat_%s(__builtin_inf())))",
                   mask_at(writer, writer->level), operation(writer, IR_FEQ, type, true),
                   operation(writer, IR_FABS, type, true), name);
        write_line(writer, "if (UNLIKELY(%s))", any_of(writer, infinite));
        write_interpreted(writer, step);
        write_line(writer, "else");
    }
    write_line(writer, "{");
    write_each(writer, "%s = found$;", variable_of(writer, step->result));
    write_line(writer, "}}");
}

void write_compute(Writer *writer, const Step *step) {
    bool divides_vectors =
        ir_op_divides(step->instr->op) && step->result->varies && writer->lanes > 1;
    if (ir_op_has(step->instr->op, IR_LIBRARY))
        write_library_call(writer, step);
    else if (!divides_vectors)
        write_table_op(writer, step);
    else if (step->result->type == IR_I32)
        write_division(writer, step);
    else
        write_wide_division(writer, step);
}

/* Under a guard the lanes that stay may take the value too: they get their own when they leave. */
void write_copy(Writer *writer, const Step *step) {
    const Register *to = step->result, *from = step->args.items[0];
    const char *variable = variable_of(writer, to);
    if (!to->varies)
        write_line(writer, "%s = %s;", variable, scalar_of(writer, from));
    else if (step->kind == STEP_COPY)
        write_each(writer, "%s = %s;", variable, vector_of(writer, from));
    else
        write_each(writer, "%s = %s(%s, %s, %s);", variable,
                   operation(writer, IR_SELECT, to->type, true),
                   mask_at(writer, writer->level - (writer->guard != NULL)),
                   vector_of(writer, from), variable);
}
