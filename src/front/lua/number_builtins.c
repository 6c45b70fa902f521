/* number_builtins.c: conversions and random numbers, which also work outside a kernel.
 *
 * The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy
 * as 1, 2, 3", 2011). The seed is its key and the two positions are its counter, low words first.
 */
#include "front/lua/lowering.h"

#include <math.h>

enum { ROUNDS = 10, WORDS = 4 };
static const uint32_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
static const uint32_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};

static void scramble(int64_t seed, int64_t first, int64_t second, uint32_t words[WORDS]) {
    uint64_t halves[] = {(uint64_t)first, (uint64_t)second};
    for (int i = 0; i < WORDS; i++)
        words[i] = (uint32_t)(halves[i / 2] >> 32 * (i % 2));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint64_t products[] = {(uint64_t)words[2] * multipliers[1],
                               (uint64_t)words[0] * multipliers[0]};
        for (int half = 0; half < 2; half++) {
            uint32_t key = (uint32_t)((uint64_t)seed >> 32 * half) + round * key_steps[half];
            words[2 * half] = (uint32_t)(products[half] >> 32) ^ words[2 * half + 1] ^ key;
            words[2 * half + 1] = (uint32_t)products[half];
        }
    }
}

static double fraction(const uint32_t words[2]) {
    return (double)(((uint64_t)words[0] << 32 | words[1]) >> 11) * 0x1p-53;
}

double random_uniform(int64_t seed, int64_t first, int64_t second) {
    uint32_t words[WORDS];
    scramble(seed, first, second, words);
    return fraction(words);
}

double random_normal(int64_t seed, int64_t first, int64_t second) {
    uint32_t words[WORDS];
    scramble(seed, first, second, words);
    return sqrt(-2 * log(1 - fraction(words))) * cos(2 * M_PI * fraction(words + 2));
}

static IrInstr *word_of(IrBuilder *b, IrInstr *integer, int half) {
    return ir_op1(b, IR_WRAP, ir_op2(b, IR_USHR, integer, ir_int(b, IR_I64, 32 * half)));
}

static void lower_scramble(Lowering *lowering, const Call *call, IrInstr *words[WORDS]) {
    IrBuilder *b = &lowering->b;
    const char *purpose = call_purpose(lowering, call);
    IrInstr *given[3] = {[2] = ir_int(b, IR_I64, 0)};
    for (int i = 0; i < call->arguments.count; i++)
        given[i] = value_as_integer(lowering, call->arguments.items[i], purpose);
    for (int i = 0; i < WORDS; i++)
        words[i] = word_of(b, given[1 + i / 2], i % 2);
    IrInstr *keys[] = {word_of(b, given[0], 0), word_of(b, given[0], 1)};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        IrInstr *factors[] = {words[2], words[0]};
        for (int half = 0; half < 2; half++) {
            IrInstr *multiplier = ir_int(b, IR_I32, multipliers[!half]);
            IrInstr *key =
                ir_op2(b, IR_ADD, keys[half], ir_int(b, IR_I32, round * key_steps[half]));
            IrInstr *high = ir_op2(b, IR_UMULHI, factors[half], multiplier);
            words[2 * half] = ir_op2(b, IR_XOR, ir_op2(b, IR_XOR, high, words[2 * half + 1]), key);
            words[2 * half + 1] = ir_op2(b, IR_MUL, factors[half], multiplier);
        }
    }
}

/* A word's highest `bits`, as a multiple of 2^exponent. */
static IrInstr *top_bits(IrBuilder *b, IrInstr *word, int bits, Dtype dtype, int exponent) {
    IrInstr *top = ir_op2(b, IR_USHR, word, ir_int(b, IR_I32, 32 - bits));
    top = ir_convert(b, top, DTYPE_U32, dtype);
    return ir_op2(b, IR_FMUL, top, ir_float(b, top->type, ldexp(1, exponent)));
}

/* The single is the double, rounded down. */
static IrInstr *lower_fraction(Lowering *lowering, IrInstr *const words[2]) {
    IrBuilder *b = &lowering->b;
    if (lowering->program->options.single)
        return top_bits(b, words[0], 24, DTYPE_F32, -24);
    IrInstr *high = top_bits(b, words[0], 32, DTYPE_F64, -32);
    return ir_op2(b, IR_FADD, high, top_bits(b, words[1], 21, DTYPE_F64, -53));
}

static void lower_random(Lowering *lowering, Call *call) {
    IrInstr *words[WORDS];
    lower_scramble(lowering, call, words);
    call_give(lowering, call, value_new(lowering, VALUE_FLOAT, lower_fraction(lowering, words)));
}

/* By the Box-Muller transform. */
static void lower_normal(Lowering *lowering, Call *call) {
    IrBuilder *b = &lowering->b;
    IrType type = kind_type(lowering, VALUE_FLOAT);
    IrInstr *words[WORDS];
    lower_scramble(lowering, call, words);
    IrInstr *radius = ir_op2(b, IR_FSUB, ir_float(b, type, 1), lower_fraction(lowering, words));
    radius = ir_op2(b, IR_FMUL, ir_op1(b, IR_LOG, radius), ir_float(b, type, -2));
    radius = ir_op1(b, IR_SQRT, radius);
    IrInstr *angle =
        ir_op2(b, IR_FMUL, lower_fraction(lowering, words + 2), ir_float(b, type, 2 * M_PI));
    IrInstr *normal = ir_op2(b, IR_FMUL, radius, ir_op1(b, IR_COS, angle));
    call_give(lowering, call, value_new(lowering, VALUE_FLOAT, normal));
}

/* `detail` is the kind. */
static void lower_conversion(Lowering *lowering, Call *call) {
    ValueKind kind = (ValueKind)call->builtin->detail;
    IrInstr *number = value_as_float(lowering, call->arguments.items[0], kind, "convert");
    call_give(lowering, call, value_new(lowering, kind, number));
}

const Builtin number_builtins[] = {
    {"gpu.f32", lower_conversion, 1, 1, VALUE_F32},
    {"gpu.f64", lower_conversion, 1, 1, VALUE_F64},
    {"gpu.normal", lower_normal, 2, 3, 0},
    {"gpu.random", lower_random, 2, 3, 0},
    {0},
};
