/* expression.c: the text of values and pure operations. */
#include "emit/printer.h"

#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define AS_SPELLING(id, name, operands, meaning, cuda, opencl) [IR_##id] = {cuda, opencl},
#define AS_CONVERSION(id, name, from, to, meaning, cuda, opencl) [IR_##id] = {cuda, opencl},
#define AS_BITCAST(id, name, from, to, cuda, opencl) [IR_##id] = {cuda, opencl},
#define OPERANDS_1 "($0)"
#define OPERANDS_2 "($0, $1)"
#define AS_CALL(id, function, operands, ...) \
    [IR_##id] = {#function "$f" OPERANDS_##operands, #function OPERANDS_##operands},

static const char *const spellings[IR_OP_COUNT][LANGUAGE_OPENCL + 1] = {
    IR_INTEGER_OPS(AS_SPELLING) IR_INTEGER_TESTS(AS_SPELLING)
    IR_FLOAT_OPS(AS_SPELLING) IR_FLOAT_TESTS(AS_SPELLING)
    IR_LIBRARY_OPS(AS_CALL) IR_CONVERSIONS(AS_CONVERSION) IR_BITCASTS(AS_BITCAST)
    [IR_NOT] = {"!$0", "!$0"},
    [IR_SELECT] = {"$0 ? $1 : $2", "$0 ? $1 : $2"},
};

#define AS_MEANING(id, name, operands, meaning, ...) [IR_##id] = #meaning,
static const char *const meanings[IR_OP_COUNT] = {
    IR_INTEGER_OPS(AS_MEANING) IR_FLOAT_OPS(AS_MEANING)
};
/* clang-format on */

/* Simpler spellings for when the second operand is a constant that needs no care. */
static const char *const plain_spellings[IR_OP_COUNT] = {
    [IR_SDIV] = "($T)(($S)$0 / ($S)$1)",
    [IR_SREM] = "($T)(($S)$0 % ($S)$1)",
    [IR_UDIV] = "$0 / $1",
    [IR_UREM] = "$0 % $1",
    [IR_SHL] = "$0 << $1",
    [IR_USHR] = "$0 >> $1",
    [IR_SSHR] = "($T)(($S)$0 >> $1)",
};

/* For what is known not to overflow. Told so, a compiler folds it into addresses. */
static const char *const signed_spellings[IR_OP_COUNT] = {
    [IR_ADD] = "($T)(($S)$0 + ($S)$1)",
    [IR_SUB] = "($T)(($S)$0 - ($S)$1)",
    [IR_MUL] = "($T)(($S)$0 * ($S)$1)",
};

/* A spelling's @name stands for a function that computes the meaning of the operation of that name.
 */
static const char *define_helper(Printer *p, const char *name, size_t length, IrType type) {
    const char *c_type = type_name(p, type);
    const char *function = arena_format(p->arena, "%.*s_%s", (int)length, name, c_type);
    if (!is_first_use(p, function))
        return function;
    for (IrOp op = 0; op < IR_OP_COUNT; op++)
        if (meanings[op] && strncmp(ir_op_info[op].name, name, length) == 0 &&
            !ir_op_info[op].name[length])
            text_format(&p->functions,
                        "%s %s %s(%s a, %s b) {\n    typedef %s T;\n    typedef %s S;\n    return "
                        "%s;\n}\n\n",
                        p->dialect->function, c_type, function, c_type, c_type, c_type,
                        type == IR_I64 ? "i64" : "i32", meanings[op]);
    return function;
}

const char *tight(Printer *p, const char *expression) {
    bool is_loose = expression[0] == '-';
    int depth = 0;
    for (const char *c = expression; *c && !is_loose; c++) {
        depth += (*c == '(' || *c == '[') - (*c == ')' || *c == ']');
        is_loose = *c == ' ' && depth == 0;
    }
    return is_loose ? arena_format(p->arena, "(%s)", expression) : expression;
}

const char *as_signed(Printer *p, const char *expression, IrType type) {
    int digits = (int)strspn(expression, "0123456789");
    const char *suffix = type == IR_I64 ? p->dialect->long_suffix : "";
    if (digits && expression[digits] == 'u' && strcmp(expression + digits + 1, suffix) == 0)
        return arena_format(p->arena, "%.*s%s", digits, expression, suffix);
    return arena_format(p->arena, "(%s)%s", type == IR_I64 ? "i64" : "i32", tight(p, expression));
}

/* Whether the two characters at `at` are all of an argument, or all that a bracket holds. */
static bool stands_alone(const char *spelling, const char *at) {
    bool opens = at > spelling && (at[-1] == '(' || (at - spelling > 1 && at[-2] == ','));
    return opens && (at[2] == ')' || at[2] == ',');
}

static const char *spell_type_mark(Printer *p, char mark, IrType type, IrType result) {
    switch (mark) {
    case 'T': return type_name(p, result);
    case 'S': return type == IR_I64 ? "i64" : "i32";
    case 'M': return type == IR_I64 ? "63" : "31";
    case 'f': return type == IR_F32 ? p->dialect->float_suffix : "";
    case 'l': return type == IR_I64 ? "ll" : "";
    default: return type == IR_I64 ? "64" : "";
    }
}

const char *spell(Printer *p, const char *spelling, IrType type, IrType result,
                  const char *const *operands) {
    static const char signed_operand[] = "($S)$";
    Text text = {.arena = p->arena};
    for (const char *at = spelling; *at;) {
        size_t length = 2;
        if (*at == '@') {
            length = strcspn(at, "(");
            text_add(&text, define_helper(p, at + 1, length - 1, type));
        } else if (operands && strncmp(at, signed_operand, sizeof signed_operand - 1) == 0) {
            length = sizeof signed_operand;
            text_add(&text, as_signed(p, operands[at[length - 1] - '0'], type));
        } else if (*at != '$') {
            length = 1;
            text_add_chars(&text, at, length);
        } else if (operands && at[1] >= '0' && at[1] <= '2') {
            const char *operand = operands[at[1] - '0'];
            text_add(&text, stands_alone(spelling, at) ? operand : tight(p, operand));
        } else {
            text_add(&text, spell_type_mark(p, at[1], type, result));
        }
        at += length;
    }
    return text_string(&text);
}

static const char *spell_unary(Printer *p, IrOp op, const char *operand) {
    const IrOpInfo *info = &ir_op_info[op];
    return spell(p, spellings[op][p->target->language], info->from, info->to, &operand);
}

const char *to_bits(Printer *p, IrType type, const char *value) {
    if (!ir_type_is_float(type))
        return value;
    return spell_unary(p, type == IR_F32 ? IR_F32_BITS : IR_F64_BITS, value);
}

const char *from_bits(Printer *p, IrType type, const char *bits) {
    if (!ir_type_is_float(type))
        return bits;
    return spell_unary(p, type == IR_F32 ? IR_BITS_F32 : IR_BITS_F64, bits);
}

const char *integer_literal(Printer *p, uint64_t value, IrType type) {
    const char *suffix = type == IR_I64 ? p->dialect->long_suffix : "";
    bool looks_negative = value >> (type == IR_I64 ? 63 : 31);
    return arena_format(p->arena, looks_negative ? "0x%" PRIx64 "u%s" : "%" PRIu64 "u%s", value,
                        suffix);
}

static bool reads_back(const char *digits, double value, IrType type) {
    if (type == IR_F64)
        return plain_to_double(digits, NULL) == value;
    /* Some compilers read a float by way of a double. */
    return plain_to_float(digits, NULL) == value && (float)plain_to_double(digits, NULL) == value;
}

/* The shortest decimal that gives the same bits. */
static void format_exactly(char *digits, size_t size, double value, IrType type) {
    int host_rounding = fegetround();
    fesetround(FE_TONEAREST);
    for (int precision = FLT_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        plain_format(digits, size, "%.*g", precision, value);
        if (reads_back(digits, value, type))
            break;
    }
    fesetround(host_rounding);
}

static const char *float_literal(Printer *p, IrScalar constant, IrType type) {
    bool is_single = type == IR_F32;
    bool is_zero = (is_single ? constant.u32 << 1 : constant.bits << 1) == 0;
    if (!is_zero && !(is_single ? isnormal(constant.f32) : isnormal(constant.f64)))
        return from_bits(p, type, integer_literal(p, constant.bits, is_single ? IR_I32 : IR_I64));
    char digits[32];
    format_exactly(digits, sizeof digits, is_single ? constant.f32 : constant.f64, type);
    return arena_format(p->arena, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                        is_single ? "f" : "");
}

/* The assumption is a second use, which keeps the optimiser from moving the read into a branch. */
static const char *read_position(Printer *p, const char *const axes[3], const char *hint,
                                 uint32_t axis) {
    if (!p->target->needs_positions_first)
        return axes[axis];
    const char **name = known_name(p, axes[axis]);
    if (!*name) {
        *name = arena_format(p->arena, "%s_%c", hint, "xyz"[axis]);
        text_format(&p->prologue, "    u32 %s = %s;\n    __builtin_assume((i32)%s >= 0);\n", *name,
                    axes[axis], *name);
    }
    return *name;
}

const char *position_text(Printer *p, IrOp op, uint32_t axis) {
    static const char *const grids[] = {"", "grid_y", "grid_z"};
    static const char *const firsts[] = {"", "first_block_y", "first_block_z"};
    bool is_split = axis > 0 && (p->variant & EMIT_SPLIT);
    const Dialect *dialect = p->dialect;
    if (op == IR_THREAD_ID)
        return read_position(p, dialect->thread_id, "thread", axis);
    if (op == IR_BLOCK_DIM)
        return read_position(p, dialect->block_dim, "block_size", axis);
    if (op == IR_GRID_DIM)
        return is_split ? value_parameter(p, ARGUMENT_GRID, axis, IR_I32, grids[axis])
                        : read_position(p, dialect->grid_dim, "grid_size", axis);
    const char *block = read_position(p, dialect->block_id, "block", axis);
    if (!is_split)
        return block;
    return arena_format(p->arena, "%s + %s", block,
                        value_parameter(p, ARGUMENT_FIRST_BLOCK, axis, IR_I32, firsts[axis]));
}

static const char *leaf_text(Printer *p, const IrInstr *leaf) {
    switch (leaf->op) {
    case IR_CONST:
        if (leaf->type == IR_BOOL)
            return leaf->constant.bits ? "true" : "false";
        if (ir_type_is_float(leaf->type))
            return float_literal(p, leaf->constant, leaf->type);
        return integer_literal(p, leaf->constant.bits, leaf->type);
    case IR_PARAMETER: /* OpenCL takes no bool, so one arrives as 0 or 1 */
        return value_parameter(p, ARGUMENT_SCALAR, leaf->slot,
                               leaf->type == IR_BOOL ? IR_I32 : leaf->type,
                               p->scalar_names[leaf->slot]);
    case IR_RANK: return value_parameter(p, ARGUMENT_RANK, 0, IR_I32, "rank");
    case IR_BASE: return arena_format(p->arena, "(u64)%s", p->objects[leaf->object->id].name);
    default: return position_text(p, leaf->op, leaf->axis);
    }
}

const char *value_text(Printer *p, const IrInstr *value) {
    p->uses_double |= value->type == IR_F64;
    if (!p->values[value->id])
        p->values[value->id] = leaf_text(p, value);
    return p->values[value->id];
}

static const char *choose_spelling(const Printer *p, const IrInstr *instr) {
    if (p->cannot_overflow[instr->id])
        return signed_spellings[instr->op];
    if (plain_spellings[instr->op] && ir_is_const(instr->args[1])) {
        int64_t constant = ir_const_value(instr->args[1]);
        bool shifts = instr->op == IR_SHL || instr->op == IR_USHR || instr->op == IR_SSHR;
        if (constant > 0 && (!shifts || constant < (instr->type == IR_I64 ? 64 : 32)))
            return plain_spellings[instr->op];
    }
    return spellings[instr->op][p->target->language];
}

const char *operation_text(Printer *p, const IrInstr *instr) {
    const char *operands[3] = {"", "", ""};
    for (uint32_t i = 0; i < instr->arg_count; i++)
        operands[i] = value_text(p, instr->args[i]);
    return spell(p, choose_spelling(p, instr), instr->args[0]->type, instr->type, operands);
}
