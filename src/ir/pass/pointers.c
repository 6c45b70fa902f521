#include "ir/pass/pointers.h"

/* So that sums of a kernel's constant steps cannot overflow. */
static const int64_t MAX_FIXED_STEP = (int64_t)1 << 40;

static uint64_t common_divisor(uint64_t first, uint64_t second) {
    return second ? common_divisor(second, first % second) : first;
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

bool pointers_fixed_step(const IrInstr *advance, int64_t *bytes) {
    const IrInstr *count = advance->args[1];
    return ir_is_const(count) &&
           !__builtin_mul_overflow(count->constant.i64, advance->stride, bytes) &&
           magnitude(*bytes) < (uint64_t)MAX_FIXED_STEP;
}

const PointerFacts *pointers_of_value(PointerAnalysis *analysis, const IrInstr *pointer) {
    PointerFacts *facts = table_at(&analysis->of_value, pointer->id);
    if (pointer->op == IR_ADDRESS && !facts->objects.count)
        LIST_PUSH(analysis->scratch, &facts->objects, pointer->object);
    facts->may_be_invalid |= pointer->op == IR_CONST;
    return facts;
}

const PointerFacts *pointers_of_variable(PointerAnalysis *analysis, const IrVariable *variable) {
    return table_at(&analysis->of_variable, variable->id);
}

static bool has_object(const PointerFacts *facts, const IrObject *object) {
    LIST_EACH (known, &facts->objects)
        if (*known == object)
            return true;
    return false;
}

/* Widens `facts` to cover `other` too. */
static void include(PointerAnalysis *analysis, PointerFacts *facts, const PointerFacts *other) {
    uint64_t unit =
        common_divisor(common_divisor(facts->unit, other->unit), magnitude(other->constant));
    analysis->changed |= unit != facts->unit || (other->may_be_invalid && !facts->may_be_invalid);
    facts->unit = unit;
    facts->may_be_invalid |= other->may_be_invalid;
    for (size_t i = 0; i < other->objects.count; i++) {
        if (has_object(facts, other->objects.items[i]))
            continue;
        LIST_PUSH(analysis->scratch, &facts->objects, other->objects.items[i]);
        analysis->changed = true;
    }
}

static void find_facts(PointerAnalysis *analysis, const IrInstr *pointer) {
    PointerFacts *facts = table_at(&analysis->of_value, pointer->id);
    int64_t bytes;
    switch (pointer->op) {
    case IR_GET: *facts = *pointers_of_variable(analysis, pointer->variable); break;
    case IR_SELECT:
        include(analysis, facts, pointers_of_value(analysis, pointer->args[1]));
        include(analysis, facts, pointers_of_value(analysis, pointer->args[2]));
        break;
    case IR_ADVANCE:
        *facts = *pointers_of_value(analysis, pointer->args[0]);
        if (pointers_fixed_step(pointer, &bytes))
            facts->constant += bytes;
        else
            facts->unit = common_divisor(facts->unit, pointer->stride);
        break;
    default:
        *facts = analysis->escaped;
        facts->unit = 1;
        facts->may_be_invalid = true;
    }
}

void pointers_analyse(PointerAnalysis *analysis, const IrKernel *kernel, Arena *scratch) {
    *analysis = (PointerAnalysis){.scratch = scratch,
                                  .of_value = TABLE_OF(PointerFacts, scratch),
                                  .of_variable = TABLE_OF(PointerFacts, scratch)};
    do {
        analysis->changed = false;
        IR_WALK (instr, &kernel->body) {
            if (instr->type == IR_POINTER)
                find_facts(analysis, instr);
            else if (instr->op == IR_POINTER_BITS)
                include(analysis, &analysis->escaped, pointers_of_value(analysis, instr->args[0]));
            else if (instr->op == IR_SET && instr->variable->type == IR_POINTER)
                include(analysis, table_at(&analysis->of_variable, instr->variable->id),
                        pointers_of_value(analysis, instr->args[0]));
        }
    } while (analysis->changed);
}
